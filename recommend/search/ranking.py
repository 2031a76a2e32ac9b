"""Decide which items match a query, and put them in order."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...core.arrays import Indices, Weights
from ...core.data.ids import normalised_id
from . import tokens
from .index import SearchIndex, id_token
from .readings import Reading
from .scoring import Scored, score

COMPLETE = 0.9999
MIN_MATCH, MATCH_SHARE = 0.6, 0.85
"""A partial match needs this coverage, and this share of the best item's coverage."""
NEAR_SHARE = 0.4
"""A near match needs this share of the best item's relevance."""
ABOUT_EQUAL = 0.85
"""Matches are about equal down to this share of the best one's relevance, and so on below that."""


class Tier(IntEnum):
    """How an item matches a query. An item in a higher tier always comes first."""

    NEAR = 0
    PARTIAL = 1
    """It holds most of the query, or its sound. There are none if any item is in a higher tier."""
    LITERAL = 2
    """It holds every word of the query."""
    NAME = 3
    """The query is its author, series or publisher."""
    TITLE = 4
    ID = 5


class Ranked(NamedTuple):
    """The matches of a query and then its near matches, best first."""

    items: Indices
    strengths: Weights
    """The item's `Tier`, plus a fraction that is the same for items that match about equally."""


def rank(index: SearchIndex, query: str, readings: Sequence[Reading], sales: Weights) -> Ranked:
    """Return the items that match a query, best first. Sales decide between nearly equal items.

    `readings` holds the interpretations of the query, such as with synonyms or as pinyin.
    """
    items, relevance, coverage = _best_of([_scored(index, reading) for reading in readings])
    tiers = np.where(coverage >= COMPLETE, Tier.LITERAL, Tier.NEAR)
    exact, exact_tiers = _exact(index, query, readings)
    best = 1.0 if len(exact) else coverage.max(initial=0)
    if best < COMPLETE:
        tiers[coverage >= max(MIN_MATCH, MATCH_SHARE * best)] = Tier.PARTIAL
    is_near = relevance >= NEAR_SHARE * relevance.max(initial=0)
    kept = ((tiers > Tier.NEAR) | is_near) & ~np.isin(items, exact, kind="table")
    items = np.concatenate([exact, items[kept]])
    tiers = np.concatenate([exact_tiers, tiers[kept]])
    relevance = np.concatenate([np.ones(len(exact), np.float32), relevance[kept]]).clip(min=1e-9)

    best_in_tier = np.zeros(len(Tier), np.float32)
    np.maximum.at(best_in_tier, tiers, relevance)
    steps = np.floor(np.log(relevance / best_in_tier[tiers]) / np.log(ABOUT_EQUAL))
    strengths = (tiers + 1 / (2 + steps)).astype(np.float32)
    order = np.lexsort((-relevance, -sales[items], -strengths))
    return Ranked(items[order], strengths[order])


def _scored(index: SearchIndex, reading: Reading) -> Scored:
    """Score the items for one interpretation of a query, such as with a typo corrected.

    An interpretation that is a guess never counts as a full match, so literal matches rank first.
    """
    items, relevance, coverage = score(index, reading.units)
    most = 1.0 if reading.is_literal else 0.95
    return Scored(items, relevance * reading.trust, coverage * most)


def _best_of(readings: Sequence[Scored]) -> Scored:
    """Merge the scores from several interpretations of one query, keeping each item's best."""
    if len(readings) == 1:
        return readings[0]
    nothing = Scored(np.zeros(0, np.int32), np.zeros(0, np.float32), np.zeros(0, np.float32))
    items, relevance, coverage = map(np.concatenate, zip(nothing, *readings, strict=True))
    order = items.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(items[order], prepend=-1))
    highest = (np.maximum.reduceat(values[order], firsts) for values in (relevance, coverage))
    return Scored(items[order[firsts]], *highest)


def _exact(index: SearchIndex, query: str, readings: Sequence[Reading]) -> tuple[Indices, Indices]:
    """Find the items whose id, title or name, such as the author's, equals the whole query.

    Also returns a `Tier` for each item, which says whether the id, the title or a name matched.
    """
    wanted = {id_token(normalised_id(query)): Tier.ID}
    for mark, tier in (tokens.TITLE, Tier.TITLE), (tokens.NAME, Tier.NAME):
        for units, _, is_literal in readings:
            if is_literal:
                wanted[mark + "".join(unit.text for unit in units)] = tier
    holders = index.holders(list(wanted))
    tiers = np.repeat(np.array([*wanted.values()], np.int32), [len(items) for items in holders])
    items, firsts = np.unique(np.concatenate(holders), return_index=True)
    return items, tiers[firsts]
