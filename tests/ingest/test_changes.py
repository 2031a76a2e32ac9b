import pytest

from tuijian.ingest import IngestSettings, derive, read_changes, read_dataset

ITEMS = """item_id,SKU,title,author,available
    mug,MUG-R,Mug,Hill,1
    mug,MUG-B,,,1
    9780306406157,BOOK,海,林小雨,1"""
HEADER = "order_id,customer_id,item_id,time,status\n"
MARCH = HEADER + "1,M1,MUG-R,2024-03-01,paid\n1,M1,BOOK,2024-03-01,paid\n2,,gone,2024-03-20,paid"
APRIL = HEADER + "1,M1,0-306-40615-2,2024-03-01,cancelled\n3,M0,MUG-B,2024-04-02,paid"
CUSTOMERS = "customer_id,gender\nM1,F\nM5,M"


@pytest.fixture
def change(write):
    def change(reading, *events, items=None):
        files = [write(f"new{n}.csv", text) for n, text in enumerate(events)]
        records, catalogue = reading.records.saved().opened(), reading.dataset.items
        items = items and write("new.csv", items)
        return derive(*read_changes(records, catalogue, items, files, None, reading.settings))

    return change


@pytest.fixture
def stored(read):
    return read(MARCH, items=ITEMS, customers=CUSTOMERS)


def test_new_events_give_what_a_fresh_reading_gives(stored, change, read, content, lines):
    changed = change(stored, APRIL)
    assert lines(changed, "order", "item") == [("1", "mug"), ("2", "gone"), ("3", "mug")]
    fresh = read(MARCH, APRIL, items=ITEMS, customers=CUSTOMERS)
    assert content(changed.dataset) == content(fresh.dataset)
    assert changed.report.totals("events") == {"read": 2, "kept": 1, "dropped": {"cancelled": 1}}


def test_files_that_were_read_before_change_nothing(stored, change, content):
    again = change(stored, MARCH, items=ITEMS)
    assert content(again.dataset) == content(stored.dataset) == content(change(stored).dataset)
    assert again.report.totals("events")["kept"] == 0


def test_a_partial_table_changes_only_its_cells(stored, change, column):
    changed = change(stored, items="item_id,available,title\n306406152,0,\nnew,,雲\ngone,,Back")
    book = "9780306406157"
    assert column(changed, "available") == {book: False, "gone": True, "mug": True, "new": True}
    assert column(changed, "title") == {book: "海", "gone": "Back", "mug": "Mug", "new": "雲"}
    assert column(changed, "author")[book] == "林小雨"
    assert not column(change(changed, items=f"item_id,price\n{book},9"), "available")[book]


def test_a_product_is_sold_out_only_when_all_its_variants_are(stored, change, column):
    assert column(change(stored, items="SKU,stock\nMUG-R,0"), "available")["mug"]
    assert not column(change(stored, items="SKU,stock\nMUG-R,0\nMUG-B,0"), "available")["mug"]


def test_a_shop_without_a_catalogue_goes_on_offering_what_it_sells(read, change, column):
    stored = read("order_id,item_id,title\n1,A1,Pen\n1,a1,Pen\n1,B,Ink")
    changed = change(
        change(stored, items="item_id,available\nB,0"), "order_id,item_id\n2,a1\n2,B\n2,C"
    )
    assert column(changed, "available") == {"A1": True, "B": False, "C": True}
    assert column(changed, "title") == {"A1": "Pen", "B": "Ink", "C": ""}


def test_a_days_file_is_read_as_the_first_files_were(read, change, lines):
    stored = read("customer_id,item_id,time,rating\n1,A,25/03/2024,9")
    changed = change(stored, "customer_id,item_id,time,rating\n2,A,01/04/2024,4", HEADER)
    assert lines(changed, "time", "rating") == [
        ("2024-03-25 00:00", 0.9),
        ("2024-04-01 00:00", 0.4),
    ]


def test_a_ready_catalogue_reads_events_as_its_file_does(read, write, content):
    catalogue = read(items=ITEMS).dataset.items
    from_catalogue = read_dataset(catalogue, write("march.csv", MARCH))
    assert content(from_catalogue.dataset) == content(read(MARCH, items=ITEMS).dataset)


def test_an_excluded_item_of_a_ready_catalogue_is_not_offered(stored, column):
    reading = read_dataset(stored.dataset.items, settings=IngestSettings(exclude=["Mug"]))
    assert "mug" not in column(reading, "available")


def test_a_stock_file_whose_ids_lost_their_zeros_is_pointed_out(read, change):
    stored = read(items="item_id,title\n002,山\n100,海")
    notes = change(stored, items="item_id,stock\n2,0\n100,0").report.notes
    assert "1 item that the catalogue lacks (2)" in notes[-1]
