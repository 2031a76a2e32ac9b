"""Summary statistics of the events, which let a user check that the files were read correctly."""

from typing import Any

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.data.baskets import BULK_ITEMS
from ...core.data.events import Events
from ...core.messages import counted

_SHARED_ACCOUNT_ROWS, _SHARED_ACCOUNT_SHARE = 1_000, 0.05
"""A customer with at least this many rows and this share of all rows may be a shared account."""


def event_figures(events: Events, listed_items: Mask) -> dict[str, Any]:
    """Return the counts and the date range of the events, for the report of `tuijian check`."""
    times = events.time if events.dated.all() else events.time[events.dated]
    listed = listed_items[events.item_index]
    orders = _count(events.order_index)
    some_listed = listed.any()
    return {
        "customers": _count(events.customer_index),
        "items": _count(events.item_index),
        "orders": orders,
        "sessions": _count(events.session_index),
        "first_time": str(np.datetime64(int(times.min()), "s")) if len(times) else None,
        "last_time": str(np.datetime64(int(times.max()), "s")) if len(times) else None,
        "guest_rows": int((events.customer_index < 0).sum()),
        "returns": int((events.quantity < 0).sum()),
        "rows_in_catalogue": int(listed.sum()),
        "orders_in_catalogue": orders - _count(events.order_index[~listed]) if some_listed else 0,
        "items_in_catalogue": _count(events.item_index[listed]),
    }


def bulk_notes(events: Events) -> list[str]:
    """Return warnings about huge orders, a likely shared account, or events with no shoppers."""
    notes = []
    large = int((_sizes(events.order_index) > BULK_ITEMS).sum())
    if large:
        notes.append(f"Bulk: {counted(large, 'order')} of over {BULK_ITEMS:,} lines.")
    busiest = _sizes(events.customer_index).max(initial=0)
    if busiest >= max(_SHARED_ACCOUNT_ROWS, _SHARED_ACCOUNT_SHARE * len(events)):
        notes.append(
            f"One customer has {busiest / len(events):.0%} of the rows. "
            "If many people share that account, name it with --guest-id."
        )
    lone = (events.customer_index < 0) & (events.session_index < 0) & (events.order_index < 0)
    if len(events) and lone.all():
        notes.append(
            "No row names a customer, session or order, so the events tell only what is popular. "
            "If a column does, name it with --map customer_id=HEADER."
        )
    return notes


def _sizes(positions: Indices) -> np.ndarray:
    return np.bincount(positions + 1)[1:]


def _count(positions: Indices) -> int:
    """Count the distinct values in an array of indices, ignoring -1, which means missing."""
    if (last := positions.max(initial=-1)) < 0:
        return 0
    seen = np.zeros(last + 2, bool)
    seen[positions] = True
    return int(seen[:-1].sum())
