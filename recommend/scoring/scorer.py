"""The interface that every method implements. A scorer knows nothing of ids, filters or files."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple, Protocol, Self

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.sparse.links import Links
from ..graph.graph import Graph
from .method_settings import MethodSettings
from .query import Batch


class Evidence(NamedTuple):
    """One cause of an item's score, which can be worded as a reason. It never names a customer."""

    kind: str
    """The key of the sentence in `reasons.toml`."""
    score: float
    """The part of the score that is due to this cause."""
    via: tuple[int, ...] = ()
    """The items that lead to the recommended item, starting with the shopper's own item."""
    words: tuple[str, ...] = ()
    """Shared phrases, an author or a category."""
    signal: str = ""
    """The name to show in a score's breakdown, if it differs from `kind`."""


_SCORE = attrgetter("score")


def strongest_first(evidence: Iterable[Evidence]) -> list[Evidence]:
    """Return the reasons for a recommendation that add to its score, largest contribution first."""
    causes = [cause for cause in evidence if cause.score > 0]
    causes.sort(key=_SCORE, reverse=True)
    return causes


Explain = Callable[[Indices, Indices, bool], Sequence[Sequence[Evidence]]]
"""A function `(rows, items, whole)` that returns the evidence for each pair of query and item.

`rows` are ascending positions in the batch. Each pair's reason comes first, and the other causes
are needed only if `whole` is true.
"""


def row_by_row(explain: Callable[[int, Indices, bool], Sequence[Sequence[Evidence]]]) -> Explain:
    """Adapt a function that explains one query's items, so that it explains a whole batch."""
    return lambda rows, items, whole: [
        causes
        for row in np.unique(rows).tolist()
        for causes in explain(row, items[rows == row], whole)
    ]


@dataclass(slots=True)
class Scores:
    """The items' scores for several shoppers, with a function that explains each score."""

    links: Links
    """Links from each query to its scored items. An item without a link is not offered."""
    explain: Explain
    impersonal: Mask | None = None
    """For each link, whether its score is independent of the shopper. Such a hit is a fallback."""
    needs_a_shopper: bool = False
    """Whether an unknown shopper should get plain best sellers instead of these scores."""
    proved: bool = False
    """Whether the scorer has already checked that its evidence is true of the shop's history."""


class Scorer(Protocol):
    def score(self, graph: Graph, batch: Batch) -> Scores: ...


class MethodScorer(Scorer, Protocol):
    """A recommendation method's scorer, which is built from the shop's data before any request.

    It must be a `@stored` dataclass, so that it can be saved with the model.
    """

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self: ...
