"""What a request returns."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from ...core.data.dataset import Catalogue
from ..base.scorer import Evidence
from .entry import Entry
from .options import Options
from .reasons import Wording

if TYPE_CHECKING:
    import pandas
    import polars

COLUMNS: tuple[str, ...] = ("item_id", "title", "score", "reason", "fallback")
_cells = attrgetter(*COLUMNS)


@dataclass(frozen=True, slots=True)
class Part:
    """One line of a score's breakdown."""

    signal: str
    """The signal, or the kind of path."""
    score: float
    reason: str
    via: tuple[str, ...]
    """The ids of the items that the path runs through, starting with the shopper's own."""
    words: tuple[str, ...]
    """The shared phrases, author or category."""


@dataclass(frozen=True, slots=True)
class Hit:
    """One item in a list."""

    item_id: str
    title: str
    """The title, or the id of an item that has none."""
    score: float
    """Comparable within one list only."""
    reason: str
    """A sentence for the shopper, in plain text."""
    fallback: bool
    """True for a best seller that only fills the list."""
    breakdown: tuple[Part, ...] = ()
    """The parts of the score, if the request asked for them."""

    def to_dict(self) -> dict[str, Any]:
        """The hit as the HTTP service gives it."""
        row = dict(zip(COLUMNS, _cells(self), strict=True))
        return row | {"breakdown": list(map(asdict, self.breakdown))} if self.breakdown else row


class Result(list[Hit]):
    """The hits, best first. `unknown` holds the ids in the request that the model does not know."""

    def __init__(self, hits: Iterable[Hit] = (), unknown: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.unknown = list(unknown)

    @property
    def item_ids(self) -> list[str]:
        """The hits' ids, best first."""
        return [hit.item_id for hit in self]

    def to_polars(self) -> "polars.DataFrame":
        """A row for each hit."""
        import polars

        return polars.DataFrame(self._columns())

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each hit. Needs pandas."""
        import pandas

        return pandas.DataFrame(self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        return {column: [getattr(hit, column) for hit in self] for column in COLUMNS}


def hits_of(
    entries: Iterable[Entry], items: Catalogue, options: Options, wording: Wording
) -> list[Hit]:
    """Back from positions to the shop's ids, titles and words."""

    def part(evidence: Evidence) -> Part:
        via = tuple(items.ids[item] for item in evidence.via)
        reason = wording.sentence(evidence)
        return Part(evidence.signal or evidence.kind, evidence.score, reason, via, evidence.words)

    label, sentence, breakdown = items.label, wording.sentence, options.breakdown
    reasons = options.reasons or breakdown
    return [
        Hit(
            *label(entry.item),
            entry.score,
            sentence(entry.evidence[0]) if reasons and entry.evidence else "",
            entry.fallback,
            tuple(map(part, entry.evidence)) if breakdown else (),
        )
        for entry in entries
    ]
