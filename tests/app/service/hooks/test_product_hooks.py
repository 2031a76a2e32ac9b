"""Products that are created, changed and deleted."""

import pytest

from tuijian.recommend import Recommender


@pytest.fixture
def tea(at):
    def tea(minute, small, large, **changed):
        variants = [
            {"id": 44001, "sku": "TEA-S", "price": "100", "inventory_quantity": small},
            {"id": 44004, "sku": "TEA-L", "price": "180", "inventory_quantity": large},
        ]
        product = {"id": 77001, "handle": "tea", "title": "烏龍茶", "status": "active"}
        return product | {"updated_at": at(minute), "variants": variants} | changed

    return tea


@pytest.fixture
def product(at):
    def product(id_, stock="instock", minute=0, **changed):
        fields = {"id": id_, "status": "publish", "stock_status": stock, "parent_id": 0}
        return fields | {"date_modified_gmt": at(minute)[:19]} | changed

    return product


def column(hooked, item_id, name):
    items = Recommender.open(hooked.folder).data.items
    return items.column(name)[items.index(item_id)]


@pytest.mark.parametrize(("large", "is_offered"), [(0, False), (2, True)])
def test_a_product_is_offered_while_a_variant_is_in_stock(shopify, tea, large, is_offered):
    shopify.send("products/update", tea(0, 0, large))
    assert ("tea" in shopify.offered_before_and_after_a_fold()) == is_offered


def test_each_variant_keeps_its_own_stock(shopify, tea):
    shopify.send("products/update", tea(0, 0, 2))
    shopify.client.post("/v1/items", json={"items": [{"item_id": "TEA-L", "stock": 0}]})
    assert "tea" not in shopify.offered_before_and_after_a_fold()


@pytest.mark.parametrize("minute", [0, 1])
def test_an_old_state_does_not_undo_a_sell_out(shopify, tea, minute):
    for state in tea(0, 1, 0), tea(minute, 0, 0), tea(0, 1, 0):
        shopify.send("products/update", state)
    assert "tea" not in shopify.offered_before_and_after_a_fold()


def test_the_price_is_that_of_the_cheapest_variant_in_stock(shopify, tea):
    shopify.send("products/update", tea(0, 0, 2))
    shopify.fold()
    assert column(shopify, "tea", "price") == "180"


def test_the_counts_of_the_variants_add_up(shopify, tea):
    shopify.send("products/update", tea(0, 1, 2))
    shopify.fold()
    model = Recommender.open(shopify.folder).model
    assert model.live.stock_counts[model.graph.items.index("tea")] == 3


def test_a_draft_is_not_offered(shopify, tea):
    shopify.send("products/update", tea(0, 1, 1, status="draft"))
    assert "tea" not in shopify.offered_before_and_after_a_fold()


def test_a_deleted_product_stays_off_sale(shopify, tea):
    shopify.send("products/update", tea(0, 1, 1))
    shopify.send("products/delete", {"id": 77001})
    shopify.send("products/update", tea(1, 1, 1))
    assert "tea" not in shopify.offered_before_and_after_a_fold()


def test_a_copy_with_the_same_skus_is_a_new_product(shopify, tea):
    copy = tea(0, 1, 1, id=77009, handle="green", title="綠茶", body_html="<p>清香</p>")
    shopify.send("products/create", copy)
    shopify.fold()
    assert {"tea", "green"} <= shopify.offered()
    assert column(shopify, "green", "description") == "清香"


def test_a_new_handle_replaces_the_old_one(shopify, tea, at):
    for minute, handle in enumerate(["oolong", "high-mountain"]):
        renamed = tea(minute, 1, 1, handle=handle, created_at=at(-10_000))
        shopify.send("products/update", renamed)
        shopify.fold()
        assert shopify.offered() == {handle, "mug", "pot", "tray"}


def test_a_sale_finds_a_product_that_only_a_webhook_has_named(shopify, tea, order):
    shopify.send("products/create", tea(0, 1, 1, id=77009, handle="green", variants=[]))
    line = {"id": 1, "product_id": 77009, "variant_id": 44009, "quantity": 1, "price": "9"}
    shopify.send("orders/create", order(line_items=[line]))
    assert shopify.revenue() == {"green": 9}


def test_a_parents_update_leaves_its_variations_stock(woo, product):
    woo.send("product.updated", product(11, "outofstock", parent_id=10))
    woo.send("product.updated", product(10, type="variable"))
    assert "10" in woo.offered()
    woo.send("product.updated", product(12, "outofstock", parent_id=10))
    assert "10" not in woo.offered_before_and_after_a_fold()


def test_a_variation_does_not_publish_its_draft_product(woo, product):
    woo.send("product.updated", product(10, type="variable", status="draft"))
    woo.send("product.updated", product(11, parent_id=10))
    assert "10" not in woo.offered_before_and_after_a_fold()


def test_deleting_an_unknown_variation_leaves_its_product(woo, product):
    woo.send("product.created", product(13, parent_id=10))
    woo.send("product.deleted", {"id": 13})
    assert "10" in woo.offered_before_and_after_a_fold()


def test_a_restored_product_is_offered_again(woo, product):
    woo.send("product.deleted", {"id": 20})
    assert "20" not in woo.offered()
    woo.send("product.restored", product(20, minute=1000))
    assert "20" in woo.offered_before_and_after_a_fold()
