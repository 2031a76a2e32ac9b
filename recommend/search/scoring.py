"""Score the items for one reading of a query: how relevant each is, and how much of it each holds.

    relevance = Σ_token weight of its kind · IDF · impact / Σ_unit IDF
    coverage  = Σ_unit IDF · credit / Σ_unit IDF

Relevance is BM25F, and orders the items. BM25 finds something for any query, so coverage decides
which items are matches. A unit's credit, from 0 to 1, says how surely the item holds that unit.
Heading coverage counts only the units that are `IN_WORD` in the item's title, author or series.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Weights
from ...core.runtime.jit import kernel
from . import tokens
from .index import FULL_IMPACT, IN_HEADING, SearchIndex
from .readings import Unit

CHARACTER_WEIGHT, LATIN_WEIGHT = 1.0, 1.5
PAIR_WEIGHT, PREFIX_WEIGHT = 0.2, 0.75
WHOLE_WEIGHT = 0.5
"""The weight, for each unit, of a whole title or name that is all of the query."""
FILLER_WEIGHT = 0.2
"""The factor on the weight of a token that includes filler. Filler does not count for coverage."""

IN_WORD, GUESSED, SCATTERED, HOMOPHONE, STRAY = 1, 2, 4, 8, 16
"""The ways in which an item can hold a unit, as bits.

IN_WORD    beside the same neighbour as in the query, or alone if it is a word alone
GUESSED    as typed syllables in a row, as the start of a word, or in a title with a wrong character
SCATTERED  beside other neighbours, in the item's heading
HOMOPHONE  in two characters that sound the same
STRAY      beside other neighbours, outside the heading. A long list of keywords has many by chance.
"""
_IN_HEADING_WORD = 32
"""One more bit beside the ways. It is set if the unit is `IN_WORD` in the item's heading."""
CREDITS = {IN_WORD: 1.0, GUESSED: 0.8, SCATTERED: 0.6, HOMOPHONE: 0.5, STRAY: 0.3}
"""Each way gives a unit this share of the credit that the unit still lacks."""
MIN_COVERAGE, SHARE_OF_BEST = 0.25, 0.35
"""An item is kept if it has this coverage, and this share of the best item's coverage."""

MAX_UNITS = 50
"""Later units of a query are not scored."""
LONGEST_WHOLE = 12
"""The most units in a whole title or name that is looked for inside a query."""
SHORTEST_INITIALS = 3
"""The fewest letters that are read as the initials of a title or a name, such as hlm."""
_SMALL_NUMBER = re.compile(r"\.[0-9]{1,2}")
"""A number below 100, as a token spells it. Many descriptions have such a number by chance."""
_BLOCK = 4096
"""How many items are scored at a time. Their sums should fit in the processor's cache."""
_CREDIT_OF_BITS = np.array(
    [1 - np.prod([1 - CREDITS[way] for way in CREDITS if bits & way]) for bits in range(64)],
    np.float32,
)


class Scored(NamedTuple):
    """The items that hold enough of a query, in ascending order."""

    items: Indices
    relevance: Weights
    coverage: Weights
    heading_coverage: Weights


class Probe(NamedTuple):
    """One token to look up in the index, and which part of the query the token stands for.

    That part is the query's characters or words from `start` up to `stop`. `way` says how surely an
    item with this token matches the part, such as `IN_WORD` or only `HOMOPHONE`. If
    `needs_heading` is true, a token outside the item's heading counts only as `STRAY`.
    """

    token: str
    weight: float
    start: int
    stop: int
    way: int
    needs_heading: bool = False


def score(index: SearchIndex, units: Sequence[Unit]) -> Scored:
    """Score the catalogue's items for a query, and return those that hold enough of the query.

    `units` is the query cut into characters, Latin words, numbers and typed syllables.
    """
    units = units[:MAX_UNITS]
    is_filler = np.array([unit.is_filler for unit in units])
    is_filler &= not is_filler.all()
    importance = idf(unit_counts(index, units), index.n_items) * ~is_filler

    wanted, *columns = zip(*probes_of(units), strict=True)
    weights, starts, stops, ways, needs_heading = map(np.array, columns)
    firsts, lasts = index.spans(wanted)
    weights *= idf(lasts - firsts, index.n_items) / (FULL_IMPACT * importance.sum())
    weights[is_filler[starts] | is_filler[stops - 1]] *= FILLER_WEIGHT
    # A token that the query repeats counts once for relevance.
    last_places = {token: place for place, token in enumerate(wanted)}
    weights *= np.bincount([*last_places.values()], minlength=len(wanted))

    shares = (importance / importance.sum()).astype(np.float32)
    items, relevance, coverage, heading_coverage = _accumulate(
        (index.items, index.impacts),
        index.n_items,
        IN_HEADING,
        np.stack([firsts, lasts, starts, stops, ways, needs_heading], axis=1)[lasts > firsts],
        weights[lasts > firsts].astype(np.float32),
        shares,
        np.outer(shares, _CREDIT_OF_BITS),
    )
    kept = coverage >= SHARE_OF_BEST * coverage.max(initial=0)
    return Scored(items[kept], relevance[kept], coverage[kept], heading_coverage[kept])


