import polars as pl
import pytest

from tuijian.ingest import read_dataset
from tuijian.phrase import normaliser
from tuijian.similarity import customer_layer, product_layer
from tuijian.similarity.attributes.names import authors


def similarities(attribute):
    return (attribute.values.csr @ attribute.values.csr.T).toarray()


def members(**columns):
    n_rows = len(next(iter(columns.values())))
    frame = pl.DataFrame({"customer_id": [f"m{row:03}" for row in range(n_rows)], **columns})
    items = pl.DataFrame({"item_id": ["a"]})
    return customer_layer(read_dataset(items, customers=frame).dataset.customers).attributes


@pytest.mark.parametrize(
    ("credit", "people"),
    [
        ("[法] 安娜·林 著", ["安娜·林"]),
        ("（清）柳三變等著", ["柳三變"]),
        ("林小雨 文 / 陳大風 圖", ["林小雨", "陳大風"]),
        ("林千編繪", ["林千"]),
        ("霧島千繪", ["霧島千繪"]),
        ("林小雨 著 陳大風 繪", ["林小雨", "陳大風"]),
        ("林小雨、陳大風 主編", ["林小雨", "陳大風"]),
        ("安娜·林 (Anna Lin)|陳大風 譯", ["安娜·林"]),
        ("安娜·林/陳大風（譯）", ["安娜·林"]),
        ("陳大風 譯", ["陳大風"]),
        ("林天文", ["林天文"]),
        ("Lin, Anna", ["Lin, Anna"]),
        ("佚名", []),
        ("林小雨 / none / NULL", ["林小雨"]),
        ("[美]", []),
        ("安娜·林|[法", ["安娜·林"]),
        (".", []),
    ],
)
def test_a_credit_line_gives_its_people(credit, people):
    assert [name for _, name in authors(credit, normaliser())] == people


@pytest.mark.parametrize("column", ["publisher", "series"])
def test_a_placeholder_is_no_shared_name(column, catalogue):
    names = ["不詳", "不詳", "暫無|霧港", "霧港"]
    assert list(product_layer(catalogue(**{column: names})).attributes[column].names) == ["霧港"]


def test_authors_match_across_script_width_and_punctuation(catalogue):
    credits = ["[英] J.K.張", "Ｊ·Ｋ·张 著", "J.K.張", "J.K.張 / 林小雨", ""]
    author = product_layer(catalogue(author=credits)).attributes["author"]
    assert list(author.names) == ["J.K.張", "林小雨"]
    assert similarities(author)[0] == pytest.approx([1, 1, 1, 0.5**0.5, 0])


def test_categories_share_the_upper_levels_of_their_paths(catalogue):
    paths = ["文學 > 小說", "文學 > 詩", "文学 > 小说", "歷史 > 小說"]
    category = product_layer(catalogue(category=paths)).attributes["category"]
    assert set(category.keys) == {"文学", "文学 > 小说", "文学 > 诗", "历史", "历史 > 小说"}
    assert similarities(category)[0] == pytest.approx([1, 0.5, 1, 0])


def test_prices_count_by_nearness(catalogue):
    price = product_layer(catalogue(price=["300", "310", "380", "900", ""])).attributes["price"]
    same, near, farther, far, blank = similarities(price)[0]
    assert same == pytest.approx(1)
    assert same > near > farther > far == blank == 0


def test_one_wild_number_does_not_make_the_others_alike():
    years = [str(year) for year in range(1970, 2000)]
    alike = similarities(members(joined=[*years, "0"])["joined"])
    assert alike[10, 11] > 0.8
    assert alike[10, 29] == 0


def test_ages_with_a_stray_word_are_still_numbers():
    age = members(age=[*map(str, range(20, 40)), "many"])["age"]
    assert similarities(age)[5, 6] > 0.5
    assert not age.values.degrees[-1]


def test_a_flag_is_a_label_and_not_a_number():
    flag = members(newsletter=["0", "1", "1"])["newsletter"]
    assert list(flag.names) == ["0", "1"]


def test_customers_are_alike_by_the_values_they_share():
    interests = members(interests=["登山|料理", "料理", "繪畫"])["interests"]
    assert similarities(interests)[0] == pytest.approx([1, 0.5**0.5, 0])
