"""Parse conditions such as `price<=500`, and find the items that meet them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import Mask
from ...core.data.layers import ProductLayer
from ...core.data.texts import number_of
from ...core.errors import RequestError
from ...core.messages import some
from .columns import Column, Columns, Numbers, period_of

_SIGNS = "<>=!≤≥≠＜＞＝！"
_CONDITION = re.compile(f"([^{_SIGNS}]+)([{_SIGNS}]+)(.*)", re.DOTALL)
_COMPARISONS = {sign: sign for sign in ("=", "!=", "<", "<=", ">", ">=")}
_COMPARISONS |= {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}
_JOINED = re.compile(r"(?i)(?:\s(?:and|or)\s|[&,;]).{0,60}[<>=]")
_ONE_AT_A_TIME = "give each condition on its own. An item must meet them all."
_THOUSANDS = re.compile(r"(?<=[0-9]),(?=[0-9]{3}\b)")


class Condition(NamedTuple):
    """One parsed condition, such as `price<=500` or `publisher=A|B`."""

    text: str
    column: str
    comparison: str
    values: list[str]

    @staticmethod
    def parse(text: str) -> "Condition":
        """Parse a condition's text, or raise `RequestError` if it is malformed.

        >>> Condition.parse("publisher ≠ 甲 | 乙")[1:]
        ('publisher', '!=', ['甲', '乙'])
        """
        found = _CONDITION.fullmatch(text)
        column, signs, rest = found.groups() if found else ("", "", "")
        comparison = _COMPARISONS.get(unicodedata.normalize("NFKC", signs), "")
        values = [value.strip().strip("\"'") for value in re.split("[|｜]", rest)]
        condition = Condition(text, column.strip(), comparison, values)
        if not (condition.column and comparison and all(values)):
            raise condition.fault(
                "give a column, one of = != < <= > >=, and a value, as in price<=500."
            )
        if _JOINED.search(rest):
            raise condition.fault(_ONE_AT_A_TIME)
        if len(values) > 1 and comparison not in ("=", "!="):
            raise condition.fault(f"{comparison} takes one value.")
        return condition

    def fault(self, cure: str, code: str = "bad_condition") -> RequestError:
        """Make an error that quotes this condition and tells the user how to correct it."""
        return RequestError(f"In the condition {self.text[:80]!r}: {cure}", code, self.text[:80])

    def passing(self, columns: Columns) -> Mask:
        """Mark the items that meet the condition. A blank cell meets only `!=`."""
        column = columns.named(self.column)
        if column.name in ("description", "foreword"):
            raise self.fault(f"{self.column} is running text. To find words in it, use a search.")
        if column.name == "category" and self.comparison in ("=", "!="):
            equal = in_categories(column.products, self.values)
        elif (cells := column.numbers) is not None or (cells := column.dates) is not None:
            periods = {self._period(value, column) for value in self.values}
            if self.comparison not in ("=", "!="):
                return _ordered(cells, self.comparison, *periods.pop())
            # A cell is equal if it is before the furthest end of the ranges that start before it.
            starts, stops = np.array(sorted(periods)).T
            reach = np.append(np.maximum.accumulate(stops), -np.inf)
            equal = cells < reach[starts.searchsorted(cells, "right") - 1]
        elif self.comparison in ("=", "!="):
            equal = column.holding(self.values)
            if not equal.any() and re.search("[<>=≤≥≠＜＞＝]", "".join(self.values)):
                raise self.fault(_ONE_AT_A_TIME)
        else:
            raise self.fault(f"{self.column} holds text, so compare it by = or !=.", "text_column")
        return equal if self.comparison == "=" else ~equal

    def _period(self, value: str, column: Column) -> tuple[float, float]:
        """Return the start and end of the range that a condition's number or date covers.

        A date may cover a whole month or year. A number covers only itself.
        """
        plain = _THOUSANDS.sub("", unicodedata.normalize("NFKC", value))
        if column.numbers is None:
            period, wanted = period_of(plain), "a date, such as 2025-01-31, 2025-01 or 2025"
        else:
            number = number_of(plain)
            period, wanted = (number, np.nextafter(number, np.inf)), "a number"
        if np.isnan(period[0]):
            code = "not_a_date" if column.numbers is None else "not_a_number"
            raise self.fault(f"{value[:40]!r} is not {wanted}.", code)
        return period


def meeting(columns: Columns, categories: Sequence[str], where: Iterable[str]) -> Mask:
    """Mark the items that meet every condition, and are in one of `categories` if any are given."""
    products = columns.products
    mask = in_categories(products, categories) if categories else np.ones(len(products.items), bool)
    for text in where:
        mask &= Condition.parse(text).passing(columns)
    return mask


def _ordered(cells: Numbers, comparison: str, start: float, stop: float) -> Mask:
    if comparison in ("<", "<="):
        return cells < (start if comparison == "<" else stop)
    return cells >= (stop if comparison == ">" else start)


def in_categories(products: ProductLayer, paths: Iterable[str]) -> Mask:
    """Mark the items that are in any of these categories or their subcategories."""
    categories, found = products.attributes.get("category"), np.zeros(len(products.items), bool)
    if categories is None:
        cause = "This catalogue has no categories. Build it with a category column."
        raise RequestError(cause, "no_column", "category")
    for path in set(paths):
        levels = products.normaliser.normalise(path).split(">")
        key = " > ".join(" ".join(level.split()) for level in levels)
        values = [categories.keys.position(key)]
        if values[0] < 0:
            values = [n for n, other in enumerate(categories.keys) if other.endswith(f" > {key}")]
        if len(values) > 1:
            choices = some(map(categories.name, values), 12)
            cause = f"Several categories end in {path!r}. Choose from: {choices}."
            raise RequestError(cause, "several_categories", path[:80])
        if not values:
            tops = some((name for name in categories.names if " > " not in name), 12)
            raise RequestError(
                f"There is no category {path[:80]!r}. Give its last level, or its path from the "
                f"top, which is one of: {tops}.",
                "no_category",
                path[:80],
            )
        found[categories.values.T.row(values[0])[0]] = True
    return found