def unit_counts(index: SearchIndex, units: Sequence[Unit]) -> NDArray[np.int64]:
    """Estimate how many items contain each unit of a query.

    Descriptions are indexed in pairs of characters. So a unit also counts as at least as common as
    its pairs with its neighbours in the query.
    """
    texts = [unit.text or " " for unit in units]  # No token has a space.
    pairs = [tokens.LITERAL + first + second for first, second in pairwise(texts)]
    counts = index.counts([*map(_own_token, units), *pairs])
    own, of_pairs = counts[: len(units)], counts[len(units) :]
    own[1:] = np.maximum(own[1:], of_pairs)
    own[:-1] = np.maximum(own[:-1], of_pairs)
    return own


def idf(counts: NDArray[np.int64], n_items: int) -> NDArray[np.float64]:
    """Return BM25's inverse document frequency. An unknown token counts as if one item had it."""
    counts = np.maximum(counts, 1)
    return np.log1p((max(n_items, 1) - counts + 0.5) / (counts + 0.5))


def probes_of(units: Sequence[Unit]) -> Iterator[Probe]:
    """Yield every token to look up in the index for a query, with its weight.

    `units` is the query cut into characters, words and syllables. The tokens are each of those
    alone, each two in a row, and the whole titles or names that the query may spell.
    """
    for at, unit in enumerate(units):
        weight = LATIN_WEIGHT if unit.text and not unit.sounds else CHARACTER_WEIGHT
        way = IN_WORD if unit.is_word else SCATTERED
        is_small_number = len(units) > 1 and bool(_SMALL_NUMBER.fullmatch(unit.text))
        yield Probe(_own_token(unit), weight, at, at + 1, way, is_small_number or not unit.is_word)
        if unit.is_word:
            yield Probe(tokens.IN_PROSE + unit.text, PAIR_WEIGHT, at, at + 1, IN_WORD)
            yield Probe(tokens.PREFIX + unit.text, PREFIX_WEIGHT, at, at + 1, GUESSED)
        if at > 0:
            yield from _pair_probes(units[at - 1], unit, at - 1)
    yield from whole_probes(units)
    yield from _misspelt_title_probes(units)
    if len(units) == 1 and len(units[0].text) >= SHORTEST_INITIALS:
        yield Probe(tokens.INITIALS + units[0].text, WHOLE_WEIGHT, 0, 1, GUESSED)


def _own_token(unit: Unit) -> str:
    return tokens.LITERAL + unit.text if unit.text else tokens.SOUND + unit.sounds[0]


def _pair_probes(first: Unit, second: Unit, at: int) -> Iterator[Probe]:
    """Yield the tokens for two neighbouring characters or words of a query, and for their sounds.

    A character's rarer pronunciations can make an item match, but do not raise its rank.
    """
    if is_written := bool(first.text and second.text):
        yield Probe(tokens.LITERAL + first.text + second.text, PAIR_WEIGHT, at, at + 2, IN_WORD)
    way = HOMOPHONE if is_written else GUESSED
    for number, sounds in enumerate(product(first.sounds, second.sounds)):
        yield Probe(tokens.SOUND + "".join(sounds), 0.0 if number else PAIR_WEIGHT, at, at + 2, way)


