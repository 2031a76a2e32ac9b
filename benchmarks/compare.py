"""Compare the speed of this checkout and another: requests, builds, the service and files.

python -m benchmarks.compare OTHER/.venv/bin/python [--keep FOLDER] [--only PART]...

The two checkouts take turns, so that both run under the same load. Each builds its own models. With
`--keep`, a later run reuses the models, which saves several minutes. Delete `ours` in that folder
after a change to the model format. The part `build` always builds new models.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import load, reading
from benchmarks.generated_shop import write_shop
from benchmarks.speed import als_batch_seconds, als_of
from benchmarks.tasks import DATA
from benchmarks.timing import timed
from tuijian.recommend import Recommender

PROBE = Path(__file__).with_name("probe.py")
SCALES = {"a tenth": 0.1, "the whole": 1.0}


@dataclass(frozen=True)
class Side:
    """One of the two checkouts: its Python, the folder for its models, and the data folder."""

    python: str
    folder: Path
    data: Path

    def run(self, *arguments: object) -> float:
        """Run a `tuijian` command, and return its wall time in seconds."""
        command = [*load.command_of(self.python), *map(str, arguments)]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True)).wall

    def build(self, shop: str) -> float:
        """Build a shop's model from scratch, and return the wall time in seconds."""
        if shop in SCALES:
            source, events = self.folder.parent / shop, "orders.csv"
            if not source.exists():
                write_shop(source, SCALES[shop])
        else:
            source, events = self.data / shop, "train.csv"
        items = ("--items", source / "items.csv") if (source / "items.csv").exists() else ()
        shutil.rmtree(self.folder / shop, ignore_errors=True)
        return self.run("build", *items, "--events", source / events, "--out", self.folder / shop)

    def model(self, shop: str) -> Path:
        """Return the folder of a shop's model, building the model first if it is missing."""
        if not (self.folder / shop).exists():
            self.build(shop)
        return self.folder / shop

    def probe(self, task: str, shop: str | Path) -> dict[str, float]:
        """Run probe.py in this checkout's Python on a shop or a file, and return its timings."""
        path = shop if isinstance(shop, Path) else self.model(shop)
        command = [self.python, "-P", PROBE, task, path]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


Sides = tuple[Side, Side]


def report(label: str, ours: float, theirs: float) -> None:
    print(f"{label:52}{ours:10.3f}{theirs:10.3f}{ours / theirs:8.2f}", flush=True)


def in_turns(
    sides: Sides, label: str, rounds: int, measure: Callable[[Side], dict[str, float]]
) -> dict[str, list[float]]:
    """Measure the two checkouts alternately, then print and return each figure's two medians."""
    runs = [[measure(side) for side in sides] for _ in range(rounds)]
    medians = {
        name: [median(run[at][name] for run in runs) for at in (0, 1)] for name in runs[0][0]
    }
    for name, both in medians.items():
        report(label.format(name), *both)
    return medians


def build(sides: Sides) -> None:
    def measure(side: Side, shop: str) -> dict[str, float]:
        seconds = side.build(shop)
        size = sum(path.stat().st_size for path in side.model(shop).rglob("*.npy"))
        return {"build, s": seconds, "model, MB": size / 1e6}

    for shop in "douban-books", "gowalla":
        in_turns(sides, f"{shop}: {{}}", 3, lambda side, shop=shop: measure(side, shop))


def request(sides: Sides) -> None:
    def command(side: Side) -> dict[str, float]:
        return {"recommend": side.run("recommend", side.model(shop), "--customer", customer)}

    shop = "douban-books"
    in_turns(sides, "douban-books: {}, ms", 21, lambda side: side.probe("requests", shop))
    customer = Recommender.open(sides[0].model(shop)).data.customer_ids[0]
    in_turns(sides, "douban-books: tuijian {}, s", 21, command)


def scale(sides: Sides) -> None:
    def measure(side: Side) -> dict[str, float]:
        tenth, whole = (side.probe("requests", shop) for shop in SCALES)
        figures = {f"{call} on a tenth, ms": value for call, value in tenth.items()}
        figures |= {f"{call} on the whole, ms": value for call, value in whole.items()}
        return figures | {f"{call}, whole ÷ tenth": whole[call] / tenth[call] for call in whole}

    in_turns(sides, "generated shop: {}", 3, measure)


def batch(sides: Sides) -> None:
    label = "gowalla: lists for {}, s"
    ours = in_turns(sides, label, 1, lambda side: side.probe("everyone", "gowalla"))["everyone"][0]
    graph = Recommender.open(sides[0].model("gowalla")).model.graph
    report("gowalla: the same beside ALS, s", ours, als_batch_seconds(als_of(graph).result, graph))


def service(sides: Sides) -> None:
    """Start both services, and load each in turn for a few seconds at a time."""
    ours, theirs = (side.model("douban-books") for side in sides)
    paths = load.paths_for(Recommender.open(ours))
    with (
        load.service(sides[0].python, ours) as our_port,
        load.service(sides[1].python, theirs) as their_port,
    ):
        ports = {sides[0]: our_port, sides[1]: their_port}

        def measure(side: Side) -> dict[str, float]:
            with load.under_load(ports[side], paths, seconds=3) as figures:
                pass
            assert not figures["failed"]
            return {name: figures[name] for name in ("per second", "p99 ms")}

        for side in sides:
            load.at_rest(ports[side], paths, seconds=3)
        in_turns(sides, "douban-books over HTTP: {}", 11, measure)


def files(sides: Sides) -> None:
    """Time the first reading of CSV files in a process: real ones, and invented order lines."""
    data, scratch = sides[0].data, sides[0].folder.parent
    scratch.mkdir(parents=True, exist_ok=True)
    reading.write_export(scratch / "10,000 lines.csv", 10_000)
    reading.write_export(scratch / "1,000,000 lines.csv", 1_000_000)
    for table, path in (
        ("events", scratch / "10,000 lines.csv"),
        ("events", scratch / "1,000,000 lines.csv"),
        ("events", data / "online-retail/export.csv.gz"),
        ("events", data / "douban-books/train.csv"),
        ("items", data / "douban-books/items.csv"),
        ("items", data / "hahow/items.csv"),
    ):
        name = path.relative_to(data) if path.is_relative_to(data) else path.name
        in_turns(sides, f"{name}: {{}}, s", 7, partial(Side.probe, task=table, shop=path))


COMPARISONS = {part.__name__: part for part in (build, request, scale, batch, service, files)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="The other checkout's Python.")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--keep", type=Path, help="Keep the files and models in this folder.")
    parser.add_argument("--only", action="append", choices=COMPARISONS)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        ours = Side(sys.executable, folder / "ours", given.data)
        theirs = Side(given.python, folder / "theirs", given.data)
        for side in ours, theirs:
            # Compile the Numba kernels before timing. This happens once for each installation.
            side.run("demo")
        print(f"{'':52}{'ours':>10}{'theirs':>10}{'ratio':>8}")
        for name in given.only or COMPARISONS:
            COMPARISONS[name]((ours, theirs))


if __name__ == "__main__":
    main()
