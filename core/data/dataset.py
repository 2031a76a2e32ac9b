"""A shop's three tables after reading: items, customers and events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import NO_TIME, Indices, Mask, Times, gather, require, within
from ..storage.serialisation import stored
from .events import Events
from .ids import Ids, normalised_id
from .isbn import isbn_key
from .texts import Texts, number_of

TEXT_FIELDS = ("title", "description", "foreword", "author", "keywords")
OTHER_IDS = "id:"
"""The name prefix of the columns that hold an item's other ids, such as its variants' SKUs. A cell
has one id on each line."""
CODE_DIGITS = 10
"""A run of this many digits is treated as a code, such as an ISBN, and not as a quantity."""


@stored("ids", "columns", "attributes", "listed")
@dataclass(frozen=True, eq=False)
class Table:
    """A table of items or customers, with one row for each id, sorted by id.

    Cells are clean text: no HTML, several values joined by `|`, category levels by ` > `, and
    numbers as Python's `float` reads them. A column that the shop lacks is absent.
    """

    ids: Ids
    columns: Mapping[str, Texts]
    attributes: tuple[str, ...]
    """The names of the columns used to compare rows, such as publisher or occupation."""
    listed: Mask
    """Whether each row came from the shop's own table. False if only events mention its id."""

    def __len__(self) -> int:
        return len(self.ids)

    def column(self, name: str) -> Texts:
        """Return the column with this name, or a column of blanks if there is none."""
        return self.columns[name] if name in self.columns else Texts.of([""] * len(self))

    def aligned(self, ids: Ids) -> Self:
        """Return a table with one row for each of the given ids.

        An id that this table lacks gets a row of blank cells. That row's `listed` flag is false,
        which means that the row did not come from the shop's own table.
        """
        return self if ids == self.ids else self._take(ids, self.ids.positions(ids))

    def _take(self, ids: Ids, rows: Indices) -> Self:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        listed = gather(self.listed, rows, missing=False)
        return replace(self, ids=ids, columns=columns, listed=listed)

    def check(self) -> None:
        sizes = {len(self.listed), *map(len, self.columns.values())}
        require(sizes == {len(self)}, "a table's columns differ in length")


@stored("available", "published")
@dataclass(frozen=True, eq=False)
class Catalogue(Table):
    """The table of a shop's items, with each item's availability and publication time.

    If the shop gave only events, such as orders, and no table of items, the rows come from the item
    ids in the events. Every item then has `listed` false, but may still be recommended.
    """

    available: Mask
    """Whether each item may be recommended. Unavailable items are still used to link other
    items."""
    published: Times

    def index(self, id_: object) -> int:
        """Return the position of the item that an id names, or -1 if there is no such item.

        The items' own ids are tried first. Then their other ids, such as variants' SKUs, and other
        spellings of their ISBNs are tried.
        """
        position = self.ids.index(id_)
        return position if position >= 0 else self._by_key.get(isbn_key(normalised_id(id_)), -1)

    def indices(self, ids: Iterable[object]) -> Indices:
        """Return the position of the item that each id names, or -1, as `index` does."""
        ids = list(ids)
        positions = self.ids.indices(ids)
        for place in np.flatnonzero(positions < 0).tolist():
            positions[place] = self._by_key.get(isbn_key(normalised_id(ids[place])), -1)
        return positions

    @cached_property
    def _by_key(self) -> dict[str, int]:
        """The item position for each normalised id, or -1 for an id that two items share."""
        found: dict[str, int] = {}
        for name, column in self.columns.items():
            if not name.startswith(OTHER_IDS):
                continue
            for position, cell in enumerate(column):
                for key in map(isbn_key, cell.splitlines()):
                    is_shared = found.get(key, position) != position
                    found[key] = -1 if is_shared else position
        return found | {isbn_key(id_): position for position, id_ in enumerate(self.ids)}

    def title(self, index: int | np.integer) -> str:
        """Return an item's title, or its id if it has no title."""
        return self.label(index)[1]

    def price(self, index: int, newer: str | None = None) -> float | None:
        """Return the price of the item at position `index`, or None if the item has no price.

        If `newer` is given, that text is parsed as the price instead of the stored price.
        """
        stored = self.columns["price"][index] if "price" in self.columns else ""
        price = number_of(stored if newer is None else newer)
        return None if np.isnan(price) else price

    def label(self, index: int | np.integer) -> tuple[str, str]:
        """Return an item's id and title. The pair is cached, since lists often repeat items."""
        if (label := self._labels.get(index)) is None:
            id_ = self.ids[index]
            title = self.columns["title"][index] if "title" in self.columns else ""
            label = self._labels[index] = id_, title or id_
        return label

    @cached_property
    def _labels(self) -> dict[int | np.integer, tuple[str, str]]:
        return {}

    def _take(self, ids: Ids, rows: Indices) -> Self:
        return replace(
            super()._take(ids, rows),
            available=gather(self.available, rows, missing=False),
            published=gather(self.published, rows, NO_TIME),
        )

    def check(self) -> None:
        super().check()
        require(len(self.available) == len(self.published) == len(self), "items differ in number")


@dataclass(frozen=True, eq=False)
class Dataset:
    """A shop's items, customers and events. Each item and customer in the events has a row."""

    items: Catalogue
    customers: Table
    events: Events

    def subset(self, rows: NDArray[np.bool_] | NDArray[np.integer]) -> Self:
        """Return a dataset with only the events that `rows` selects.

        Sessions and orders are removed if no remaining event mentions them. So are items and
        customers, except those that came from the shop's own tables of items and customers.
        """
        events = self.events.take(rows)
        item_ids, item_index = _in_use(self.items.ids, events.item_index, self.items.listed)
        customer_ids, customer_index = _in_use(
            self.customers.ids, events.customer_index, self.customers.listed
        )
        session_ids, session_index = _in_use(events.session_ids, events.session_index)
        order_ids, order_index = _in_use(events.order_ids, events.order_index)
        events = replace(
            events,
            item_index=item_index,
            customer_index=customer_index,
            session_index=session_index,
            order_index=order_index,
            session_ids=session_ids,
            order_ids=order_ids,
        )
        items, customers = self.items.aligned(item_ids), self.customers.aligned(customer_ids)
        return replace(self, items=items, customers=customers, events=events)

    def check(self) -> None:
        require(
            within(self.events.item_index, 0, len(self.items))
            and within(self.events.customer_index, -1, len(self.customers)),
            "events name items or customers that do not exist",
        )


def _in_use(ids: Ids, positions: Indices, listed: Mask | None = None) -> tuple[Ids, Indices]:
    """Drop the unused ids, and return the remaining ids with `positions` renumbered to match.

    An id is kept if `positions` refers to it, or if the mask `listed` is true for it.
    """
    used = np.zeros(len(ids), bool) if listed is None else listed.copy()
    used[positions[positions >= 0]] = True
    if used.all():
        return ids, positions
    renumbering = np.cumsum(used, dtype=np.int32) - 1
    return ids.take(np.flatnonzero(used)), gather(renumbering, positions, -1)
