"""Subsets of the test, such as new items, on which accuracy is reported separately.

A mean over all shoppers would hide a method's weakness on such a subset.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from math import ceil

from .ground_truth import Case
from .metrics import Lists

SHORT_HISTORY = 3
BEST_SELLING_SHARE = 0.2
"""The share of the sold items that count as best sellers. The rest are the long tail."""
_BANDS = ((0, 0), (1, 1), (2, 2), (3, 3), (4, 4), (5, 6), (7, 10), (11, 20), (21, 50))

MEANINGS = {
    "new items": "Only the wanted items that nobody had in the training events.",
    "long tail": "Only the wanted items that had sold, but not among the best-selling fifth.",
    "short histories": f"Shoppers of whom 1 to {SHORT_HISTORY} items were known.",
    "no history": "Shoppers of whom no item was known.",
    "full lists": "Shoppers to whom every method gave a full list.",
}


@dataclass(frozen=True)
class Slice:
    """A subset of the test shoppers, and of the items that those shoppers wanted."""

    rows: list[int]
    """The indices of the test cases in this subset."""
    wanted: list[Set[str]]
    """For each of those cases, the wanted items that count as hits. The lists are not filtered."""

    @staticmethod
    def of(wanted: Iterable[Set[str] | None]) -> "Slice":
        """Make a subset of the test from the shoppers who have at least one item to predict.

        `wanted` gives each test shopper's items to predict. None or an empty set leaves the shopper
        out. The subset holds each remaining shopper's index in `wanted`, and that shopper's items.
        """
        kept = {row: items for row, items in enumerate(wanted) if items}
        return Slice(list(kept), list(kept.values()))


def slices_of(
    cases: Sequence[Case], buyers: Mapping[str, int], lists: Iterable[Lists], k: int
) -> dict[str, Slice]:
    """Return subsets of the test to score separately, such as "new items" and "long tail".

    Empty subsets are left out. `buyers` gives each sold item's number of buyers in the training
    events. `lists` holds every method's lists, to find the shoppers who got `k` items from all
    methods.
    """
    counts = sorted(buyers.values(), reverse=True)
    most = max(counts[ceil(BEST_SELLING_SHARE * len(counts)) :], default=0)
    shortest = [min(map(len, offers)) for offers in zip(*lists, strict=True)]
    slices = {
        "new items": Slice.of({i for i in case.wanted if i not in buyers} for case in cases),
        "long tail": Slice.of(
            {i for i in case.wanted if 0 < buyers.get(i, 0) <= most} for case in cases
        ),
        "short histories": _with_history(cases, 1, SHORT_HISTORY),
        "no history": _with_history(cases, 0, 0),
    }
    if min(shortest) < k:
        pairs = zip(cases, shortest, strict=True)
        slices["full lists"] = Slice.of(case.wanted if n == k else None for case, n in pairs)
    return {name: part for name, part in slices.items() if part.rows}


def bands_of(cases: Sequence[Case]) -> dict[str, Slice]:
    """Group the test shoppers by the number of items in their history, such as "5–6"."""
    bands = {
        f"{low}–{high}" if low < high else str(low): _with_history(cases, low, high)
        for low, high in _BANDS
    }
    beyond = _BANDS[-1][1] + 1
    bands[f"{beyond}+"] = _with_history(cases, beyond, float("inf"))
    return {name: part for name, part in bands.items() if part.rows}


def _with_history(cases: Sequence[Case], low: float, high: float) -> Slice:
    """Select the test shoppers whose history has between `low` and `high` items, inclusive."""
    return Slice.of(case.wanted if low <= len(case.seen) <= high else None for case in cases)
