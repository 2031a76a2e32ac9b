"""Boosts, picked shelves and blocks of editions, as the editors set them."""

import json
from datetime import date, timedelta

import polars as pl
import pytest

from tuijian.app import backup, build, restore, rollback, update
from tuijian.core.errors import ConflictError, InputError, RequestError
from tuijian.live import LiveShop
from tuijian.live.editing import revision_of
from tuijian.recommend import Recommender


def boost(*ids, strength=0.5, **more):
    return {"name": "push", "where": f"item_id={'|'.join(ids)}", "strength": strength, **more}


@pytest.mark.parametrize("method", ["blend", "popular", "associate"])
@pytest.mark.parametrize(("strength", "old", "new"), [(0.5, 12, 3), (1, 9, 1), (-0.25, 2, 4)])
def test_a_boost_divides_an_items_place(shop, method, strength, old, new):
    asked = {"items": ["B085"], "k": 20, "method": method}
    before = shop.recommend(**asked).item_ids
    shop.edit(boosts=[boost(moved := before[old - 1], strength=strength)])
    after = shop.recommend(**asked)
    assert after.item_ids.index(moved) + 1 == new
    assert [id_ for id_ in after.item_ids if id_ != moved] == [i for i in before if i != moved]
    assert [hit.score for hit in after] == sorted((hit.score for hit in after), reverse=True)


def test_the_breakdown_shows_the_boost_and_the_reason_stays(shop):
    hit = shop.recommend("M0042", breakdown=True)[7]
    shop.edit(boosts=[boost(hit.item_id)])
    (moved,) = (
        one for one in shop.recommend("M0042", breakdown=True) if one.item_id == hit.item_id
    )
    assert moved.reason == hit.reason and moved.breakdown[:-1] == hit.breakdown
    assert moved.breakdown[-1].signal == "boost"
    assert moved.breakdown[-1].score == pytest.approx(moved.score - hit.score)


@pytest.mark.parametrize("kind", ["for_you", "your_category"])
def test_a_boost_reaches_a_guests_best_sellers_and_a_ready_ranked_shelf(folder, kind):
    shop = LiveShop.open(folder, placements={"one": [kind]})
    last = shop.shelves("one")[0][-1].item_id
    shop.edit(boosts=[boost(last, strength=1)])
    assert shop.shelves("one")[0][0].item_id == last


def test_a_boost_never_overrides_a_filter_or_a_block(shop):
    denied, blocked = shop.recommend("M0042").item_ids[:2]
    shop.edit(block=[blocked], boosts=[boost(denied, blocked, strength=1)])
    assert {denied, blocked}.isdisjoint(shop.recommend("M0042", deny=[denied]).item_ids)


def test_a_boost_applies_only_on_its_days_and_placements(shop, wait):
    def lists():
        return [shop.recommend("M0042", placement=name).item_ids for name in ("home", "side")]

    before, tomorrow = lists(), date.today() + timedelta(1)
    dates = {"from": f"{tomorrow:%Y/%m/%d}", "until": tomorrow}
    shop.edit(boosts=[boost(before[0][-1], placements=["home"], **dates)])
    assert lists() == before
    wait(24)
    assert [new == old for new, old in zip(lists(), before, strict=True)] == [False, True]
    wait(24)
    assert lists() == before


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"boosts": [boost("B001") | {"where": "colour=red"}]}, "no_column"),
        ({"boosts": [boost("B001") | {"where": "價格<貴"}]}, "not_a_number"),
        ({"boosts": [boost("B001", since="2027-02-01", until="2027-01-31")]}, "dates_reversed"),
        ({"boosts": [boost("B001", until="2027-02-30")]}, ""),
        ({"boosts": [boost("B001", strength=2)]}, ""),
        ({"picked": [{"name": "staff", "items": ["B001", "B999"]}]}, "no_item"),
        ({"pins": {"B001": ["B001"]}}, "pin_self"),
        ({"pins": {"B001": ["B050"]}}, "pin_blocked"),
    ],
)
def test_a_bad_change_is_refused_and_changes_nothing(shop, change, code):
    with pytest.raises(RequestError) as refusal:
        shop.edit(block=["B050"], **change)
    assert refusal.value.code == code and shop.current.editors.block == ()


def test_a_change_that_is_based_on_old_rules_is_refused(shop):
    read = revision_of(shop.current.editors)
    shop.edit(pins={"B001": ["B050"]}, revision=read)
    with pytest.raises(ConflictError):
        shop.edit(pins={"B001": ["B060"]}, revision=read)


