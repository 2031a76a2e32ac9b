import json

import pytest

from tuijian.app.cli import main

BOOKS = """item_id,title,note
b,機器學習入門,家常菜食譜
a,實用機器學習,登山步道
c,深夜廚房,阿嬤的家常菜
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "books.csv").write_text(BOOKS, encoding="utf-8")

    def run(command, status=0):
        with pytest.raises(SystemExit) as ended:
            main(command.split())
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return json.loads(printed.out) if "json" in command else printed.err

    return run


def pairs(rows):
    return [(row["id"], row["neighbour"], row["phrases"]) for row in rows]


def test_neighbours_are_listed_in_input_order(run):
    rows = run("similarity books.csv --format json")
    assert pairs(rows) == [("b", "a", ["機器學習"]), ("a", "b", ["機器學習"])]


def test_a_named_column_replaces_the_usual_ones(run):
    rows = run("similarity books.csv --column note --format json")
    assert pairs(rows) == [("b", "c", ["家常菜"]), ("c", "b", ["家常菜"])]


def test_lines_of_text_are_matched_with_a_word_list(run, tmp_path):
    (tmp_path / "lines.txt").write_text("機器學習\n\n学习机器\n", encoding="utf-8")
    (tmp_path / "words.txt").write_text("學習\n", encoding="utf-8")
    rows = run("similarity lines.txt --lexicon words.txt --format json")
    assert [(row["id"], row["neighbour"], len(row["phrases"])) for row in rows] == [
        ("1", "3", 1),
        ("3", "1", 1),
    ]


def test_a_saved_layer_serves_similar_and_build_without_the_text(run, tmp_path):
    run("similarity books.csv --out layer")
    (tmp_path / "books.csv").unlink()
    (tmp_path / "orders.csv").write_text("customer_id,item_id\nm,c\n", encoding="utf-8")
    run("build --product-layer layer --events orders.csv --out model")
    for folder in ("layer", "model"):
        assert run(f"similar {folder} a --format json")[0]["item_id"] == "b"


def test_a_folder_with_other_files_is_not_written_to(run, tmp_path):
    assert "holds other files" in run("similarity books.csv --out .", status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["books.csv"]


def test_an_unusual_id_column_is_missed_aloud_and_can_be_named(run, tmp_path):
    (tmp_path / "odd.csv").write_text(BOOKS.replace("item_id", "代號"), encoding="utf-8")
    assert "--map item_id=" in run("similarity odd.csv --out layer")
    run("similarity odd.csv --map item_id=代號 --out layer")
    assert run("similar layer a --format json")[0]["item_id"] == "b"
