"""The interface for evaluating a user's own method, and the training table that it receives."""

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
    """The interface of a recommender of your own, to be evaluated beside the built-in methods."""

    def fit(self, events: pl.DataFrame) -> object:
        """Learn from the training events. This is called once, before any call to `recommend`.

        Args:
            events: A row for each event, oldest first, with the columns `customer_id`,
                `session_id`, `order_id`, `item_id`, `time`, `event`, `quantity`, `rating`,
                `seconds` and `weight`. Ids are text, and the highest possible rating is 1.
        """
        ...

    def recommend(self, shopper: Shopper, k: int) -> Iterable[Any]:
        """Return item ids for one shopper, best first.

        You may return more than `k` items. The extra items replace any that the shop's filters
        remove.

        Args:
            shopper: A customer's id in `customer`, a visit in `items`, or both.
            k: The length of list that will be scored.
        """
        ...


def events_frame(dataset: Dataset) -> pl.DataFrame:
    """Return a dataset's events as a data frame with the shop's own ids, oldest first."""
    events = dataset.events.sorted()
    events = events.take(np.argsort(events.time, kind="stable"))

    def ids_at(ids: Ids, positions: Indices) -> pl.Series:
        """Look up the id at each position. Position -1 gives null."""
        return pl.Series([None, *ids], dtype=pl.String).gather(positions + 1)

    seconds = pl.Series(events.time).replace(NO_TIME, None)
    return pl.DataFrame(
        {
            "customer_id": ids_at(dataset.customers.ids, events.customer_index),
            "session_id": ids_at(events.session_ids, events.session_index),
            "order_id": ids_at(events.order_ids, events.order_index),
            "item_id": ids_at(dataset.items.ids, events.item_index),
            "time": (seconds * 1000).cast(pl.Datetime("ms")),
            "event": pl.Series([kind.name.lower() for kind in Kind]).gather(events.kind),
            "quantity": events.quantity,
            "rating": events.rating,
            "seconds": events.seconds,
            "weight": events.weight,
        }
    ).fill_nan(None)
