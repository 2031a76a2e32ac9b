import pytest

from tuijian.core.errors import InputError
from tuijian.ingest import read_dataset


def test_guests_orders_are_baskets_of_their_own(read):
    events = read("order_id,customer_id,item_id\n1,,A\n1,NULL,B\n2,guest,C\n2,,D").dataset.events
    assert events.shoppers(0)[0].tolist() == [0, 0, 1, 1]


def test_zero_is_an_ordinary_id_until_it_is_named_a_guest(read, lines):
    text = "customer_id,item_id\n0,A\nWALKIN1,B\nanonymous,C"
    assert lines(read(text), "customer") == ["0", "WALKIN1", None]
    assert lines(read(text, guest_ids=["0", "WALKIN1"]), "customer") == [None] * 3


@pytest.mark.parametrize("classes", [("new", "returning"), ("北區", "南區")])
def test_a_column_of_classes_is_no_identity(classes, read, lines):
    rows = [f"{classes[n % 2]},B{n % 9},{n}" for n in range(500)]
    reading = read("\n".join(["customer,item_id,order_id", *rows]))
    assert set(lines(reading, "customer")) == {None} and len(set(lines(reading, "order"))) == 500
    assert "does not tell customers apart" in reading.report.notes[0]
    with pytest.raises(InputError, match="no orders to use instead"):
        read("\n".join(["customer,item_id,x", *rows]))


def test_returns_stay_as_rows_and_cancelled_orders_go(read, lines, column):
    reading = read("""order_id,customer_id,item_id,quantity,status
        1,M1,A,1,paid
        2,M1,A,-1,refunded
        3,M1,B,2,partially_refunded
        4,M1,B,-1,
        5,M1,C,-1,
        6,M1,D,1,wc-cancelled
        7,M1,B,1,已退款
        7,M1,B,-1,已退款""")
    assert lines(reading, "item", "quantity") == [
        ("A", 1),
        ("A", -1),
        ("B", 2),
        ("B", -1),
        ("C", -1),
    ]
    assert reading.report.files[0].samples == {"cancelled": [7, 8, 9]}
    assert not column(reading, "available")["C"]


def test_a_return_that_names_only_its_order_finds_the_customer(read, lines):
    reading = read("order_id,customer_id,item_id\n1,M1,A", "order_id,item_id,event\n1,A,退貨")
    assert lines(reading, "customer", "quantity") == [("M1", 1), ("M1", -1)]


def test_a_librarys_returns_undo_nothing(read, lines):
    assert lines(read("讀者編號,登錄號,事件\n1,A,借出\n1,A,return"), "quantity") == [1]
    assert lines(read("reader_id,item_id,status\n1,A,returned"), "quantity") == [1]


HEADER = "order_id,customer_id,item_id,time,status\n"
MARCH = HEADER + "1,M1,A,2024-03-01,paid\n1,M1,A,2024-03-01,paid\n2,M1,B,2024-03-20,paid"
APRIL = HEADER + "2,M1,B,2024-03-20,cancelled\n3,M1,A,2024-04-02,paid"


@pytest.mark.parametrize("text", [MARCH, "customer_id,item_id\n1,A\n1,A\n2,B", "item_id\nA\nA\nB"])
def test_an_export_given_twice_counts_once_and_its_own_twins_add_up(text, read, content):
    once, twice = read(text), read(text, text)
    assert len(once.dataset.events) == 3 and content(once.dataset) == content(twice.dataset)
    assert twice.report.totals("events") == {
        "read": 6,
        "kept": 3,
        "dropped": {"also in another export": 3},
    }


@pytest.mark.parametrize("files", [(MARCH, APRIL), (APRIL, MARCH)])
def test_the_newest_status_wins_and_a_second_order_counts(files, read, lines):
    assert sorted(lines(read(*files), "order", "item")) == [("1", "A"), ("1", "A"), ("3", "A")]


def test_an_export_of_only_cancellations_wins_though_it_ends_early(read, lines):
    assert lines(read(MARCH, "order_id,item_id,status\n1,A,cancelled"), "item") == ["B"]


def test_a_newer_export_can_restore_an_order(read, lines):
    may = HEADER + "2,M1,B,2024-03-20,paid\n4,M2,C,2024-05-02,paid"
    assert lines(read(APRIL, may), "order") == ["3", "2", "4"]


def test_a_later_row_of_the_same_file_cancels_a_line(read, lines):
    assert lines(read(MARCH + "\n2,M1,B,2024-03-21,cancelled"), "item") == ["A", "A"]


def test_two_customers_on_two_days_do_not_share_an_order_by_its_number(read, lines):
    files = (f"order_id,customer_id,item_id,time\n1,M{n},A,2024-03-0{n}" for n in (1, 2))
    assert lines(read(*files), "customer") == ["M1", "M2"]


