"""Runs of daily files, through `build` and `update` on a saved model. Every row is invented."""

import os
import shutil
import stat
import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest

from tuijian.app import build, forget, rollback, update
from tuijian.core.errors import ArtifactError, InputError
from tuijian.recommend import Recommender

BOOKS = "item_id,sku,title", "A,A-1,山", "A,A-2,", "B,B-1,海", "C,C-1,雲"
LINE = "order_id,customer_id,item_id,time,quantity,status"
DAY_1 = LINE, "1,M1,A-1,2024-03-01,1,paid", "1,M1,A-2,2024-03-01,1,paid", "2,,B,2024-03-02,1,paid"


def table(header, *rows):
    cells = [[cell or None for cell in row.split(",")] for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(header.split(","), pl.String), orient="row")


def events(shop, *names):
    """Return the named columns of each event, sorted."""
    dataset = shop.model.dataset
    rows = dataset.events
    columns = {
        "customer": dataset.customers.ids.take(rows.customer_index),
        "item": dataset.items.ids.take(rows.item_index),
        "quantity": rows.quantity.tolist(),
        "day": [f"{datetime.fromtimestamp(t, UTC):%m-%d}" if t > 0 else "" for t in rows.time],
    }
    found = sorted(zip(*(columns[name] for name in names), strict=True))
    return found if len(names) > 1 else [one for (one,) in found]


def offered(shop):
    return sorted(shop.recommend(k=50).item_ids)


@pytest.fixture
def days(tmp_path):
    """Build from the first table of events, and update with each of the others in turn."""

    def days(first, *later, items=BOOKS, **ingest):
        shop = build(
            items and table(*items), table(*first), out=tmp_path, config={"ingest": ingest}
        )
        for day in later:
            shop = update(tmp_path, events=table(*day))
        return shop

    return days


@pytest.mark.parametrize("year", [1970, 2099])
def test_a_stray_date_counts_as_blank_until_it_is_corrected(tmp_path, year):
    rows = [f"{n},M{n},A,2024-03-{n:02},1," for n in range(1, 20)]
    reports = []
    stray = table(LINE, *rows, f"20,M1,B,{year}-03-05,1,")
    graph = build(events=stray, out=tmp_path, report=reports.append).model.graph
    assert f"1 date far outside the rest, such as {year}-03-05 (rows 20)" in reports[0].notes[0]
    clean = build(events=table(LINE, *rows)).model.graph
    assert (graph.now, graph.span) == (clean.now, clean.span)
    shop = update(tmp_path, events=table(LINE, "20,M1,B,2024-03-05,1,"))
    assert events(shop, "item", "day")[19:] == [("B", "03-05")]


@pytest.mark.parametrize("cancellation", ["2,,B,2024-03-02,1,cancelled", "2,,B,,,cancelled"])
def test_an_order_stays_cancelled_when_its_day_is_read_again(days, cancellation):
    assert events(days(DAY_1, (LINE, cancellation), DAY_1), "item") == ["A", "A"]


def test_a_correction_wins_also_over_a_repeat_of_what_it_corrected(days):
    shop = days(DAY_1, (LINE, "2,,B,2024-02-20,3,paid"), DAY_1)
    assert events(shop, "item", "quantity", "day")[2:] == [("B", 3, "02-20")]


def test_one_cancelled_variant_leaves_the_other(days):
    assert events(days(DAY_1, (LINE, "1,M1,A-2,2024-03-01,1,cancelled")), "item") == ["A", "B"]


def test_a_column_of_options_tells_variants_apart(days):
    header = "order_id,item_id,規格,status"
    shop = days((header, "1,A,紅,paid", "1,A,藍,paid"), (header, "1,A,藍,cancelled"))
    assert events(shop, "item") == ["A"]


def test_a_cancelled_product_takes_all_its_variants(days):
    assert events(days(DAY_1, (LINE, "1,M1,A,2024-03-01,1,cancelled")), "item") == ["B"]


@pytest.mark.parametrize(("before", "after"), [("", "M7"), ("a@example.org", "b@example.org")])
def test_an_order_is_one_order_whoever_its_customer_is(days, before, after):
    shop = days(*((LINE, f"1,{who},B,2024-03-01,1,") for who in (before, after, before)))
    assert events(shop, "customer", "item") == [(after, "B")]


