"""What customers and visitors did, one row for each order line, loan, click or rating."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import NO_TIME, Indices, Mask, Times, Weights, require, within
from ..storage.serialisation import stored
from .ids import Ids


class Kind(IntEnum):
    """The kind of an event. The numbers are saved in models, so they must not change."""

    PURCHASE = 0
    """A purchase or a loan. This is also the kind of a row that does not state a kind."""
    VIEW = 1
    CART = 2
    DOWNLOAD = 3
    REMARK = 4
    RATING = 5
    SEARCH = 6
    """The item was picked from the results of a search."""
    WISHLIST = 7
    REMOVE_FROM_CART = 8
    REMOVE_FROM_WISHLIST = 9
    DISMISS = 10
    """The shopper is not interested in the item."""
    GIFT = 11
    """The shopper bought the item for somebody else. The sale itself is a row of nobody's."""


Goal = Literal["sale", "view"]
"""The event that a shop wants more of. A sale is a purchase, a loan, a download or a rating."""
VIEWS_PER_SALE = 1_000
"""A site with more views than this for each sale is treated as a site that sells nothing."""

_BLANKS: dict[str, tuple[Any, type]] = {
    "item_index": (-1, np.int32),
    "customer_index": (-1, np.int32),
    "session_index": (-1, np.int32),
    "order_index": (-1, np.int32),
    "time": (NO_TIME, np.int64),
    "kind": (Kind.PURCHASE, np.int8),
    "quantity": (1, np.float32),
    "rating": (np.nan, np.float32),
    "seconds": (np.nan, np.float32),
    "weight": (1, np.float32),
    "loan": (False, np.bool_),
    "live": (False, np.bool_),
}
"""The default value and the data type of each column of `Events`."""


@stored(
    "item_index",
    "customer_index",
    "session_index",
    "order_index",
    "time",
    "kind",
    "quantity",
    "rating",
    "seconds",
    "weight",
    "loan",
    "live",
    "session_ids",
    "order_ids",
)
@dataclass(frozen=True, eq=False)
class Events:
    """A table of events, as arrays of equal length. -1, `NO_TIME` and NaN mark missing values.

    A return is a row with a negative quantity. Returns are subtracted from sales only when a model
    is fitted, so a return after an evaluation's cut-off cannot change the training data.
    """

    item_index: Indices
    customer_index: Indices
    session_index: Indices
    order_index: Indices
    time: Times
    kind: NDArray[np.int8]
    quantity: Weights
    rating: Weights
    """The rating as a fraction of the best rating: four stars out of five is 0.8."""
    seconds: Weights
    weight: Weights
    loan: Mask
    """Whether a row of kind `PURCHASE` is a loan, which a return does not undo."""
    live: Mask
    """Whether the row was sent as a live event, and not read from a file."""
    session_ids: Ids
    order_ids: Ids

    @classmethod
    def of(
        cls,
        item_index: ArrayLike,
        session_ids: Ids | None = None,
        order_ids: Ids | None = None,
        **given: ArrayLike,
    ) -> Self:
        """Create events from the given columns, filling the other columns with their defaults."""
        columns: dict[str, Any] = {name: blank for name, (blank, _) in _BLANKS.items()}
        columns |= {"item_index": item_index, **given}
        for name, column in columns.items():
            columns[name] = np.full(np.shape(item_index), column, _BLANKS[name][1])
        none = Ids.of([])
        return cls(**columns, session_ids=session_ids or none, order_ids=order_ids or none)

    def __len__(self) -> int:
        return len(self.item_index)

    @property
    def columns(self) -> dict[str, NDArray]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name in _BLANKS}

    @property
    def dated(self) -> NDArray[np.bool_]:
        return self.time != NO_TIME

    def likely_goal(self) -> Goal:
        """Guess whether the shop wants more sales ("sale") or more views ("view").

        Purchases, downloads and ratings count as sales. The result is "view" if there are more than
        `VIEWS_PER_SALE` other events for each sale.
        """
        is_sale = np.isin(self.kind, [Kind.PURCHASE, Kind.DOWNLOAD, Kind.RATING])
        n_sales = np.count_nonzero(is_sale | ~np.isnan(self.rating))
        return "view" if len(self) - n_sales > VIEWS_PER_SALE * n_sales else "sale"

    def take(self, rows: NDArray[np.bool_] | NDArray[np.integer]) -> Self:
        return replace(self, **{name: column[rows] for name, column in self.columns.items()})

    def sorted(self) -> Self:
        """Return the rows sorted by all columns, so that their input order has no effect."""
        varied = [
            column
            for column in self.columns.values()
            if not np.array_equal(column[1:], column[:-1], equal_nan=True)
        ]
        return self.take(np.lexsort(varied)) if varied else self

    def shoppers(self, n_customers: int) -> tuple[Indices, int]:
        """Return the shopper number of each row, and the total number of shoppers.

        A customer's number is the customer's position. Guests are numbered after the customers: one
        shopper for each session, or for each order that has no session, or for each row that has
        neither.
        """
        shopper, count = self.customer_index.copy(), n_customers
        for group in (self.session_index, self.order_index, np.arange(len(self))):
            open_rows = (shopper < 0) & (group >= 0)
            distinct, rank = np.unique(group[open_rows], return_inverse=True)
            shopper[open_rows] = count + rank
            count += len(distinct)
        return shopper, count

    def check(self) -> None:
        require(
            all(len(column) == len(self) for column in self.columns.values())
            and within(self.kind, 0, len(Kind))
            and within(self.session_index, -1, len(self.session_ids))
            and within(self.order_index, -1, len(self.order_ids)),
            "events are out of bounds",
        )
