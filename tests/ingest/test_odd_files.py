"""Files that are not quite what their names say, or that hold more than they seem to."""

import json
import zipfile

import polars as pl
import pytest
import xlsxwriter

from tuijian.core.errors import InputError
from tuijian.ingest import IngestSettings, read_dataset
from tuijian.ingest.sources import limits

BOOKS = "item_id|title|author\n1|海邊的麵包店|約翰‧林\n2|星空觀測手冊|白一川\n3|退休的刑警|方小"


@pytest.mark.parametrize(
    ("encoding", "rare"), [("cp950", b"\xfa\x40"), ("cp950", b"\x83|"), ("utf-8", b"\xe5\x96")]
)
def test_a_character_outside_the_encoding_is_refused_with_its_line(encoding, rare, write):
    path = write("items.csv", BOOKS.encode(encoding) + rare + b"\n")
    with pytest.raises(InputError, match=r"at line 4.*--encoding"):
        read_dataset(path, settings=IngestSettings(encoding=encoding))


def test_hong_kongs_big5_is_read_once_it_is_named(write, column):
    path = write("items.csv", "item_id,title\n1,海邊的麵包店與星空觀測手冊\n2,方小喆", "big5hkscs")
    with pytest.raises(InputError, match=r"--encoding.*big5hkscs"):
        read_dataset(path)
    reading = read_dataset(path, settings=IngestSettings(encoding="big5hkscs"))
    assert column(reading, "title")["2"] == "方小喆"


def test_damaged_chinese_does_not_pass_for_western_text(write, column):
    western = write("western.csv", "item_id,title\n1,Children’s Années £5", "cp1252")
    assert column(read_dataset(western), "title") == {"1": "Children’s Années £5"}
    with pytest.raises(InputError, match="--encoding"):
        read_dataset(write("items.csv", BOOKS.encode("cp950") + b"\xff\n"))
    with pytest.raises(InputError, match="--encoding"):
        read_dataset(write("items.csv", BOOKS.encode() + b"\xe5\x96\n"))


def test_quotes_behind_a_backslash(read, column):
    reading = read(items='item_id,title\nA,"黑膠 12\\" 唱片"\nB,山\nC,"7\\""\nD,海')
    assert column(reading, "title") == {"A": '黑膠 12" 唱片', "B": "山", "C": '7"', "D": "海"}
    assert column(read(items='item_id,title\nA,"C:\\"\nB,"山"'), "title") == {
        "A": "C:\\",
        "B": "山",
    }


def test_stray_quotes_never_join_rows(read):
    with pytest.raises(InputError, match="row 2 has a quotation mark"):
        read(items='item_id,title\nA,"12" 唱片"\nB,山\nC,"7" 唱片"\nD,海')


def test_a_web_page_called_a_workbook(write, lines):
    page = """<html><body><table><tr><td>三月</td></tr></table><table>
        <tr><th>订单编号</th><th colspan="2">商品ID</th><th>数量</th></tr>
        <tr><td rowspan="2">1</td><td><b>A</b></td><td></td><td>1</td></tr>
        <tr><td>B&amp;C</td><td></td><td>2</td></tr></table></body></html>"""
    reading = read_dataset(events=write("orders.xls", page))
    assert lines(reading, "order", "item", "quantity") == [("1", "A", 1), ("1", "B&C", 2)]
    with pytest.raises(InputError, match="is a web page"):
        read_dataset(write("items.xls", "<!DOCTYPE html><p>Please log in</p>"))


@pytest.mark.parametrize("as_array", [False, True])
def test_a_key_of_json_may_hold_any_type(as_array, write, column):
    records = [
        *({"id": n, "extra": 1} for n in range(10, 200)),
        {"id": 1, "tags": ["山\n", 7], "extra": {"a": 1}},
        {"id": "B", "tags": "[海]", "title": "雲", "extra": [[1]]},
        {"id": 3, "tags": [], "title": {"en": "x"}},
    ]
    text = json.dumps(records) if as_array else "\n".join(map(json.dumps, records))
    reading = read_dataset(write("items.jsonl", text))
    found = [column(reading, name)[id_] for name in ("keywords", "title") for id_ in "1B3"]
    assert found == ["山|7", "[海]", "", "", "雲", "x"]


def test_one_of_excels_newer_errors_is_a_blank(tmp_path, column):
    with xlsxwriter.Workbook(tmp_path / "old.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["item_id", "A"])
        sheet.write(0, 1, "title")
        sheet.write_formula(1, 1, "=1", None, "#N/A")
    path = tmp_path / "new.xlsx"
    with zipfile.ZipFile(tmp_path / "old.xlsx") as old, zipfile.ZipFile(path, "w") as new:
        for part in old.namelist():
            new.writestr(part, old.read(part).replace(b"#N/A", b"#SPILL!"))
    assert column(read_dataset(path), "title") == {"A": ""}


def test_keys_of_json_are_counted_before_columns_are_made(write):
    text = "\n".join(json.dumps({"item_id": n, f"key{n}": 1}) for n in range(2000))
    with pytest.raises(InputError, match="limit of 1,000 columns"):
        read_dataset(write("items.jsonl", text))


@pytest.mark.parametrize(
    "titles",
    [["山" * 100] * 1000, [[f"{'山' * 100}"]] * 1000, [f"{n}{'山' * 100}" for n in range(1000)]],
    ids=["repeated", "in lists", "compressed"],
)
def test_parquet_is_measured_by_the_text_that_it_stands_for(titles, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    pl.DataFrame({"item_id": "A", "title": titles}).write_parquet(
        path := tmp_path / "items.parquet"
    )
    assert path.stat().st_size < 10_000
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_dataset(path)


@pytest.mark.parametrize("header", ["订单号,商品编号,数量", "客户ID,商品ID,购买数量"])
@pytest.mark.parametrize("status", ["", "已完成", "已付款"])
def test_gb_is_detected_from_a_header_above_many_numbers(write, header, status):
    rows = "".join(f"{n},{n % 9},1,{status}\n" for n in range(500))
    path = write("orders.csv", f"{header},{status and '备注'}\n{rows}", "gb18030")
    assert read_dataset(events=path).report.files[0].encoding == "gb18030"


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("ノルウェイの森", "euc_jp"), ("채식주의자", "cp949"), ("Преступление", "cp1251")],
)
def test_a_tiny_file_in_another_language_is_not_read_as_chinese(title, encoding, write):
    with pytest.raises(InputError, match="--encoding"):
        read_dataset(write("items.csv", f"item_id,title\n1,{title}", encoding))


def test_big5_that_the_detector_cannot_decode_is_not_read_as_gb(write):
    with pytest.raises(InputError, match="--encoding"):
        read_dataset(write("items.csv", f"{BOOKS}€", "cp950"))


@pytest.mark.parametrize("encoding", ["cp950", "gb18030", "utf-8"])
def test_chinese_is_detected_after_much_english(encoding, write, column):
    english = "".join(f"{n},Tea,{'A mild green tea. ' * 200}\n" for n in range(50))
    text = f"item_id,title,description\n{english}A,海邊的麵包店與星空觀測手冊,\n"
    assert column(read_dataset(write("items.csv", text, encoding)), "title")["A"][:2] == "海邊"
