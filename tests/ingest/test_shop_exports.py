"""Exports of shop systems, with invented rows under each system's headers."""

# Rows stay on one line, as in an export.
# ruff: noqa: E501
import pytest

from tuijian.core.errors import InputError
from tuijian.ingest import derive, read_changes

TAOBAO_ORDERS = """订单编号,买家会员名,订单状态,订单创建时间,宝贝标题,宝贝种类,宝贝总数量
    71,ann,交易成功,2024-05-01 10:00,木勺，铜壶,2,3
    72,bob,交易成功,2024-05-02 11:00,铜壶,1,1
    73,ann,交易成功,2024-05-03 12:00,铜壶，草席,2,2"""
TAOBAO_LINES = """订单编号,标题,价格,购买数量,外部系统编号,商品属性,订单状态,商家编码
    71,木勺,12,2,S1,,交易成功,S1
    71,铜壶,30,1,S2,,交易成功,S2
    72,铜壶,30,1,S2,,交易成功,S2
    73,铜壶,30,1,S2,,交易成功,S2
    73,草席,45,1,S3,,交易成功,S3"""


def test_taobaos_order_report_alone_asks_for_the_item_report(read):
    with pytest.raises(InputError, match="item report"):
        read(TAOBAO_ORDERS)


def test_taobaos_order_report_serves_alone_if_each_order_has_one_product(read, lines):
    header, _, single, _ = TAOBAO_ORDERS.splitlines()
    assert lines(read(f"{header}\n{single}"), "customer", "item") == [("bob", "铜壶")]


@pytest.mark.parametrize("files", [(TAOBAO_ORDERS, TAOBAO_LINES), (TAOBAO_LINES, TAOBAO_ORDERS)])
def test_taobaos_lines_take_buyer_and_time_from_the_order_report(files, read, lines):
    assert lines(read(*files), "customer", "item", "time") == [
        ("ann", "S1", "2024-05-01 10:00"),
        ("ann", "S2", "2024-05-01 10:00"),
        ("bob", "S2", "2024-05-02 11:00"),
        ("ann", "S2", "2024-05-03 12:00"),
        ("ann", "S3", "2024-05-03 12:00"),
    ]


def test_a_closed_line_of_a_completed_taobao_order_is_no_sale(read, lines):
    closed = TAOBAO_LINES.replace("S3,,交易成功", "S3,,交易关闭")
    assert "S3" not in lines(read(TAOBAO_ORDERS, closed), "item")


def test_an_update_with_new_taobao_orders_asks_for_their_lines(read, write):
    old = read(TAOBAO_ORDERS, TAOBAO_LINES)
    orders = write("new.csv", TAOBAO_ORDERS.replace("73,", "74,"))
    with pytest.raises(InputError, match="item report"):
        read_changes(old.records, old.dataset.items, events=orders)


SHOPLINE = """Product ID (DO NOT EDIT),Product Name (English),Product Name (Traditional Chinese),Hidden Product,Status,Regular Price,Sale Price,Unlimited Quantity,Quantity (DO NOT EDIT),Variant ID (DO NOT EDIT),Variant Quantity (DO NOT EDIT),Barcode
    商品編號,商品名稱 (英文),商品名稱 (繁體中文),隱藏商品,上架狀態,商品原價,商品特價,無限數量,數量,選項編號,選項數量,商品條碼編號
    p1,Scarf,圍巾,N,N,380,0,N,4,v1,2,4710000000011
    p1,,,,,,,,,v2,2,4710000000028
    p2,Bowl,飯碗,N,Y,250,200,N,3,,,4710000000035
    p3,Fan,紙扇,N,Y,120,0,N,0,,,4710000000042
    p4,Card,,N,Y,50,0,Y,0,,,
    p5,Box,木盒,Y,Y,90,0,N,5,,,"""
SHOPLINE_STOCK = """商品名稱,選項,商品貨號,商品條碼,分類,商品原價,庫存總量
    圍巾,紅,,4710000000011,配件,380,2
    圍巾,藍,,4710000000028,配件,380,0
    飯碗,,,4710000000035,餐具,250,0"""


def test_shopline_products_have_their_chinese_titles(read, column):
    titles = {"p1": "圍巾", "p2": "飯碗", "p3": "紙扇", "p4": "Card", "p5": "木盒"}
    assert column(read(items=SHOPLINE), "title") == titles


def test_shoplines_stock_report_joins_the_rows_of_one_name(read, column):
    assert column(read(items=SHOPLINE_STOCK), "price") == {"圍巾": "380", "飯碗": "250"}


