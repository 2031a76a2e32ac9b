"""The Numba inner loops of sparse products and top-k selection, and their scratch memory.

The kernels call one another, so they must share a file (see `runtime/jit.py`).

Every top-k selection works the same way. Each cell's weight and position are packed into one
integer key, and a quickselect moves the k largest keys to the front.

A `space` argument is the array that `workspace` returns. In `left @ right`, a "middle node" is a
column of `left` and so a row of `right`. Indices are cast to unsigned types so that Numba skips its
check for negative indices. A constant that is passed to another kernel is cast to `np.int64`, or
Numba would compile a second copy of that kernel for the constant.
"""

from threading import local

import numpy as np
from numpy.typing import NDArray

from ..arrays import Indices, Mask, Weights
from ..runtime.jit import kernel, prefetch
from .links import Arrays, Sets

Keys = NDArray[np.int64]

ALL_LINKS = 2**31 - 1
"""Pass this as `read`, the number of links to read from each row, to read whole rows."""
_LOW_HALF = 0xFFFFFFFF
_ALL_EXCEPT_SIGN = 0x7FFFFFFF
_MAX_RANKED_BY_COUNTING = 400
"""Up to this many numbers, `_places` is faster by comparing all pairs than by sorting."""
_BLOCK_SIZE = 64
_CELLS_PER_CACHE_LINE, _PREFETCHED_CELLS = 16, 64
_KEY_BUFFER_FACTOR = 4
"""A top-k selection collects this many times k keys before it drops all except the best k."""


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
    """Compute rows `start` to `stop` of `left @ right`, keeping each row's k largest cells.

    Row i leaves out column `skip[i]`. `support` holds two more matrices A and B, and a minimum
    count. Cell (i, j) is kept only if at least that many indices m have both A[i, m] and B[m, j]
    stored. `space` is scratch memory from `workspace`.
    """
    indptr = np.zeros(stop - start + 1, np.int32)
    indices = np.empty((stop - start) * k, np.int32)
    weights = np.empty((stop - start) * k, np.float32)
    if k == 0:
        return indptr, indices, weights
    support_left, support_right, least = support
    keys = np.empty(_KEY_BUFFER_FACTOR * k + _BLOCK_SIZE, np.int64)
    sums, counts = space[0, :n_columns], space[1, :n_columns]
    for row in range(start, stop):
        work = _accumulate(left, row, right, ALL_LINKS, sums)
        if len(skip) and skip[row] >= 0:
            sums[skip[row]] = 0
        if least:
            _count(support_left, row, support_right, counts)
        # If the row touched many cells, scanning every column beats following the links again.
        if 2 * work > n_columns:
            n_keys = _collect_all(sums, counts, least, k, keys)
            sums[:] = counts[:] = 0
        else:
            n_keys = _collect_reached(left, row, right, ALL_LINKS, None, space, least, k, keys)
            if least:
                _clear(support_left, row, support_right, counts)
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
    """Write the k highest-scoring `allowed` columns of each row of `left @ right` into `best`.

    The columns are written in no particular order. `barred` lists the columns to leave out for each
    row. Only the first `read` stored entries of each row of `right` are used. A cell counts only if
    its sum has at least `least` terms. `space` is scratch memory from `workspace`.
    """
    sums, counts = space[0], space[1]
    keys = np.empty(_KEY_BUFFER_FACTOR * k + 1, np.int64)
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
    """Search an inverted index, and write each query's k best `allowed` items into `best`.

    A query's term weights are its row of `history @ terms` (query-by-item times item-by-term). The
    search takes the query's `n_terms` highest-weighted terms, and reads the first `read` items that
    `postings` lists for each term. `barred` lists the items to leave out for each query.
    """
    width = len(postings[0]) - 1
    no_skip = np.empty(0, np.int32)
    zero = int(np.int64(0))
    no_support = (history, history, zero)  # With a minimum of 0, the two matrices are never read.
    profiles = multiply_rows(
        history, terms, width, n_terms, no_skip, no_support, zero, len(best), space
    )
    best_of_product(profiles, postings, read, zero, allowed, barred, k, best, space)


