"""Decide which of an item's categories are fit to be named in a heading or a reason."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.data.layers import Attribute, ProductLayer
from ...core.sparse.pairs import link_table

FEW_CATEGORIES = 3
"""If an item has at most this many category paths, all of them are trusted."""
MIN_RELATIVE_FIT = 0.5
"""A typical category fits the item at least this well, compared with the best-fitting category."""
_LEVEL_MARK = " > "


@dataclass(frozen=True, eq=False)
class Categories:
    """Answers questions about the categories of a catalogue that has a category column.

    A category is given as its number in the attribute `category`. Each level of a path is a
    category: an item under "文學 > 小說" is also in the parent category "文學".
    """

    products: ProductLayer
    _typical: dict[int, list[int]] = field(default_factory=dict)
    """A cache of the results of `typical`."""

    @property
    def column(self) -> Attribute:
        return self.products.attributes["category"]

    def size(self, category: int) -> int:
        """Return the number of items in a category, including the items of its subcategories."""
        return self.column.values.T.degrees.item(category)

    def parent(self, category: int) -> int:
        """Return the category one level above `category`, or -1 if there is none."""
        return self._parents[category]

    def is_named_after_author(self, category: int) -> bool:
        """Return whether the last level of a category is the name of an author in the catalogue."""
        authors = self.products.attributes.get("author")
        last_level = self.column.keys[category].rpartition(_LEVEL_MARK)[2]
        return authors is not None and authors.keys.position(last_level) >= 0

    def typical(self, item: int) -> list[int]:
        """Return the categories that describe an item well. Usually these are all its categories.

        Some catalogues file a book under every tag that its readers gave it. A novel is then also
        under "Psychology", and would head that category's best sellers. So if an item has many
        category paths, only their last levels count, and only if similar items are often in them.
        """
        if item not in self._typical:
            self._typical[item] = self._find_typical(item)
        return self._typical[item]

    def rarest_typical(self, one: int, other: int) -> int:
        """Return the smallest category that is typical of both items, or -1 if there is none."""
        shared = set(self.typical(one)).intersection(self.typical(other))
        # A subcategory has a higher number than its parent, so the subcategory wins a tie.
        return min(sorted(shared, reverse=True), key=self.size, default=-1)

    def _find_typical(self, item: int) -> list[int]:
        categories = self.column.values.row(item)[0].tolist()
        parents = {self.parent(category) for category in categories}
        last_levels = [category for category in categories if category not in parents]
        if len(last_levels) <= FEW_CATEGORIES:
            return categories
        fits = self._fits(item, last_levels)
        min_fit = MIN_RELATIVE_FIT * max(fits)
        return [one for one, fit in zip(last_levels, fits, strict=True) if fit >= min_fit]

    def _fits(self, item: int, categories: list[int]) -> list[float]:
        """Rate from 0 to 1 how well each of an item's categories fits the item.

        The fit is the weight of the item's content links that lead into the category. It is divided
        by the most that a category of this size could get, so that a small category can fit well.
        """
        neighbours, weights = self.products.links.row(item)
        is_member = link_table(self.column.values, neighbours, np.array(categories, np.int32)) > 0
        heaviest_first = np.sort(weights)[::-1]
        fits = []
        for category, inside in zip(categories, weights @ is_member, strict=True):
            most = heaviest_first[: self.size(category) - 1].sum()
            fits.append(float(inside / most) if most else 0.0)
        return fits

    @cached_property
    def _parents(self) -> list[int]:
        keys = self.column.keys
        return [keys.position(key.rpartition(_LEVEL_MARK)[0]) for key in keys]
