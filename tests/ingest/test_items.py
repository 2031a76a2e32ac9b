import pytest

from tuijian.core.errors import InputError


def test_ids_keep_their_zeros_and_digits_and_lose_a_decimal_point(read, lines):
    reading = read('''item_id,order_id,customer_id
        007,="20240305000000017",17850.0
        7,"=""20240305000000018""",17850''')
    assert lines(reading, "item", "order", "customer") == [
        ("007", "20240305000000017", "17850"),
        ("7", "20240305000000018", "17850"),
    ]


def test_rounded_ids_are_refused_with_their_rows(read):
    with pytest.raises(InputError, match=r"2 ids under ISBN .*rows 2, 4.*formatted as text"):
        read("ISBN\n9.78E+12\nA\n9.79E+12")


def test_a_rounded_spare_id_costs_only_that_column(read):
    reading = read(items="item_id,ISBN\nA,9.78E+12")
    assert list(reading.dataset.items.ids) == ["A"] and "rounded" in reading.report.notes[0]


SPELLINGS = "item_id\n0-306-40615-2\n306406152\n0306406152\n9780306406157\n306406153"


def test_the_spellings_of_an_isbn_are_one_item(read, lines):
    reading = read(SPELLINGS)
    assert lines(reading, "item") == ["9780306406157"] * 4 + ["306406153"]
    assert "3 item ids as another spelling" in reading.report.notes[0]


def test_the_catalogues_spelling_is_the_one_kept_and_the_repair_is_reported(read, lines):
    reading = read(SPELLINGS, items="item_id\n0-306-40615-2")
    assert lines(reading, "item") == ["0-306-40615-2"] * 4 + ["306406153"]
    assert "0306406152 as 0-306-40615-2" in reading.report.notes[0]


def test_ids_that_differ_in_case_are_one_item_only_with_one_title(read, lines):
    reading = read("item_id,title\n85123a,HEART\n85123A,HEART\nb1,PEN\nB1,INK\nc,\nC,")
    assert lines(reading, "item") == ["85123A", "85123A", "b1", "B1", "c", "C"]


def test_what_cannot_be_sold_stays_in_the_events(read, column, lines):
    items = "item_id,title,庫存\nA,山,3\nB,海,0\nC,雲,絕版\nD,風,暫時缺貨\nE,雨,已下架\nF,,"
    reading = read("item_id\nB\nZ", items=items)
    assert [id_ for id_, offered in column(reading, "available").items() if offered] == ["A", "F"]
    assert lines(reading, "item") == ["B", "Z"]
    assert reading.dataset.items.title(5) == "F"


def test_without_a_catalogue_the_commonest_paid_title_names_an_item(read, column):
    reading = read("""item_id,title,price,customer_id
        L,damaged,0,
        L,damaged,0,
        L,damaged,0,
        L,check,0,
        L,LANTERN,3,1
        L,LANTERN,3,
        L,A LANTERN,3,2""")
    assert column(reading, "title") == {"L": "LANTERN"}
    assert reading.report.files[0].samples == {"stock note": [2, 3, 4, 5]}


CHARGES = """item_id,title
    P,POSTAGE
    N,Next Day Carriage
    Y,運費
    B,补差价专用链接
    L,CARRIAGE LANTERN
    C,COFFEE
    D,Next Day"""


def test_a_title_of_nothing_but_charge_words_is_no_product(read, lines):
    reading = read(CHARGES)
    assert lines(reading, "item") == ["L", "C", "D"]
    assert "Next Day Carriage (N), POSTAGE (P), 運費 (Y)" in reading.report.notes[0]


def test_exclude_and_keep_override_by_id_or_title(read, lines):
    reading = read(CHARGES, keep=["postage", "Y"], exclude=["L", "Coffee"])
    assert lines(reading, "item") == ["P", "Y", "D"]
    assert reading.report.files[0].dropped == {"excluded": 2, "charge, not a product": 2}


