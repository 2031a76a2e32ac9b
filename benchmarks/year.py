"""Measure a fold, the journal's size and `forget` after one invented year of live traffic.

python -m benchmarks.year [--only fold|results|forget|kills]... [--folder FOLDER] [--days 365]

Each day has 100,000 events, 3% of them sales, and 100,000 lists, on the douban-books catalogue.
One list in twenty is a search. The last eight days go through the journal, and earlier days are
written straight to the archive. `--folder` keeps the generated shop for another run.
"""

import argparse
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from urllib.request import urlopen

import numpy as np
import polars as pl

from benchmarks import live, load
from benchmarks.tasks import DATA
from tuijian.app import build, results, update
from tuijian.core.arrays import DAY
from tuijian.core.storage.artifact import Artifact
from tuijian.live.storage.archive import EVENT, EVENT_PARTS, LIST, Archive, part_of_event
from tuijian.live.storage.history import History
from tuijian.live.storage.ids import COUNTER_BITS
from tuijian.live.storage.journal import EventRow, Journal, ListRow, Showing
from tuijian.recommend import Recommender

PER_DAY = 100_000
EVENTS_PER_VISIT = 10
SHARES = {"view": 0.91, "cart": 0.06, "purchase": 0.03}
SIGNED_IN_SHARE = 0.3
N_CUSTOMERS = 100_000
JOURNAL_DAYS = 8
N_ERASURES = N_KILLS = 20


class Traffic:
    """Invents each day's events and lists. Items are drawn by their real popularity."""

    def __init__(self, shop: Recommender) -> None:
        self.ids = pl.Series(list(shop.data.items.ids))
        self.sold = shop.model.graph.purchases.indices

    def day(self, day: int, per_day: int = PER_DAY) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Invent a day's events, and a list before each event. A fifth of the lists are clicked."""
        chance, n_visits = np.random.default_rng(day), per_day // EVENTS_PER_VISIT

        def random_ids(n: int) -> pl.Series:
            text = chance.bytes(16 * n).hex()
            return pl.Series([text[at : at + 32] for at in range(0, len(text), 32)])

        visit, step = np.divmod(np.arange(per_day), EVENTS_PER_VISIT)
        shown = [self.ids.gather(chance.choice(self.sold, per_day)) for _ in range(11)]
        # A customer signs in at some step of the visit, so the earlier steps are a guest's.
        signs_in_at = np.where(
            chance.random(n_visits) < SIGNED_IN_SHARE, chance.integers(0, 5, n_visits), 99
        )
        rows = pl.DataFrame(
            {
                "time": day * DAY + 5 + chance.uniform(0, DAY - 700, n_visits)[visit] + 60 * step,
                "event": chance.choice([*SHARES], per_day, p=[*SHARES.values()]),
                "item": shown[0].zip_with(pl.Series(chance.random(per_day) < 0.2), shown[10]),
                "customer": chance.integers(0, N_CUSTOMERS, n_visits)[visit],
                "signed_in": step >= signs_in_at[visit],
                "session": random_ids(n_visits).gather(visit),
                "event_id": random_ids(per_day),
                "query": chance.zipf(1.3, per_day).astype(str),
                "is_search": chance.random(per_day) < 0.05,
                "items": pl.select(pl.concat_str(shown[:10], separator="\n")).to_series(),
            }
        ).sort("time")
        rows = rows.with_columns(
            seq=day * PER_DAY + pl.int_range(pl.len()),
            received="time",
            customer=pl.when("signed_in").then(pl.format("member-{}", "customer")),
            order_id=pl.when(event="purchase").then(pl.col("session").str.head(12)),
            price=pl.when(event="purchase").then(300.0),
            id=((pl.col("time") - 4) * 1000).cast(pl.Int64) * 2**COUNTER_BITS
            + pl.int_range(pl.len()),
            placement=pl.when("is_search").then(pl.lit("search")).otherwise(pl.lit("home")),
            shelf=pl.when("is_search").then(pl.lit("")).otherwise(pl.lit("for_you")),
            query=pl.when("is_search").then("query"),
            found=pl.when("is_search").then(pl.col("query").str.len_chars() < 3),
            seen=True,
        ).drop("signed_in")
        return tuple(  # pyright: ignore[reportReturnType]
            pl.concat([schema.to_frame(), rows], how="diagonal").select(schema.names())
            for schema in (EVENT, LIST)
        )


