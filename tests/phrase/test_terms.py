"""The test of whether a phrase can stand as a term."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.text.joined_terms import JoinedTerms
from tuijian.core.text.terms import stand_as_terms
from tuijian.phrase import extract

WORDS = ["存在", "独特", "鬼吹灯", "世界文坛", "阴影", "出版", "引起"]


def passes(phrase, count=2):
    keys = [phrase, *WORDS]
    return stand_as_terms(keys, counts=np.full(len(keys), count))[0]


def keyness_of(phrase, texts, **options):
    lexicon = extract(texts, **options)
    return lexicon.keyness[list(lexicon.phrases).index(phrase)]


def in_clauses(phrase):
    return [
        f"{start}{phrase}{end}" for start, end in zip("甲乙丙丁戊己", "子丑寅卯辰巳", strict=True)
    ]


@pytest.mark.parametrize(
    "piece",
    [
        "时原是一个",
        "讲述了一个",
        "以独特",
        "鬼吹灯之",
        "世界文坛上",
        "片阴影",
        "小说讲述",
        "做出",
        "我们",
    ],
)
def test_a_piece_of_a_clause_fails(piece):
    assert not passes(piece)


@pytest.mark.parametrize("term", ["存在主义", "推理小说", "python", "r语言"])
def test_a_term_passes(term):
    assert passes(term)


def test_a_frequent_phrase_may_start_with_a_function_character():
    assert (passes("中石油", count=2), passes("中石油", count=20)) == (False, True)


def test_a_piece_of_a_clause_has_no_keyness():
    assert keyness_of("讲述了一个", in_clauses("讲述了一个")) == 0


def test_a_title_in_brackets_is_a_term_whatever_its_grammar():
    assert keyness_of("挪威的森林", in_clauses("挪威的森林")) == 0
    assert keyness_of("挪威的森林", in_clauses("《挪威的森林》")) > 0


def test_a_phrase_in_the_dictionary_is_a_term_whatever_its_grammar():
    assert keyness_of("挪威的森林", in_clauses("挪威的森林"), dictionary=["挪威的森林"]) > 0


@given(st.lists(st.text("山水天", max_size=4), max_size=6, unique=True))
def test_joined_terms_find_the_pairs_that_a_plain_search_finds(terms):
    joined = JoinedTerms(terms)
    holding = joined.holding(np.flatnonzero(joined.pairs_in(["山水", "天天"])))
    assert holding.tolist() == ["山水" in term or "天天" in term for term in terms]
    first_pairs = [terms.index(t[:2]) if len(t) > 1 and t[:2] in terms else -1 for t in terms]
    assert joined.pair_terms[joined.firsts].tolist() == first_pairs


def test_the_top_of_a_lexicon_of_headlines_has_no_broken_phrase(real_data):
    titles = pl.read_csv(real_data / "caixin-news" / "items.csv")["title"].drop_nulls()
    first = set(extract(titles).phrases.take(range(100)))
    assert first >= {"国企改革", "中石化"}
    assert first.isdisjoint({"板公告汇总", "专访李嘉诚之"})


def test_a_phrase_that_starts_with_another_words_suffix_has_no_keyness():
    assert keyness_of("式構圖", [f"{start}式構圖" for start in "甲乙丙丁戊己"]) == 0
