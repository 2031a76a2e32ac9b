"""Live events and stock shape the next list."""

import shutil

import polars as pl
import pytest

from tuijian.app import build, update
from tuijian.core.errors import ArtifactError, RequestError
from tuijian.live import LiveShop, Receipt
from tuijian.recommend import Recommender


def test_with_no_events_it_is_the_recommender_and_writes_nothing(shop, folder):
    plain = Recommender.open(folder)
    assert shop.recommend("M0042", session=None) == plain.recommend("M0042")
    assert shop.similar("B001", customer="M0042") == plain.similar("B001", customer="M0042")
    assert shop.shelves("home", "M0042", preview=True) == plain.shelves("home", "M0042")
    assert shop.audience("B064") == plain.audience("B064")
    assert not list(folder.glob("journal*"))


def test_a_sessions_items_count_as_in_the_request_for_every_reader(shop, folder, event):
    other = LiveShop.open(folder)
    shop.record(
        [
            event("click", "B086", session="s"),
            event("加入購物車", "Ｂ００１", session="s"),
            event("view", "gone", session="s"),
        ]
    )
    actions = [{"item": "B086"}, {"item": "B001", "event": "cart"}]
    assert other.recommend(session="s") == other.recommend(actions=actions)
    assert other.recommend(session="s").unknown == []
    assert other.recommend(session="another")[0].fallback


def test_a_sale_shapes_its_customers_lists_and_a_return_undoes_it(shop, event):
    usual, wanted = shop.recommend("M0042"), shop.audience("B064", 1)[0].customer_id
    first = usual[0].item_id
    shop.record(
        [
            event("purchase", first, customer="M0042", order=1),
            event("loan", "B064", customer=wanted),
        ]
    )
    assert (
        first
        not in shop.recommend("M0042").item_ids + next(shop.recommend_many(["M0042"])).item_ids
    )
    assert first not in shop.similar(usual[3].item_id, 100, customer="M0042").item_ids
    assert shop.audience("B064", 1)[0].customer_id != wanted
    shop.record([event("return", first, customer="M0042", order=1)])
    assert shop.recommend("M0042") == usual


def test_a_new_customer_is_known_at_once_and_finds_their_cart(shop, event):
    shop.record([event("cart", item, customer="new") for item in ("B001", "B050", "B086")])
    page = shop.shelves("home", "new")
    assert (page[0].name, page[0].item_ids, page.unknown) == (
        "left_in_cart",
        ["B086", "B050", "B001"],
        [],
    )
    assert {hit.reason_kind for hit in page[0]} == {"cart"} and not page[1][0].fallback


@pytest.mark.parametrize("nobody", [0, "", "guest", "NULL"])
def test_guests_share_no_history(shop, event, nobody):
    shop.record([event("view", "B001", customer=nobody, session="s")])
    assert shop.recommend(nobody)[0].fallback


def test_a_retry_counts_once(shop, event):
    batch = [event("view", "B001", event_id="e1"), event("view", "B002", event_id=2)]
    assert shop.record([*batch, batch[0]]) == Receipt(2, 1)
    assert shop.record([*batch, event("view", "B003")]) == Receipt(1, 2)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"event": "purchase", "item_id": "B001"}, "needs its order_id"),
        ({"event": "purchase", "item_id": "B001", "order_id": "null"}, "needs its order_id"),
        ({"event": "dance", "item_id": "B001"}, "event: Input should be"),
        ({"event": "view"}, "item_id: Field required"),
        ({"event": "view", "item_id": " "}, "blank"),
        ({"event": "view", "item_id": "9.78E+12"}, "rounded"),
        ({"event": "view", "item_id": "x" * 201}, "at most 200"),
        ({"event": "view", "item_id": "\ud800"}, "item_id"),
        ({"event": "view", "item_id": "B001", "time": "2199-01-01"}, "after tomorrow"),
        ({"event": "view", "item_id": "B001", "price": float("nan")}, "price"),
        ({"event": "view", "item_id": "B001", "user": "M1"}, "user: no such field"),
    ],
)
def test_a_bad_batch_is_refused_whole_by_its_row(shop, event, bad, cause):
    with pytest.raises(RequestError, match=rf"events\.1\b.*{cause}"):
        shop.record([event("view", "B001", session="s"), bad])
    assert shop.journal.mark().events == 0


