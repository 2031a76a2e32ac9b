"""Live events and stock through update, build, rollback, forget and backup."""

import os
import time
from datetime import UTC, datetime

import polars as pl
import pytest

from tuijian.app import build, forget, results, rollback, update
from tuijian.core.errors import ArtifactError
from tuijian.core.storage.artifact import Artifact
from tuijian.live import LiveShop
from tuijian.recommend import Recommender


@pytest.fixture
def live(model_folder):
    return LiveShop.open(model_folder)


def sale(item="B100", customer="N42", order="live-1", **more):
    return {"event": "purchase", "item_id": item, "customer_id": customer, "order_id": order} | more


def bought(folder, customer="N42"):
    """Return the item and the quantity of each of a customer's events in the snapshot."""
    shop = Recommender.open(folder)
    events, row = shop.model.graph.events, shop.data.customer_ids.index(customer)
    own = events.take((events.customer_index == row) & (row >= 0))
    return sorted(zip(shop.data.items.ids.take(own.item_index), own.quantity.tolist(), strict=True))


def offered(folder, item="B002"):
    answers = {
        item in shop.recommend(k=200).item_ids
        for shop in (Recommender.open(folder), LiveShop.open(folder))
    }
    assert len(answers) == 1
    return answers.pop()


def test_a_fold_takes_its_versions_place_and_an_empty_journal_makes_none(live, model_folder, order):
    assert update(model_folder).version == 1
    update(model_folder, events=order("by file", "B001"))
    for n in range(3):
        live.record([sale(f"B10{n}")])
        version = update(model_folder).version
    assert update(model_folder).version == version
    assert Artifact(model_folder, "model").lineage() == [version, 1]
    rollback(model_folder)
    assert (len(bought(model_folder)), bought(model_folder, "by file")) == (3, [])


@pytest.mark.parametrize("content", ["", "customer_id,item_id\n"])
def test_a_quiet_days_update_uses_up_no_rollback(model_folder, order, tmp_path, content):
    update(model_folder, events=order("by file", "B001"))
    (tmp_path / "quiet.csv").write_text(content)
    version = update(model_folder, events=tmp_path / "quiet.csv").version
    assert Artifact(model_folder, "model").lineage() == [version, 1]


def test_live_events_and_stock_outlast_a_build(live, model_folder, small_shop, tmp_path):
    small_shop["items"].write_csv(books := tmp_path / "books.csv")
    live.record([sale()])
    live.change_items([{"item_id": "B002", "available": False}])
    build(**small_shop | {"items": books}, out=model_folder)
    assert bought(model_folder) == [("B100", 1)] and not offered(model_folder)
    rollback(model_folder)
    assert bought(model_folder) == [("B100", 1)] and not offered(model_folder)


@pytest.mark.parametrize("folded_first", [False, True])
@pytest.mark.parametrize(
    ("exported", "expected"),
    [
        ({"order_id": "live-1", "quantity": 2, "time": "2026-01-05"}, [("B100", 2)]),
        ({"order_id": "live-1", "status": "cancelled"}, []),
        ({"order_id": "another", "time": "2026-01-05"}, [("B100", 1), ("B100", 1)]),
        ({"time": "2026-01-05 18:00"}, [("B100", 1)]),
        ({}, [("B100", 1)]),
    ],
)
def test_an_exported_line_replaces_its_live_twin(
    live, model_folder, folded_first, exported, expected
):
    live.record([sale(time="2026/1/5 10:00")])
    if folded_first:
        update(model_folder)
    update(
        model_folder, events=pl.DataFrame([{"customer_id": "N42", "item_id": "B100"} | exported])
    )
    assert bought(model_folder) == expected
    assert ("B100" in live.recommend("N42", k=200).item_ids) == (not expected)


def test_a_line_sent_again_is_one_line_and_two_in_a_batch_add_up(live, model_folder):
    live.record([sale(), sale("B101"), sale("B101")])
    live.record([sale(quantity=3)])
    update(model_folder)
    assert bought(model_folder) == [("B100", 3), ("B101", 1), ("B101", 1)]


def test_the_return_of_a_live_loan_undoes_nothing(live, model_folder):
    live.record(
        [{"event": kind, "item_id": "B100", "customer_id": "N42"} for kind in ("借", "续借", "还")]
    )
    update(model_folder)
    assert bought(model_folder) == [("B100", 1)]


def test_a_stamped_time_is_on_the_shops_clock_and_no_stray(tmp_path, small_shop):
    old = small_shop["events"].with_columns(pl.col("time").str.replace("2025", "2001"))
    build(events=old, out=tmp_path, config={"ingest": {"utc_offset": 8}})
    LiveShop.open(tmp_path).record([sale()])
    times = update(tmp_path).model.graph.events.time
    assert times.max() - time.time() == pytest.approx(8 * 3600, abs=600)
    assert times.min() > 0


