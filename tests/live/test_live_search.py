"""A `LiveShop` searches with the newest stock and blocks, and records what it showed."""


def test_an_item_that_sells_out_comes_last_with_a_mark(shop):
    first, *others = shop.search("霧島燈", k=50).item_ids[: shop.search("霧島燈").total]
    shop.change_items([{"item_id": first, "stock": 0}])
    found = shop.search("霧島燈", k=len(others) + 1)
    assert found.item_ids == [*others, first]
    assert [hit.item_id for hit in found if hit.sold_out] == [first]


def test_a_discontinued_item_is_not_found(shop):
    shop.change_items([{"item_id": "B001", "discontinued": True}])
    assert "B001" not in shop.search("B001").item_ids


def test_a_block_applies_to_search_and_suggestions_at_once(shop):
    assert shop.suggest("霧港旅館的")[0].item_id == "B001"
    shop.edit(block=["B001"])
    assert "B001" not in shop.search("霧港旅館").item_ids
    assert shop.suggest("霧港旅館的") == []


def test_what_was_just_bought_is_found(shop, event):
    shop.record([event("purchase", "B051", session="s", order="o1")])
    assert shop.search("B051", session="s").item_ids[0] == "B051"


def test_a_search_is_recorded_with_its_query(shop):
    found = shop.search("密室", session="s", placement="search")
    shop.recorder.flush()
    rows = shop.journal.rows("SELECT placement, query, items FROM lists", ())
    assert found.list_id and [*rows] == [("search", "密室", "\n".join(found.item_ids))]
