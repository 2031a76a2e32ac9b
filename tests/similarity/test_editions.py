import pytest

from tuijian.core.data.layers import MAYBE_ONE_BOOK, SURELY_ONE_BOOK
from tuijian.similarity import product_layer, update_product_layer


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("霧港：燈塔", "雾港 灯塔", True),
        ("Ｆｏｇ Harbour", "fog harbour!", True),
        ("霧港", "霧港（第二版）", True),
        ("霧港", "霧港(十週年紀念版)", True),
        ("第一次的霧港航行", "第一次霧港航行", True),
        ("1984", "一九八四", True),
        ("燈塔與渡輪", "燈塔和渡輪", True),
        ("霧港（上）", "霧港（下）", False),
        ("霧港", "霧港 2", False),
        ("霧港 1-5", "霧港 15", False),
        ("霧港Ⅱ", "霧港Ⅲ", False),
        ("學會 C", "學會 C++", False),
        ("演算法（Java版）", "演算法（C版）", False),
        ("", "", False),
        ("！", "？", False),
    ],
)
def test_titles_by_one_author(catalogue, one, other, same):
    layer = product_layer(catalogue(title=[one, other], author=["林小雨", "[台] 林小雨 著"]))
    assert layer.work_index.tolist() == [0, 0 if same else 1]


def test_one_title_needs_a_shared_author(catalogue):
    credits = ["林小雨", "陳大風", "", "", "佚名", "佚名", "王三 / 陳大風"]
    layer = product_layer(catalogue(title=["家"] * 7, author=credits))
    assert layer.work_index.tolist() == [0, 1, 2, 3, 4, 5, 1]


def test_work_ids_and_titles_join_into_one_work(catalogue):
    items = catalogue(
        title=["Fog Harbour", "別的書", "霧港", "霧港"],
        author=["Lin", "", "林小雨", "林小雨"],
        work_id=["w1", "", "w1", ""],
    )
    assert product_layer(items).work_index.tolist() == [0, 1, 0, 0]


def test_a_foreign_author_is_known_by_the_surname(catalogue):
    credits = ["[法] 瑪麗·杜蘭德", "杜兰德", "瑪麗·貝爾納", "王蘭德"]
    assert product_layer(catalogue(title=["家"] * 4, author=credits)).work_index.tolist() == [
        0,
        0,
        2,
        3,
    ]


def test_a_record_without_an_author_may_name_one_in_its_keywords(catalogue):
    items = catalogue(
        title=["家"] * 3, author=["林小雨", "", ""], keywords=["小說", "小說|林小雨", "小說"]
    )
    assert product_layer(items).work_index.tolist() == [0, 0, 2]


BLURB = "守塔人在起霧的夜裡收到一封沒有署名的信，從此每晚記下經過港口的船，直到渡輪不再回來。"


def grade(catalogue, one, other, author="林小雨", **columns):
    layer = product_layer(catalogue(title=[one, other], author=["林小雨", author], **columns))
    assert layer.near_editions.dense_row(0)[1] == layer.near_editions.dense_row(1)[0]
    return layer.near_editions.dense_row(0)[1]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("嫌疑人X的献身", "嫌疑犯X的獻身"),
        ("不能承受的生命之轻", "生命中不能承受之轻"),
        ("安娜·卡列宁娜", "安娜·卡列尼娜"),
        ("霧港", "霧港（英漢對照）"),
        ("霧港", "燈塔·霧港·渡輪"),
        ("渡輪之夜", "霧港2：渡輪之夜"),
        ("The Harbour Lights", "Harbour Lights: A Novel"),
    ],
)
def test_titles_that_differ_a_little_may_be_one_book(catalogue, one, other):
    assert grade(catalogue, one, other) == MAYBE_ONE_BOOK


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("女人这东西", "男人这东西"),
        ("深夜食堂 01", "深夜食堂 10"),
        ("深夜食堂", "深夜食堂2"),
        ("霧港奇談之燈塔", "霧港奇談之渡輪"),
        ("霧港奇談", "霧港奇談之渡輪"),
        ("霧港文集 燈塔卷", "霧港文集 燈火卷"),
        ("霧港隨筆", "霧港隨筆續編"),
        ("2001霧港漫遊", "2061霧港漫遊"),
        ("Lin and the Harbour", "Lin and the Ferry"),
    ],
)
def test_other_books_and_volumes_stay_apart_even_with_one_description(catalogue, one, other):
    assert grade(catalogue, one, other, description=[BLURB, BLURB]) == 0


def test_similar_titles_need_a_shared_author(catalogue):
    assert grade(catalogue, "守塔人的來信", "守塔者的來信", author="陳大風") == 0


def test_a_shared_description_makes_similar_titles_surely_one_book(catalogue):
    blurbs = [BLURB, f"新譯本。{BLURB}"]
    assert grade(catalogue, "守塔人的來信", "守塔者的來信", description=blurbs) == SURELY_ONE_BOOK


def test_an_update_links_the_same_titles_as_a_build(catalogue):
    titles = ["守塔人的來信", "守塔者的來信", "渡輪停航那年", "渡輪停駛那年", "別的書"]
    before = catalogue(title=titles, author=["林小雨"] * 5)
    after = catalogue(
        title=[*titles[:3], "漁市", "守塔員的來信", "渡輪停開那年"], author=["林小雨"] * 6
    )
    updated, built = update_product_layer(product_layer(before), after), product_layer(after)
    assert updated.near_editions.n_links == 8
    assert (updated.near_editions.csr != built.near_editions.csr).nnz == 0


@pytest.mark.parametrize(("publisher", "expected"), [("山城", MAYBE_ONE_BOOK), ("海岸", 0)])
def test_two_publishers_may_word_one_volume_of_a_series_differently(catalogue, publisher, expected):
    columns = {"series": ["守塔人", "守塔人"], "publisher": ["海岸", publisher]}
    assert grade(catalogue, "消失的渡輪", "守塔人與最後一班渡輪", **columns) == expected


@pytest.mark.parametrize(("box", "expected"), [("小雨典藏（全3冊）", MAYBE_ONE_BOOK), ("晚餐", 0)])
def test_a_boxed_set_may_name_its_books_in_its_description(catalogue, box, expected):
    descriptions = ["收錄《霧港第五年》與《山茶》。", ""]
    assert grade(catalogue, box, "雾港第5年", description=descriptions) == expected


def test_the_name_of_a_series_does_not_make_two_volumes_one_book(catalogue):
    columns = {"series": ["守塔人", "守塔人"], "publisher": ["海岸", "海岸文化"]}
    assert grade(catalogue, "守塔人：消失的渡輪", "守塔人：雪線上的晚餐", **columns) == 0