def test_for_stock_the_newer_of_a_live_change_and_a_file_wins(live, model_folder, tmp_path):
    (stock := tmp_path / "stock.csv").write_text("item_id,stock\nB002,5")
    live.change_items([{"item_id": "B002", "stock": 0, "price": 77}])
    os.utime(stock, (time.time() - 60,) * 2)
    update(model_folder, stock)
    assert not offered(model_folder)
    stock.write_text("item_id,stock\nB002,6")
    update(model_folder, stock)
    live.record([sale()])
    update(model_folder)
    assert offered(model_folder)
    assert live.recommend(allow=["B002"], fields="price")[0].fields == {"price": 77}
    live.change_items([{"item_id": "B002", "discontinued": True}])
    update(model_folder)
    assert not offered(model_folder)


def test_a_new_title_arrives_with_the_next_update(live, model_folder):
    new = {
        "title": "<b>霧港</b>外傳",
        "author": ["霧島燈"],
        "category": "文學>推理小說",
        "published": "2026/1",
    }
    live.change_items([{"item_id": "N1"} | new, {"item_id": "only a price", "price": 5}])
    assert "N1" not in live.recommend(k=200).item_ids
    update(model_folder)
    hit = live.recommend(items="B001", where="published=2026-01", category="推理小說")[0]
    assert (hit.item_id, hit.title) == ("N1", "霧港外傳") and not offered(
        model_folder, "only a price"
    )


def test_a_bad_feed_is_discarded_from_its_time_on(live, model_folder, command, order):
    update(model_folder, events=order("by file", "B001"))
    live.record([sale()])
    since = datetime.now(UTC)
    live.record([sale("B101"), sale("B102")])
    update(model_folder)
    status, _, notes = command("rollback", model_folder, "--events-since", since.isoformat())
    assert status == 0 and "Discarded 2 live events" in notes
    assert bought(model_folder) == [("B100", 1)] and bought(model_folder, "by file")
    assert "give a date" in command("rollback", model_folder, "--events-since", "noon")[2]


def test_forget_leaves_nothing_in_the_journal_its_log_or_any_version(live, model_folder, order):
    secrets = who, visit, number = "secret-member", "secret-visit", "secret-order"
    live.record(
        [{"event": "view", "item_id": "B001", "session_id": visit}] * 300 + [sale(customer="stays")]
    )
    live.shelves("home", session=visit)
    live.record([sale(customer=who, order=number, session_id=visit)])
    update(model_folder, events=order("by file", "B001"))
    live.record([sale("B101", customer=None, order=number)])
    update(model_folder, events=order("by file", "B002"))
    assert forget(model_folder, who).unknown == []
    live.record([sale(customer=who, session_id=visit)])
    live.recommend(who, placement="home")
    for path in (
        path
        for path in model_folder.rglob("*")
        if path.is_file() and not path.name.endswith("-shm")
    ):
        content = path.read_bytes()
        assert not any(secret.encode() in content for secret in secrets), path
    assert live.recommend(who).unknown == [who] and results(model_folder)["placements"] == []
    rollback(model_folder)
    assert (bought(model_folder, who), bought(model_folder, "stays")) == ([], [("B100", 1)])


def test_no_command_goes_on_without_the_journal(live, model_folder):
    live.record([sale()])
    update(model_folder)
    live.close()
    (model_folder / "journal.sqlite").unlink()
    for command in update, rollback, lambda folder: forget(folder, "M0001"):
        with pytest.raises(ArtifactError, match="Restore it from a backup"):
            command(model_folder)
    assert bought(model_folder)


def test_a_discarded_feed_takes_its_sign_ins_along(live, model_folder):
    live.record([sale(customer=None, session_id="g")])
    since = datetime.now(UTC)
    live.record([{"event": "view", "item_id": "B001", "session_id": "g", "customer_id": "N42"}])
    update(model_folder)
    rollback(model_folder, events_since=since)
    live.record([sale("B101", customer=None, session_id="g")])
    assert len(update(model_folder).data.customer_ids) == 30


def test_an_item_that_a_newer_catalogue_lacks_is_not_kept_by_a_live_change(
    live, model_folder, small_shop
):
    live.change_items([{"item_id": "B002", "description": "新的簡介"}])
    build(
        **small_shop | {"items": small_shop["items"].filter(pl.col("item_id") != "B002")},
        out=model_folder,
    )
    live.record([sale()])
    update(model_folder)
    assert not offered(model_folder)
    live.change_items([{"item_id": "B002", "title": "再版"}])
    update(model_folder)
    assert offered(model_folder)


def test_a_return_after_an_exported_one_is_another(live, model_folder):
    line = {"customer_id": "N42", "item_id": "B100", "order_id": "live-1"}
    live.record([line | {"event": "return", "time": f"2026-01-0{day}"} for day in (5, 9)])
    rows = [
        line | {"quantity": 3, "time": "2026-01-02"},
        line | {"quantity": -1, "time": "2026-01-06"},
    ]
    update(model_folder, events=pl.DataFrame(rows))
    assert bought(model_folder) == [("B100", -1), ("B100", -1), ("B100", 3)]


def test_forget_follows_an_exported_order_and_a_request_to_their_sessions(
    live, model_folder, order
):
    view = {"event": "view", "item_id": "B009", "session_id": "g"}
    live.record([view, sale(customer=None, session_id="g")])
    live.recommend("N42", session="h")
    update(model_folder, events=order("N42", "B100", id_="live-1"))
    forget(model_folder, "N42")
    assert live.journal.rows("SELECT * FROM events") == []
