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
    """Find the sales whose buyer had earlier viewed, carted or wished for an unbought item.

    Returns positions among the entries of `graph.purchases`. Browsing without a date counts as
    earlier than every sale.
    """
    if not graph.has_browsing:
        return np.zeros(0, np.intp)
    shoppers, is_goal = graph.purchases.rows, graph.is_goal
    first_browsed = np.full(graph.purchases.n_rows, np.iinfo(np.int64).max)
    np.minimum.at(first_browsed, shoppers[~is_goal], graph.times[~is_goal])
    first = first_browsed[shoppers]
    return np.flatnonzero(is_goal & ((first < graph.times) | (first == NO_TIME)))


def share_of_views(training: Training | None) -> float:
    """Return the multiplier for the default weights of the recommenders that use views.

    The multiplier applies to a recommender for which training learned no weights. It is
    `DISPROVED_SHARE` if training had enough browsing to judge by, and `UNLEARNED_SHARE` if the
    browsing was too little or there was no training.
    """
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
