"""Item similarity: a weighted sum of the content link and of each attribute's similarity."""

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.data.layers import ProductLayer
from ...core.sparse.links import Links
from ...core.sparse.products import dot_table, link_table, spread
from ...core.sparse.top_k import top_k_product
from ..base.attribution import strongest_sources
from ..base.link_weights import LinkWeights
from ..base.query import Query
from ..base.scorer import Evidence, strongest_first

USUAL_WEIGHTS = {"author": 0.1, "series": 0.2, "category": 0.03}
OTHER_WEIGHT = 0.01
"""What an equal value of an attribute is worth, beside a content link of at most 1."""

_OWN_SENTENCE = ("author", "series", "category", "publisher", "price")
PHRASES_SHOWN = 3


def attribute_weights(products: ProductLayer, weights: LinkWeights) -> dict[str, float]:
    """The weight of each attribute that is switched on."""
    return {
        name: USUAL_WEIGHTS.get(name, OTHER_WEIGHT) * weights.attribute(name)
        for name in products.attributes
        if weights.attribute(name)
    }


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
    sources = np.array(strongest_sources(table, query, query.favour, items))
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
    phrases, evidence = shared_phrases(products, source, item), []
    for name, weight in attribute_weights(products, weights).items():
        shared = shared_value(products, name, source, item)
        score = weight * shared.score
        # Authors are read as text too. A link through little else is the author's doing.
        if name == "author" and score and sum(w not in shared.words[0] for w in phrases.words) < 2:
            score, content = score + content, 0.0
        evidence.append(shared._replace(score=score))
    return strongest_first([phrases._replace(score=content), *evidence])


def shared_phrases(products: ProductLayer, source: int, item: int) -> Evidence:
    """The heaviest phrases that two items share, with none that is part of another."""
    phrases = products.shared_phrases(source, item, PHRASES_SHOWN)
    if "author" in products.attributes:
        # An author's name is no subject, so it is left out where there is something else to say.
        author = products.attributes["author"]
        names = [author.names[value] for value in author.values.shared(source, item)]
        phrases = tuple(phrase for phrase in phrases if phrase not in names) or phrases
    return Evidence("phrases", 0.0, (source,), phrases)


def shared_value(products: ProductLayer, name: str, source: int, item: int) -> Evidence:
    """The rarest value of an attribute that two items share."""
    attribute = products.attributes[name]
    shared = attribute.values.shared(source, item)
    postings = attribute.values.T.indptr
    rarest = sorted(shared, key=lambda value: (postings[value + 1] - postings[value], -value))[:1]
    words = tuple(attribute.names[value] for value in rarest)
    if name in _OWN_SENTENCE:
        return Evidence(name, sum(shared.values()), (source,), words)
    numeric = attribute.centres is not None
    words = (name,) if numeric else tuple(f"{name} ({word})" for word in words)
    return Evidence("attribute", sum(shared.values()), (source,), words, name)
