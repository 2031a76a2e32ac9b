"""Attribute links: join rows that share values, without comparing every pair."""

from collections.abc import Mapping

import numpy as np

from ....core.arrays import Indices
from ....core.data.layers import Attribute
from ....core.sparse.links import Links
from ....core.sparse.products import dot_products

REACH = 10
"""A row is linked to this many holders of each of its values on either side of it."""


def attribute_links(attributes: Mapping[str, Attribute], known: Links) -> dict[str, Links]:
    """By attribute, each row's similarity to some that share its values, and to `known` ones.

    Rows stand in the order of their values, so that like ones are close. A value with few holders
    links them all, and a common one links each to those beside it.
    """
    columns = [attributes[name].values for name in sorted(attributes)]
    if not columns:
        return {}
    lasts = [np.append(-1, values.indices)[values.indptr[1:]] for values in columns]
    order = np.lexsort([last * (v.degrees > 0) for last, v in zip(lasts, columns, strict=True)])
    pairs = known.with_weights(1)
    for values in columns:
        pairs += _beside(values.take(order).T, order.astype(np.int32))
    similarities = {
        name: pairs.with_weights(dot_products(attribute.values, attribute.values, pairs))
        for name, attribute in attributes.items()
    }
    return {name: links.where(links.weights > 0) for name, links in similarities.items()}


def _beside(postings: Links, order: Indices) -> Links:
    """Each pair of rows that stand within `REACH` of each other among the holders of a value."""
    value, row = postings.rows, order[postings.indices]
    steps = range(1, REACH + 1)
    same = [value[:-step] == value[step:] for step in steps]
    earlier = np.concatenate([row[:-step][same[step - 1]] for step in steps])
    later = np.concatenate([row[step:][same[step - 1]] for step in steps])
    pairs = Links.from_pairs(earlier, later, 1, (len(order), len(order)))
    return pairs + pairs.T