def send(journal: Journal, events: pl.DataFrame, lists: pl.DataFrame) -> None:
    """Write events and lists through the journal, in the order of their times."""
    for start in range(0, len(events), 1_000):
        rows = events.slice(start, 1_000).select(EventRow._fields).iter_rows()
        journal.add_events([[EventRow(*row) for row in rows]])
        shown = [ListRow(*row) for row in lists.slice(start, 1_000).iter_rows()]
        journal.add_showings([Showing(0, None, None, shown)])


def generate(folder: Path, n_days: int) -> None:
    """Make the shop as it is at 01:00 UTC today, with everything until midnight folded in."""
    books, today = DATA / "douban-books", int(time.time() - 3600) // DAY
    traffic = Traffic(build(books / "items.csv", books / "train.csv", out=folder))
    with closing(Journal(Artifact(folder, "model"))) as journal:
        archive = Archive(journal)
        for day in range(today - n_days, today - JOURNAL_DAYS):
            events, lists = traffic.day(day)
            for part in EVENT_PARTS:
                archive.write(part, day, events.filter(part_of_event() == part))
            archive.write("lists", day, lists)
        with journal.writing() as connection:
            statement = "UPDATE sqlite_sequence SET seq = ? WHERE name = 'events'"
            connection.execute(statement, [today * PER_DAY])
        for day in range(today - JOURNAL_DAYS, today):
            send(journal, *traffic.day(day))
        update(folder)
        events, lists = traffic.day(today)
        n_rows = len(events.filter(pl.col("time") < today * DAY + 3600))
        send(journal, events.head(n_rows), lists.head(n_rows))


def run_command(*arguments: object) -> tuple[int, float, float]:
    """Run `tuijian`, and return its status, its seconds and its peak memory in gigabytes."""
    started = time.monotonic()
    command = [*load.command_of(sys.executable), *map(str, arguments)]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    return status, time.monotonic() - started, usage.ru_maxrss / 1e6


def fold(model: Path) -> None:
    """Time the first fold of a day, which also archives a day and lets a day's lists expire."""
    megabytes = (model / "journal.sqlite").stat().st_size / 1e6
    status, seconds, gigabytes = run_command("update", model, "--threads=1")
    print(f"the last fold, on one thread: {seconds:.1f} s, {gigabytes:.2f} GB, status {status}")
    megabytes = max(megabytes, (model / "journal.sqlite").stat().st_size / 1e6)
    archived = sum(path.stat().st_size for path in model.glob("archive/*/*")) / 1e6
    print(f"journal.sqlite at its fullest: {megabytes:.0f} MB; archive: {archived:,.0f} MB")


def forget(model: Path) -> None:
    """Erase customers one at a time, beside 200 events a second and a stream of recorded lists."""
    shop, done, waits = Recommender.open(model), Event(), []
    update(model)
    paths = [f"{path}&placement=home&session=s{n}" for n, path in enumerate(load.paths_for(shop))]

    def write(port: int) -> None:
        source = live.events(shop, 0)
        with closing(live.Client(port)) as client:
            while not done.wait(0.05):
                batch, started = [next(source) for _ in range(10)], time.monotonic()
                client.post(batch)
                waits.append(time.monotonic() - started)

    def ask(port: int) -> None:
        for number in count():
            if done.wait(0.01):
                return
            urlopen(f"http://{load.LOOPBACK}:{port}{paths[number % len(paths)]}").close()

    query = (
        "SELECT DISTINCT customer FROM events WHERE customer NOTNULL AND event = 'purchase' LIMIT ?"
    )
    with closing(Journal(Artifact(model, "model"))) as journal:
        customers = journal.rows(query, [N_ERASURES])
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        settings = Path(scratch, "shop.toml")
        settings.write_text("[live]\nfold_minutes = 0")
        with load.service(sys.executable, model, f"--config={settings}") as port:
            clients = [pool.submit(write, port), pool.submit(ask, port)]
            try:
                runs = [run_command("forget", model, "--customer", id_) for (id_,) in customers]
            finally:
                done.set()
            for client in clients:
                client.result()
    statuses, seconds, gigabytes = zip(*runs, strict=True)
    print(
        f"forget: {statuses.count(0)} of {len(runs)} succeeded, in a median of "
        f"{np.median(seconds):.0f} s and at most {max(gigabytes):.1f} GB. "
        f"The longest of {len(waits):,} writes took {max(waits):.2f} s."
    )


