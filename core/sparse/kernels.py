"""The inner loops of sparse products and of top-k selection.

They call one another, so they share a file: see `runtime/jit.py`. There is one way to select. Each
cell becomes an integer key, and a quickselect moves the k largest keys to the front. `space` is
the thread's `workspace`. Unsigned positions spare Numba its test for negative indices.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Indices, Mask, Weights
from ..runtime.jit import kernel
from .links import Arrays, Sets

Keys = NDArray[np.int64]

WHOLE = 2**31 - 1
"""As a number of links to read from a row: all of them."""
_LOW_HALF = 0xFFFFFFFF
_FEW = 400
_BLOCK = 64
_SPARE = 4
"""How many times k keys are gathered before the weaker ones are dropped."""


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
    space: Weights,
) -> Arrays:
    """Rows `start` to `stop` of `left @ right`, each cut to its k strongest supported cells."""
    indptr = np.zeros(stop - start + 1, np.int32)
    indices = np.empty((stop - start) * k, np.int32)
    weights = np.empty((stop - start) * k, np.float32)
    keys, least = np.empty(_SPARE * k + _BLOCK, np.int64), support[2]
    sums, counts = space[0, :n_columns], space[1, :n_columns]
    for row in range(start, stop if k else start):
        work = _accumulate(left, row, right, WHOLE, sums)
        if len(skip) and skip[row] >= 0:
            sums[skip[row]] = 0
        if least:
            _count(support[0], row, support[1], counts)
        # A busy row is cheaper to sweep whole than to visit link by link.
        if 2 * work > n_columns:
            n_keys = _collect_all(sums, counts, least, k, keys)
            sums[:] = counts[:] = 0
        else:
            n_keys = _collect_reached(left, row, right, WHOLE, None, space, least, k, keys)
            if least:
                _clear(support[0], row, support[1], counts)
        at = indptr[row - start]
        indptr[row - start + 1] = at + _emit(keys, n_keys, k, indices[at:], weights[at:])
    return indptr, indices[: indptr[-1]].copy(), weights[: indptr[-1]].copy()


@kernel
def best_of_product(
    left: Arrays,
    right: Arrays,
    read: int,
    least: int,
    allowed: Mask,
    barred: Sets,
    k: int,
    best: Indices,
    space: Weights,
) -> None:
    """Write into `best` the k strongest allowed columns of each row of `left @ right`.

    Only the first `read` links in a row of `right` count, and a cell needs `least` middle nodes.
    """
    sums, counts = space[0], space[1]
    keys = np.empty(_SPARE * k + 1, np.int64)
    for row in range(len(best)):
        _accumulate(left, row, right, read, sums)
        for cell in range(barred[0][row], barred[0][row + 1]):
            sums[barred[1][cell]] = 0
        if least:
            _count(left, row, right, counts)
        n_keys = _collect_reached(left, row, right, read, allowed, space, least, k, keys)
        _partition(keys, n_keys, k)
        for place in range(min(n_keys, k)):
            best[row, place] = _position(keys[place])


@kernel
def best_of_index(
    history: Arrays,
    terms: Arrays,
    postings: Arrays,
    n_terms: int,
    read: int,
    allowed: Mask,
    barred: Sets,
    k: int,
    best: Indices,
    space: Weights,
) -> None:
    """`best_of_product`, from the `n_terms` heaviest cells in each row of `history @ terms`."""
    width, no_skip, no_support = len(postings[0]) - 1, history[1][:0], (history, history, 0)
    profiles = multiply_rows(
        history, terms, width, n_terms, no_skip, no_support, 0, len(best), space
    )
    best_of_product(profiles, postings, read, 0, allowed, barred, k, best, space)


@kernel
def product_at(
    left: Arrays, right: Arrays, least: int, wanted: Sets, values: Weights, space: Weights
) -> None:
    """Write the `wanted` cells of `left @ right`, or 0 where under `least` middle nodes lead."""
    (bounds, columns), counts, sums = wanted, space[2], space[3]
    for row in range(len(bounds) - 1):
        cells = range(np.uint64(bounds[row]), np.uint64(bounds[row + 1]))
        if bounds[row] == bounds[row + 1]:
            continue
        for cell in cells:
            sums[np.uint32(columns[cell])] = counts[np.uint32(columns[cell])] = 0
        _accumulate(left, row, right, WHOLE, sums)
        for cell in cells:
            values[cell] = sums[np.uint32(columns[cell])]
        if least:
            _count(left, row, right, counts)
            for cell in cells:
                values[cell] *= counts[columns[cell]] >= least


@kernel
def profile_dots(
    history: Arrays, terms: Arrays, vectors: Arrays, wanted: Sets, dots: Weights, space: Weights
) -> None:
    """Write the dot product of each row of `history @ terms` with its `wanted` rows of vectors."""
    (indptr, indices, weights), (bounds, items), profile = vectors, wanted, space[0]
    for row in range(len(bounds) - 1):
        _accumulate(history, row, terms, WHOLE, profile)
        for pair in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            item, total = np.uint32(items[pair]), np.float32(0)
            for cell in range(np.uint64(indptr[item]), np.uint64(indptr[item + np.uint32(1)])):
                total += profile[np.uint32(indices[cell])] * weights[cell]
            dots[pair] = total
        _clear(history, row, terms, profile)


@kernel
def add_product(left: Arrays, right: Arrays, table: Weights) -> None:
    """table += left @ right"""
    for row in range(len(table)):
        _accumulate(left, row, right, WHOLE, table[row])


@kernel
def cut_rows(links: Arrays, k: int) -> Arrays:
    """The k strongest positive cells of each row."""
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
def rank_rows(links: Arrays, allowed: Mask, barred: Sets, k: int, space: Weights) -> Sets:
    """For each row, where its k highest allowed links lie in `links`, the highest first."""
    bounds, columns, weights = links
    bits, is_barred = weights.view(np.int32), space[1]
    indptr = np.zeros_like(bounds)
    cells = np.empty(min(len(columns), (len(bounds) - 1) * k), np.int32)
    for row in range(len(bounds) - 1):
        keys, n_keys = np.empty(bounds[row + 1] - bounds[row] + 1, np.int64), 0
        own = barred[1][barred[0][row] : barred[0][row + 1]]
        for column in own:
            is_barred[column] = 1
        for cell in range(bounds[row], bounds[row + 1]):
            # The bits of negative floats run the wrong way.
            keys[n_keys] = _key(bits[cell] ^ (WHOLE if bits[cell] < 0 else 0), cell)
            n_keys += allowed[columns[cell]] & (is_barred[columns[cell]] == 0)
        for column in own:
            is_barred[column] = 0
        _partition(keys, n_keys, k)
        count = min(n_keys, k)
        _sort(keys[:count])
        for place in range(count):
            cells[indptr[row] + place] = _position(keys[place])
        indptr[row + 1] = indptr[row] + count
    return indptr, cells[: indptr[-1]]


@kernel
def unite_rows(tables: Indices, space: Weights) -> Sets:
    """Each row's distinct columns in any of the tables, ascending. -1 is no column."""
    n_tables, n_rows, width = tables.shape
    indptr, columns = np.zeros(n_rows + 1, np.int32), np.empty(tables.size + 1, np.int32)
    taken = space[1]
    for row in range(n_rows):
        first = last = np.int64(indptr[row])
        for table in range(n_tables):
            for place in range(width):
                column = tables[table, row, place]
                if column >= 0:
                    columns[last] = column
                    last += taken[column] == 0
                    taken[column] = 1
        found = columns[first:last].copy()
        places = _places(found)
        for i in range(len(found)):
            columns[first + places[i]], taken[found[i]] = found[i], 0
        indptr[row + 1] = last
    return indptr, columns[: indptr[-1]]


