"""The request pipeline: score, filter, take the top, diversify, fill, explain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.sparse.top_k import best_first
from ..base.graph import Graph
from ..base.link_weights import LinkWeights
from ..base.query import Batch, Query
from ..base.scorer import Evidence, Scorer, Scores
from ..methods.popular import Popular
from .diversity import ListBuilder, reranked
from .options import Options

RERANKED = 200
"""How many of the best candidates the dials may reorder."""

Pins = Mapping[int, Indices] | None
"""For queries of one title each: by title, the items that head its list."""


@dataclass(frozen=True)
class Ranking:
    items: list[int]
    scores: list[float]
    fallback: list[bool]
    evidence: Sequence[Sequence[Evidence]]


def rank(
    graph: Graph,
    scorer: Scorer,
    best_sellers: Popular,
    queries: Sequence[Query],
    allowed: Mask,
    barred: Sequence[Indices],
    options: Options,
    pins: Pins = None,
) -> list[Ranking]:
    """One list for each query."""
    # A method that cuts its own candidates leaves room for editions, caps and dials to skip some.
    depth = min(2 * options.k + RERANKED, graph.n_items)
    weights = options.weights or LinkWeights()
    batch = Batch(queries, allowed & ~graph.gifts, barred, depth, options.approach, weights)
    scores = scorer.score(graph, batch)
    rankings = []
    for row, query in enumerate(queries):
        builder = ListBuilder(graph, options)
        if pins and (pinned := pins.get(int(query.items[0]))) is not None:
            builder.extend(pinned[allowed[pinned]])
        n_pinned = len(builder.items)
        open_items = batch.allowed.copy()
        open_items[barred[row]] = False
        items, values = scores.links.row(row)
        passing = open_items[items]
        # Rows ascend by position, so ties go to the earlier item id.
        _add_ranked(builder, graph, items[passing][best_first(values[passing])], options)
        n_scored = len(builder.items)
        if options.fill and not builder.full:
            open_items = allowed.copy()
            open_items[barred[row]] = False
            _add_ranked(builder, graph, best_sellers.order[open_items[best_sellers.order]], options)
        ranked = builder.items[n_pinned:]
        values, evidence = _explain(ranked, n_scored - n_pinned, scores, row, best_sellers, options)
        if n_pinned:
            values, evidence = _with_pins(query, n_pinned, values, evidence, options)
        if len(query.matched):
            evidence = _with_matches(query, builder.items, evidence)
        fallback = [query.blank or place >= n_scored for place in range(len(builder.items))]
        if scores.impersonal is not None:
            cells = scores.links.indptr[row] + items.searchsorted(builder.items[n_pinned:n_scored])
            fallback[n_pinned:n_scored] = scores.impersonal[cells].tolist()
        rankings.append(Ranking(builder.items, values, fallback, evidence))
    return rankings


def _add_ranked(builder: ListBuilder, graph: Graph, ranked: Indices, options: Options) -> None:
    builder.extend(reranked(graph, ranked[:RERANKED], options))
    if not builder.full:
        builder.extend(ranked[RERANKED:])


def _explain(
    listed: list[int], n_scored: int, scores: Scores, row: int, best: Popular, options: Options
) -> tuple[list[float], list[Sequence[Evidence]]]:
    scored, fillers = np.array(listed[:n_scored], np.int32), listed[n_scored:]
    items, values = scores.links.row(row)
    evidence: list[Sequence[Evidence]] = [()] * len(listed)
    if options.reasons or options.breakdown:
        evidence = list(scores.explain(row, scored, options.breakdown)) if n_scored else []
        evidence += [[best.evidence(item)._replace(score=0.0)] for item in fillers]
    return values[items.searchsorted(scored)].tolist() + [0.0] * len(fillers), evidence


def _with_pins(
    query: Query,
    n_pinned: int,
    values: list[float],
    evidence: list[Sequence[Evidence]],
    options: Options,
) -> tuple[list[float], list[Sequence[Evidence]]]:
    """Pins score above the rest, so that sorting by score keeps them in their places."""
    heads = [max(values, default=0.0) + lead for lead in range(n_pinned, 0, -1)]
    source, wanted = (int(query.items[0]),), options.reasons or options.breakdown
    causes = [[Evidence("pinned", score, source)] if wanted else [] for score in heads]
    return heads + values, [*causes, *evidence]


def _with_matches(
    query: Query, listed: list[int], evidence: list[Sequence[Evidence]]
) -> list[Sequence[Evidence]]:
    """An item that the search matched needs no other reason."""
    return [
        [Evidence("search", 0.0), *causes] if causes and item in query.matched else causes
        for item, causes in zip(listed, evidence, strict=True)
    ]
