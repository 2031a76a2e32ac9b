"""Slices: new items, the long tail and short histories, which a mean over everyone hides."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from math import ceil

from .ground_truth import Case
from .metrics import Lists

SHORT_HISTORY = 3
HEAD_SHARE = 0.2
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
    rows: list[int]
    """The cases that count."""
    wanted: list[Set[str]]
    """For each of them, the items that count. The lists stay as they are."""

    @staticmethod
    def of(wanted: Iterable[Set[str] | None]) -> "Slice":
        """From what counts of each case, if anything."""
        kept = {row: items for row, items in enumerate(wanted) if items}
        return Slice(list(kept), list(kept.values()))


def slices_of(
    cases: Sequence[Case], buyers: Mapping[str, int], lists: Iterable[Lists], k: int
) -> dict[str, Slice]:
    """The slices that hold anyone. `buyers` counts the training shoppers of each item that sold."""
    counts = sorted(buyers.values(), reverse=True)
    most = max(counts[ceil(HEAD_SHARE * len(counts)) :], default=0)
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
    """Shoppers by how many of their items were known."""
    bands = {
        f"{low}–{high}" if low < high else str(low): _with_history(cases, low, high)
        for low, high in _BANDS
    }
    beyond = _BANDS[-1][1] + 1
    bands[f"{beyond}+"] = _with_history(cases, beyond, float("inf"))
    return {name: part for name, part in bands.items() if part.rows}


def _with_history(cases: Sequence[Case], low: float, high: float) -> Slice:
    return Slice.of(case.wanted if low <= len(case.seen) <= high else None for case in cases)
