"""Which list each click and sale is credited to, and how the results are listed."""

import time
from datetime import UTC, datetime

import polars as pl
import pytest

from tuijian.app import build, forget, results, rollback, update
from tuijian.app.cli import main


def test_credit_goes_by_the_lists_id_or_else_to_the_last_list_with_the_item(
    figures, shop, folder, event, wait
):
    first = shop.similar("B001", 3, session="s", placement="side")
    shop.similar("B001", 2, session="s", placement="foot")
    shop.similar("B001", 3, session="s")
    a, b, c = first.item_ids
    shop.record(
        [
            *[event("view", a, list=first.list_id, session="s")] * 2,
            event("view", b, session="s", list="nonsense"),
            event("view", c, session="somebody else"),
            event("purchase", a, session="s", customer="M0001", order=1, price=100, quantity=2),
            event("purchase", c, customer="M0001", order=1, price=7),
            event("purchase", "B100", customer="M0001", order=1, price=1000),
        ]
    )
    wait(25)
    shop.record([event("purchase", b, customer="M0001", order=2, price=1000)])
    assert figures(folder) == {"side": (1, 1, 1, 207), "foot": (1, 1, 0, 0)}
    assert figures(folder, since=datetime.fromtimestamp(time.time(), UTC)) == {}


def test_an_order_that_is_sent_again_is_not_credited_to_a_later_list(
    figures, shop, folder, event, wait
):
    sale = event("purchase", "B002", customer="M0042", order=1, price=5)
    shop.record([sale])
    wait(48)
    shop.recommend("M0042", allow=["B002"], repeats=True, placement="home")
    shop.record([sale])
    assert figures(folder) == {"home": (1, 0, 0, 0)}


def test_a_sale_is_not_credited_to_a_named_list_that_lacked_its_item(figures, shop, folder, event):
    shown = shop.recommend("M0042", allow=["B100"], placement="home")
    shop.record([event("purchase", "B101", customer="M0042", order=1, list=shown.list_id)])
    assert figures(folder) == {"home": (1, 0, 0, 0)}


def test_an_order_without_seconds_is_credited_to_a_list_of_its_minute(figures, shop, folder, wait):
    wait((70 - time.time() % 60) / 3600)
    minute = f"{datetime.fromtimestamp(time.time()):%F %H:%M}"
    shop.recommend("M0042", allow=["B100"], placement="home")
    line = {"customer_id": "M0042", "item_id": "B100", "time": minute, "price": 5}
    update(folder, events=pl.DataFrame([line]))
    assert figures(folder)["home"][3] == 5


@pytest.fixture
def built_without_an_old_sale(figures, shop, folder, demo_folder, event, wait):
    """Credit an exported sale, let its list expire, and build from files that lack the sale."""
    shop.recommend("M0042", allow=["B100"], placement="home")
    line = {"customer_id": "M0042", "item_id": "B100", "time": f"{datetime.now():%F}", "price": 5}
    update(folder, events=pl.DataFrame([line]))
    for _ in range(2):
        wait(50 * 24)
        shop.record([event("view", "B001")])
        update(folder)
    untrained = {"recommend": {"blend": {"learn": False}}}  # Credit does not depend on the ranker.
    build(demo_folder / "books.csv", demo_folder / "orders.csv", out=folder, config=untrained)
    update(folder)
    assert figures(folder)["home"][3] == 0


def test_a_sale_that_comes_back_has_kept_its_credit(figures, folder, built_without_an_old_sale):
    rollback(folder)
    assert figures(folder)["home"][3] == 5


def test_an_erasure_removes_the_credit_of_a_missing_sale(folder, built_without_an_old_sale):
    forget(folder, "M0042")
    for path in folder.glob("archive/ledger/*"):
        assert "M0042" not in pl.read_parquet(path)["customer"]


def test_a_late_sign_in_does_not_make_an_old_list_the_last(figures, shop, folder, event, wait):
    for session in "laptop", "phone":
        shop.recommend(session=session, allow=["B100"], placement=session)
        wait(1)
    for session in "phone", "laptop":
        shop.record([event("view", "B001", customer="anna", session=session)])
        wait(1)
    shop.record([event("purchase", "B100", customer="anna", order=1, price=10)])
    assert [figures(folder)[placement][3] for placement in ("laptop", "phone")] == [0, 10]


def test_since_may_lie_within_a_day_whose_totals_are_stored(figures, shop, folder, event, wait):
    for session in "early", "late":
        since = datetime.fromtimestamp(time.time() - 0.001, UTC)
        item = shop.recommend(session=session, placement="home")[0].item_id
        shop.record([event("view", item, session=session)])
        wait(1 / 3600)
    wait(48)
    shop.record([event("view", "B001")])
    update(folder)
    assert figures(folder, since=since) == {"home": (1, 1, 0, 0)}


def test_another_credit_window_applies_to_the_lists_that_are_kept(
    figures, shop, folder, event, buy, wait
):
    wait(2)
    buy(1, price=5)
    wait(72)
    shop.record([event("view", "B001")])
    update(folder)
    assert figures(folder)["home"][3] == 5
    assert figures(folder, config={"live": {"credit_hours": 1}})["home"][3] == 0


def test_every_title_is_listed_also_if_it_was_never_shown(folder, buy):
    buy(1, price=5)
    first, *others = results(folder, by="item")["items"]
    assert (first["item_id"], first["shown"], first["revenue"]) == ("B100", 1, 5)
    assert len(others) == 122 and {row["shown"] for row in others} == {0}


def test_a_query_is_listed_once_several_shoppers_typed_it(shop, folder):
    for session, query in zip("abcdd", ["ZZQX", "zzqx", " Ｚzqx", "武俠", "武俠"], strict=True):
        shop.search(query, session=session, placement="search")
    shop.shelves("search", session="e", search="zzqx")
    assert results(folder, by="search")["searches"] == [
        {"query": "zzqx", "searches": 4, "not_found": 4, "clicks": 0, "orders": 0, "revenue": 0}
    ]


def test_the_csv_has_cents_and_no_formula(shop, folder, buy, capsys):
    buy(1, price=1234.5)
    shop.recommend(placement="=1+1")
    with pytest.raises(SystemExit):
        main(["results", str(folder), "--by", "placement", "--format", "csv"])
    assert capsys.readouterr().out.splitlines() == [
        "placement,shown,clicks,orders,revenue",
        "'=1+1,1,0,0,0.00",
        "home,1,0,1,1234.50",
    ]