def whole_probes(units: Sequence[Unit]) -> Iterator[Probe]:
    """Yield the index look-ups that find a whole title or author's name inside a search query.

    `units` is the query cut into characters and words. Runs of consecutive units are looked up both
    by their text and by their pinyin.
    """
    texts = [unit.text or " " for unit in units]  # No token has a space.
    sounds = [unit.sounds[0] if unit.sounds else unit.text for unit in units]
    for start, first in enumerate(units):
        run = slice(start, start + LONGEST_WHOLE)
        spellings = zip(accumulate(texts[run]), accumulate(sounds[run]), strict=True)
        for stop, (text, sound) in enumerate(spellings, start + 1):
            if stop - start == 1 < len(units) and not first.is_word:
                continue
            weight = WHOLE_WEIGHT * (stop - start) ** 2 / len(units)
            if is_written := " " not in text:
                for mark in tokens.TITLE, tokens.VOLUME, tokens.NAME:
                    yield Probe(mark + text, weight, start, stop, IN_WORD)
            way = HOMOPHONE if is_written and text != sound else GUESSED
            yield Probe(tokens.WHOLE_SOUND + sound, weight, start, stop, way)


def _misspelt_title_probes(units: Sequence[Unit]) -> Iterator[Probe]:
    """Yield the index look-ups that find a title typed with one character missing or wrong.

    `units` is the search query cut into characters and words.
    """
    texts, size = [unit.text or " " for unit in units], len(units)
    way = IN_WORD if size > 2 else SCATTERED
    yield Probe(tokens.SHORTENED + "".join(texts), WHOLE_WEIGHT * size, 0, size, way)
    for place in tokens.droppable_places(size):
        if units[place].sounds:
            rest = "".join(texts[:place] + texts[place + 1 :])
            yield Probe(tokens.SHORTENED + rest, WHOLE_WEIGHT * (size - 1), 0, size, GUESSED)


@kernel
def _accumulate(
    postings: tuple[Indices, NDArray[np.uint8]],
    n_items: int,
    heading_bit: int,
    probes: NDArray[np.int64],
    weights: Weights,
    shares: Weights,
    credits: Weights,
) -> tuple[Indices, Weights, Weights, Weights]:
    """Score the items for a query, by walking the index's list of items for each query token.

    Returns the matching items, their relevance (a weighted sum of BM25 scores), their coverage
    (how much of the query each item contains) and their heading coverage. A few items may have too
    little coverage, and the caller removes those items.

    A unit is one character, word or syllable of the query. Each row of `probes` describes a token:
    where its list in `postings` starts and stops, its range of units, its way of matching, such as
    `HOMOPHONE`, and `needs_heading`. `credits[unit, ways]` is the coverage that an item gains by
    matching the unit in the ways whose bits are set in `ways`. `shares[unit]` is the unit's share
    of the whole query. An impact has `heading_bit` set if the token is in the item's heading.
    """
    items, impacts = postings
    found, n_found, least = np.empty(n_items, np.int32), 0, MIN_COVERAGE
    relevance, coverage = np.empty(n_items, np.float32), np.empty(n_items, np.float32)
    sums, covered = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    heading_coverage, headed = np.empty(n_items, np.float32), np.empty(_BLOCK, np.float32)
    held, cursors = np.empty((len(credits), _BLOCK), np.uint8), probes[:, 0].copy()
    for first in range(0, n_items if len(probes) else 0, _BLOCK):
        sums.fill(0)
        covered.fill(0)
        headed.fill(0)
        held.fill(0)
        for probe in range(len(probes)):
            _, last, start, stop, way, needs_heading = probes[probe]
            cell, weight = cursors[probe], weights[probe]
            way_in_heading = way | _IN_HEADING_WORD if way == IN_WORD else way
            way_elsewhere = STRAY if needs_heading else way
            # Numba tests each signed index for being negative, so unsigned indices are faster.
            while cell < last and first <= items[np.uint64(cell)] < first + _BLOCK:
                slot, impact = np.uint32(items[np.uint64(cell)] - first), impacts[np.uint64(cell)]
                sums[slot] += weight * impact
                new_way = np.uint8(way_in_heading if impact & heading_bit else way_elsewhere)
                for unit in range(np.uint32(start), np.uint32(stop)):
                    ways = held[unit, slot]
                    covered[slot] += credits[unit, ways | new_way] - credits[unit, ways]
                    if new_way & ~ways & _IN_HEADING_WORD:
                        headed[slot] += shares[unit]
                    held[unit, slot] = ways | new_way
                cell += 1
            cursors[probe] = cell
        for slot in range(_BLOCK):
            if covered[slot] >= least:
                found[n_found] = first + slot
                relevance[n_found], coverage[n_found] = sums[slot], covered[slot]
                heading_coverage[n_found] = headed[slot]
                n_found, least = n_found + 1, max(least, 0.99 * SHARE_OF_BEST * covered[slot])
    return found[:n_found], relevance[:n_found], coverage[:n_found], heading_coverage[:n_found]
