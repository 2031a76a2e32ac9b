"""Find frequent item sets in bounded memory, size by size as in Apriori, on an inverted index."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices
from ....core.runtime.jit import kernel
from ....core.sparse.links import Arrays, Links
from ....core.sparse.top_k import best_first


class Level(NamedTuple):
    """The frequent item sets of one size."""

    sets: Indices
    """One set in each row, as the items' ranks by frequency (0 is the commonest), descending."""
    counts: Indices
    """The number of baskets that hold each set."""

    def at_least(self, count: int) -> "Level":
        return Level(self.sets[self.counts >= count], self.counts[self.counts >= count])


@dataclass(frozen=True)
class Itemsets:
    """The frequent item sets of every size, with items identified by their rank in frequency."""

    items: Indices
    """The item that has each rank. Rank 0 is the commonest item."""
    levels: list[Level]
    """The sets by size: single items first, then pairs, and so on."""
    min_count: int
    """The number of baskets that a set needed to count as frequent."""

    def counts(self, sets: Indices) -> Indices:
        """Look up how many baskets hold each of these sets, which must all be frequent."""
        size = sets.shape[1]
        level = self.levels[size - 1]
        # Encode each set as one integer, so that it can be found by binary search.
        shape = (len(self.items),) * size
        keys = np.ravel(np.ravel_multi_index(tuple(level.sets.T), shape))
        wanted = np.ravel(np.ravel_multi_index(tuple(sets.T), shape))
        order = np.argsort(keys)
        return level.counts[order][keys[order].searchsorted(wanted)]


def frequent_sets(baskets: Links, min_count: int, most_items: int, most_rules: int) -> Itemsets:
    """Find every set of up to `most_items` items that occurs in at least `min_count` baskets.

    A set of n items can be split into 2^n − 2 rules. If the sets would give more than `most_rules`
    rules, `min_count` is raised until they do not.
    """
    counts = np.bincount(baskets.indices, minlength=baskets.n_columns).astype(np.int32)
    items = best_first(counts, int(np.count_nonzero(counts >= min_count)))
    postings = baskets.T.take(items)
    levels = [Level(np.arange(len(items), dtype=np.int32)[:, None], counts[items])]
    tally = np.zeros(counts.max(initial=0) + 1, np.int64)
    for _ in range(most_items - 1):
        # Extend the commonest sets first: `min_count` then rises early, and rare sets are skipped.
        order = best_first(levels[-1].counts)
        smaller = Level(levels[-1].sets[order], levels[-1].counts[order])
        found, min_count = _extend(
            *smaller, postings.arrays, postings.T.arrays, min_count, tally, most_rules
        )
        levels.append(Level(found[:, :-1], found[:, -1]))
    return Itemsets(items, [level.at_least(min_count) for level in levels], min_count)


@kernel
def _extend(
    sets: Indices,
    counts: Indices,
    postings: Arrays,
    baskets: Arrays,
    min_count: int,
    tally: NDArray[np.int64],
    most_rules: int,
) -> tuple[Indices, int]:
    """Find the frequent item sets that are made by adding one item to one of `sets`.

    The added item must be more common than every item already in the set.

    Returns an array whose rows hold a set followed by its count, and the possibly raised
    `min_count`. `tally[c]` is the number of rules with count c over all sizes so far, and is
    updated in place.
    """
    size = sets.shape[1]
    n_splits, n_rules = 2 ** (size + 1) - 2, tally[min_count:].sum()
    found, n_found = np.empty((1024, size + 2), np.int32), 0
    together = np.zeros(len(postings[0]), np.int32)
    touched = np.empty(len(postings[0]), np.int32)
    for row in range(len(sets)):
        if counts[row] < min_count:
            break
        n_touched = _count(_cover(sets[row], postings), sets[row, -1], baskets, together, touched)
        for item in touched[:n_touched]:
            count, together[item] = together[item], 0
            if count < min_count:
                continue
            if n_found == len(found):
                found, n_found = _make_room(found, min_count)
            for column in range(size):
                found[n_found, column] = sets[row, column]
            found[n_found, size], found[n_found, size + 1] = item, count
            n_found += 1
            tally[count] += n_splits
            n_rules += n_splits
            while n_rules > most_rules:
                n_rules -= tally[min_count]
                min_count += 1
    return found[:n_found], min_count


@kernel
def _cover(items: Indices, postings: Arrays) -> Indices:
    """Return the baskets that hold all of these items, by intersecting their posting lists."""
    indptr, indices, _ = postings
    cover = indices[indptr[items[0]] : indptr[items[0] + 1]].copy()
    for item in items[1:]:
        here, there, n_kept = 0, indptr[item], 0
        while here < len(cover) and there < indptr[item + 1]:
            one, other = cover[here], indices[there]
            cover[n_kept] = one
            n_kept += one == other
            here += one <= other
            there += other <= one
        cover = cover[:n_kept]
    return cover


@kernel
def _count(cover: Indices, below: int, baskets: Arrays, counts: Indices, touched: Indices) -> int:
    """Count how often each item numbered under `below` occurs in the baskets listed in `cover`.

    The numbers are added to `counts`. The distinct items are written to `touched`, and the result
    is how many there are.
    """
    indptr, indices, _ = baskets
    n_touched = 0
    for basket in cover:
        for item in indices[indptr[basket] : indptr[basket + 1]]:
            if item >= below:
                break
            touched[n_touched] = item
            n_touched += counts[item] == 0
            counts[item] += 1
    return n_touched


@kernel
def _make_room(found: Indices, min_count: int) -> tuple[Indices, int]:
    """Copy the rows of `found` whose last cell is at least `min_count` into a new array.

    Returns that array, which has room for more rows, and the number of rows copied.
    """
    kept = np.flatnonzero(found[:, -1] >= min_count)
    larger = np.empty((2 * len(kept) + 1024, found.shape[1]), np.int32)
    for place, row in enumerate(kept):
        for column in range(found.shape[1]):
            larger[place, column] = found[row, column]
    return larger, len(kept)
