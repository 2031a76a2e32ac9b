from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tuijian.core.data.isbn import isbn_key
from tuijian.core.errors import InputError
from tuijian.ingest.cells.categorical import Categorical
from tuijian.ingest.cells.dates import read_dates
from tuijian.ingest.cells.identifiers import isbn_keys, read_ids, rounded
from tuijian.ingest.cells.numbers import read_numbers
from tuijian.ingest.cells.text import read_passage, read_title


def cells(*values):
    return pl.Series(values, dtype=pl.String)


def moments(*values, **settings):
    seconds = read_dates(cells(*values), **settings).seconds
    return [None if s is None else datetime(1970, 1, 1) + timedelta(seconds=s) for s in seconds]


def epoch(moment):
    return int(moment.replace(tzinfo=UTC).timestamp())


def half_day(t):
    return f"{'下午' if t.hour >= 12 else '上午'} {t:%I:%M:%S}"


SPELLINGS = {
    "iso": lambda t: f"{t:%Y-%m-%d %H:%M:%S}",
    "fraction": lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.250Z",
    "offset": lambda t: f"{t:%Y-%m-%d %H:%M:%S} +0800",
    "taiwan": lambda t: f"{t.year}/{t.month}/{t.day} {half_day(t)}",
    "roc": lambda t: f"{t.year - 1911:03}/{t:%m/%d %H:%M:%S}",
    "roc in a library": lambda t: f"民{t.year - 1911}.{t.month}.{t.day} {t:%H:%M:%S}",
    "roc words": lambda t: f"民國{t.year - 1911}年{t.month}月{t.day}日 {t:%H時%M分%S秒}",
    "compact": lambda t: f"{t:%Y%m%d%H%M%S}",
    "epoch": lambda t: str(epoch(t)),
    "milliseconds": lambda t: f"{epoch(t)}000",
    "serial": lambda t: f"{epoch(t) / 86400 + 25569:.8f}",
    "mail": lambda t: f"{t:%a, %d %b %Y %H:%M:%S} GMT",
    "english": lambda t: f"{t:%B} {t.day}, {t:%Y %I:%M:%S %p}",
    "day first": lambda t: f"{t:%d.%m.%Y %H:%M:%S}",
    "month first": lambda t: f"{t.month}/{t.day}/{t:%Y %H:%M:%S}",
}
TIMES = st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)).map(
    lambda moment: moment.replace(microsecond=0)
)


@given(st.sampled_from(sorted(SPELLINGS)), st.lists(TIMES, max_size=6))
def test_a_column_in_any_spelling_gives_back_its_times(spelling, times):
    times = [*times, datetime(2024, 3, 25, 0, 10)]
    assert moments(*map(SPELLINGS[spelling], times), None) == [*times, None]


@given(st.lists(TIMES, min_size=1, max_size=6))
def test_the_quick_path_for_iso_times_agrees_with_the_general_one(times):
    texts = [SPELLINGS["iso"](time) for time in times]
    assert moments(*texts) == moments(*texts, "-")[:-1] == times


@given(TIMES, st.lists(st.integers(-11 * 4, 13 * 4), min_size=1, max_size=5))
def test_one_instant_is_one_time_whatever_its_offset(time, quarters):
    zones = [timezone(timedelta(minutes=15 * quarter)) for quarter in quarters]
    texts = [time.replace(tzinfo=UTC).astimezone(zone).isoformat() for zone in zones]
    assert set(moments(*texts, utc_offset=8)) == {time + timedelta(hours=8)}


@given(st.lists(st.text("0123456789/-.: 年月日民國上午TZ+em²٣\n", max_size=22), max_size=6))
def test_any_text_is_a_time_a_blank_unreadable_or_refused_by_name(texts):
    try:
        dates = read_dates(cells(*texts))
    except InputError as error:
        assert "--date-order" in str(error)
    else:
        assert len(dates.seconds) == len(texts)
        assert not (dates.seconds.is_not_null() & dates.unreadable).any()


@pytest.mark.parametrize(
    "text",
    [
        "113/02/29",
        "1130229",
        "民國113年2月29日",
        "20240229",
        "29-Feb-2024",
        "２０２４年２月２９日(四)",
    ],
)
def test_the_leap_day_of_2024(text):
    assert moments(text) == [datetime(2024, 2, 29)]