def test_shoplines_stock_report_updates_products_by_barcode(read, write, column):
    old = read(items=SHOPLINE)
    new = derive(*read_changes(old.records, old.dataset.items, write("s.csv", SHOPLINE_STOCK)))
    assert column(new, "available") == column(old, "available") | {"p2": False}


WOO = "ID,Type,SKU,Name,Published,Visibility in catalog,In stock?,Sale price,Regular price,Date sale price ends,Parent\n"
PRESTASHOP = """Product ID;Active (0/1);Name *;Categories (x,y,z...);Price tax excluded;Quantity;Unit price;Visibility;Out of stock action
    1;1;Bell;Garden,Brass;14.5;2;;both;2
    2;1;Rake;Garden;32;0;;both;2
    3;1;Hose;Garden;9;0;;search;1
    4;1;Seed;Garden;1;5;;none;0"""
CATALOGUES = {
    "SHOPLINE products": (
        SHOPLINE,
        {"p1": False, "p2": True, "p3": False, "p4": True, "p5": False},
    ),
    "SHOPLINE stock": (SHOPLINE_STOCK, {"圍巾": True, "飯碗": False}),
    "Wix": (
        """handleId,fieldType,name,collection,sku,price,visible,inventory
        a,Product,Soap,Home;Bath,,18,true,InStock
        a,Variant,,,SO-S,,true,4
        a,Variant,,,SO-L,,true,0
        b,Product,Mat,Home,MA,6,false,InStock
        c,Product,Jar,Home,,6,true,InStock
        c,Variant,,,,,true,0
        c,Variant,,,,,false,3""",
        {"a": True, "b": False, "c": False},
    ),
    "Shopify inventory": (
        """Handle,Title,SKU,HS Code,COO,Location,Unavailable (not editable),Available (not editable),On hand (current),On hand (new)
        ink,Ink,INK,,,North,0,0,1,
        ink,Ink,INK,,,South,not stocked,not stocked,not stocked,
        pen,Pen,PEN,,,North,0,0,0,
        pen,Pen,PEN,,,South,0,4,4,""",
        {"ink": False, "pen": True},
    ),
    "PrestaShop": (PRESTASHOP, {"1": True, "2": False, "3": True, "4": False}),
    "WooCommerce's parent row": (
        f"{WOO}7,variable,hat,Hat,1,visible,1,,,,\n8,variation,hat-s,Hat - S,1,visible,0,,10,,hat",
        {"7": False},
    ),
    "WooCommerce's disabled variation": (
        f"{WOO}7,variable,hat,Hat,1,visible,1,,,,\n8,variation,hat-s,Hat - S,1,visible,0,,10,,hat\n9,variation,hat-l,Hat - L,0,visible,1,,10,,hat",
        {"7": False},
    ),
    "Magento's unmanaged stock": (
        """sku,name,product_online,is_in_stock,manage_stock,use_config_manage_stock
        PDF,Guide,1,0,0,0
        INK,Ink,1,0,0,1""",
        {"PDF": True, "INK": False},
    ),
}


@pytest.mark.parametrize("system", CATALOGUES)
def test_only_what_can_be_bought_is_offered(system, read, column):
    text, offered = CATALOGUES[system]
    assert column(read(items=text), "available") == offered


def test_shopifys_inventory_by_location_names_asks_for_the_column(read, column):
    text = "Handle,Title,SKU,HS Code,COO,North\nink,Ink,INK,,,0"
    with pytest.raises(InputError, match="--map stock=LOCATION"):
        read(items=text)
    assert column(read(items=text, map=["stock=North"]), "available") == {"ink": False}


def test_prestashops_discount_counts_while_it_runs(read, column):
    items = """Product ID;Active (0/1);Name *;Price tax included;Discount amount;Discount percent;Discount from (yyyy-mm-dd);Discount to (yyyy-mm-dd)
        1;1;Bell;20;5;50;;
        2;1;Rake;19.9;0;10;2020-01-01;0000-00-00 00:00:00
        3;1;Hose;20;5;;2020-01-01;2020-02-01
        4;1;Seed;20;;;;"""
    assert column(read(items=items), "price") == {"1": "15", "2": "17.91", "3": "20", "4": "20"}


def test_prestashops_price_is_not_its_unit_price(read, column):
    assert column(read(items=PRESTASHOP), "price") == {"1": "14.5", "2": "32", "3": "9", "4": "1"}


@pytest.mark.parametrize(
    ("end", "price"), [("", "100"), ("2099-01-01", "100"), ("2020-01-01", "500")]
)
def test_a_sale_price_counts_until_the_sale_ends(end, price, read, column):
    reading = read(items=f"{WOO}2,simple,CUP,Cup,1,visible,1,100,500,{end},")
    assert column(reading, "price") == {"2": price}


