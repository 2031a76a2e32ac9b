import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.errors import InputError
from tuijian.phrase import Lexicon, PhraseSettings, extract, match


def rows(found):
    return [
        {found.names[term]: count for term, count in zip(*found.counts.row(row), strict=True)}
        for row in range(found.counts.n_rows)
    ]


@given(
    st.lists(st.text("山水天，", max_size=30), max_size=8),
    st.lists(st.text("山水天", min_size=1, max_size=4), max_size=8),
)
def test_counts_equal_a_plain_search(occurrences, texts, words):
    found = match(texts, Lexicon.of(words))
    assert rows(found) == [
        {word: len(occurrences(word, [text])) for word in words if word in text} for text in texts
    ]
    assert list(found.keys) == sorted({word for word in words if occurrences(word, texts)})
    found.counts.check()


def test_first_positions_are_those_of_each_link():
    found = match(["盆栽，園藝，盆栽", "園藝"], Lexicon.of(["園藝", "盆栽"]))
    assert (list(found.names), found.first_positions.tolist()) == (["園藝", "盆栽"], [3, 0, 0])


def test_no_phrase_matches_inside_a_number_but_a_dictionary_term_does():
    texts, lexicon = ["第三十一章", "共十一章"], Lexicon.of(["十一章"])
    assert rows(match(texts, lexicon)) == [{}, {"十一章": 1}]
    listed = lexicon.amended(PhraseSettings(dictionary=("十一章",)))
    assert rows(match(texts, listed)) == [{"十一章": 1}] * 2


@pytest.mark.parametrize("options", [{"families": [0, 1]}, {"families": [0], "most_sharing": None}])
def test_families_that_cannot_be_used_are_refused(options):
    with pytest.raises(InputError, match="families"):
        match(["園藝"], Lexicon.of([]), **options)


def test_a_term_longer_than_the_sorted_depth_must_match_to_its_end(invented_text):
    start = invented_text(25, 0)
    found = match([start + "山", start + "水", start], Lexicon.of([start + "山"]))
    assert rows(found) == [{start + "山": 1}, {}, {}]


def test_names_are_spelt_as_the_documents_spell_them():
    found = match(["機器學習", "機器學習", "机器学习"], Lexicon.of(["机器学习"]))
    assert (list(found.keys), list(found.names)) == (["机器学习"], ["機器學習"])


def test_a_latin_term_never_matches_part_of_another():
    found = match(
        ["JavaScript, C++", "the Java", "卡拉OKAY 卡拉OK"], Lexicon.of(["java", "c", "卡拉ok"])
    )
    assert rows(found) == [
        {"JavaScript": 1, "C++": 1},
        {"Java": 1},
        {"OKAY": 1, "OK": 1, "卡拉OK": 1},
    ]


def test_boilerplate_and_the_stop_list_match_nothing():
    lexicon = extract(["園藝", "園藝", "盆栽", "盆栽"], stop=["盆栽", "Vol"])
    assert rows(match(["盆栽園藝 Vol"], lexicon)) == [{"園藝": 1}]
    words = Lexicon.of(["本書", "作者", "限時", "日本"])
    assert rows(match(["【限時特賣】本書作者簡介：日本書"], words)) == [{"日本": 1}]


def test_a_notice_is_left_out_but_a_blurb_of_two_editions_is_not(invented_text):
    notice, blurb = invented_text(30, 0) + "郵局", invented_text(30, 1) + "園藝"
    texts = [f"{blurb}。{notice}"] * 2 + [f"盆栽{row}{notice}" for row in range(8)]
    lexicon = Lexicon.of(["郵局", "園藝", "盆栽"])
    assert rows(match(texts, lexicon)) == [{"園藝": 1}] * 2 + [{"盆栽": 1}] * 8
    assert "郵局" in match(texts, lexicon, most_sharing=None).names
    assert "郵局" in match(texts, lexicon, families=[0, 0, *range(1, 9)]).names
