"""`[live] feed`, which each fold reads, and addresses on the command line."""

from contextlib import closing
from threading import Event

import polars as pl
import pytest

from tuijian.app import backup, build, update
from tuijian.app.service.folding import folding
from tuijian.live import LiveShop
from tuijian.live.health import problems

LONG_AGO = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}


def page(availability, headers=LONG_AGO):
    return 200, headers, f"id,availability,link\nB001,{availability},/b".encode()


def is_offered(shop, item_id):
    items = shop.data.items
    return items.available[list(items.ids).index(item_id)]


def sell_out(folder, item_id):
    with closing(LiveShop.open(folder)) as shop:
        shop.change_items([{"item_id": item_id, "stock": 0}])


def problems_of(folder):
    with closing(LiveShop.open(folder)) as shop:
        return problems(shop)


@pytest.fixture
def fetch(model_folder, server):
    """Fold with a feed of these ids and their availability. `tee_s` is a variant of `tee`."""

    def fetch(**stock):
        rows = [
            f"{id_},{id_.rpartition('_')[0]},Title {id_},{said},/b" for id_, said in stock.items()
        ]
        text = "\n".join(["id,item_group_id,title,availability,link", *rows])
        server.pages["/feed"] = 200, {}, text.encode()
        return update(model_folder, config={"live": {"feed": f"{server.address}/feed"}})

    return fetch


@pytest.fixture
def with_feed(model_folder, server):
    server.pages["/feed"] = page("in stock")
    update(model_folder, config={"live": {"feed": f"{server.address}/feed"}})
    return model_folder


def test_each_fold_reads_the_remembered_feed(with_feed, server):
    server.pages["/feed"] = page("out of stock")
    assert not is_offered(update(with_feed), "B001")


@pytest.mark.parametrize("headers", [LONG_AGO, {}])
def test_an_unchanged_feed_does_not_undo_a_live_sell_out(headers, with_feed, server):
    server.pages["/feed"] = page("in stock", headers)
    sell_out(with_feed, "B001")
    assert not is_offered(update(with_feed), "B001")


def test_a_broken_feed_holds_up_no_live_change(with_feed, server):
    sell_out(with_feed, "B002")
    server.pages.clear()
    assert not is_offered(update(with_feed), "B002")


def test_the_health_shows_a_broken_feed_until_it_is_read(with_feed, server):
    server.pages.clear()
    update(with_feed)
    assert problems_of(with_feed) == ["feed_failed"]
    server.pages["/feed"] = page("in stock")
    update(with_feed)
    assert problems_of(with_feed) == []


def test_an_unchanged_feed_makes_no_version(fetch):
    assert (
        fetch(a="in stock", b="out of stock").version
        == fetch(a="in stock", b="out of stock").version
    )


def test_a_repeated_value_in_a_changed_feed_does_not_undo_a_sell_out(fetch, model_folder):
    fetch(B001="in stock", B002="in stock")
    sell_out(model_folder, "B001")
    shop = fetch(B001="in stock", B002="out of stock")
    assert not is_offered(shop, "B001")
    assert not is_offered(shop, "B002")


def test_the_first_fetch_does_not_undo_a_sell_out(fetch, model_folder):
    sell_out(model_folder, "B001")
    assert not is_offered(fetch(B001="in stock"), "B001")


def test_a_restock_in_the_feed_is_news(fetch, model_folder):
    fetch(B001="in stock")
    sell_out(model_folder, "B001")
    fetch(B001="out of stock")
    assert is_offered(fetch(B001="in stock"), "B001")


def test_a_repeated_value_does_not_undo_a_build(fetch, model_folder, small_shop):
    fetch(B001="in stock", new="in stock")
    items = small_shop["items"].with_columns(available=pl.col("item_id") != "B001")
    build(**small_shop | {"items": items}, out=model_folder)
    shop = fetch(B001="in stock", new="in stock")
    assert not is_offered(shop, "B001")
    assert is_offered(shop, "new")


