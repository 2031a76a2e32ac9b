import shutil
import time
from contextlib import closing

import pytest

from tuijian.app import results
from tuijian.live import LiveShop


@pytest.fixture
def folder(demo_folder, tmp_path):
    return shutil.copytree(demo_folder / "model", tmp_path / "model")


@pytest.fixture
def shop(folder):
    with closing(LiveShop.open(folder)) as shop:
        yield shop


@pytest.fixture
def event():
    """Make an event from its kind, its item, and `customer="…"` for `customer_id` and so on."""

    def event(kind, item, **given):
        ids = ("customer", "session", "order", "list")
        return {"event": kind, "item_id": item} | {
            name + "_id" * (name in ids): one for name, one in given.items()
        }

    return event


@pytest.fixture
def wait(monkeypatch):
    """Move the clock on by some hours."""

    def wait(hours):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + hours * 3600)

    return wait


@pytest.fixture
def figures():
    """Return each placement's lists shown, clicks, orders and revenue."""

    def figures(folder, **given):
        return {
            row["placement"]: (row["shown"], row["clicks"], row["orders"], row["revenue"])
            for row in results(folder, **given)["placements"]
        }

    return figures


@pytest.fixture
def buy(shop, event):
    """Buy B100 as a customer who has just been shown it."""
    shop.recommend("M0042", allow=["B100"], repeats=True, placement="home")
    return lambda order, **given: shop.record(
        [event("purchase", "B100", customer="M0042", order=order, **given)]
    )
