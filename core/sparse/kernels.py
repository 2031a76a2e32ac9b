"""The inner loops of sparse products and of top-k selection.

They call one another, so they share a file: see `runtime/jit.py`. There is one way to select. Each
positive cell becomes an integer key, and a quickselect moves the k largest keys to the front.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Indices, Mask, Weights
from ..runtime.jit import kernel
from .links import Arrays

_LOW_HALF = 0xFFFFFFFF
_FEW = 512
_BLOCK = 64


@kernel
def multiply_rows(
    left: Arrays,
    right: Arrays,
    n_columns: int,
    k: int,
    skip: Indices,
    support: tuple[Arrays, Arrays, int],
    start: int,
    stop: int,
) -> Arrays:
    """Rows `start` to `stop` of `left @ right`, each cut to its k strongest supported cells."""
    left_indptr, left_indices, left_weights = left
    right_indptr = right[0]
    indptr = np.zeros(stop - start + 1, np.int32)
    indices = np.empty((stop - start) * k, np.int32)
    weights = np.empty((stop - start) * k, np.float32)
    sums = np.zeros(n_columns, np.float32)
    bits = sums.view(np.int32)
    touched = np.empty(n_columns + 1, np.uint32)
    keys = np.empty(n_columns + 1, np.int64)
    everything = np.ones(n_columns, np.bool_)
    least = support[2]
    counts = np.zeros(n_columns if least else 0, np.int32)
    for row in range(start, stop):
        middles = left_indices[left_indptr[row] : left_indptr[row + 1]]
        amounts = left_weights[left_indptr[row] : left_indptr[row + 1]]
        work = 0
        for middle in middles:
            work += right_indptr[middle + 1] - right_indptr[middle]
        # A busy row is cheaper to sweep whole than to track cell by cell.
        sweep = 2 * work > n_columns
        n_touched = 0
        if sweep:
            _accumulate(middles, amounts, right, sums)
        else:
            n_touched = _accumulate_tracked(middles, amounts, right, sums, touched)
        if skip[row] >= 0:
            sums[skip[row]] = 0
        if least:
            voters = _row(support[0], row)
            _count(voters, support[1], counts, 1)
            if sweep:
                for column in range(n_columns):
                    sums[column] *= counts[column] >= least
                counts[:] = 0
            else:
                for column in touched[:n_touched]:
                    sums[column] *= counts[column] >= least
                _count(voters, support[1], counts, -1)
        if sweep:
            n_keys, _ = _collect_all(bits, everything, k, keys)
            bits[:] = 0
        else:
            n_keys = _collect_touched(bits, touched[:n_touched], keys)
        at = indptr[row - start]
        indptr[row - start + 1] = at + _emit(keys, n_keys, k, indices[at:], weights[at:])
    return indptr, indices[: indptr[-1]].copy(), weights[: indptr[-1]].copy()


@kernel
def add_product(left: Arrays, right: Arrays, least: int, table: Weights) -> None:
    """table += left @ right, in the cells that `least` middle nodes lead to"""
    indptr, _, amounts = left
    size = table.shape[1] if least > 1 else 0
    sums, counts = np.zeros(size, np.float32), np.zeros(size, np.int32)
    touched = np.empty(size + 1, np.uint32)
    for row in range(len(table)):
        middles, own = _row(left, row), amounts[indptr[row] : indptr[row + 1]]
        if least <= 1:
            _accumulate(middles, own, right, table[row])
            continue
        n_touched = _accumulate_tracked(middles, own, right, sums, touched)
        _count(middles, right, counts, 1)
        for column in touched[:n_touched]:
            table[row, column] += sums[column] * (counts[column] >= least)
            sums[column] = 0
        _count(middles, right, counts, -1)


@kernel
def supported_links(links: Arrays, n_columns: int, left: Arrays, right: Arrays, least: int) -> Mask:
    indptr, indices, _ = links
    supported, counts = np.ones(len(indices), np.bool_), np.zeros(n_columns, np.int32)
    for row in range(len(indptr) - 1 if least else 0):
        if indptr[row] < indptr[row + 1]:
            _count(_row(left, row), right, counts, 1)
            for cell in range(indptr[row], indptr[row + 1]):
                supported[cell] = counts[indices[cell]] >= least
            _count(_row(left, row), right, counts, -1)
    return supported


@kernel
def cut_rows(links: Arrays, k: int) -> Arrays:
    """The k strongest cells of each sparse row."""
    old_indptr, old_indices, old_weights = links
    bits = old_weights.view(np.int32)
    indptr = np.zeros_like(old_indptr)
    size = min(len(old_indices), (len(indptr) - 1) * k)
    indices, weights = np.empty(size, np.int32), np.empty(size, np.float32)
    for row in range(len(indptr) - 1):
        keys = np.empty(old_indptr[row + 1] - old_indptr[row] + 1, np.int64)
        n_keys = 0
        for cell in range(old_indptr[row], old_indptr[row + 1]):
            keys[n_keys] = _key(bits[cell], old_indices[cell])
            n_keys += bits[cell] > 0
        at = indptr[row]
        indptr[row + 1] = at + _emit(keys, n_keys, k, indices[at:], weights[at:])
    return indptr, indices[: indptr[-1]].copy(), weights[: indptr[-1]].copy()


@kernel
def cut_dense_rows(table: Weights, allowed: Mask, ks: Indices) -> tuple[Arrays, Weights]:
    """The `ks[row]` strongest allowed cells of each dense row, and each row's highest value."""
    indptr = np.zeros(len(table) + 1, np.int32)
    indices, weights = np.empty(ks.sum(), np.int32), np.empty(ks.sum(), np.float32)
    peaks = np.zeros(len(table), np.int32)
    keys = np.empty(table.shape[1] + 1, np.int64)
    for row in range(len(table)):
        n_keys, k, at = 0, int(ks[row]), indptr[row]
        if k:
            n_keys, peaks[row] = _collect_all(table[row].view(np.int32), allowed, k, keys)
        indptr[row + 1] = at + _emit(keys, n_keys, k, indices[at:], weights[at:])
    return (indptr, indices[: indptr[-1]], weights[: indptr[-1]]), peaks.view(np.float32)


