import json
import re
import tomllib

import pytest

from tuijian.app.store.model_store import ModelStore

ORDERS = """訂單編號,會員編號,代號,日期,數量,訂單狀態,收件人
1,M1,A,113/03/05,1,已完成,林小雨
1,M1,Z,113/03/05,1,已完成,林小雨
2,,B,113/03/25,2,已完成,王小明
3,M2,B,113/03/26,1,已取消,李小華
"""


@pytest.fixture
def files(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS, encoding="cp950")
    (tmp_path / "books.csv").write_text("貨號,書名\nA,山\nB,海\n", encoding="utf-8")
    return "--items", tmp_path / "books.csv", "--events", tmp_path / "orders.csv"


COLUMNS = ("--columns", "customer_id,item_id,event")
MAP = ("--map", "events:item_id=代號")


def test_the_report_shows_the_reading_and_every_rows_fate(command, files):
    status, report, _ = command("check", *files, *MAP)
    assert status == 0 and "林小雨" not in report
    for fact in (
        "(events, cp950)",
        "← 代號",
        "not read: 收件人",
        "4 rows read = 3 kept + 1 dropped",
        "1  cancelled (row 5)",
        "from 2024-03-05 to 2024-03-25; 33.3% of rows by guests",
        "2 of 3 rows, 1 of 2 orders wholly, 2 of 3 items",
    ):
        assert fact in report


def test_the_fixed_keys_in_json_and_the_fates_in_csv(command, files):
    found = json.loads(command("check", *files, *MAP, "--format", "json")[1])
    assert found["items"] == {"read": 2, "kept": 2, "dropped": {}}
    expected = {
        "read": 4,
        "kept": 3,
        "dropped": {"cancelled": 1},
        "customers": 1,
        "items": 3,
        "first_time": "2024-03-05T00:00:00",
        "last_time": "2024-03-25T00:00:00",
    }
    assert {name: found["events"][name] for name in expected} == expected
    assert command("check", *files, *MAP, "--format", "csv")[1].endswith(",cancelled,1,5\n")


def test_a_saved_mapping_reads_the_files_again_and_spares_other_settings(command, files, tmp_path):
    config = tmp_path / "shop.toml"
    config.write_text('[ingest]\nkeep = ["P"]\n\n# Short lists.\n[request]\nk = 3\n')
    first = command("check", *files, *MAP, "--guest-id", "M1", "--save", config)[1]
    assert command("check", *files, "--config", config)[1] == first
    text = config.read_text(encoding="utf-8")
    assert "# Short lists.\n[request]\nk = 3" in text
    assert tomllib.loads(text)["ingest"]["keep"] == ["P"]


def test_saving_over_a_file_that_holds_no_settings_is_refused(command, files):
    status, _, notes = command("check", *files, *MAP, "--save", files[1])
    assert status == 1 and "not a TOML file" in notes
    assert files[1].read_text(encoding="utf-8").startswith("貨號")


def test_build_prints_the_accounts_and_a_refusal_leaves_its_model(command, files, tmp_path):
    model = tmp_path / "model"

    def stored():
        return {path: path.read_bytes() for path in model.rglob("*") if path.is_file()}

    status, _, notes = command("build", *files, *MAP, "--out", model)
    assert status == 0 and "4 rows read = 3 kept + 1 dropped (cancelled: 1)" in notes
    before = stored()
    assert not any("林小雨".encode() in data for data in before.values())
    files[3].write_text("代號\n9.78E+12\n", encoding="utf-8")
    for verb in (("build", "--out", model), ("update", model)):
        status, _, notes = command(*verb, *files, *MAP)
        assert status == 1 and "rounded" in notes and stored() == before


def test_one_events_option_takes_several_files(command, tmp_path):
    paths = [tmp_path / "march.csv", tmp_path / "april.csv"]
    for path in paths:
        path.write_text(f"customer_id,item_id\nM1,{path.stem}\n")
    status, report, _ = command("check", "--events", *paths)
    assert status == 0 and report.count("1 row read = 1 kept") == 2


def test_build_suggests_an_item_that_is_on_sale(command, tmp_path):
    (tmp_path / "books.csv").write_text("item_id,stock\nA,0\nB,1\n")
    notes = command("build", "--items", tmp_path / "books.csv", "--out", tmp_path / "model")[2]
    assert notes.rstrip().endswith(" B")


def test_kinds_and_first_rows_are_shown_without_customers(command, tmp_path):
    (log := tmp_path / "log.tsv").write_text("M71\tA\t1\nM71\tB\t4\nM72\tA\t1\n")
    options = (*COLUMNS, "--event", "1=view", "--event", "4=loan")
    report = command("check", "--events", log, *options)[1]
    assert "Kinds: view 2, loan 1." in report and re.search(r"2 +loan +B +1 +customer", report)
    text = command("check", "--events", log, *options, "--format", "json")[1]
    assert json.loads(text)["events"]["kinds"] == {"view": 2, "loan": 1}
    assert "M71" not in report + text
    status, _, notes = command("check", "--events", log, "--event", "1=glance")
    assert status == 1 and "CODE=KIND" in notes


def test_a_model_remembers_codes_and_columns(command, tmp_path):
    log, model = tmp_path / "log.csv", tmp_path / "model"
    log.write_text("M1,A,1\nM2,B,4\n")
    options = (*COLUMNS, "--event", "1=view", "--event", "4=purchase")
    assert command("build", "--events", log, *options, "--out", model)[0] == 0
    for day, more in enumerate([("--event", "2=cart"), ()]):
        log.write_text(f"N{day},A,1\nN{day},B,2\n")
        notes = command("update", model, "--events", log, *more)[2]
        assert "Kinds: view 1, cart 1." in notes
    assert command("recommend", model, "--action", "加入購物車:A")[0] == 0


def test_a_wildcard_that_the_shell_left_is_expanded(command, tmp_path):
    for month in ("[03]", "04"):
        (tmp_path / f"orders-{month}.csv").write_text(f"customer_id,item_id\nM1,{month}\n")
    pattern = tmp_path / "orders-*.csv"
    for words in (("--events", pattern), (f"--events={pattern}",)):
        assert command("check", *words)[1].count("1 row read = 1 kept") == 2


def test_an_update_takes_woocommerces_statuses_and_one_of_magentos_variants(command, tmp_path):
    items, lines, model = tmp_path / "items.csv", tmp_path / "lines.csv", tmp_path / "model"
    header = "sku,name,product_online,visibility,is_in_stock,configurable_variations\n"
    variant = "A-S,Bag S,1,Not Visible Individually,{},\n"
    items.write_text(f"{header}A,Bag,1,Catalog,1,sku=A-S|sku=A-L\n{variant.format(1)}A-L,,1,,1,\n")
    lines.write_text("order_id,product_id,product_qty\n1,A,1\n2,A,1\n")
    assert command("build", "--items", items, "--events", lines, "--out", model)[0] == 0
    items.write_text(header + variant.format(0))
    lines.write_text("order_id,status,net_total\n2,wc-cancelled,5\n")
    assert command("update", model, "--items", items, "--events", lines)[0] == 0
    dataset = ModelStore(model).model().dataset
    assert list(dataset.events.order_ids) == ["1"] and dataset.items.available.tolist() == [True]
