"""Choose the reason to show for an item, and check that the reason is true and may be shown.

A scorer proposes causes for each item's score. `REASONS` says which kind of cause makes the better
reason, and what must be true before that kind is shown. `shown_causes` is the last check, and every
list and every shelf passes through it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...core.sparse.links import Links
from ..graph.graph import Graph
from ..graph.trend import Trend
from ..scoring.query import Batch, Query
from ..scoring.scorer import Evidence, strongest_first
from .attribution import own_history

Proof = Callable[[Graph, int, Evidence], bool]
"""A function `(graph, item, cause)` that returns whether the cause is true of the item."""


def _always(graph: Graph, item: int, cause: Evidence) -> bool:
    return True


def _names_shared_words(graph: Graph, item: int, cause: Evidence) -> bool:
    return bool(cause.words)


def _is_linked(links: Links, item: int, cause: Evidence) -> bool:
    """Return whether `links` connects the shopper's item that a reason names to `item`."""
    return bool(cause.via) and cause.via[0] >= 0 and links.has(cause.via[0], item)


class ReasonKind(NamedTuple):
    """What must be true before one kind of reason is shown."""

    proof: Proof
    vague: bool = False
    """Whether the reason says little, and is shown only if nothing better can be proved."""
    last_resort: bool = False
    """Whether the reason tells a shopper nothing, so that even another vague reason is better."""


REASONS: dict[str, ReasonKind] = {
    # The item is in the shopper's own history. This also stands for `viewed`, `cart` and so on.
    "own": ReasonKind(_always),
    # The catalogue connects the item with one of the shopper's items.
    "next_volume": ReasonKind(
        lambda graph, item, cause: _is_linked(graph.series.following, item, cause)
    ),
    "series": ReasonKind(_names_shared_words),
    "author": ReasonKind(_names_shared_words),
    "phrases": ReasonKind(_names_shared_words),
    "category": ReasonKind(_names_shared_words),
    "publisher": ReasonKind(_names_shared_words),
    # Other shoppers connect the item with one of the shopper's items.
    "together": ReasonKind(
        lambda graph, item, cause: _is_linked(graph.claims.together, item, cause)
    ),
    # The item stands out for every shopper.
    "popular": ReasonKind(lambda graph, item, cause: graph.claims.popular.item(item)),
    "recent": ReasonKind(lambda graph, item, cause: graph.claims.recent.item(item)),
    # Nothing specific can be said.
    "by_text": ReasonKind(_always, vague=True, last_resort=True),
    "by_category": ReasonKind(_always, vague=True, last_resort=True),
    "by_price": ReasonKind(_always, vague=True, last_resort=True),
    "by_attribute": ReasonKind(_always, vague=True, last_resort=True),
    "price": ReasonKind(_always, vague=True, last_resort=True),
    "published": ReasonKind(_always, vague=True, last_resort=True),
    "alike": ReasonKind(_always, vague=True),
    "taste": ReasonKind(_always, vague=True),
    "by_shoppers": ReasonKind(_always, vague=True),
    "near_taste": ReasonKind(_always, vague=True),
    "sales": ReasonKind(
        lambda graph, item, cause: graph.sales.item(item) > 0, vague=True, last_resort=True
    ),
    "unsold": ReasonKind(_always, vague=True, last_resort=True),
}
"""The kinds of reason that can compete for one item, best first, each with its proof.

The other kinds in `reasons.toml`, such as `pinned`, each have one source that makes them true.
"""
VAGUE = frozenset(name for name, kind in REASONS.items() if kind.vague)
"""The kinds of reason that say little, and replace a claim that cannot be proved."""
LAST_RESORTS = frozenset(name for name, kind in REASONS.items() if kind.last_resort)

_SALES_PROOFS = [(kind, REASONS[kind].proof) for kind in ("popular", "recent", "sales")]
_NO_CAUSE = Evidence("", 0.0)

Proposer = Callable[[int], Evidence | None]
"""A function that returns one kind of cause for the shopper at a position, or None."""


def best_reasons(
    graph: Graph, item: int, n_shoppers: int, proposers: Mapping[str, Proposer]
) -> list[Evidence]:
    """Choose, for each of several shoppers, the best true reason to recommend one item.

    `proposers` maps each kind of reason to a function that suggests such a reason for a shopper.
    The kinds are tried in the order of `REASONS`, until a suggestion is found to be true. If none
    is, the reason only says whether the item has ever sold.
    """
    ordered = [(proposers[name], kind.proof) for name, kind in REASONS.items() if name in proposers]
    reasons = [Evidence(vague_sales(graph, item), 0.0)] * n_shoppers
    for shopper in range(n_shoppers):
        for propose, proof in ordered:
            cause = propose(shopper)
            if cause and proof(graph, item, cause):
                reasons[shopper] = cause
                break
    return reasons


