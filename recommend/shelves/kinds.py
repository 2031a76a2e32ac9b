"""The kinds of shelf. Each is a function that returns the shelf's scorer and heading.

A function returns None if its shelf does not suit this page. To add a kind, write its function and
list it in `RECIPES` below. Then name it in `placements.ShelfKind`, and word its heading in
`titles.toml`.
"""

from collections.abc import Callable, Container, Sequence
from functools import partial
from math import log
from typing import Literal, NamedTuple

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.errors import RequestError
from ...core.sparse.links import Links
from ..graph.graph import Graph
from ..graph.holdings import Stage
from ..graph.topics import MIN_LINK_WEIGHT
from ..graph.trend import FAST
from ..methods.blend.scorer import Blend
from ..methods.overlap import Overlap
from ..methods.similar_items import TOGETHER
from ..reasons.choice import sales_reason
from ..request.editors import known_items
from ..request.entries import Shortlist
from ..request.options import Options
from ..scoring.link_weights import LinkWeights
from ..scoring.query import query_of
from ..scoring.scorer import Evidence
from ..search.ranking import Tier
from .context import MAX_FOCUS_ITEMS, PageContext, ShelfSource
from .placements import ShelfKind

MIN_SHELF_ITEMS = 3
"""A shelf with fewer items is dropped, and its items stay free for the other shelves."""
MAX_AUTHORS = 10
"""The `your_authors` shelf draws on at most this many authors."""
TRUSTED = 0.5
"""Above this `Trend.trust`, the `trending` shelf shows the highest counts to every shopper."""
_BEST_SELLERS = Evidence("best_sellers", 0)


class ShelfRecipe(NamedTuple):
    """One kind of recommendation list on a page: the function that sets it up, and its rules."""

    source: Callable[[PageContext, Options], ShelfSource | None]
    fills_first: bool = False
    """Whether the shelf takes its items before the other shelves, because it has few to offer."""
    min_items: int = MIN_SHELF_ITEMS
    shows_pins: bool = False
    """Whether the items that editors pinned to the page's item come first on this shelf."""
    hides_namesakes: bool = True
    """Whether an item is left out if the page or the shopper has another item with its title."""
    scores: Literal["private", "saved", "reused"] = "private"
    """A `reused` shelf chooses among the candidates of an earlier `saved` shelf, to save time."""
    takes_later_volumes: bool = False
    """Whether the later volumes of its items stay off the other shelves. Volume 6 on a shelf above
    volumes 2 to 5 would look wrong."""
    stand_in: ShelfKind | None = None
    """The kind to show in this shelf's place if it is dropped, unless the page has that kind."""


def for_you(page: PageContext, options: Options) -> ShelfSource:
    """Offer the shopper's personal recommendations, as the "For you" shelf.

    The list is the one that `recommend` gives. With the `blend` method, two kinds of item are left
    out because other shelves show them: items that nearly every shopper would get, which belong on
    `trending`, and items that this shopper has browsed.
    """
    impersonal = options.method in ("popular", "recent")
    heading = _BEST_SELLERS if impersonal else Evidence("for_you", 0)
    scorer, trend = page.maker.scorer(options.method), page.maker.trend
    source = ShelfSource(heading, scorer, page.query, fallback_heading=_BEST_SELLERS)
    if page.query.blank or not isinstance(scorer, Blend):
        return source
    withheld = {*scorer.exposure.common.tolist(), *page.query.open.tolist()}
    if trend.trust > TRUSTED:
        withheld.update(trend.trending[: options.k].tolist())
    return source._replace(options={"fill": False}, is_withheld=withheld.__contains__)


