"""Decide when a shop has sent enough browsing for the ranker to learn what browsing is worth.

Many shops build their first model from orders, and begin to send views afterwards.
"""

import numpy as np
from numpy.typing import NDArray

from .....core.arrays import NO_TIME
from ....graph.graph import Graph
from ..linear_ranker import DISPROVED_SHARE, UNLEARNED_SHARE, Training

MIN_EVIDENCE, AMPLE_EVIDENCE = 200, 4000
"""The numbers of sales after browsing at which learning starts, and after which it is settled."""


def sales_after_browsing(graph: Graph) -> NDArray[np.intp]:
    """Return the links in `graph.purchases` of the sales whose buyer had browsed before.

    Browsing without a date counts as the earliest.
    """
    if not graph.has_browsing:
        return np.zeros(0, np.intp)
    shoppers, is_goal = graph.purchases.rows, graph.is_goal
    first_browsed = np.full(graph.purchases.n_rows, np.iinfo(np.int64).max)
    np.minimum.at(first_browsed, shoppers[~is_goal], graph.times[~is_goal])
    first = first_browsed[shoppers]
    return np.flatnonzero(is_goal & ((first < graph.times) | (first == NO_TIME)))


def share_of_views(training: Training | None) -> float:
    """Return the share of its default weight for a signal from views that training left out."""
    has_tried_browsing = training is not None and training.browsing_evidence >= MIN_EVIDENCE
    return DISPROVED_SHARE if has_tried_browsing else UNLEARNED_SHARE


def is_outdated(training: Training, graph: Graph) -> bool:
    """Return whether the ranker should be trained again, because there is more browsing to learn.

    That is so once the purchases that followed a view or a cart have doubled in number.
    """
    before = training.browsing_evidence
    if before < 0:
        return True
    if before >= AMPLE_EVIDENCE:
        return False
    return len(sales_after_browsing(graph)) >= max(2 * before, MIN_EVIDENCE)
