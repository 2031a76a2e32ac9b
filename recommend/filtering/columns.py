"""The catalogue's columns as numbers, dates or labels, for conditions and for a hit's fields."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import NO_TIME, Mask
from ...core.data.dataset import CODE_DIGITS, OTHER_IDS
from ...core.data.layers import ProductLayer
from ...core.data.texts import Texts
from ...core.errors import RequestError
from ...core.messages import some

Cell = str | int | float | None
Numbers = NDArray[np.float64]

LABELS = (
    *("item_id", "title", "description", "foreword", "author", "keywords", "publisher"),
    *("category", "series", "format", "language", "work_id", "url", "image"),
)
"""The standard columns that hold text, even where it looks like a number."""
TYPED_SHARE = 0.9
"""A few cells such as "unknown" do not make a column of numbers or dates into one of labels."""

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e[+-]?[0-9]{1,2})?")
_DATE = re.compile(r"([0-9]{4})(?:[-/.年]([0-9]{1,2})(?:[-/.月]([0-9]{1,2}))?)?[年月日]?")


def number_of(text: str) -> float:
    """NaN for anything else, such as a code with leading zeros."""
    return float(text) if _NUMBER.fullmatch(text) else np.nan


def period_of(text: str) -> tuple[float, float]:
    """The first second of a year, a month or a day, and the first after it. Otherwise NaN.

    >>> period_of("1970/1/2"), period_of("1970年1月")
    ((86400.0, 172800.0), (0.0, 2678400.0))
    """
    if found := _DATE.fullmatch(text):
        with suppress(ValueError):
            start = np.datetime64("-".join(part.zfill(2) for part in found.groups() if part))
            first, after = np.array([start, start + 1], "datetime64[s]").astype(float).tolist()
            return first, after
    return np.nan, np.nan


@dataclass(frozen=True, eq=False)
class Column:
    """Each reading of it is worked out when it is first needed."""

    name: str
    cells: Texts
    products: ProductLayer

    @cached_property
    def numbers(self) -> Numbers | None:
        """NaN for a blank. None if the column holds something else."""
        numbers = (
            np.nan if len(cell) >= CODE_DIGITS and cell.isdigit() else number_of(cell)
            for cell in self.cells
        )
        return self._typed(numbers)

    @cached_property
    def dates(self) -> Numbers | None:
        """As `numbers`, in seconds."""
        if self.name == "published":
            published = self.products.items.published
            return np.where(published == NO_TIME, np.nan, published)
        starts = {cell: period_of(cell)[0] for cell in set(self.cells)}
        return self._typed(map(starts.__getitem__, self.cells))

    def holding(self, labels: Iterable[str]) -> Mask:
        """The items with any of these among their values, in either script and any case."""
        found = np.zeros(len(self.products.items), bool)
        for key in {_key(label, self.products) for label in labels}:
            found[self._holders.get(key, [])] = True
        return found

    def cell(self, item: int) -> Cell:
        """A number as a number, a date as 2025-01-31, and a blank as None."""
        if self.name == "published":
            seconds = self.products.items.published.item(item)
            return None if seconds == NO_TIME else str(np.datetime64(seconds, "s")).split("T")[0]
        if self.numbers is None or np.isnan(number := self.numbers.item(item)):
            return self.cells[item] or None
        return int(number) if number.is_integer() else number

    def _typed(self, values: Iterable[float]) -> Numbers | None:
        if self.name in (*LABELS, "published") or self.name.startswith(OTHER_IDS):
            return None
        typed = np.fromiter(values, np.float64, len(self.cells))
        enough = np.isfinite(typed).sum() >= TYPED_SHARE * self.cells.filled.sum()
        return typed if enough else None

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        """By each value as the cell has it, and as its attribute does: without [日] or 著."""
        by_cell, holders = defaultdict(list), defaultdict(list)
        for item, cell in enumerate(self.cells):
            by_cell[cell].append(item)
        for cell, items in by_cell.items():
            for value in re.split("[|\n]", cell) if cell else ():
                holders[_key(value, self.products)] += items
        if attribute := self.products.attributes.get(self.name):
            for value, name in enumerate(attribute.names):
                holders[_key(name, self.products)] += attribute.values.T.row(value)[0].tolist()
        return dict(holders)


class Columns:
    """Finds a column by its name, in either script and any case."""

    def __init__(self, products: ProductLayer) -> None:
        self.products, items = products, products.items
        cells: dict[str, Texts] = {"item_id": items.ids, **items.columns}
        if (items.published != NO_TIME).any():
            cells["published"] = Texts.of([])
        others_first = sorted(cells, key=lambda name: not name.startswith(OTHER_IDS))
        self._by_key = {
            _key(name.removeprefix(OTHER_IDS), products): Column(name, cells[name], products)
            for name in others_first
            if name != OTHER_IDS
        }

    @property
    def names(self) -> list[str]:
        return [column.name.removeprefix(OTHER_IDS) for column in self._by_key.values()]

    def named(self, name: str) -> Column:
        if column := self._by_key.get(_key(name, self.products)):
            return column
        raise RequestError(
            f"The catalogue has no column {name[:60]!r}. It has: {some(self.names, 30)}. "
            "To keep another, build with --keep-column."
        )

    def field(self, name: str) -> Column | None:
        """None for a standard column that this catalogue leaves blank throughout."""
        key = _key(name, self.products)
        return (
            self._by_key.get(key) if name in (*LABELS, "price", "published") else self.named(name)
        )


def _key(text: str, products: ProductLayer) -> str:
    return re.sub(r"[\s_]", "", products.normaliser.normalise(unicodedata.normalize("NFKC", text)))