def new_for_you(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer newly published items that suit the shopper.

    Returns None if no item is new, or if most of the catalogue is new, as on a news site.
    """
    new = page.graph.claims.new
    if not 0 < 2 * np.count_nonzero(new) <= len(new):
        return None
    return ShelfSource(
        Evidence("new_for_you", 0),
        page.maker.scorer(options.method),
        page.query,
        among=new,
        fallback_heading=Evidence("new", 0),
        default_reason=Evidence("new", 0),
    )


def search(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer the matches for the shopper's search, followed by related items."""
    query = page.maker.query(page.shopper)[0]
    if not (query.search and (query.search.strengths >= Tier.PARTIAL).any()):
        return None
    heading = Evidence("search", 0, words=(page.shopper.search.strip(),))
    return ShelfSource(heading, page.maker.scorer(options.method), query, {"fill": False})


def alike(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer items with similar text, or the same author or series, as the product on the page.

    Other attributes are ignored, because a shared category, price or publisher says too little.
    """
    if not page.shopper.items:
        raise RequestError("This placement is about an item. Give the id of one.")
    if not page.given:
        return None
    item, shopper = page.given[-1], page.query
    query = query_of(page.graph, visit={item: 1.0})
    query.disliked, query.unnamed = shopper.disliked, shopper.unnamed
    query.skipped = np.append(shopper.taken, shopper.skipped)
    weak = {
        name: 0.0 for name in page.graph.products.attributes if name not in ("author", "series")
    }
    weights = LinkWeights(attributes=weak).under(options.weights)
    overrides = {"approach": "content", "fill": False, "repeats": False, "weights": weights}
    heading = Evidence("alike", 0, (item,))
    is_accidental = partial(page.graph.topics.is_accidental, item)
    return ShelfSource(heading, page.maker.alike, query, overrides, is_withheld=is_accidental)


def buy_again(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer the items that the customer buys repeatedly, except those bought or carted just now."""
    graph, query = page.graph, page.query
    if query.customer < 0:
        return None
    links = slice(*graph.purchases.indptr[query.customer : query.customer + 2])
    staples = set(graph.purchases.indices[links][graph.habits.staples[links]].tolist())
    just_bought = [item for item, stage in query.stages.items() if stage == Stage.BOUGHT]
    staples.difference_update(just_bought, query.visit.tolist(), query.unnamed)
    if len(staples) < min(options.k, MIN_SHELF_ITEMS):
        return None
    among = page.maker.filters.mask(np.array([*staples], np.int32))
    overrides = {"repeats": True, "fill": False, "approach": "hybrid"}
    return ShelfSource(
        Evidence("buy_again", 0), page.maker.scorer("blend"), query, overrides, among
    )


def because(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer items related to one item j that the shopper chose: "Because you chose j".

    score(k) = text similarity(j, k) + 8 · cosine of the shoppers of j and k

    The cosine counts only for pairs that shoppers chose together far more often than by chance, and
    the text only if its link rests on more than a few accidental words.
    Unlike `similar`, this reads only precomputed values, which keeps a page fast.
    """
    graph = page.graph
    for source in page.focus:
        if ("because", source) in page.used or not graph.titled.item(source):
            continue
        also_chosen, cosines = graph.claims.together.row(source)
        rows = []
        if options.approach != "collaborative":
            linked, weights = graph.products.links.row(source)
            is_strong = weights >= MIN_LINK_WEIGHT
            rows.append((linked[is_strong], weights[is_strong]))
        if options.approach != "content":
            rows.append((also_chosen, TOGETHER * cosines))
        items, scores = _summed(rows)
        if len(items) >= 2 * MIN_SHELF_ITEMS:
            page.used.add(("because", source))
            break
    else:
        return None

    proved, lookalikes = set(also_chosen.tolist()), {*graph.lookalikes.get(source, ())}

    def is_withheld(item: int) -> bool:
        if item in lookalikes:
            return True
        return item not in proved and graph.topics.is_accidental(source, item)

    def reasons(places: list[int]) -> list[Evidence]:
        listed = items[places].tolist()
        overlap = Overlap(graph, [source] * len(listed), listed)
        return [
            Evidence("together", 0, (source,)) if item in proved else overlap.phrases(pair)
            for pair, item in enumerate(listed)
        ]

    shelf = _shelf_of(page, Evidence("because", 0, (source,)), Shortlist(items, scores, reasons))
    return shelf._replace(is_withheld=is_withheld)


def bought_together(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer items that are often chosen together with the product or cart on the page.

    If the page has neither, the shopper's own items are used.

    score(k) = Σ_j (cosine of the orders of j and k + cosine of the shoppers of j and k)
    """
    claims, focus = page.graph.claims, page.focus
    if not focus:
        return None
    causes = [(kind, source) for kind in ("same_order", "together") for source in focus]
    rows = [getattr(claims, kind).row(source) for kind, source in causes]
    items, scores = _summed(rows)
    if not len(items):
        return None

    def reasons(places: list[int]) -> list[Evidence]:
        listed, found = items[places].tolist(), {}
        unexplained = set(listed)
        for (kind, source), (linked, _) in zip(causes, rows, strict=True):
            for item in unexplained.intersection(linked.tolist()):
                found[item] = Evidence(kind, 0, (source,))
                unexplained.remove(item)
            if not unexplained:
                break
        return [found[item] for item in listed]

    if len(focus) == 1 and page.graph.titled[focus[0]]:
        heading = Evidence("bought_together", 0, (focus[0],))
    else:
        heading = Evidence("with_these" if page.given else "with_yours", 0)
    return _shelf_of(page, heading, Shortlist(items, scores, reasons))


def next_in_series(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer the next volume of each series that the shopper is reading or the page shows.

    The most recently chosen series comes first. Later volumes follow after all the next volumes.
    """
    graph, offered = page.graph, page.maker.filters.on_pages.mask
    spans = graph.series.span_of
    if not spans:
        return None
    furthest: dict[int, int] = {}
    for item in page.focus if page.given else [*page.focus, *page.nameable.tolist()]:
        span = spans.get(item)
        if span and span.end >= spans[furthest.get(span.sequence, item)].end:
            furthest[span.sequence] = item
    last_listed = {source: source for source in furthest.values()}
    causes: dict[int, Evidence] = {}
    while last_listed and len(causes) < 3 * options.k:
        for source, last in list(last_listed.items()):
            item = graph.series.next_volume(last, graph.sales, offered.item)
            if item is None:
                del last_listed[source]
                continue
            last_listed[source] = item
            causes[item] = Evidence(
                "next_volume" if last == source else "later_volume", 0, (source,)
            )
    if not causes:
        return None
    heading = Evidence("series" if page.given else "next_in_series", 0)
    return _shelf_of(page, heading, _in_given_order(causes))


def left_in_cart(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer the items that the shopper put in the cart earlier and did not buy, latest first."""
    in_visit = set(page.query.visit.tolist())
    return _own_items(page, "left_in_cart", Stage.CART, without=in_visit)


def wishlist(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer the items on the shopper's wish list, latest first."""
    return _own_items(page, "wishlist", Stage.WISHED)


def recently_viewed(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer the items that the shopper viewed and went no further with, latest first."""
    return _own_items(page, "recently_viewed", Stage.VIEWED)


def _own_items(
    page: PageContext, heading: str, stage: Stage, without: Container[int] = ()
) -> ShelfSource | None:
    reason = Evidence(stage.name.lower(), 0)
    causes = {
        item: reason for item, own in page.stages.items() if own == stage and item not in without
    }
    if not causes:
        return None
    shortlist = _in_given_order(causes)._replace(own_items=True, reading_order=False)
    return _shelf_of(page, Evidence(heading, 0), shortlist)


def your_authors(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer more items by the authors of the page's or the shopper's items.

    score(k) = (the number of the shopper's items by k's author) · √(1 + sales_k)
    """
    graph = page.graph
    column = graph.products.attributes.get("author")
    if column is None:
        return None
    by_author = _group_by_column(column.values, page.focus)
    if not by_author:
        return None
    authors = sorted(by_author, key=lambda author: -len(by_author[author]))[:MAX_AUTHORS]
    works = [column.values.T.row(author)[0] for author in authors]
    items, lengths = np.concatenate(works), [len(row) for row in works]
    author_of = np.repeat(authors, lengths)
    counts = np.repeat([len(by_author[author]) for author in authors], lengths)
    scores = counts * np.sqrt(1 + graph.sales[items])
    order = np.argsort(-scores, kind="stable")

    def reasons(places: list[int]) -> list[Evidence]:
        return [
            Evidence("author", 0, (by_author[author][0],), (column.name(author),))
            for author in author_of[order[places]].tolist()
        ]

    if len(page.given) == 1:
        heading = Evidence("author", 0, words=tuple(map(column.name, authors)))
    else:
        heading = Evidence("your_authors", 0)
    return _shelf_of(page, heading, Shortlist(items[order], scores[order], reasons))


def your_category(page: PageContext, options: Options) -> ShelfSource | None:
    """Offer the best sellers of the category that best describes the shopper's items.

    A category's merit rises with the shopper's items in it and with its rarity, and falls if it has
    few items left to offer. For an unknown shopper, the shop's best sellers choose the category.
    """
    graph, maker = page.graph, page.maker
    column = graph.products.attributes.get("category")
    if column is None or not graph.best_sales:
        return None
    members, filtered = graph.typical_categories.T, page.allowed is not maker.filters.on_pages
    sources = page.focus or maker.best_sellers.order[:MAX_FOCUS_ITEMS].tolist()
    by_category = _group_by_column(graph.typical_categories, sources)

    def fullness_of(category: int) -> float:
        """Rate from 0 to 1 whether a category has enough items left for three shelves."""
        left = members.degrees.item(category) - len(by_category[category])
        if filtered:
            left = min(left, int(page.allowed.mask[members.row(category)[0]].sum()))
        return min(left / (3 * options.k), 1)

    fullness = {one: fullness_of(one) for one in by_category}
    # A heading such as "Lifestyle" says little, so a parent only stands in for a thin subcategory.
    too_broad = {graph.category_parents.item(one) for one in by_category if fullness[one] == 1}

    def merit(category: int) -> float:
        if category in too_broad or ("category", category) in page.used:
            return 0.0
        rarity = log(graph.n_items / members.degrees.item(category))
        return len(by_category[category]) * rarity * fullness[category]

    best_first = sorted(by_category, key=merit, reverse=True)
    category = next((one for one in best_first if not _is_named_after_author(graph, one)), None)
    if category is None or not merit(category):
        return None
    page.used.add(("category", category))
    name, (items, scores) = column.name(category), maker.best_sellers_of(category)

    def reasons(places: list[int]) -> list[Evidence]:
        return [sales_reason(graph, item, 0) for item in items[places].tolist()]

    heading = Evidence("your_category", 0, words=(name.rpartition(" > ")[2],))
    shared = Evidence("category", 0, (by_category[category][0],), (name,)) if page.focus else None
    return _shelf_of(page, heading, Shortlist(items, scores, reasons), shared)


def _is_named_after_author(graph: Graph, category: int) -> bool:
    """Return whether a category has an author's name.

    Such a category often holds other authors' books too, so a heading with its name would mislead.
    """
    attributes = graph.products.attributes
    name = attributes["category"].keys[category].rpartition(" > ")[2]
    return "author" in attributes and attributes["author"].keys.position(name) >= 0


def best_sellers(page: PageContext, options: Options) -> ShelfSource:
    """Offer the shop's recent best sellers. As a page's last resort, add unsold items too."""
    scorer, overrides = page.maker.best_sellers, {"fill": page.is_last_resort}
    return ShelfSource(_BEST_SELLERS, scorer, page.query, overrides, fallback_heading=_BEST_SELLERS)


def trending(page: PageContext, options: Options) -> ShelfSource | None:
    """Describe a shelf of the items that are popular right now, or return None if there are none.

    The items are ranked by their number of recent shoppers, the newest live events included. If the
    shop sends too few live events to keep those numbers current, the `blend` method ranks the items
    for the shopper instead.
    """
    trend, scorer = page.maker.trend, page.maker.scorer(options.method)
    if not len(items := trend.trending):
        return None
    heading, reason = Evidence("trending", 0), Evidence("recent", 0)
    if isinstance(scorer, Blend) and not page.query.blank and trend.trust <= TRUSTED:
        among = page.maker.filters.mask(items)
        return ShelfSource(
            heading,
            scorer,
            page.query,
            among=among,
            fallback_heading=heading,
            default_reason=reason,
        )
    shortlist = Shortlist(items, trend.counts[FAST, items], lambda places: [reason] * len(places))
    return _shelf_of(page, heading, shortlist)


def picked(page: PageContext, options: Options) -> ShelfSource:
    """Offer the items that the shop's staff chose by hand, in the order that the staff gave."""
    heading = reason = Evidence("picked", 0)
    items = known_items(page.graph.items, page.settings.items).tolist()
    shortlist = _in_given_order(dict.fromkeys(items, reason))._replace(reading_order=False)
    dials = {"variety": 0, "novelty": 0, "per_author": None, "per_series": None}
    return _shelf_of(page, heading, shortlist)._replace(options=dials)


RECIPES: dict[ShelfKind, ShelfRecipe] = {
    "for_you": ShelfRecipe(for_you, scores="saved", stand_in="best_sellers"),
    "new_for_you": ShelfRecipe(new_for_you, scores="reused"),
    "search": ShelfRecipe(search, fills_first=True, min_items=1, hides_namesakes=False),
    "alike": ShelfRecipe(alike, shows_pins=True),
    "buy_again": ShelfRecipe(buy_again, fills_first=True),
    "because": ShelfRecipe(because),
    "bought_together": ShelfRecipe(bought_together, stand_in="alike"),
    "next_in_series": ShelfRecipe(next_in_series, fills_first=True, takes_later_volumes=True),
    "left_in_cart": ShelfRecipe(left_in_cart, fills_first=True),
    "your_authors": ShelfRecipe(your_authors),
    "your_category": ShelfRecipe(your_category),
    "best_sellers": ShelfRecipe(best_sellers),
    "trending": ShelfRecipe(trending, scores="reused", stand_in="best_sellers"),
    "recently_viewed": ShelfRecipe(recently_viewed, fills_first=True, min_items=1),
    "wishlist": ShelfRecipe(wishlist, fills_first=True, min_items=1),
    "picked": ShelfRecipe(picked, fills_first=True, min_items=1, hides_namesakes=False),
}


def _shelf_of(
    page: PageContext,
    heading: Evidence,
    shortlist: Shortlist,
    default_reason: Evidence | None = None,
) -> ShelfSource:
    """Describe how to show a ready-ranked list of items on a page, under `heading`.

    The heading is kept even if nothing is known about the shopper, so it must be true for anyone.
    """
    return ShelfSource(
        heading, shortlist, page.query, fallback_heading=heading, default_reason=default_reason
    )


def _group_by_column(links: Links, items: Sequence[int]) -> dict[int, list[int]]:
    """Group items by their columns in an item-by-value matrix, such as by their authors."""
    groups: dict[int, list[int]] = {}
    for item in items:
        for column in links.row(item)[0].tolist():
            groups.setdefault(column, []).append(item)
    return groups


def _summed(rows: Sequence[tuple[Indices, Weights]]) -> tuple[Indices, np.ndarray]:
    """Add up sparse rows of (items, weights). Return the items and their sums, highest first."""
    linked, weights = map(np.concatenate, zip(*rows, strict=True))
    items = np.sort(linked)  # `np.unique` takes several times as long for so few.
    sums = np.bincount(items.searchsorted(linked), weights, len(items))
    order = np.argsort(-sums, kind="stable")[: np.count_nonzero(sums > 0)]
    return items[order], sums[order]


def _in_given_order(causes: dict[int, Evidence]) -> Shortlist:
    """Make a ranked list from a mapping of items to reasons, in the mapping's order.

    No boost changes that order. The scores count down to 1.
    """
    reasons, scores = list(causes.values()), np.arange(len(causes), 0, -1.0)
    items = np.array(list(causes), np.int32)
    return Shortlist(items, scores, lambda places: [reasons[at] for at in places], boostable=False)