@kernel
def _accumulate(left: Arrays, row: int, right: Arrays, read: int, sums: Weights) -> int:
    """Add one row of `left @ right` to the sums. Returns how many links that took."""
    (bounds, middles, amounts), (indptr, indices, weights), work = left, right, 0
    for link in range(bounds[row], bounds[row + 1]):
        first, amount = indptr[middles[link]], amounts[link]
        count = min(indptr[middles[link] + 1] - first, read)
        for cell in range(np.uint64(first), np.uint64(first + count)):
            sums[np.uint32(indices[cell])] += amount * weights[cell]
        work += int(count)
    return work


@kernel
def _count(left: Arrays, row: int, right: Arrays, counts: Weights) -> None:
    """Add 1 to a column's count for each middle node by which the row reaches it."""
    indptr, indices, _ = right
    for middle in left[1][left[0][row] : left[0][row + 1]]:
        for cell in range(np.uint64(indptr[middle]), np.uint64(indptr[middle + 1])):
            counts[np.uint32(indices[cell])] += np.float32(1)


@kernel
def _clear(left: Arrays, row: int, right: Arrays, cells: Weights) -> None:
    indptr, indices, _ = right
    for middle in left[1][left[0][row] : left[0][row + 1]]:
        for cell in range(np.uint64(indptr[middle]), np.uint64(indptr[middle + 1])):
            cells[np.uint32(indices[cell])] = 0


