"""Volumes, numerals, filler and the line between a match and a near match, on invented books."""

import numpy as np
import polars as pl
import pytest

from tuijian.app import build
from tuijian.recommend.search.numerals import in_digits, in_numerals
from tuijian.recommend.search.ranking import _is_partial
from tuijian.recommend.search.scoring import Scored

MANY_KEYWORDS = "|".join(["孤岛", "林岚", "小说", *["海洋", "冒险", "成长", "旅行"] * 10])
BOOKS = [
    ("fog-1", "雾港", "林岚", "", ""),
    ("fog-2", "雾港Ⅱ", "林岚", "", ""),
    ("fog-3", "雾港（叁）", "林岚", "", "全书共有12章，写于第二年。"),
    ("fog-4", "雾港 04", "林岚", "", ""),
    ("fog-15", "雾港 卷十五", "林岚", "", ""),
    ("fog-set", "雾港（全三册）", "林岚", "", ""),
    ("river-up", "长河谣（上）", "周雨", "", "故事在下册结束。"),
    ("river-down", "长河谣（下）", "周雨", "", ""),
    ("wizard-a", "小巫师与银钥匙", "何青", "", "全书有4幅插图。"),
    ("wizard-b", "小巫师与铜罗盘", "何青", "", "本书是系列的第四册。"),
    ("year", "永宁十五年", "何青", "", ""),
    ("days", "远行33天", "何青", "", ""),
    ("miles", "云端两万里", "何青", "", ""),
    ("war", "二战简述", "周雨", "", ""),
    ("blade", "剑影2·战火", "周雨", "", ""),
    ("island", "孤岛", "林岚", "", ""),
    ("tagged", "晚风", "周雨", MANY_KEYWORDS, ""),
    ("us", "我们俩", "周雨", "家庭", ""),
    ("pair", "哥俩", "周雨", "家庭", ""),
    ("shore", "岸边的莫里", "高桥直树", "", ""),
    ("works", "莫里小说选", "莫里", "高桥直树", ""),
    ("diet", "轻松减肥", "何青", "健康", ""),
    (
        "sword",
        "浪人",
        "何青",
        "",
        "一位剑客走遍各地，途中曾经减肥，也到过北山景点。阿岩遇见了小禾。",
    ),
    ("classic", "北山经典", "何青", "", ""),
    ("review", "书话", "周雨", "", "作者在第四章谈到了雾港。"),
    ("stray", "夜航", "何青", "咖啡|花园|豆腐", ""),
]


@pytest.fixture(scope="module")
def shop():
    columns = "item_id", "title", "author", "keywords", "description"
    return build(pl.DataFrame(BOOKS, columns, orient="row"))


def matched(shop, query):
    return [hit.item_id for hit in shop.search(query) if hit.reason_kind == "search"]


@pytest.mark.parametrize(
    ("query", "item"),
    [
        ("雾港第二部", "fog-2"),
        ("雾港2", "fog-2"),
        ("雾港二", "fog-2"),
        ("雾港III", "fog-3"),
        ("霧港第3本", "fog-3"),
        ("雾港第四集", "fog-4"),
        ("雾港 IV", "fog-4"),
        ("雾港15", "fog-15"),
        ("雾港全套", "fog-set"),
        ("长河谣下册", "river-down"),
        ("请问雾港第二部有货吗", "fog-2"),
        ("雾港第二部 林岚", "fog-2"),
    ],
)
def test_a_volume_is_the_only_match_however_its_number_is_written(shop, query, item):
    assert matched(shop, query) == [item]


def test_a_digit_after_several_syllables_is_a_volume_and_not_a_tone(shop):
    assert matched(shop, "wugang2")[0] == "fog-2"


def test_the_words_after_the_mark_of_a_set_still_count():
    items = pl.DataFrame({"item_id": ["glass", "clay"], "title": ["玻璃茶具套装", "陶瓷茶具套装"]})
    assert matched(build(items), "茶具套装 陶瓷") == ["clay"]


def test_a_first_volume_needs_no_number(shop):
    assert matched(shop, "雾港第一部")[0] == "fog-1"


