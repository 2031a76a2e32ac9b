"""`[live] feed`, which each fold reads, and addresses on the command line."""

from contextlib import closing

import pytest

from tuijian.app import update
from tuijian.core.errors import InputError
from tuijian.live import LiveShop
from tuijian.recommend import Recommender

LONG_AGO = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}


def page(availability, headers=LONG_AGO):
    return 200, headers, f"id,availability,link\nB001,{availability},/b".encode()


def is_offered(shop, item_id):
    items = shop.data.items
    return items.available[list(items.ids).index(item_id)]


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
    with closing(LiveShop.open(with_feed)) as shop:
        shop.change_items([{"item_id": "B001", "stock": 0}])
    assert not is_offered(update(with_feed), "B001")


def test_a_broken_feed_is_reported_after_the_live_changes_are_folded(with_feed, server):
    with closing(LiveShop.open(with_feed)) as shop:
        shop.change_items([{"item_id": "B002", "stock": 0}])
    server.pages.clear()
    with pytest.raises(InputError, match=r"\[live\] feed.*404"):
        update(with_feed)
    assert not is_offered(Recommender.open(with_feed), "B002")


def test_an_empty_setting_stops_the_feed(with_feed, server):
    update(with_feed, config={"live": {"feed": ""}})
    assert server.requests == ["/feed"]


def test_the_command_line_takes_an_address(server, command):
    server.pages["/feed?key=1"] = page("in stock")
    _, output, _ = command("check", "--items", f"{server.address}/feed?key=1")
    assert f"{server.address}/feed (Product feed, utf-8)" in output