@kernel
def product_at(
    left: Arrays, right: Arrays, least: int, wanted: Sets, values: Weights, space: Weights
) -> None:
    """Compute only some cells of `left @ right`, and write them into `values`.

    `wanted` lists the columns to compute for each row. A cell is set to 0 if its sum has fewer than
    `least` terms, where a term is a stored entry of `left` times a stored entry of `right`.
    """
    (bounds, columns), counts, sums = wanted, space[2], space[3]
    for row in range(len(bounds) - 1):
        cells = range(np.uint64(bounds[row]), np.uint64(bounds[row + 1]))
        if bounds[row] == bounds[row + 1]:
            continue
        for cell in cells:
            sums[np.uint32(columns[cell])] = counts[np.uint32(columns[cell])] = 0
        _accumulate(left, row, right, ALL_LINKS, sums)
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
    """Score chosen items for each shopper, by the dot product of the two sides' term weights.

    A shopper's term weights are a row of `history @ terms` (shopper-by-item times item-by-term). An
    item's term weights are a row of `vectors`. `wanted` lists the items to score for each shopper,
    and the scores are written into `dots` in that order. `space` is scratch memory.
    """
    (indptr, indices, weights), (bounds, items), profile = vectors, wanted, space[0]
    for row in range(len(bounds) - 1):
        _accumulate(history, row, terms, ALL_LINKS, profile)
        pairs = range(np.uint64(bounds[row]), np.uint64(bounds[row + 1]))
        # Take each item's first term in a loop of its own. The processor can then fetch many
        # items' rows from memory at once, instead of waiting for each row in turn.
        for pair in pairs:
            first = np.uint32(indptr[np.uint32(items[pair])])
            has_terms = first < indptr[np.uint32(items[pair]) + np.uint32(1)]
            dots[pair] = profile[np.uint32(indices[first])] * weights[first] if has_terms else 0
        for pair in pairs:
            item, total = np.uint32(items[pair]), dots[pair]
            for cell in range(np.uint64(indptr[item] + 1), np.uint64(indptr[item + np.uint32(1)])):
                total += profile[np.uint32(indices[cell])] * weights[cell]
            dots[pair] = total
        _clear(history, row, terms, profile)


@kernel
def add_product(left: Arrays, right: Arrays, table: Weights) -> None:
    """Add `left @ right` to the dense `table` in place."""
    for row in range(len(table)):
        _accumulate(left, row, right, ALL_LINKS, table[row])


@kernel
def cut_rows(links: Arrays, k: int) -> Arrays:
    """Return the matrix with only the k largest positive cells of each row."""
    old_indptr, old_indices, old_weights = links
    bits = old_weights.view(np.int32)
    indptr = np.zeros_like(old_indptr)
    size = min(len(old_indices), (len(indptr) - 1) * k)
    indices, weights = np.empty(size, np.int32), np.empty(size, np.float32)
    for row in range(len(indptr) - 1):
        keys = np.empty(old_indptr[row + 1] - old_indptr[row] + 1, np.int64)
        n_keys = int(np.int64(0))
        for cell in range(old_indptr[row], old_indptr[row + 1]):
            keys[n_keys] = _key(bits[cell], old_indices[cell])
            n_keys += bits[cell] > 0
        at = indptr[row]
        indptr[row + 1] = at + _emit(keys, n_keys, k, indices[at:], weights[at:])
    return indptr, indices[: indptr[-1]].copy(), weights[: indptr[-1]].copy()


