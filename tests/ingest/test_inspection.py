"""Columns that no header explains, judged by their values."""

import pytest

from tuijian.core.errors import InputError

DAYS = ["2024-03-01", "2024-03-02", "2024-03-03", "2024-03-04"]


def table(header, *columns, who=("M1", "M1", "M2", "M2")):
    rows = zip(who, "ABAC", *columns, strict=True)
    return "\n".join([f"customer_id,item_id,{header}", *(",".join(map(str, r)) for r in rows)])


def test_a_librarys_log_needs_no_options(read, lines):
    reading = read("""操作时间,操作类型,图书ID,读者ID
        2024-03-01 10:00:00,借,B1,R1
        2024-03-05 10:00:00,续借,B1,R1
        2024-03-09 10:00:00,还,B1,R1
        2024-03-10 09:00:00,借,B1,R2""")
    assert lines(reading, "customer", "time", "quantity") == [
        ("R1", "2024-03-01 10:00", 1),
        ("R2", "2024-03-10 09:00", 1),
    ]
    assert reading.report.figures["kinds"] == {"loan": 2, "return": 1, "renewal": 1}


def test_a_checkout_beside_a_checkin_is_a_loan_and_stays_one(read):
    reading = read(table("action", ["Checkout", "Check-in", "Checkout", "Checkout"]))
    assert reading.report.figures["kinds"] == {"loan": 3, "return": 1}
    later = read("item_id,action\nA,Checkout", event_codes=reading.settings.event_codes)
    assert later.report.figures["kinds"] == {"loan": 1}


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        [f"113/3/{day}" for day in range(1, 5)],
        [f"{day} Mar 2024" for day in range(1, 5)],
        [20240301 + day for day in range(4)],
        [45352.43055 + day for day in range(4)],
        [1709251200 + 86400 * day for day in range(4)],
    ],
)
def test_dates_under_any_header_are_used_and_the_summary_says_so(dates, read, lines):
    reading = read(table("甲", dates))
    assert [time[:10] for time in lines(reading, "time")] == DAYS
    assert "甲 holds dates, so it was read as time" in reading.report.notes[0]
    assert lines(read(table("甲", dates), map=["time="]), "time") == [None] * 4


@pytest.mark.parametrize(
    "header", ["生日", "入会日期", "DOB", "joindate", "member_since", "ref_no"]
)
def test_a_birthday_a_joining_date_or_an_id_is_never_the_time(header, read, lines):
    assert lines(read(table(header, range(20240301, 20240305))), "time") == [None] * 4
    assert lines(read(table(f"{header},乙", range(20200301, 20200305), DAYS)), "time")[0]


def test_a_date_that_stays_with_its_customer_is_not_the_time_in_later_files_either(read, lines):
    reading = read(table("甲", [DAYS[0], DAYS[0], DAYS[1], DAYS[1]]))
    assert lines(reading, "time") == [None] * 4 and "--map time=甲" in reading.report.notes[0]
    later = read("customer_id,item_id,甲\nM3,A,2024-01-01", inferred=reading.settings.inferred)
    assert lines(later, "time") == [None]
    born = table("甲", [f"198{n}-01-02" for n in range(4)], who=["M1", "M2", "M3", "M4"])
    assert lines(read(born), "time") == [None] * 4


def test_two_columns_of_dates_need_a_choice_unless_a_header_makes_it(read, lines):
    with pytest.raises(InputError, match=r'--map time=甲 or --map "time=乙 丙".*--map time=\.'):
        read(table("甲,乙 丙", DAYS, DAYS[::-1]))
    assert lines(read(table("还书日期,借书日期", DAYS[::-1], DAYS)), "time")[0].startswith(DAYS[0])


def test_a_time_of_day_joins_a_date_under_an_unknown_header(read, lines):
    assert lines(read(table("time,甲", ["13:10"] * 4, DAYS)), "time")[0] == "2024-03-01 13:10"


@pytest.mark.parametrize("header", ["甲", "type", "step"])
def test_known_actions_under_any_header_are_used(header, read, lines):
    reading = read(table(header, ["pv", "點擊", "add-to-cart", "buy"]))
    assert lines(reading, "kind") == ["view", "view", "cart", "purchase"]


