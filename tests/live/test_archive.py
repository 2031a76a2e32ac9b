"""Old days leave the journal for the archive, and every command still sees them."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from datetime import UTC, datetime
from functools import partial
from itertools import count

import polars as pl
import pytest

from tuijian.app import build, forget, results, rollback, update
from tuijian.core.errors import ArtifactError, InputError
from tuijian.live import Receipt
from tuijian.live.storage import history
from tuijian.recommend import Recommender

BOOKS = pl.DataFrame({"item_id": list("ABCD"), "title": list("山海風雨"), "price": 10})
ORDERS = pl.DataFrame({"customer_id": ["old"], "item_id": "D", "order_id": "0"})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "model"
    build(BOOKS, ORDERS, out=folder, config={"ingest": {"utc_offset": 8}})
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "model")


@pytest.fixture
def visit(shop, event):
    def visit(name):
        """Be shown a list as a guest, view an item of it, sign in, and buy two of that item."""
        shop.recommend(session=f"visit-{name}", placement="home", search="山")
        shop.record([event("view", "A", session=f"visit-{name}", event_id=name)])
        whom = {"session": f"visit-{name}", "customer": name}
        shop.record([event("purchase", "A", order=f"order-{name}", quantity=2, **whom)])

    return visit


def live_events(folder):
    shop = Recommender.open(folder)
    events = shop.model.graph.events.take(shop.model.graph.events.live)
    return sorted(
        zip(shop.data.customer_ids.take(events.customer_index), events.kind.tolist(), strict=True)
    )


def archived(folder, part):
    return pl.read_parquet(folder / "archive" / part)


def test_a_fold_moves_the_days_before_the_last_seven(shop, folder, visit, wait):
    visit("first")
    wait(2 * 24)
    visit("second")
    wait(6.9 * 24)
    visit("third")
    before = results(folder)
    update(folder)
    assert archived(folder, "sales")["customer"].to_list() == ["first"]
    assert shop.journal.rows(
        "SELECT DISTINCT session FROM events UNION SELECT session FROM lists"
    ) == [("visit-second",), ("visit-third",)]
    assert results(folder) == before
    everyone = [(name, kind) for name in ("first", "second", "third") for kind in (0, 1)]
    assert live_events(folder) == everyone
    build(BOOKS, ORDERS, out=folder)
    assert live_events(folder) == everyone
    rollback(folder)
    assert live_events(folder) == everyone


def test_an_order_line_is_recognised_for_good(shop, folder, visit, event, wait):
    visit("first")
    wait(200 * 24)
    visit("second")
    update(folder)
    shop.record([event("purchase", "A", order="order-first")])
    update(folder)
    assert [name for name, kind in live_events(folder) if kind == 0] == ["first", "second"]


def test_totals_and_credit_outlast_the_lists_and_a_late_return_corrects_them(
    shop, folder, visit, event, wait
):
    visit("first")
    visit("second")
    wait(92 * 24)
    visit("third")
    before = results(folder)
    update(folder)
    assert not list((folder / "archive" / "lists").iterdir())
    assert results(folder) == before
    (first, *_) = results(folder, by="item")["items"]
    assert (first["item_id"], first["shown"], first["clicks"]) == ("A", 3, 3)
    assert results(folder, by="search")["searches"] == [
        {"query": "山", "searches": 3, "not_found": 0, "clicks": 3, "orders": 3, "revenue": 60}
    ]
    shop.record([event("return", "A", order="order-first")])
    assert [day["revenue"] for day in results(folder)["days"]] == [30, 20]


def test_a_query_that_one_shopper_typed_expires_with_its_list(shop, folder, visit, wait):
    visit("first")
    shop.recommend("first", session="visit-first", placement="home", search="山")
    wait(92 * 24)
    visit("second")
    update(folder)
    files = (folder / "archive").rglob("*.parquet")
    old = [pl.read_parquet(path).write_csv().splitlines() for path in files]
    assert [row for rows in old for row in rows if "山" in row and "second" not in row] == []


@pytest.mark.parametrize("n_later", [0, 1])
def test_a_clock_a_year_ahead_loses_nothing(shop, folder, visit, event, monkeypatch, n_later):
    visit("first")
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda clock=time.time: clock() + 365 * 86_400)
        for _ in range(n_later):
            visit("later")
        update(folder, config={"live": {"delete_views_after_days": 30}})
    assert shop.journal.rows("SELECT count(*) FROM lists") == [(1 + n_later,)]
    assert shop.record([event("view", "A", event_id="first")]) == Receipt(0, 1)


@pytest.mark.parametrize(("settings", "views"), [({}, 2), ({"delete_views_after_days": 30}, 1)])
def test_views_are_deleted_only_if_the_shop_asks(folder, visit, wait, settings, views):
    visit("first")
    wait(40 * 24)
    visit("second")
    before = results(folder)
    update(folder, config={"live": settings})
    assert sorted(kind for _, kind in live_events(folder)) == [0, 0, *[1] * views]
    assert results(folder) == before


def test_a_model_reads_all_sales_and_only_the_latest_views(folder, visit, wait, monkeypatch):
    monkeypatch.setitem(history.MOST_VIEWS, "sale", 2)
    for name in "abcd":
        visit(name)
        wait(10 * 24)
    update(folder)
    assert live_events(folder) == [("a", 0), ("b", 0), ("c", 0), ("c", 1), ("d", 0), ("d", 1)]


def test_a_bad_feed_is_discarded_from_the_archive_too(shop, folder, visit, event, wait):
    shop.record([event("view", "B", session="visit-second")])
    since = datetime.fromtimestamp(time.time(), UTC)
    visit("second")
    wait(10 * 24)
    visit("third")
    update(folder)
    rollback(folder, events_since=since)
    assert live_events(folder) == [("", 1)]


@pytest.mark.parametrize("days", [10, 92])
def test_forget_reaches_the_archive(shop, folder, visit, wait, days):
    visit("secret")
    visit("stays")
    wait(days * 24)
    visit("later")
    update(folder)
    assert forget(folder, "secret").unknown == []
    files = list((folder / "archive").rglob("*.parquet"))
    assert files and not any("secret" in pl.read_parquet(path).write_csv() for path in files)
    assert {name for name, _ in live_events(folder)} == {"stays", "later"}
    assert results(folder)["placements"][0]["revenue"] == 40


def test_forget_leaves_no_copy_in_any_page_of_a_full_journal(shop, folder, event):
    chance = random.Random(0)
    names = [f"member-{chance.randrange(10**9):09}" for _ in range(300)]
    for _ in range(30):
        shop.record(
            event("view", "A", customer=name, session=f"of-{name}")
            for name in chance.choices(names, k=1000)
        )
    forget(folder, names[:100])
    shop.journal.check()
    assert len(shop.journal.rows("SELECT DISTINCT customer FROM events")) == 200
    shop.close()
    content = (folder / "journal.sqlite").read_bytes()
    assert [name for name in names[:100] if name.encode() in content] == []


LONG_READ = """
import sqlite3, sys, time

