"""Decide which items match a query, and put them in order."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Mask, Weights
from ...core.data.ids import normalised_id
from ...core.text.volumes import Volume
from . import tokens
from .index import SearchIndex, id_token
from .readings import Reading
from .scoring import IN_WORD, MAX_UNITS, Scored, score, whole_probes
from .units import token_text

COMPLETE = 0.9999
MIN_MATCH, MATCH_SHARE = 0.65, 0.85
"""A partial match needs this coverage, and this share of the best item's coverage."""
NEAR_SHARE = 0.4
"""A partial match or a near match needs this share of the best item's relevance."""
RIVAL_SHARE = 0.75
"""There are no partial matches unless the best one has this share of the best item's relevance."""
MENTION_SHARE = 0.1
"""An item only mentions the query if it has under this share of the best full match's relevance."""
NAMED_SHARE = 0.7
"""A match needs this share of the score of an item whose whole title or author is in the query."""
ABOUT_EQUAL = 0.85
"""Matches are about equal down to this share of the best one's relevance, and so on below that."""


class Tier(IntEnum):
    """How an item matches a query. An item in a higher tier always comes first."""

    NEAR = 0
    MENTION = 1
    """A near match that ranks above matches by sound, such as an item that mentions the query."""
    PARTIAL = 2
    """It holds most of the query, or its sound. There are none if any item is in a higher tier."""
    LITERAL = 3
    """It holds every word of the query."""
    HEADING = 4
    """Its title, author and series together hold every word of the query."""
    NAME = 5
    """The query is its author, series or publisher."""
    RESPELT_TITLE = 6
    """The query is its title, once a number is written in another way."""
    TITLE = 7
    ID = 8


class Ranked(NamedTuple):
    """The matches of a query and then its near matches, best first."""

    items: Indices
    strengths: Weights
    """The item's `Tier`, plus a fraction that is the same for items that match about equally."""


def rank(
    index: SearchIndex,
    query: str,
    readings: Sequence[Reading],
    volume: Volume | None,
    sales: Weights,
) -> Ranked:
    """Return the items that match a query, best first. Sales decide between nearly equal items.

    `readings` holds the interpretations of the query, such as with synonyms or as pinyin. `volume`
    is the volume that the query asks for, if any.
    """
    scored = _best_of([_scored(index, reading) for reading in readings])
    items, relevance = scored.items, scored.relevance
    tiers = _full_tiers(index, scored, readings, volume)
    exact, exact_tiers = _exact(index, query, readings)
    if not len(exact) and (tiers == Tier.NEAR).all():
        tiers[_is_partial(scored) & _may_be_volume(index, items, volume)] = Tier.PARTIAL
    is_near = relevance >= NEAR_SHARE * relevance.max(initial=0)
    if (tiers == Tier.MENTION).any():
        # A mention must come before matches by sound, but not before better literal near matches.
        is_literal = scored.heading_coverage >= COMPLETE * scored.coverage
        tiers[(tiers == Tier.NEAR) & is_near & is_literal] = Tier.MENTION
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


def _full_tiers(
    index: SearchIndex, scored: Scored, readings: Sequence[Reading], volume: Volume | None
) -> NDArray[np.int64]:
    """Return a `Tier` for each item that holds the whole query, and `NEAR` for the other items.

    An item can hold every word by chance, in a description or among many keywords. Such an item
    gets the tier `MENTION` if another item fits the query far better.
    """
    items, relevance, coverage, heading_coverage = scored
    is_complete, is_in_heading = coverage >= COMPLETE, heading_coverage >= COMPLETE
    tiers = np.where(is_complete, Tier.LITERAL, Tier.NEAR)
    is_faint = relevance < MENTION_SHARE * relevance.max(initial=0, where=is_complete)
    tiers[is_complete & is_faint] = Tier.MENTION
    if is_in_heading.any():
        if volume:  # A number outside the heading is seldom a volume number.
            tiers[is_complete] = Tier.MENTION
        tiers[is_in_heading] = Tier.HEADING
    elif is_complete.any():
        # For 活着 余华 电影, 余华's 活着 beats an item that has all three words as keywords.
        is_named = np.isin(items, _named(index, readings), kind="table")
        named_scores = relevance * heading_coverage * is_named
        least = NAMED_SHARE * named_scores.max()
        tiers[is_complete & (relevance < least)] = Tier.MENTION
        if not (tiers == Tier.LITERAL).any():
            tiers[named_scores >= least] = Tier.PARTIAL
    return tiers