@pytest.mark.parametrize(
    ("ratings", "settings", "shares"),
    [
        ([1], {}, [0.2]),
        ([1, 5, 0], {}, [0.2, 1, None]),
        ([2, 9], {}, [0.2, 0.9]),
        ([0.3, 1], {}, [0.3, 1]),
        ([4, 11], {"rating_scale": 10}, [0.4]),
    ],
)
def test_ratings_are_shares_of_their_scale(ratings, settings, shares, read, lines):
    reading = read("\n".join(["item_id,rating", *(f"A,{r}" for r in ratings)]), **settings)
    assert lines(reading, "rating") == shares and set(lines(reading, "kind")) == {"rating"}


def test_kinds_of_event_in_either_language(read, lines):
    reading = read("item_id,event\nA,add_to_cart\nA,浏览\nA,\nA,Download\nA,logout")
    assert lines(reading, "kind") == ["cart", "view", "purchase", "download"]
    assert "logout" in reading.report.notes[0]


def test_every_row_is_kept_or_dropped_for_a_reason(read, lines):
    reading = read("""item_id,quantity,time
        A,2,2024-03-05
        ,1,2024-03-05
        B,0,2024-03-05

        C,#REF!,2024-03-05
        D,,soon
        Total,3,""")
    file_report = reading.report.files[0]
    assert (file_report.read, file_report.kept) == (6, 2)
    assert file_report.samples == {
        "no item id": [3],
        "quantity of 0": [4],
        "unreadable quantity": [6],
        "totals or footer": [8],
    }
    assert lines(reading, "item", "time") == [("A", "2024-03-05 00:00"), ("D", None)]
    assert "'soon' (rows 7)" in reading.report.notes[0]


def test_a_column_that_is_mostly_unreadable_is_refused(read):
    with pytest.raises(InputError, match=r"under time cannot be read as a date.*--map time="):
        read("item_id,time\nA,morning\nB,evening")


def test_what_the_files_settled_is_handed_on(read):
    with pytest.raises(InputError, match=r"events.csv: under time, .*--date-order"):
        read("item_id,time\nA,05/03/2024")
    settings = read("item_id,time,rating\nA,25/03/2024 10:00 +0800,8").settings
    assert (settings.date_order, settings.utc_offset, settings.rating_scale) == ("dmy", 8, 10)


def test_events_keep_the_order_of_their_rows(read, lines):
    assert lines(read("session_id,item_id\n2,C\n1,B\n2,A"), "item") == ["C", "B", "A"]


def test_bulk_is_pointed_out_and_kept(read):
    reading = read("order_id,customer_id,item_id\n" + "\n".join(f"1,S1,{n}" for n in range(5000)))
    assert len(reading.dataset.events) == 5000
    assert "1 order of over 2,000 lines" in reading.report.notes[0]
    assert "--guest-id" in reading.report.notes[1]


def test_the_online_retail_export(real_data):
    reading = read_dataset(events=real_data / "online-retail" / "export.csv.gz")
    totals, items = reading.report.totals("events"), reading.dataset.items
    assert (
        totals["read"] == 541_909 == len(reading.dataset.events) + sum(totals["dropped"].values())
    )
    assert reading.report.figures["guest_rows"] > 130_000
    assert items.column("title").filled[items.available].all()
    assert (items.ids.indices(["POST", "DOT", "M", "m", "C2", "D", "23444"]) < 0).all()
    assert items.title(items.ids.index("23099")) == "FRENCH CARRIAGE LANTERN"


def test_one_column_shows_the_decimal_mark_for_another(read, lines):
    assert lines(read("item_id;quantity;price\nA;1.200;3,5"), "quantity") == [1200]
    assert lines(read("item_id;quantity;price\nA;1.500;3.5"), "quantity") == [1.5]


def test_rows_under_merged_cells_belong_to_the_order_above(read, content):
    header = "訂單編號,日期,會員編號,商品編號,訂單狀態\n"
    first, second = "1,2024/3/1,M1,A,已完成\n", "2,2024/3/2,M2,A,已取消\n"
    merged = read(f"{header}{first},,,B,\n{second},,,C,")
    whole = read(header + first + first.replace("A", "B") + second + second.replace("A", "C"))
    assert content(merged.dataset) == content(whole.dataset)


def test_a_bare_row_joins_no_order_where_orders_repeat_their_ids(read, lines):
    reading = read("order_id,time,customer_id,item_id\n1,2024/3/1,M1,A\n1,2024/3/1,M1,B\n,,,C")
    assert lines(reading, "customer") == ["M1", "M1", None]


def test_a_tills_type_of_slip_marks_its_returns(read, lines):
    reading = read("單號,單據類型,會員編號,商品編號,數量\n1,銷貨,M1,A,2\n2,銷貨退回,M1,A,1")
    assert lines(reading, "quantity") == [2, -1]
