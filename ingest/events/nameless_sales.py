"""Match live sales with exported lines that have neither an order id nor a shopper."""

from collections import defaultdict, deque

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from .deduplication import FURTHEST_ZONE, marked

_IS_NAMELESS = pl.all_horizontal(pl.col("order", "customer", "session").is_null())


def without_live_copies(
    exported: pl.DataFrame, live: pl.DataFrame, *, zone_known: bool
) -> pl.DataFrame:
    """Drop each exported line without an order id or a shopper, if a live sale is the same sale.

    The two are the same sale if they have the same item, quantity and day, and the live sale has no
    customer. Each live sale matches at most one line. The live sale is the copy that stays, because
    it has an order id and a session. Returns are matched in the same way. If `zone_known` is false,
    the file's days may be those of any time zone.
    """
    is_sale = (pl.col("kind") == Kind.PURCHASE.value) & pl.col("time").is_not_null()
    guests = live.filter(is_sale, pl.col("customer").is_null())
    if not len(guests):
        return exported
    slack = 0 if zone_known else FURTHEST_ZONE
    lines = exported.with_row_index("place").filter(is_sale, _IS_NAMELESS)
    lines = lines.filter(pl.col("time") > guests.select(pl.col("time").min()).item() - DAY - slack)
    if not len(lines):
        return exported

    unmatched: dict[tuple[int, float], deque[int]] = defaultdict(deque)
    for item, quantity, time in guests.sort("time").select("item", "quantity", "time").iter_rows():
        unmatched[item, quantity].append(time)
    copies = []
    in_order = lines.sort("time", "price", "place").select("place", "item", "quantity", "time")
    for place, item, quantity, time in in_order.iter_rows():
        times, midnight = unmatched[item, quantity], time // DAY * DAY
        while times and times[0] < midnight - slack:
            times.popleft()
        if times and times[0] < midnight + DAY + slack:
            times.popleft()
            copies.append(place)
    return exported.filter(~marked(exported, pl.Series(copies, dtype=pl.UInt32)))