def test_a_product_is_off_sale_while_the_feed_lacks_it(fetch):
    fetch(B001="in stock", B002="in stock")
    assert not is_offered(fetch(B001="in stock"), "B002")
    assert is_offered(fetch(B001="in stock", B002="in stock"), "B002")


def test_a_product_that_was_never_in_the_feed_stays(fetch):
    fetch(B001="in stock")
    assert is_offered(fetch(B001="out of stock"), "B002")


def test_a_feed_that_shrinks_by_over_half_is_left_out(fetch, model_folder):
    fetch(B001="in stock", B002="in stock", B003="in stock")
    shop = fetch(B001="out of stock")
    assert all(is_offered(shop, item) for item in ("B001", "B002", "B003"))
    assert problems_of(model_folder) == ["feed_failed"]


def test_a_variants_repeated_stock_does_not_undo_its_sell_out(fetch, model_folder):
    fetch(tee_s="in stock", tee_m="in stock")
    sell_out(model_folder, "tee_s")
    assert not is_offered(fetch(tee_s="in stock", tee_m="out of stock"), "tee")


def test_a_variant_is_off_sale_while_the_feed_lacks_it(fetch):
    fetch(tee_s="in stock", tee_m="out of stock")
    assert not is_offered(fetch(tee_m="out of stock"), "tee")
    assert is_offered(fetch(tee_s="in stock", tee_m="out of stock"), "tee")


@pytest.mark.parametrize(
    "address",
    [
        "http://user:hidden@{}/feed?key=hidden",
        "http://user:hidden@{}/echo?key=hidden",
        "http://user:hidden@{}/missing?mail=a@b&key=hidden",
        "http://user:hidden/hidden@{}/feed",
        "http://user:hidden#hidden@{}/feed",
        "ftp://user:hidden@{}/feed",
    ],
)
def test_credentials_reach_no_log_and_no_backup(address, model_folder, server, caplog, tmp_path):
    caplog.set_level("DEBUG")
    server.pages["/feed?key=hidden"] = page("in stock")
    server.pages["/echo?key=hidden"] = 200, {}, b"error,hidden is no key\n1,2"
    sell_out(model_folder, "B002")
    address = address.format(server.address.removeprefix("http://"))
    update(model_folder, config={"live": {"feed": address}})
    backup(model_folder, tmp_path / "copy")
    files = [*(tmp_path / "copy").rglob("*.*"), *model_folder.glob("feed.failed")]
    assert not any(b"hidden" in path.read_bytes() for path in files)
    assert "hidden" not in caplog.text


def test_a_service_folds_a_feed_without_any_live_data(with_feed, server):
    assert not (with_feed / "journal.sqlite").exists()
    fetched = Event()
    server.wait = fetched.set
    with folding(with_feed, minutes=60, first_after=0):
        assert fetched.wait(120)


def test_an_empty_setting_stops_the_feed(with_feed, server):
    update(with_feed, config={"live": {"feed": ""}})
    assert server.requests == ["/feed"]


def test_the_command_line_takes_an_address(server, command):
    server.pages["/feed?key=1"] = page("in stock")
    _, output, _ = command("check", "--items", f"{server.address}/feed?key=1")
    assert f"{server.address}/feed (Product feed, utf-8)" in output


def test_the_next_fetch_mends_a_build_from_an_older_file(fetch, model_folder, tmp_path):
    ids, file = ["B001", "B002", "B003"], tmp_path / "old.csv"
    pl.DataFrame({"item_id": ids, "title": ids, "stock": 5}).write_csv(file)
    fetch(B001="in stock", B002="in stock", B003="in stock")
    fetch(B001="in stock", B002="out of stock")
    build(file, out=model_folder, force=True)
    shop = fetch(B001="in stock", B002="out of stock")
    assert [is_offered(shop, id_) for id_ in ids] == [True, False, False]


def test_an_older_feed_does_not_undo_a_files_sell_out(with_feed, server):
    server.pages["/feed"] = page("out of stock")
    update(with_feed)
    update(with_feed, pl.DataFrame({"item_id": ["B001"], "stock": [0]}))
    server.pages["/feed"] = page("in stock")
    assert not is_offered(update(with_feed), "B001")
