"""Read the catalogue's columns as numbers, dates or labels, for conditions and for hits' fields."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import NO_TIME, Mask, Weights
from ...core.data.dataset import CODE_DIGITS, OTHER_IDS
from ...core.data.layers import ProductLayer
from ...core.data.texts import Texts, number_of
from ...core.errors import RequestError
from ...core.messages import some

Cell = str | int | float | None
Numbers = NDArray[np.float64]

LABELS = (
    *("item_id", "title", "description", "foreword", "author", "keywords", "publisher"),
    *("category", "series", "format", "language", "work_id", "url", "image"),
)
"""The standard columns that hold text, even where it looks like a number."""
STOCK = "stock"
_IN_CHINESE = {
    "item_id": "編號", "title": "書名 標題", "author": "作者", "keywords": "關鍵詞 關鍵字",
    "publisher": "出版社 品牌", "category": "分類 類別", "series": "系列", "format": "裝訂",
    "language": "語言", "price": "價格 售價 定價", "published": "出版日期", STOCK: "庫存",
}  # fmt: skip
"""Further names of the standard columns. A column of the shop's own with such a name wins."""
TYPED_SHARE = 0.9
"""A column counts as numbers or dates if this share of its filled cells can be parsed."""

_DATE = re.compile(r"([0-9]{4})(?:[-/.年]([0-9]{1,2})(?:[-/.月]([0-9]{1,2}))?)?[年月日]?")


def period_of(text: str) -> tuple[float, float]:
    """Parse a year, month or day, and return its start and end in seconds, or two NaNs.

    >>> period_of("1970/1/2"), period_of("1970年1月")
    ((86400.0, 172800.0), (0.0, 2678400.0))
    """
    if found := _DATE.fullmatch(text):
        with suppress(ValueError):
            start = np.datetime64("-".join(part.zfill(2) for part in found.groups() if part))
            end = start + np.timedelta64(1, np.datetime_data(start.dtype))
            first, after = np.array([start, end], "datetime64[s]").astype(float).tolist()
            return first, after
    return np.nan, np.nan


@dataclass(frozen=True, eq=False)
class Column:
    """One column of the catalogue. It is parsed as numbers, dates or labels when first needed."""

    name: str
    cells: Texts
    products: ProductLayer

    @cached_property
    def numbers(self) -> Numbers | None:
        """Return the cells as numbers, with NaN for blanks, or None if they are not numbers."""
        numbers = (
            np.nan if len(cell) >= CODE_DIGITS and cell.isdigit() else number_of(cell)
            for cell in self.cells
        )
        return self._typed(numbers)

    @cached_property
    def dates(self) -> Numbers | None:
        """Return the cells as times in seconds, with NaN for blanks.

        Returns None if the column does not hold dates.
        """
        if self.name == "published":
            published = self.products.items.published
            return np.where(published == NO_TIME, np.nan, published)
        starts = {cell: period_of(cell)[0] for cell in set(self.cells)}
        return self._typed(map(starts.__getitem__, self.cells))

    def holding(self, labels: Iterable[str]) -> Mask:
        """Mark the items that have any of these labels, ignoring Chinese script and letter case."""
        found = np.zeros(len(self.products.items), bool)
        for key in {_key(label, self.products) for label in labels}:
            found[self._holders.get(key, [])] = True
        return found

    def cell(self, item: int) -> Cell:
        """Return an item's cell as a number, a date such as "2025-01-31", or text.

        Returns None if the cell is blank.
        """
        if self.name == "published":
            seconds = self.products.items.published.item(item)
            return None if seconds == NO_TIME else str(np.datetime64(seconds, "s")).split("T")[0]
        if self.numbers is None or np.isnan(number := self.numbers.item(item)):
            return self.cells[item] or None
        return int(number) if number.is_integer() else number

    def _typed(self, values: Iterable[float]) -> Numbers | None:
        """Return a column's cells, already parsed as numbers or dates (`values`), as an array.

        Returns None if too few cells could be parsed, or if the column is not meant to be parsed.
        """
        if self.name in (*LABELS, "published") or self.name.startswith(OTHER_IDS):
            return None
        typed = np.fromiter(values, np.float64, len(self.cells))
        enough = np.isfinite(typed).sum() >= TYPED_SHARE * self.cells.filled.sum()
        return typed if enough else None

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        """Map each normalised value in this column to the items that have the value.

        A name is included both as written and without marks such as [日] (Japanese) or 著
        (author).
        """
        by_cell, holders = defaultdict(list), defaultdict(list)
        for item, cell in enumerate(self.cells):
            by_cell[cell].append(item)
        for cell, items in by_cell.items():
            if cell:
                for value in re.split("[|\n]", cell):
                    holders[_key(value, self.products)] += items
        if attribute := self.products.attributes.get(self.name):
            for value, name in enumerate(attribute.names):
                holders[_key(name, self.products)] += attribute.values.T.row(value)[0].tolist()
        return dict(holders)


@dataclass(frozen=True, eq=False)
class _StockColumn(Column):
    """The units in stock, as a column. An item that is not available has none."""

    counts: Weights
    available: Mask

    @cached_property
    def numbers(self) -> Numbers:  # pyright: ignore[reportIncompatibleVariableOverride]
        return np.where(self.available, self.counts, 0).astype(np.float64)

    def cell(self, item: int) -> Cell:
        return None if np.isnan(self.numbers[item]) else super().cell(item)


class Columns:
    """Finds a column of the catalogue by name, ignoring Chinese script and letter case."""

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

    def with_stock(self, counts: Weights, available: Mask) -> "Columns":
        """Return a copy with a `stock` column, which holds each item's units in stock (`counts`).

        If `counts` is empty, the shop has given no stock counts, and no column is added.
        """
        if not len(counts):
            return self
        other, column = (
            copy(self),
            _StockColumn(STOCK, Texts.of([]), self.products, counts, available),
        )
        other._by_key = self._by_key | {STOCK: column}
        return other

    @property
    def names(self) -> list[str]:
        return [column.name.removeprefix(OTHER_IDS) for column in self._by_key.values()]

    def named(self, name: str) -> Column:
        if column := self._by_key.get(_key(name, self.products)):
            return column
        for standard, words in _IN_CHINESE.items():
            spellings = (_key(word, self.products) for word in words.split())
            column = self._by_key.get(_key(standard, self.products))
            if column and _key(name, self.products) in spellings:
                return column
        raise RequestError(
            f"The catalogue has no column {name[:60]!r}. It has: {some(self.names, 30)}. "
            "To keep another, build with --keep-column.",
            "no_column",
            name[:60],
        )

    def field(self, name: str) -> Column | None:
        """Return the catalogue column `name`, which a request wants included in its results.

        Returns None for a standard column, such as `price`, that this catalogue lacks. Any other
        unknown name raises `RequestError`.
        """
        if name in (*LABELS, "price", "published"):
            return self._by_key.get(_key(name, self.products))
        return self.named(name)


def _key(text: str, products: ProductLayer) -> str:
    return re.sub(r"[\s_]", "", products.normaliser.normalise(unicodedata.normalize("NFKC", text)))
