"""Item similarity: a weighted sum of the content link and of each attribute's similarity."""

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.data.layers import ProductLayer
from ...core.sparse.links import Links
from ...core.sparse.pairs import link_table
from ...core.sparse.products import dot_table, spread
from ...core.sparse.retrieval import InvertedIndex
from ...core.sparse.top_k import top_k_product
from ..graph.graph import Graph
from ..scoring.link_weights import LinkWeights
from ..scoring.query import Query
from ..scoring.scorer import Evidence
from .overlap import Overlap

USUAL_WEIGHTS = {"author": 0.1, "series": 0.2, "category": 0.03}
"""The default weight of a shared attribute value. A content link weighs at most 1."""
OTHER_WEIGHT = 0.01
"""The default weight of any attribute that is not in `USUAL_WEIGHTS`."""


def attribute_weights(products: ProductLayer, weights: LinkWeights) -> dict[str, float]:
    """Return how much each item attribute, such as author, counts in the similarity of two items.

    The request's `weights` multiply the defaults. An attribute that they set to 0 is omitted.
    """
    return {
        name: USUAL_WEIGHTS.get(name, OTHER_WEIGHT) * weights.attribute(name)
        for name in products.attributes
        if weights.attribute(name)
    }


def attribute_index(graph: Graph, values: Links) -> InvertedIndex:
    """Build the inverted index from an attribute's values to the items that have them.

    Thousands of items may share a value, so best sellers are moved to the front of each list.
    """
    return InvertedIndex.of(values, 1 + np.log1p(graph.sales) / 20)


def alike(products: ProductLayer, sources: Links, weights: LinkWeights) -> Weights:
    """Score every item by its similarity, in text and attributes, to the items in `sources`.

    score(k) = Σ_j source(j) · (w · CW(j→k) + Σ_a w_a · sim_a(j, k))

    CW (cluster weight) is the precomputed similarity of two items' key phrases, and a runs over the
    attributes. The result is a dense array with a row for each row of `sources`, because one
    category can cover most of the catalogue.
    """
    scores = spread(sources * weights.content, products.links)
    for name, weight in attribute_weights(products, weights).items():
        values = products.attributes[name].values
        spread(top_k_product(sources, values, values.n_columns) * weight, values.T, scores)
    return scores


def most_alike(
    products: ProductLayer, query: Query, items: Indices, weights: LinkWeights
) -> list[int]:
    """Return, for each of `items`, the shopper's item that adds most to its similarity score.

    If no other item adds anything, the result is the item itself if the shopper has it, or else -1.
    """
    table = weights.content * link_table(products.links, query.items, items)
    for name, weight in attribute_weights(products, weights).items():
        table += weight * dot_table(products.attributes[name].values, query.items, items)
    given = query.favour[:, None] * table * (query.items[:, None] != items)
    # A first row of zeros, which stands for -1, wins wherever no item adds anything.
    best_rows = np.vstack([np.zeros(len(items)), given]).argmax(axis=0)
    sources = np.append(-1, query.items)[best_rows]
    return np.where((sources < 0) & np.isin(items, query.items), items, sources).tolist()


def why_alike(graph: Graph, source: int, item: int, weights: LinkWeights) -> list[Evidence]:
    """Return the evidence that two items are similar, such as a shared author, strongest first."""
    if source < 0:
        return []
    if source == item:
        return [Evidence("own", 1.0)]
    products = graph.products
    neighbours, strengths = products.links.row(source)
    content = weights.content * float(strengths[neighbours == item].sum())
    shared = {
        name: weight * sum(products.attributes[name].values.shared(source, item).values())
        for name, weight in attribute_weights(products, weights).items()
    }
    return Overlap(graph, [source], [item]).causes(0, content, shared)
