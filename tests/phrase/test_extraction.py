import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.errors import InputError
from tuijian.phrase import Lexicon, Phrase, Repeat, extract

WORDS = [
    "機器",
    "机器",
    "學習",
    "的",
    "目",
    "，",
    "山水",
    "Go",
    "GO ",
    "第3屆",
    "本書",
    "天下文章" * 6,
]
documents = st.lists(st.lists(st.sampled_from(WORDS), max_size=12).map("".join), max_size=12)


def counts(texts, **settings):
    return {entry.phrase: entry.count for entry in extract(texts, **settings)}


def test_a_piece_counts_only_where_the_longer_phrase_is_not():
    texts = ["人工智慧", "談人工智慧", "人工智慧史", "智慧", "大智慧"]
    # 工智慧 has 3 occurrences, as have 人工智 and the whole. 智 and 慧 each have 2 left.
    assert list(extract(texts)) == [Phrase("人工智慧", 3, 1.0), Phrase("智慧", 2, 1.0)]


def test_words_split_a_compound_that_phrases_keep():
    texts = ["經濟發展"] * 3 + ["經濟", "發展"] * 4
    assert counts(texts) == {"經濟發展": 3, "經濟": 4, "發展": 4}
    assert counts(texts, grain="words") == {"經濟": 7, "發展": 7}


def test_words_keep_an_idiom_whole():
    assert counts(["真莫名其妙", "莫名其妙！"], grain="words") == {"莫名其妙": 2}


def test_a_phrase_has_its_commonest_spelling():
    assert counts(["机器学习", "機器學習", "機器學習"]) == {"機器學習": 3}
    assert counts(["机器学习", "机器学习", "機器學習"]) == {"机器学习": 3}


def test_a_function_character_ends_no_phrase_except_in_the_papers_form():
    texts = ["推理小說的", "推理小說的", "在北京", "在北京", "北京"]
    assert counts(texts) == {"推理小說": 2, "北京": 3}
    assert counts(texts, method="paper") == {"推理小說的": 2, "在北京": 2}


def test_a_function_character_stays_where_it_forms_a_word():
    assert counts(["目的", "目的", "目的", "項目", "項目", "好的", "你的"]) == {
        "目的": 3,
        "項目": 2,
    }


def test_a_title_joined_by_a_function_character_needs_varied_neighbours():
    assert "挪威的森林" not in counts(["挪威的森林"] * 2)
    assert counts(["挪威的森林"] * 5) == {"挪威的森林": 5}


def test_a_string_that_always_cuts_a_word_is_no_phrase():
    texts = ["北京大學", "南京大學"] + ["北京", "南京", "大學"] * 20
    assert "京大學" not in counts(texts)
    assert "京大學" in counts(texts, method="paper", min_mi=0.01)


def test_latin_terms_stay_whole_across_case_and_width():
    texts = ["學C++和C#", "Ｃ＋＋, c#, C#.", "C++ Node.js", "Node.js. Café", "Café JavaScript Java"]
    texts[3] = unicodedata.normalize("NFD", texts[3])
    assert counts(texts) == {"C++": 3, "C#": 3, "Node.js": 2, "Café": 2}


def test_list_numbers_and_possessives_are_no_part_of_a_term():
    texts = ["1.Python Potter’s O'Shea", "2.Python Potter O'Shea"]
    assert counts(texts) == {"Python": 2, "Potter": 2, "O'Shea": 2}


def test_a_name_keeps_its_dot_but_never_ends_with_one():
    assert counts(["安娜·林", "安娜・林", "安娜·林", "湯姆·甲", "湯姆·乙"]) == {
        "安娜·林": 3,
        "湯姆": 2,
    }


def test_english_has_terms_without_stop_words_or_numbers():
    assert counts(["The Art of War, 2020", "the war of 2020 and the War"]) == {"War": 3}


def test_boilerplate_and_its_pieces_are_never_phrases():
    texts = ["【限時免運】本書介紹園藝。作者簡介", "【現貨 79折】本书介绍园艺，作者简介"] * 2
    assert set(counts(texts)) in ({"介紹園藝"}, {"介绍园艺"})


def test_text_that_only_looks_like_boilerplate_is_kept():
    assert counts(["日本書法", "日本書法"]) == {"日本書法": 2}


def test_a_dictionary_term_is_listed_even_once_and_takes_its_characters():
    texts = ["的士司機", "士司", "Machine Learning", "machine", "machine"]
    assert counts(texts, dictionary=["的士", "machine learning", "不存在"]) == {
        "的士": 1,
        "Machine Learning": 1,
        "machine": 2,
    }


