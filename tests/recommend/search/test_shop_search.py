"""`shop.search` and `shop.suggest`, on an invented catalogue."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuijian.app import build, update
from tuijian.core.errors import InputError, RequestError
from tuijian.recommend import Recommender

COLUMNS = "item_id", "title", "author", "category", "price", "description"
BOOKS = [
    ("wood", "挪威的森林", "村上春树", "文学 > 小说", 300, "渡边回忆一段往事，想起一只猫。"),
    ("wind", "且听风吟", "村上春树", "文学 > 小说", 200, ""),
    ("sheep", "寻羊冒险记", "村上春树", "文学 > 小说", 600, ""),
    ("about", "村上春树的世界", "林文", "文学 > 评论", 250, ""),
    ("red", "红楼梦", "曹雪芹", "文学 > 古典", 400, ""),
    ("red-2", "紅樓夢", "曹雪芹", "文学 > 古典", 450, ""),
    ("prince", "小王子", "安东尼·圣埃克苏佩里", "童书", 150, "The tale of a pilot."),
    ("guide", "北海道景點導覽", "林文", "旅游", 350, ""),
    ("classic", "经典", "周雨", "文学 > 评论", 100, ""),
    ("ming", "明朝那些事儿", "当年明月", "历史", 280, ""),
    ("science", "小学生科普读本", "周雨", "童书", 120, ""),
    ("photo", "Photoshop 入门", "Ann Lee", "电脑", 500, ""),
    ("code", "程序设计基础", "Ann Lee", "电脑", 520, ""),
    ("chain", "项链", "莫泊桑", "文学 > 小说", 90, "一位乔布斯式的人物。"),
    ("bag", "旅行包 可以折叠", "", "用品", 700, ""),
    ("mind", "心理学与生活", "周雨", "社科", 380, ""),
    ("novel", "夜雨", "林文", "文学 > 小说", 210, "细腻的心理描写，来自一位学者。"),
    ("city", "重庆往事", "林文", "历史", 230, ""),
    ("body-2", "三体Ⅱ", "刘慈欣", "文学 > 小说", 320, ""),
    ("9780306406157", "信号", "Ann Lee", "电脑", 800, ""),
]
BOUGHT = {f"a{n}": ["wind", "red-2"] for n in range(6)} | {"owner": ["wood"]}
BOUGHT |= {f"b{n}": ["sheep", "code"] for n in range(3)} | {"coder": ["code"]}
MURAKAMI = {"wood", "wind", "sheep"}


@pytest.fixture(scope="module")
def files():
    lines = [(who, item) for who, items in BOUGHT.items() for item in items]
    events = pl.DataFrame(lines, ["customer_id", "item_id"], orient="row")
    return pl.DataFrame(BOOKS, COLUMNS, orient="row"), events


@pytest.fixture(scope="module")
def shop(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    build(*files, out=folder, config={"search": {"synonyms": [["賈伯斯", "喬布斯"]]}})
    return Recommender.open(folder)


def matched(hits):
    return [hit.item_id for hit in hits if hit.reason_kind == "search"]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("可折叠旅行包", "bag"),
        ("北海道導覽", "guide"),
        ("關於明朝的書", "ming"),
        ("適合小學生的科普書", "science"),
        ("我想买挪威的森林正版", "wood"),
        ("村上春树挪威的森林", "wood"),
        ("挪威森林", "wood"),
        ("挪威的深林", "wood"),
        ("紅褸夢", "red-2"),
        ("photoshp", "photo"),
        ("ＰＨＯＴＯ", "photo"),
        ("nuoweidesenlin", "wood"),
        ("xiǎo wáng zǐ", "prince"),
        ("xiao3wang2zi3", "prince"),
        ("chongqing", "city"),
        ("小wangzi", "prince"),
        ("ㄒㄧㄠˇ ㄨㄤˊ ㄗˇ", "prince"),
        ("ㄒㄧㄠㄨㄤㄗ", "prince"),
        ("程式設計", "code"),
        ("項鍊", "chain"),
        ("賈伯斯", "chain"),
        ("渡邊", "wood"),
        ("貓", "wood"),
        ("三體2", "body-2"),
        ("sheep", "sheep"),
        ("0-306-40615-2", "9780306406157"),
    ],
)
def test_what_shoppers_type_matches_the_item(shop, query, first):
    assert matched(shop.search(query))[:1] == [first]


@pytest.mark.parametrize("query", ["村上春樹", "村上春數", "cun shang chun shu"])
def test_an_author_is_found_however_the_name_is_typed(shop, query):
    assert set(matched(shop.search(query))) == MURAKAMI | {"about"}


def test_books_by_an_author_come_before_books_about_that_author(shop):
    assert shop.search("村上春树").item_ids[3] == "about"


def test_a_mainland_word_finds_a_taiwanese_title():
    items = pl.DataFrame({"item_id": ["a", "b"], "title": ["無線滑鼠", "藍牙鍵盤"]})
    assert matched(build(items).search("鼠标")) == ["a"]


def test_a_match_by_sound_is_only_near_a_literal_match(shop):
    found = shop.search("景点")
    assert [(hit.item_id, hit.reason_kind) for hit in found] == [
        ("guide", "search"),
        ("classic", "near_search"),
    ]
    assert found.total == 1


@pytest.mark.parametrize(("query", "found"), [("the little prince", []), ("心理學", ["mind"])])
def test_part_of_a_query_is_no_match(shop, query, found):
    assert matched(shop.search(query)) == found


@pytest.mark.parametrize("query", ["冰箱除味剂", "zzzz", ".*", " ", ""])
def test_nothing_pads_the_answer(shop, query):
    assert shop.search(query, "coder") == []


def test_sales_decide_between_equal_matches(shop):
    assert shop.search("村上春树").item_ids[:3] == ["wind", "sheep", "wood"]


def test_taste_decides_between_equal_matches(shop):
    assert shop.search("村上春树", "coder").item_ids[0] == "sheep"


def test_list_rules_do_not_hide_a_match(shop):
    found = shop.search("村上春树", "owner", per_author=1, variety=1)
    assert set(found.item_ids[:3]) == MURAKAMI


def test_every_edition_is_found(shop):
    assert shop.search("红楼梦").item_ids == ["red-2", "red"]


def test_pages_join_to_the_whole_list(shop):
    pages = [shop.search("文学", "coder", k=3, offset=offset) for offset in range(0, 30, 3)]
    assert [hit for page in pages for hit in page] == shop.search("文学", "coder", k=30)
    assert {page.total for page in pages} == {10}


def test_facets_count_all_matches_that_pass_the_filters(shop):
    found = shop.search("村上春树", k=1, where="price<=500", facets=["category", "author", "price"])
    assert found.total == 3
    assert found.facets == {
        "category": [("文学", 3), ("文学 > 小说", 2), ("文学 > 评论", 1)],
        "author": [("村上春树", 2), ("林文", 1)],
        "price": [(250, 1), (200, 1), (300, 1)],
    }


def test_an_unknown_facet_is_refused(shop):
    with pytest.raises(RequestError, match="no column 'colour'"):
        shop.search("森林", facets="colour")


def test_recommend_leads_with_the_same_ranking(shop):
    found = shop.search("林文", "coder").item_ids
    assert shop.recommend("coder", search="林文").item_ids[: len(found)] == found


@pytest.fixture(scope="module")
def thinned(files):
    """Give the shop with wind sold out, sheep discontinued and red-2 blocked."""
    items = files[0].with_columns(
        stock=(pl.col("item_id") != "wind").cast(int), discontinued=pl.col("item_id") == "sheep"
    )
    return build(items, files[1], config={"editors": {"block": ["red-2", "prince"]}})


def test_a_sold_out_match_comes_last_with_a_mark(thinned):
    found = [(hit.item_id, hit.sold_out) for hit in thinned.search("村上春树")]
    assert found == [("wood", False), ("about", False), ("wind", True)]


@pytest.mark.parametrize("query", ["sheep", "寻羊冒险记", "小王子", "圣埃克"])
def test_a_blocked_or_discontinued_item_never_appears(thinned, query):
    assert not {"sheep", "prince"} & set(thinned.search(query).item_ids)
    assert thinned.suggest(query) == []


@pytest.mark.parametrize(
    "prefix", ["挪威", "nuowei", "Nuo We", "nwd", "ㄋㄨㄛˊㄨ", "ㄋㄨㄉ", "挪wei"]
)
def test_a_prefix_is_completed_to_a_title(shop, prefix):
    first = shop.suggest(prefix)[0]
    assert (first.text, first.kind, first.item_id) == ("挪威的森林", "title", "wood")


@pytest.mark.parametrize("prefix", ["安東尼", "聖埃"])
def test_an_author_is_suggested_by_either_part_of_the_name(shop, prefix):
    assert [(one.text, one.kind) for one in shop.suggest(prefix)] == [
        ("安东尼·圣埃克苏佩里", "author")
    ]


def test_a_key_phrase_is_suggested(bookshop):
    assert ("密室殺人", "phrase") in [(one.text, one.kind) for one in bookshop.suggest("mishi")]


def test_a_key_phrase_of_a_description_is_found_by_sound(bookshop):
    assert {*matched(bookshop.search("mishi sharen"))} == {*matched(bookshop.search("密室殺人"))}


def test_editions_are_suggested_once_by_the_best_seller(shop):
    assert [one.item_id for one in shop.suggest("hlm")] == ["red-2"]


def test_filters_hold_for_suggestions(shop):
    assert [one.item_id for one in shop.suggest("hlm", where="price<420")] == ["red"]


@pytest.mark.parametrize("call", ["search", "suggest"])
@pytest.mark.parametrize("query", ["書" * 201, None, 7])
def test_a_query_must_be_short_text(shop, call, query):
    with pytest.raises(RequestError, match="at most 200"):
        getattr(shop, call)(query)


AWKWARD = [*"的书村上猫ㄒㄧˇ˙an1 0|\n\0+#·ﷺ㍿İß\ud800𠀀\u0301", "我想买", "賈伯斯", "xian", "photo"]


@settings(max_examples=300)
@given(st.text(max_size=200) | st.lists(st.sampled_from(AWKWARD), max_size=40).map("".join))
def test_any_query_gets_a_consistent_answer(shop, query):
    found = shop.search(query, "coder", k=50)
    assert matched(found) == found.item_ids[: found.total]
    assert len(set(found.item_ids)) == len(found)
    assert len(shop.suggest(query, k=3)) <= 3


def test_a_shop_without_a_catalogue_is_searched_by_id(files):
    shop = build(events=files[1])
    assert (shop.search("wind").item_ids, shop.suggest("w")) == (["wind"], [])


def test_an_update_keeps_the_index_current(files, tmp_path):
    build(*files, out=tmp_path)
    update(tmp_path, pl.DataFrame({"item_id": ["new", "wood"], "title": ["海边的卡夫卡", "雪国"]}))
    shop = Recommender.open(tmp_path)
    assert shop.model.search_tables is not None
    assert [matched(shop.search(query)) for query in ("卡夫卡", "雪国", "挪威")] == [
        ["new"],
        ["wood"],
        [],
    ]


def test_synonyms_given_to_an_update_last_through_a_build(files, tmp_path):
    build(*files, out=tmp_path)
    update(tmp_path, config={"search": {"synonyms": [["石頭記", "紅樓夢"]]}})
    assert Recommender.open(tmp_path).search("石头记").total == 2
    assert build(*files, out=tmp_path).search("石头记").total == 2


def test_a_group_of_synonyms_needs_two_words(files):
    with pytest.raises(InputError, match=r"\[search\] synonyms"):
        build(*files, config={"search": {"synonyms": [["石頭記"]]}})
