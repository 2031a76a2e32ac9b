"""Frequent item sets (Apriori order, on an inverted index), in bounded memory."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices
from ....core.runtime.jit import kernel
from ....core.sparse.links import Arrays, Links
from ....core.sparse.top_k import best_first


class Level(NamedTuple):
    """The sets of one size, one in each row with its ranks descending, and their counts."""

    sets: Indices
    counts: Indices

    def at_least(self, count: int) -> "Level":
        return Level(self.sets[self.counts >= count], self.counts[self.counts >= count])


@dataclass(frozen=True)
class Itemsets:
    items: Indices
    """The item at each rank, the commonest first."""
    levels: list[Level]
    """The single items, the pairs, and so on."""
    min_count: int
    """The count that a set needed."""

    def counts(self, sets: Indices) -> Indices:
        """The counts of sets that are known to be frequent."""
        level, shape = self.levels[sets.shape[1] - 1], (len(self.items),) * sets.shape[1]
        keys, wanted = (
            np.ravel(np.ravel_multi_index(tuple(s.T), shape)) for s in (level.sets, sets)
        )
        order = np.argsort(keys)
        return level.counts[order][keys[order].searchsorted(wanted)]


def frequent_sets(baskets: Links, min_count: int, most_items: int, most_rules: int) -> Itemsets:
    """Every set of up to `most_items` items that is in `min_count` baskets or more.

    A set of n items can be split into 2^n − 2 rules. If the sets would give more than `most_rules`,
    `min_count` rises to the lowest count at which they do not.
    """
    counts = np.bincount(baskets.indices, minlength=baskets.n_columns).astype(np.int32)
    items = best_first(counts, int(np.count_nonzero(counts >= min_count)))
    postings = baskets.T.take(items)
    levels = [Level(np.arange(len(items), dtype=np.int32)[:, None], counts[items])]
    tally = np.zeros(counts.max(initial=0) + 1, np.int64)
    for _ in range(most_items - 1):
        # The commonest first: `min_count` then rises early, and spares the work on the rest.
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
    """Add one commoner item to each set. Returns rows of a set and its count, and `min_count`.

    `tally` holds the number of rules at each count, for all sizes so far.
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
            found[n_found, :size] = sets[row]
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
    """The baskets that hold all of these items."""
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
    """Count the ranks under `below` in these baskets, and return how many were touched."""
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
    """Drop the rows that are no longer frequent, and leave as much room as the others take."""
    kept = np.flatnonzero(found[:, -1] >= min_count)
    larger = np.empty((2 * len(kept) + 1024, found.shape[1]), np.int32)
    for place, row in enumerate(kept):
        for column in range(found.shape[1]):
            larger[place, column] = found[row, column]
    return larger, len(kept)