@kernel
def _collect_reached(
    left: Arrays,
    row: int,
    right: Arrays,
    read: int,
    allowed: Mask | None,
    space: Weights,
    least: int,
    k: int,
    keys: Keys,
) -> int:
    """Retrace `_accumulate`, clear what it reached, and gather keys that include the k best."""
    (indptr, indices, _), bits, counts = right, space[0].view(np.int32), space[1]
    n_keys, floor = 0, 1
    for middle in left[1][left[0][row] : left[0][row + 1]]:
        first = indptr[middle]
        for cell in range(np.uint64(first), np.uint64(min(indptr[middle + 1], first + read))):
            column = np.uint32(indices[cell])
            value, bits[column] = bits[column], 0
            if least:
                value, counts[column] = value * np.int32(counts[column] >= least), 0
            if value >= floor and (allowed is None or allowed[column]):
                keys[n_keys] = _key(value, indices[cell])
                n_keys += 1
                if n_keys == _SPARE * k:
                    n_keys, floor = k, _kth_bits(keys, n_keys, k)
    return n_keys


@kernel
def _collect_all(sums: Weights, counts: Weights, least: int, k: int, keys: Keys) -> int:
    """Gather keys that include the k best. A block with none is passed at vector speed."""
    n_keys = floor = 0
    for column in range(len(sums) if least else 0):
        sums[column] *= counts[column] >= least
    bits = sums.view(np.int32)
    for start in range(0, len(bits), _BLOCK):
        block, highest = bits[start : start + _BLOCK], np.int32(0)
        for i in range(len(block)):
            highest = max(highest, block[i])
        for i in range(len(block) if highest > floor else 0):
            keys[n_keys] = _key(block[i], start + i)
            n_keys += block[i] > floor
        if n_keys >= _SPARE * k:
            n_keys, floor = k, _kth_bits(keys, n_keys, k)
    return n_keys


@kernel
def _key(bits: int, position: int) -> int:
    """Positive floats sort like their bits, so one integer orders by weight, then by position."""
    return int((np.int64(bits) << 32) | (_LOW_HALF - np.int64(position)))


@kernel
def _position(key: int) -> int:
    return _LOW_HALF - (key & _LOW_HALF)


@kernel
def _kth_bits(keys: Keys, n_keys: int, k: int) -> int:
    """Keep the k largest keys, and give the weight that another must reach."""
    _partition(keys, n_keys, k)
    lowest = keys[0]
    for place in range(k):
        lowest = min(lowest, keys[place])
    return int(lowest >> 32)


@kernel
def _partition(keys: Keys, n_keys: int, k: int) -> None:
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
def _sort(keys: Keys) -> None:
    """The largest first: split in halves, and those in halves, until each part is one key."""
    size = 1
    while size < len(keys):
        size *= 2
    while size > 1:
        for start in range(0, len(keys), size):
            _partition(keys[start:], min(size, len(keys) - start), size // 2)
        size //= 2


@kernel
def _places(columns: Indices) -> Indices:
    """Each of these distinct columns' place in ascending order."""
    places = np.empty_like(columns)
    if len(columns) > _FEW:
        keys = np.empty(len(columns), np.int64)
        for i in range(len(columns)):
            keys[i] = _key(-columns[i], i)
        _sort(keys)
        for place in range(len(keys)):
            places[_position(keys[place])] = place
        return places
    for i in range(len(columns)):
        # Counting the lower columns takes vector instructions and no branches, so it beats a sort.
        place, column = np.int32(0), columns[i]
        for j in range(len(columns)):
            place = np.int32(place + (columns[j] < column))
        places[i] = place
    return places


@kernel
def _emit(keys: Keys, n_keys: int, k: int, indices: Indices, weights: Weights) -> int:
    """Write the k best keys out as links in column order, and return how many there are."""
    _partition(keys, n_keys, k)
    columns, bits = np.empty(min(k, n_keys), np.int32), weights.view(np.int32)
    for i in range(len(columns)):
        columns[i] = _position(keys[i])
    for i, place in enumerate(_places(columns)):
        indices[place], bits[place] = columns[i], keys[i] >> 32
    return len(columns)