def test_a_picked_shelf_keeps_its_order_without_what_cannot_be_offered(shop):
    shop.edit(picked=[{"name": "staff", "items": ["B003", "B050", "B001", "B060", "B070"]}])
    shop.edit(block=["B050"], boosts=[boost("B070", strength=1)])
    shop.change_items([{"item_id": "B060", "stock": 0}])
    first, *others = shop.shelves("home", novelty=1, language="en")
    assert (first.name, first.title, first.item_ids) == (
        "staff",
        "Our picks",
        ["B003", "B001", "B070"],
    )
    assert not any("B003" in shelf.item_ids for shelf in others)


def test_any_shelf_can_have_dates(folder, wait):
    shelves = [{"shelf": "picked", "items": ["B017"], "until": date.today()}, "best_sellers"]
    shop = LiveShop.open(folder, placements={"staff": shelves})
    assert [shelf.name for shelf in shop.shelves("staff")] == ["picked", "best_sellers"]
    wait(24)
    assert [shelf.name for shelf in shop.shelves("staff")] == ["best_sellers"]


def test_a_settings_file_replaces_only_its_own_boosts(shop, folder):
    shop.edit(boosts=[boost("B001")])
    for name in "first", "second":
        editors = update(folder, config={"editors": {"boosts": [boost("B002", name=name)]}}).editors
    assert sorted(one.name for one in editors.boosts) == ["push", "second"]
    with pytest.raises(InputError, match="no column 'colour'"):
        update(folder, config={"editors": {"boosts": [boost("B002") | {"where": "colour=red"}]}})


@pytest.fixture
def editions(tmp_path):
    """Build a shop in which A1 and A2 are one book."""
    books = {"item_id": ["A1", "A2", "B"], "title": ["山海經", "山海經", "風雨"], "author": "甲"}
    build(pl.DataFrame(books), out=tmp_path / "editions")
    return tmp_path / "editions"


def offered(folder):
    return sorted(LiveShop.open(folder).recommend(editions=True).item_ids)


@pytest.mark.parametrize(("one_edition", "left"), [(False, ["B"]), (True, ["A2", "B"])])
def test_a_block_covers_every_edition_unless_one_is_asked_for(editions, one_edition, left):
    LiveShop.open(editions).edit(block=["A1"], one_edition=one_edition)
    assert offered(editions) == left


def test_a_block_that_an_earlier_release_stored_stays_a_block_of_one_edition(editions):
    (editions / "standing.json").write_text(json.dumps({"editors": {"block": ["A1"]}}))
    assert offered(editions) == ["A2", "B"]
    update(editions, config={"editors": {"block": ["A1"]}})
    LiveShop.open(editions).edit(pins={"B": ["A2"]})
    assert offered(editions) == ["A2", "B"]


def test_stock_in_a_condition_follows_files_variants_and_live_changes(tmp_path):
    rows = [("A", "a-s", 30), ("A", "a-m", 30), ("B", "b", 70), ("C", "c", 5)]
    books = pl.DataFrame(rows, ["item_id", "sku", "stock"], orient="row")
    build(books.with_columns(title=pl.col("item_id")), out=tmp_path)
    shop = LiveShop.open(tmp_path)

    def overstock():
        return {
            hit.item_id: hit.fields["stock"]
            for hit in shop.recommend(where="庫存>=50", fields="stock")
        }

    assert overstock() == {"A": 60, "B": 70}
    shop.change_items([{"item_id": "a-m", "stock": 19}, {"item_id": "C", "stock": 50}])
    assert overstock() == {"B": 70, "C": 50}
    update(tmp_path)
    assert overstock() == {"B": 70, "C": 50}
    update(tmp_path, pl.DataFrame({"sku": ["a-s", "c"], "stock": [40, 4]}))
    assert overstock() == {"A": 59, "B": 70}


def test_boosts_dismissals_and_gifts_outlast_every_operation(
    demo_folder, shop, folder, event, wait
):
    dismissed = shop.recommend("M0042")[0].item_id
    shop.edit(boosts=[boost("B001")])
    shop.record([event("dismiss", dismissed, customer="M0042")])
    shop.record([event("purchase", "B085", customer="giver", order="g", gift=True)])
    wait(9 * 24)
    shop.record([event("view", "B001")])
    files = [demo_folder / name for name in ("books.csv", "orders.csv")]
    for operation in (
        lambda: update(folder),
        lambda: backup(folder, folder.parent / "saved"),
        lambda: build(*files, out=folder, config={"recommend": {"blend": {"learn": False}}}),
        lambda: rollback(folder),
        lambda: restore(folder.parent / "saved", folder),
    ):
        operation()
        saved = Recommender.open(folder)
        assert [one.name for one in saved.editors.boosts] == ["push"]
        assert dismissed not in saved.recommend("M0042", k=200).item_ids
        assert saved.recommend("giver") == saved.recommend()
