"""Keep live browsing from creating items."""

import polars as pl

from ...core.data.events import Kind
from .lines import LIVE, LOAN, Lines

_SALES = [Kind.PURCHASE.value, Kind.DOWNLOAD.value, Kind.RATING.value, LOAN]


def without_unknown_browsing(lines: Lines, item_ids: pl.Series) -> Lines:
    """Drop the view, cart and wish-list events sent to the service with an unknown item id.

    An id is known if it is among `item_ids`, or appears in an exported file, or was sent with a
    purchase, loan, download or rating. The check is needed because a browser can send any id, such
    as `wp-login.php`. The service's event log keeps the dropped event, in case the item is added
    later.
    """
    is_browsing, item = LIVE & ~pl.col("kind").is_in(_SALES), pl.col("item")
    listed = lines["item"].values.is_in(item_ids.implode())
    if listed.all() or not lines.frame.select(is_browsing.any()).item():
        return lines
    is_known = item.is_in(listed.arg_true().implode()) | item.is_in(
        item.filter(~is_browsing).implode()
    )
    return lines.with_frame(lines.frame.filter(is_known))
