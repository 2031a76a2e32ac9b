"""Item similarity: a weighted sum of the content link and of each attribute's similarity."""

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.data.layers import ProductLayer
from ...core.sparse.links import Links
from ...core.sparse.pairs import link_table
from ...core.sparse.products import dot_table, spread
from ...core.sparse.retrieval import InvertedIndex
from ...core.sparse.top_k import top_k_product
from ..base.graph import Graph
from ..base.link_weights import LinkWeights
from ..base.query import Query
from ..base.scorer import Evidence
from .overlap import Overlap

USUAL_WEIGHTS = {"author": 0.1, "series": 0.2, "category": 0.03}
OTHER_WEIGHT = 0.01
"""What an equal value of an attribute is worth, beside a content link of at most 1."""


def attribute_weights(products: ProductLayer, weights: LinkWeights) -> dict[str, float]:
    """The weight of each attribute that is switched on."""
    return {
        name: USUAL_WEIGHTS.get(name, OTHER_WEIGHT) * weights.attribute(name)
        for name in products.attributes
        if weights.attribute(name)
    }


def attribute_index(graph: Graph, values: Links) -> InvertedIndex:
    """An attribute's index. Thousands may share a value, so its best sellers are put first."""
    return InvertedIndex.of(values, 1 + np.log1p(graph.sales) / 20)


def alike(products: ProductLayer, sources: Links, weights: LinkWeights) -> Weights:
    """score(k) = Σ_j source(j) · (w · CW(j→k) + Σ_a w_a · sim_a(j, k))

    The result is dense, since one category can reach most of the catalogue.
    """
    scores = spread(sources * weights.content, products.links)
    for name, weight in attribute_weights(products, weights).items():
        values = products.attributes[name].values
        spread(top_k_product(sources, values, values.n_columns) * weight, values.T, scores)
    return scores


def most_alike(
    products: ProductLayer, query: Query, items: Indices, weights: LinkWeights
) -> list[int]:
    """For each item, the one of the shopper's own that adds most to `alike`, or -1.

    An item that the shopper has is its own source when nothing else leads to it.
    """
    table = weights.content * link_table(products.links, query.items, items)
    for name, weight in attribute_weights(products, weights).items():
        table += weight * dot_table(products.attributes[name].values, query.items, items)
    given = query.favour[:, None] * table * (query.items[:, None] != items)
    sources = np.append(-1, query.items)[np.vstack([np.zeros(len(items)), given]).argmax(axis=0)]
    return np.where((sources < 0) & np.isin(items, query.items), items, sources).tolist()


def why_alike(graph: Graph, source: int, item: int, weights: LinkWeights) -> list[Evidence]:
    """The terms of `alike` for one pair, strongest first."""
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
    return list(Overlap(graph, [source], [item]).causes(0, content, shared))
