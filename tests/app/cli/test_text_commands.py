"""`tuijian phrases` and `tuijian keywords`"""

import gzip
import io
import json
from pathlib import Path

import pytest

from tuijian.app.cli import main
from tuijian.app.cli.lexicons import read_words
from tuijian.ingest import IngestSettings

TEXT = "機器學習入門\n\n談機器學習，園藝\n園藝\n園藝\n"
FOUND = [{"phrase": "園藝", "count": 3, "mi": 1.0}, {"phrase": "機器學習", "count": 2, "mi": 1.0}]


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def counts(rows):
    return {row["phrase"]: row["count"] for row in rows}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command beside a.txt. Gives what it printed as JSON or, if it failed, its message."""
    monkeypatch.chdir(tmp_path)
    write("a.txt", TEXT)

    def run(line):
        with pytest.raises(SystemExit) as ending:
            main([*line.split(), "--format", "json"])
        out, err = capsys.readouterr()
        return err if ending.value.code else json.loads(out or "null")

    return run


@pytest.mark.parametrize("source", ["a.txt", "a.txt.gz", "folder", "-", "a.csv --column 備註"])
def test_every_kind_of_source_gives_the_same_phrases(run, monkeypatch, source):
    Path("a.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    Path("folder").mkdir()
    write("folder/1.txt", TEXT[:7])
    write("folder/2.txt", TEXT[7:])
    write("a.csv", "備註,其他\n" + TEXT.replace("\n", ",盆栽\n"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert run(f"phrases {source}") == FOUND


def test_options_choose_the_phrases(run):
    write("stop.txt", "园艺\n")
    write("own.txt", "入門 5 n\n")
    assert run("phrases a.txt --top 1") == run("phrases a.txt --min-count 3") == FOUND[:1]
    found = run("phrases a.txt --stop stop.txt --dictionary own.txt")
    assert counts(found) == {"機器學習": 2, "入門": 1}


def test_the_order_is_by_keyness_by_count_or_by_contrast(run):
    write("b.txt", TEXT + "我們\n" * 4)
    write("old.txt", "園藝\n" * 9)
    assert list(counts(run("phrases b.txt"))) == ["園藝", "機器學習", "我們"]
    assert list(counts(run("phrases b.txt --sort count"))) == ["我們", "園藝", "機器學習"]
    assert list(counts(run("phrases b.txt --against old.txt"))) == ["機器學習", "園藝", "我們"]
    first, second = run("phrases a.txt --scores")
    assert first["keyness"] > second["keyness"] > 0


@pytest.mark.parametrize(
    ("lines", "terms"),
    [
        ("凱特琳 nz|台中|雲計算 5|創新辦 3 i|小李 person", "凱特琳|台中|雲計算|創新辦|小李"),
        ("Edu Trust認證 2000|easy_install 3 eng|C++ 7|Go n", "Edu Trust認證|easy_install|C++|Go"),
        ("machine learning 5|Python nz|台中", "machine learning|Python|台中"),
        ("Python 5|Java 3", "Python|Java"),
        ("Windows 10|vitamin c|deep learning|台中", "Windows 10|vitamin c|deep learning|台中"),
    ],
)
def test_a_jieba_dictionary_loses_its_counts_and_tags_but_a_list_nothing(tmp_path, lines, terms):
    write(tmp_path / "words.txt", lines.replace("|", "\n"))
    assert read_words(tmp_path / "words.txt", IngestSettings()) == terms.split("|")


def test_the_jieba_dictionary_has_a_phrase_on_each_line(run):
    run("phrases a.txt --jieba user.txt")
    assert Path("user.txt").read_text(encoding="utf-8") == "園藝\n機器學習\n"


def test_a_long_repeat_is_listed_once(run):
    notice = "訂單成立後三個工作天內由郵局寄出，偏遠地區請多等候兩天"
    write("b.txt", f"甲{notice}\n乙{notice}\n")
    assert run("phrases b.txt --repeats") == [{"count": 2, "text": notice}]


def test_an_index_adds_and_removes_files(run):
    write("b.txt", "園藝\n入門\n")
    assert run("phrases a.txt --index ix --quiet") is None
    assert counts(run("phrases b.txt --index ix")) == {"園藝": 4, "機器學習": 2, "入門": 2}
    assert run("phrases --index ix --remove b.txt") == run("phrases --index ix") == FOUND


def test_a_row_replaces_the_row_with_its_id(run):
    write("old.csv", "item_id,title\nA,園藝\nB,園藝\nC,盆栽\nD,盆栽\n")
    write("new.csv", "item_id,title\nB,盆栽\n")
    run("phrases old.csv --index ix")
    assert counts(run("phrases new.csv --index ix")) == {"盆栽": 3}
    assert counts(run("phrases --index ix --remove-id C")) == {"盆栽": 2}


def test_an_index_remembers_settings_and_removed_phrases(run):
    run("phrases a.txt --index ix --min-count 3")
    assert run("phrases --index ix") == FOUND[:1]
    run("phrases --index ix --remove-phrase 机器学习")
    assert run("phrases --index ix --lookup 學習") == [
        {"string": "學習", "count": 2, "remaining": 0, "mi": 0.0, "before": {}, "after": {}}
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("phrases", "Name a file"),
        ("phrases missing.txt --index ix", "does not exist"),
        ("phrases a.txt --index ix --remove-id 9", "no document with the id '9'"),
        ("phrases a.txt --remove-id 9", "--index"),
        ("phrases --index nowhere", "does not exist"),
        ("phrases --index nowhere --remove-phrase 園藝", "no index yet"),
        ("phrases a.txt --out ix", "holds a phrase index"),
        ("phrases a.txt --index .", "holds other files"),
        ("phrases a.txt --jieba a.txt", "would overwrite"),
        ("phrases a.txt --min-count 1", "min_count"),
        ("phrases a.txt --index ix --against a.txt --sort count", "by contrast"),
        ("phrases a.txt --index ix --against missing.txt", "does not exist"),
        ("phrases a.txt --index ix --quiet --sort key", "for a list of phrases"),
        ("phrases a.txt --repeats --scores", "for a list of phrases"),
        ("keywords a.txt --lexicon .", "holds no lexicon"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(run, line, message):
    run("phrases a.txt --index ix")
    assert message in run(line)
    assert run("phrases --index ix") == run("phrases a.txt") == FOUND


def test_keywords_are_in_input_order_under_line_numbers(run):
    assert run("keywords a.txt --top 1") == [
        {"id": str(line), "keywords": found}
        for line, found in enumerate([["機器學習"], [], ["機器學習"], ["園藝"], ["園藝"]], 1)
    ]


def test_keywords_come_with_scores_on_request(run):
    rows = run("keywords a.txt --scores")
    assert [(row["id"], row["keyword"]) for row in rows[1:3]] == [("3", "機器學習"), ("3", "園藝")]
    assert rows[1]["score"] > rows[2]["score"] > 0


def test_one_short_document_is_told_to_bring_a_lexicon(tmp_path, capsys):
    write(tmp_path / "one.txt", "陽台園藝入門\n")
    with pytest.raises(SystemExit):
        main(["keywords", str(tmp_path / "one.txt")])
    assert "--lexicon" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--out", "--index", "--jieba"])
def test_keywords_take_a_lexicon_an_index_or_a_word_list(run, option):
    write("b.txt", "陽台园艺\n")
    run(f"phrases a.txt {option} saved")
    assert run("keywords b.txt --lexicon saved") == [{"id": "1", "keywords": ["园艺"]}]
