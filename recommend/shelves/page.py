"""Make a page: the shelves of one placement for one shopper. No work appears on a page twice."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.arrays import Weights
from ...core.errors import RequestError
from ..reasons.choice import may_name
from ..reasons.wording import Language
from ..request.entries import Entry
from ..request.list_maker import ListMaker
from ..request.options import Options
from ..request.periods import today
from ..request.results import Hit, Result
from ..request.shopper import Shopper
from ..scoring.scorer import Evidence, Scores
from .context import PageContext, ShelfSource
from .kinds import RECIPES, ShelfRecipe
from .placements import Placement, ShelfKind, ShelfSettings

HEADINGS = Path(__file__).with_name("titles.toml")


class Shelf(Result):
    """One recommendation list on a page. `name` is for programs, and `title` is its heading."""

    def __init__(self, name: str, title: str, hits: Iterable[Hit] = ()) -> None:
        super().__init__(hits)
        self.name, self.title = name, title

    def to_dict(self) -> dict[str, Any]:
        """Return the shelf as plain values, in the form that the command line prints."""
        return {"shelf": self.name, "title": self.title, "items": [hit.to_dict() for hit in self]}


class Page(list[Shelf]):
    """The recommendation lists (shelves) of one page, from the top.

    `unknown` holds the ids in the request that the model does not know.
    """

    arm: str | None = None
    """`usual` or `control`, if the request took part in an experiment."""

    def __init__(self, shelves: Iterable[Shelf] = (), unknown: Iterable[str] = ()) -> None:
        super().__init__(shelves)
        self.unknown = list(unknown)


def fill_page(
    maker: ListMaker,
    placement: Placement,
    shopper: Shopper,
    options: Options,
    boosts: Weights | None,
) -> Page:
    """Make a page for one shopper, with the recommendation lists that `placement` defines.

    A list is left out if it has too few items, or if today is outside its dates. `boosts` holds
    the factors of the boosts that apply.
    """
    if options.offset:
        raise RequestError("Shelves take no offset. For more of one list, use recommend.")
    if any(settings.has_dates for settings in placement):
        day = today(maker.model.live.clock)
        placement = tuple(settings for settings in placement if settings.applies_on(day))
    query, unknown = maker.query(replace(shopper, search="") if shopper.search else shopper)
    allowed, unknown_in_filters = maker.filters.allowed(options, maker.filters.on_pages)
    positions = dict.fromkeys(map(maker.model.graph.items.index, shopper.items))
    given = [item for item in positions if item >= 0 and item in query.items]
    recipes = [RECIPES[settings.shelf] for settings in placement]
    pinned = []
    if given and any(recipe.shows_pins for recipe in recipes):
        pinned = list(maker.pins.get(given[-1], ()))
    context = PageContext(maker, shopper, query, given, allowed)
    builder = _PageBuilder(context, options, pinned, boosts)
    turns = sorted(range(len(placement)), key=lambda place: not recipes[place].fills_first)
    kinds, by_place = {settings.shelf for settings in placement}, {}
    for place in turns:
        by_place[place] = builder.shelf(placement[place])
        stand_in = recipes[place].stand_in
        if by_place[place] is None and stand_in and stand_in not in kinds:
            by_place[place] = builder.stand_in(placement[place], stand_in)
    shelves = [shelf for place in sorted(by_place) if (shelf := by_place[place])]
    if not shelves and "alike" in kinds:
        alike = next(settings for settings in placement if settings.shelf == "alike")
        context.is_last_resort = True
        last_resorts = builder.shelf(alike), builder.stand_in(alike, "best_sellers")
        shelves = [shelf for shelf in last_resorts if shelf]
    _number_repeated_names(shelves)
    return Page(shelves, unknown + unknown_in_filters)


class _PageBuilder:
    """Makes a page's recommendation lists one at a time, so that no item appears in two lists."""

    def __init__(
        self, context: PageContext, options: Options, pinned: list[int], boosts: Weights | None
    ) -> None:
        self._context, self._maker, self._graph = context, context.maker, context.graph
        self._page_options, self._page_allowed = options, context.allowed
        self._boosts, self._pinned = boosts, pinned
        """Items that are reserved for the shelf that shows editors' pins."""
        self._shown: list[int] = []
        self._kinds_shown: set[str] = set()
        self._saved_scores: Scores | None = None

    def shelf(self, settings: ShelfSettings) -> Shelf | None:
        """Make one recommendation list for the page.

        Returns None if the list does not suit the page, has too few items, or has no heading that
        may be shown to this shopper.
        """
        context, recipe = self._context, RECIPES[settings.shelf]
        options = settings.over(self._page_options)
        context.settings = settings
        context.allowed = self._maker.filters.allowed(settings, self._page_allowed)[0]
        source = recipe.source(context, options)
        if source is None:
            return None
        entries = self._entries(recipe, source, options)
        has_pin = recipe.shows_pins and any(entry.item in self._pinned for entry in entries)
        min_items = 1 if context.is_last_resort else recipe.min_items
        limits = min_items, options.k, options.per_author, options.per_series
        if len(entries) < min(limit for limit in limits if limit) and not has_pin:
            return None
        heading = source.fallback_heading if entries[0].fallback else source.heading
        if heading is None or not may_name(context.query, heading):
            return None
        items, name = [entry.item for entry in entries], settings.shelf
        self._shown += items
        if recipe.takes_later_volumes:
            self._shown += self._graph.series.later_volumes(items)
        if heading.kind == "best_sellers":
            name = heading.kind
            if not self._graph.sales[items].all():
                heading = Evidence("catalogue", 0)
        self._kinds_shown.add(name)
        language = options.language or self._maker.language
        title = _custom_heading(settings, language)
        if not title:
            title = self._maker.wording(language, HEADINGS).reason(heading)[0]
        return Shelf(settings.name or name, title, self._maker.hits(entries, options))

    def stand_in(self, dropped: ShelfSettings, kind: ShelfKind) -> Shelf | None:
        """Make a replacement shelf of the given `kind`, for a shelf that was left off the page.

        The replacement keeps the options of the `dropped` shelf. It uses the default name and
        heading of `kind`, because the dropped shelf's heading would not describe the new items.
        """
        if kind in self._kinds_shown or (kind == "alike" and not self._context.given):
            return None
        return self.shelf(dropped.model_copy(update={"shelf": kind, "name": None, "title": None}))

    def _entries(self, recipe: ShelfRecipe, source: ShelfSource, options: Options) -> list[Entry]:
        """Choose the items of one recommendation list, leaving out those already on the page."""
        maker, allowed = self._maker, self._context.allowed
        has_page_options = options is self._page_options
        if source.options:
            options = options.model_copy(update=source.options)
        if source.among is not None:
            allowed = allowed.narrowed(source.among)
        pipeline = maker.pipeline(
            source.scorer,
            options,
            allowed,
            pins=maker.pins if recipe.shows_pins else {},
            boosts=self._boosts,
            default_reason=source.default_reason,
            is_withheld=source.is_withheld,
            hides_namesakes=recipe.hides_namesakes,
        )
        taken = self._shown if recipe.shows_pins else self._shown + self._pinned
        if recipe.hides_namesakes and not options.editions:
            on_page, near = taken + self._context.given, self._graph.lookalikes
            taken = taken + [other for item in on_page for other in near.get(item, ())]
        query = source.query.skipping(taken)
        earlier = self._saved_scores if recipe.scores == "reused" and has_page_options else None
        (entries,), scores = pipeline.lists_and_scores([query], options, earlier)
        if recipe.scores == "saved" and has_page_options and allowed is self._page_allowed:
            self._saved_scores = scores
        return entries


def _custom_heading(settings: ShelfSettings, language: Language) -> str | None:
    """Return the heading that the shop wrote for a list on a page, or None if it wrote none.

    If there is none in `language`, Traditional and Simplified Chinese stand in for each other.
    Failing that, the first heading is used.
    """
    headings = settings.title
    if not isinstance(headings, dict):
        return headings
    closest = min(headings, key=lambda other: (other != language, other[:2] != language[:2]))
    return headings[closest]


def _number_repeated_names(shelves: Sequence[Shelf]) -> None:
    """Rename the second shelf with a name to `name_2`, and so on, so that names are unique."""
    uses = Counter[str]()
    for shelf in shelves:
        uses[shelf.name] += 1
        if uses[shelf.name] > 1:
            shelf.name += f"_{uses[shelf.name]}"