def sales_reason(graph: Graph, item: int, score: float, trend: Trend | None = None) -> Evidence:
    """Return the strongest true statement about an item's sales, such as "a best seller".

    `trend` holds the counts of the latest sales, which the graph may lack. Pass `trend` if the item
    was recommended because of those counts.
    """
    if trend and item in trend.is_trending:
        return Evidence("recent", score)
    for kind, proof in _SALES_PROOFS:
        if proof(graph, item, _NO_CAUSE):
            return Evidence(kind, score)
    return Evidence("unsold", score)


def vague_sales(graph: Graph, item: int) -> str:
    """Choose the kind of reason to show when nothing specific can be said about an item.

    Returns "sales" if the item has ever sold, and "unsold" otherwise.
    """
    return "sales" if REASONS["sales"].proof(graph, item, _NO_CAUSE) else "unsold"


def reason_first(evidence: Iterable[Evidence]) -> list[Evidence]:
    """Sort the causes of an item's score from strongest to weakest, with the one to show first.

    A specific cause, such as a shared author, is moved ahead of a general one, such as "chosen by
    people with tastes like yours", if it has at least a quarter of the top score.
    """
    causes = strongest_first(evidence)
    for place, cause in enumerate(causes):
        if cause.kind not in VAGUE and 4 * cause.score >= causes[0].score:
            return [causes.pop(place), *causes]
    return causes


def proved_cause(graph: Graph, batch: Batch, row: int, item: int, cause: Evidence) -> Evidence:
    """Check a method's reason for recommending `item`, and return it or a true replacement.

    For an item in the shopper's own history, the reason becomes what the shopper did with it. If
    the shop's history does not support "chosen together", the reason only mentions people with
    similar tastes.
    """
    if cause.kind == "own" or item in batch.queries[row].open.tolist():
        rows, items = np.array([row], np.int32), np.array([item], np.int32)
        return own_history(graph, batch, rows, items)[0]._replace(score=cause.score)
    if cause.kind == "together" and not REASONS["together"].proof(graph, item, cause):
        return _replaced(cause, "taste")
    return cause


def shown_causes(
    query: Query, item: int, causes: Sequence[Evidence], fallback: bool, default: Evidence | None
) -> Sequence[Evidence]:
    """Return the reasons for recommending an item, edited so that the shopper may see them.

    None of them names a private item (`query.unnamed`), or treats a search result as an item that
    the shopper chose. The first is the one to show. If it is only general, such as "chosen by
    people with tastes like yours", `default` replaces it. `default` must be None or true of every
    item in the list.
    """
    if not causes:
        return causes
    if len(query.matched):
        causes = _credited_to_search(query, item, causes, fallback)
    if query.unnamed:
        causes = [_without_unnamed(query, item, cause) for cause in causes]
    reason = causes[0]
    if default and reason.kind in VAGUE and may_name(query, default):
        return [default._replace(score=reason.score, signal=reason.signal), *causes[1:]]
    return causes


def may_name(query: Query, cause: Evidence) -> bool:
    """Return whether the reason or heading `cause` can be shown without naming a private item.

    The shopper's private items are in `query.unnamed`.
    """
    return query.unnamed.isdisjoint(cause.via)


def _without_unnamed(query: Query, item: int, cause: Evidence) -> Evidence:
    """Replace a reason by a general one if it could reveal a private item (`query.unnamed`)."""
    if cause.kind == "search":
        return cause
    untraceable_words = cause.words and not cause.via
    if untraceable_words or item in query.unnamed or not may_name(query, cause):
        return _replaced(cause, "near_taste")
    return cause


def _credited_to_search(
    query: Query, item: int, causes: Sequence[Evidence], fallback: bool
) -> list[Evidence]:
    """Rewrite the reasons that treat a search result as an item that the shopper chose.

    The new reasons mention the search instead.
    """
    only_searched = query.search and query.search.shopper.blank and not fallback
    credited = []
    for cause in causes:
        names_match = np.isin(cause.via, query.matched).any()
        if names_match or (only_searched and cause.kind in VAGUE):
            cause = _replaced(cause, "near_search")
        credited.append(cause)
    reason = credited[0]
    if item in query.matched and reason.kind != "search":
        credited[0] = Evidence("search", reason.score, signal=reason.signal)
    return credited


def _replaced(cause: Evidence, kind: str) -> Evidence:
    """Return a reason of another `kind` that names no items or words, to replace `cause`.

    It keeps the score of `cause`, and the label under which a score's breakdown lists it.
    """
    return Evidence(kind, cause.score, signal=cause.signal or cause.kind)
