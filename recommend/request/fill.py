"""Fill: best sellers, for a list that the scores leave short."""

from collections.abc import Iterator

from ...core.arrays import Indices
from ...core.sparse.allowed import Allowed
from ...core.sparse.links import sets_of
from ..methods.popular import Popular
from .entry import Entry
from .ranking import GROWTH


def fillers(
    best_sellers: Popular, allowed: Allowed, barred: Indices, count: int
) -> Iterator[Entry]:
    """Every item that may be offered, by its sales. They are fetched `count` at first."""
    given = 0
    while True:
        count = min(count, len(allowed.mask) + 1)
        for item in best_sellers.best(allowed, sets_of([barred]), count)[0, given:].tolist():
            if item < 0:
                return
            yield Entry(item, 0.0, True, [best_sellers.evidence(item, 0.0)])
        given, count = count, GROWTH * count
