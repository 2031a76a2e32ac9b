import csv
import json
import re

import polars as pl
import pytest

from tuijian.app import evaluate
from tuijian.app.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, books, orders):
    """Run `tuijian evaluate` among the shop's files. Returns the status, output and notes."""
    monkeypatch.chdir(tmp_path)
    books.write_csv("books.csv")
    orders.write_csv("orders.csv")
    (tmp_path / "train.csv").write_text("customer_id,item_id\nc1,A\nc2,B\nc2,C\nc2,D\n")
    (tmp_path / "test.csv").write_text("customer_id,item_id\nc1,C\n")

    def command(line):
        with pytest.raises(SystemExit) as stop:
            main(["evaluate", *line.split()])
        return stop.value.code, *capsys.readouterr()

    return command


def test_json_has_the_fixed_keys(run):
    status, out, _ = run("--events orders.csv --items books.csv --method direct --format json")
    printed = json.loads(out)
    assert status == 0
    assert [result["method"] for result in printed["results"]] == ["direct", "popular", "recent"]
    assert {"approach", "precision", "recall", "ndcg"} <= printed["results"][0].keys()
    assert {"a": "direct", "b": "popular", "metric": "recall"}.items() <= next(
        test for test in printed["comparisons"] if test["metric"] == "recall" and test["p"] < 0.01
    ).items()


def test_the_table_and_the_report_open_with_the_verdict(run, tmp_path):
    _, out, _ = run("--events orders.csv --method associate -k 5 --out report")
    verdict = out.splitlines()[0]
    assert re.match(r"associate won with NDCG@5 of .*% ahead of .*unlikely to be chance", verdict)
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert verdict.replace("<", "&lt;") in page.splitlines()[0]
    assert page.index("<svg") < page.index("<h2") and page.count("<svg") > 3
    assert not re.search(r"""(src|href)=["'](?!#)|url\((?!#)|@import|<script""", page)
    with (tmp_path / "report" / "results.csv").open(encoding="utf-8") as file:
        row = next(row for row in csv.DictReader(file) if row["metric"] == "ndcg")
    assert f"{float(row['mean']):.4f}" in verdict


def test_each_shoppers_scores_add_up_to_the_means(run, tmp_path):
    line = "--events orders.csv --method sparse-ease -k 5 -k 2 --out report --format json"
    printed = json.loads(run(line)[1])
    scores = pl.read_csv(tmp_path / "report" / "shopper-scores.csv").filter(name="sparse-ease", k=2)
    assert scores["shopper_id"].n_unique() == len(scores) == printed["shoppers"]["everyone"]
    assert scores["map"].mean() == pytest.approx(printed["results"][0]["at"]["2"]["map"], abs=1e-6)


def test_a_report_is_the_same_each_time_and_replaces_only_itself(run, tmp_path):
    line = "--events train.csv --test test.csv --method popular --out"
    run(f"{line} report")
    first = (tmp_path / "report" / "report.html").read_bytes()
    assert run(f"{line} report")[0] == 0
    assert (tmp_path / "report" / "report.html").read_bytes() == first

    (tmp_path / "results.csv").write_text("mine")
    status, _, notes = run(f"{line} .")
    assert (status, (tmp_path / "results.csv").read_text()) == (1, "mine")
    assert "nothing was written" in notes


def test_a_name_stays_text_in_the_report_and_the_spreadsheet(orders, tmp_path):
    name = "=1+1 <script>$甲$</script>"
    lists = {name: {f"c{n}": ["B00", "B01"] for n in range(90)}}
    evaluate(orders, lists=lists, methods=[], out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "=1+1 &lt;script&gt;$甲$&lt;/script&gt;</text>" in page
    assert f"\n'{name}," in (tmp_path / "results.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "customer_id,item_id\nc1,D\nc1,C\nc1,B\n",
        "user_id,item_id,rank\nc1,B,10\nc1,C,9\nc1,D,1\n",
        "user_id;item_id;score\nc1;B;-2,5\nc1;D;0,5\nc1;C;-1e-3\n",
    ],
    ids=["rows", "rank", "score"],
)
def test_a_file_of_lists_is_ranked_by_rank_score_or_row(run, tmp_path, text):
    (tmp_path / "als.csv").write_text(text)
    line = "--events train.csv --test test.csv --lists als.csv --method popular --format json"
    result = json.loads(run(line)[1])["results"][0]
    assert (result["method"], result["mrr"]) == ("als", 0.5)


def test_a_score_that_is_no_number_is_refused_with_its_row(run, tmp_path):
    (tmp_path / "als.csv").write_text("user_id,item_id,score\nc1,B,0.5\nc1,C,n/a\nc1,D,0.1\n")
    status, _, notes = run("--events train.csv --test test.csv --lists als.csv")
    assert status == 1
    assert "score is not a number in rows 3" in notes


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("--items books.csv", "--events"),
        ("--events train.csv --test missing.csv", "missing.csv"),
        ("--events train.csv --test test.csv --protocol halves", "one or the other"),
        ("--events train.csv --sessions test.csv", "Give both"),
        ("--events orders.csv --protocol half", "'halves'"),
        ("--events orders.csv --cutoff soon", "cutoff: write 'soon' like 2024-11-01"),
        ("--events orders.csv -k 0", "greater than or equal to 1"),
        ("--events orders.csv --out books.csv", "is a file"),
        ("--events orders.csv --lists books.csv", "--map customer_id"),
        ("--events orders.csv --lists a/x.csv --lists b/x.csv", "Rename"),
    ],
)
def test_a_mistake_names_its_cure(run, line, cure):
    status, out, notes = run(line)
    assert (status, out) == (1, "")
    assert cure in notes.splitlines()[-1]
