"""A model's folder remembers its reading options, its goal, and the edits made on the page."""

from datetime import date, timedelta

import polars as pl
import pytest

from tuijian.app import build, forget, update
from tuijian.core.errors import InputError
from tuijian.live import LiveShop

BOOKS = pl.DataFrame({"item_id": list("ABCD"), "title": list("山海風雨")})
ORDERS = pl.DataFrame(
    {"customer_id": ["till", "lin", "lin"], "item_id": list("ABC"), "time": "2026-01-01T00:00Z"}
)
VIEW = {"event": "view", "item_id": "A", "session_id": "s"}


def test_a_build_reuses_the_reading_options_unless_they_are_given_again(tmp_path):
    options = {"guest_ids": ["till"], "exclude": ["D"], "utc_offset": 8}
    build(BOOKS, ORDERS, out=tmp_path, config={"ingest": options})
    reports = []
    shop = build(BOOKS, ORDERS, out=tmp_path, report=reports.append)
    assert (list(shop.data.customer_ids), list(shop.data.items.ids)) == (["lin"], list("ABC"))
    assert shop.model.graph.events.time[0] % 86_400 == 8 * 3600
    assert any("options of the last build" in note for note in reports[0].notes)
    shop = build(BOOKS, ORDERS, out=tmp_path, config={"ingest": {"exclude": []}})
    assert (list(shop.data.customer_ids), list(shop.data.items.ids)) == (["lin"], list("ABCD"))


def test_a_remembered_header_need_not_be_in_the_new_files(tmp_path):
    renamed = ORDERS.rename({"item_id": "x1"})
    build(BOOKS, renamed, out=tmp_path, config={"ingest": {"map": ["item_id=x1"]}})
    assert [build(BOOKS, one, out=tmp_path).data.n_events for one in (renamed, ORDERS)] == [3, 3]


def test_what_the_files_settled_is_settled_anew(tmp_path):
    build(BOOKS, ORDERS.with_columns(rating=5), out=tmp_path)
    shop = build(BOOKS, ORDERS.with_columns(rating=8), out=tmp_path)
    assert shop.model.graph.events.rating.tolist() == pytest.approx([0.8] * 3)


def test_live_events_do_not_make_a_truncated_file_look_whole(tmp_path):
    build(BOOKS, ORDERS, out=tmp_path)
    LiveShop.open(tmp_path).record([VIEW] * 100)
    update(tmp_path)
    with pytest.raises(InputError, match="1 events, less than half of the 3"):
        build(BOOKS, ORDERS.head(1), out=tmp_path)
    assert build(BOOKS, ORDERS, out=tmp_path).data.n_events == 103


@pytest.mark.parametrize(
    ("events", "goal"),
    [(ORDERS, "sale"), ((), "sale"), (ORDERS.with_columns(event=pl.lit("view")), "view")],
)
def test_the_first_builds_files_decide_the_goal_and_traffic_never_does(tmp_path, events, goal):
    assert build(BOOKS, events, out=tmp_path).model.graph.goal == goal
    sale = {"event": "purchase", "item_id": "A", "order_id": 1}
    LiveShop.open(tmp_path).record([VIEW] * 5000 if goal == "sale" else [sale])
    assert update(tmp_path).model.graph.goal == goal
    assert build(BOOKS, ORDERS, out=tmp_path).model.graph.goal == goal


def test_only_the_setting_changes_the_goal(tmp_path, command):
    ORDERS.write_csv(orders := tmp_path / "orders.csv")
    assert (
        "goal event is a sale" in command("build", "--events", orders, "--out", tmp_path / "m")[2]
    )
    assert update(tmp_path / "m", config={"recommend": {"goal": "view"}}).model.graph.goal == "view"
    assert build(events=orders, out=tmp_path / "m").model.graph.goal == "view"


def test_live_views_do_not_decide_the_goal_of_a_folder_whose_versions_are_lost(tmp_path, spoil):
    build(BOOKS, ORDERS.head(1), out=tmp_path)
    LiveShop.open(tmp_path).record([VIEW] * 5000)
    spoil(tmp_path, 1)
    assert build(BOOKS, ORDERS.head(1), out=tmp_path).model.graph.goal == "sale"


def test_a_settings_file_replaces_only_its_own_blocks_and_pins(tmp_path):
    build(BOOKS, out=tmp_path, config={"editors": {"block": ["A", "B"], "pins": {"A": ["B"]}}})
    LiveShop.open(tmp_path).edit(pins={"B": ["C"]})
    LiveShop.open(tmp_path).edit(block=["B", "C"])
    editors = update(tmp_path, config={"editors": {"block": ["D"], "pins": {"B": ["D"]}}}).editors
    assert (editors.block, editors.pins) == (("B", "C", "D"), {"B": ("C", "D")})
    assert LiveShop.open(tmp_path).edit(unblock=["B", "D"]).block == ("C",)
    assert build(BOOKS, out=tmp_path, config={"editors": {"block": []}}).editors.block == ("C",)


LINES = pl.DataFrame(
    {"order_id": [100, 101], "product_id": ["A", "B"], "customer_id": [1, 2], "product_qty": 1}
)
LOOKUP = pl.DataFrame(
    {"customer_id": [1, 2], "user_id": [2, None], "username": ["lin", ""], "date_registered": None}
)


def histories(shop):
    events, names = shop.model.graph.events, shop.data.customer_ids
    return sorted(
        zip(
            shop.data.items.ids.take(events.item_index),
            names.take(events.customer_index),
            strict=True,
        )
    )


@pytest.mark.parametrize(
    "files", [{"events": [LINES, LOOKUP]}, {"events": LINES, "customers": LOOKUP}]
)
def test_woocommerces_customers_are_known_by_the_id_that_they_sign_in_with(tmp_path, files):
    assert histories(build(BOOKS, **files, out=tmp_path)) == [("A", "2"), ("B", "")]
    assert histories(update(tmp_path, events=LINES)) == [("A", "2"), ("B", "")]


def test_without_its_table_of_customers_woocommerces_orders_are_baskets():
    reports = []
    assert histories(build(BOOKS, LINES, report=reports.append)) == [("A", ""), ("B", "")]
    assert any("wc_customer_lookup" in note for note in reports[0].notes)


def test_a_later_export_keeps_guests_who_use_a_forgotten_customers_browser(tmp_path):
    theirs = {"customer_id": "lin", "session_id": "kiosk", "item_id": "A", "time": "2026-01-01"}
    build(BOOKS, pl.DataFrame([theirs]), out=tmp_path)
    forget(tmp_path, "lin")
    tomorrow = f"{date.today() + timedelta(1)}"
    guests = [
        theirs | {"customer_id": None},
        theirs | {"customer_id": None, "item_id": "B", "time": tomorrow},
    ]
    assert histories(update(tmp_path, events=pl.DataFrame(guests))) == [("B", "")]
