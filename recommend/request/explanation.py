"""Explanation: the evidence for every entry of a batch's lists, asked of the scorer at once."""

from collections.abc import Sequence

import numpy as np

from ..base.query import Query
from ..base.scorer import Evidence, Scores
from .entry import Entry


def explain(
    lists: Sequence[Sequence[Entry]], queries: Sequence[Query], scores: Scores, whole: bool
) -> None:
    """Give evidence to the entries that have none. With `whole`, all of it."""
    scored = [
        (row, one) for row, entries in enumerate(lists) for one in entries if not one.evidence
    ]
    if scored:
        rows = np.array([row for row, _ in scored], np.int32)
        items = np.array([entry.item for _, entry in scored], np.int32)
        for (_, entry), causes in zip(scored, scores.explain(rows, items, whole), strict=True):
            entry.evidence = causes
    for query, entries in zip(queries, lists, strict=True):
        for entry in entries if len(query.matched) else ():
            # An item that the search matched needs no other reason.
            if entry.evidence and entry.item in query.matched:
                entry.evidence = [Evidence("search", 0.0), *entry.evidence]
