from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tuijian.ingest import read_dataset

SUBJECTS = ("garden roses soil", "space rockets orbit", "baking bread flour")


@pytest.fixture(scope="session")
def books():
    """Return thirty invented books on three subjects."""
    return pl.DataFrame(
        {
            "item_id": [f"B{n:02}" for n in range(30)],
            "title": [f"{SUBJECTS[n % 3]} volume{n}" for n in range(30)],
            "author": [f"Author {n % 6}" for n in range(30)],
        }
    )


@pytest.fixture(scope="session")
def orders():
    """Return orders of 90 customers, who each buy three pairs of books on one subject."""
    chance, rows = np.random.default_rng(0), []
    for customer in range(90):
        chosen = 3 * chance.permutation(10)[:6] + customer % 3
        for order, day in enumerate(np.sort(chance.choice(100, 3, replace=False)).tolist()):
            time = str(datetime(2024, 1, 1, 12) + timedelta(days=day))
            for book in chosen[2 * order : 2 * order + 2]:
                rows.append((f"c{customer}", f"B{book:02}", f"o{customer}-{order}", time))
    return pl.DataFrame(rows, ["customer_id", "item_id", "order_id", "time"], orient="row")


@pytest.fixture(scope="session")
def table():
    """Make a frame from a header and rows. Spaces separate cells, and `-` is a blank."""

    def make(header, *rows):
        cells = [[None if cell == "-" else cell for cell in row.split()] for row in rows]
        return pl.DataFrame(cells, dict.fromkeys(header.split(), pl.String), orient="row")

    return make


@pytest.fixture(scope="session")
def dataset(table):
    return lambda *rows: read_dataset(events=table(*rows)).dataset


@pytest.fixture(scope="session")
def lines():
    """Format a dataset's events as sorted `customer:item` strings."""

    def spell(dataset):
        pairs = zip(dataset.events.customer_index, dataset.events.item_index, strict=True)
        who = [*dataset.customers.ids, "guest"]
        return sorted(f"{who[customer]}:{dataset.items.ids[item]}" for customer, item in pairs)

    return spell
