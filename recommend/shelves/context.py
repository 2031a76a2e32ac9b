"""What a kind of shelf is given, and what it gives: a scorer to ask, or the items themselves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.sparse.retrieval import Allowed
from ..request.shopper import Shopper
from ..scoring.query import Query
from ..scoring.scorer import Evidence, Scorer

if TYPE_CHECKING:
    from ..engine import Engine

LATEST = 30
"""How many of a shopper's items a shelf draws on."""


class Scored(NamedTuple):
    """A shelf that goes through the request pipeline."""

    title: Evidence
    """Its kind names a sentence of titles.toml."""
    scorer: Scorer
    query: Query
    options: Mapping[str, Any] | None = None
    among: Mask | None = None
    plain_title: str | None = None
    """For a shelf that nothing about the shopper led to. Without one, it is left out."""
    reason: Evidence | None = None
    """True of all its items, and given to those that have only a vague one."""


class Picked(NamedTuple):
    """A shelf that follows a few links. It needs no scorer, and costs a fraction of a request."""

    title: Evidence
    items: Indices
    """Best first. The page passes over those that it may not offer."""
    scores: np.ndarray
    why: Callable[[list[int]], Sequence[Evidence]]
    """A true reason for each of these places in `items`."""
    own: bool = False
    """Whether these are the shopper's own items, which a list would hide."""


@dataclass(eq=False)
class Context:
    """One page's shopper, and what its shelves have drawn on so far."""

    engine: "Engine"
    shopper: Shopper
    query: Query
    """Without the search."""
    given: list[int]
    """The items that the page is about, such as a product or a cart, oldest first."""
    allowed: Allowed
    """What passes the filters of the shelf in hand."""
    used: set[tuple[str, int]] = field(default_factory=set)
    """A kind that is on a page twice takes another item or category the second time."""

    def __post_init__(self) -> None:
        self.graph = self.engine.model.graph

    @cached_property
    def nameable(self) -> Indices:
        """Return the shopper's own items, except those that no reason or heading may name."""
        taken, unnamed = self.query.taken, self.query.unnamed
        return taken[~np.isin(taken, [*unnamed])] if unnamed else taken

    @cached_property
    def focus(self) -> list[int]:
        """The given items, or else the shopper's own. The latest first, and then best sellers."""
        if self.given:
            return self.given[::-1][:LATEST]
        query, taken = self.query, self.nameable
        times = query.times[query.items.searchsorted(taken)]
        return taken[np.lexsort((self.graph.sales[taken], times))[::-1][:LATEST]].tolist()

    def values(self, attribute: str, items: Sequence[int]) -> dict[int, list[int]]:
        """Each value of an attribute among these items, and those of them that have it."""
        holders: dict[int, list[int]] = {}
        if column := self.graph.products.attributes.get(attribute):
            for item in items:
                for value in column.values.row(item)[0].tolist():
                    holders.setdefault(value, []).append(item)
        return holders
