"""What release 0.1.0 saved still opens, updates and rolls back. `save_fixtures.py` made it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tuijian import phrase
from tuijian.app import build, forget, rollback, update
from tuijian.app.store.model_store import ModelStore
from tuijian.core.data.texts import Texts
from tuijian.core.errors import ArtifactError
from tuijian.core.storage import manifest, migrations
from tuijian.core.storage.migrations import format_1_model
from tuijian.core.storage.serialisation import pack, unpack
from tuijian.phrase import Lexicon, PhraseIndex
from tuijian.recommend import Recommender

NEW_TITLE = {"item_id": "N1", "title": "霧港的冬天", "description": "退休刑警再破密室殺人。"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), folder)
    return folder


@pytest.fixture(scope="module")
def expected(saved):
    return json.loads((saved / "expected.json").read_bytes())


@pytest.fixture
def model(saved, tmp_path):
    return shutil.copytree(saved / "model", tmp_path / "model")


def edit_manifests(folder, edit):
    for path in folder.glob("versions/*/manifest.json"):
        whole = json.loads(path.read_bytes())
        edit(whole)
        path.write_text(json.dumps(whole | {"checksum": manifest._checksum(whole["contents"])}))


def assert_policies_hold(shop):
    assert "B002" not in shop.recommend("M007", k=30, repeats=True).item_ids
    assert shop.similar("B001").item_ids[0] == "B020"
    assert shop.recommend("lin@example.org").unknown == ["lin@example.org"]


def test_a_model_gives_the_lists_that_it_gave(saved, expected):
    model = Recommender.open(saved / "model").model
    # Format 1 let one shopper make a link.
    as_it_was = replace(model, graph=replace(model.graph, min_shoppers=1))
    shop = Recommender(as_it_was, editors=Recommender.open(saved / "model").editors)
    for method, items in expected["lists"].items():
        found = shop.recommend("M007", ["B012"], 5, method=method).item_ids
        if method == "blend":  # Its signals are others now, and the next volume leads.
            assert found[0] == "B013" and len(set(found) & set(items)) >= 3
        else:
            assert found == items, method
    as_weighed = {"purchases": 0.25}  # Shared buyers counted a quarter as much.
    assert shop.similar("B001", 5, weights=as_weighed).item_ids == expected["similar"]
    assert shop.data.n_events == expected["events"]
    assert_policies_hold(Recommender.open(saved / "model"))


def test_an_update_keeps_the_weights_the_methods_and_the_settings(model, expected):
    before = ModelStore(model).model()
    after = update(model, pl.DataFrame([NEW_TITLE])).model
    assert after.prepared["blend"].training.report == before.inherited.report
    rankers = after.prepared["blend"].rankers, before.inherited.rankers
    assert np.array_equal(*(one["hybrid"].weights for one in rankers))
    assert set(after.prepared) == set(expected["lists"])
    assert (after.settings.direct.neighbours, after.ingest.guest_ids) == (40, ("till",))
    assert len(after.graph.events) == expected["events"]
    shop = Recommender.open(model)
    assert "B001" in shop.similar("N1", 3, "content").item_ids
    assert_policies_hold(shop)


def test_rollbacks_lead_back_through_the_old_versions(model):
    update(model, pl.DataFrame([NEW_TITLE]))
    assert not rollback(model).recommend("newcomer").unknown
    assert rollback(model).recommend("newcomer").unknown == ["newcomer"]
    assert_policies_hold(Recommender.open(model))


def test_a_build_keeps_the_old_versions_and_their_policies(model, saved):
    assert_policies_hold(build(saved / "books.csv", saved / "orders.csv", out=model))
    assert len(ModelStore(model).lineage()) == 3


def test_settings_that_name_what_has_been_removed_stop_nothing(model):
    def age(whole):
        settings = whole["contents"]["settings"]
        settings["blend"]["without"].append("a signal of old")
        settings["prepare"].append("a method of old")
        settings["direct"]["a setting of old"] = 1
        whole["contents"]["graph"]["products"]["recipe"]["settings"]["another"] = 1

    edit_manifests(model, age)
    assert update(model, pl.DataFrame([NEW_TITLE])).model.settings.direct.neighbours == 40
    assert forget(model, "M001").n_versions == 3


def test_a_layer_with_another_script_folding_is_described_again(model):
    def unfold(whole):
        normaliser = whole["contents"]["graph"]["products"]["folding"]
        normaliser["target"] = normaliser["source"]

    edit_manifests(model, unfold)
    shop = update(model, pl.DataFrame([NEW_TITLE | {"author": "雾岛灯"}]))
    assert shop.model.graph.products.normaliser == phrase.normaliser()
    assert set(shop.similar("N1", 2, "content").item_ids) == {"B001", "B003"}


def test_a_layer_answers_and_builds(saved, expected, tmp_path):
    assert Recommender.open(saved / "layer").similar("B001", 5).item_ids == expected["layer"]
    build(events=saved / "day-2.csv", product_layer=saved / "layer", out=tmp_path)
    assert "B001" in update(tmp_path, pl.DataFrame([NEW_TITLE])).similar("N1", 3).item_ids


def test_a_lexicon_keeps_its_entries_and_their_order(saved, expected):
    entries = [[one.phrase, one.count, one.mi] for one in Lexicon.open(saved / "lexicon")]
    assert entries == expected["lexicon"]


def test_an_index_keeps_its_documents_and_takes_more(saved, expected, tmp_path):
    folder = shutil.copytree(saved / "index", tmp_path / "index")
    PhraseIndex.open(folder).with_documents(["退休刑警"]).save(folder)
    index = PhraseIndex.open(folder)
    assert index.documents() == [*expected["documents"], "退休刑警"]
    assert index.settings.removed == ("密室",)


@pytest.mark.parametrize(("format", "cure"), [(99, "Upgrade"), (0, "new folder")])
def test_another_format_is_not_damage_and_is_never_pruned(model, saved, format, cure):
    edit_manifests(model, lambda whole: whole.update(format=format, contents={"other": "keys"}))
    versions = ModelStore(model).versions()
    for write in (
        lambda: build(saved / "books.csv", saved / "orders.csv", out=model, force=True),
        lambda: forget(model, "M001"),
        lambda: rollback(model),
    ):
        with pytest.raises(ArtifactError, match=cure) as refusal:
            write()
        assert "damaged" not in str(refusal.value)
    assert ModelStore(model).versions() == versions


def test_a_migration_that_fails_is_not_damage(model, saved, monkeypatch):
    monkeypatch.setitem(migrations._STEPS, 1, lambda contents, kind: contents["missing"])
    with pytest.raises(ArtifactError, match="is whole"):
        build(saved / "books.csv", saved / "orders.csv", out=model)
    assert len(ModelStore(model).versions()) == 2


def test_reading_the_old_exports_again_adds_nothing(model, saved, expected):
    shop = update(model, saved / "books.csv", [saved / "orders.csv", saved / "day-2.csv"])
    # That release excluded B023, but kept the lines that name it by its SKU.
    excluded = (saved / "orders.csv").read_text().count("B023-P")
    assert shop.data.n_events == expected["events"] - excluded
    assert "B005" not in shop.recommend(k=30).item_ids
    assert_policies_hold(shop)


def test_an_old_export_does_not_revive_what_was_cancelled_before_the_upgrade(
    model, saved, expected
):
    paid = pl.read_csv(saved / "orders.csv").with_columns(status=pl.lit("paid"))
    assert update(model, events=paid).data.n_events == expected["events"]


def test_one_of_two_old_variants_can_be_cancelled(model, saved, expected):
    line = pl.read_csv(saved / "orders.csv").filter(sku="B001-E")
    shop = update(model, events=line.with_columns(status=pl.lit("cancelled")))
    assert shop.data.n_events == expected["events"] - 1
    assert update(model, events=saved / "orders.csv").data.n_events == expected["events"] - 1


def test_old_loans_outlast_a_day_of_returns_and_keep_their_titles(saved, tmp_path):
    library = shutil.copytree(saved / "library", tmp_path / "library")
    day = {"customer_id": ["R2"], "item_id": ["L1"], "event": ["return"], "time": ["2025-04-01"]}
    shop = update(library, events=[pl.DataFrame(day), saved / "loans.csv"])
    assert shop.data.n_events == 5
    assert [hit.title for hit in shop.recommend("R3")] == ["山的書"]


def test_an_old_model_obeys_min_shoppers(saved):
    shop = Recommender.open(saved / "model")
    bought = shop.model.graph.purchases.csr.toarray() > 0
    shared = dict(zip(shop.data.items.ids, bought[:, 0] @ bought.astype(int), strict=True))
    assert 1 in shared.values()
    for hits in (
        shop.recommend(items=["B001"], k=30, method="associate", fill=False),
        shop.recommend(items=["B001"], k=30, weights={"purchases": 9}, breakdown=True),
    ):
        linked = [
            h for h in hits if not h.breakdown or "shared buyers" in [p.signal for p in h.breakdown]
        ]
        assert linked and min(shared[hit.item_id] for hit in linked) >= 2


def test_an_old_title_with_contact_details_is_blanked():
    titles = pack(Texts.of(["鋼筆 丁小明 0912-345-678", "墨水", "電話 0912345678"]))
    items = {"columns": {"title": titles}, "listed": np.array([False, False, True])}
    clean = format_1_model._without_contacts(items)["columns"]["title"]
    assert list(unpack(Texts, clean)) == ["", "墨水", "電話 0912345678"]