def test_afternoon_and_the_hour_after_midnight():
    assert moments("2024/3/5 下午 01:10:00", "2024/3/5 上午 12:10:00", "2024/3/5 下午 12:10") == [
        datetime(2024, 3, 5, 13, 10),
        datetime(2024, 3, 5, 0, 10),
        datetime(2024, 3, 5, 12, 10),
    ]


def test_times_move_to_the_commonest_offset():
    texts = "2024-03-05T09:00:00+08:00", "2024-03-05T10:00:00+08:00", "2024-03-05T03:00:00Z"
    assert [moment.hour for moment in moments(*texts)] == [9, 10, 11]


def test_years_and_months_start_on_their_first_day():
    found = moments("2001", "2003-5", "2004年7月", "Mar 2005", "99/12/31", "0")
    days = [moment and moment.date() for moment in found]
    expected = (2001, 1, 1), (2003, 5, 1), (2004, 7, 1), (2005, 3, 1), (2010, 12, 31)
    assert days == [*(date(*day) for day in expected), None]


def test_one_date_settles_the_order_for_its_whole_column():
    assert moments("05/03/2024", "25/03/2024")[0] == datetime(2024, 3, 5)
    assert moments("05/03/2024", "03/25/2024")[0] == datetime(2024, 5, 3)
    assert moments("3/5/24", "3/25/24")[0] == datetime(2024, 3, 5)


@pytest.mark.parametrize("texts", [("05/03/2024", "06/03/2024"), ("25/03/2024", "03/26/2024")])
def test_an_open_order_is_refused_and_the_option_settles_it(texts):
    with pytest.raises(InputError, match=r"cannot be told apart.*--date-order dmy"):
        moments(*texts)
    assert moments(*texts, order="dmy")[0].month == 3


def test_a_day_that_does_not_exist_is_unreadable():
    dates = read_dates(cells("112/02/29", "113/02/29", "-", "2024-03-05 25:00"))
    assert dates.unreadable.to_list() == [True, False, False, True]


WIDE = str.maketrans("0123456789.-", "０１２３４５６７８９．－")
AMOUNTS = {
    "plain": lambda n: f"{n:.2f}",
    "exponent": lambda n: f"{n:.12e}",
    "grouped": lambda n: f"{n:,.2f}",
    "money": lambda n: f"NT$ {n:,.2f}",
    "yuan": lambda n: f"{n:.2f}元",
    "wide": lambda n: f"{n:.2f}".translate(WIDE),
    "european": lambda n: f"{n:,.2f}".translate(str.maketrans(",.", ".,")),
    "spaced": lambda n: f"{n:,.2f}".translate(str.maketrans(",.", "\xa0,")),
    "accounting": lambda n: f"({-n:,.2f})" if n < 0 else f"{n:,.2f}",
}


@given(st.sampled_from(sorted(AMOUNTS)), st.lists(st.integers(-(10**11), 10**11), max_size=6))
def test_a_column_in_any_spelling_gives_back_its_numbers(spelling, cents):
    numbers = [cent / 100 for cent in cents]
    found = read_numbers(cells(*map(AMOUNTS[spelling], numbers), "n/a")).to_list()
    assert found == [*numbers, None]


@pytest.mark.parametrize("text", ["#DIV/0!", "about 3", "3萬", "1-2", "inf", "1e99", "1,23,4"])
def test_what_is_no_number_is_not_guessed(text):
    assert read_numbers(cells("1.5", text)).is_nan().to_list() == [False, True]


def test_a_comma_before_three_digits_groups_thousands_unless_the_column_says_otherwise():
    assert read_numbers(cells("1,200", "35")).to_list() == [1200, 35]
    assert read_numbers(cells("1,200", "3,5")).to_list() == [1.2, 3.5]


IDS = st.from_regex(r"[A-D0-9][A-D0-9_-]{0,18}", fullmatch=True)
DRESSES = ["{}", " {}\t", '="{}"', "\ufeff{}\u3000"]


@given(st.lists(st.tuples(IDS, st.sampled_from(DRESSES)), max_size=6))
def test_an_id_survives_its_wrapping(pairs):
    found = read_ids(cells(*(dress.format(id_) for id_, dress in pairs)))
    assert found.to_list() == [id_ for id_, _ in pairs]


