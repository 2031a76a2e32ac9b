"""What a shopper can ask for: not this item, a gift, nothing personal, their data, its erasure."""

import json
import time

import polars as pl
import pytest

from tuijian.app import backup, build, customer, forget, restore, results, update
from tuijian.core.errors import RequestError
from tuijian.live import LiveShop

BOOKS = pl.DataFrame({"item_id": list("ABCD"), "title": list("山海風雨"), "price": 10})


@pytest.mark.parametrize("whom", [{"customer": "M0042"}, {"session": "guest-1"}])
def test_a_dismissed_item_is_on_none_of_that_shoppers_lists(shop, folder, event, whom):
    shop.record([event("view", "B001", **whom), event("dismiss", "B002", **whom)])
    shop.record([event("view", "B002", **whom)])
    for _ in range(2):
        lists = [shop.recommend(k=200, repeats=True, **whom), shop.similar("B001", **whom)]
        assert not any("B002" in one.item_ids for one in [*lists, *shop.shelves("home", **whom)])
        assert "B002" in shop.similar("B001").item_ids
        update(folder)


def test_a_later_wish_undoes_a_dismissal(shop, event, wait):
    shop.record([event("dismiss", "B050", customer="M0042")])
    wait(1)
    shop.record([event("wishlist", "B050", customer="M0042")])
    assert (
        "B050"
        in {shelf.name: shelf for shelf in shop.shelves("home", "M0042")}["wishlist"].item_ids
    )


def test_a_gift_and_the_views_before_it_leave_the_buyers_taste_alone(shop, folder, event):
    whom, line = {"customer": "giver", "session": "s"}, {"order": "g", "price": 300}
    shop.recommend(allow=["B085"], placement="home", **whom)
    shop.record([event(kind, "B085", **whom) for kind in ("view", "cart")])
    shop.record([event("purchase", "B085", gift=True, **whom, **line)])
    sales = shop.current.model.graph.sales.sum()
    assert all(hit.fallback for hit in shop.recommend(**whom))
    exported = {"order_id": "g", "customer_id": "giver", "item_id": "B085"}
    update(folder, events=pl.DataFrame([exported | {"time": time.strftime("%F")}]))
    assert all(hit.fallback for hit in shop.recommend(**whom))
    assert shop.current.model.graph.sales.sum() == sales + 1
    assert results(folder)["placements"][0]["revenue"] == 300


def test_a_file_can_mark_gifts():
    orders = {"customer_id": "c", "item_id": ["A", "B"], "order_id": "1", "送禮": ["是", ""]}
    shop = build(BOOKS, pl.DataFrame(orders))
    assert shop.data.liked(0).tolist() == [1] and shop.model.graph.sales.tolist() == [1, 1, 0, 0]


def test_a_request_that_is_not_personal_uses_and_records_nothing_of_the_shopper(folder, event):
    shop = LiveShop.open(folder, {"experiment": {"name": "x", "days": 1}})
    shop.record([event("view", "B001", session="s")])
    whom = {"customer": "M0042", "session": "s", "placement": "home", "personal": False}
    assert shop.recommend(**whom) == shop.recommend()
    assert shop.similar("B003", **whom) == shop.similar("B003")
    assert shop.shelves(**whom) == shop.shelves("home")
    assert shop.search("的", **whom) == shop.search("的")
    assert shop.current.recommend("M0042", personal=False) == shop.recommend()
    assert shop.journal.rows(
        "SELECT customer, session FROM lists UNION SELECT customer, session FROM events "
        "UNION SELECT shopper, customer FROM assignments"
    ) == [(None, None), (None, "s")]


def test_a_customer_gets_their_own_data_and_nobody_elses(tmp_path, event):
    orders = {"customer_id": ["me", "other"], "item_id": ["A", "B"], "time": "2026-01-05 10:00"}
    people = {"customer_id": ["me", "other"], "city": ["台北", "花蓮"]}
    build(BOOKS, pl.DataFrame(orders), pl.DataFrame(people), out=tmp_path)
    shop = LiveShop.open(tmp_path, {"experiment": {"name": "x", "days": 1}})
    shop.record([event("view", "C", session="s"), event("view", "B", customer="other")])
    shop.search("雨", "me", session="s", placement="search")
    update(tmp_path, events=pl.DataFrame(orders))
    found = customer(tmp_path, "me")
    assert found["attributes"] == {"city": "台北"}
    assert [(row["item"], row["time"]) for row in found["exported_events"]] == [
        ("A", "2026-01-05T10:00:00")
    ]
    assert [(row["event"], row["item"]) for row in found["live_events"]] == [
        ("view", "C"),
        ("sign_in", ""),
    ]
    assert [(row["query"], row["items"]) for row in found["lists"]] == [("雨", ["D"])]
    assert len(found["experiments"]) == 1 and "other" not in json.dumps(found)
    with pytest.raises(RequestError, match="Nothing is stored"):
        customer(tmp_path, "nobody")


def test_a_guests_session_is_erased_also_from_a_restored_backup(tmp_path, event, wait):
    build(BOOKS, out=(folder := tmp_path / "model"))
    shop = LiveShop.open(folder)
    for session in "secret-session", "stays":
        shop.recommend(session=session, placement="home")
        shop.record(
            [event(kind, "A", session=session, order=session[:2]) for kind in ("view", "purchase")]
        )
    wait(9 * 24)
    shop.record([event("view", "B")])
    update(folder)
    backup(folder, tmp_path / "saved")
    forget(folder, session="secret-session")
    next(folder.glob("archive/views/*")).unlink()
    restore(tmp_path / "saved", folder)
    files = folder.glob("archive/*/*")
    assert not any("secret" in pl.read_parquet(path).write_csv() for path in files)
    assert list(shop.current.model.graph.events.session_ids) == ["stays"]
    assert results(folder)["placements"][0]["revenue"] == 10


def test_a_pin_yields_to_a_dismissal(shop, event):
    shop.edit(pins={"B010": ["B006"]})
    shop.record([event("dismiss", "B006", customer="M0042")])
    assert "B006" in shop.shelves("product", "M0001", ["B010"])[0].item_ids
    assert all("B006" not in one.item_ids for one in shop.shelves("product", "M0042", ["B010"]))
