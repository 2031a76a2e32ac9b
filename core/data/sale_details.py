"""The order lines that a model keeps beside its events, to merge later live sales exactly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import NO_TIME, Mask, Times, Weights
from ..storage.serialisation import stored
from .ids import Ids
from .sale_lines import SaleLine
from .texts import Texts


@stored(
    "keys", "offsets", "orders", "variants", "times", "received", "quantities", "has_quantity",
    "cancelled", "gifts", "live",
)  # fmt: skip
@dataclass(frozen=True, eq=False)
class SaleDetails:
    """Some of a shop's exported and live order lines, as they were before they were merged.

    A request merges a customer's newest sales and returns with the customer's earlier lines.
    Usually the model's events are enough for that. But the events lack variants, cancelled sales,
    gifts and the live lines that an export replaced. Where those matter, all of one buyer's lines
    for one item are kept here.

    The columns from `orders` on have one entry for each line.
    """

    keys: Ids
    r"""One key for each buyer and item: `item\ncustomer`, or `item\n\norder` for a guest."""
    offsets: np.ndarray
    """The lines of key i are those from `offsets[i]` up to `offsets[i + 1]`."""
    orders: Texts
    variants: Texts
    times: Times
    received: Times
    quantities: Weights
    has_quantity: Mask
    cancelled: Mask
    gifts: Mask
    live: Mask

    @classmethod
    def empty(cls) -> Self:
        texts, mask = Texts.of([]), np.zeros(0, bool)
        return cls(
            keys=Ids.of([]),
            offsets=np.zeros(1, np.int64),
            orders=texts,
            variants=texts,
            times=np.zeros(0, np.int64),
            received=np.zeros(0, np.int64),
            quantities=np.zeros(0, np.float32),
            has_quantity=mask,
            cancelled=mask,
            gifts=mask,
            live=mask,
        )

    def of_customer(self, item: str, customer: str) -> tuple[list[SaleLine], list[SaleLine]]:
        """Return a customer's purchases and returns of an item, as two lists.

        The first list has the lines from the shop's files, and the second has the live events. Both
        are empty if no details are stored for this customer and item.
        """
        return self._lines(f"{item}\n{customer}", customer)

    def of_guest_order(self, item: str, order: str) -> tuple[list[SaleLine], list[SaleLine]]:
        """Return the purchases and returns of an item in a guest's order, as two lists.

        The first list has the lines from the shop's files, and the second has the live events. Both
        are empty if no details are stored for this order and item.
        """
        return self._lines(f"{item}\n\n{order}", None)

    def _lines(self, key: str, customer: str | None) -> tuple[list[SaleLine], list[SaleLine]]:
        exported, live = [], []
        position = self.keys.position(key)
        if position < 0:
            return exported, live
        for row in range(self.offsets.item(position), self.offsets.item(position + 1)):
            time, received = self.times.item(row), self.received.item(row)
            line = SaleLine(
                row=row,
                order=self.orders[row] or None,
                customer=customer,
                session=None,
                variant=self.variants[row] or None,
                time=None if time == NO_TIME else time,
                quantity=self.quantities.item(row),
                cancelled=self.cancelled.item(row),
                received=None if received == NO_TIME else received,
                has_quantity=self.has_quantity.item(row),
                gift=self.gifts.item(row),
            )
            (live if self.live[row] else exported).append(line)
        return exported, live