@pytest.mark.parametrize(
    ("header", "cells", "column"),
    [
        ("甲", [1, 5, 3.5, 4], "rating"),
        ("score", [10, 85, 60, 100], "rating"),
        ("評價等級", ["好評", "差評", "好評", "中評"], "rating"),
        ("甲", ["★", "★★★★", "★★", "★★★★★"], "rating"),
        ("甲", [1, 1, 2, 4], "event"),
        ("type", ["V", "V", "C", "P"], "event"),
        ("is_buy", [0, 0, 1, 0], "event"),
        ("甲", ["view", "buy", "share", "view"], "event"),
    ],
)
def test_what_may_be_ratings_or_codes_stops_the_build(header, cells, column, read, lines):
    with pytest.raises(InputError, match=rf"--map {column}={header}.*add --map (\w+)=\.") as stop:
        read(table(header, cells))
    leave_out = str(stop.value).rpartition("--map ")[2].rstrip(".")
    assert lines(read(table(header, cells), map=[leave_out]), "kind") == ["purchase"] * 4
    if column == "rating":
        assert all(lines(read(table(header, cells), map=[f"rating={header}"]), "rating"))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("country", ["TW", "TW", "JP", "US"]),
        ("甲", ["現金", "信用卡", "現金", "轉帳"]),
        ("payment_type", [1, 2, 1, 3]),
        ("line_no", [1, 2, 1, 2]),
        ("rating_count", [1, 2, 5, 3]),
        ("event_id", [1, 2, 3, 4]),
        ("source", ["search", "click", "search", "search"]),
        ("order_id,甲", ["1,1", "1,2", "2,1", "2,3"]),
        ("order_id,甲", ["1,download"] * 4),
        ("order_id,event_name", ["1,春季書展", "1,春季書展", "2,週年慶", "2,週年慶"]),
    ],
)
def test_other_columns_stay_unread_without_fuss(header, cells, read, lines):
    reading = read(table(header, cells))
    assert lines(reading, "kind") == ["purchase"] * 4 and not reading.report.notes


def test_codes_are_refused_until_each_has_a_meaning(read, lines):
    log = table("behavior_type,time", [1, -1, "1.0", 4], [f"2024-03-06 0{n}" for n in range(4)])
    for codes in ([], ["4=purchase", "1=view"]):
        with pytest.raises(InputError, match=r"no known events: -1.*--event CODE=KIND"):
            read(log, event_codes=codes)
    assert lines(read(log, event_codes=["1=view", "-1=ignore", "4=購買"]), "kind", "time") == [
        ("view", "2024-03-06 00:00"),
        ("view", "2024-03-06 02:00"),
        ("purchase", "2024-03-06 03:00"),
    ]
    assert (
        lines(read(table("甲", [1, 1, 1, 4]), event_codes=["1=view", "4=buy"]), "kind")[0] == "view"
    )


def test_a_file_that_would_lose_most_rows_to_an_unknown_word_is_refused(read):
    with pytest.raises(InputError, match="no known events: Tender"):
        read(table("event", ["Tender", "Tender", "Tender", "Refund"]))


def test_one_message_names_all_that_is_missing_in_every_file(read):
    with pytest.raises(InputError) as refusal:
        read("甲,乙,丙\nM1,A,1\nM2,B,5", items="丁,戊\nA,山")
    message = str(refusal.value)
    for fact in ("items.csv", "title=HEADER", "item_id=HEADER", "customer_id=HEADER", "rating=丙"):
        assert fact in message
    assert "M1" not in message


def test_a_reviews_headline_is_no_title_but_a_products_is(read, lines, column):
    reviews = (
        "sku,rating_value,title,review,user_id\nP1,1,Broke,It tore.,1\nP2,5,Free shipping,Ok,2"
    )
    reading = read(reviews)
    assert lines(reading, "kind", "rating") == [("rating", 0.2), ("rating", 1)]
    assert column(reading, "title") == {"P1": "", "P2": ""}
    films = read(table("rating,title,review", [1, 2, 3, 4], ["山", "海", "山", "雲"], "wxyz"))
    assert column(films, "title")["A"] == "山"
