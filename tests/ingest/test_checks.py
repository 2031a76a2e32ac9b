"""The checks that stop a reading whose result cannot be right, and the options that cure them."""

import re

import pytest

from tuijian.core.errors import InputError
from tuijian.ingest import derive, read_changes, read_dataset


def rows(header, row, count):
    return "\n".join([header, *(row.format(n=n, few=n % 7) for n in range(count))])


def test_two_columns_whose_joined_header_looks_known_ask_about_id(read, lines):
    text = "id,Goods\n1,綠茶\n1,月餅\n2,綠茶\n2,花生糖"
    with pytest.raises(InputError, match=r"id repeats.*--map order_id=id"):
        read(text)
    assert len(read(text, map=["order_id=id"]).dataset.items.ids) == 3


def test_a_column_of_placeholders_gives_way_to_the_real_ids(read, lines):
    reading = read("order_id,dishes_id,dishes_name,bar_code\n1,51,粥,NA\n1,52,麵,NA\n2,53,餅,NA")
    assert lines(reading, "item") == ["51", "52", "53"]


CATALOGUE_FAULTS = {
    "blank prices": ("item_id,title,price\nA,山,cheap\nB,海,dear", "none of its cells", "price="),
    "one id": ("sku,name,ref\nX,山,1\nX,海,2\nX,雲,3", "X in every row", "item_id=ref"),
    "placeholder": ("sku,name,ref\nNA,山,1\nNA,海,2\nNA,雲,3\nA,雨,4", "the id NA", "item_id=ref"),
    "titles dropped": ("ref,name,sku\na,山,\na,,A-1\nb,海,B", "would be dropped", "item_id=ref"),
    "parents": ("sku,name,Parent SKU\nA1,山,A\nA2,山,A", "variant of", "parent=Parent SKU"),
}
EVENT_FAULTS = {
    "one item": (rows("customer_id,sku,ref", "M{n},X,R{few}", 100), "X in every", "item_id=ref"),
    "one customer": (rows("order_id,member,sku", "{n},0,A{few}", 100), "same in", "customer_id="),
    "one order": (rows("order_id,member,sku", "1,M{n},A{few}", 100), "same in", "order_id="),
    "line ids": (rows("member,item_id,ref", "M{few},{n},R{few}", 1000), "of lines", "item_id=ref"),
}


@pytest.mark.parametrize("fault", [*CATALOGUE_FAULTS, *EVENT_FAULTS])
def test_a_result_that_cannot_be_right_stops_until_its_option_is_given(fault, read):
    text, cause, cure = (CATALOGUE_FAULTS | EVENT_FAULTS)[fault]
    events, items = ([text], None) if fault in EVENT_FAULTS else ([], text)
    with pytest.raises(InputError, match=f'{cause}.*--map "?{cure.partition("=")[0]}='):
        read(*events, items=items)
    assert len(read(*events, items=items, map=[cure]).dataset.items.ids)


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [
        ("qty", "3", "0"),
        ("Qty On Hand", "3", "-1"),
        ("門市庫存", "3", "0"),
        ("totalInventory", "3", "0"),
        ("is_visible", "true", "false"),
        ("published", "TRUE", "FALSE"),
        ("is_hidden", "N", "Y"),
        ("Sold Out", "no", "yes"),
    ],
)
def test_an_unread_column_that_holds_an_item_back_prints_its_option(header, yes, no, read, column):
    text = f"item_id,title,{header}\nA,山,{yes}\nB,海,{no}"
    with pytest.raises(InputError, match="was not read") as stop:
        read(items=text)
    use, leave = re.findall(r'--map "?([^".]+)', str(stop.value))
    assert column(read(items=text, map=[use]), "available") == {"A": True, "B": False}
    assert column(read(items=text, map=[leave]), "available") == {"A": True, "B": True}


@pytest.mark.parametrize(
    "text",
    [
        "item_id,title,qty\nA,山,3\nB,海,1",
        "item_id,title,stock,reserved_qty,warehouse_qty\nA,山,3,0,0",
        "item_id,title,月銷數量,顯示順序,sync_status\nA,山,0,0,0",
        "item_id,title,ebook_available,isAudiobookAvailable,電子書上架\nA,山,false,no,否",
        "item_id,title,min_qty,庫存預警\nA,山,0,0",
        "item_id,title,status,qty\nA,山,active,3\nB,海,sold out,0",
        "item_id,title,parent_category\nA,山,書\nB,海,書",
        "item_id,title,price\nA,山,面議\nB,海,面議",
        "item_id,title\n0,山\n1,海\n2,雲",
    ],
)
def test_an_ordinary_catalogue_raises_no_alarm(text, read):
    assert read(items=text).dataset.items.available[0]


def test_items_that_sell_once_raise_no_alarm_beside_their_catalogue(read):
    reading = read(rows("member,item_id", "M{few},B{n}", 1000), items=rows("item_id", "B{n}", 1000))
    assert len(reading.dataset.events) == 1000


@pytest.mark.parametrize(
    ("table", "text"),
    [
        *(("items", text) for text, _, _ in CATALOGUE_FAULTS.values()),
        *(("events", text) for text, _, _ in EVENT_FAULTS.values()),
    ],
    ids=[*CATALOGUE_FAULTS, *EVENT_FAULTS],
)
def test_a_quiet_days_update_is_not_stopped(table, text, read, write):
    old = read("member,item_id\nM1,Z")
    new = derive(*read_changes(old.records, old.dataset.items, **{table: write("day.csv", text)}))
    assert new.report.files[0].kept


EMPTY_FILES = [b"", b"\xef\xbb\xbf\r\n", b"[]", b'{"refunds": []}', b"member,item_id\n"]


@pytest.mark.parametrize("content", EMPTY_FILES)
def test_an_empty_file_beside_other_events_is_noted(content, write, lines):
    empty, orders = write("refunds.json", content), write("orders.csv", "member,item_id\nM1,A")
    for files in [empty, orders], [orders, empty]:
        reading = read_dataset(events=files, customers=empty)
        assert lines(reading, "customer", "item") == [("M1", "A")]
        assert f"{empty}: it has no rows." in reading.report.notes
    with pytest.raises(InputError, match=r"refunds\.json has no rows"):
        read_dataset(events=empty)


@pytest.mark.parametrize("content", EMPTY_FILES)
@pytest.mark.parametrize("table", ["items", "events", "customers"])
def test_an_empty_file_does_not_stop_an_update(table, content, read, write, lines):
    old = read("member,item_id\nM1,A")
    new = derive(*read_changes(old.records, old.dataset.items, **{table: write("day", content)}))
    assert lines(new, "customer", "item") == [("M1", "A")]
