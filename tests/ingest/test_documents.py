import gzip
import io

import pytest

from tuijian.core.errors import InputError
from tuijian.ingest import read_dataset, read_documents, read_list

TEXT = "海邊的燈塔，照著遠方的船。\r\n\r\n山中的四季，各有不同的顏色。\r\n\r\n"


@pytest.mark.parametrize(
    "data",
    [TEXT.encode("utf-8-sig"), TEXT.encode("cp950"), gzip.compress(TEXT.encode("utf-16"), mtime=0)],
)
def test_ids_are_line_numbers_with_blank_lines_counted(data, write):
    documents = read_documents([write("a.txt", data)])
    assert documents.ids == ["1", "2", "3"] and documents.texts == TEXT.split("\r\n")[:3]
    assert list(documents.catalogue.columns["description"]) == documents.texts


def test_standard_input_as_lines_or_as_a_table(monkeypatch):
    for columns, texts in (([], ["a,b", "1,山"]), (["b"], ["山"])):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("a,b\n1,山".encode())))
        assert read_documents(["-"], columns).texts == texts


def test_a_folder_is_read_in_order_and_ids_name_the_file(write, tmp_path):
    for name, text in {"b.txt": "海", "a.txt": "山\n雲", ".hidden.txt": "x", "c.png": "x"}.items():
        write(f"notes/{name}", text)
    documents = read_documents([tmp_path / "notes"])
    assert documents.texts == ["山", "雲", "海"]
    assert [id_[-7:] for id_ in documents.ids] == ["a.txt:1", "a.txt:2", "b.txt:1"]


def test_an_items_table_gives_the_catalogue_that_a_build_reads(write, content):
    path = write("items.csv", "貨號,書名,簡介,定價\nB,海,<p>燈塔</p>,9\nA,山,,8\nP,運費,,1")
    documents = read_documents([path])
    assert (documents.ids, documents.texts) == (["B", "A"], ["海\n燈塔", "山"])
    assert content(documents.catalogue) == content(read_dataset(path).dataset.items)


def test_named_columns_need_no_id_and_no_usual_name(write):
    path = write("posts.csv", "書名,心得,x\n山,好看,1\n海,,2")
    documents = read_documents([path], ["心得", "title"])
    assert (documents.ids, documents.texts) == (["2", "3"], ["好看\n山", "海"])
    assert documents.columns == ("心得", "title")
    with pytest.raises(InputError, match=r"--column 評語 names no column.*書名, 心得, x"):
        read_documents([path], ["評語"])
    with pytest.raises(InputError, match="Name the text with --column"):
        read_documents([write("other.csv", "甲,乙\n1,2")])


def test_an_empty_file_holds_no_documents(write):
    assert read_documents([write("a.txt", b"")]).ids == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ids.txt", "007\n\n A 1 \n42.0"),
        ("ids.txt", "item_id\n007\nA 1\n42"),
        ("ids.csv", '="007"\n"A 1"\n42'),
        ("ids.csv", "書名,貨號\n山,007\n海,A 1\n雲,42"),
    ],
)
def test_a_list_with_or_without_a_header(name, text, write):
    assert read_list(write(name, text, "utf-8-sig")) == ["007", "A 1", "42"]


def test_lists_of_words_empty_lists_and_lists_that_are_unclear(write, workbook):
    assert read_list(write("stop.txt", "C++\nnull\n機器學習 3 n")) == [
        "C++",
        "null",
        "機器學習 3 n",
    ]
    assert read_list(workbook(ids=[[9780306406157], ["A"]])) == ["9780306406157", "A"]
    assert read_list(write("none.txt", b"")) == read_list(write("none.csv", b"")) == []
    with pytest.raises(InputError, match="several columns"):
        read_list(write("ids.csv", "a,b\n1,2"))
    with pytest.raises(InputError, match="rounded"):
        read_list(write("ids.txt", "9.78E+12"))
