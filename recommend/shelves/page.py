"""A page: the shelves of one placement for one shopper, with no work on it twice."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.arrays import Indices
from ...core.errors import RequestError
from ...core.sparse.retrieval import Allowed
from ..graph.editions import with_equivalents
from ..reasons.wording import Wording
from ..request.diversity import ListBuilder, varied
from ..request.entry import Entry
from ..request.options import Language, Options
from ..request.reading_order import ReadingOrder
from ..request.results import Hit, Result
from ..request.shopper import Shopper
from ..scoring.scorer import VAGUE, Evidence, Scores
from .context import Context, Picked, Scored
from .kinds import FEWEST, KINDS
from .placements import Placement, ShelfSettings

if TYPE_CHECKING:
    from ..engine import Engine

TITLES = Path(__file__).with_name("titles.toml")
_FIRST_PICK = ("search", "left_in_cart", "next_in_series", "buy_again")
"""These have few items to choose from, so they choose before the others."""


class Shelf(Result):
    """A result with a `name` for programs, and a `title` for shoppers."""

    def __init__(self, name: str, title: str, hits: Iterable[Hit] = ()) -> None:
        super().__init__(hits)
        self.name, self.title = name, title

    def to_dict(self) -> dict[str, Any]:
        """The shelf as the command line gives it."""
        return {"shelf": self.name, "title": self.title, "items": [hit.to_dict() for hit in self]}


class Page(list[Shelf]):
    """The shelves, from the top. `unknown` is as in a `Result`."""

    def __init__(self, shelves: Iterable[Shelf] = (), unknown: Iterable[str] = ()) -> None:
        super().__init__(shelves)
        self.unknown = list(unknown)


def fill_page(engine: "Engine", placement: Placement, shopper: Shopper, asked: Options) -> Page:
    if asked.offset:
        raise RequestError("Shelves take no offset. For more of one list, use recommend.")
    query, unknown = engine.query(replace(shopper, search="") if shopper.search else shopper)
    allowed, unknown_in_filters = engine.filters.allowed(asked)
    positions = dict.fromkeys(map(engine.model.graph.items.index, shopper.items))
    given = [item for item in positions if item >= 0 and item in query.items]
    builder = _PageBuilder(Context(engine, shopper, query, given, allowed), asked, allowed)
    if given and any(settings.shelf == "alike" for settings in placement):
        builder.pinned = [*engine.pins.get(given[-1], ())]
    turns = sorted(range(len(placement)), key=lambda n: placement[n].shelf not in _FIRST_PICK)
    shelves = {place: builder.shelf(placement[place]) for place in turns}
    page = [shelf for place in sorted(shelves) if (shelf := shelves[place])]
    return Page(_named_apart(page), unknown + unknown_in_filters)


class _PageBuilder:
    def __init__(self, context: Context, asked: Options, allowed: Allowed) -> None:
        self._context, self._asked, self._allowed = context, asked, allowed
        self._engine, self._graph = context.engine, context.graph
        self._shown: list[int] = []
        self._usual: Scores | None = None
        self.pinned: list[int] = []
        """These head the shelf of like items, so no other shelf may take them."""

    def shelf(self, settings: ShelfSettings) -> Shelf | None:
        """None if it would be thin, or its title untrue. One match of a search is enough."""
        options = settings.over(self._asked)
        allowed = self._context.allowed = self._engine.filters.allowed(settings, self._allowed)[0]
        if (source := KINDS[settings.shelf](self._context, options)) is None:
            return None
        taken = np.array(self._shown + ([] if settings.shelf == "alike" else self.pinned), np.int32)
        if isinstance(source, Picked):
            title, entries = source.title, self._picked(source, options, allowed, taken)
        else:
            title, entries = self._scored(settings, source, options, allowed, taken)
        if title is None or len(entries) < min(
            options.k, 1 if settings.shelf == "search" else FEWEST
        ):
            return None
        items, name = [entry.item for entry in entries], settings.shelf
        self._shown += items
        if title.kind == "best_sellers":
            name, sold = title.kind, self._graph.sales[items].all()
            title = title if sold else title._replace(kind="catalogue")
        language = options.language or self._engine.language
        heading = (
            _in(language, settings.title) or Wording(self._graph, language, TITLES).reason(title)[0]
        )
        return Shelf(settings.name or name, heading, self._engine.hits(entries, options))

    def _scored(
        self,
        settings: ShelfSettings,
        source: Scored,
        options: Options,
        allowed: Allowed,
        taken: Indices,
    ) -> tuple[Evidence | None, list[Entry]]:
        engine, kind, as_asked = self._engine, settings.shelf, options is self._asked
        options = options.model_copy(update=source.options) if source.options else options
        allowed = allowed if source.among is None else allowed.narrowed(source.among)
        pipeline = engine.pipeline(
            source.scorer, options, allowed, engine.pins if kind == "alike" else {}
        )
        if kind != "search":
            pipeline.equivalents = self._graph.namesakes
        query = replace(source.query, skipped=np.append(source.query.skipped, taken))
        # The new titles among the candidates of `for_you` need no second scoring.
        earlier = self._usual if kind == "new_for_you" and as_asked else None
        (entries,), scores = pipeline.scored_lists([query], options, earlier)
        if kind == "for_you" and as_asked and allowed is self._allowed:
            self._usual = scores
        for entry in entries if source.reason else ():
            if source.reason and entry.evidence and (first := entry.evidence[0]).kind in VAGUE:
                better = source.reason._replace(score=first.score, signal=first.signal)
                entry.evidence = [better, *entry.evidence[1:]]
        if entries and entries[0].fallback:
            return Evidence(source.plain_title, 0) if source.plain_title else None, entries
        return source.title, entries

    def _picked(
        self, source: Picked, options: Options, allowed: Allowed, taken: Indices
    ) -> list[Entry]:
        graph, query = self._graph, self._context.query
        unwanted = query.disliked, query.skipped, taken, *(() if source.own else [query.taken])
        barred = np.concatenate(unwanted)
        barred = barred if options.editions else with_equivalents(barred, graph.namesakes)
        hidden, places = {*barred.tolist()}, {}

        def offered() -> Iterator[Entry]:
            for place in np.flatnonzero(allowed.mask.take(source.items)):
                if (item := source.items.item(place)) not in hidden and not graph.gifts.item(item):
                    places.setdefault(item, place)
                    yield Entry(item, source.scores.item(place), query.blank)

        builder = ListBuilder(graph, options, graph.namesakes)
        entries = varied(graph, offered(), options)
        order = ReadingOrder(graph, query, allowed.mask, barred)
        builder.extend(entries if source.own else order.arranged(entries))
        if builder.entries and (options.reasons or options.breakdown):
            causes = source.why([places[entry.item] for entry in builder.entries])
            for entry, (kind, _, via, words, signal) in zip(builder.entries, causes, strict=True):
                entry.evidence = [Evidence(kind, entry.score, via, words, signal)]
        return builder.entries


def _in(language: Language, title: str | dict[Language, str] | None) -> str | None:
    """A title that lacks the language is given in the other script, or else as it comes first."""
    if not isinstance(title, dict):
        return title
    nearest = sorted(title, key=lambda other: (other != language, other[:2] != language[:2]))
    return title[nearest[0]]


def _named_apart(shelves: Sequence[Shelf]) -> Sequence[Shelf]:
    uses = Counter[str]()
    for shelf in shelves:
        uses[shelf.name] += 1
        shelf.name += f"_{uses[shelf.name]}" if uses[shelf.name] > 1 else ""
    return shelves
