"""The key phrases that two items share, heaviest first."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Indices, Weights
from ..runtime.jit import kernel
from ..sparse.links import Arrays
from .layers import ProductLayer

_TRIED_FOR_EACH = 4


def shared_descriptors(
    layer: ProductLayer,
    ones: Indices,
    others: Indices,
    most: int,
    share: float = 0.15,
    matters: float = 0.0,
) -> list[list[int]]:
    """For each pair of items, its heaviest shared phrases, with none that is part of another.

    One with less than `share` of the first's weight is likely chance, and is left out. So is
    filler, if the items share anything else, and a phrase that in either item has less than
    `matters` times the length of that item's vector of weights.
    """
    keys = layer.descriptor_keys
    utf8 = keys.utf8.view()
    utf8.flags.writeable = False  # Built and loaded texts then share one compiled kernel.
    phrases = layer.descriptors.arrays, layer.descriptor_keyness, utf8, keys.offsets
    table = _heaviest(*phrases, ones, others, most, float(share), float(matters))
    return [row[: row.index(-1)] for row in table.tolist()]


def shared_phrases(
    layer: ProductLayer, one: int, other: int, most: int, share: float = 0.15
) -> tuple[str, ...]:
    """`shared_descriptors` for one pair, as the shop spells them."""
    ones, others = np.array([[one], [other]], np.int32)
    [descriptors] = shared_descriptors(layer, ones, others, most, share)
    return tuple(layer.descriptor_names[descriptor] for descriptor in descriptors)


@kernel
def _heaviest(
    descriptors: Arrays,
    keyness: Weights,
    utf8: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    ones: Indices,
    others: Indices,
    most: int,
    share: float,
    matters: float,
) -> Indices:
    """A row of descriptors for each pair, ended by -1."""
    indptr, phrases, weights = descriptors
    table = np.full((len(ones), most + 1), -1, np.int32)
    for pair in range(len(ones)):
        first, stop = indptr[ones[pair]], indptr[ones[pair] + 1]
        products, theirs, has_subject = np.zeros(stop - first + 1), indptr[others[pair]], False
        our_least = matters * _length(weights[first:stop])
        their_least = matters * _length(weights[theirs : indptr[others[pair] + 1]])
        for cell in range(first, stop):
            while theirs < indptr[others[pair] + 1] and phrases[theirs] <= phrases[cell]:
                both = weights[cell] >= our_least and weights[theirs] >= their_least
                if both and phrases[theirs] == phrases[cell]:
                    products[cell - first] = np.float64(weights[cell]) * weights[theirs]
                    has_subject |= keyness[phrases[cell]] > 0
                theirs += 1
        for cell in range(first, stop if has_subject else first):
            products[cell - first] *= keyness[phrases[cell]] > 0
        kept, n_kept, least = table[pair], 0, 0.0
        for _ in range(_TRIED_FOR_EACH * most):
            best = 0
            for place in range(len(products)):
                best = place if products[place] > products[best] else best
            least = max(least, share * products[best])
            if products[best] == 0 or products[best] < least:
                break
            products[best] = 0
            n_kept = _keep(np.int32(phrases[first + best]), kept, n_kept, utf8, offsets)
        kept[n_kept:] = -1
    return table


@kernel
def _length(weights: Weights) -> float:
    squares = 0.0
    for weight in weights:
        squares += weight * weight
    return squares**0.5


@kernel
def _keep(
    phrase: np.int32,
    kept: Indices,
    n_kept: int,
    utf8: NDArray[np.uint8],
    offsets: NDArray[np.int64],
) -> int:
    """Add a phrase in place of its own pieces, if it is new and there is room."""
    for other in kept[:n_kept]:
        if _is_part(phrase, other, utf8, offsets):
            return n_kept
    count = 0
    for other in kept[:n_kept]:
        kept[count] = other
        count += not _is_part(other, phrase, utf8, offsets)
    kept[count] = phrase
    return min(count + 1, len(kept) - 1)


@kernel
def _is_part(
    part: np.int32, whole: np.int32, utf8: NDArray[np.uint8], offsets: NDArray[np.int64]
) -> bool:
    size = offsets[part + 1] - offsets[part]
    for start in range(offsets[whole], offsets[whole + 1] - size + 1):
        matched = 0
        while matched < size and utf8[start + matched] == utf8[offsets[part] + matched]:
            matched += 1
        if matched == size:
            return True
    return False