def test_a_line_keeps_its_sku_when_its_product_is_renamed(days, tmp_path):
    days(DAY_1)
    shop = update(tmp_path, table("item_id,sku,title", "A-new,A-1,山", "A-new,A-2,"), table(*DAY_1))
    assert events(shop, "item") == ["A-new", "A-new", "B"]


def test_a_line_keeps_its_title_when_its_item_is_renamed(days):
    old, new = (("order_id,item_id,title", f"1,{id_},山", "1,B,海") for id_ in ("A", "A9"))
    assert events(days(old, new, old, items=None), "item") == ["A9", "B"]


@pytest.mark.parametrize("together", [True, False])
def test_till_numbers_that_start_again_are_other_orders(days, tmp_path, together):
    monday = (
        "1,M1,A,2024-03-04,1,",
        "1,,C,2024-03-04,1,",
        "2,,B,2024-03-04,1,",
        "3,,A,2024-03-04,1,",
    )
    tuesday = "1,,B,2024-03-05,1,", "1,,C,2024-03-05,1,", "2,,B,2024-03-05,1,", "3,,C,2024-03-05,1,"
    shop = days((LINE, *monday, *tuesday)) if together else days((LINE, *monday), (LINE, *tuesday))
    assert shop.model.graph.baskets.degrees.tolist() == [2, 2, 1, 1, 1, 1]
    forget(tmp_path, "M1")
    shop = update(tmp_path, events=[table(LINE, *monday), table(LINE, *tuesday)])
    assert events(shop, "day", "item") == [
        *(("03-04", item) for item in "AB"),
        *(("03-05", item) for item in "BBCC"),
    ]


def test_an_order_that_ships_on_two_days_is_one_basket(days):
    shop = days((LINE, "1,M1,A,2024-03-04,1,", "1,M1,B,2024-03-09,1,"))
    assert shop.model.graph.baskets.degrees.tolist() == [2]


def test_a_day_of_returns_undoes_no_loan(days):
    header = "reader_id,item_id,event,time"
    shop = days((header, "R1,A,借出,2024-03-01"), (header, "R1,A,return,2024-03-09"))
    assert shop.data.liked(0).tolist() == [0]


def test_a_return_cancels_only_an_earlier_purchase(days):
    rows = "1,M1,A,2024-01-05,-1,", "2,M1,A,2024-06-05,1,", "3,M1,B,2024-01-05,1,"
    assert days((LINE, *rows, "4,M1,B,2024-06-05,-1,")).data.liked(0).tolist() == [0]


def test_listing_and_stock_are_separate_facts(tmp_path):
    build(table("item_id,是否下架,庫存", "A,是,5", "B,否,0", "C,否,5"), out=tmp_path)
    assert offered(update(tmp_path, table("item_id,庫存", "A,9"))) == ["C"]
    assert offered(update(tmp_path, table("item_id,是否下架", "B,否"))) == ["C"]
    assert offered(update(tmp_path, table("item_id,是否下架,庫存", "A,否,", "B,,1"))) == list("ABC")


def test_a_price_does_not_put_an_item_on_sale_and_a_title_does(days, tmp_path):
    days((*DAY_1, "3,M1,old,2024-03-03,1,"))
    assert "old" not in offered(update(tmp_path, table("item_id,price", "old,200", "A,300")))
    shop = update(tmp_path, table("item_id,title", "old,舊書"))
    assert "old" in offered(shop) and "200" in shop.data.items.column("price")


def test_keep_brings_back_what_was_excluded_or_retitled(days, tmp_path):
    days(DAY_1)
    assert events(update(tmp_path, config={"ingest": {"exclude": ["A"]}}), "item") == ["B"]
    assert events(update(tmp_path, table("item_id,title", "B,補差價")), "item") == []
    assert events(update(tmp_path, config={"ingest": {"keep": ["A", "B"]}}), "item") == list("AAB")
    assert events(update(tmp_path, config={"ingest": {"exclude": ["山"]}}), "item") == ["B"]


def test_a_guest_id_reads_the_stored_lines_anew(days, tmp_path):
    days(DAY_1)
    shop = update(tmp_path, events=table(*DAY_1), config={"ingest": {"guest_ids": ["M1"]}})
    assert events(shop, "customer") == [""] * 3