@given(st.lists(st.integers(0, 2**53), max_size=6), st.sampled_from(["{}.0", "'{}", "{:,}"]))
def test_whole_numbers_lose_what_a_spreadsheet_added(numbers, dress):
    assert read_ids(cells(*map(dress.format, numbers))).to_list() == list(map(str, numbers))


def test_decimal_ids_stay_as_they_are():
    assert read_ids(cells("1.0", "1.1", "1.10")).to_list() == ["1.0", "1.1", "1.10"]


def test_only_an_id_that_lost_digits_counts_as_rounded():
    ids = read_ids(cells("9.78E+12", "9,78957e+12", "9.789573317241E+12", "12E345", "1E5"))
    assert rounded(ids).to_list() == [True, True, False, False, False]
    assert ids[2] == "9789573317241"


@given(st.integers(10**6, 10**9 - 1))
def test_the_spellings_of_an_isbn_share_a_key_and_a_wrong_check_digit_does_not(number):
    stem = f"{number:09}"
    check = sum((place + 1) * int(digit) for place, digit in enumerate(stem)) % 11
    ten = stem + "0123456789X"[check]
    weighed = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate("978" + stem))
    thirteen = f"978{stem}{-weighed % 10}"
    wrong = stem + str((check + 1) % 10 if check < 10 else 0)
    spellings = ten.lower(), ten.lstrip("0"), f"{ten[:3]}-{ten[3:]}", f"978-{thirteen[3:]}"
    assert isbn_keys(cells(*spellings, wrong)).to_list() == [thirteen] * 4 + [wrong]


def test_html_leaves_a_description_and_other_angle_brackets_stay():
    found = read_passage(
        cells(
            '<div id="a"><p>機器<b>學習</b></p><p>R&amp;D<br>入門</p><script>x()</script>',
            "<三體>與 vector<int>，a < b",
            "<p></p>",
        )
    )
    assert found.to_list() == ["機器學習\nR&D\n入門", "<三體>與 vector<int>，a < b", None]


def test_a_title_loses_offers_and_nothing_else():
    titles = "【限時免運】【79折】海邊的燈塔", "=1+1", "<script>", "【套書】山", "……", "【現貨】"
    assert read_title(cells(*titles)).to_list() == ["海邊的燈塔", *titles[1:]]


@given(st.lists(st.tuples(st.none() | st.text("ab書𠀀", max_size=7), st.integers(1, 3))))
def test_coding_a_column_equals_sorting_its_set(runs):
    values = [value for value, length in runs for _ in range(length)]
    coded = Categorical.of(cells(*values)).sorted()
    assert coded.values.to_list() == sorted(set(values) - {None})
    assert coded.cells.to_list() == values


@given(st.lists(st.sampled_from(["a", "b", "a\0", "甲"]), min_size=1))
def test_values_are_numbered_in_order_of_appearance(values):
    distinct, coded = list(dict.fromkeys(values)), Categorical.of(cells(*values))
    assert coded.values.to_list() == distinct
    assert coded.codes.to_list() == [distinct.index(value) for value in values]


@pytest.mark.parametrize(("distinct", "run"), [(3, 1), (5000, 1), (10**9, 1), (5000, 3)])
def test_dictionary_encoding_agrees_with_a_dict(distinct, run):
    numbers = np.random.default_rng(0).integers(0, distinct, 20_000).repeat(run)
    cells = [f"id {n}" if n % 7 else None for n in numbers.tolist()]
    coded = Categorical.of(pl.Series(cells))
    assert coded.values.to_list() == [cell for cell in dict.fromkeys(cells) if cell]
    assert coded.cells.to_list() == cells


def test_a_column_of_numbers_gets_the_isbn_keys_of_single_ids():
    ids = [
        f"{n * 7_919**power}"[:size]
        for n in range(1, 60)
        for power in (2, 3)
        for size in (7, 10, 13)
    ]
    ids += ["0306406152", "080442957X", "9780306406157", "+306406152"]
    assert isbn_keys(pl.Series(ids)).to_list() == list(map(isbn_key, ids))
