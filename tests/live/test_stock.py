"""Stock belongs to variants, and the newest statement about each variant decides."""

import os
import shutil
import time

import polars as pl
import pytest

from tuijian.app import build, update
from tuijian.live import LiveShop

SHOPIFY = "Handle,Title,Variant SKU,Variant Inventory Qty\na,山,a-1,{}\na,,a-2,4\nb,海,b-1,4\n"
WOO = """ID,Type,SKU,Name,Published,In stock?,Parent
1,variable,tee,Tee,1,1,
2,variation,tee-s,Tee - S,1,1,tee
3,variation,tee-m,Tee - M,1,0,tee
4,variation,tee-l,Tee - L,0,1,tee
5,simple,mug,Mug,1,1,
"""


@pytest.fixture(params=["overlay", "folded"])
def store(request, tmp_path):
    class Store:
        model, catalogue = tmp_path / "model", tmp_path / "items.csv"

        def build(self, text):
            self.catalogue.write_text(text, "utf-8")
            os.utime(self.catalogue, (time.time() - 60,) * 2)
            build(self.catalogue, out=self.model)

        def send(self, item_id, **facts):
            LiveShop.open(self.model).change_items([{"item_id": item_id, **facts}])

        def offers(self, item_id):
            shop = update(self.model) if request.param == "folded" else LiveShop.open(self.model)
            return item_id in shop.recommend().item_ids

    return Store()


def test_a_product_sells_out_when_its_last_variant_does(store):
    store.build(SHOPIFY.format(0))
    assert store.offers("a")
    store.send("a-2", stock=0)
    assert not store.offers("a")
    store.send("a-1", stock=1)
    assert store.offers("a")


def test_a_file_restocks_a_variant_that_sold_out_live(store):
    store.build(SHOPIFY.format(4))
    store.send("a-1", stock=0)
    update(store.model, pl.DataFrame({"sku": ["a-1"], "stock": [4]}))
    store.send("a-2", stock=0)
    assert store.offers("a")


def test_a_file_sells_out_the_variant_that_was_left(store):
    store.build(SHOPIFY.format(4))
    store.send("a-1", stock=0)
    update(store.model, pl.DataFrame({"sku": ["a-2"], "stock": [0]}))
    assert not store.offers("a")


@pytest.mark.parametrize("name", ["tee-s", "2", "tee", "1"])
def test_neither_a_parent_nor_a_disabled_variation_keeps_a_product_in_stock(store, name):
    store.build(WOO)
    assert store.offers("1")
    store.send(name, stock=0)
    assert not store.offers("1")


def test_a_discontinued_variant_leaves_the_others_on_sale(store):
    store.build(SHOPIFY.format(4))
    store.send("a-1", discontinued=True)
    assert store.offers("a")
    store.send("a-2", stock=0)
    assert not store.offers("a")


def test_a_variant_that_a_new_catalogue_replaces_is_gone(store):
    store.build(SHOPIFY.format(0))
    store.catalogue.write_text(SHOPIFY.format(0).replace("a-2,4", "a-3,0"), "utf-8")
    update(store.model, store.catalogue)
    assert not store.offers("a")


@pytest.mark.parametrize(("stock", "offered"), [(-2, True), (0, False), (3, True)])
def test_a_backorder_is_offered_live_and_in_a_file(store, stock, offered):
    store.build(f"item_id,title,available,stock\na,山,true,{stock}\nb,海,true,4\n")
    store.send("b", available=True, stock=stock)
    assert store.offers("a") == store.offers("b") == offered


@pytest.mark.parametrize("command", ["update", "build"])
@pytest.mark.parametrize("other_rows", ["", "c,風,c-1,4\n"])
def test_a_copy_of_an_old_export_brings_nothing_back(store, tmp_path, command, other_rows):
    store.build(SHOPIFY.format(4))
    store.send("b-1", stock=0)
    copy = shutil.copyfile(store.catalogue, tmp_path / "copy.csv")
    copy.write_text(copy.read_text("utf-8") + other_rows, "utf-8")
    update(store.model, copy) if command == "update" else build(copy, out=store.model)
    assert not store.offers("b")


def test_an_export_from_over_a_day_after_the_sell_out_is_believed(store, wait):
    store.build(SHOPIFY.format(4))
    store.send("b-1", stock=0)
    wait(25)
    store.catalogue.write_text(SHOPIFY.format(3), "utf-8")
    os.utime(store.catalogue, (time.time(),) * 2)
    update(store.model, store.catalogue)
    assert store.offers("b")


def test_a_file_that_was_read_before_can_still_sell_an_item_out(store, tmp_path):
    store.build(SHOPIFY.format(4))
    (sold_out := tmp_path / "stock.csv").write_text("sku,stock\nb-1,0")
    update(store.model, sold_out)
    store.send("b-1", stock=5)
    os.utime(sold_out, (time.time(),) * 2)
    update(store.model, sold_out)
    assert not store.offers("b")


def test_a_sku_may_sell_out_before_a_file_describes_it(store):
    store.build(SHOPIFY.format(4))
    store.send("c-1", stock=0)
    store.catalogue.write_text(SHOPIFY.format(4) + "c,風,c-1,4\n", "utf-8")
    os.utime(store.catalogue, (time.time() - 30,) * 2)
    update(store.model, store.catalogue)
    assert not store.offers("c")


def test_a_change_to_a_variant_that_is_gone_leaves_its_product_alone(store):
    store.build(SHOPIFY.format(4))
    store.send("a-2", discontinued=True)
    store.build(SHOPIFY.format(4).replace("a-2", "a-3"))
    assert store.offers("a")
