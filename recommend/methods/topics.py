"""Topics: the key phrases that a reason names for two items."""

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices
from ...core.data.layers import ProductLayer
from ...core.runtime.jit import kernel
from ...core.sparse.links import Arrays

SHOWN = 3
_TRIED = 4 * SHOWN
_LEAST_SHARE = 0.15


def shared_topics(products: ProductLayer, ones: Indices, others: Indices) -> Indices:
    """`ProductLayer.shared_phrases` for many pairs: a row of descriptors for each, then -1."""
    keys = products.descriptor_keys
    utf8 = keys.utf8.view()
    utf8.flags.writeable = False  # Built and loaded texts then share one compiled kernel.
    return _heaviest(products.descriptors.arrays, utf8, keys.offsets, ones, others)


@kernel
def _heaviest(
    descriptors: Arrays,
    utf8: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    ones: Indices,
    others: Indices,
) -> Indices:
    """For each pair, its heaviest shared phrases, with none that is part of another, then -1."""
    indptr, phrases, weights = descriptors
    table = np.full((len(ones), SHOWN + 1), -1, np.int32)
    for pair in range(len(ones)):
        first, stop = indptr[ones[pair]], indptr[ones[pair] + 1]
        products, theirs = np.zeros(stop - first + 1), indptr[others[pair]]
        for cell in range(first, stop):
            while theirs < indptr[others[pair] + 1] and phrases[theirs] <= phrases[cell]:
                if phrases[theirs] == phrases[cell]:
                    products[cell - first] = np.float64(weights[cell]) * weights[theirs]
                theirs += 1
        kept, n_kept, least = table[pair], 0, 0.0
        for _ in range(_TRIED):
            best = 0
            for place in range(len(products)):
                best = place if products[place] > products[best] else best
            least = max(least, _LEAST_SHARE * products[best])
            if products[best] == 0 or products[best] < least:
                break
            products[best] = 0
            n_kept = _keep(np.int32(phrases[first + best]), kept, n_kept, utf8, offsets)
        kept[n_kept:] = -1
    return table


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
    return min(count + 1, SHOWN)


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
