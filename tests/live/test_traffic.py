"""Crawlers, bursts and real surges of live events, before and after a fold."""

import random
import time
from contextlib import closing

import polars as pl
import pytest

from tuijian.app import build, forget, update
from tuijian.app.demo import demo_shop
from tuijian.live import LiveShop
from tuijian.recommend import Recommender
from tuijian.recommend.methods import METHODS

MEMBERS = [f"M{number:04}" for number in range(1, 60)]


def lists_of(shop, **options):
    return [hits.item_ids for hits in shop.recommend_many(MEMBERS, **options)]


def shelf_of(page, name):
    return next((shelf.item_ids for shelf in page if shelf.name == name), [])


@pytest.fixture
def slow(shop):
    """Return an item that has sold, and hardly at all."""
    graph = shop.current.model.graph
    sold = [item for item in graph.sales.argsort() if graph.sales[item] >= 2]
    return next(graph.items.ids[item] for item in sold if graph.items.available[item])


@pytest.fixture
def crawl(shop, event, slow):
    views = [event("view", slow, session=f"visit{number}") for number in range(100)]
    for item in shop.current.data.items.ids:
        views += [event("view", item, session="spider"), event("cart", item, customer="bot")]
    shop.record(views)


def test_crawlers_change_no_list_of_any_method_after_a_fold(folder, crawl):
    before, after = Recommender.open(folder), update(folder)
    for method in METHODS:
        assert lists_of(after, method=method) == lists_of(before, method=method), method
    assert after.similar("B001") == before.similar("B001")
    assert after.shelves("home") == before.shelves("home")


def test_crawlers_change_no_list_after_a_build(folder, crawl):
    assert lists_of(Recommender.open(folder)) == lists_of(build(*demo_shop(), out=folder))


def test_browsing_from_many_accounts_does_not_uncover_a_lone_buyer(tmp_path, event):
    chance, best = random.Random(0), [f"b{number}" for number in range(30)]
    lines = [(f"c{n}", item) for n in range(60) for item in chance.sample(best, 4)]
    spies = [(f"spy{n}", "b0") for n in range(5)]
    seen = [event("view", item, customer=spy) for spy, _ in spies for item in ["rare", *best]]
    answers = []
    for number, owned in enumerate([best[1:6], best[6:11]]):
        # The victim and a stand-in swap their purchases, so that every item's sales stay the same.
        history = [("victim", item) for item in ["rare", *owned]]
        history += [("other", item) for item in {*best[1:11]} - {*owned}] + [("other", "rare2")]
        events = pl.DataFrame(lines + spies + history, ["customer_id", "item_id"], orient="row")
        build(
            events=events,
            out=tmp_path / str(number),
            config={"recommend": {"blend": {"learn": False}}},
        )
        with closing(LiveShop.open(tmp_path / str(number))) as shop:
            shop.record(seen)
        folded = update(tmp_path / str(number))
        assert not folded.similar("rare", kind="together")
        answers.append(folded.recommend(items=["rare"], k=30).item_ids)
    assert answers[0] == answers[1]


def test_a_burst_of_guests_orders_does_little(shop, folder, event, slow):
    before = sum(slow in one for one in lists_of(shop))
    now = time.time()
    shop.record(
        [
            event("purchase", slow, order=f"o{n}", session=f"s{n}", time=now - 60 * n)
            for n in range(30)
        ][::-1]
    )
    for after in shop, update(folder):
        assert sum(slow in one for one in lists_of(after)) <= before + 3
        assert slow not in shelf_of(after.shelves("home"), "trending")[:3]


def test_a_surge_of_customers_is_trending_at_once_on_every_worker(shop, folder, event, slow):
    with closing(LiveShop.open(folder)) as other:
        for number in range(80):
            shop.record([event("purchase", slow, order=f"o{number}", customer=f"new{number}")])
            shop.recommend()
        assert shop.recommend()[0].item_id == slow
        assert shop.recommend()[0].reason_kind == "recent"
        assert shelf_of(shop.shelves("home", "M0042"), "trending")[0] == slow
        assert [*other.recommend_many(MEMBERS)] == [*shop.recommend_many(MEMBERS)]


def test_a_fold_keeps_the_live_counts(shop, folder, event):
    sales = [
        event("purchase", f"B00{n % 7 + 1}", order=f"o{n}", customer=f"n{n}") for n in range(50)
    ]
    shop.record(sales)
    live, folded = shop.current.engine.trend, update(folder).engine.trend
    assert live.trust > 0.5
    assert folded.trust == pytest.approx(live.trust, abs=0.01)