def test_sizes_and_columns_are_checked(shop, event):
    with pytest.raises(RequestError, match="at most 10,000"):
        shop.record(iter(lambda: event("view", "B001"), None))
    with pytest.raises(RequestError, match=r"items\.1: the catalogue has no column 'colour'"):
        shop.change_items([{"item_id": "B001", "stock": 0}, {"item_id": "B002", "colour": "red"}])
    assert shop.journal.mark().changes == 0


def test_stock_changes_at_once_for_every_reader(shop, folder):
    other = LiveShop.open(folder)
    for change, offered in [
        ({"available": False}, False),
        ({"stock": 3}, True),
        ({"discontinued": True}, False),
        ({"discontinued": False}, True),
        ({"stock": "0"}, False),
    ]:
        shop.change_items([{"item_id": "B002"} | change])
        assert ("B002" in other.similar("B001").item_ids) == offered


@pytest.mark.parametrize("folded", [False, True])
def test_stock_revives_what_is_sold_out_and_nothing_that_is_off_sale(tmp_path, folded):
    items = {
        "Handle": list("aabcd"),
        "Title": list("山山海風雨"),
        "Variant SKU": ["a-1", "a-2", "b-1", "c-1", "d-1"],
    }
    items |= {"Status": ["active"] * 4 + ["draft"], "Variant Inventory Qty": [1, 1, 1, 0, 0]}
    build(pl.DataFrame(items), out=tmp_path)
    shop = LiveShop.open(tmp_path)

    def offered_after(**stock):
        shop.change_items(
            [{"item_id": id_.replace("_", "-"), "stock": n} for id_, n in stock.items()]
        )
        if folded:
            update(tmp_path)
        return "".join(sorted(shop.recommend().item_ids))

    assert offered_after(a_1=0, b_1=0, c=5, d=5) == "ac"
    assert offered_after(a_2=0) == "c"
    assert offered_after(a_1=2) == "ac"


def test_an_edit_holds_at_once_and_through_an_update(shop, folder):
    editors = shop.edit(block=["Ｂ００２", "B003"], pins={"B001": ["B050"]})
    assert (editors.block, editors.pins) == (("B002", "B003"), {"B001": ("B050",)})
    assert LiveShop.open(folder).similar("B001", 1).item_ids == ["B050"] and shop.version == 1
    shop.edit(unblock="B002", pins={"B001": []})
    editors = update(folder, pl.DataFrame({"item_id": ["B001"], "price": [1]})).editors
    assert (editors.block, editors.pins) == (("B003",), {})


def test_a_folder_that_is_replaced_is_followed(shop, folder, demo_folder, event):
    shop.record([event("view", "B001", session="old")])
    shutil.rmtree(folder)
    with pytest.raises(ArtifactError, match="does not exist"):
        shop.record([event("view", "B001", session="lost")])
    shutil.copytree(demo_folder / "model", folder)
    shop.record([event("view", "B001", session="new")])
    assert LiveShop.open(folder).journal.rows("SELECT session FROM events") == [("new",)]


def test_a_damaged_journal_stops_no_list(folder, event):
    (folder / "journal.sqlite").write_bytes(b"no database" * 999)
    shop = LiveShop.open(folder)
    assert len(shop.recommend("M0042", placement="home")) == 10 and "backup" in shop.fault
    with pytest.raises(ArtifactError, match="could not be written"):
        shop.record([event("view", "B001")])


def test_a_search_finds_what_was_just_viewed_and_not_what_was_bought(shop, event):
    shop.record(
        [event("view", "B050", session="s"), event("purchase", "B051", session="s", order=1)]
    )
    assert shop.recommend(session="s", search="B050")[0].item_id == "B050"
    assert "B051" not in shop.recommend(session="s", search="B051").item_ids
