"""Score the items for one reading of a query: how relevant each is, and how much of it each holds.

    relevance = Σ_token weight of its kind · IDF · impact / Σ_unit IDF
    coverage  = Σ_unit IDF · credit / Σ_unit IDF

Relevance is BM25F, and orders the items. BM25 finds something for any query, so coverage decides
which items are matches. A unit's credit, from 0 to 1, says how surely the item holds that unit.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Indices, Weights
from ...core.runtime.jit import kernel
from . import tokens
from .index import FULL_IMPACT, SearchIndex
from .readings import Unit

CHARACTER_WEIGHT, LATIN_WEIGHT = 1.0, 1.5
PAIR_WEIGHT, PREFIX_WEIGHT = 0.2, 0.75
WHOLE_WEIGHT = 0.5
"""The weight, for each unit, of a whole title or name that is all of the query."""
FILLER_WEIGHT = 0.2
"""The factor on the weight of a token that includes filler. Filler does not count for coverage."""

IN_WORD, GUESSED, SCATTERED, HOMOPHONE = 1, 2, 4, 8
"""The ways in which an item can hold a unit, as bits.

IN_WORD    beside the same neighbour as in the query, or alone if it is a word alone
GUESSED    as typed syllables in a row, as the start of a word, or in a title with a wrong character
SCATTERED  beside other neighbours
HOMOPHONE  in two characters that sound the same
"""
CREDITS = {IN_WORD: 1.0, GUESSED: 0.8, SCATTERED: 0.6, HOMOPHONE: 0.5}
"""Each way gives a unit this share of the credit that the unit still lacks."""
MIN_COVERAGE, SHARE_OF_BEST = 0.25, 0.35
"""An item is kept if it has this coverage, and this share of the best item's coverage."""

MAX_UNITS = 50
"""Later units of a query are not scored."""
LONGEST_WHOLE = 12
"""The most units in a whole title or name that is looked for inside a query."""
_BLOCK = 4096
"""How many items are scored at a time. Their sums should fit in the processor's cache."""
_CREDIT_OF_BITS = np.array(
    [1 - np.prod([1 - CREDITS[way] for way in CREDITS if bits & way]) for bits in range(16)],
    np.float32,
)


class Scored(NamedTuple):
    """The items that hold enough of a query, in ascending order."""

    items: Indices
    relevance: Weights
    coverage: Weights


class Probe(NamedTuple):
    """One token to look up in the index, and which part of the query the token stands for.

    That part is the query's characters or words from `start` up to `stop`. `way` says how surely an
    item with this token matches the part, such as `IN_WORD` or only `HOMOPHONE`.
    """

    token: str
    weight: float
    start: int
    stop: int
    way: int


def score(index: SearchIndex, units: Sequence[Unit]) -> Scored:
    """Score the catalogue's items for a query, and return those that hold enough of the query.

    `units` is the query cut into characters, Latin words, numbers and typed syllables.
    """
    units = units[:MAX_UNITS]
    is_filler = np.array([unit.is_filler for unit in units])
    is_filler &= not is_filler.all()
    importance = idf(index.counts([_own_token(unit) for unit in units]), index.n_items) * ~is_filler

    wanted, *columns = zip(*probes_of(units), strict=True)
    weights, starts, stops, ways = map(np.array, columns)
    firsts, lasts = index.spans(wanted)
    weights *= idf(lasts - firsts, index.n_items) / (FULL_IMPACT * importance.sum())
    weights[is_filler[starts] | is_filler[stops - 1]] *= FILLER_WEIGHT
    # A token that the query repeats counts once for relevance.
    last_places = {token: place for place, token in enumerate(wanted)}
    weights *= np.bincount([*last_places.values()], minlength=len(wanted))

    items, relevance, coverage = _accumulate(
        (index.items, index.impacts),
        index.n_items,
        np.stack([firsts, lasts, starts, stops, ways], axis=1)[lasts > firsts],
        weights[lasts > firsts].astype(np.float32),
        np.outer(importance / importance.sum(), _CREDIT_OF_BITS).astype(np.float32),
    )
    kept = coverage >= SHARE_OF_BEST * coverage.max(initial=0)
    return Scored(items[kept], relevance[kept], coverage[kept])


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
        yield Probe(_own_token(unit), weight, at, at + 1, IN_WORD if unit.is_word else SCATTERED)
        if unit.is_word:
            yield Probe(tokens.IN_PROSE + unit.text, PAIR_WEIGHT, at, at + 1, IN_WORD)
            yield Probe(tokens.PREFIX + unit.text, PREFIX_WEIGHT, at, at + 1, GUESSED)
        if at > 0:
            yield from _pair_probes(units[at - 1], unit, at - 1)
    yield from _whole_probes(units)
    yield from _misspelt_title_probes(units)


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


def _whole_probes(units: Sequence[Unit]) -> Iterator[Probe]:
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
                for mark in tokens.TITLE, tokens.NAME:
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
    probes: NDArray[np.int64],
    weights: Weights,
    credits: Weights,
) -> tuple[Indices, Weights, Weights]:
    """Score the items for a query, by walking the index's list of items for each query token.

    Returns the matching items, their relevance (a weighted sum of BM25 scores) and their coverage
    (how much of the query each item contains). A few items may have too little coverage, and the
    caller removes those items.

    A unit is one character, word or syllable of the query. Each row of `probes` describes a token:
    where its list in `postings` starts and stops, its range of units, and its way of matching, such
    as `HOMOPHONE`. `credits[unit, ways]` is the coverage that an item gains by matching the unit in
    the ways whose bits are set in `ways`.
    """
    items, impacts = postings
    found, n_found, least = np.empty(n_items, np.int32), 0, MIN_COVERAGE
    relevance, coverage = np.empty(n_items, np.float32), np.empty(n_items, np.float32)
    sums, covered = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    held, cursors = np.empty((len(credits), _BLOCK), np.uint8), probes[:, 0].copy()
    for first in range(0, n_items if len(probes) else 0, _BLOCK):
        sums.fill(0)
        covered.fill(0)
        held.fill(0)
        for probe in range(len(probes)):
            _, last, start, stop, way = probes[probe]
            cell, weight = cursors[probe], weights[probe]
            while cell < last and first <= items[cell] < first + _BLOCK:
                slot = items[cell] - first
                sums[slot] += weight * impacts[cell]
                for unit in range(start, stop):
                    ways = held[unit, slot]
                    covered[slot] += credits[unit, ways | way] - credits[unit, ways]
                    held[unit, slot] = ways | way
                cell += 1
            cursors[probe] = cell
        for slot in range(_BLOCK):
            if covered[slot] >= least:
                found[n_found] = first + slot
                relevance[n_found], coverage[n_found] = sums[slot], covered[slot]
                n_found, least = n_found + 1, max(least, 0.99 * SHARE_OF_BEST * covered[slot])
    return found[:n_found], relevance[:n_found], coverage[:n_found]
