"""What release 0.2.0 saved opens whole, with its journal. `save_fixtures.py` made it."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import polars as pl
import pytest

from tuijian.app import backup, build, forget, restore, results, rollback, update
from tuijian.core.errors import InputError
from tuijian.live import LiveShop, Receipt
from tuijian.phrase import Lexicon, PhraseIndex
from tuijian.recommend import Recommender

EVERYTHING = {"k": 30, "editions": True}


@pytest.fixture
def saved(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-2.tar.xz"), tmp_path)
    return tmp_path


@pytest.fixture
def expected(saved, monkeypatch):
    answers = json.loads((saved / "expected.json").read_bytes())
    monkeypatch.setattr(time, "time", lambda: answers["live"]["now"] + 60.0)
    return answers


def offered(shop, customer=None):
    return set(shop.recommend(customer, **EVERYTHING).item_ids)


def test_every_artifact_answers_as_it_did(saved, expected):
    shop = Recommender.open(saved / "model")
    for method, items in expected["lists"].items():
        assert shop.recommend("M007", ["B012"], 5, method=method).item_ids == items, method
    assert shop.similar("B001", 5).item_ids == expected["similar"]
    assert shop.model.graph.goal == "sale"
    assert Recommender.open(saved / "layer").similar("B001", 5).item_ids == expected["layer"]
    assert [list(entry) for entry in Lexicon.open(saved / "lexicon")] == expected["lexicon"]
    assert PhraseIndex.open(saved / "index").documents() == expected["documents"]


def test_a_model_updates_rolls_back_and_keeps_its_erasures(saved, expected):
    shop = update(saved / "model", saved / "books.csv", saved / "orders.csv")
    assert shop.data.n_events == expected["events"]
    assert shop.recommend("lin@example.org").unknown == ["lin@example.org"]
    assert rollback(saved / "model").data.n_events == expected["events"]


def assert_same_results(folder, expected):
    """Compare every figure that release 0.2.0 reported. Reports have gained further figures."""

    def like(old, new):
        if isinstance(old, dict):
            return {name: like(old[name], new[name]) for name in old}
        if isinstance(old, list):
            return [like(*pair) for pair in zip(old, new, strict=True)]
        return new

    assert like(expected["live"]["results"], results(folder)) == expected["live"]["results"]


def test_the_results_and_the_stock_are_the_same_before_and_after_a_fold(saved, expected):
    for _ in range(2):
        assert_same_results(saved / "live", expected)
        assert sorted(offered(LiveShop.open(saved / "live"))) == expected["live"]["offered"]
        update(saved / "live")


def test_customers_own_what_they_owned(saved, expected):
    for shop in LiveShop.open(saved / "live"), update(saved / "live"):
        owned = {
            one: sorted(offered(shop) - offered(shop, one)) for one in expected["live"]["owned"]
        }
        assert owned == expected["live"]["owned"]


def test_events_that_a_session_joined_to_a_customer_follow_the_rule_of_visits(saved, expected):
    shop = update(saved / "live")
    events = shop.model.graph.events
    own = events.item_index[events.customer_index == shop.data.customer_ids.index("late")]
    assert sorted(shop.data.items.ids.take(own)) == ["B016", "B018"]


@pytest.mark.parametrize("folded", [False, True])
def test_a_variant_that_had_sold_out_is_still_sold_out(saved, expected, folded):
    shop = LiveShop.open(saved / "live")
    shop.change_items([{"item_id": "B001-E", "stock": 0}])
    assert "B001" not in offered(update(saved / "live") if folded else shop)


def test_the_first_fold_archives_the_old_days_of_a_migrated_journal(saved):
    with closing(sqlite3.connect(saved / "live" / "journal.sqlite")) as journal, journal:
        journal.execute(
            "INSERT INTO events (received, time, event, item, session, quantity) "
            "SELECT max(received) + 2e6, max(received) + 2e6, 'view', 'B001', 'new', 1 FROM events"
        )
    update(saved / "live")
    with closing(sqlite3.connect(saved / "live" / "journal.sqlite")) as journal:
        assert journal.execute("SELECT session FROM events").fetchall() == [("new",)]
    assert LiveShop.open(saved / "live").recommend("late").unknown == []


def test_an_event_id_is_still_known(saved, expected):
    again = {"event": "view", "item_id": "B001", "event_id": "g129"}
    assert LiveShop.open(saved / "live").record([again]) == Receipt(0, 1)


def test_a_file_takes_over_the_blocks_that_it_names_and_leaves_the_others(saved, expected):
    assert update(saved / "live", config={"editors": {"block": ["B002"]}}).editors.block == (
        "B003",
        "B002",
    )
    assert update(saved / "live", config={"editors": {"block": []}}).editors.block == ("B003",)


def test_an_old_folder_can_be_backed_up_restored_and_erased_from(saved, expected):
    assert restore(saved / "live", saved / "new").warnings
    backup(saved / "new", saved / "copy")
    assert_same_results(saved / "copy", expected)
    assert forget(saved / "live", "late").unknown == []


MIGRATION = """
import os, sqlite3, sys
from tuijian.core.storage.artifact import Artifact
from tuijian.live.storage.journal import Journal

connect, statements = sqlite3.connect, iter(range(int(sys.argv[2])))

def connect_and_die_later(*given, **named):
    connection = connect(*given, **named)
    connection.set_trace_callback(lambda _: next(statements, None) is None and os._exit(9))
    return connection

sqlite3.connect = connect_and_die_later
Journal(Artifact(sys.argv[1], "model")).mark()
"""


def test_a_migration_that_is_killed_changes_nothing(saved, expected):
    for n_statements in 12, 35, 50:
        command = [sys.executable, "-c", MIGRATION, saved / "live", str(n_statements)]
        assert subprocess.run(command).returncode == 9
        with closing(sqlite3.connect(saved / "live" / "journal.sqlite")) as journal:
            assert journal.execute("PRAGMA user_version").fetchone() == (1,)
    assert_same_results(saved / "live", expected)


LOOKUP = pl.DataFrame(
    {"customer_id": ["1", "2"], "user_id": ["2", "9"], "date_registered": "2025-01-01"}
)


def woo_lines(*counters):
    rows = [{"order_id": f"w{n}", "customer_id": n, "product_id": "B001"} for n in counters]
    return pl.DataFrame(rows).with_columns(product_qty=1)


def test_an_old_model_must_be_built_again_before_it_takes_woocommerces_lines(saved):
    with pytest.raises(InputError, match="Run `tuijian build` once"):
        update(saved / "model", events=[woo_lines("1"), LOOKUP])


def test_an_old_erasure_by_woocommerces_counter_is_translated(saved):
    policies = json.loads((saved / "model" / "standing.json").read_bytes())
    salt = bytes.fromhex(policies["erasures"]["salt"])
    policies["erasures"]["customers"].append(blake2b(b"2", digest_size=16, salt=salt).hexdigest())
    (saved / "model" / "standing.json").write_text(json.dumps(policies))
    for _ in range(2):
        shop = build(
            saved / "books.csv", [woo_lines("1", "2"), LOOKUP], out=saved / "model", force=True
        )
        assert list(shop.data.customer_ids) == ["2"]
