"""One book under two titles, and the topics that two items share."""

import polars as pl
import pytest

from tuijian.app import build

BLURB = "守塔人在起霧的夜裡收到一封沒有署名的信，從此每晚記下經過港口的船，直到渡輪不再回來。"
TITLES = {
    "A": "守塔人的來信",
    "B": "守塔者的來信",
    "C": "漁市",
    "D": "渡輪",
    "E": "碼頭",
    "F": "潮汐",
}


def shop(description="", both=0):
    """Build a shop in which `both` customers have bought A and B."""
    items = {"item_id": [*TITLES], "title": [*TITLES.values()], "author": "林默"}
    items["description"] = [description] * 2 + [""] * 4
    lines = [(f"{book}{n}", item) for book in "AB" for n in range(4) for item in (book, "C", "D")]
    lines += [(f"both{n}", item) for n in range(both) for item in "AB"]
    lines += [("owner", "A"), ("other", "C")]
    return build(pl.DataFrame(items), pl.DataFrame(lines, ["customer_id", "item_id"], orient="row"))


def listed(hits):
    return {hit.item_id for hit in hits}


def on_page(page):
    return {hit.item_id for shelf in page for hit in shelf}


@pytest.fixture(scope="module")
def unsure():
    return shop()


def test_titles_that_may_be_one_book_never_share_a_list(unsure):
    assert len(listed(unsure.recommend(customer="other")) & {"A", "B"}) == 1


def test_the_editions_option_lists_both(unsure):
    assert listed(unsure.recommend(customer="other", editions=True)) >= {"A", "B"}


def test_a_product_page_leaves_out_a_title_that_may_be_its_product(unsure):
    shown = on_page(unsure.shelves("product", items=["A"]))
    assert "C" in shown
    assert "B" not in shown


def test_owning_a_title_does_not_hide_one_that_only_may_be_the_same(unsure):
    assert "B" in listed(unsure.recommend(customer="owner"))


def test_owning_a_title_hides_one_that_is_surely_the_same():
    assert "B" not in listed(shop(BLURB).recommend(customer="owner"))


def test_titles_that_many_buy_together_are_two_books():
    assert "B" in listed(shop(BLURB, both=3).recommend(customer="owner"))


@pytest.fixture(scope="module")
def horses():
    """Items a and b are about horses. Item c mentions them once, in a long description."""

    def filler(start):
        return "".join(map(chr, range(0x3500 + start, 0x3550 + start)))

    descriptions = [f"馬術，{filler(0)}，馬術", filler(100), f"{filler(200)}，馬術", filler(300)]
    items = {"item_id": [*"abcd"], "title": ["甲", "馬術", "丙", "丁"], "description": descriptions}
    return build(pl.DataFrame(items), pl.DataFrame({"customer_id": ["x"], "item_id": ["d"]}))


def test_a_topic_must_matter_to_both_items(horses):
    reasons = {hit.item_id: hit.reason for hit in horses.similar("a")}
    assert "馬術" in reasons["b"]
    assert "馬術" not in reasons["c"]


def test_one_accidental_word_does_not_make_an_item_alike(horses):
    assert [other for other in range(4) if horses.model.graph.topics.is_accidental(0, other)] == [2]


@pytest.mark.parametrize(
    "titles", [["1984", "一九八四"], ["霧港 03", "霧港 3"], ["霧・港", "雾.港（简装本）"]]
)
def test_a_page_treats_two_spellings_of_a_title_as_namesakes_whoever_wrote_them(titles):
    items = {"item_id": ["a", "b"], "title": titles, "author": ["Orwell", "歐威爾"]}
    model = build(pl.DataFrame(items), pl.DataFrame({"customer_id": ["x"], "item_id": ["a"]})).model
    assert 1 in model.graph.namesakes[0]


def test_one_short_word_in_two_headlines_is_no_topic():
    titles = ["加強，甲乙", "加強，丙丁", "戊己，存款保險", "存款保險，庚辛"]
    items = pl.DataFrame({"item_id": [*"abcd"], "title": titles})
    topics = build(items).model.graph.topics
    assert (topics.is_accidental(0, 1), topics.is_accidental(2, 3)) == (True, False)


def test_repeating_one_short_word_does_not_make_it_a_topic():
    blurbs = ["告別，甲乙。告別，丙丁。", "告別，戊己。告別，庚辛。"]
    items = pl.DataFrame({"item_id": [*"ab"], "title": ["霧港", "山茶"], "description": blurbs})
    assert build(items).model.graph.topics.is_accidental(0, 1)


def test_english_titles_need_two_words_in_common():
    titles = ["SLATE CHALKBOARD LARGE", "WICKER WREATH LARGE", "HEART SLATE CHALKBOARD"]
    topics = build(pl.DataFrame({"item_id": [*"abc"], "title": titles})).model.graph.topics
    assert (topics.is_accidental(0, 1), topics.is_accidental(0, 2)) == (True, False)