def test_a_description_can_give_the_volume_number(shop):
    assert matched(shop, "小巫师4") == ["wizard-b"]


@pytest.mark.parametrize("query", ["雾港第九集", "雾港12"])
def test_other_volumes_are_only_near_a_missing_volume(shop, query):
    found = shop.search(query)
    assert found.total == 0
    assert found.item_ids[0].startswith("fog")


@pytest.mark.parametrize(
    ("query", "item"),
    [
        ("永宁15年", "year"),
        ("yongning15nian", "year"),
        ("远行三十三天", "days"),
        ("云端2万里", "miles"),
        ("云端20000里", "miles"),
    ],
)
def test_digits_and_chinese_numerals_find_each_other(shop, query, item):
    assert matched(shop, query) == [item]


def test_a_numeral_in_an_ordinary_word_is_not_a_digit(shop):
    assert matched(shop, "二战") == ["war"]


def test_every_spelling_of_a_number_gives_the_number_back():
    for digits in map(str, range(1000)):
        assert {in_digits(numeral) for numeral in in_numerals(digits)} == {digits}


@pytest.mark.parametrize(
    "query",
    [
        "老板有没有孤岛",
        "你好 请问孤岛还有吗",
        "给我来一本孤岛谢谢",
        "孤岛多少钱一本",
        "请问有孤岛吗",
        "在吗帮我看看有没有孤岛",
        "孤岛有现货吗 林岚写的",
    ],
)
def test_a_question_finds_the_title_in_it(shop, query):
    assert matched(shop, query)[0] == "island"


def test_a_title_may_start_like_filler(shop):
    assert matched(shop, "我想买我们俩") == ["us"]


def test_a_conjunction_need_not_be_in_the_item(shop):
    assert matched(shop, "阿岩和小禾") == ["sword"]


def test_a_part_of_the_author_and_a_part_of_the_title_come_before_keywords(shop):
    assert matched(shop, "高桥 莫里") == ["shore", "works"]


def test_a_mention_in_a_description_is_only_near_a_title(shop):
    found = shop.search("减肥的书")
    assert (found.item_ids, found.total) == (["diet", "sword"], 1)


def test_a_mention_in_a_description_still_beats_a_title_that_sounds_the_same(shop):
    assert shop.search("北山景点").item_ids == ["sword", "classic"]


def test_the_rest_of_a_series_comes_before_a_mention(shop):
    assert shop.search("雾港4").item_ids[-1] == "review"


def test_a_named_book_beats_an_item_with_every_word_as_a_keyword(shop):
    assert matched(shop, "孤岛 林岚 小说") == ["island"]


def test_characters_from_different_keywords_are_no_match(shop):
    assert matched(shop, "咖啡腐花豆") == []


@pytest.mark.parametrize(("query", "item"), [("abdml", "shore"), ("gqzs", "shore")])
def test_initials_find_a_title_or_an_author(shop, query, item):
    assert matched(shop, query) == [item]


def test_one_wrong_letter_in_the_pinyin_of_a_title_is_corrected(shop):
    assert matched(shop, "qinsongjianfei") == ["diet"]


@pytest.mark.parametrize(("rival_relevance", "is_match"), [(0.5, True), (0.7, False)])
def test_a_partial_match_does_not_go_above_a_much_more_relevant_item(rival_relevance, is_match):
    relevance, coverage = np.array([0.45, rival_relevance]), np.array([0.7, 0.6])
    scored = Scored(np.arange(2), relevance, coverage, heading_coverage=coverage)
    assert _is_partial(scored).tolist() == [is_match, False]


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("雾港 2", ["雾港 2", "雾港 第二部 (5)"]),
        ("林岚全集", ["林岚全集", "林岚全集（第一卷）"]),
        ("同时 林岚", ["同时", "孤岛"]),
    ],
)
def test_the_title_as_typed_comes_before_a_better_seller(query, titles):
    items = pl.DataFrame({"item_id": ["typed", "other"], "title": titles, "author": "林岚"})
    shop = build(items, pl.DataFrame({"customer_id": [*"xyz"], "item_id": "other"}))
    assert shop.search(query)[0].item_id == "typed"