@pytest.mark.parametrize(
    "price", ["NT.280", "NT$.280", "NT$280.-", "280 JPY", "SGD 280", "280元", "新臺幣280"]
)
def test_a_price_may_name_its_currency(price, read, column):
    assert column(read(items=f"item_id,price\nA,{price}\nB,$.50"), "price") == {
        "A": "280",
        "B": "0.5",
    }


@pytest.mark.parametrize("other", ["US$9", "USD 9", "9 USD"])
def test_a_price_in_a_foreign_currency_is_left_out(other, read, column):
    reading = read(items=f"item_id,price\nA,NT$280\nB,{other}\nC,300 TWD\nD,50")
    assert column(reading, "price") == {"A": "280", "B": "", "C": "300", "D": "50"}
    assert any("USD are left out (rows 3)" in note for note in reading.report.notes)


def test_rare_currencies_among_plain_prices_are_all_foreign(read, column):
    plain = "".join(f"P{n},20元\n" for n in range(30))
    prices = column(read(items=f"item_id,price\n{plain}A,TWD 280\nB,TWD 300\nC,HK$88"), "price")
    assert [prices[item] for item in ("P0", "A", "B", "C")] == ["20", "", "", ""]


def test_spellings_of_one_currency_keep_their_prices(read, column):
    reading = read(items="item_id,price\nA,NT$280\nB,300 TWD\nC,新臺幣90\nD,$5")
    assert column(reading, "price") == {"A": "280", "B": "300", "C": "90", "D": "5"}


def test_a_transaction_that_ga4_was_sent_twice_counts_once(read, lines):
    reading = read("""event_timestamp,event_name,user_pseudo_id,transaction_id,item_id,quantity
        1767225600000000,purchase,1.2,T1,A,1
        1767225600000000,purchase,1.2,T1,B,1
        1767225660000000,purchase,1.2,T1,A,1
        1767225660000000,purchase,1.2,T1,B,1
        1767225700000000,purchase,1.2,T2,A,1""")
    assert lines(reading, "order", "item") == [("T1", "A"), ("T1", "B"), ("T2", "A")]


WOO_LINES = "order_id,product_id,customer_id,product_qty\n100,20,1,1\n101,10,2,1"


def test_woocommerces_counter_is_never_a_customer_id(read, lines):
    assert lines(read(WOO_LINES), "order", "customer") == [("100", None), ("101", None)]


def test_woocommerces_lookup_table_gives_the_user_id(read, lines):
    users = "customer_id,user_id,username\n1,2,ann\n2,,"
    assert lines(read(WOO_LINES, users), "customer") == ["2", None]


def test_shopifys_first_row_is_a_variant_like_the_others(read, column):
    items = """
        Handle,Title,Variant SKU,Variant Price,Variant Inventory Qty
        mug,Mug,a,200,0
        mug,,b,300,2
        pot,Pot,c,900,1
        pot,,d,500,2"""
    assert column(read(items=items), "price") == {"mug": "300", "pot": "500"}


def test_woocommerce_products_in_simplified_chinese(read, column):
    reading = read(
        items="""ID,类型,名称,已发布,在列表页可见,有货？,库存,促销价格,常规售价,父级
        1,simple,木勺,1,visible,1,,9,12,
        2,simple,铜壶,1,visible,0,,,30,
        3,simple,草席,-1,visible,1,,,45,
        4,simple,竹篮,1,hidden,1,,,20,
        5,variable,陶杯,1,visible,1,,,,
        6,variation,陶杯 - 大,1,visible,1,,,18,id:5"""
    )
    offered = [id_ for id_, is_offered in column(reading, "available").items() if is_offered]
    assert offered == ["1", "5"]
    assert column(reading, "price") == {"1": "9", "2": "30", "3": "45", "4": "20", "5": "18"}


def test_woocommerces_order_export_numbers_lines_and_not_items(read, lines):
    reading = read(
        """Order Number,Email (Billing),Item #,SKU,Item Name,Quantity,Item Cost
        71,ann@example.com,1,,木勺,2,12
        72,bob@example.com,1,,銅壺,1,30"""
    )
    assert lines(reading, "order", "item") == [("71", "木勺"), ("72", "銅壺")]


def test_squarespace_has_variants_below_their_product(read, column, lines):
    reading = read(
        """Order ID,Email,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Lineitem variant
        1,ann@example.com,2024-05-01 10:00,2,陶杯,S2,大
        1,,,1,木勺,S4,""",
        items="""Product ID [Non Editable],Variant ID [Non Editable],Title,SKU,Stock,Visible
        p1,v1,陶杯,S1,0,Yes
        ,v2,,S2,Unlimited,
        p2,v3,木勺,S3,5,No
        ,v4,,S4,5,""",
    )
    assert column(reading, "available") == {"p1": True, "p2": False}
    assert lines(reading, "customer", "item", "quantity") == [
        ("ann@example.com", "p1", 2),
        ("ann@example.com", "p2", 1),
    ]


