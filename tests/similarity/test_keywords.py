from math import log

import pytest

from tuijian.core.errors import InputError
from tuijian.phrase import Lexicon, PhraseSettings, extract
from tuijian.phrase.extraction import keyword_candidates
from tuijian.similarity import keywords


def test_a_rare_phrase_that_recurs_comes_first():
    lexicon = Lexicon.of(["園藝", "盆栽", "入門"])
    found = keywords(["入門園藝盆栽盆栽", "入門園藝", "入門"], lexicon=lexicon)
    assert found == [["盆栽", "園藝", "入門"], ["園藝", "入門"], ["入門"]]


def test_a_part_of_a_better_keyword_is_skipped():
    lexicon = Lexicon.of(["機器學習", "學習", "入門"])
    assert keywords(["機器學習入門", "入門"], lexicon=lexicon)[0] == ["機器學習", "入門"]


def test_java_is_no_part_of_javascript():
    assert keywords(["JavaScript, JavaScript and Java", "Go"])[0] == ["JavaScript", "Java"]


def test_each_document_keeps_its_own_spelling():
    assert keywords(["機器學習", "機器學習", "机器学习"]) == [
        ["機器學習"],
        ["機器學習"],
        ["机器学习"],
    ]


def test_a_document_without_phrases_keeps_its_place():
    assert keywords(["", "園藝", "。", "園藝"], top=1) == [[], ["園藝"], [], ["園藝"]]
    assert keywords([]) == []


def test_copies_of_one_document_keep_their_keywords():
    text = "這是一本寫給初學者的園藝指南，從播種到收成都有詳細的圖解"
    assert keywords([text] * 12, lexicon=Lexicon.of(["園藝"])) == [["園藝"]] * 12


def test_filler_is_no_keyword_unless_the_dictionary_lists_it():
    lexicon = Lexicon.of(["我們", "的", "一個", "園藝"])
    assert keywords(["我們的一個園藝"], lexicon=lexicon) == [["園藝"]]
    listed = lexicon.amended(PhraseSettings(dictionary=("我們",)))
    assert keywords(["我們的一個園藝"], lexicon=listed) == [["我們", "園藝"]]


def test_one_document_learns_from_the_lexicon_which_phrases_are_common():
    lexicon = extract(["入門"] * 30 + ["盆栽"] * 2 + ["Go"] * 2)
    assert keywords(["入門：盆栽"], lexicon=lexicon) == [["盆栽", "入門"]]
    assert keywords(["Rust"], lexicon=Lexicon.of([])) == [["Rust"]]


def test_a_phrase_scores_more_if_it_spans_the_document():
    lexicon = Lexicon.of(["園藝"])
    ((near,), (far,)) = keywords(
        ["園藝，園藝，陽台上", "園藝，陽台上，園藝"], lexicon=lexicon, scores=True
    )
    assert far.score / near.score == pytest.approx((1 + 1.5 * 7 / 9) / (1 + 1.5 * 3 / 9))


def test_a_document_gets_fewer_keywords_rather_than_a_piece_of_a_clause():
    texts = [
        f"{start}讲述了一个{end}" for start, end in zip("甲乙丙丁戊己", "子丑寅卯辰巳", strict=True)
    ]
    assert "讲述了一个" in extract(texts).phrases
    assert keywords(texts) == [[]] * 6


def test_a_term_that_longer_phrases_absorb_is_a_keyword_of_the_document_that_repeats_it():
    texts = ["路径规划算法。机器人路径规划。", "路径规划算法。", "机器人路径规划。"]
    assert "路径规划" not in extract(texts).phrases
    assert "路径规划" in keyword_candidates(texts, PhraseSettings()).phrases


def test_a_keyword_keeps_the_gaps_of_its_document():
    texts = ["哈利·波特", "哈利波特", "R 語言", "R語言"]
    assert keywords(texts, lexicon=Lexicon.of(["哈利波特", "R語言"])) == [[text] for text in texts]


def test_the_score_follows_its_formula():
    # One occurrence in one document, after two characters, with N = 2 and w = 2.
    keyness = 0.4 * log(2) / 1.3 * 2
    expected = log(4) ** 1.5 * keyness**0.25 * 2**0.5 * 0.65 * (1 + 10 / 12)
    found = keywords(["陽台園藝"], lexicon=Lexicon.of(["園藝"]), scores=True)
    assert found == [[("園藝", pytest.approx(expected))]]


def test_the_latin_part_of_a_mixed_term_is_skipped():
    assert keywords(["卡拉OK"], lexicon=Lexicon.of(["卡拉OK"])) == [["卡拉OK"]]


def test_settings_that_a_lexicon_would_leave_unused_are_refused():
    with pytest.raises(InputError, match="not both"):
        keywords(["園藝"], lexicon=Lexicon.of([]), settings=PhraseSettings())


def test_asking_for_no_keywords_is_a_mistake():
    with pytest.raises(InputError, match="at least one"):
        keywords(["園藝"], top=0)


def test_keywords_agree_with_authors(real_data):
    texts = (real_data / "csl" / "abstracts.txt").read_text("utf-8").splitlines()
    gold = (real_data / "csl" / "keywords.txt").read_text("utf-8").lower().splitlines()
    scores = [
        2 * len({word.lower() for word in found} & set(line.split("|"))) / (6 + line.count("|"))
        for found, line in zip(keywords(texts), gold, strict=True)
    ]
    assert sum(scores) / len(scores) >= 0.26
