"""Item similarity: a weighted sum of the content link and of each attribute's similarity."""

from collections.abc import Iterator, Mapping

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.data.layers import ProductLayer
from ...core.sparse.links import Links
from ...core.sparse.products import dot_table, link_table, spread
from ...core.sparse.retrieval import InvertedIndex
from ...core.sparse.top_k import top_k_product
from ..base.graph import Graph
from ..base.link_weights import LinkWeights
from ..base.query import Query
from ..base.scorer import Evidence
from .topics import Words, shared_topics

USUAL_WEIGHTS = {"author": 0.1, "series": 0.2, "category": 0.03}
OTHER_WEIGHT = 0.01
"""What an equal value of an attribute is worth, beside a content link of at most 1."""

_OWN_SENTENCE = ("author", "series", "category", "publisher", "price")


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


def why_alike(
    products: ProductLayer, source: int, item: int, weights: LinkWeights
) -> list[Evidence]:
    """The terms of `alike` for one pair, strongest first."""
    if source < 0:
        return []
    if source == item:
        return [Evidence("own", 1.0)]
    neighbours, strengths = products.links.row(source)
    content = weights.content * float(strengths[neighbours == item].sum())
    shared = {
        name: weight * sum(products.attributes[name].values.shared(source, item).values())
        for name, weight in attribute_weights(products, weights).items()
    }
    [topics] = shared_topics(products, [source], [item])
    return list(causes_of(products, source, item, content, shared, topics))


def causes_of(
    products: ProductLayer,
    source: int,
    item: int,
    content: float,
    shared: Mapping[str, float],
    topics: Words,
) -> Iterator[Evidence]:
    """A pair's content link and attributes' terms, strongest first, put into words on demand."""
    terms: dict[str | None, float] = {None: content, **shared}
    if content and shared.get("author"):
        # Authors are read as text too. A link through little else is the author's doing.
        author = shared_value(products, "author", source, item).words[0]
        if sum(topic not in author for topic in topics) < 2:
            terms |= {None: 0.0, "author": shared["author"] + content}
    for name in sorted(terms, key=terms.__getitem__, reverse=True):
        if terms[name] <= 0:
            return
        if name is None:
            yield Evidence("phrases", terms[name], (source,), topics)
        else:
            yield shared_value(products, name, source, item, terms[name])


def shared_value(
    products: ProductLayer, name: str, source: int, item: int, score: float = 0.0
) -> Evidence:
    """The rarest value of an attribute that two items share."""
    attribute = products.attributes[name]
    shared, bounds = attribute.values.common(source, item), attribute.values.T.indptr.item
    if len(shared) > 1:
        shared = [min(shared, key=lambda value: (bounds(value + 1) - bounds(value), -value))]
    words = tuple([attribute.names[value] for value in shared])
    if name in _OWN_SENTENCE:
        return Evidence(name, score, (source,), words)
    numeric = attribute.centres is not None
    words = (name,) if numeric else tuple(f"{name} ({word})" for word in words)
    return Evidence("attribute", score, (source,), words, name)
