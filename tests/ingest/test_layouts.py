# Rows stay on one line, as in an export.
# ruff: noqa: E501
import pytest

from tuijian.core.errors import InputError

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
        ("30", None, 1),
        ("30", None, -1),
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


MAGENTO = """sku,product_type,name,categories,product_online,visibility,qty,is_in_stock,configurable_variations
    BAG-S,simple,Bag S,,1,Not Visible Individually,5,1,
    BAG-L,simple,Bag L,,1,Not Visible Individually,0,0,
    BAG,configurable,Bag,"Default Category/Bags/Cloth,Default Category",1,"Catalog, Search",0,1,"sku=BAG-S,size=S|sku=BAG-L,size=L"
    CAP,configurable,Cap,,1,"Catalog, Search",0,1,"sku=CAP-S,size=S"
    CAP-S,simple,Cap S,,2,Not Visible Individually,5,1,
    OFF,simple,Pen,,2,"Catalog, Search",5,1,
    OUT,simple,Ink,,1,"Catalog, Search",0,0,
    PART,simple,Nib,,1,Not Visible Individually,5,1,"""


def test_magento(read, lines, column):
    reading = read("sku\nBAG-L", items=MAGENTO)
    offered = column(reading, "available")
    assert offered == {"BAG": True, "CAP": False, "OFF": False, "OUT": False, "PART": False}
    assert (column(reading, "title")["BAG"], lines(reading, "item")) == ("Bag", ["BAG"])
    assert column(reading, "category")["BAG"] == "Bags > Cloth"


def test_square(read, lines):
    reading = read("""Date,Time,Category,Item,Qty,Price Point Name,SKU,Gross Sales,Transaction ID,Event Type,Customer ID
        2024-03-01,10:00:00,Tea,Green,1.0,Regular,,$5.00,T1,Payment,C1
        2024-03-01,10:00:00,Tea,Black,2.0,Large,K1,$9.00,T1,Payment,C1
        2024-03-01,11:00:00,None,Custom Amount,1.0,,,$1.00,T2,Payment,
        2024-03-02,12:00:00,Tea,Green,-1.0,Regular,,-$5.00,T3,Refund,C1""")
    assert lines(reading, "item", "quantity", "time") == [
        ("Green", 1, "2024-03-01 10:00"),
        ("K1", 2, "2024-03-01 10:00"),
        ("Green", -1, "2024-03-02 12:00"),
    ]


def test_oscar(read, lines):
    reading = read(
        """number,user_id,date_placed,product_id,quantity,unit_price_incl_tax,line_price_incl_tax
        100001,7,2024-03-01 10:00:00,1,2,300,540""",
        items="""id,structure,is_public,upc,parent_id,title,num_in_stock
        1,standalone,1,,,甲,5
        2,standalone,0,,,乙,5
        3,standalone,1,,,丙,0""",
    )
    assert lines(reading, "order", "customer", "item") == [("100001", "7", "1")]
    assert reading.dataset.items.available.tolist() == [True, False, False]


def test_ga4(read, lines):
    reading = read("""event_date,event_timestamp,event_name,user_pseudo_id,user_id,item_id,transaction_id
        20240301,1709280000000000,page_view,11.20,,,
        20240301,1709280000000000,view_item_list,11.20,,B,
        20240301,1709280060000000,view_item,11.20,,A,(not set)
        20240301,1709280120000000,purchase,33.44,u1,B,T1""")
    assert lines(reading, "kind", "session", "customer", "order", "time") == [
        ("view", "11.20", None, None, "2024-03-01 08:01"),
        ("purchase", "33.44", "u1", "T1", "2024-03-01 08:02"),
    ]


def test_amazons_reviews_old_and_new(read, lines, column):
    reading = read(
        '{"reviewerID": "R1", "asin": "P1", "helpful": [0, 1], "overall": 1.0, "summary": "Bad", "unixReviewTime": 1709280000, "reviewTime": "03 1, 2024"}',
        '{"rating": 5.0, "title": "Good", "images": [{"url": "a"}], "asin": "V2", "parent_asin": "P2", "user_id": "R2", "timestamp": 1709280000000}',
    )
    assert lines(reading, "customer", "item", "rating", "time") == [
        ("R1", "P1", 0.2, "2024-03-01 08:00"),
        ("R2", "P2", 1, "2024-03-01 08:00"),
    ]
    assert set(column(reading, "title").values()) == {""}


@pytest.mark.parametrize(
    "items",
    [
        "ID,Type,Name,Published,Visibility in catalog\n1,simple,山,1,visible\n2,simple,海,1,hidden",
        "ID,Type,Name,Published,Parent\n1,simple,山,1,\n2,simple,海,2,",
        "代碼,類型,貨號,名稱,已發佈,目錄的可見度\n1,simple,a,山,1,catalog\n2,simple,b,海,1,hidden",
        "Handle,Title,Status\n1,山,active\n2,海,unlisted",
        *(
            f"itemnumber,biblionumber,{mark}\n7,1,1\n8,1,0\n9,2,-1"
            for mark in ("withdrawn", "itemlost", "notforloan")
        ),
    ],
)
def test_what_the_source_system_withholds_is_not_offered(items, read, column):
    assert column(read(items=items), "available") == {"1": True, "2": False}


def test_the_first_filled_cell_counts(read, column):
    shopify = read(items="Handle,Title,Type,Product Category\na,山,Novel,Books\nb,海, ,Books")
    assert column(shopify, "category") == {"a": "Novel", "b": "Books"}
    koha = read(items="itemnumber,publicationyear,copyrightdate\n1,1970,1999\n2,NULL,1971")
    assert column(koha, "published") == {"1": 0, "2": 365 * 86400}


def test_woocommerces_line_breaks_and_tags_in_titles(read, column):
    reading = read(items="ID,Type,Name,Description,Parent\n1,simple,<b>山</b>城,one\\ntwo \\\\n,")
    assert column(reading, "description") == {"1": "one\ntwo \\n"}
    assert column(reading, "title") == {"1": "山城"}


WOO_LINES = "order_id,product_id,product_qty\n1,A,1\n2,B,1\n3,C,1\n4,C,-1"
WOO_STATS = """order_id,parent_id,num_items_sold,status
    1,0,1,wc-completed
    2,0,1,wc-failed
    3,0,1,wc-refunded
    4,3,-1,wc-refunded"""


def test_woocommerces_lines_take_their_status_from_its_table_of_orders(read, lines):
    assert "wc_order_stats" in read(WOO_LINES).report.notes[0]
    for files in ((WOO_LINES, WOO_STATS), (WOO_STATS, WOO_LINES)):
        reading = read(*files)
        assert lines(reading, "item") == ["A"] and reading.report.totals("events")["kept"] == 1
        assert "wc_order_stats" not in "".join(reading.report.notes)
    with pytest.raises(InputError, match="holds no order lines"):
        read(WOO_STATS)


def test_a_return_that_shopee_granted_counts_once(read, lines):
    reading = read("""訂單編號,退貨 / 退款狀態,訂單成立日期,商品ID,數量,退貨數量
        1,已同意申請,2024-03-05,A,2,0
        2,退款完成,2024-03-05,B,2,1
        3,申請已取消,2024-03-05,C,2,0""")
    assert lines(reading, "item", "quantity")[3:] == [("A", -2), ("B", -1)]