@kernel
def _row(links: Arrays, row: int) -> Indices:
    return links[1][links[0][row] : links[0][row + 1]]


@kernel
def _count(middles: Indices, right: Arrays, counts: Indices, step: int) -> None:
    """Add `step` to each column's count for each of these rows that links to it."""
    indptr, indices, _ = right
    for middle in middles:
        for cell in range(np.uint64(indptr[middle]), np.uint64(indptr[middle + 1])):
            counts[np.uint32(indices[cell])] += step


@kernel
def _accumulate(middles: Indices, amounts: Weights, right: Arrays, sums: Weights) -> None:
    indptr, indices, weights = right
    for i in range(len(middles)):
        amount = amounts[i]
        # Unsigned positions spare Numba its test for negative indices.
        for cell in range(np.uint64(indptr[middles[i]]), np.uint64(indptr[middles[i] + 1])):
            sums[np.uint32(indices[cell])] += amount * weights[cell]


@kernel
def _accumulate_tracked(
    middles: Indices, amounts: Weights, right: Arrays, sums: Weights, touched: NDArray[np.uint32]
) -> int:
    indptr, indices, weights = right
    n_touched = np.uint64(0)
    for i in range(len(middles)):
        amount = amounts[i]
        for cell in range(np.uint64(indptr[middles[i]]), np.uint64(indptr[middles[i] + 1])):
            column = np.uint32(indices[cell])
            before = sums[column]
            sums[column] = before + amount * weights[cell]
            touched[n_touched] = column
            n_touched += np.uint64((before == 0) & (sums[column] != 0))
    return int(np.int64(n_touched))


@kernel
def _key(bits: int, column: int) -> int:
    """Positive floats sort like their bits, so one integer orders by weight, then by column."""
    return int((np.int64(bits) << 32) | (_LOW_HALF - np.int64(column)))


@kernel
def _collect_touched(bits: Indices, touched: NDArray[np.uint32], keys: NDArray[np.int64]) -> int:
    n_keys = 0
    for i in range(len(touched)):
        column = int(touched[i])
        keys[n_keys] = _key(bits[column], column)
        n_keys += bits[column] > 0
        bits[column] = 0
    return n_keys


@kernel
def _collect_all(bits: Indices, allowed: Mask, k: int, keys: NDArray[np.int64]) -> tuple[int, int]:
    """Gather keys that include the k best allowed. Returns their number, and the highest bits.

    A block with nothing above the k-th best so far is passed over at the speed of vector code.
    """
    n_keys = floor = peak = 0
    for start in range(0, len(bits), _BLOCK):
        block = bits[start : start + _BLOCK]
        highest = np.int32(0)
        for i in range(len(block)):
            highest = max(highest, block[i])
        peak = max(peak, highest)
        if highest <= floor:
            continue
        for column in range(start, start + len(block)):
            if bits[column] > floor and allowed[column]:
                keys[n_keys] = _key(bits[column], column)
                n_keys += 1
                if n_keys == 2 * k:
                    _partition(keys, n_keys, k)
                    n_keys, floor = k, keys[:k].min() >> 32
    return n_keys, int(peak)


@kernel
def _partition(keys: NDArray[np.int64], n_keys: int, k: int) -> None:
    """Move the k largest of these distinct keys to the front: quickselect without branches."""
    low, high = 0, n_keys
    while low < k < high:
        first, middle, last = keys[low], keys[(low + high) // 2], keys[high - 1]
        pivot = max(min(first, middle), min(max(first, middle), last))
        if high - low == 2:
            pivot = max(first, last)
        split = np.uint64(low)
        for position in range(np.uint64(low), np.uint64(high)):
            key = keys[position]
            keys[position] = keys[split]
            keys[split] = key
            split += np.uint64(key >= pivot)
        if np.int64(split) > k:
            high = np.int64(split)
        else:
            low = np.int64(split)


@kernel
def _emit(keys: NDArray[np.int64], n_keys: int, k: int, indices: Indices, weights: Weights) -> int:
    """Write the k best keys out as links in column order, and return how many there are."""
    _partition(keys, n_keys, k)
    count, bits = min(k, n_keys), weights.view(np.int32)
    columns = np.empty(count, np.int32)
    for i in range(count):
        columns[i] = _LOW_HALF - (keys[i] & _LOW_HALF)
    if count > _FEW:
        for place, i in enumerate(np.argsort(columns)):
            indices[place], bits[place] = columns[i], keys[i] >> 32
        return count
    for i in range(count):
        # Counting the lower columns takes vector instructions and no branches, so it beats a sort.
        place, column = np.int32(0), columns[i]
        for j in range(count):
            place = np.int32(place + (columns[j] < column))
        indices[place], bits[place] = column, keys[i] >> 32
    return count
