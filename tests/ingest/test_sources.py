import gzip
import io
import zipfile
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from tuijian.core.errors import InputError
from tuijian.ingest import IngestSettings, read_dataset
from tuijian.ingest.sources import limits

ROWS = [
    ["貨號", "書名", "作者", "出版社", "定價"],
    ["007", "資料庫入門, 第二版", "許功蓋", "碁峰", "1200"],
    ["7", "海邊的燈塔與其他故事", "林小雨", "遠山出版", "350"],
]
CSV = """\
貨號,書名,作者,出版社,定價
007,"資料庫入門, 第二版",許功蓋,碁峰,1200
7,海邊的燈塔與其他故事,林小雨,遠山出版,350
"""
FRAME = pl.DataFrame(ROWS[1:], ROWS[0], orient="row")


def parquet():
    FRAME.write_parquet(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    **{name: CSV.encode(name) for name in ("utf-8-sig", "utf-16", "cp950", "gb18030")},
    "title above": f"三月書目\n匯出日期,2024/3/5\n\n{CSV}".encode(),
    "empty rows": CSV.replace("\n", "\n\n,,,,\n  \n").encode(),
    "windows": CSV.replace("\n", "\r\n").encode(),
    "old mac": CSV.replace("\n", "\r").encode(),
    "tabs": FRAME.write_csv(separator="\t").encode(),
    "semicolons": f"sep=;\n{FRAME.write_csv(separator=';')}".encode(),
    "bars": FRAME.write_csv(separator="|", quote_style="always").encode(),
    "spaces": CSV.replace(", ", "\0").replace(",", ", ").replace("\0", ", ").encode(),
    "totals": f"{CSV}合計,,,,1550\n".encode(),
    "footer": f"{CSV}共 2 筆\n匯出時間：2024/3/5\n".encode(),
    "pasted twice": (CSV + CSV).encode(),
    "simplified headers": CSV.replace("貨號,書名", " 货号 ,书名（必填）").encode(),
    "gzip": gzip.compress(CSV.encode()),
    "json lines": FRAME.write_ndjson().encode(),
    "parquet": parquet(),
}


@pytest.fixture
def expected(content):
    return content(read_dataset(FRAME).dataset)


def test_the_plain_table(column):
    reading = read_dataset(FRAME)
    assert column(reading, "author") == {"007": "許功蓋", "7": "林小雨"}
    assert column(reading, "price") == {"007": "1200", "7": "350"}
    assert reading.dataset.items.attributes == ("author", "publisher", "price")


@pytest.mark.parametrize("form", SAVED)
def test_one_table_however_it_was_saved(form, write, content, expected):
    assert content(read_dataset(write("items.csv", SAVED[form])).dataset) == expected


def test_the_same_table_in_a_workbook_or_in_pandas(workbook, content, expected):
    path = workbook(說明=[["請勿修改"]], 書目=[["三月書目"], [], *ROWS])
    assert content(read_dataset(path).dataset) == expected
    indexed = pd.DataFrame(ROWS[1:], columns=ROWS[0]).set_index("貨號")
    assert content(read_dataset(indexed).dataset) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp950", "gb18030", "utf-16"])
@pytest.mark.parametrize("length", [600, 1_965, 70_000])
def test_long_english_cells_do_not_hide_the_encoding(write, encoding, length):
    titles = ["山中的生活", "我的第一本日文", "世界文化史", "小王子", "日本近代文化"]
    rows = [f"{n},{'x' * length},{title}" for n, title in enumerate(titles)]
    path = write("items.csv", "\n".join(["item_id,description,title", *rows]), encoding)
    assert list(read_dataset(path).dataset.items.column("title")) == titles


@pytest.mark.parametrize("title", ["Charlotte’s Web", "Pokémon Guide", "Gift card £5"])
def test_one_western_character_needs_no_option(write, title):
    rows = ["item_id,title", *(f"E{n},English book {n}" for n in range(50)), f"F,{title}"]
    items = read_dataset(write("items.csv", "\n".join(rows), "cp1252")).dataset.items
    assert items.title(50) == title


def test_the_encoding_is_named_and_can_be_given(write):
    path = write("items.csv", SAVED["cp950"])
    assert read_dataset(path).report.files[0].encoding == "cp950"
    latin = write("latin.csv", "item_id,title\n1,Café £5", "cp1252")
    items = read_dataset(latin, settings=IngestSettings(encoding="cp1252")).dataset.items
    assert items.title(0) == "Café £5"
    with pytest.raises(InputError, match="is not in utf-8"):
        read_dataset(path, settings=IngestSettings(encoding="utf-8"))


def test_a_late_word_in_an_excel_column_and_isbns_stored_as_numbers(workbook, lines):
    rows = [[9789570000009, None, datetime(2024, 3, 5, 13, 10)]] * 2000
    path = workbook(orders=[["ISBN", "會員編號", "日期"], *rows, [9789570000016, "M7", None]])
    found = lines(read_dataset(events=path), "item", "customer", "time")
    assert found[0] == ("9789570000009", None, "2024-03-05 13:10")
    assert found[-1] == ("9789570000016", "M7", None)


