import shutil

import polars as pl
import pytest

from tuijian.app import build, forget, rollback, update
from tuijian.app.demo import demo_shop
from tuijian.core.errors import ArtifactError
from tuijian.core.storage.artifact import Artifact
from tuijian.recommend import Recommender

LIN = "lin@example.org"
TRACES = (LIN, "order-of-lin", "visit-of-lin", "guest-checkout", "養蜂人")


def traces_in(folder):
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return [trace for trace in TRACES if any(trace.encode() in data for data in files)]


def lines(*rows):
    table = pl.DataFrame(rows, ["customer_id", "session_id", "order_id", "item_id"], orient="row")
    return table.with_columns(time=pl.lit("2025-06-01 12:00"))


def joined_by_lin(shop):
    """Lin also bought once before signing in, and is the only beekeeper."""
    events = lines(
        (LIN, "visit-of-lin", "order-of-lin", "B001"),
        (LIN, "visit-of-lin", "order-of-lin", "B090"),
        (None, "visit-of-lin", "guest-checkout", "B004"),
    )
    row = pl.DataFrame([{"customer_id": LIN, "occupation": "養蜂人"}])
    return shop | {
        "events": pl.concat([shop["events"], events], how="diagonal"),
        "customers": pl.concat([shop["customers"], row], how="diagonal"),
    }


@pytest.fixture(scope="module")
def with_lin(small_shop):
    return joined_by_lin(small_shop)


@pytest.fixture(scope="module")
def built_with_lin(tmp_path_factory, with_lin):
    folder = tmp_path_factory.mktemp("with-lin") / "shop"
    build(**with_lin, out=folder)
    assert traces_in(folder) == list(TRACES)
    return folder


@pytest.fixture
def folder(tmp_path, built_with_lin):
    return shutil.copytree(built_with_lin, tmp_path / "shop")


def test_the_model_is_the_one_built_without_them(tmp_path, contents_of):
    shop = demo_shop()._asdict()
    settings = {"prepare": ["direct", "associate", "joint"]}
    weights = {"customer_weights": {LIN: {"content": 2}}}
    learned = build(
        **joined_by_lin(shop), out=tmp_path / "with", config={"recommend": settings | weights}
    )
    build(**shop, out=tmp_path / "without", config={"recommend": settings})
    forget(tmp_path / "with", LIN)
    assert learned.model.prepared["blend"].training
    assert contents_of(tmp_path / "with") == contents_of(tmp_path / "without")


def test_no_version_or_leftover_keeps_a_trace(folder, order):
    update(folder, events=order("kept", "B001"))
    update(folder, events=order("rejected", "B001", id_="late-2"))
    rollback(folder)
    shutil.copytree(folder / "versions" / "000001", folder / "versions" / "draft")
    done = forget(folder, LIN)
    assert (traces_in(folder), done.n_versions, done.unknown) == ([], 2, [])
    assert Recommender.open(folder).recommend(LIN).unknown == [LIN]
    assert not Recommender.open(folder).recommend("kept").unknown
    assert rollback(folder).recommend("kept").unknown == ["kept"]


def test_later_exports_do_not_bring_them_back(folder, with_lin, small_shop):
    forget(folder, LIN)
    notes = []
    config = {"recommend": {"customer_weights": {LIN: {"content": 2}}}}
    build(**with_lin, out=folder, config=config, report=lambda read: notes.extend(read.notes))
    assert "3 belong to forgotten customers" in notes[-1]
    later = lines((LIN.upper(), None, "new", "B002"), (None, None, "order-of-lin", "B001"))
    shop = update(folder, events=later)
    assert (traces_in(folder), len(shop.model.graph.events)) == ([], len(small_shop["events"]))


def test_someone_else_at_the_same_terminal_is_kept(folder):
    update(folder, events=lines(("next in line", "visit-of-lin", "other", "B002")))
    forget(folder, LIN)
    assert not Recommender.open(folder).recommend("next in line").unknown


def test_a_title_from_their_order_line_goes_too(tmp_path):
    titles = ["養蜂人 專屬 engraving", "養蜂人 刻字", "紅茶", "綠茶"]
    events = {"customer_id": [LIN, LIN, "M1", "M2"], "item_id": list("ABCD"), "title": titles}
    build(events=pl.DataFrame(events), out=tmp_path)
    forget(tmp_path, LIN)
    assert not traces_in(tmp_path)
    assert "engraving" not in Recommender.open(tmp_path).model.graph.products.descriptor_keys


def test_a_damaged_earlier_version_is_deleted(folder, order, spoil):
    update(folder, events=order("kept", "B001"))
    spoil(folder, 1)
    assert (forget(folder, LIN).n_versions, traces_in(folder)) == (1, [])


def test_a_failed_erasure_says_so_and_still_binds_a_rollback(folder, order, spoil):
    update(folder, events=order("kept", "B001"))
    spoil(folder, 2)
    with pytest.raises(ArtifactError, match=r"NOT complete.*rollback"):
        forget(folder, LIN)
    assert rollback(folder).recommend(LIN).unknown == [LIN]


def test_a_copy_that_someone_left_in_the_folder_is_named_and_not_deleted(folder, command):
    shutil.copytree(folder / "versions" / "000001", folder / "backup")
    status, _, notes = command("forget", folder, "--customer", LIN)
    assert status == 1
    assert f"a copy survives in {folder / 'backup'}" in notes
    shutil.rmtree(folder / "backup")
    assert command("forget", folder, "--customer", LIN)[0] == 0


def test_a_version_that_cannot_be_deleted_is_named(folder, monkeypatch):
    monkeypatch.setattr(Artifact, "prune", lambda self, wait: None)
    with pytest.raises(ArtifactError, match=r"a copy survives in .*000001"):
        forget(folder, LIN)


def test_an_id_that_no_version_holds_is_pointed_out(model_folder):
    assert forget(model_folder, ["M0001", "m0002"]).unknown == ["m0002"]


def test_a_damaged_list_of_erasures_stops_a_build(folder, with_lin):
    forget(folder, LIN)
    (folder / "standing.json").write_text("{")
    with pytest.raises(ArtifactError, match="who was forgotten"):
        build(**with_lin, out=folder)