def test_a_stopped_phrase_is_hidden_with_its_pieces_but_not_what_contains_it():
    texts = ["出版公司", "出版公司", "大學", "大學", "北京大學", "北京大學", "Vol", "VOL"]
    assert counts(texts, stop=["出版公司", "大学", "vol"]) == {"北京大學": 2}


def test_a_removed_phrase_is_cut_out_of_longer_ones():
    assert counts(["北京大學", "北京大學"], removed=["大学"]) == {"北京": 2}


def test_a_notice_is_one_repeat_and_gives_no_phrase(invented_text):
    notice = "，".join(invented_text(9, seed) for seed in range(40)) + "。"
    texts = [f"園藝，{invented_text(30, seed)}" for seed in range(100, 200)]
    lexicon = extract([text + notice * (row % 10 == 0) for row, text in enumerate(texts)])
    assert not [entry.phrase for entry in lexicon if entry.phrase in notice]
    assert lexicon.repeats == (Repeat(notice, 10),)
    assert next(iter(lexicon))[:2] == ("園藝", 100)


def test_words_that_some_copies_share_are_not_part_of_the_repeat(invented_text):
    notice = invented_text(100, 0)
    texts = [invented_text(9, row + 1) + "謝謝" * (row < 4) + notice for row in range(10)]
    assert extract(texts).repeats == (Repeat(notice, 10),)


def test_two_notices_in_a_row_are_two_repeats(invented_text):
    first, second = invented_text(100, 0), invented_text(60, 1)
    texts = [first] * 8 + [second] * 8 + [first + second] * 2
    assert extract(texts).repeats == (Repeat(first, 10), Repeat(second, 10))


def test_twenty_latin_letters_are_no_long_repeat():
    assert counts(["Harry Potter, Philosopher Stone"] * 3)["Potter"] == 3


@given(documents, st.sampled_from(["phrases", "words"]))
def test_row_order_changes_nothing(texts, grain):
    shuffled = random.Random(0).sample(texts, len(texts))
    first, second = extract(texts, grain=grain), extract(shuffled, grain=grain)
    assert (list(first), first.repeats) == (list(second), second.repeats)
    assert first.keyness.tolist() == second.keyness.tolist()


@pytest.mark.parametrize(
    "texts", [[], [""], ["", ""], ["！？。"], ["哈" * 1_000_000], ["a" * 100_000]]
)
def test_text_without_phrases_gives_an_empty_lexicon(texts):
    assert list(extract(texts)) == []


@pytest.mark.parametrize("between", ["😀", "\0", "\ud800", "👨‍👩‍👧", "\n"])
def test_odd_characters_only_part_phrases(between):
    assert counts([f"園藝{between}盆栽", f"園藝{between}盆栽"]) == {"園藝": 2, "盆栽": 2}


def test_characters_outside_the_bmp_form_phrases():
    assert counts(["去𠮷野家", "𠮷野家好"]) == {"𠮷野家": 2}


def test_more_than_65536_different_characters_can_be_sorted():
    every = "".join(map(chr, range(0x20000, 0x32000)))
    assert counts([every, "園藝", "園藝"]) == {"園藝": 2}


def test_text_past_the_limit_is_refused_before_the_rest_is_read():
    def endless():
        line = "字" * 1_000_000
        while True:
            yield line

    with pytest.raises(InputError, match="limit of 250,000,000 characters at document 250"):
        extract(endless())


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        ("一個字串", {}, "Put it in a list"),
        (["書", None], {}, "Document 2 is NoneType"),
        ([], {"grain": "letters"}, "grain"),
        ([], {"sort": "size"}, "key or count"),
        ([], {"sort": "count", "against": ["園藝"]}, "by contrast"),
        ([], {"against": ["", "。"]}, "background holds no text"),
    ],
)
def test_a_mistake_is_named(texts, settings, message):
    with pytest.raises(InputError, match=message):
        extract(texts, **settings)


def test_a_saved_lexicon_opens_the_same(tmp_path, invented_text):
    lexicon = extract(["園藝", "園藝", *[invented_text(30, 0)] * 2], stop=["盆栽"])
    lexicon.save(tmp_path)
    opened = Lexicon.open(tmp_path)
    assert list(opened) == [Phrase("園藝", 2, 1.0)]
    assert (opened.repeats, opened.settings.stop) == ((Repeat(invented_text(30, 0), 2),), ("盆栽",))


@pytest.mark.parametrize("name", ["pku", "cityu"])
def test_words_are_mostly_gold_words(real_data, name):
    texts = (real_data / "sighan" / f"{name}.txt").read_text("utf-8-sig").splitlines()
    gold = set((real_data / "sighan" / f"{name}-words.txt").read_text("utf-8-sig").split())
    words = [word for word in extract(texts, grain="words").phrases if min(word) >= "\u3400"]
    assert sum(word in gold for word in words[:3000]) >= 0.85 * 3000
