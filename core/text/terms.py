"""Decide whether a phrase can stand as a term, or is only a piece of a clause, such as 讲述了一个.

This is the one test behind keywords, the top of a lexicon and the topics in reasons. A phrase that
fails gets a keyness of zero. The test adds up doubts, roughly in log-odds: those about the phrase's
grammar, and those about the characters that stand beside the phrase in the text.
"""

import re
from collections.abc import Container
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Mask
from .joined_terms import JoinedTerms
from .keyness import function_words, word_list
from .patterns import QUANTITY

MAX_DOUBT = 0.3
"""At this doubt, about one phrase in ten is a piece of a clause."""
CLAUSE_DOUBT = 10.0
"""For a function word, an article, or a light verb at an end: 一部具有, 小说讲述. No counts
outweigh it.
"""
LOOSE_DOUBT = 2.8
"""For a function character that forms no word with a neighbour: 以独特. It fades to zero at
`SURE_COUNT` occurrences, since such a phrase is a word: 中石油.
"""
TAIL_DOUBT = 5.6
"""For a function character after a whole phrase: 鬼吹灯之, 世界文坛上. Also for a suffix or a
measure word at the start of a phrase that never follows a boundary: 式构图, 段慢速示范.
"""
HEAD_DOUBT = 1.7
"""For any character that forms no word, before a whole phrase: 片阴影."""
PAIR_DOUBT = -1.4
"""For two characters, which are nearly always a word."""
FAMILIAR_DOUBT, SURE_COUNT = -1.7, 16
"""For `SURE_COUNT` occurrences or more. Fewer get a part, by their logarithm."""
CHANCE_DOUBT, LARGE_TEXT = 2.0, 100_000
"""For a long phrase that two or three documents have once each, as may happen by chance: 看似平静.
It applies in full if the text has `LARGE_TEXT` occurrences of phrases, and in part if it has fewer.
"""
MIN_NAMED_SHARE = 0.1
"""A phrase is a name, whatever its grammar, if over this share of its occurrences are set apart."""
PRIOR_OCCURRENCES = 2
"""A phrase's shares are smoothed with this many occurrences of an average phrase."""

_MEASURE = "个位种群本篇部段场份堂门件些次点天"
_CLAUSE_START = re.compile(
    f"[一两几多整各那哪某首][{_MEASURE}名条届类座对张片]"  # 一段感情
    "|[三四五六七八九十][个位篇部段场]"  # 四部中篇小说
    "|[的是这每另很请则跟也而且又尔们者ぁ-ゖ]"  # 很好吃, and Japanese endings such as ている
)
_EMPTY_PAIR = (
    "[着把只从所之藉].|.们|[坐带拿看说试]着|[做写画说看找学拿想带走让][出下上到好完懂进来成]"
)
# A single digit before g or p is left alone, because 5G and 4P are subjects. So is 1080p.
_PACK_SIZE = "[0-9][0-9.]*(?:[0-9]g|[km]g|[cm]m|m?l|cc|oz|lb|pcs)|[0-9]{2}p"
_FILLER = re.compile(f"{QUANTITY.pattern}|{_PACK_SIZE}|{_EMPTY_PAIR}")
_CLAUSE_PART = re.compile(f"[一这那每][{_MEASURE}]|的(?=.)|了(?!解)|[是你她](?!.)")  # 讲述了一个


class Surroundings(NamedTuple):
    """How often each phrase occurs, and how often it stands beside punctuation, 的 and the like."""

    frequencies: NDArray
    """The number of documents that contain the phrase."""
    counts: NDArray
    opened: NDArray
    """The occurrences after punctuation or a link such as 的, where a noun phrase can start."""
    closed: NDArray
    """The occurrences before punctuation or a link such as 的, where a noun phrase can end."""
    governing: NDArray
    """The occurrences before a character that follows verbs, such as 了 or 一."""
    linked: NDArray
    """How often a link, such as 的 or 和, stands on either side."""
    named: NDArray
    """The occurrences that are set apart as a whole line, a tag, or a title in 《》 or quotes."""


def stand_as_terms(
    keys: list[str], listed: Container[str] = (), counts: NDArray | None = None
) -> Mask:
    """Return a mask of the phrases that can name a subject, judged without their source text.

    `keys` holds the normalised phrases, and `counts` their numbers of occurrences. Without
    `counts`, each phrase is taken to be frequent, and is rejected only if it is clearly a piece of
    a sentence. A phrase in `listed`, the user's dictionary, always passes.

    >>> stand_as_terms(["鬼吹灯", "鬼吹灯之", "我们", "讲述了一个"]).tolist()
    [True, False, False, False]
    """
    counts = np.full(len(keys), SURE_COUNT) if counts is None else counts
    return _passed(keys, _own_doubts(keys, JoinedTerms(keys), counts), listed)


def stand_as_terms_in_text(
    keys: list[str], counts: NDArray, surroundings: Surroundings, listed: Container[str] = ()
) -> Mask:
    """Mark the phrases that are proper terms, such as 机器学习, and not pieces of a clause.

    The test uses the characters beside each phrase in a text, from `surroundings`. `counts` holds
    each phrase's occurrences outside longer phrases. A phrase in `listed`, the user's dictionary,
    always passes.
    """
    joined = JoinedTerms(keys)
    doubts = _own_doubts(keys, joined, counts) + _neighbour_doubts(joined, surroundings)
    doubts[surroundings.named > MIN_NAMED_SHARE * surroundings.counts] = 0
    return _passed(keys, doubts, listed)