def test_excel_keeps_17_digits_as_text_and_not_as_a_number(workbook, lines):
    path = workbook(orders=[["item_id", "order_id"], ["A", "20240305000000017"]])
    assert lines(read_dataset(events=path), "order") == ["20240305000000017"]
    with pytest.raises(InputError, match="rounded"):
        read_dataset(events=workbook(orders=[["item_id", "order_id"], ["A", 20240305000000017]]))


def test_sheets_that_fit_equally_must_be_named(workbook, lines):
    path = workbook(March=[["item_id"], ["A"]], April=[["item_id"], ["B"]])
    with pytest.raises(InputError, match=r"March, April fit equally well.*book.xlsx#March"):
        read_dataset(events=path)
    assert lines(read_dataset(events=[f"{path}#March", f"{path}#April"]), "item") == ["A", "B"]


def test_an_encrypted_workbook_is_called_so(write):
    data = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99) + "EncryptedPackage".encode("utf-16-le")
    with pytest.raises(InputError, match="encrypted with a password"):
        read_dataset(events=write("orders.xlsx", data))


@pytest.mark.parametrize("make", [pl.DataFrame, pd.DataFrame])
def test_typed_frames_read_as_their_files_would(make, lines):
    frame = make(
        {
            "item_id": [9789570000009, 42],
            "customer_id": [17850.0, float("nan")],
            "time": [datetime(2024, 3, 5, 13, 10), None],
            "quantity": [2.5, None],
            "extra": [{"a": 1}, {"a": 2}],
        }
    )
    assert lines(read_dataset(events=frame), "item", "customer", "time", "quantity") == [
        ("9789570000009", "17850", "2024-03-05 13:10", 2.5),
        ("42", None, None, 1),
    ]


def test_lists_and_mixed_types_in_a_frame(column):
    frame = pd.DataFrame({"item_id": [1, "B"], "keywords": [["海", "燈塔"], None]})
    assert column(read_dataset(frame), "keywords") == {"1": "海|燈塔", "B": ""}


def test_a_quotation_mark_inside_a_cell_is_text(read, column):
    reading = read(items='item_id,title\nA,12" ruler\nB,pen\nC,8" pan')
    assert column(reading, "title") == {"A": '12" ruler', "B": "pen", "C": '8" pan'}


def test_a_row_whose_cells_have_shifted_is_dropped_by_number(read):
    file_report = read(items="item_id,title,price\nA,pen,1\nB,pen, blue,2\nC,ink,3").report.files[0]
    assert file_report.samples == {"more cells than the header": [3]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n,,\r\n", "is empty"),
        (b"item_id,title\n", "no rows"),
        (b'item_id,title\nA,pen\nB,"never closed\nC,ink\n', "row 3 has a quotation mark"),
        (gzip.compress(CSV.encode())[:-9], "damaged gzip"),
        (b"PK\x03\x04 and no more", "not an Excel file"),
        ("item_id\nA\n".encode("utf-16-le"), "--encoding"),
        (b"PAR1 and no more", "damaged"),
        (b'{"item_id": "A"}\n{"item_id"', "damaged"),
        (b"\x89PNG\xff\xff\xff\x80\x80\xd8\x00\xd8\x00", "--encoding"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(data, cause, write):
    with pytest.raises(InputError, match=f"items.csv.*{cause}"):
        read_dataset(write("items.csv", data))


def test_a_missing_file_a_folder_and_no_table_at_all(tmp_path):
    for source, cause in (
        (tmp_path / "x.csv", "not exist"),
        (tmp_path, "cannot be read"),
        (3, "int"),
    ):
        with pytest.raises(InputError, match=cause):
            read_dataset(source)
    with pytest.raises(InputError, match="nothing to read"):
        read_dataset()


def test_a_cell_may_reach_its_limit_and_not_pass_it(write):
    def table(length):
        return write("items.csv", f"item_id,description\nA,x\nB,{'書' * length}".encode())

    assert len(read_dataset(table(1_000_000)).dataset.items.column("description")[1]) == 1_000_000
    with pytest.raises(InputError, match="row 3 holds a cell longer than the limit of 1,000,000"):
        read_dataset(table(1_000_001))


def test_too_many_columns(write):
    with pytest.raises(InputError, match="more than the limit of 1,000 columns"):
        read_dataset(write("items.csv", "item_id" + ",x" * 1000 + "\nA"))


def test_packed_files_are_measured_before_they_are_unpacked(write, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    rows = b"item_id\n" + b"A\n" * 5000
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", rows)
    for data in (gzip.compress(rows), file.getvalue()):
        with pytest.raises(InputError, match="unpacks to more than the limit"):
            read_dataset(write("items", data))


@pytest.mark.parametrize(
    ("cell", "cause"), [("XFD2", "limit of 1,000 columns"), ("ZZ1000000", "stray")]
)
def test_a_far_cell_is_refused_before_memory_is_set_aside_for_it(cell, cause, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "item_id")
        sheet.write(cell, "x")
    with pytest.raises(InputError, match=cause):
        read_dataset(tmp_path / "far.xlsx")
