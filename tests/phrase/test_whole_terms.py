"""Phrases keep their function characters, Latin letters and units. The text is invented."""

import itertools
import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.phrase import extract
from tuijian.phrase.corpus import Corpus
from tuijian.phrase.segmentation import inside_words
from tuijian.phrase.suffix_array import SuffixArray

FRAMES = ["我買了{}，很喜歡", "{}真不錯", "朋友推薦{}給我", "關於{}的問題", "最近流行{}。"]


def phrases(texts, **settings):
    return set(extract(texts, **settings).phrases)


@pytest.mark.parametrize("grain", ["phrases", "words"])
@pytest.mark.parametrize("copies", [2, 3, 5])
@pytest.mark.parametrize(
    "term",
    [
        "不在場證明",
        "與神對話",
        "在職進修",
        "和牛漢堡",
        "維生素C",
        "卡拉OK",
        "3D列印",
        "T恤",
        "哆啦A夢",
    ],
)
def test_a_term_is_listed_whole_and_without_its_pieces(term, copies, grain):
    assert phrases([frame.format(term) for frame in FRAMES[:copies]], grain=grain) == {term}


def test_a_function_character_that_only_sometimes_stands_there_is_left_off():
    assert phrases(["麵包與餅乾", "蛋糕與餅乾", "從諮商談起", "從諮商看"]) == {"餅乾"}


def test_a_function_word_at_an_end_needs_varied_neighbours():
    assert phrases(["如何改變", "如何改變"]) == {"改變"}


def test_vitamins_keep_their_letters_and_a_space_may_part_an_abbreviation():
    terms = ["維生素C", "維生素D", "維生素B12", "3D 列印"]
    texts = [frame.format(term) for term in terms for frame in FRAMES]
    assert set(terms) <= phrases(texts)


def test_a_verb_makes_no_term_with_a_latin_word():
    assert phrases(["用AI", "用AI", "玩Python", "玩Python"]) == {"AI", "Python"}


@pytest.mark.parametrize(
    "numbers", [("139", "27", "5"), ("一百三十九", "二十七", "五"), (" 9 ", " 7 ")]
)
def test_a_unit_stays_with_its_number(numbers):
    assert phrases([f"第{number}屆直木獎" for number in numbers]) == {"直木獎"}


def test_no_phrase_starts_inside_a_number():
    assert phrases(["第三十一章", "第四十一章", "第五十一章"]) == set()


def test_a_numeral_that_ends_a_word_takes_no_unit():
    assert "部署" in phrases(["統一部署", "部署"])


@given(st.lists(st.text("山水天", max_size=7), min_size=1, max_size=4))
def test_the_segmentation_is_the_likeliest_of_all(occurrences, texts):
    vocabulary = ["山水", "水天", "山水天"]
    suffixes = SuffixArray.of(Corpus.of(texts))
    kept = np.ones(len(suffixes.order), bool)
    glued = inside_words(suffixes, suffixes.find(vocabulary), kept)

    counts = {word: n for word in vocabulary if (n := len(occurrences(word, texts)))}
    covered = {
        (row, start + offset)
        for word in vocabulary
        for row, start in occurrences(word, texts)
        for offset in range(len(word))
    }
    counts |= {c: len(set(occurrences(c, texts)) - covered) for c in "山水天"}
    total = sum(counts.values()) + len(texts) + 1

    def cost(text, cuts):
        tokens = [text[start:stop] for start, stop in itertools.pairwise([0, *cuts, len(text)])]
        return sum(math.log(total / (counts[t] + 0.5)) if t in counts else math.inf for t in tokens)

    for text, start in zip(texts, suffixes.corpus.starts, strict=False):
        inner = range(1, len(text))
        every = (cuts for n in range(len(text) + 1) for cuts in itertools.combinations(inner, n))
        chosen = [cut for cut in inner if not glued[start + cut]]
        assert cost(text, chosen) == pytest.approx(min(cost(text, c) for c in every), abs=1e-3)


@pytest.mark.parametrize(("name", "most", "least"), [("pku", 0.02, 0.80), ("cityu", 0.025, 0.83)])
def test_few_phrases_are_stumps_and_most_words_are_found(real_data, name, most, least):
    gold = (real_data / "sighan" / f"{name}-words.txt").read_text("utf-8-sig")
    texts = (real_data / "sighan" / f"{name}.txt").read_text("utf-8-sig").splitlines()
    han = re.compile("[\u3400-\u9fff]{2,}").fullmatch
    found, words = set(filter(han, phrases(texts))), gold.split()
    runs = {"".join(words[at : at + n]) for n in range(1, 9) for at in range(len(words))}
    common = {word for word, count in Counter(words).items() if count >= 3 and han(word)}
    assert len(found - runs) <= most * len(found)
    assert len(found & common) >= least * len(common)
