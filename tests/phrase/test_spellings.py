"""Spellings that differ only by a space or a middle dot are one term."""

import pytest

from tuijian.phrase import Lexicon, extract, match


@pytest.mark.parametrize(("common", "rare"), [("R語言", "R 語言"), ("哈利·波特", "哈利波特")])
def test_two_spellings_are_one_entry_under_the_commoner(common, rare):
    lexicon = extract([common] * 3 + [rare] * 2)
    assert [(entry.phrase, entry.count) for entry in lexicon] == [(common, 5)]
    assert lexicon.frequencies.tolist() == [5]


@pytest.mark.parametrize("listed", ["哈利波特", "哈利·波特"])
def test_every_spelling_is_matched_as_the_lexicons_term(listed):
    found = match(["哈利波特", "哈利・波特，哈利・波特", "哈利"], Lexicon.of([listed]))
    assert (list(found.keys), list(found.names)) == ([listed], ["哈利・波特"])
    assert found.counts.csr.toarray().tolist() == [[1], [2], [0]]


@pytest.mark.parametrize("text", ["上海 南京", "上海·南京"])
def test_a_gap_between_two_terms_makes_no_word(text):
    assert not len(match([text], Lexicon.of(["海南"])).keys)


def test_a_stop_word_stops_every_spelling():
    assert not len(extract(["哈利·波特"] * 3, stop=["哈利波特"]))
