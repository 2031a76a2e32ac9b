"""The product layer and the customer layer, which describe items and customers.

Neither layer depends on events such as purchases. The graph adds the events later.
"""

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
MAYBE_ONE_BOOK, SURELY_ONE_BOOK = 0.5, 1.0
"""The two weights of a link in `ProductLayer.near_editions`."""


@stored("keys", "names", "values", "centres")
@dataclass(frozen=True, eq=False)
class Attribute:
    """One column of a table, such as publisher or age, encoded so that rows can be compared.

    It holds a sparse matrix with one row for each table row, and one column for each distinct
    value. Each row has unit length, so the dot product of two rows is their similarity, from 0 to
    1. A category has an entry for every level of its path. A number has entries for the ranges of
    values around it, so that close numbers share some entries.
    """

    keys: Ids
    """The column's distinct values, normalised so that different spellings match."""
    names: Texts
    """The values as the shop spells them."""
    values: Links
    """The links from each row to its values."""
    centres: NDArray[np.float64] | None = None
    """The centre of each band of a numeric column, or None for any other column."""

    def name(self, value: int) -> str:
        """Return the column's distinct value at position `value`, as the shop spells it.

        The text is cached, because the explanations of recommendations often repeat a value.
        """
        if (name := self._decoded_names.get(value)) is None:
            name = self._decoded_names[value] = self.names[value]
        return name

    @cached_property
    def _decoded_names(self) -> dict[int, str]:
        return {}

    def take(self, rows: Indices) -> Self:
        """Return a copy with only the given table rows. An index of -1 gives an empty row."""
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
    "near_editions",
    normaliser="folding",
)
@dataclass(frozen=True, eq=False)
class ProductLayer:
    """A catalogue's items, with their key phrases, their attributes and their most similar items.

    Attributes are columns such as publisher. Nothing here depends on events such as purchases.
    """

    items: Catalogue
    normaliser: Normaliser
    """The table that made spellings match when this layer was built."""
    descriptor_keys: Ids
    """The descriptors (key phrases, authors and keywords), normalised."""
    descriptor_names: Texts
    """The descriptors as the shop spells them."""
    descriptor_keyness: Weights
    """How likely each descriptor is to name a subject.

    A descriptor is fit to be shown as a term if, and only if, its keyness is above zero.
    """
    descriptors: Links
    """The weighted links from each item to its descriptors."""
    links: Links
    """The links from each item to the other items with the most similar text. Asymmetric."""
    attributes: Mapping[str, Attribute]
    work_index: Indices
    """For each item, the position of the first item that is an edition of the same work.

    An item with no other edition has its own position.
    """
    near_editions: Links
    """The links between items by one author whose titles differ a little, and may be one book."""

    def descriptor_key(self, descriptor: int) -> str:
        """Return the normalised text of the key phrase at position `descriptor`.

        The text is cached, because the explanations of recommendations often repeat a phrase.
        """
        if (key := self._decoded_keys.get(descriptor)) is None:
            key = self._decoded_keys[descriptor] = self.descriptor_keys[descriptor]
        return key

    @cached_property
    def _decoded_keys(self) -> dict[int, str]:
        return {}

    def aligned(self, items: Catalogue) -> Self:
        """Return a copy of this item data, with its rows rearranged to match the catalogue `items`.

        An item that is new in `items` gets no key phrases, no attribute values and no similar
        items.
        """
        if items.ids == self.items.ids:
            return replace(self, items=items)
        rows = self.items.ids.positions(items.ids)
        works = gather(self.work_index, rows, -1)
        # Each new item is a work of its own, with a number that no old work has.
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
            near_editions=self.near_editions.take(rows).renumbered(new_index, len(items)),
        )

    def check(self) -> None:
        n_items = len(self.items)
        require(
            self.descriptors.shape == (n_items, len(self.descriptor_keys))
            and len(self.descriptor_names) == len(self.descriptor_keys)
            and len(self.descriptor_keyness) == len(self.descriptor_keys)
            and self.links.shape == self.near_editions.shape == (n_items, n_items)
            and all(column.values.n_rows == n_items for column in self.attributes.values())
            and len(self.work_index) == n_items
            and within(self.work_index, 0, n_items),
            "the product layer does not fit its items",
        )


@stored("customers", "attributes", normaliser="folding")
@dataclass(frozen=True, eq=False)
class CustomerLayer:
    """The customers and their attributes, such as age and city.

    Links between similar customers are computed on request and not stored. Nearly every pair of
    customers shares some value, and each request may weigh the attributes differently.
    """

    customers: Table
    normaliser: Normaliser
    attributes: Mapping[str, Attribute]

    def aligned(self, customers: Table) -> Self:
        """Return a copy of this customer data, with its rows in the order of `customers`.

        A customer who is new in `customers` gets no attribute values, such as age or city.
        """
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
    """Spread each number over the bins nearest to it, so that close numbers share bins.

    `centres` holds the centre of each bin. The result is a sparse matrix with a column for each
    bin. Each number gets a row of unit length, and NaN gets an empty row.
    """
    bands = np.arange(len(centres))
    positions = np.interp(numbers, centres, bands)
    nearness = np.nan_to_num(1 - np.abs(positions[:, None] - bands) / BAND_REACH).clip(min=0)
    return Links.of(nearness).unit_rows()
