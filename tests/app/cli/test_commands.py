"""`build`, `recommend`, `similar` and `info` on the command line, and users' mistakes with them."""

import csv
import io
import json

import pytest

ITEMS = "item_id,title,keywords\nA,=1+1,茶道\nB,[bold]\x1b[2J茶席,茶道\nC,棒球,運動\n"
ORDERS = "customer_id,item_id\nx,A\ny,A\ny,C\n"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "items.csv").write_text(ITEMS, "utf-8")
    (tmp_path / "orders.csv").write_text(ORDERS, "utf-8")
    return tmp_path


@pytest.fixture
def model(files, command):
    assert command("build", "--items", "items.csv", "--events", "orders.csv", "--out", "m")[0] == 0
    return files / "m"


def test_json_has_the_fixed_keys(model, command):
    hits = json.loads(command("recommend", model, "--customer", "x", "--format", "json")[1])
    assert sorted(hit["item_id"] for hit in hits) == ["B", "C"]
    assert list(hits[0]) == [
        "item_id",
        "title",
        "score",
        "reason",
        "fallback",
        "reason_kind",
        "reason_items",
        "reason_words",
    ]


def test_titles_stay_text_in_a_spreadsheet_and_in_a_terminal(model, command):
    rows = csv.DictReader(io.StringIO(command("similar", model, "B", "--format", "csv")[1]))
    assert next(rows)["title"] == "'=1+1"
    table = command("similar", model, "A")[1]
    assert "[bold]" in table and "\x1b" not in table


def test_allow_and_deny_are_files_of_ids(model, command):
    (model.parent / "ids.txt").write_text("B\n")
    for option, expected in ("--allow", ["B"]), ("--deny", ["C"]):
        printed = command("recommend", model, "--item", "A", option, "ids.txt", "--format", "json")
        assert [hit["item_id"] for hit in json.loads(printed[1])] == expected


def test_a_customer_can_be_given_by_attributes(model_folder, command):
    printed = command("recommend", model_folder, "--trait", "occupation=工程師", "--format", "json")
    assert not json.loads(printed[1])[0]["fallback"]


def test_info_counts_what_the_model_holds(model, command):
    facts = json.loads(command("info", model, "--format", "json")[1])
    assert [facts[name] for name in ("items", "customers", "items_without_sales")] == [3, 2, 1]
    assert "Fixed weights" in command("info", model)[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "orders.csv"),
        ("who,when\nx,today\n", "item_id"),
        ("customer_id,item_id\n", "no rows"),
    ],
)
def test_a_bad_file_names_its_cause_and_spares_the_model(model, command, contents_of, text, cause):
    before, orders = contents_of(model), model.parent / "orders.csv"
    orders.unlink() if text is None else orders.write_text(text)
    status, _, notes = command("build", "--events", "orders.csv", "--out", model)
    assert status == 1 and cause in notes.split("Error: ")[1]
    assert contents_of(model) == before


def test_a_damaged_model_is_named(model, command, spoil):
    spoil(model, 1)
    status, _, notes = command("recommend", model, "--customer", "x")
    assert status == 1 and "damaged" in notes


def test_a_folder_of_other_files_is_not_built_into(files, command):
    status, _, notes = command("build", "--events", "orders.csv", "--out", ".")
    assert status == 1 and "not a model" in notes
    assert sorted(path.name for path in files.iterdir()) == ["items.csv", "orders.csv"]
