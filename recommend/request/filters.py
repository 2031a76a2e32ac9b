"""Filters: which items may be offered. They come before any cut, so a narrow one still fills."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.data.layers import ProductLayer
from ...core.errors import RequestError
from ...core.messages import some
from ..base.query import Query
from .editors import Editors
from .options import Options


@dataclass(frozen=True, eq=False)
class Filters:
    products: ProductLayer
    editors: Editors = field(default_factory=Editors)

    @cached_property
    def offered(self) -> Mask:
        """The items that are available and not blocked."""
        items = self.products.items
        return items.available & ~self._mask(self.editors.blocked(items))

    def allowed(self, options: Options) -> tuple[Mask, list[str]]:
        """The items that pass the filters, and the filters' ids that the catalogue lacks."""
        allowed = self.offered.copy()
        unknown: list[str] = []

        def marked(item_ids: tuple[str, ...]) -> Mask:
            positions = self.products.items.indices(item_ids)
            unknown.extend(item_ids[i] for i in np.flatnonzero(positions < 0))
            return self._mask(positions[positions >= 0])

        if options.allow is not None:
            allowed &= marked(options.allow)
        if options.deny:
            allowed &= ~marked(options.deny)
        if options.category:
            allowed &= self._in_category(options.category)
        return allowed, unknown

    def barred(self, query: Query, options: Options) -> Indices:
        """What this shopper has or dislikes, and the other editions of it."""
        owned = query.items[:0] if options.repeats else query.items
        if len(query.matched):
            owned = np.setdiff1d(owned, query.matched)
        barred = np.concatenate([owned, query.disliked])
        if options.editions or not len(self._reissued):
            return barred
        works = self.products.work_index
        starts = self._reissued_works.searchsorted(works[barred], "left")
        stops = self._reissued_works.searchsorted(works[barred], "right")
        others = [self._reissued[starts[i] : stops[i]] for i in np.flatnonzero(stops > starts)]
        return np.concatenate([barred, *others])

    @cached_property
    def _reissued(self) -> Indices:
        """The items whose work has several editions, in the order of their works."""
        works = self.products.work_index
        items = np.flatnonzero(np.bincount(works)[works] > 1).astype(np.int32)
        return items[np.argsort(works[items], kind="stable")]

    @cached_property
    def _reissued_works(self) -> Indices:
        return self.products.work_index[self._reissued]

    def _mask(self, items: Indices) -> Mask:
        mask = np.zeros(len(self.products.items), bool)
        mask[items] = True
        return mask

    def _in_category(self, path: str) -> Mask:
        categories = self.products.attributes.get("category")
        if categories is None:
            raise RequestError("This catalogue has no categories. Build it with a category column.")
        levels = self.products.folding.fold(path).split(">")
        value = categories.keys.position(" > ".join(" ".join(level.split()) for level in levels))
        if value < 0:
            tops = [name for name in categories.names if " > " not in name]
            raise RequestError(
                f"There is no category {path!r}. Give its path from the top, which is one of: "
                f"{some(tops, 12)}."
            )
        return self._mask(categories.values.T.row(value)[0])
