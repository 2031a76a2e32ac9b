"""The input and the output of the functions in `kinds.py`, which each describe one shelf."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.sparse.retrieval import Allowed
from ..graph.holdings import Stage
from ..request.entries import Shortlist
from ..request.list_maker import ListMaker
from ..request.shopper import Shopper
from ..scoring.query import Query, stored_stages
from ..scoring.scorer import Evidence, Scorer
from .placements import ShelfSettings

MAX_FOCUS_ITEMS = 30
"""A shelf is based on at most this many of the shopper's items."""


class ShelfSource(NamedTuple):
    """How to make one recommendation list on a page: its scorer, shopper, options and heading."""

    heading: Evidence
    """The heading. Its `kind` is the key of a sentence in `titles.toml`."""
    scorer: Scorer | Shortlist
    query: Query
    options: Mapping[str, Any] | None = None
    """Options that override the request's options for this shelf."""
    among: Mask | None = None
    """If given, only these items may be on the shelf."""
    fallback_heading: Evidence | None = None
    """The heading if the items turn out not to depend on the shopper. None drops such a shelf."""
    default_reason: Evidence | None = None
    """A reason that is true of every item on the shelf, and replaces any vague reason."""
    is_withheld: Callable[[int], bool] | None = None
    """Tests for items that the scorer may score, but that do not go on this shelf."""


@dataclass(eq=False)
class PageContext:
    """What the recommendation lists on one page share.

    It holds the shopper, the items that the page is about, and the items and categories that
    earlier lists were based on.
    """

    maker: ListMaker
    shopper: Shopper
    query: Query
    """The shopper's query, without any search."""
    given: list[int]
    """The items that the page is about, such as a product or a cart, oldest first."""
    allowed: Allowed
    """The items that pass the filters of the shelf that is being made."""
    settings: ShelfSettings = field(init=False)
    """The settings of the shelf that is being made."""
    used: set[tuple[str, int]] = field(default_factory=set)
    """The items and categories that shelves were based on. A repeated shelf picks another."""
    is_last_resort: bool = False
    """Whether the page would otherwise be empty, so that even a shelf with one item is shown."""

    def __post_init__(self) -> None:
        self.graph = self.maker.model.graph

    @cached_property
    def nameable(self) -> Indices:
        """Return the shopper's own items, except private ones that the page must not mention."""
        taken, unnamed = self.query.taken, self.query.unnamed
        return taken[~np.isin(taken, [*unnamed])] if unnamed else taken

    @cached_property
    def focus(self) -> list[int]:
        """Return the items that a page's recommendations are based on.

        They are the items that the page is about, such as a product or a cart, or else the
        shopper's own items.

        The latest item comes first. Among items with equal times, the best seller comes first.
        """
        if self.given:
            return self.given[::-1][:MAX_FOCUS_ITEMS]
        query, taken = self.query, self.nameable
        times = query.times[query.items.searchsorted(taken)]
        return taken[np.lexsort((self.graph.sales[taken], times))[::-1][:MAX_FOCUS_ITEMS]].tolist()

    @cached_property
    def stages(self) -> dict[int, Stage]:
        """Return the shopper's furthest step with each item, such as viewed, carted or bought.

        The latest item comes first. Left out are the product or cart that the page shows, and the
        private items that the page must not mention.
        """
        graph, query = self.graph, self.query
        stages = dict(query.stages)
        if query.customer >= 0 and graph.has_browsing:
            items = graph.purchases.row(query.customer)[0].tolist()
            stored = zip(items, stored_stages(graph, query.customer).tolist(), strict=True)
            stages = dict(stored) | stages
        elif query.customer >= 0 and (graph.goal == "view" or query.visit_stages):
            stage = Stage.VIEWED if graph.goal == "view" else Stage.OWN
            stages = dict.fromkeys(graph.purchases.row(query.customer)[0].tolist(), stage) | stages
        for item, stage in query.visit_stages.items():
            stages[item] = max(stage, stages.get(item, stage))
        if not stages:
            return {}
        latest_first = query.items[np.argsort(query.times, kind="stable")[::-1]].tolist()
        unwanted = query.unnamed.union(self.given)
        return {one: stages[one] for one in latest_first if one in stages and one not in unwanted}
