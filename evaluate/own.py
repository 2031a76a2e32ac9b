"""A user's own method: what it must offer, and the events that it is given."""

from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl

from ..core.arrays import NO_TIME, Indices
from ..core.data.dataset import Dataset
from ..core.data.events import Kind
from ..core.data.ids import Ids
from ..recommend import Shopper


@runtime_checkable
class OwnMethod(Protocol):
    """Any object with these two calls can be evaluated beside the built-in methods."""

    def fit(self, events: pl.DataFrame) -> object:
        """Learn from the training events. It is called once, before any list is asked for.

        Args:
            events: A row for each event, oldest first, with the columns `customer_id`,
                `session_id`, `order_id`, `item_id`, `time`, `event`, `quantity`, `rating`,
                `seconds` and `weight`. Ids are text, and a rating is a share of the top one.
        """
        ...

    def recommend(self, shopper: Shopper, k: int) -> Iterable[Any]:
        """Item ids, best first. Those past the first k stand in for any that may not be offered.

        Args:
            shopper: A customer's id in `customer`, a visit in `items`, or both.
            k: The length of list that will be scored.
        """
        ...


def events_frame(dataset: Dataset) -> pl.DataFrame:
    """The events in the shop's own ids. A blank is null."""
    events = dataset.events.sorted()
    events = events.take(np.argsort(events.time, kind="stable"))

    def spelt(ids: Ids, positions: Indices) -> pl.Series:
        return pl.Series([None, *ids], dtype=pl.String).gather(positions + 1)

    seconds = pl.Series(events.time).replace(NO_TIME, None)
    return pl.DataFrame(
        {
            "customer_id": spelt(dataset.customers.ids, events.customer_index),
            "session_id": spelt(events.session_ids, events.session_index),
            "order_id": spelt(events.order_ids, events.order_index),
            "item_id": spelt(dataset.items.ids, events.item_index),
            "time": (seconds * 1000).cast(pl.Datetime("ms")),
            "event": pl.Series([kind.name.lower() for kind in Kind]).gather(events.kind),
            "quantity": events.quantity,
            "rating": events.rating,
            "seconds": events.seconds,
            "weight": events.weight,
        }
    ).fill_nan(None)