def is_filler(keys: list[str]) -> Mask:
    """Mark the normalised phrases that name no subject in any text: 我们, 做出, 第三章, 250g."""
    filler = word_list("light_words") | word_list("light_verbs") | function_words()
    return np.array([key in filler or bool(_FILLER.fullmatch(key)) for key in keys], np.bool_)


def _passed(keys: list[str], doubts: NDArray, listed: Container[str]) -> Mask:
    is_listed = np.array([key in listed for key in keys], np.bool_)
    return is_listed | ((doubts <= MAX_DOUBT) & ~is_filler(keys))


def _own_doubts(keys: list[str], joined: JoinedTerms, counts: NDArray) -> NDArray[np.float64]:
    """Score how much each phrase looks like a sentence fragment, by its characters and its count.

    `keys` holds the normalised phrases. A grammatical character, such as 在, raises the score,
    unless another phrase shows that the character is part of a word. For example, if 存在 is in
    `keys`, the 在 in 存在主义 is not held against that phrase.
    """
    firsts, lasts, is_long = joined.firsts, joined.lasts, joined.sizes > 2
    first, inside, last = (
        joined.characters_in(word_list(f"loose_{place}")) for place in ("first", "inside", "last")
    )
    starts_word = joined.pair_terms >= 0
    starts_word[firsts[~is_long]] = False  # A pair cannot vouch for itself.
    is_alone = ~(starts_word | np.roll(starts_word, 1))
    inside[firsts] = inside[lasts] = False
    loose = (first & is_alone)[firsts] | (last & is_alone)[lasts]
    loose |= joined.holding(np.flatnonzero(inside & is_alone))

    known = set(keys)
    tail, head = is_long & last[lasts], is_long & is_alone[firsts]
    tail[tail] = [key[:-1] in known for key in compress(keys, tail.tolist())]
    head[head] = [key[1:] in known for key in compress(keys, head.tolist())]
    # From 0 for a phrase that occurs twice, to 1 for one that occurs `SURE_COUNT` times.
    familiarity = np.log(counts.clip(2, SURE_COUNT) / 2) / np.log(SURE_COUNT / 2)
    return (
        CLAUSE_DOUBT * _read_as_clauses(keys, joined)
        + LOOSE_DOUBT * loose * (1 - familiarity)
        + TAIL_DOUBT * tail
        + HEAD_DOUBT * head
        + PAIR_DOUBT * (joined.sizes == 2)
        + FAMILIAR_DOUBT * familiarity
    )


def _read_as_clauses(keys: list[str], joined: JoinedTerms) -> Mask:
    """Return a mask of the phrases that are clearly pieces of a sentence, or are one character.

    For example, a phrase is marked if it contains a function word such as 我们, or if it starts or
    ends with a verb that has little meaning of its own.
    """
    is_verb = joined.pairs_in(word_list("light_verbs"))
    parts = np.array([part.start() for part in _CLAUSE_PART.finditer(joined.text)], np.intp)
    return (
        (joined.sizes < 2)
        | is_verb[joined.firsts]
        | is_verb[joined.lasts - 1]
        | joined.holding(np.flatnonzero(joined.pairs_in(function_words())))
        | joined.holding(parts)
        | np.fromiter(map(bool, map(_CLAUSE_START.match, keys)), np.bool_, len(keys))
    )


def _neighbour_doubts(joined: JoinedTerms, seen: Surroundings) -> NDArray[np.float64]:
    """Score how much each phrase looks like a piece of a clause, by the characters beside it.

    `seen` holds statistics on each phrase's surroundings in the source text. A rare phrase gives
    little evidence, so the statistics of the phrase's first and last words are used too.
    """

    def log_lift(times: NDArray) -> NDArray[np.float64]:
        average = (times.sum() + 1) / (seen.counts.sum() + 4)
        return np.log((times / average + PRIOR_OCCURRENCES) / (seen.counts + PRIOR_OCCURRENCES))

    # A document repeats its subjects, which are nouns, and rarely repeats a verb or an adjective.
    per_document = (seen.counts.clip(min=1) / seen.frequencies.clip(min=1)).clip(max=4)
    repetition = np.log(per_document * (seen.frequencies.sum() + 1) / (seen.counts.sum() + 1))
    is_scattered = (joined.sizes > 3) & (seen.counts <= 3) & (per_document == 1)
    # A phrase stands in for an end of itself that is no word.
    words = joined.pair_terms[[joined.firsts, joined.lasts - 1]]
    first_word, last_word = np.where(words >= 0, words, np.arange(len(joined.sizes)))
    is_bound = joined.characters_in(word_list("bound_first")) & (joined.pair_terms < 0)
    return (
        TAIL_DOUBT * (is_bound[joined.firsts] & (seen.opened == 0))
        + 0.6 * log_lift(seen.governing).clip(-1, 1)
        - 0.8 * log_lift(seen.opened)
        - 0.4 * log_lift(seen.closed).clip(-1, 1)[last_word]
        - 0.6 * log_lift(seen.linked).clip(-1, 1)[first_word]
        - 1.2 * repetition[last_word]
        - np.log2(per_document.clip(max=2))
        + CHANCE_DOUBT * min(seen.counts.sum() / LARGE_TEXT, 1) * is_scattered
    )
