"""A session is a browser, and not a person."""

import time
from contextlib import closing

import pytest

from tuijian.app import build, forget, update
from tuijian.live import LiveShop
from tuijian.live.storage.journal import Showing
from tuijian.recommend import Recommender


def named(shop, customer=None, **whom):
    """Collect every item that a reason on the shopper's lists and pages names."""
    hits = [*shop.recommend(customer, k=40, **whom)]
    hits += [hit for shelf in shop.shelves("home", customer, **whom) for hit in shelf]
    return {item for hit in hits for item in hit.reason_items}


def folded_items(folder, customer):
    shop = update(folder)
    events, row = shop.model.graph.events, shop.data.customer_ids.index(customer)
    return set(
        shop.data.items.ids.take(events.item_index[(events.customer_index == row) & (row >= 0)])
    )


@pytest.mark.parametrize("hours", [0, 200 * 24])
def test_a_request_without_a_customer_reads_nothing_of_a_customers(shop, event, wait, hours):
    shop.record([event("purchase", "B001", customer="lin", session="kiosk", order=1)])
    wait(hours)
    assert shop.recommend(session="kiosk") == shop.recommend()


def test_an_event_without_a_customer_is_a_guests_after_a_sign_in(shop, folder, event):
    shop.record([event("view", "B001", customer="lin", session="kiosk")])
    shop.record(
        [
            event("view", "B086", session="kiosk"),
            event("purchase", "B050", session="kiosk", order=1),
        ]
    )
    assert named(shop, "lin") == folded_items(folder, "lin") == {"B001"}
    assert named(shop, session="kiosk") == {"B086", "B050"}


@pytest.mark.parametrize("by_request", [False, True])
@pytest.mark.parametrize("folded_first", [False, True])
def test_a_sign_in_takes_the_views_of_its_own_visit_and_no_sale(
    shop, folder, event, wait, by_request, folded_first
):
    shop.record([event("view", "B020", session="s")])
    wait(0.6)
    shop.record(
        [event("view", "B001", session="s"), event("purchase", "B050", session="s", order=1)]
    )
    wait(0.4)
    shop.record([event("view", "B086", session="s")])
    if folded_first:
        update(folder)
    wait(0.4)
    if by_request:
        first = shop.recommend("lin", session="s", k=40)
        assert {item for hit in first for item in hit.reason_items} == {"B001", "B086"}
    else:
        shop.record([event("view", "B001", session="s", customer="lin")])
    assert named(shop, "lin") == folded_items(folder, "lin") == {"B001", "B086"}
    assert named(shop, session="s") == {"B020"}


def test_another_customers_sign_in_ends_the_visit(shop, folder, event):
    shop.record([event("view", "B001", session="s", customer="first")])
    shop.record([event("view", "B086", session="s")])
    assert shop.recommend("second", session="s")[0].fallback
    assert folded_items(folder, "second") == set()


def test_the_order_in_which_sign_ins_arrive_does_not_matter(shop, folder, event):
    shop.record([event("view", "B001", session="s")])
    waiting = Showing(time.time(), "first", "s")
    shop.record([event("view", "B086", session="s", customer="second")])
    shop.journal.add_showings([waiting])
    assert (named(shop, "first"), named(shop, "second")) == ({"B001"}, {"B086"})
    assert (folded_items(folder, "first"), folded_items(folder, "second")) == ({"B001"}, {"B086"})


def test_a_guests_purchase_shapes_later_visits_and_is_never_named(shop, event, wait):
    shop.record([event("purchase", "B001", session="s", order=1)])
    during = shop.recommend(session="s")
    assert named(shop, session="s") == {"B001"}
    wait(1)
    assert shop.recommend(session="s").item_ids == during.item_ids
    pages = [shop.shelves(name, session="s", breakdown=True) for name in ("home", "email", "cart")]
    pages.append([shop.recommend(session="s", breakdown=True)])
    said = [getattr(shelf, "title", "") for page in pages for shelf in page]
    said += [
        (hit.reason, hit.reason_items, hit.reason_words, hit.breakdown)
        for page in pages
        for shelf in page
        for hit in shelf
    ]
    items = shop.current.data.items
    for secret in "B001", items.title(0), items.column("author")[0]:
        assert secret not in repr(said)
    wait(7 * 24)
    assert shop.recommend(session="s") == shop.recommend()


@pytest.mark.parametrize(
    "placeholder", [0, "0", "[object Object]", '"undefined"', "{{ id }}", "false", "-1"]
)
def test_a_placeholder_is_no_session_and_no_customer(shop, event, placeholder):
    shop.record([event("purchase", "B001", session=placeholder, order=1)])
    assert shop.recommend(session=placeholder) == shop.recommend()
    assert shop.recommend("lin", session=placeholder)[0].fallback
    shop.record([event("purchase", "B001", customer=placeholder, order=2)])
    assert shop.recommend(placeholder)[0].fallback


def test_guests_may_use_a_forgotten_customers_browser_and_order_number(shop, folder, event, wait):
    def guest_sales():
        events = Recommender.open(folder).model.graph.events
        return int((events.live & (events.customer_index < 0)).sum())

    shop.record([event("purchase", "B020", session="kiosk", order=7)])
    wait(72)
    shop.record([event("purchase", "B001", customer="lin", session="kiosk", order=7)])
    update(folder)
    forget(folder, "lin")
    assert guest_sales() == 1
    shop.record([event("purchase", "B001", session="kiosk", order=7)])
    update(folder)
    assert guest_sales() == 2


def test_a_shop_that_stores_no_customer_ids_drops_them_from_live_events(
    tmp_path, demo_folder, event
):
    config = {"ingest": {"map": ["customer_id="]}}
    build(demo_folder / "books.csv", demo_folder / "orders.csv", out=tmp_path, config=config)
    with closing(LiveShop.open(tmp_path)) as shop:
        shop.record([event("view", "B001", customer="lin@example.org", session="s")])
        assert named(shop, "lin@example.org", session="s") == {"B001"}
    assert not len(update(tmp_path).data.customer_ids)
    assert not any(b"lin@" in path.read_bytes() for path in tmp_path.rglob("*.*"))


def test_a_return_is_no_sign_in(shop, event):
    shop.record([event("view", "B001", session="s")])
    shop.record([event("return", "B100", customer="N1", session="s", order=1)])
    assert not shop.recommend(session="s")[0].fallback
    assert shop.recommend("N1")[0].fallback


def shelf_items(shop, name, **who):
    page = LiveShop.open(shop.journal.artifact.folder, placements={"one": [name]})
    return [item for shelf in page.shelves("one", k=1, **who) for item in shelf.item_ids]


def test_a_wish_that_was_removed_in_another_browser_is_gone(shop, event):
    added = time.time() - 3600
    shop.record([event("wishlist", "B001", customer="anna", session="laptop", time=added)])
    assert shelf_items(shop, "wishlist", customer="anna", session="laptop") == ["B001"]
    shop.record([event("remove_from_wishlist", "B001", customer="anna", session="phone")])
    assert shelf_items(shop, "wishlist", customer="anna", session="laptop") == []


def test_what_a_guest_bought_is_not_left_in_the_cart_after_a_sign_in(shop, event):
    shop.record([event("cart", item, session="s1") for item in ("B001", "B100")])
    shop.record([event("purchase", "B100", session="s1", order=1)])
    shop.record([event("view", "B050", session="s1", customer="anna")])
    assert shelf_items(shop, "left_in_cart", customer="anna") == ["B001"]
