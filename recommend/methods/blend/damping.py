"""Damping: lower the scores of best sellers, and of further works by an author in one list.

penalty(k) = head · fame(k) + authors · (1 for an author's fourth work, 2 for any later one)
fame(k)    = log(sales_k / sales of the 200th best seller), or 0 below that
"""

from dataclasses import dataclass

import numpy as np

from ....core.arrays import Indices, Weights
from ....core.runtime.jit import kernel
from ....core.sparse.kernels import workspace
from ....core.sparse.links import Links, Sets
from ....core.sparse.top_k import best_first, ranked_cells
from ....core.storage.serialisation import stored
from ...graph.graph import Graph

N_BEST_SELLERS = 20
N_FAMOUS, MAX_FAMOUS_SHARE = 200, 0.05
"""The top 200 sellers count as famous, or the top 5% of the sold items if that is fewer."""
MIN_FAMOUS_SALES = 10.0
"""An item needs more sales than this to count as famous."""
FREE_WORKS, MAX_AUTHOR_STEPS = 3, 2
"""An author's first 3 works in a list get no penalty, and no work gets more than 2 steps."""
DOMINANT_SHARE = 0.25
"""Skip popularity damping if the 20 best sellers have at least this share of all sales.

It is also skipped if, on average, each of the 20 reaches this share of all shoppers.
"""


@stored("head", "authors")
@dataclass(frozen=True)
class Damping:
    """How much to lower the scores of best sellers and repeated authors, to vary a list."""

    head: float
    """The penalty for each unit of fame (see `fame_of`), which holds back best sellers."""
    authors: float
    """The penalty for an author's fourth work in a list. Later works get twice as much."""

    @staticmethod
    def fixed(graph: Graph) -> "Damping":
        """Return the default score penalties for best sellers and for repeated authors.

        They are used if the shop has too little history to tune them.
        """
        items, share = best_sellers(graph)
        n_shoppers = np.count_nonzero(graph.goal_links.degrees)
        reach = graph.sales[items].sum() / N_BEST_SELLERS / max(n_shoppers, 1)
        return Damping(0.25 if max(share, reach) < DOMINANT_SHARE else 0.0, 0.4)

    def penalties(self, graph: Graph, fame: Weights, scores: Links) -> Weights:
        """Return how much to subtract from each score, for best sellers and for repeated authors.

        `scores` is a sparse shopper-by-item matrix. `fame` says how much of a best seller each item
        is.
        """
        penalties: Weights = fame.take(scores.indices) * float(self.head)
        if self.authors and (column := graph.products.attributes.get("author")):
            authors, works = column.values, graph.products.work_index
            damped = Links(
                scores.indptr, scores.indices, scores.weights - penalties, scores.n_columns
            )
            order = ranked_cells(damped, scores.n_links, graph.items.available)
            space = workspace(max(authors.shape))
            _add_repeats(
                order, scores.indices, authors.arrays[:2], works, self.authors, penalties, space
            )
        return penalties


def fame_of(graph: Graph) -> Weights:
    """Measure how much of a best seller each item is: log(its sales / the 200th best seller's).

    An item that sold less gets 0. A small shop compares with an item nearer the top than the 200th.
    """
    count = np.clip(MAX_FAMOUS_SHARE * np.count_nonzero(graph.sales), N_BEST_SELLERS + 1, N_FAMOUS)
    floor = max(
        graph.sales[best_first(graph.sales, int(count))].min(initial=np.inf), MIN_FAMOUS_SALES
    )
    return np.log(np.maximum(graph.sales / floor, 1)).astype(np.float32)


def best_sellers(graph: Graph) -> tuple[Indices, float]:
    """Return the 20 best-selling items, and their combined share of all sales."""
    items = best_first(graph.sales, N_BEST_SELLERS)
    return items, float(graph.sales[items].sum() / (graph.sales.sum() or 1))


@kernel
def _add_repeats(
    order: Sets,
    items: Indices,
    authors: Sets,
    works: Indices,
    step: float,
    penalties: Weights,
    space: Weights,
) -> None:
    """Add to `penalties`, in place, a penalty for each book whose author fills too much of a list.

    Goes down each shopper's ranking, counting each author's books. The fourth book costs `step`,
    and each later book twice that. `works` gives the editions of a book one number, so that they
    count once.
    """
    (indptr, names), counts, place_of_work = authors, space[0], space[1]
    for row in range(len(order[0]) - 1):
        cells = order[1][order[0][row] : order[0][row + 1]]
        for cell in cells:
            item = items[cell]
            work = works[item]
            if not place_of_work[work]:
                place = np.float32(1)
                for link in range(indptr[item], indptr[item + 1]):
                    counts[names[link]] += 1
                    place = max(place, counts[names[link]])
                place_of_work[work] = place
            penalties[cell] += step * min(
                max(place_of_work[work] - FREE_WORKS, 0), MAX_AUTHOR_STEPS
            )
        for cell in cells:
            item = items[cell]
            place_of_work[works[item]] = 0
            for link in range(indptr[item], indptr[item + 1]):
                counts[names[link]] = 0
