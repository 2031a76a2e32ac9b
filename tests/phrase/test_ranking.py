from math import exp, log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.phrase import PhraseIndex, extract
from tuijian.phrase.corpus import Corpus
from tuijian.phrase.ranking import Spread
from tuijian.phrase.suffix_array import SuffixArray

# 盆栽 is bunched in two documents, 入門 is spread over seven, and 我們 is filler.
TEXTS = ["盆栽，盆栽，盆栽"] * 2 + ["入門"] * 7 + ["我們，我們，我們"] * 4


def test_subjects_come_first_and_filler_last():
    lexicon = extract(TEXTS)
    assert list(lexicon.phrases) == ["盆栽", "入門", "我們"]
    residual_idf = log(13 * (1 - exp(-6 / 13)) / 2)
    expected = (residual_idf + 0.4) * log(1 + sqrt(6 * 2)) * 2 / 2.3 * 2 * (4 / 10) ** 0.25
    assert lexicon.keyness[[0, 2]].tolist() == pytest.approx([expected, 0])


@pytest.mark.parametrize("options", [{"sort": "count"}, {"grain": "words"}, {"method": "paper"}])
def test_the_commonest_come_first_by_count_for_words_and_in_the_papers_form(options):
    assert list(extract(TEXTS, **options).phrases) == ["我們", "入門", "盆栽"]


def test_a_background_ranks_by_the_log_likelihood_ratio():
    texts, background = ["電池"] * 2 + ["螢幕"] * 3, ["萤幕"] * 15
    lexicon = PhraseIndex.of(texts).lexicon(against=background)
    # A quarter of all the text is here, so 電池 was expected here half a time.
    assert list(lexicon.phrases) == ["電池", "螢幕"]
    assert lexicon.keyness[0] == pytest.approx(log(1 + exp(sqrt(2 * 2 * log(2 / 0.5)))))
    assert 0 < lexicon.keyness[1] < log(2)


def test_what_only_a_notice_keeps_saying_is_not_bunched(invented_text):
    notice = "，郵局，".join(invented_text(9, seed) for seed in range(7))
    texts = [f"{invented_text(9, row + 7)}。{notice}" for row in range(10)]
    assert list(extract([*texts, "盆栽，盆栽，盆栽，盆栽"]).phrases) == ["盆栽", "郵局"]


@given(st.lists(st.text("山水的、了《", max_size=12), max_size=6))
def test_the_spread_equals_a_plain_search(occurrences, texts):
    keys, suffixes = ["山水", "水"], SuffixArray.of(Corpus.of(texts))
    spread = Spread.of(keys, suffixes, np.ones(len(suffixes.order), bool))
    for term, key in enumerate(keys):
        places = occurrences(key, texts)
        beside = [f" {texts[row]} "[at + way] for row, at in places for way in (0, len(key) + 1)]
        assert spread.counts[term] == len(places)
        assert spread.frequencies[term] == len({row for row, _ in places})
        seen, before, after = spread.surroundings, beside[::2], beside[1::2]
        assert seen.linked[term] == sum(character in "的、" for character in beside)
        assert seen.opened[term] == sum(character in " 的、《" for character in before)
        assert seen.closed[term] == sum(character in " 的、《" for character in after)
        assert seen.governing[term] == after.count("了")
        sides = zip(before, after, strict=True)
        assert seen.named[term] == sum(left in " 《" and right == " " for left, right in sides)


def test_half_of_the_first_phrases_are_authors_keywords(real_data):
    gold = (real_data / "csl" / "keywords.txt").read_text("utf-8").lower().replace("\n", "|")
    lexicon = extract((real_data / "csl" / "abstracts.txt").read_text("utf-8").splitlines())
    first = {phrase.lower() for phrase in lexicon.phrases.take(range(300))}
    assert len(first & set(gold.split("|"))) >= 150
