"""The kinds of shelf. Each says where its items come from, or gives None if it has no place."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import log

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.errors import RequestError
from ..graph.holdings import Stage
from ..methods.overlap import Overlap
from ..methods.popular import Popular
from ..methods.similar_items import TOGETHER
from ..request.options import Options
from ..scoring.link_weights import LinkWeights
from ..scoring.query import query_of, stored_stages
from ..scoring.scorer import VAGUE, Evidence
from .context import LATEST, Context, Picked, Scored
from .placements import ShelfKind

FEWEST = 3
"""A shelf with fewer items is thin, and leaves them to the others."""
AUTHORS = 10
"""The most that one shelf draws on."""


def for_you(page: Context, options: Options) -> Scored:
    kind = "best_sellers" if options.method in ("popular", "recent") else "for_you"
    scorer = page.engine.scorer(options.method)
    return Scored(Evidence(kind, 0), scorer, page.query, plain_title="best_sellers")


def new_for_you(page: Context, options: Options) -> Scored | None:
    """Where most of the catalogue is new, as at a newspaper, the word says nothing."""
    new = page.graph.claims.new
    if not 0 < 2 * np.count_nonzero(new) <= len(new):
        return None
    scorer, title = page.engine.scorer(options.method), Evidence("new_for_you", 0)
    return Scored(title, scorer, page.query, None, new, "new", Evidence("new", 0))


def search(page: Context, options: Options) -> Scored | None:
    query = page.engine.query(page.shopper)[0]
    if not (query.search and len(query.search.items)):
        return None
    title = Evidence("search", 0, (), (page.shopper.search.strip(),))
    return Scored(title, page.engine.scorer(options.method), query, {"fill": False})


def alike(page: Context, options: Options) -> Scored | None:
    """A category, a price or a publisher alone does not make two items alike."""
    if not page.shopper.items:
        raise RequestError("This placement is about an item. Give the id of one.")
    if not page.given:
        return None
    item, own = page.given[-1], page.query
    query = query_of(page.graph, visit={item: 1.0})
    query = replace(query, disliked=own.disliked, skipped=np.append(own.taken, own.skipped))
    weak = {
        name: 0.0 for name in page.graph.products.attributes if name not in ("author", "series")
    }
    weights = LinkWeights(attributes=weak).under(options.weights)
    asked = {"approach": "content", "fill": False, "repeats": False, "weights": weights}
    return Scored(Evidence("alike", 0, (item,)), page.engine.alike, query, asked)


def buy_again(page: Context, options: Options) -> Scored | None:
    graph, query = page.graph, page.query
    if query.customer < 0:
        return None
    cells = slice(*graph.purchases.indptr[query.customer : query.customer + 2])
    staples = {*graph.purchases.indices[cells][graph.habits.staples[cells]].tolist()}
    staples -= {item for item, stage in query.stages.items() if stage == Stage.BOUGHT}
    if len(staples := staples.difference(query.visit.tolist())) < min(options.k, FEWEST):
        return None
    among = page.engine.filters.mask(np.array([*staples], np.int32))
    asked = {"repeats": True, "fill": False, "approach": "hybrid"}
    return Scored(Evidence("buy_again", 0), page.engine.scorer("blend"), query, asked, among)


def because(page: Context, options: Options) -> Picked | None:
    """score(k) = content link + 8 · cosine of the shoppers, for pairs that a reason may name"""
    graph, together = page.graph, page.graph.claims.together
    for item in page.focus:
        if ("because", item) in page.used or not graph.titled.item(item):
            continue
        (chosen, cosines), content = together.row(item), graph.products.links.row(item)
        rows = [content] if options.approach != "collaborative" else []
        rows += [(chosen, TOGETHER * cosines)] if options.approach != "content" else []
        items, scores = _summed(rows)
        if len(items) >= 2 * FEWEST:
            page.used.add(("because", item))
            break
    else:
        return None

    def why(places: list[int]) -> list[Evidence]:
        proved, listed = {*chosen.tolist()}, items[places].tolist()
        overlap = Overlap(graph, [item] * len(listed), listed)
        return [
            Evidence("together", 0, (item,)) if one in proved else overlap.phrases(pair)
            for pair, one in enumerate(listed)
        ]

    return Picked(Evidence("because", 0, (item,)), items, scores, why)


def bought_together(page: Context, options: Options) -> Picked | None:
    """Only what a reason may call so, by the cosine of the shoppers and that of the orders."""
    claims, focus = page.graph.claims, page.focus
    links = [(kind, item) for kind in ("same_order", "together") for item in focus]
    rows = [getattr(claims, kind).row(item) for kind, item in links]
    if not focus or not len((found := _summed(rows))[0]):
        return None
    items, scores = found

    def why(places: list[int]) -> list[Evidence]:
        causes = {
            one: Evidence(kind, 0, (source,))
            for (kind, source), (linked, _) in zip(links[::-1], rows[::-1], strict=True)
            for one in {*items[places].tolist()}.intersection(linked.tolist())
        }
        return [causes[one] for one in items[places].tolist()]

    single = len(focus) == 1 and page.graph.titled[focus[0]]
    several = "with_these" if page.given else "with_yours"
    title = Evidence("bought_together" if single else several, 0, (focus[0],))
    return Picked(title, items, scores, why)


def next_in_series(page: Context, options: Options) -> Picked | None:
    """The next volume of each series, latest series first, and then the volumes after those."""
    graph, offered = page.graph, page.engine.filters.offered.mask
    spans, furthest = graph.series.span_of, {}
    own = page.focus if page.given else [*page.focus, *page.nameable.tolist()]
    for item in own if spans else ():
        span = spans.get(item)
        if span and span.end >= spans[furthest.get(span.sequence, item)].end:
            furthest[span.sequence] = item
    reached, causes = {item: item for item in furthest.values()}, {}
    while reached and len(causes) < 3 * options.k:
        for source, last in [*reached.items()]:
            following = graph.series.following.row(last)[0].tolist()
            if following := [item for item in following if offered.item(item)]:
                reached[source] = item = max(following, key=graph.sales.item)
                kind = "next_volume" if last == source else "later_volume"
                causes[item] = Evidence(kind, 0, (source,))
            else:
                del reached[source]
    return _in_order(Evidence("series" if page.given else "next_in_series", 0), causes)


def left_in_cart(page: Context, options: Options) -> Picked | None:
    graph, query = page.graph, page.query
    stages = dict(query.stages)
    if query.customer >= 0 and graph.habits.any_open:
        stored = graph.purchases.row(query.customer)[0], stored_stages(graph, query.customer)
        stages = dict(zip(*(part.tolist() for part in stored), strict=True)) | stages
    carted = {item for item, stage in stages.items() if stage == Stage.CART}
    if not (carted := carted.difference(query.visit.tolist())):
        return None
    latest_first = query.items[np.argsort(query.times, kind="stable")[::-1]].tolist()
    causes = {item: Evidence("cart", 0) for item in latest_first if item in carted}
    picked = _in_order(Evidence("left_in_cart", 0), causes)
    return picked and picked._replace(own=True)


def your_authors(page: Context, options: Options) -> Picked | None:
    """score(k) = (the shopper's items by k's author) · √(1 + sales_k)"""
    graph, own = page.graph, page.values("author", page.focus)
    if not own:
        return None
    column = graph.products.attributes["author"]
    authors = sorted(own, key=lambda author: -len(own[author]))[:AUTHORS]
    works = [column.values.T.row(author)[0] for author in authors]
    items, whose = np.concatenate(works), np.repeat(authors, [*map(len, works)])
    counts = np.repeat([len(own[author]) for author in authors], [*map(len, works)])
    scores = counts * np.sqrt(1 + graph.sales[items])
    order = np.argsort(-scores, kind="stable")

    def why(places: list[int]) -> list[Evidence]:
        listed = whose[order[places]].tolist()
        return [Evidence("author", 0, (own[one][0],), (column.name(one),)) for one in listed]

    title = Evidence("your_authors", 0)
    if len(page.given) == 1:
        title = Evidence("author", 0, (), tuple(map(column.name, authors)))
    return Picked(title, items[order], scores[order], why)


def your_category(page: Context, options: Options) -> Picked | None:
    """The category with most of the shopper's items, by its rarity. For a stranger, the shop's."""
    graph, best = page.graph, page.engine.best_sellers
    own = page.values("category", page.focus or best.order[:LATEST].tolist())
    if not (own and graph.best_sales):
        return None
    column = graph.products.attributes["category"]
    bounds, filtered = column.values.T.indptr, page.allowed is not page.engine.filters.offered

    def merit(value: int) -> float:
        size, count = bounds.item(value + 1) - bounds.item(value), len(own[value])
        left = 0 if ("category", value) in page.used else size - count
        if filtered:
            left = min(left, int(page.allowed.mask[column.values.T.row(value)[0]].sum()))
        return count * log(graph.n_items / size) * min(left / (3 * options.k), 1)

    if not merit(value := max(own, key=merit)):
        return None
    page.used.add(("category", value))
    name, (items, scores) = column.name(value), page.engine.best_sellers_of(value)

    def why(places: list[int]) -> list[Evidence]:
        causes = (Popular.evidence(graph, item, 0) for item in items[places].tolist())
        shared = Evidence("category", 0, (own[value][0],), (name,))
        return [shared if page.focus and one.kind in VAGUE else one for one in causes]

    return Picked(
        Evidence("your_category", 0, (), (name.rpartition(" > ")[2],)), items, scores, why
    )


def best_sellers(page: Context, options: Options) -> Scored:
    title, scorer = Evidence("best_sellers", 0), page.engine.best_sellers
    return Scored(title, scorer, page.query, {"fill": False}, plain_title="best_sellers")


def _summed(rows: Sequence[tuple[Indices, Weights]]) -> tuple[Indices, np.ndarray]:
    """The items that any of these rows links to, by the sum of their links, and those sums."""
    if not rows:
        return np.zeros(0, np.int32), np.zeros(0)
    linked, weights = map(np.concatenate, zip(*rows, strict=True))
    items = np.sort(linked)  # `np.unique` takes several times as long for so few.
    sums = np.bincount(items.searchsorted(linked), weights, len(items))
    order = np.argsort(-sums, kind="stable")[: np.count_nonzero(sums > 0)]
    return items[order], sums[order]


def _in_order(title: Evidence, causes: dict[int, Evidence]) -> Picked | None:
    if not causes:
        return None
    reasons, scores = [*causes.values()], np.arange(len(causes), 0, -1.0)
    return Picked(
        title, np.array([*causes], np.int32), scores, lambda places: [reasons[n] for n in places]
    )


KINDS: dict[ShelfKind, Callable[[Context, Options], Scored | Picked | None]] = {
    "for_you": for_you,
    "new_for_you": new_for_you,
    "search": search,
    "alike": alike,
    "buy_again": buy_again,
    "because": because,
    "bought_together": bought_together,
    "next_in_series": next_in_series,
    "left_in_cart": left_in_cart,
    "your_authors": your_authors,
    "your_category": your_category,
    "best_sellers": best_sellers,
}