def test_a_charge_in_the_catalogue_takes_its_lines_along_but_a_book_is_a_book(read, lines):
    reading = read("item_id\nY\nD", items="item_id,title,author\nY,運費,\nD,Delivery,Ann Lee")
    assert lines(reading, "item") == list(reading.dataset.items.ids) == ["D"]


def orders_with(title, price):
    rows = (f"{n},{n},B{n % 7},書{n % 7},100\n{n},{n},G,{title},{price}" for n in range(30))
    return "order_id,customer_id,item_id,title,price\n" + "\n".join(rows)


def test_a_free_gift_in_most_orders_is_named_and_not_offered(read, column):
    reading = read(orders_with("書籤", 0))
    assert not column(reading, "available")["G"] and "書籤 (G)" in reading.report.notes[0]
    assert column(read(orders_with("書籤", 0), keep=["G"]), "available")["G"]


def test_a_gift_is_found_among_guests_orders_too(read, column):
    rows = [f"{n},,B{n},書{n},300\n{n},,G,書籤,0" for n in range(30)] + ["99,,B1,damaged,0"]
    reading = read("\n".join(["order_id,customer_id,item_id,title,price", *rows]))
    assert not column(reading, "available")["G"]
    assert reading.report.files[0].dropped == {"stock note": 1}


def test_popularity_alone_removes_nothing(read, column):
    reading = read(orders_with("暢銷書", 300))
    assert column(reading, "available")["G"] and not reading.report.files[0].dropped


def test_repeated_rows_give_one_item_in_any_order(read, content, column):
    rows = ["A,山,,0", "A,山與海,林小雨,2", "A,,,0"]
    one, other = (
        read(items="\n".join(["item_id,title,author,stock", *r])) for r in (rows, rows[::-1])
    )
    assert content(one.dataset) == content(other.dataset)
    assert column(one, "title") == {"A": "山與海"} and column(one, "available") == {"A": True}


def test_only_named_columns_join_the_usual_attributes(read, column):
    items = 'item_id,分類,標籤,頁數,成本\nA,文學>小說 | 旅遊,海、燈塔,"1,024",50'
    reading = read(items=items, attributes=["頁數"])
    assert reading.dataset.items.attributes == ("category", "頁數")
    assert {name: cells[0] for name, cells in reading.dataset.items.columns.items()} == {
        "category": "文學 > 小說|旅遊",
        "keywords": "海|燈塔",
        "頁數": "1024",
    }
    with pytest.raises(InputError, match="--attribute 尺寸 names no column"):
        read(items=items, attributes=["尺寸"])


def test_a_catalogue_of_nothing_but_dropped_rows_is_refused(read):
    with pytest.raises(InputError, match=r"every row was dropped \(no item id: 1\)"):
        read(items="item_id,title\n,山")


def test_the_catalogues_case_is_the_one_kept(read, lines):
    reading = read("item_id,title\n85123A,HEART", items="item_id,title\n85123a,HEART")
    assert lines(reading, "item") == ["85123a"]


def test_a_catalogue_has_several_ways_to_take_an_item_off_sale(read, column):
    rows = ["A,啟用,否,3", "B,停用,否,3", "C,啟用,是,3", "D,,已下架,", "E,,1,", "F,,,0", "G,,0,"]
    reading = read(items="\n".join(["貨號,狀態,是否下架,可售數量", *rows]))
    assert [id_ for id_, offered in column(reading, "available").items() if offered] == ["A", "G"]


def test_levels_in_columns_of_their_own_make_one_category(read, column):
    reading = read(items="貨號,小分類,大分類,中分類\nA,日本,文學,小說\nB,,文學, \nC,,,")
    assert column(reading, "category") == {"A": "文學 > 小說 > 日本", "B": "文學", "C": ""}


def test_a_year_may_stand_in_brackets(read, column):
    reading = read(items="item_id,title,year\nA,山,(1970)\nB,海,（1971）\nC,雲,[1972]")
    assert column(reading, "published") == {"A": 0, "B": 365 * 86400, "C": 730 * 86400}
