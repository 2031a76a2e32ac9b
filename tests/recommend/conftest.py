import polars as pl
import pytest

from tuijian.app.demo import demo_shop
from tuijian.recommend import Recommender


@pytest.fixture(scope="session")
def tables():
    return demo_shop()


@pytest.fixture(scope="session")
def bookshop(demo_folder):
    """Open the demo's shop from the disk."""
    return Recommender.open(demo_folder / "model")


@pytest.fixture
def bought(tables):
    return lambda customer: set(tables.events.filter(customer_id=customer)["item_id"])


@pytest.fixture
def events_of():
    """Return a function that makes an events table from `{customer: items}`."""

    def events_of(histories):
        lines = [(who, item) for who, items in histories.items() for item in items]
        return pl.DataFrame(lines, ["customer_id", "item_id"], orient="row")

    return events_of
