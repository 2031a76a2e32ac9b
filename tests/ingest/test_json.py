"""JSON as APIs give it, and the objects of Shopify and WooCommerce."""

import json

import pytest

from tuijian.core.errors import InputError
from tuijian.ingest import derive, read_changes, read_dataset
from tuijian.ingest.sources import shop_apis

ITEMS = [{"id": 1, "title": "山"}, {"id": 2, "title": "海"}]


@pytest.fixture
def saved(write):
    return lambda value, name="api.json": write(name, json.dumps(value, indent=2).encode())


@pytest.mark.parametrize(
    "value",
    [
        ITEMS,
        {"products": ITEMS},
        {"id": "request-7", "products": ITEMS},
        {"status": "ok", "title": "Shop", "errors": [], "result": ITEMS},
        {"code": 0, "data": {"total": 2, "list": ITEMS}},
        {"data": {"products": {"edges": [{"node": item} for item in ITEMS]}}},
        [{"products": ITEMS[:1]}, {"products": ITEMS[1:]}],
        [{"product": item} for item in ITEMS],
    ],
)
def test_records_are_found_inside_any_wrapper(value, saved, column):
    assert column(read_dataset(saved(value)), "title") == {"1": "山", "2": "海"}


def test_pages_may_follow_each_other_in_one_file(write, column):
    pages = "".join(json.dumps({"products": [item]}, indent=1) for item in ITEMS)
    assert column(read_dataset(write("pages.json", pages)), "title") == {"1": "山", "2": "海"}


def test_flat_lines_read_by_polars_equal_an_array_read_by_python(write, saved, content):
    records = [
        {"id": 12345678901234567890, "title": 'a "b"\\ 山', "price": 1.50, "available": True},
        {"id": "007", "title": None, "price": 3, "available": False},
        {"id": 7},
    ]
    as_lines = read_dataset(write("items.jsonl", "\n".join(map(json.dumps, records))))
    assert content(as_lines.dataset) == content(read_dataset(saved(records)).dataset)


def test_a_nested_date_is_read(write, column):
    text = '{"_id":1,"title":"山","publishedDate":{"$date":"1970-01-02T00:00:00.000-0700"}}'
    assert column(read_dataset(write("items.jsonl", text)), "published") == {"1": 86400}


def test_a_list_of_objects_gives_their_names(saved, column):
    item = {"id": 1, "categories": [{"id": 7, "name": "書"}, {"id": 8, "name": "詩"}]}
    assert column(read_dataset(saved([item])), "category") == {"1": "書|詩"}


def test_nested_variants_give_their_stock(saved, column):
    items = [{"id": n, "variants": [{"sku": f"S{n}", "stock": n}, {"stock": 0}]} for n in (0, 1)]
    assert column(read_dataset(saved(items)), "available") == {"0": False, "1": True}


def test_each_nested_line_of_an_order_is_an_event(saved, lines):
    order = {"id": 5, "customer": {"id": 9, "name": "Ann"}, "items": [{"sku": "A"}, {"sku": "B"}]}
    found = lines(read_dataset(events=saved({"orders": [order]})), "order", "customer", "item")
    assert found == [("5", "9", "A"), ("5", "9", "B")]


def shopify_product(number, status="active", **variant):
    stock = {"inventory_management": "shopify", "inventory_policy": "deny", "inventory_quantity": 0}
    variant = {"id": 10 * number, "sku": f"S{number}", "price": "9.00"} | stock | variant
    product = {"id": number, "handle": f"h{number}", "title": "Bag", "product_type": "Bags"}
    return product | {"status": status, "variants": [variant]}


SHOPIFY_PRODUCTS = [
    shopify_product(1),
    shopify_product(2, inventory_quantity=5),
    shopify_product(3, inventory_policy="continue"),
    shopify_product(4, inventory_management=None),
    shopify_product(5, "draft", inventory_quantity=5),
]
SHOPIFY_ORDER = {
    "id": 900,
    "name": "#1001",
    "created_at": "2024-03-05T13:10:00+08:00",
    "financial_status": "partially_refunded",
    "cancelled_at": None,
    "customer": {"id": 77, "email": "ann@example.com"},
    "line_items": [
        {"id": 1, "product_id": 1, "variant_id": 10, "sku": "S1", "quantity": 3, "price": "9.00"},
        {"id": 2, "product_id": 2, "variant_id": 20, "sku": "S2", "quantity": 1, "price": "9.00"},
    ],
    "refunds": [
        {
            "created_at": "2024-03-09T09:00:00+08:00",
            "refund_line_items": [{"line_item_id": 1, "quantity": 2}],
        }
    ],
}


def test_shopifys_products_are_offered_by_stock_policy_and_status(saved, column):
    offered = column(read_dataset(saved({"products": SHOPIFY_PRODUCTS})), "available")
    assert offered == {"h1": False, "h2": True, "h3": True, "h4": True, "h5": False}


def test_a_shopify_refund_is_a_return(saved, lines):
    reading = read_dataset(saved(SHOPIFY_PRODUCTS), saved({"order": SHOPIFY_ORDER}, "orders.json"))
    assert lines(reading, "customer", "item", "quantity", "time") == [
        ("ann@example.com", "h1", 3, "2024-03-05 13:10"),
        ("ann@example.com", "h2", 1, "2024-03-05 13:10"),
        ("ann@example.com", "h1", -2, "2024-03-09 09:00"),
    ]


