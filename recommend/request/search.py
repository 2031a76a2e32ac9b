"""Answer a search: filter the matches, order equal ones by taste, count facets and cut a page."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, with_config

from ...core.arrays import Indices
from ...core.errors import RequestError
from ...core.sparse.links import sets_of
from ..filtering.columns import Cell, Column
from ..scoring.query import Batch, SearchMatches
from ..search.ranking import Tier
from ..search.suggestions import Suggestion
from .entries import in_order_of_taste, search_entry
from .list_maker import ListMaker
from .options import DEFAULT_LENGTH, MOST_TEXTS, Options, Texts
from .results import Hit, Result
from .shopper import Shopper

MAX_FACET_VALUES = 100
DEFAULT_SUGGESTIONS = 8
_HIT_FIELDS = [field.name for field in fields(Hit)]
Facet = list[tuple[Cell, int]]


def _describe_inherited_fields(schema: dict[str, Any]) -> None:
    """Copy the descriptions of `Hit`'s fields, which pydantic omits from a subclass's schema."""
    for name, field in TypeAdapter(Hit).json_schema()["properties"].items():
        schema["properties"][name]["description"] = field["description"]


@with_config(
    ConfigDict(use_attribute_docstrings=True, json_schema_extra=_describe_inherited_fields)
)
@dataclass(slots=True, unsafe_hash=True)
class SearchHit(Hit):
    """One item that a search found. Its `reason_kind` is `search`, or else `near_search`."""

    sold_out: bool = False
    """Whether the item is out of stock."""

    def to_dict(self) -> dict[str, Any]:
        """Return the hit as plain values, in the form that the HTTP service sends."""
        return Hit.to_dict(self) | {"sold_out": self.sold_out}


class SearchResult(Result):
    """One page of a search's matches, followed by its near matches. Each is a `SearchHit`.

    Attributes:
        total: The number of matches on all pages. Near matches are not counted.
        facets: For each column that was asked for, its commonest values among all the matches, as
            `(value, count)` pairs.
    """

    def __init__(
        self, hits: Iterable[Hit], unknown: Iterable[str], total: int, facets: Mapping[str, Facet]
    ) -> None:
        super().__init__(hits, unknown)
        self.total, self.facets = total, dict(facets)

    def _columns(self) -> dict[str, list[Any]]:
        marks = ("reason_kind", "sold_out")
        return super()._columns() | {name: [getattr(hit, name) for hit in self] for name in marks}


def search(maker: ListMaker, shopper: Shopper, options: Options, facets: Texts) -> SearchResult:
    """Search the catalogue for the query text in `shopper.search`, and return one page of results.

    Only the options for filtering, paging and formatting the results apply. The shopper's taste
    orders the items that match about equally well, and never changes which items are found.
    `facets` names the columns whose values are counted among the matches.
    """
    columns = {name: maker.filters.columns.field(name) for name in _facet_names(facets)}
    found = maker.searcher.find(shopper.search)
    query, unknown = maker.query(replace(shopper, search="") if options.personal else Shopper())
    allowed, unknown_in_filters = maker.filters.allowed(options, maker.findable)
    is_allowed = allowed.mask[found.items]
    items, strengths = found.items[is_allowed], found.strengths[is_allowed]
    if not query.blank:
        batch = Batch([query], allowed, sets_of([items[:0]]), DEFAULT_LENGTH, trend=maker.trend)
        matches = SearchMatches(items, strengths, query)
        items, strengths = in_order_of_taste(
            maker.model.graph, maker.scorer("blend"), batch, matches
        )

    is_near, sold_out = strengths < Tier.PARTIAL, ~maker.in_stock[items]
    order = np.lexsort((sold_out, is_near))
    rest = order[~np.isin(items[order], query.shown)] if query.shown else order[options.offset :]
    places = rest[: options.k].tolist()
    entries = [search_entry(items.item(place), strengths.item(place)) for place in places]
    for entry, place in zip(entries, range(options.offset, len(items)), strict=False):
        entry.score = float(len(items) - place)
    hits = maker.hits(entries, options.model_copy(update={"reasons": True, "breakdown": False}))
    return SearchResult(
        (
            SearchHit(**{name: getattr(hit, name) for name in _HIT_FIELDS}, sold_out=is_sold_out)
            for hit, is_sold_out in zip(hits, sold_out[places].tolist(), strict=True)
        ),
        unknown + unknown_in_filters,
        total=int(np.count_nonzero(~is_near)),
        facets={name: _facet(column, items[~is_near]) for name, column in columns.items()},
    )


def suggest(maker: ListMaker, prefix: str, options: Options) -> list[Suggestion]:
    """Suggest completions, such as titles and authors, for the start of a search query.

    Each completion finds at least one item that passes the filters in `options`.
    """
    allowed, _ = maker.filters.allowed(options, maker.findable)
    return maker.searcher.suggest(prefix, allowed.mask, options.k)


def _facet_names(facets: Texts) -> list[str]:
    names = [facets] if isinstance(facets, str) else list(facets or ())
    if len(names) > MOST_TEXTS or not all(isinstance(name, str) for name in names):
        raise RequestError(f"facets is a list of at most {MOST_TEXTS} names of columns.")
    return names


def _facet(column: Column | None, items: Indices) -> Facet:
    """Count the items for each value of a column, and return the commonest values.

    A category counts at every level of its path. Each value can be given back as a filter.
    """
    if column is None:
        return []
    attribute = column.products.attributes.get(column.name)
    if attribute and attribute.centres is None:
        values, counts = np.unique(attribute.values.take(items).indices, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:MAX_FACET_VALUES]
        return [(attribute.name(values.item(at)), counts.item(at)) for at in commonest]
    tally = Counter[Cell]()
    for cell in map(column.cell, np.sort(items).tolist()):
        if isinstance(cell, str):
            tally.update(dict.fromkeys(re.split("[|\n]", cell), 1))
        elif cell is not None:
            tally[cell] += 1
    return tally.most_common(MAX_FACET_VALUES)