def test_one_shopper_counts_once_for_an_item(shop, event, slow):
    shop.record([event("purchase", slow, order=f"o{n}", customer="fan") for n in range(50)])
    assert shop.current.engine.trend.live_count == pytest.approx(1)


@pytest.mark.parametrize("has_catalogue", [True, False])
def test_a_view_creates_no_item(tmp_path, event, has_catalogue):
    items, events, _ = demo_shop()
    before = build(items if has_catalogue else None, events.head(200), out=tmp_path)
    with closing(LiveShop.open(tmp_path)) as shop:
        shop.record([event(kind, "wp-login.php", customer="M0001") for kind in ("view", "cart")])
    assert list(update(tmp_path).data.items.ids) == list(before.data.items.ids)


@pytest.mark.parametrize("who", [{"customer": "M0042"}, {"session": "s1"}])
def test_the_next_page_repeats_nothing_after_a_view(shop, event, who):
    first = shop.recommend(**who).item_ids
    shop.record([event("view", first[7], **who)])
    second = shop.recommend(**who, offset=10).item_ids
    assert len({*first, *second}) == 20
    assert shop.recommend(**who, offset=10).item_ids == second


def test_another_worker_knows_the_pages_of_a_placement(shop, folder, event):
    first = shop.recommend(session="s1", placement="all").item_ids
    shop.record([event("view", first[7], session="s1")])
    with closing(LiveShop.open(folder)) as other:
        second = other.recommend(session="s1", placement="all", offset=10).item_ids
    assert len({*first, *second}) == 20


def test_another_worker_knows_the_pages_that_had_no_placement(shop, folder, event):
    with closing(LiveShop.open(folder)) as other, other.following(60):
        first = other.recommend(session="s1").item_ids
    shop.record([event("view", first[7], session="s1")])
    assert len({*first, *shop.recommend(session="s1", offset=10).item_ids}) == 20


def test_a_list_at_another_placement_is_not_an_earlier_page(shop, event):
    first = shop.recommend(session="s1", placement="all").item_ids
    shop.record([event("view", first[7], session="s1")])
    shop.recommend(session="s1", k=4, placement="sidebar")
    assert len({*first, *shop.recommend(session="s1", placement="all", offset=10).item_ids}) == 20


def test_the_next_page_of_a_search_repeats_and_skips_nothing(shop, event):
    everything = shop.search("小說", k=100).item_ids
    first = shop.search("小說", session="s1").item_ids
    shop.record([event("cart", everything[-1], session="s1")])
    rest = shop.search("小說", session="s1", offset=10, k=100).item_ids
    assert sorted(first + rest) == sorted(everything)


def test_a_fold_deletes_expired_pages(shop, folder, wait):
    shop.recommend(session="s1", placement="all")
    wait(1)
    update(folder)
    assert shop.journal.rows("SELECT count(*) FROM pages") == [(0,)]


def test_stored_pages_expire_and_are_erased(shop, folder, wait):
    shop.recommend(session="s1", placement="all")
    wait(1)
    shop.recommend("M0042", placement="all")
    assert shop.journal.rows("SELECT count(*) FROM pages") == [(1,)]
    forget(folder, "M0042")
    assert shop.journal.rows("SELECT count(*) FROM pages") == [(0,)]


def test_a_page_of_another_list_is_not_taken_for_an_earlier_page(shop):
    expected = shop.current.recommend("M0042", k=3, offset=3, category="文學")
    shop.recommend("M0042", k=3)
    assert shop.recommend("M0042", k=3, offset=3, category="文學") == expected


@pytest.mark.parametrize("who", [{"customer": "new"}, {"session": "s1"}])
def test_browsed_items_are_on_their_own_shelves(shop, folder, event, who):
    steps = [("view", "B001"), ("view", "B050"), ("wishlist", "B020"), ("view", "B030")]
    start = time.time() - 60
    shop.record([event(*step, time=start + n, **who) for n, step in enumerate(steps)])
    for _ in "before a fold", "after a fold":
        page = shop.shelves("home", **who)
        assert shelf_of(page, "recently_viewed") == ["B030", "B050", "B001"]
        assert shelf_of(page, "wishlist") == ["B020"]
        assert len(shelf_of(page, "for_you")) == 10
        update(folder)