@kernel
def rank_rows(links: Arrays, allowed: Mask, barred: Sets, k: int, space: Weights) -> Sets:
    """Find the k largest entries in each row of the sparse matrix `links`, largest first.

    Returns CSR row pointers, and the entries' positions in the matrix's array of weights. An entry
    is skipped if its column is not `allowed`, or if `barred` lists that column for that row.
    """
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
            # Read as integers, negative floats sort in reverse, so their bits are flipped.
            keys[n_keys] = _key(bits[cell] ^ (_ALL_EXCEPT_SIGN if bits[cell] < 0 else 0), cell)
            n_keys += allowed[columns[cell]] & (is_barred[columns[cell]] == 0)
        for column in own:
            is_barred[column] = 0
        _partition(keys, n_keys, k)
        count = min(n_keys, k)
        indptr[row + 1] = indptr[row] + count
        for i, place in enumerate(_places(keys[:count])):
            cells[indptr[row + 1] - 1 - place] = _position(keys[i])
    return indptr, cells[: indptr[-1]]


@kernel
def unite_rows(tables: Indices, space: Weights) -> Sets:
    """Merge several tables of column numbers, row by row, into sorted lists without duplicates.

    `tables[t, r]` holds the column numbers that table t gives for row r, padded with -1. The result
    is the CSR pair `(indptr, indices)`.
    """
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
    """Add one row of the sparse product `left @ right` to the dense array `sums`.

    Only the first `read` stored entries of each row of `right` are used. Returns the number of
    entries of `right` that were read.
    """
    (bounds, middles, amounts), (indptr, indices, weights), work = left, right, 0
    _prefetch_rows(right, middles[bounds[row] : bounds[row + 1]])
    for link in range(bounds[row], bounds[row + 1]):
        first, amount = indptr[middles[link]], amounts[link]
        count = min(indptr[middles[link] + 1] - first, read)
        for cell in range(np.uint64(first), np.uint64(first + count)):
            sums[np.uint32(indices[cell])] += amount * weights[cell]
        work += int(count)
    return work


@kernel
def _prefetch_rows(links: Arrays, rows: Indices) -> None:
    """Start to load the beginning of each of these rows of a sparse matrix into the cache."""
    indptr, indices, weights = links
    for row in rows:
        stop = min(indptr[row + 1], indptr[row] + _PREFETCHED_CELLS)
        for cell in range(indptr[row], stop, _CELLS_PER_CACHE_LINE):
            prefetch(indices, cell)
            prefetch(weights, cell)
        prefetch(indices, stop)
        prefetch(weights, stop)


@kernel
def _count(left: Arrays, row: int, right: Arrays, counts: Weights) -> None:
    """Count the terms that are summed in each cell of one row of the product `left @ right`.

    For column j, that is the number of indices m for which both `left[row, m]` and `right[m, j]`
    are stored. The number is added to `counts[j]`.
    """
    indptr, indices, _ = right
    for middle in left[1][left[0][row] : left[0][row + 1]]:
        for cell in range(np.uint64(indptr[middle]), np.uint64(indptr[middle + 1])):
            counts[np.uint32(indices[cell])] += np.float32(1)


@kernel
def _clear(left: Arrays, row: int, right: Arrays, cells: Weights) -> None:
    """Set `cells[j]` to 0 for each column j that has an entry in one row of `left @ right`."""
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
    """Collect candidates for the k largest cells of one row of `left @ right`; return how many.

    `_accumulate` must already have summed the row into `space`, with the same `read`. Only the
    cells that it wrote are visited, and their sums and counts are reset to zero. A candidate must
    be `allowed`, and have a count of at least `least`. Each is written into `keys` as one integer
    that packs its weight and column.
    """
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
                if n_keys == _KEY_BUFFER_FACTOR * k:
                    n_keys, floor = k, _kth_bits(keys, n_keys, k)
    return n_keys


