"""From each signal's part of a score to the reason that is shown."""

from collections.abc import Mapping

import numpy as np

from ...core.arrays import Indices, Weights
from ..graph import Graph
from ..query import Query
from ..scorer import Evidence
from ..signals import Signal
from .weighing import UNSOLD, personal

CONVINCING = 0.15
"""A signal is worth naming for an item that has this share of its best value."""
_GROUPS = {
    "content": 0,
    "attributes": 0,
    "purchases": 1,
    "customers": 2,
    "sales": 3,
    "catalogue": 3,
}


def explain(
    graph: Graph,
    query: Query,
    signals: Mapping[str, Signal],
    items: Indices,
    parts: Weights,
    shares: Weights,
    whole: bool,
) -> list[list[Evidence]]:
    """The evidence for each item. With `whole`, its scores add up to the item's.

    The reason comes from the group of personal signals that gave the most, content or purchases or
    customers, since signals within a group overlap and may offset each other. Sales and newness are
    named where no personal signal is convincing.
    """
    leaders = _leaders(list(signals.values()), parts[:, :-1], shares)
    wanted = (shares > 0) if whole else leaders[:, None] == np.arange(len(signals))
    evidence: list[list[Evidence]] = [[] for _ in items]
    for column, (name, signal) in enumerate(signals.items()):
        rows = np.flatnonzero(wanted[:, column])
        found = signal.why(graph, query, items[rows]) if len(rows) else []
        for row, part, (kind, _, via, words, _) in zip(
            rows.tolist(), parts[rows, column].tolist(), found, strict=True
        ):
            evidence[row].append(Evidence(kind, part, via, words, name))
    if whole:
        for causes, leader, unsold in zip(evidence, leaders, parts[:, -1].tolist(), strict=True):
            causes += [Evidence("unsold", unsold, signal=UNSOLD)] if unsold else []
            first = list(signals)[leader]
            causes.sort(key=lambda cause, first=first: (cause.signal != first, -cause.score))
    return evidence


def _leaders(signals: list[Signal], parts: Weights, shares: Weights) -> np.ndarray:
    """For each item, the signal that its reason comes from."""
    groups = np.array([_GROUPS[signal.link_type] for signal in signals])
    clarity = np.array([signal.clarity for signal in signals])
    shares, together = np.maximum(shares, 0), groups[:, None] == groups
    totals = (parts[:, :, None] * together).sum(axis=1)
    convincing = ((shares * np.minimum(clarity, 1) >= CONVINCING)[:, :, None] & together).any(
        axis=1
    )
    # Best first: a personal group that convinces, then sales that do, then any that is not zero.
    personal_standing = np.where(convincing & (totals > 0), 3 + totals, 1)
    standing = (shares > 0) * np.where(personal(signals), personal_standing, 0.5 + 2 * convincing)
    strength = np.maximum(parts, 0.05) * np.sqrt(shares) * clarity
    return np.where(standing == standing.max(axis=1, keepdims=True), strength, -1).argmax(axis=1)