def test_bigcommerces_stock_counts_only_at_the_level_where_it_is_tracked(read, column):
    items = """Item,ID,Name,SKU,Inventory Tracking,Current Stock,Is Visible
        Product,1,陶杯,S1,none,0,TRUE
        Variant,2,,S1a,,0,
        Image,9,"",,,,
        Product,2,木勺,S2,none,0,FALSE
        Product,3,茶壺,S3,product,4,TRUE
        Variant,3,,S3a,,0,
        Product,4,茶盤,S4,product,0,TRUE
        Variant,4,,S4a,,7,
        Image,10, ,,,,
        Product,5,茶巾,S5,variant,0,TRUE
        Variant,5,,S5a,,0,
        Variant,6,,S5b,,2,
        Product,6,茶罐,S6,variant,9,TRUE
        Variant,7,,S6a,,0,
        Image,11,,,,,
        Product,7,茶匙,S7,product,0,TRUE
        Image,12,,,,,"""
    offered = column(read(items=items), "available")
    assert offered == {str(n): n in (1, 3, 5) for n in range(1, 8)}


def test_amazons_order_report_has_a_status_and_a_total_for_each_line(read, lines):
    reading = read(
        """amazon-order-id,order-status,sku,item-status,quantity,item-price
        058-1,Shipped,S1,Shipped,2,24
        058-1,Shipped,S2,Cancelled,1,30"""
    )
    assert lines(reading, "order", "item") == [("058-1", "S1")]
    assert reading.records.lines.frame["price"].min() == 12


def test_an_empty_column_of_counts_does_not_excuse_an_unread_one(read):
    with pytest.raises(InputError, match="sold out"):
        read(items="商品編號,品名,庫存,是否有貨\n1,木勺,,是\n2,銅壺,,否")


def test_a_guests_order_that_a_discount_made_free_is_a_sale(read, lines):
    reading = read(
        """Name,Email,Subtotal,Discount Amount,Lineitem sku,Lineitem quantity,Lineitem price
        #1,,0,30,S1,1,30
        #2,ann@example.com,30,0,S1,1,30"""
    )
    assert sorted(lines(reading, "order")) == ["#1", "#2"]


def test_ecshops_table_of_goods(read, column):
    reading = read(
        items="""goods_id,goods_name,shop_price,is_on_sale,is_delete,goods_number
        1,木勺,12,1,0,5
        2,铜壶,30,0,0,5
        3,草席,45,1,1,5
        4,竹篮,20,1,0,0"""
    )
    assert column(reading, "available") == {"1": True, "2": False, "3": False, "4": False}
    assert column(reading, "price")["1"] == "12"


def test_stock_that_can_be_sold_comes_before_the_total(read, column):
    reading = read(items="商品编号,商品名称,总库存,可用库存\n1,木勺,5,0\n2,铜壶,5,1")
    assert column(reading, "available") == {"1": False, "2": True}


@pytest.mark.parametrize(
    "header", ["锁定库存", "是否启用规格", "允许缺货下单", "self_published", "parent_company"]
)
def test_a_column_that_only_mentions_stock_or_listing_stops_nothing(read, column, header):
    reading = read(items=f"商品编号,商品名称,{header}\n1,木勺,0\n2,铜壶,1\n3,草席,1")
    assert all(column(reading, "available").values())


def test_prices_with_a_unit_or_a_range(read, column):
    reading = read(items="商品编号,商品名称,价格\n1,苹果,5.5元/斤\n2,梨,¥39起\n3,桃,100-200元")
    assert column(reading, "price") == {"1": "5.5", "2": "39", "3": "100"}


@pytest.mark.parametrize(
    "header", ["goods,goods_id,buyer,buyer_user_id", "a,商品ID,下单账号,买家ID"]
)
def test_ids_come_before_columns_that_may_hold_names(read, lines, header):
    reading = read(f"{header}\n茶,A,客服,7\n茶,B,客服,8")
    assert lines(reading, "customer", "item") == [("7", "A"), ("8", "B")]


def test_a_table_with_items_is_not_woocommerces_table_of_customers(read, lines):
    reading = read("customer_id,user_id,username,book_id\n1,5,ann,A\n2,6,bob,B")
    assert lines(reading, "customer", "item") == [("1", "A"), ("2", "B")]
