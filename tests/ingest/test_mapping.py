import pytest

from tuijian.core.errors import InputError
from tuijian.ingest.schema.mapping import TABLES, aliases
from tuijian.ingest.schema.word_lists import key


@pytest.mark.parametrize(
    "header",
    ["StockCode,Customer ID,InvoiceNo", "ＩＳＢＮ,會員編號,订单编号", "ITEM ID,user-id,Order No."],
)
def test_headers_match_in_any_case_spacing_or_script(header, read, lines):
    assert lines(read(f"{header}\nA,M1,9"), "item", "customer", "order") == [("A", "M1", "9")]


@pytest.mark.parametrize("table", TABLES)
def test_no_header_stands_for_two_columns(table):
    keys = [name for headers in aliases(table).values() for name in set(map(key, headers))]
    assert len(keys) == len(set(keys))


def test_headers_that_match_nothing_are_shown(read):
    with pytest.raises(InputError, match=r"events.csv: .*甲, 乙.*--map item_id=HEADER"):
        read("甲,乙\n1,2")


def test_a_missing_header_does_not_expose_the_first_customer(read):
    with pytest.raises(InputError) as refusal:
        read("A1,ann@example.com,0900000001\nA2,bob@example.com,0900000002")
    assert "ann@" not in str(refusal.value) and "0900" not in str(refusal.value)


def test_a_choice_for_one_file_wins_over_one_for_all(read, lines):
    chosen = ["item_id=甲", "events1.csv:item_id=乙", "customer_id="]
    reading = read("甲,乙,customer_id\nA,B,1", "甲,乙\nC,D", map=chosen)
    assert lines(reading, "item", "customer") == [("A", None), ("D", None)]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("customer_id=丙", "no such header"),
        ("buyer=乙", "The columns are"),
        ("乙", "COLUMN=HEADER"),
    ],
)
def test_a_mistaken_choice_is_refused(choice, cause, read):
    with pytest.raises(InputError, match=cause):
        read("item_id,乙\nA,B", map=[choice])


def test_the_id_column_that_matches_the_catalogue_is_used(read, lines):
    reading = read("商品編號,貨號\n1,A\n2,B", items="item_id\nA\nB\n2")
    assert lines(reading, "item") == ["A", "B"]


def test_orders_may_use_the_catalogues_other_id(read, lines):
    items = "id,貨號,title\n1,2,山\n2,3,海\n3,4,雲"
    assert lines(read("貨號\n2\n3", items=items), "item") == ["1", "2"]
    assert lines(read("item_id\n4\n3\n2\n4", items=items), "item") == ["3", "2", "1", "3"]


def test_orders_that_match_nothing_show_ids_from_both_sides(read):
    with pytest.raises(InputError, match="events name X1, X2; the catalogue has A, B"):
        read("item_id\nX1\nX2", items="item_id\nA\nB")


def test_a_date_and_a_time_of_day_in_two_columns(read, lines):
    assert lines(read("item_id,time,date\nA,13:10,2024/3/5"), "time") == ["2024-03-05 13:10"]


def test_a_parcels_weight_is_not_an_events_weight(read, lines):
    assert lines(read("item_id,Weight (kg)\nA,0.4"), "weight") == [1]
    assert lines(read("item_id,weight\nA,0.5"), "weight") == [0.5]


def test_a_column_called_type_holds_events_only_if_all_its_cells_do(read, lines):
    assert lines(read("item_id,type\nA,view\nB,buy"), "kind") == ["view", "purchase"]
    assert lines(read("item_id,type\nA,download\nB,paperback"), "kind") == ["purchase"] * 2


@pytest.mark.parametrize(
    "header",
    [
        "读者ID,图书ID,借书日期",
        "user_id:token,item_id:token,timestamp:float",
        "CUST_NO,PROD_CODE,TRANSACTION_DT",
        "id_user,goodsId,purchasedAt",
    ],
)
def test_headers_are_read_by_their_parts(header, read, lines):
    reading = read(f"{header},order_item_id\nM1,A,2024-03-05,77")
    assert lines(reading, "customer", "item", "time", "order") == [
        ("M1", "A", "2024-03-05 00:00", None)
    ]


def test_a_catalogues_headers_are_read_by_their_parts(read, column):
    reading = read(items="item_id,book_name,desc,Year Published,NTD_price\n1,山,雨季,1971,300")
    found = [column(reading, name)["1"] for name in ("title", "description", "published", "price")]
    assert found == ["山", "雨季", 365 * 86400, "300"]


def test_a_catalogue_left_with_no_text_says_so(read):
    assert "no text" in (note := read(items="item_id,甲\n1,山").report.notes[0]) and "甲" in note


def test_one_column_can_be_the_id_and_the_title(read, column):
    assert column(read(items="书名,作者\n山,林", map=["item_id=书名"]), "title") == {"山": "山"}


RATINGS = "11,501,5,1700000000\n12,502,2,1700000100\n13,503,3,1700000200"


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (RATINGS, {}),
        (RATINGS, {"map": ["item_id=2"]}),
        (RATINGS, {"columns": "customer_id,item_id,rating,time,quantity"}),
        ("11,501,order\n12,502,view", {}),
        ("1::Rain (2021)::Drama|Mystery", {}),
    ],
)
def test_a_file_with_no_header_is_called_so_and_its_cells_are_not_shown(text, settings, read):
    with pytest.raises(InputError, match=r"events.csv has no header.*--columns") as refusal:
        read(text, **settings)
    assert "501" not in str(refusal.value)


def test_columns_name_each_file_that_has_no_header(read, lines, column):
    reading = read(
        RATINGS.replace(",", "::"),
        "item_id,customer_id\n501,14",
        items='501::"Rain", a Story (2021)::Drama|Mystery\n502::Bread::Comedy',
        columns=["customer_id,item_id,rating,time", "item_id,title,category"],
    )
    assert lines(reading, "customer", "rating") == [
        ("11", 1),
        ("12", 0.4),
        ("13", 0.6),
        ("14", None),
    ]
    assert column(reading, "title")["501"] == '"Rain", a Story (2021)'
    skipping = read(RATINGS, columns=["customer_id", "item_id", "", ""])
    assert lines(skipping, "kind", "time") == [("purchase", None)] * 3


def test_a_few_rounded_ids_cost_only_their_rows(read):
    rows = "item_id,customer_id\n" + "".join(f"B{n},M{n}\n" for n in range(40))
    reading = read(f"{rows}9.78E+12,M1\nB1,1.2E+15", items=f"{rows}9.78E+12,")
    assert [file.samples for file in reading.report.files] == [
        {"id rounded by a spreadsheet": [42]},
        {"id rounded by a spreadsheet": [42, 43]},
    ]


def test_an_isbn_may_carry_its_binding_but_a_volume_is_another_item(read, lines):
    ids = ["9780306406157 (平裝)", "0306406152（精装）: NT$350", "9780306406157 (上)"]
    reading = read("\n".join(["item_id", *ids]), items="isbn\n9780306406157")
    assert lines(reading, "item") == ["9780306406157", "9780306406157", ids[2]]