_UPDATE = """
import sys
from tuijian.app import update

print(flush=True)
update(sys.argv[1])
"""
_OLD_EVENTS = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :rows)
INSERT INTO events (received, time, event, item, session, quantity, event_id)
SELECT :start + i * 20, :start + i * 20, 'view', 'B001', 'guest-' || (i / 8), 1, 'e' || i FROM n
"""


def kills(scratch: Path) -> None:
    """Kill the first fold of a 0.2.0 folder, which migrates its journal and archives 16 days."""
    shutil.unpack_archive(Path(__file__).parents[1] / "tests/formats/format-2.tar.xz", scratch)
    with closing(sqlite3.connect(scratch / "live/journal.sqlite")) as old, old:
        old.execute(_OLD_EVENTS, {"rows": 100_000, "start": 1_767_500_000})

    def contents(folder: Path) -> tuple[list[str], object]:
        with closing(Journal(Artifact(folder, "model"))) as journal:
            history = History(journal)
            frames = [history.in_journal("1", ["event_id"])]
            for part in EVENT_PARTS:
                frames += history.archive.read(part, history.archive.days(part), ["event_id"])
        n_events = Recommender.open(folder).data.n_events
        return pl.concat(frames)["event_id"].sort().to_list(), (n_events, results(folder))

    def start_fold(name: str) -> tuple[Path, subprocess.Popen[bytes]]:
        folder = shutil.copytree(scratch / "live", scratch / name)
        process = subprocess.Popen([sys.executable, "-c", _UPDATE, folder], stdout=subprocess.PIPE)
        assert process.stdout and process.stdout.readline()
        return folder, process

    whole, process = start_fold("whole")
    started = time.time()
    process.communicate()
    seconds = max(path.stat().st_mtime for path in whole.glob("archive/*/*")) - started
    expected, n_same, n_migrating = contents(whole), 0, 0
    for number in range(N_KILLS):
        folder, process = start_fold(f"killed-{number}")
        time.sleep(seconds * random.random() ** 2)
        process.kill()
        process.communicate()
        with closing(sqlite3.connect(folder / "journal.sqlite")) as journal:
            n_migrating += journal.execute("PRAGMA user_version").fetchone() == (1,)
        update(folder)
        n_same += contents(folder) == expected
    print(
        f"{N_KILLS} kills, {n_migrating} before the migration had ended: {n_same} times the "
        f"next fold gave the same {len(expected[0]):,} rows, model and results as with no kill"
    )


def report(model: Path) -> None:
    """Time `tuijian results` for the whole year, with an hour's events waiting for a fold."""
    for option in "--by=shelf", "--by=day", "--by=item", "--by=search", "--plan":
        runs = [run_command("results", model, option) for _ in range(5)]
        statuses, seconds, gigabytes = zip(*runs, strict=True)
        print(
            f"results {option}: a median of {np.median(seconds):.1f} s, at most "
            f"{max(seconds):.1f} s and {1000 * max(gigabytes):.0f} MB, status {max(statuses)}"
        )


PARTS = {"fold": fold, "results": report, "forget": forget, "kills": kills}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--days", type=int, default=365)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        year = given.folder or Path(scratch, "year")
        for name in given.only or PARTS:
            if name == "kills":
                kills(Path(scratch, name))
                continue
            if not year.exists():
                with ProcessPoolExecutor(1) as pool:  # Its memory must not count for the commands.
                    pool.submit(generate, year, given.days).result()
            copy = shutil.copytree(year, Path(scratch, name))
            os.sync()  # Otherwise the first command would wait for the copy to reach the disk.
            PARTS[name](copy)


if __name__ == "__main__":
    main()
