"""The results of a request: hits with ids, titles, scores and reasons."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, with_config

from ...core.data.dataset import Catalogue
from ..filtering.columns import Cell, Column
from ..reasons.wording import Wording
from ..scoring.scorer import Evidence
from .entries import Entry
from .options import Options

if TYPE_CHECKING:
    import pandas
    import polars

COLUMNS: tuple[str, ...] = ("item_id", "title", "score", "reason", "fallback")
_KEYS: tuple[str, ...] = (*COLUMNS, "reason_kind", "reason_items", "reason_words")
_cells = attrgetter(*_KEYS)


@with_config(ConfigDict(use_attribute_docstrings=True))
@dataclass(frozen=True, slots=True)
class Part:
    """One part of a recommended item's score: where it came from, its amount, and its reason."""

    signal: str
    """The name of the signal, or the kind of path, that gave this part of the score."""
    score: float
    """How much this part adds to the item's score."""
    reason: str
    """A sentence that explains this part."""
    via: tuple[str, ...]
    """The ids of the items that lead to the hit, starting with the shopper's own item."""
    words: tuple[str, ...]
    """The shared phrases, author or category."""
    reason_kind: str = ""
    """The kind of reason, as in `Hit`."""
    reason_items: tuple[str, ...] = ()
    """The ids of the shopper's own items that the reason names."""
    reason_words: tuple[str, ...] = ()
    """The topics, author or other values that the reason names."""


@with_config(ConfigDict(use_attribute_docstrings=True))
@dataclass(slots=True, unsafe_hash=True)  # A frozen one takes five times as long to make.
class Hit:
    """One recommended item, with its score and the reason for recommending it."""

    item_id: str
    """The item's id in the catalogue."""
    title: str
    """The title, or the id of an item that has none."""
    score: float
    """The item's score. Scores can be compared only within one list."""
    reason: str
    """A sentence for the shopper, in plain text."""
    fallback: bool
    """True for a best seller that only fills the list, and after a search that matched nothing."""
    breakdown: tuple[Part, ...] = ()
    """The parts of the score, if the request asked for them."""
    reason_kind: str = ""
    """The kind of reason, such as `together`, for a shop that writes its own sentences."""
    reason_items: tuple[str, ...] = ()
    """The ids of the shopper's own items that the reason names."""
    reason_words: tuple[str, ...] = ()
    """The topics, author or other values that the reason names."""
    fields: dict[str, Cell] = field(default_factory=dict, hash=False)
    """The catalogue's columns that the request asked for. An empty cell is None."""

    def to_dict(self) -> dict[str, Any]:
        """Return the hit as plain values, in the form that the HTTP service sends."""
        row = dict(zip(_KEYS, _cells(self), strict=True))
        if self.fields:
            row["fields"] = self.fields
        if self.breakdown:
            row["breakdown"] = [asdict(part) for part in self.breakdown]
        return row


class Result(list[Hit]):
    """A list of recommended items, best first.

    `unknown` holds the ids in the request that the model does not know.
    """

    list_id: str | None = None
    """The id under which a `LiveShop` recorded the list, if the request named a placement."""
    arm: str | None = None
    """`usual` or `control`, if the request took part in an experiment."""

    def __init__(self, hits: Iterable[Hit] = (), unknown: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.unknown = list(unknown)

    @property
    def item_ids(self) -> list[str]:
        """Return the ids of the hits, best first."""
        return [hit.item_id for hit in self]

    def to_polars(self) -> "polars.DataFrame":
        """Return a Polars data frame with one row for each hit."""
        import polars

        return polars.DataFrame(self._columns(), strict=False)

    def to_pandas(self) -> "pandas.DataFrame":
        """Return a pandas data frame with one row for each hit. pandas must be installed."""
        import pandas

        return pandas.DataFrame(self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        own = {column: [getattr(hit, column) for hit in self] for column in COLUMNS}
        headers = field_headers(self[0].fields if self else ())
        return own | {
            header: [hit.fields[name] for hit in self] for name, header in headers.items()
        }


def field_headers(fields: Iterable[str]) -> dict[str, str]:
    """Map each requested field to its header in a table of hits.

    `item_id` and `title` are left out, because the table has them. A field whose name is taken
    gets a prefix: `score` becomes `item_score`.
    """
    taken = ("rank", "customer_id", "source_id", "shelf", "shelf_title", "fields", *_KEYS)
    others = (name for name in fields if name not in ("item_id", "title"))
    return {name: f"item_{name}" if name in taken else name for name in others}


def hits_of(
    entries: Sequence[Entry],
    items: Catalogue,
    options: Options,
    wording: Wording,
    fields: Mapping[str, Column | None],
) -> list[Hit]:
    """Convert a list's internal entries to results with item ids, titles and reasons as sentences.

    `fields` holds the catalogue columns to include in each result.
    """

    def part(evidence: Evidence) -> Part:
        via = tuple(items.ids[item] for item in evidence.via)
        reason, kind, named, words = wording.reason(evidence)
        return Part(evidence.signal or kind, evidence.score, reason, via, words, kind, named, words)

    hits, reasons = [], options.reasons or options.breakdown
    for entry in entries:
        id_, title = items.label(entry.item)
        if not (reasons and entry.evidence):
            hits.append(Hit(id_, title, entry.score, "", entry.fallback))
            continue
        reason, kind, named, words = wording.reason(entry.evidence[0])
        parts = tuple(map(part, entry.evidence)) if options.breakdown else ()
        hits.append(Hit(id_, title, entry.score, reason, entry.fallback, parts, kind, named, words))
    if fields:
        for hit, entry in zip(hits, entries, strict=True):
            hit.fields = {
                name: column.cell(entry.item) if column else None for name, column in fields.items()
            }
    return hits