connection = sqlite3.connect(sys.argv[1])
connection.executescript("BEGIN; SELECT * FROM events")
print(flush=True)
time.sleep(2)
"""


def test_forget_waits_for_a_long_read(shop, folder, visit):
    visit("secret")
    with subprocess.Popen(
        [sys.executable, "-c", LONG_READ, shop.journal.path], stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        assert forget(folder, "secret").unknown == []


def test_only_a_forced_build_goes_on_without_a_file_of_the_archive(folder, visit, wait):
    visit("first")
    wait(10 * 24)
    visit("second")
    update(folder)
    shutil.rmtree(folder / "archive" / "sales")
    with pytest.raises(ArtifactError, match="tuijian restore"):
        update(folder)
    with pytest.raises(ArtifactError, match="--force"):
        build(BOOKS, ORDERS, out=folder)
    build(BOOKS, ORDERS, out=folder, force=True)
    assert update(folder).version


def test_a_failed_update_archives_nothing_that_no_version_holds(shop, folder, visit, wait):
    visit("first")
    wait(10 * 24)
    visit("second")
    with pytest.raises(InputError):
        update(folder, events=pl.DataFrame({"nonsense": ["x"]}))
    assert "A" not in shop.recommend("first").item_ids


def test_forget_reaches_an_archive_whose_journal_was_given_up(shop, folder, visit, wait):
    visit("secret")
    wait(10 * 24)
    visit("second")
    update(folder)
    shop.close()
    (folder / "journal.sqlite").unlink()
    build(BOOKS, ORDERS, out=folder, force=True)
    assert forget(folder, "secret").unknown == [] == live_events(folder)


def test_a_fold_notices_a_changed_byte_in_the_archived_sales(folder, visit, wait):
    visit("first")
    wait(10 * 24)
    visit("second")
    update(folder)
    (day,) = folder.glob("archive/sales/*")
    day.write_bytes(day.read_bytes().replace(b"first", b"fir5t"))
    with pytest.raises(ArtifactError, match="is damaged"):
        update(folder)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("n_steps", range(2, 36, 6))
def test_a_fold_that_is_killed_loses_and_doubles_nothing(
    shop, folder, visit, wait, monkeypatch, n_steps
):
    for name, days in ("first", 85), ("second", 10), ("third", 0):
        visit(name)
        wait(days * 24)
    expected, steps = results(folder), count(1)

    def stopping_after(act):
        def step(*given):
            act(*given)
            if next(steps) == n_steps:
                raise Killed

        return step

    class Stopping(sqlite3.Connection):
        __exit__ = stopping_after(sqlite3.Connection.__exit__)

    with monkeypatch.context() as patched, pytest.raises(Killed):
        patched.setattr(os, "fsync", stopping_after(os.fsync))
        patched.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Stopping))
        update(folder)
    assert results(folder) == expected
    update(folder)
    assert (results(folder), len(live_events(folder))) == (expected, 6)