@pytest.mark.parametrize(("n_other_tags", "is_topic"), [(3, True), (20, False)])
def test_one_tag_among_many_is_no_topic(n_other_tags, is_topic):
    tags = ["|".join(["搜尋引擎", *(f"tag{n}" for n in range(n_other_tags))]), "搜尋引擎"]
    items = pl.DataFrame({"item_id": [*"ab"], "title": ["霧港", "山茶"], "keywords": tags})
    assert (build(items).similar("a")[0].reason_words == ("搜尋引擎",)) == is_topic


def test_a_faint_likeness_is_not_called_close():
    titles = ["SLATE CHALKBOARD LARGE", "WICKER WREATH LARGE", "RED MUG"]
    shop = build(pl.DataFrame({"item_id": [*"abc"], "title": titles}))
    first = shop.recommend(items=["a"])[0]
    assert (first.item_id, first.reason_kind) == ("b", "by_text")


def test_the_mark_of_a_set_is_no_topic():
    items = pl.DataFrame({"item_id": [*"ab"], "title": ["霧港（上中下）", "山茶（上中下）"]})
    assert build(items).model.graph.topics.is_accidental(0, 1)


def test_owning_a_book_does_not_hide_one_that_only_may_be_the_same(events_of):
    titles = ["在天堂遇見的五個人", "你在天堂裡遇見的五個人", "山茶", "雪線", "晚餐"]
    items = pl.DataFrame({"item_id": [*"abcde"], "title": titles, "author": "林小雨"})
    shop = build(items, events_of({"reader": "a", "other": "b"}))
    assert "b" in shop.recommend("reader").item_ids
    assert {hit.item_id for shelf in shop.shelves("home", "reader") for hit in shelf} == {*"bcde"}


def test_english_topics_come_in_the_order_of_the_title():
    titles = ["RED HOT WATER BOTTLE", "HOT WATER BOTTLE OWL", "HOT PAN", "HOT POT", "WATER JUG"]
    shop = build(pl.DataFrame({"item_id": [*"abcde"], "title": titles}))
    assert shop.similar("a")[0].reason_words == ("HOT", "WATER", "BOTTLE")


def test_a_length_is_no_topic():
    items = pl.DataFrame({"item_id": [*"ab"], "title": ["保鮮膜 30CM", "直尺 30CM"]})
    assert build(items).model.graph.topics.is_accidental(0, 1)


def test_a_pack_size_puts_no_item_on_a_shelf():
    sizes = ["400ml", "500ml", "350ml", "750ml", "1.9L", "900ml", "200ml", "1L", "20P", "6pcs"]
    titles = [f"{name} {size}" for name in ("料酒", "洗髮精", "鮮奶") for size in sizes]
    items = pl.DataFrame({"item_id": titles, "title": titles})
    grocer = build(items, pl.DataFrame({"customer_id": ["x"], "item_id": titles[:1]}))
    page = [*grocer.shelves("product", items=titles[:1]), *grocer.shelves("home", "x", k=3)]
    related = [shelf for shelf in page if shelf.name in ("alike", "because")]
    assert {hit.title[:2] for shelf in related for hit in shelf} == {"料酒"}
    assert not [hit for shelf in page for hit in shelf if hit.reason.endswith("400ml")]


@pytest.mark.parametrize(("other", "is_accidental"), [(1, True), (2, False)])
def test_a_short_topic_must_be_in_two_of_a_books_texts(other, is_accidental):
    books = {
        "item_id": [*"abc"],
        "title": ["最冷的冬天", "霧港", "山茶"],
        "author": ["林小雨", "陳一", "王二"],
        "keywords": ["軍事|世界觀", "世界觀", "軍事"],
        "category": ["歷史 > 軍事", "", ""],
    }
    assert build(pl.DataFrame(books)).model.graph.topics.is_accidental(0, other) == is_accidental


def test_a_comic_is_not_the_next_volume_of_its_novel():
    titles = ["霧港", "霧港1（漫畫版）", "霧港2（漫畫版）"]
    shop = build(pl.DataFrame({"item_id": [*"abc"], "title": titles, "author": "林小雨"}))
    after_novel, after_comic = (shop.recommend(items=[item]) for item in "ab")
    assert "next_volume" not in {hit.reason_kind for hit in after_novel}
    assert (after_comic[0].item_id, after_comic[0].reason_kind) == ("c", "next_volume")


def test_the_set_of_a_comic_holds_the_comics_volumes_and_not_the_novels():
    titles = ["霧港1-2（漫畫版）", "霧港1（漫畫版）", "霧港2（漫畫版）", "霧港1", "霧港2"]
    shop = build(pl.DataFrame({"item_id": [*"abcde"], "title": titles, "author": "林小雨"}))
    assert shop.recommend(items=["a"]).item_ids == ["d", "e"]


def test_a_books_whole_title_is_no_side_issue():
    books = {"item_id": [*"ab"], "title": ["紅樓夢", "紅樓夢 人物論"], "author": ["曹雪芹", "陳一"]}
    shop = build(pl.DataFrame(books | {"description": ["一個家族的興衰。", ""]}))
    assert shop.similar("a")[0].reason_words == ("紅樓夢",)
    assert not shop.model.graph.topics.is_accidental(0, 1)
