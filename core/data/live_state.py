"""What a model version must know, so that newer live events and stock can be laid over it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, isnan
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Indices, Mask, Weights
from ..storage.serialisation import stored
from .sale_details import SaleDetails
from .shop_clock import ShopClock, TimeZone
from .texts import Texts

STOCK_FACTS = ("in_stock", "on_sale")
VARIANT_FACTS = (*STOCK_FACTS, "stock_count")
"""The facts that each variant of a product has for itself."""


class Variant(NamedTuple):
    """One size, colour or copy of a product."""

    ids: str
    """The variant's ids, one `column=id` on each line."""
    in_stock: bool | None
    on_sale: bool | None
    """None means that nothing has been said, which counts as true."""
    in_stock_at: float | None = None
    on_sale_at: float | None = None
    """When a file stated each fact, in UTC seconds. A live change from before then is ignored."""
    stock_count: float | None = None

    def has_id(self, id_: str) -> bool:
        return any(line.partition("=")[2] == id_ for line in self.ids.splitlines())


def variant_or_blank(variants: Iterable[Variant], id_: str) -> str:
    """Return `id_` if one of a product's `variants` has that id, or else an empty string.

    Any other id of the product, such as its parent row's SKU, names the whole product.
    """
    return id_ if any(variant.has_id(id_) for variant in variants) else ""


def with_live_change(
    variants: Sequence[Variant], id_: str, fact: str, value: float, received: float = inf
) -> tuple[list[Variant], bool]:
    """Apply a stock update from the shop to a product's variants (sizes, colours or copies).

    The field `fact` (`in_stock`, `on_sale` or `stock_count`) is set to `value` on the variant with
    the id `id_`. If `id_` is blank, the update is about the whole product: every variant changes,
    and a stock count is divided evenly among them. If the product no longer has a variant with that
    id, nothing changes.

    `received` is when the update arrived, in UTC seconds. A variant is left unchanged if one of the
    shop's exported files gave its value at or after that time.

    Returns the new variants, and whether to update the product itself too. That is true for an
    update about the whole product, and for a true `value` of a known variant: putting one variant
    on sale also puts the product on sale.
    """
    named = [variant.has_id(id_) for variant in variants]
    is_whole = not id_
    if fact == "stock_count":
        stamp, own = "in_stock_at", value / len(variants) if is_whole else value
    else:
        stamp, own = f"{fact}_at", bool(value)
    changed = [
        variant._replace(**{fact: own})
        if (is_named or is_whole) and received > (getattr(variant, stamp) or 0)
        else variant
        for variant, is_named in zip(variants, named, strict=True)
    ]
    return changed, is_whole or (bool(value) and any(named))


def units_in_stock(variants: Iterable[Variant]) -> float | None:
    """Add up the stock counts of a product's variants (its sizes, colours or copies).

    A variant that is sold out or off sale adds 0. Returns None if no variant has a known count.
    """
    counts = [
        one.stock_count if any_in_stock([one]) else 0
        for one in variants
        if one.stock_count is not None
    ]
    return round(sum(counts), 3) if counts else None


def any_in_stock(variants: Iterable[Variant]) -> bool:
    """Return whether any variant (size, colour or copy) of a product is on sale and in stock.

    This decides whether the product itself is in stock. An unknown value (None) counts as true.
    """
    return any(one.in_stock is not False and one.on_sale is not False for one in variants)


@stored("items", "ids", "in_stock", "on_sale", "counts")
@dataclass(frozen=True, eq=False)
class Variants:
    """The ids and stock of all product variants (sizes, colours or copies) in a catalogue.

    Each array has one entry for each variant. The entries are sorted by `items`, the position of
    the variant's product in the catalogue.
    """

    items: Indices
    ids: Texts
    in_stock: Mask
    on_sale: Mask
    counts: Weights
    """The units in stock, or NaN if unknown."""

    @classmethod
    def of(cls, by_item: Mapping[int, Sequence[Variant]]) -> Self:
        rows = [(item, variant) for item in sorted(by_item) for variant in by_item[item]]
        return cls(
            np.array([item for item, _ in rows], np.int32),
            Texts.of(variant.ids for _, variant in rows),
            np.array([variant.in_stock is not False for _, variant in rows], bool),
            np.array([variant.on_sale is not False for _, variant in rows], bool),
            np.array([variant.stock_count for _, variant in rows], np.float32),
        )

    def of_item(self, item: int) -> list[Variant]:
        rows = range(*self.items.searchsorted([item, item + 1]))
        return [
            Variant(
                self.ids[n],
                self.in_stock.item(n),
                self.on_sale.item(n),
                stock_count=None if isnan(self.counts[n]) else self.counts.item(n),
            )
            for n in rows
        ]


@stored("journal", "deletions", "events", "changes")
@dataclass(frozen=True)
class Mark:
    """A position in the journal, the log of events and item changes that arrive between builds.

    It records how much of that log has been read.
    """

    journal: str = ""
    """The journal's random id. It is blank while the journal has nothing to fold."""
    deletions: int = 0
    """How many times events had been erased or discarded."""
    events: int = 0
    changes: int = 0
    """The last sequence numbers: of the events, and of the changes to items."""

    def shares_events_with(self, other: "Mark") -> bool:
        """Return whether two saved read positions in a log of shopper events can be compared.

        They can if both are positions in the same log, and no event was deleted from the log
        between saving one position and saving the other.
        """
        return (self.journal, self.deletions) == (other.journal, other.deletions)


@stored(
    "mark",
    "sold_out",
    "stock_counts",
    "variants",
    "sale_details",
    "guests",
    "stores_customers",
    "utc_offset",
)
@dataclass(frozen=True, eq=False)
class LiveState:
    """The data that a saved model needs to apply events and stock changes that arrive later.

    It includes how much of the log of live events the model already contains, which items are sold
    out, and the shop's time zone.
    """

    mark: Mark = field(default_factory=Mark)
    """The part of the journal that the version holds already."""
    sold_out: Indices = field(default_factory=lambda: np.zeros(0, np.int32))
    """The items that would be offered if they were in stock."""
    stock_counts: Weights = field(default_factory=lambda: np.zeros(0, np.float32))
    """Each item's units in stock, or NaN if unknown. It is empty if no count is known."""
    variants: Variants = field(default_factory=lambda: Variants.of({}))
    """The variants of each product that has several, or whose only variant is off sale."""
    sale_details: SaleDetails = field(default_factory=SaleDetails.empty)
    """The order lines of the sales that the events do not describe in full."""
    guests: tuple[str, ...] = ()
    """The customer ids that mean nobody, in lower case."""
    stores_customers: bool = True
    """False if the shop chose to store no customer ids."""
    utc_offset: TimeZone | None = None
    """The shop's time zone, if its files or options have shown it."""

    @cached_property
    def clock(self) -> ShopClock:
        return ShopClock(self.utc_offset)
