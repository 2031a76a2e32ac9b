"""Explanation: the evidence for every entry of a batch's lists, checked before it is shown."""

from collections.abc import Sequence

import numpy as np

from ..graph.graph import Graph
from ..reasons.attribution import own_history
from ..scoring.query import Batch, Query
from ..scoring.scorer import VAGUE, Evidence, Scores
from .entry import Entry


def explain(
    graph: Graph, batch: Batch, lists: Sequence[Sequence[Entry]], scores: Scores, whole: bool
) -> None:
    """Give evidence to the entries that have none. With `whole`, all of it."""
    scored = [
        (row, one) for row, entries in enumerate(lists) for one in entries if not one.evidence
    ]
    if scored:
        rows = np.array([row for row, _ in scored], np.int32)
        items = np.array([entry.item for _, entry in scored], np.int32)
        for (row, entry), causes in zip(scored, scores.explain(rows, items, whole), strict=True):
            if not scores.proved:
                causes = [_proved(graph, batch, row, entry.item, cause) for cause in causes]
            entry.evidence = (
                [*causes, Evidence("order", -entry.lowered)] if entry.lowered else causes
            )
    for query, entries in zip(batch.queries, lists, strict=True):
        for entry in entries if len(query.matched) else ():
            entry.evidence = _with_search(query, entry)
        for entry in entries if query.unnamed else ():
            entry.evidence = [_discreet(query, entry.item, cause) for cause in entry.evidence]


def _discreet(query: Query, item: int, cause: Evidence) -> Evidence:
    """Replace a cause by a vague one if it could reveal an item that may not be named."""
    if cause.kind == "search":
        return cause
    untraceable_words = cause.words and not cause.via
    if untraceable_words or item in query.unnamed or not query.unnamed.isdisjoint(cause.via):
        return Evidence("near_taste", cause.score, signal=cause.signal or cause.kind)
    return cause


def _proved(graph: Graph, batch: Batch, row: int, item: int, cause: Evidence) -> Evidence:
    """A method's own account of a path, or else a vague one that is true."""
    own = cause.kind == "own" or item in batch.queries[row].open
    if not own and cause.kind != "together":
        return cause
    rows, sources, items = np.array([[row], cause.via[:1] or [item], [item]], np.int32)
    if own:
        return own_history(graph, batch, rows, items)[0]._replace(score=cause.score)
    proved = graph.claims.hold(cause.kind, sources, items)[0]
    return cause if proved else Evidence("taste", cause.score, signal=cause.signal or cause.kind)


def _with_search(query: Query, entry: Entry) -> list[Evidence]:
    """The shopper did not choose what a search matched, so no reason names it."""
    only_searched = query.search and query.search.shopper.blank and not entry.fallback
    causes = list(entry.evidence)
    for place, cause in enumerate(causes):
        if np.isin(cause.via, query.matched).any() or (only_searched and cause.kind in VAGUE):
            causes[place] = Evidence("near_search", cause.score, signal=cause.signal or cause.kind)
    if causes and entry.item in query.matched and causes[0].kind != "search":
        causes[0] = Evidence("search", causes[0].score, signal=causes[0].signal)
    return causes