def _named(index: SearchIndex, readings: Sequence[Reading]) -> Indices:
    """Find the items whose whole title or name, such as the author's, is a part of the query."""
    wanted = {
        probe.token
        for reading in readings
        for probe in whole_probes(reading.units[:MAX_UNITS])
        if probe.way == IN_WORD
    }
    return np.concatenate([np.zeros(0, np.int32), *index.holders(wanted)])


def _is_partial(scored: Scored) -> Mask:
    """Mark the items that hold most of the query, unless another item is far more relevant."""
    _, relevance, coverage, heading_coverage = scored
    is_rival = (coverage >= MIN_MATCH) | (heading_coverage > 0)
    best = relevance.max(initial=0, where=is_rival)
    is_relevant = relevance >= NEAR_SHARE * best
    least = max(MIN_MATCH, MATCH_SHARE * coverage.max(initial=0, where=is_relevant))
    is_partial = is_relevant & (coverage >= least)
    return is_partial & (relevance.max(initial=0, where=is_partial) >= RIVAL_SHARE * best)


def _may_be_volume(index: SearchIndex, items: Indices, volume: Volume | None) -> Mask:
    """Mark the items whose heading has the wanted volume's number. Volume 1 needs no number."""
    if not volume or volume.first <= 1:
        return np.ones(len(items), bool)
    numbered = index.heading_holders(tokens.LITERAL + token_text(str(volume.first)))
    return np.isin(items, numbered, kind="table")


def _scored(index: SearchIndex, reading: Reading) -> Scored:
    """Score the items for one interpretation of a query, such as with a typo corrected.

    An interpretation that is a guess never counts as a full match, so literal matches rank first.
    """
    items, relevance, coverage, heading_coverage = score(index, reading.units)
    most = 1.0 if reading.is_literal else 0.95
    measures = relevance * reading.trust, coverage * most, heading_coverage * most
    kept = coverage >= (MIN_MATCH if reading.is_strict else 0)
    return Scored(items[kept], *(values[kept] for values in measures))


def _best_of(readings: Sequence[Scored]) -> Scored:
    """Merge the scores from several interpretations of one query, keeping each item's best."""
    if len(readings) == 1:
        return readings[0]
    no_values = np.zeros(0, np.float32)
    nothing = Scored(np.zeros(0, np.int32), no_values, no_values, no_values)
    items, *measures = map(np.concatenate, zip(nothing, *readings, strict=True))
    order = items.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(items[order], prepend=-1))
    highest = (np.maximum.reduceat(values[order], firsts) for values in measures)
    return Scored(items[order[firsts]], *highest)


def _exact(index: SearchIndex, query: str, readings: Sequence[Reading]) -> tuple[Indices, Indices]:
    """Find the items whose id, title or name, such as the author's, equals the whole query.

    Filler before and after a title is ignored. Also returns a `Tier` for each item,
    which says whether the id, the title or a name matched.
    """
    wanted = {id_token(normalised_id(query)): Tier.ID}
    for units, _, is_literal, is_strict in readings:
        if is_literal:
            kept = [at for at, unit in enumerate(units) if not unit.is_filler]
            text = "".join(unit.text for unit in units[kept[0] : kept[-1] + 1])
            wanted.setdefault(tokens.TITLE + text, Tier.RESPELT_TITLE if is_strict else Tier.TITLE)
            wanted[tokens.VOLUME + text] = Tier.RESPELT_TITLE
            # In 同时 桑塔格, the word that looks like filler may be a title by that author.
            if not any(unit.is_filler for unit in units):
                wanted[tokens.NAME + text] = Tier.NAME
    wanted = dict(sorted(wanted.items(), key=lambda entry: -entry[1]))
    holders = index.holders(list(wanted))
    tiers = np.repeat(np.array([*wanted.values()], np.int32), [len(items) for items in holders])
    items, firsts = np.unique(np.concatenate(holders), return_index=True)
    return items, tiers[firsts]