@pytest.mark.parametrize(
    "change", [{"cancelled_at": "2024-03-06"}, {"test": True}, {"financial_status": "refunded"}]
)
def test_an_undone_shopify_order_leaves_no_event(change, saved, lines):
    orders = saved([SHOPIFY_ORDER | change], "orders.json")
    assert lines(read_dataset(saved(SHOPIFY_PRODUCTS), orders), "item") == []


def test_a_shopify_order_in_both_csv_and_json_counts_once(saved, write, lines):
    export = write("orders.csv", "Name,Lineitem quantity,Lineitem sku\n#1001,3,S1\n#1001,1,S2")
    events = [export, saved([SHOPIFY_ORDER], "orders.json")]
    assert lines(read_dataset(saved(SHOPIFY_PRODUCTS), events), "quantity") == [3, 1, -2]


def test_one_parsed_object_maps_to_rows():
    sale, _, refund = shop_apis.shopify_order(SHOPIFY_ORDER)
    assert (sale["order_id"], sale["sku"], refund["quantity"]) == ("#1001", "S1", "-2")


def test_orders_given_as_a_catalogue_are_refused(saved):
    with pytest.raises(InputError, match="Give it to --events"):
        read_dataset(saved([SHOPIFY_ORDER]))


def test_a_day_without_orders_updates_nothing(read, saved, lines):
    old = read("item_id\nA")
    new = derive(*read_changes(old.records, old.dataset.items, events=saved({"orders": []})))
    assert lines(new, "item") == ["A"]


def woo_product(number, **members):
    usual = {"status": "publish", "catalog_visibility": "visible", "stock_status": "instock"}
    return (
        {"id": number, "name": "Stool", "categories": [{"id": 8, "name": "Seats"}]}
        | usual
        | members
    )


def test_woocommerces_products_are_offered_by_stock_status_and_visibility(saved, column):
    up = {"up": [{"href": "https://shop.example/wp-json/wc/v3/products/5"}]}
    products = [
        woo_product(1, catalog_visibility="hidden"),
        woo_product(2, stock_status="onbackorder"),
        woo_product(3, stock_status="outofstock"),
        woo_product(4, status="pending"),
        woo_product(5),
        {"id": 51, "status": "publish", "stock_status": "outofstock", "_links": up},
    ]
    reading = read_dataset(saved(products))
    assert [item for item, offered in column(reading, "available").items() if offered] == ["2"]
    assert set(column(reading, "category").values()) == {"Seats"}


def test_a_woocommerce_refund_returns_the_goods_of_its_order(saved, lines):
    def order(number, quantity, **members):
        times = {"date_created": "2024-03-05T13:00:00", "date_created_gmt": "2024-03-05T05:00:00"}
        line = {"product_id": 2, "variation_id": 0, "quantity": quantity, "price": 25}
        return {"id": number, "line_items": [line]} | times | members

    orders = [
        order(1, 2, customer_id=7, status="completed"),
        order(2, 1, customer_id=0, status="processing"),
        order(3, 1, customer_id=7, status="failed"),
    ]
    refunds = [order(4, -1, parent_id=1, refunded_by=1)]
    reading = read_dataset(events=[saved(orders), saved(refunds, "refunds.json")])
    assert lines(reading, "order", "customer", "quantity") == [
        ("1", "7", 2),
        ("2", None, 1),
        ("1", "7", -1),
    ]
    assert reading.settings.utc_offset == 8


@pytest.mark.parametrize(
    "parts",
    [
        {"items": [{"sku": "T1", "qty": 1}]},
        {"products": [{"id": 2, "title": "杯"}]},
        {"variants": [{"id": 11, "title": "100g"}]},
    ],
)
def test_a_products_inner_lists_change_neither_its_id_nor_its_title(write, column, parts):
    records = {"id": 1, "name": "禮盒", "price": 9} | parts, {"id": 2, "name": "杯"}
    path = write("items.jsonl", "\n".join(map(json.dumps, records)))
    assert column(read_dataset(path), "title") == {"1": "禮盒", "2": "杯"}


def test_a_sale_with_two_options_counts_once(write, lines):
    sale = {"user_id": 1, "item_id": "A", "variants": [{"name": "紅"}, {"name": "大"}]}
    assert lines(read_dataset(events=write("sales.json", json.dumps([sale]))), "item") == ["A"]


def test_a_nested_id_names_an_events_item_but_not_a_catalogues(saved, column, lines):
    records = [{"id": n, "name": f"Blue {n}", "product": {"id": 9, "name": "Bag"}} for n in (1, 2)]
    assert column(read_dataset(saved(records)), "title") == {"1": "Blue 1", "2": "Blue 2"}
    events = [{"id": 1, "user_id": "M1", "product": {"id": 9}}]
    assert lines(read_dataset(events=saved(events)), "item") == ["9"]


def test_woocommerces_store_api_gives_prices_in_minor_units(saved, column):
    def product(number, price, minor_unit, **others):
        prices = {"price": price, "regular_price": "9999", "currency_minor_unit": minor_unit}
        return {"id": number, "name": "Bag", "prices": prices, "is_in_stock": True} | others

    products = [
        product(1, "1105", 2, parent=0),
        product(2, "350", 0, is_in_stock=False),
        product(3, "1200", 2, parent=1),
    ]
    reading = read_dataset(saved(products))
    assert column(reading, "price") == {"1": "11.05", "2": "350"}
    assert column(reading, "available") == {"1": True, "2": False}
