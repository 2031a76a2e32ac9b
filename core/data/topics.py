"""Find the key phrases that two items share, to explain why the items are similar."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Indices, Weights
from ..runtime.jit import kernel
from ..sparse.links import Arrays
from .layers import ProductLayer

MIN_SHARE = 0.15
_CANDIDATES_PER_PHRASE = 4
"""How many shared phrases are examined for each one wanted, since many are parts of others."""


def shared_descriptors(
    layer: ProductLayer,
    ones: Indices,
    others: Indices,
    most: int,
    share: float = MIN_SHARE,
    matters: float = 0.0,
) -> list[list[int]]:
    """Return the positions of the key phrases that each pair of items shares, heaviest first.

    A shared phrase weighs the product of its weights in the two items. A phrase that is part of
    another listed phrase is left out. Filler, such as 一個, is left out if the items share any
    other phrase.

    Args:
        layer: The product layer, which holds each item's weighted key phrases (descriptors).
        ones: The first item of each pair.
        others: The second item of each pair.
        most: The most phrases for one pair.
        share: Leave out a phrase with less than this share of the heaviest phrase's weight,
            because the items probably share it by chance.
        matters: Leave out a phrase whose weight in either item is less than this share of the
            Euclidean length of that item's weights.
    """
    rows = heaviest_shared(layer, ones, others, most, share, matters)
    return [without_parts(layer, row, most) for row in rows]


def heaviest_shared(
    layer: ProductLayer, ones: Indices, others: Indices, most: int, share: float, matters: float
) -> list[list[int]]:
    """List the positions of the key phrases that each pair of items shares, highest weight first.

    A shared phrase's weight is the product of its weights in the two items. A list may hold both a
    phrase and a part of that phrase, such as 机器学习 and 学习. Filler, such as 一個, is left out
    if the items share any other phrase.

    Args:
        layer: The product layer, which holds each item's weighted key phrases.
        ones: The first item of each pair.
        others: The second item of each pair.
        most: How many phrases the caller wants for a pair. Up to four times as many are
            listed, so that enough remain after the caller removes the parts of longer phrases.
        share: Leave out a phrase with less than this fraction of the pair's highest weight.
        matters: Leave out a phrase whose weight in either item is less than this fraction of
            the Euclidean length of that item's weights.
    """
    table = _heaviest_shared(
        layer.descriptors.arrays,
        layer.descriptor_keyness,
        ones,
        others,
        _CANDIDATES_PER_PHRASE * most,
        float(share),
        float(matters),
    )
    return [row[: row.index(-1)] for row in table.tolist()]


def shared_phrases(
    layer: ProductLayer, one: int, other: int, most: int, share: float = MIN_SHARE
) -> tuple[str, ...]:
    """Return up to `most` key phrases that two items share, heaviest first, in the shop's spelling.

    A phrase with less than `share` of the heaviest phrase's weight is left out.
    """
    ones, others = np.array([one], np.int32), np.array([other], np.int32)
    [descriptors] = shared_descriptors(layer, ones, others, most, share)
    return tuple(layer.descriptor_names[descriptor] for descriptor in descriptors)


def without_parts(layer: ProductLayer, descriptors: list[int], most: int) -> list[int]:
    """Return up to `most` of the given phrases, in order, so that none is a substring of another.

    A later phrase replaces the earlier phrases that it contains.
    """
    if len(descriptors) < 2:
        return descriptors
    kept: dict[str, int] = {}
    for descriptor in descriptors:
        key = layer.descriptor_key(descriptor)
        if key in "\n".join(kept):
            continue
        for earlier in [*kept]:
            if earlier in key:
                del kept[earlier]
        if len(kept) < most:
            kept[key] = descriptor
    return list(kept.values())


@kernel
def _heaviest_shared(
    descriptors: Arrays,
    keyness: Weights,
    ones: Indices,
    others: Indices,
    most: int,
    share: float,
    matters: float,
) -> Indices:
    """Return a table of the key phrases that each pair `ones[i]`, `others[i]` of items shares.

    Each row lists up to `most` phrase positions, highest weight first, and is padded with -1.
    `descriptors` is the item-by-phrase matrix of weights. A shared phrase's weight is the product
    of its weights in the two items. Filler (a phrase whose `keyness` score is 0) is left out if the
    pair shares any other phrase.

    A phrase needs at least `share` times the pair's highest weight. In each item, the phrase also
    needs at least `matters` times the Euclidean length of that item's weights.
    """
    table = np.full((len(ones), most + 1), -1, np.int32)
    for pair in range(len(ones)):
        phrases, weights = _shared(descriptors, ones[pair], others[pair], matters)
        is_subject = keyness[phrases] > 0
        if is_subject.any():
            weights *= is_subject
        least = share * weights.max() if len(weights) else 0.0
        for place in range(min(most, len(phrases))):
            best = weights.argmax()
            if weights[best] == 0 or weights[best] < least:
                break
            table[pair, place] = phrases[best]
            weights[best] = 0
    return table


@kernel
def _shared(
    descriptors: Arrays, one: np.int32, other: np.int32, matters: float
) -> tuple[Indices, NDArray[np.float64]]:
    """Return the phrases that two items share, and the product of each phrase's two weights.

    A phrase counts only if, in both items, its weight is at least `matters` times the Euclidean
    length of the item's weights.
    """
    indptr, phrases, weights = descriptors
    start, stop = indptr[one], indptr[one + 1]
    other_cell, other_stop = indptr[other], indptr[other + 1]
    least = matters * _euclidean_length(weights[start:stop])
    other_least = matters * _euclidean_length(weights[other_cell:other_stop])
    shared, products = np.empty(stop - start, np.int32), np.empty(stop - start, np.float64)
    n_shared = 0
    # Each item's phrases are sorted, so one pass over both items finds every shared phrase.
    for cell in range(start, stop):
        while other_cell < other_stop and phrases[other_cell] < phrases[cell]:
            other_cell += 1
        is_shared = other_cell < other_stop and phrases[other_cell] == phrases[cell]
        if is_shared and weights[cell] >= least and weights[other_cell] >= other_least:
            shared[n_shared] = phrases[cell]
            products[n_shared] = np.float64(weights[cell]) * weights[other_cell]
            n_shared += 1
    return shared[:n_shared], products[:n_shared]


@kernel
def _euclidean_length(weights: Weights) -> float:
    squares = 0.0
    for weight in weights:
        squares += weight * weight
    return squares**0.5
