"""Filters: which items may be offered. They come before any cut, so a narrow one still fills."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import and_

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.data.ids import as_id
from ...core.errors import RequestError
from ...core.messages import some
from ...core.sparse.allowed import Allowed
from ...core.sparse.links import Sets, sets_of
from ..base.graph import Graph
from ..base.query import Query
from .editors import Editors
from .options import Options


@dataclass(frozen=True, eq=False)
class Filters:
    graph: Graph
    editors: Editors = field(default_factory=Editors)

    @cached_property
    def offered(self) -> Allowed:
        """The items that are available and not blocked."""
        items = self.graph.items
        return Allowed(items.available & ~self._mask(self.editors.blocked(items)))

    def allowed(self, options: Options) -> tuple[Allowed, list[str]]:
        """The items that pass the filters, and the filters' ids that the catalogue lacks."""
        passing: list[Mask] = []
        unknown: list[str] = []

        def marked(item_ids: tuple[str, ...]) -> Mask:
            positions = self.graph.items.indices(item_ids)
            unknown.extend(as_id(item_ids[i]) for i in np.flatnonzero(positions < 0))
            return self._mask(positions[positions >= 0])

        if options.allow is not None:
            passing.append(marked(options.allow))
        if options.deny:
            passing.append(~marked(options.deny))
        if options.category:
            passing.append(self._in_category(options.category))
        return self.offered.narrowed(reduce(and_, passing)) if passing else self.offered, unknown

    def barred(self, query: Query, options: Options) -> Indices:
        """What this shopper has or dislikes, its other editions, and its sets or volumes."""
        owned = query.items[:0] if options.repeats else query.taken
        barred = np.concatenate([owned, query.disliked]) if len(query.disliked) else owned
        if options.editions or not self._editions:
            return barred
        others = [self._editions[item] for item in barred.tolist() if item in self._editions]
        return np.concatenate([barred, *others]) if others else barred

    def with_gifts(self, barred: Sequence[Indices]) -> Sets:
        """What no method may score for each query. A gift can only fill a list."""
        gifts = self._gifts
        return sets_of([np.append(items, gifts) for items in barred] if len(gifts) else barred)

    @cached_property
    def _gifts(self) -> Indices:
        return np.flatnonzero(self.graph.gifts).astype(np.int32)

    @cached_property
    def _editions(self) -> dict[int, Indices]:
        """For an item that shares its text with others, those others."""
        works = self.graph.products.work_index
        items = np.flatnonzero(np.bincount(works)[works] > 1).astype(np.int32)
        items = items[np.argsort(works[items], kind="stable")]
        groups = np.split(items, np.flatnonzero(np.diff(works[items])) + 1)
        editions = {item: group for group in groups for item in group.tolist()}
        sets = self.graph.series.overlapping
        for item in np.flatnonzero(sets.degrees).tolist():
            editions[item] = np.append(editions.get(item, items[:0]), sets.row(item)[0])
        return editions

    def _mask(self, items: Indices) -> Mask:
        mask = np.zeros(self.graph.n_items, bool)
        mask[items] = True
        return mask

    def _in_category(self, path: str) -> Mask:
        categories = self.graph.products.attributes.get("category")
        if categories is None:
            raise RequestError("This catalogue has no categories. Build it with a category column.")
        levels = self.graph.products.folding.fold(path).split(">")
        value = categories.keys.position(" > ".join(" ".join(level.split()) for level in levels))
        if value < 0:
            tops = [name for name in categories.names if " > " not in name]
            raise RequestError(
                f"There is no category {path!r}. Give its path from the top, which is one of: "
                f"{some(tops, 12)}."
            )
        return self._mask(categories.values.T.row(value)[0])