def test_a_catalogue_that_comes_later_claims_its_skus(days, tmp_path):
    days(DAY_1, items=None)
    assert events(update(tmp_path, table(*BOOKS)), "item") == ["A", "A", "B"]


def test_an_update_takes_customers(days, tmp_path):
    days(DAY_1)
    update(tmp_path, customers=table("customer_id,gender,city", "M1,F,台北", "M2,M,台南"))
    people = update(tmp_path, customers=table("customer_id,city", "M1,花蓮")).model.graph.customers
    assert list(people.customers.column("gender")) == ["F", "M"]
    assert set(people.attributes["city"].names) == {"花蓮", "台南"}


@pytest.mark.parametrize("encoding", ["cp950", "gb18030"])
def test_a_one_row_file_is_in_the_builds_encoding_or_in_utf_8(tmp_path, small_shop, encoding):
    path, model = tmp_path / "books.csv", tmp_path / "model"
    books = small_shop["items"].select("item_id", "title").head(60)
    path.write_bytes(books.write_csv().encode(encoding, "ignore"))
    build(path, out=model, config={"ingest": {"encoding": encoding}})
    for title, written in [("海", encoding), ("小王子", encoding), ("活著", "utf-8")]:
        path.write_bytes(f"item_id,title\nB001,{title}\n".encode(written))
        assert update(model, path).data.items.title(0) == title


def test_a_part_of_the_catalogue_or_another_shop_needs_force(model_folder, small_shop):
    items, orders = small_shop["items"], small_shop["events"]
    other = items.with_columns(pl.col("title").reverse() + "。")
    for catalogue, cause in [(items.head(25), "25 catalogue items"), (other, "Only 0 of")]:
        with pytest.raises(InputError, match=f"{cause}.*--force"):
            build(catalogue, orders, out=model_folder)
    assert build(other, orders, out=model_folder, force=True).version == 2


def test_the_choice_to_store_no_customers_is_remembered(tmp_path):
    orders = table("order_id,email,item_id", "1,ann@example.org,A")
    build(events=orders, out=tmp_path, config={"ingest": {"map": ["customer_id="]}})
    assert not len(build(events=orders, out=tmp_path).data.customer_ids)
    shop = update(tmp_path, events=orders, config={"ingest": {"map": ["item_id=item_id"]}})
    assert not len(shop.data.customer_ids)
    shop = build(events=orders, out=tmp_path, config={"ingest": {"map": ["customer_id=email"]}})
    assert len(shop.data.customer_ids) == 1


def test_a_lost_list_of_erasures_stops_every_writer(days, tmp_path):
    days(DAY_1, DAY_1)
    forget(tmp_path, "M1")
    (tmp_path / "standing.json").unlink()
    for write in (
        lambda: update(tmp_path, events=table(*DAY_1)),
        lambda: days(DAY_1),
        lambda: rollback(tmp_path),
    ):
        with pytest.raises(ArtifactError, match=r"standing\.json is missing.*Restore"):
            write()
    (tmp_path / "standing.json").write_text("{}")
    assert days(DAY_1).version == 5


def test_rollback_says_how_many_items_are_back_on_sale(days, tmp_path, command):
    days(DAY_1)
    update(tmp_path, table("item_id,available", "A,0", "B,0"))
    assert "puts 2 items back on sale" in command("rollback", tmp_path)[2]


@pytest.mark.parametrize("spelling", ["0-306-40615-2", "9780306406157.0", "ＳＫＵ－２"])
def test_a_request_spells_an_item_as_a_file_may(tmp_path, spelling):
    items = table("item_id,sku,title", "9780306406157,SKU-1,山", "9780306406157,SKU-2,", "B,B-1,海")
    shop = build(items, out=tmp_path)
    assert not shop.recommend(items=[spelling]).unknown
    assert shop.recommend(deny=[spelling]).item_ids == ["B"]
    assert shop.recommend(allow=[spelling]).item_ids == ["9780306406157"]
    assert shop.similar(spelling) == shop.similar("9780306406157")
    assert offered(update(tmp_path, config={"editors": {"block": [spelling]}})) == ["B"]


