import pytest

from tuijian.similarity import product_layer


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("霧港：燈塔", "雾港 灯塔", True),
        ("Ｆｏｇ Harbour", "fog harbour!", True),
        ("霧港", "霧港（第二版）", True),
        ("霧港", "霧港(十週年紀念版)", True),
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
