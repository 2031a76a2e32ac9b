# Rows stay on one line, as in an export.
# ruff: noqa: E501
SHOPIFY_PRODUCTS = """\
    Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Image Src
    mug,Mug,<p>A tall mug</p>,Hill,Kitchen,"tea, clay",TRUE,MUG-R,shopify,0,a.jpg
    mug,,,,,,,MUG-B,shopify,4,
    mug,,,,,,,,,,b.jpg
    map,Sea Map,,Hill,Paper,,TRUE,,,0,
    pen,Pen,,Hill,Paper,,FALSE,PEN,shopify,9,
    ink,Ink,,Hill,Paper,,TRUE,INK,shopify,0,"""
SHOPIFY_ORDERS = """\
    Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku,Billing Name,Cancelled at,Id
    #1001,ann@example.com,paid,2024-03-05 13:10:00 +0800,2,Mug - Red,MUG-R,Ann Lee,,51
    #1001,,,,1,Sea Map - Large,,,,
    #1002,,paid,2024-03-06 09:00:00 +0800,1,Mug - Blue,MUG-B,,,52
    #1003,bob@example.com,paid,2024-03-07 09:00:00 +0800,1,Pen,PEN,Bob Kay,2024-03-08 09:00:00 +0800,53
    #1003,,,2024-03-07 09:00:00 +0800,1,Ink,INK,,,"""


def test_shopify(read, lines, column):
    reading = read(SHOPIFY_ORDERS, items=SHOPIFY_PRODUCTS)
    assert [a.layout for a in reading.report.files] == ["Shopify products", "Shopify orders"]
    assert lines(reading, "order", "customer", "item", "quantity", "time") == [
        ("#1001", "ann@example.com", "mug", 2, "2024-03-05 13:10"),
        ("#1001", "ann@example.com", "map", 1, "2024-03-05 13:10"),
        ("#1002", None, "mug", 1, "2024-03-06 09:00"),
    ]
    assert column(reading, "available") == {"ink": False, "map": True, "mug": True, "pen": False}
    mug = [
        column(reading, name)["mug"]
        for name in ("description", "keywords", "publisher", "category")
    ]
    assert mug == ["A tall mug", "tea|clay", "Hill", "Kitchen"]


def test_shopifys_newer_headers_and_its_orders_alone(read, lines):
    items = "Title,URL handle,Description,SKU\nMug,mug,Tall,MUG-R\n,mug,,MUG-B\nSea Map,map,,"
    assert lines(read(SHOPIFY_ORDERS, items=items), "item") == ["mug", "map", "mug"]
    assert lines(read(SHOPIFY_ORDERS), "item") == ["MUG-R", "Sea Map - Large", "MUG-B"]


WOO_PRODUCTS = """ID,Type,SKU,Name,Published,Description,In stock?,Categories,Tags,Parent
    11,variation,CAP-R,Cap - Red,1,Red,1,,,CAP
    10,variable,CAP,Cap,1,,1,"Wear > Hats, Sale","wool, red\\, dark",
    20,variable,,Scarf,0,,1,,,
    21,variation,,Scarf - Long,1,,1,,,id:20
    30,simple,10,Belt,1,,0,,,"""


def test_woocommerce(read, lines, column):
    reading = read(
        """order_item_id,order_id,product_id,variation_id,customer_id,date_created,product_qty
        1,100,10,11,0,2024-03-05 13:10:00,2
        2,101,20,21,,2024-03-05 14:00:00,1
        3,102,30,0,7,2024-03-06 10:00:00,1
        4,103,30,0,7,2024-03-07 10:00:00,-1""",
        items=WOO_PRODUCTS,
    )
    assert lines(reading, "item", "customer", "quantity") == [
        ("10", None, 2),
        ("20", None, 1),
        ("30", "7", 1),
        ("30", "7", -1),
    ]
    assert column(reading, "title") == {"10": "Cap", "20": "Scarf", "30": "Belt"}
    assert column(reading, "available") == {"10": True, "20": False, "30": False}
    assert column(reading, "category")["10"] == "Wear > Hats|Sale"
    assert column(reading, "keywords")["10"] == "wool|red, dark"


def test_a_variations_id_or_sku_finds_its_parent(read, lines):
    assert lines(read("item_id\n11\n21\nCAP-R", items=WOO_PRODUCTS), "item") == ["10", "20", "10"]


SHOPEE = """訂單編號,訂單狀態,"買家
    帳號",訂單成立日期,買家付款時間,商品名稱,商品ID,主商品貨號,數量,退貨數量,收件者姓名
    240305AA,已完成,rain01,2024-03-05 13:10,2024-03-05 13:12,【現貨】海邊的燈塔,9001,B1,2,1,林小雨
    240306BB,不成立,hill02,2024-03-06 09:00,-,山中的四季,9002,B2,1,0,王小明
    240307CC,待出貨,hill02,-,-,山中的四季,9002,B2,1,0,王小明"""


def test_shopee(read, lines, column):
    reading = read(SHOPEE)
    assert lines(reading, "customer", "item", "quantity", "time") == [
        ("rain01", "9001", 2, "2024-03-05 13:10"),
        ("hill02", "9002", 1, None),
        ("rain01", "9001", -1, "2024-03-05 13:10"),
    ]
    assert column(reading, "title")["9001"] == "海邊的燈塔"
    assert reading.report.totals("events") == {"read": 3, "kept": 2, "dropped": {"cancelled": 1}}
    assert lines(read(SHOPEE, items="貨號\nB1\nB2"), "item") == ["B1", "B2", "B1"]


def test_taobao(read, lines):
    reading = read("""子订单编号,主订单编号 ,商品ID ,商品标题,购买数量,订单状态 ,订单创建时间
        ="3800000000000000011",="3800000000000000010",61,海边的灯塔,1,交易成功,2024-03-05 13:10:00
        ="3800000000000000012",="3800000000000000010",62,山中的四季,2,交易成功,2024-03-05 13:10:00
        ="3800000000000000013",="3800000000000000010",62,山中的四季,1,交易关闭,2024-03-05 13:10:00""")
    assert lines(reading, "order", "customer", "item", "quantity") == [
        ("3800000000000000010", None, "61", 1),
        ("3800000000000000010", None, "62", 2),
    ]


KOHA = """datetime,branch,type,itemnumber,borrowernumber
    2024-03-05 13:10:00,MAIN,issue,2,7
    2024-03-06 13:10:00,MAIN,renew,2,7
    2024-03-07 13:10:00,MAIN,return,2,7
    2024-03-07 13:11:00,MAIN,payment,,7
    2024-03-08 13:10:00,MAIN,issue,3,8
    2024-03-09 13:10:00,MAIN,issue,4,8"""


def test_koha_counts_loans_of_titles(read, lines):
    copies = "itemnumber,biblionumber,title\n1,1,山\n2,1,山\n3,2,海\n9,4,雲"
    reading = read(KOHA, items=copies)
    assert lines(reading, "customer", "item") == [("7", "1"), ("8", "2"), ("8", "itemnumber:4")]
    assert reading.report.totals("events")["dropped"] == {"other kind of event": 3}
    assert lines(read(KOHA), "item") == ["2", "3", "4"]


def test_koha_loans_that_give_the_title_themselves(read, lines):
    loans = "type,itemnumber,biblionumber,borrowernumber\nissue,1,5,7\nissue,2,5,8\nissue,2,,9"
    assert lines(read(loans), "item") == ["5", "5", "5"]