@pytest.mark.parametrize(("stored", "spelling"), [("17850", "17850.0"), ("M0042", "Ｍ００４２")])
def test_forget_spells_a_customer_as_a_file_may(days, tmp_path, stored, spelling):
    day = LINE, f"1,{stored},A,2024-03-01,1,", "2,M2,B,2024-03-01,1,"
    assert not days(day).recommend(spelling).unknown
    assert forget(tmp_path, spelling).unknown == []
    assert events(update(tmp_path, events=table(*day)), "customer") == ["M2"]


def test_forget_claims_no_erasure_when_it_finds_nobody(days, tmp_path, command):
    days(DAY_1)
    status, _, notes = command("forget", tmp_path, "--customer", "M9")
    assert status == 0 and "Found nobody" in notes and "Checked" not in notes
    assert Recommender.open(tmp_path).version == 1


def test_forget_takes_the_lines_that_were_cancelled_or_superseded(days, tmp_path):
    old = LINE, "1,old@example.org,A,2024-03-01,1,", "2,M2,B,2024-03-01,1,"
    new = LINE, "1,new@example.org,A,2024-03-01,1,", "3,new@example.org,C,2024-03-02,1,cancelled"
    days(old, new)
    forget(tmp_path, "new@example.org")
    records = update(tmp_path, events=table(*old)).model.records()
    assert records.lines["customer"].values.to_list() == ["M2"]
    assert records.lines["item"].values.to_list() == ["B"]


@pytest.mark.parametrize("header", ["item_id,title", "title,note"])
def test_a_title_with_contact_details_is_never_shown(header):
    engraved = "刻字鋼筆 丁小明 0912345678"
    row = f"P,{engraved}" if header.startswith("item_id") else f"{engraved},"
    shop = build(
        events=table(
            f"customer_id,{header}", f"M1,{row}", f"M2,{row}", "M1,墨水,墨水", "M2,墨水,墨水"
        )
    )
    assert "0912" not in repr([shop.recommend(), shop.similar("墨水")])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("made_ready", [False, True])
def test_other_users_cannot_read_a_new_model(tmp_path, made_ready):
    if made_ready:
        (tmp_path / "model").mkdir(0o755)
    build(table(*BOOKS), out=tmp_path / "model")
    assert stat.S_IMODE((tmp_path / "model").stat().st_mode) == (0o750 if made_ready else 0o700)


FEW_FILES = """
import resource, sys
from tuijian.app import forget, rollback, update
from tuijian.core.storage import manifest
from tuijian.live import LiveShop

manifest._MIN_MAPPED_BYTES = 0  # As in a large shop, where every array is worth mapping.
resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
service = LiveShop.open(sys.argv[1])
for guest in "ab":
    update(sys.argv[1], config={"ingest": {"guest_ids": [guest]}})
    service.recommend("M0002", placement="home")
forget(sys.argv[1], "M0001")
rollback(sys.argv[1])
assert service.version == 5 and service.fault is None
"""


def test_everything_works_with_128_open_files(model_folder):
    subprocess.run([sys.executable, "-c", FEW_FILES, model_folder], check=True)


@pytest.mark.parametrize("mapped", [False, True])
def test_an_error_of_the_system_is_not_damage(model_folder, small_shop, monkeypatch, mapped):
    def refuse(*_, **__):
        raise OSError(24, "Too many open files")

    if mapped:
        monkeypatch.setattr("tuijian.core.storage.manifest._MIN_MAPPED_BYTES", 0)
        monkeypatch.setattr("numpy.load", refuse)
    else:
        monkeypatch.setattr("tuijian.core.storage.manifest._load_small", refuse)
    for call in (Recommender.open, lambda folder: build(**small_shop, out=folder)):
        with pytest.raises(ArtifactError, match="could not be read: Too many open files"):
            call(model_folder)


def test_forget_waits_for_a_service_to_let_go_as_on_windows(model_folder, monkeypatch):
    remove, refusals = shutil.rmtree, [PermissionError(13, "in use")] * 3

    def rmtree(path, ignore_errors=False):
        if path.name != "000001" or not refusals:
            remove(path, ignore_errors)
        elif not ignore_errors:
            raise refusals.pop()

    monkeypatch.setattr(shutil, "rmtree", rmtree)
    assert forget(model_folder, "M0001").version == 2
    assert not refusals and not (model_folder / "versions" / "000001").exists()
