"""What a request returns."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from ...core.data.dataset import Catalogue
from ..base.scorer import Evidence
from .options import Language, Options
from .pipeline import Ranking
from .reasons import sentence

if TYPE_CHECKING:
    import pandas
    import polars

COLUMNS = ("item_id", "title", "score", "reason", "fallback")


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
        row = {column: getattr(self, column) for column in COLUMNS}
        return row | {"breakdown": list(map(asdict, self.breakdown))} if self.breakdown else row


class Result(list[Hit]):
    """The hits, best first. `unknown` holds the ids in the request that the model does not know."""

    def __init__(self, hits: Iterable[Hit] = (), unknown: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.unknown = list(unknown)

    @property
    def item_ids(self) -> list[str]:
        return [hit.item_id for hit in self]

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self._columns())

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        return {column: [getattr(hit, column) for hit in self] for column in COLUMNS}


def hits_of(ranking: Ranking, items: Catalogue, options: Options, language: Language) -> list[Hit]:
    """Back from positions to the shop's ids, titles and words."""

    def part(evidence: Evidence) -> Part:
        via = tuple(items.ids[item] for item in evidence.via)
        reason = sentence(evidence, items, language)
        return Part(evidence.signal or evidence.kind, evidence.score, reason, via, evidence.words)

    listed = zip(ranking.items, ranking.scores, ranking.fallback, ranking.evidence, strict=True)
    return [
        Hit(
            *items.label(item),
            score,
            sentence(evidence[0], items, language) if evidence else "",
            fallback,
            tuple(map(part, evidence)) if options.breakdown else (),
        )
        for item, score, fallback, evidence in listed
    ]