@kernel
def _collect_all(sums: Weights, counts: Weights, least: int, k: int, keys: Keys) -> int:
    """Collect candidates for the k largest positive `sums`, and return how many there are.

    Each candidate is written into `keys` as one integer that packs its sum and column. A column is
    skipped if its entry in `counts` is below `least`. All columns are scanned, in blocks. A block
    whose maximum is too low is skipped, which is fast because the maximum uses vector instructions.
    """
    n_keys = floor = 0
    if least:
        for column in range(len(sums)):
            sums[column] *= counts[column] >= least
    bits = sums.view(np.int32)
    for start in range(0, len(bits), _BLOCK_SIZE):
        block, highest = bits[start : start + _BLOCK_SIZE], np.int32(0)
        for i in range(len(block)):
            highest = max(highest, block[i])
        if highest > floor:
            for i in range(len(block)):
                keys[n_keys] = _key(block[i], start + i)
                n_keys += block[i] > floor
        if n_keys >= _KEY_BUFFER_FACTOR * k:
            n_keys, floor = k, _kth_bits(keys, n_keys, k)
    return n_keys


@kernel
def _key(bits: int, position: int) -> int:
    """Pack a weight and its position into one integer, so that the integers sort by weight.

    `bits` is the float32 weight read as an integer: positive floats sort in the same order as their
    bits. If two weights tie, the lower position gives the larger result.
    """
    return int((np.int64(bits) << 32) | (_LOW_HALF - np.int64(position)))


@kernel
def _position(key: int) -> int:
    """Unpack the position from an integer that holds both a weight and the weight's position."""
    return _LOW_HALF - (key & _LOW_HALF)


@kernel
def _kth_bits(keys: Keys, n_keys: int, k: int) -> int:
    """Move the k largest keys to the front, and return the bits of the k-th largest weight.

    Each key is an integer with the bits of a float32 weight in its upper half.
    """
    _partition(keys, n_keys, k)
    lowest = keys[0]
    for place in range(k):
        lowest = min(lowest, keys[place])
    return int(lowest >> 32)


@kernel
def _partition(keys: Keys, n_keys: int, k: int) -> None:
    """Move the k largest of the first `n_keys` keys to the front, by a branchless quickselect.

    The keys must be distinct.
    """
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
def _places(numbers: Indices | Keys) -> Indices:
    """Return each number's rank in ascending order. The numbers must be distinct."""
    places = np.empty(len(numbers), np.int32)
    if len(numbers) > _MAX_RANKED_BY_COUNTING:
        for place, i in enumerate(np.argsort(numbers)):
            places[i] = place
        return places
    for i in range(len(numbers)):
        # Counting the lower numbers takes vector instructions and no branches, so it beats a sort.
        place, number = np.int32(0), numbers[i]
        for j in range(len(numbers)):
            place = np.int32(place + (numbers[j] < number))
        places[i] = place
    return places


@kernel
def _emit(keys: Keys, n_keys: int, k: int, indices: Indices, weights: Weights) -> int:
    """Unpack the k largest keys into `indices` and `weights`, and return how many were written.

    Each key is an integer that packs a column and a weight. The output is sorted by column.
    """
    _partition(keys, n_keys, k)
    columns, bits = np.empty(min(k, n_keys), np.int32), weights.view(np.int32)
    for i in range(len(columns)):
        columns[i] = _position(keys[i])
    for i, place in enumerate(_places(columns)):
        indices[place], bits[place] = columns[i], keys[i] >> 32
    return len(columns)


class _ThreadScratch(local):
    table: Weights = np.zeros((4, 0), np.float32)


_scratch = _ThreadScratch()


def workspace(n_columns: int) -> Weights:
    """Return this thread's scratch array, which has four rows of at least `n_columns` cells.

    Reusing the array saves each request from allocating and zeroing a cell for every item. Rows 0
    and 1 are all zero, and a kernel must zero them again before it returns. Rows 2 and 3 may hold
    anything.
    """
    table = _scratch.table
    if table.shape[1] < n_columns:
        table = _scratch.table = np.zeros((4, n_columns), np.float32)
    return table
