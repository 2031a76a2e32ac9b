"""The two layers of the graph. Neither depends on events."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Indices, Weights, gather, require, within
from ..sparse.links import Links
from ..storage.serialisation import stored
from .dataset import Catalogue, Table
from .ids import Ids
from .normaliser import Normaliser
from .texts import Texts

BAND_REACH = 2
"""A number's link to a band falls to zero at a distance of this many bands."""


@stored("keys", "names", "values", "centres")
@dataclass(frozen=True, eq=False)
class Attribute:
    """One column, such as publisher or age, as links from each row to its values.

    Rows have unit length, so the dot product of two is their similarity: symmetric, from 0 to 1.
    A category links to every level of its path. A number links to the bands around it, so that
    near numbers share some.
    """

    keys: Ids
    """The values, normalised."""
    names: Texts
    """The values as the shop spells them."""
    values: Links
    centres: NDArray[np.float64] | None = None
    """For a numeric column, the middle of each band."""

    def name(self, value: int) -> str:
        """One of `names`. They are kept, as reasons name the same ones again."""
        if (name := self._named.get(value)) is None:
            name = self._named[value] = self.names[value]
        return name

    @cached_property
    def _named(self) -> dict[int, str]:
        return {}

    def take(self, rows: Indices) -> Self:
        return replace(self, values=self.values.take(rows))

    def check(self) -> None:
        require(len(self.keys) == len(self.names) == self.values.n_columns, "values are missing")


@stored(
    "items",
    "descriptor_keys",
    "descriptor_names",
    "descriptor_keyness",
    "descriptors",
    "links",
    "attributes",
    "work_index",
    normaliser="folding",
)
@dataclass(frozen=True, eq=False)
class ProductLayer:
    """Items, what they are about, and which are alike."""

    items: Catalogue
    normaliser: Normaliser
    descriptor_keys: Ids
    """The key phrases, normalised."""
    descriptor_names: Texts
    """The key phrases as the shop spells them."""
    descriptor_keyness: Weights
    """How much of a subject each is, whatever the item. Filler, such as 一個, has zero."""
    descriptors: Links
    """Item to descriptor, with its weight."""
    links: Links
    """Item to the items nearest in content. Asymmetric, and never to itself."""
    attributes: Mapping[str, Attribute]
    work_index: Indices
    """For each item, the position of the first edition of the same work: often its own."""

    def aligned(self, items: Catalogue) -> Self:
        """This layer for another catalogue. An item that is new here has no links."""
        if items.ids == self.items.ids:
            return replace(self, items=items)
        rows = self.items.ids.positions(items.ids)
        works = gather(self.work_index, rows, -1)
        works[rows < 0] = len(self.items) + np.flatnonzero(rows < 0)
        _, first, work = np.unique(works, return_index=True, return_inverse=True)
        new_index = np.full(len(self.items), -1, np.int32)
        new_index[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        return replace(
            self,
            items=items,
            descriptors=self.descriptors.take(rows),
            links=self.links.take(rows).renumbered(new_index, len(items)),
            attributes={name: column.take(rows) for name, column in self.attributes.items()},
            work_index=first[work].astype(np.int32),
        )

    def check(self) -> None:
        n_items = len(self.items)
        require(
            self.descriptors.shape == (n_items, len(self.descriptor_keys))
            and len(self.descriptor_names) == len(self.descriptor_keys)
            and len(self.descriptor_keyness) == len(self.descriptor_keys)
            and self.links.shape == (n_items, n_items)
            and all(column.values.n_rows == n_items for column in self.attributes.values())
            and len(self.work_index) == n_items
            and within(self.work_index, 0, n_items),
            "the product layer does not fit its items",
        )


@stored("customers", "attributes", normaliser="folding")
@dataclass(frozen=True, eq=False)
class CustomerLayer:
    """Customers and their attributes.

    Links between customers follow from the attributes when they are asked for, because nearly
    every pair shares some value, and because a request may weigh the attributes as it likes.
    """

    customers: Table
    normaliser: Normaliser
    attributes: Mapping[str, Attribute]

    def aligned(self, customers: Table) -> Self:
        """This layer for another table. A customer who is new here has no attributes."""
        if customers.ids == self.customers.ids:
            return replace(self, customers=customers)
        rows = self.customers.ids.positions(customers.ids)
        attributes = {name: column.take(rows) for name, column in self.attributes.items()}
        return replace(self, customers=customers, attributes=attributes)

    def check(self) -> None:
        require(
            all(column.values.n_rows == len(self.customers) for column in self.attributes.values()),
            "the customer layer does not fit its customers",
        )


def band_links(numbers: NDArray[np.float64], centres: NDArray[np.float64]) -> Links:
    """One row of unit length for each number, and an empty one for NaN."""
    bands = np.arange(len(centres))
    positions = np.interp(numbers, centres, bands)
    nearness = np.nan_to_num(1 - np.abs(positions[:, None] - bands) / BAND_REACH).clip(min=0)
    return Links.of(nearness).normalised()
