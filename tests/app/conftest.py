import json
import shutil

import polars as pl
import pytest

from tuijian.app import build
from tuijian.app.cli import main
from tuijian.app.demo import demo_shop


@pytest.fixture(scope="session")
def small_shop():
    """Give the demo's catalogue with thirty members: too few to learn from, so it is quick."""
    items, events, customers = demo_shop()
    early = pl.col("customer_id") <= "M0030"
    return {"items": items, "events": events.filter(early), "customers": customers.filter(early)}


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, small_shop):
    folder = tmp_path_factory.mktemp("small") / "model"
    build(**small_shop, out=folder)
    return folder


@pytest.fixture
def model_folder(tmp_path, built_once):
    return shutil.copytree(built_once, tmp_path / "model")


@pytest.fixture
def order():
    """Make the events table of one order, later than any in `small_shop`."""

    def order(customer, *items, id_="late-1"):
        line = {"customer_id": customer, "order_id": id_, "time": "2026-01-05 10:00"}
        return pl.DataFrame([line | {"item_id": item} for item in items])

    return order


@pytest.fixture
def contents_of():
    """Give the checksum of all that a folder's current version holds."""

    def contents_of(folder):
        current = json.loads((folder / "tuijian.json").read_bytes())["current"]
        manifest = folder / "versions" / f"{current:06}" / "manifest.json"
        return json.loads(manifest.read_bytes())["checksum"]

    return contents_of


@pytest.fixture
def spoil():
    """Cuts short the largest file of a version."""

    def spoil(folder, version):
        files = (folder / "versions" / f"{version:06}").glob("*.npy")
        largest = max(files, key=lambda path: path.stat().st_size)
        largest.write_bytes(largest.read_bytes()[:-9])

    return spoil


@pytest.fixture
def command(capsys):
    """Run `tuijian` in this process, and give its status, output and notes."""

    def command(*arguments):
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        return end.value.code, *capsys.readouterr()

    return command
