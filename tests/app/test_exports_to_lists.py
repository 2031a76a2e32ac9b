"""What the rows of an export mean, seen in the lists of the model built from it. All invented."""

import polars as pl
import pytest

from tuijian.app import build


def build_linking_all(*tables, **named):
    """One shopper is enough for a link, so that each row shows in the lists."""
    return build(*tables, **named, config={"recommend": {"min_shoppers": 1}})


def table(header, *rows):
    return pl.DataFrame([row.split(",") for row in rows], header.split(","), orient="row")


def linked(shop, **query):
    """List the items that follow from the query, without the best sellers that fill a list."""
    return {hit.item_id for hit in shop.recommend(**query, method="associate") if not hit.fallback}


def test_two_guests_baskets_never_link():
    lines = ("1,A,0,1", "1,B,0,1", "2,C,0,1", "2,D,0,1")
    shop = build_linking_all(events=table("order_id,product_id,customer_id,product_qty", *lines))
    assert linked(shop, items=["A"]) == {"B"} and linked(shop, items=["C"]) == {"D"}


def test_only_what_was_kept_counts():
    events = table(
        "order_id,customer_id,item_id,quantity,status",
        *("1,M1,K,1,", "1,M1,A,1,", "2,M1,A,-1,", "3,M1,B,2,", "4,M1,B,-1,"),
        *("5,M1,C,-1,", "6,M1,D,1,cancelled"),
        *("7,,G,1,", "7,,H,1,", "7,,I,1,", "7,,I,-1,", "8,,H,-1,"),
    )
    shop = build_linking_all(events=events)
    assert linked(shop, items=["K"]) == {"B"} and linked(shop, items=["G"]) == {"H"}


def test_one_star_is_seen_and_never_a_liking():
    ratings = ("1,A,5", "1,B,1", "2,A,5", "2,C,5", "3,B,5", "3,D,5")
    shop = build_linking_all(events=table("customer_id,item_id,rating", *ratings))
    assert linked(shop, customer="1") == {"C"}
    assert "B" not in [hit.item_id for hit in shop.recommend(customer="1")]


def test_an_export_given_twice_gives_the_same_model(small_shop, tmp_path, contents_of):
    events = small_shop["events"]
    build(events=events, out=tmp_path / "once")
    build(events=[events, events], out=tmp_path / "twice")
    assert contents_of(tmp_path / "once") == contents_of(tmp_path / "twice")


def test_unlisted_and_sold_out_items_inform_the_links_and_are_not_offered():
    items = table("item_id,title,stock", "A,,1", "B,海,0", "C,雲,1")
    shop = build_linking_all(items, table("customer_id,item_id", "1,A", "1,B", "1,Z", "2,C"))
    assert linked(shop, items=["Z"]) == linked(shop, items=["B"]) == {"A"}
    assert [hit.title for hit in shop.recommend(items=["C"])] == ["A"]


@pytest.mark.parametrize(
    "header", ["order_id,customer_id,item_id,price", "order_id,customer_id,item_id,x"]
)
def test_a_gift_in_most_orders_heads_no_list(header):
    rows = []
    for n in range(120):
        rows += [f"{n},M{n},A{n % 12},100", f"{n},M{n},B{n % 12},100"]
        rows += [f"{n},M{n},GIFT,0"] * (n % 10 > 0)
    shop = build_linking_all(events=table(header, *rows))
    heads = [shop.recommend(items=[f"A{n}"])[0].item_id for n in range(12)]
    assert heads == [f"B{n}" for n in range(12)]
    assert shop.recommend()[0].item_id != "GIFT"


def test_markup_offers_and_headings_are_no_phrases_and_no_reasons():
    subjects = ["深海生物", "高山植物", "古代建築"]
    blurb = '<p style="color:red">本書介紹{0}。</p><h2>作者簡介</h2><p>研究{0}&nbsp;多年。</p>'
    items = table(
        "item_id,title,description",
        *(
            f"{n},【限時免運】{subjects[n % 3]}{n},{blurb.format(subjects[n % 3])}"
            for n in range(9)
        ),
    )
    shop = build_linking_all(items)
    shown = " ".join(hit.reason for n in range(9) for hit in shop.similar(str(n)))
    assert "深海生物" in shown
    assert not any(noise in shown for noise in ("免運", "本書", "簡介", "style", "color", "nbsp"))


def test_the_smallest_shops_get_valid_lists():
    assert list(build(table("item_id,title", "A,……")).similar("A")) == []
    lone_lines = build(events=table("order_id,item_id", "1,A", "2,B"))
    assert [(hit.item_id, hit.fallback) for hit in lone_lines.recommend(items=["A"])] == [
        ("B", True)
    ]


def test_titles_stay_text(command, tmp_path):
    items = table("item_id,title", "A,山", "B,=1+1", "C,<script>")
    build(items, table("order_id,item_id", "1,A", "1,B", "1,C"), out=tmp_path / "model")
    asking = "recommend", tmp_path / "model", "--item", "A"
    assert "B,'=1+1," in command(*asking, "--format", "csv")[1]
    assert all(title in command(*asking)[1] for title in ("=1+1", "<script>"))
