# Rows stay on one line, as in an export.
# ruff: noqa: E501
from tuijian.core.data.ids import as_id

CUSTOMERS = """會員編號,姓名,E-mail,手機,地址,性別,年齡,甲,乙,丙,丁,戊,通路
    M1,林小雨,a@example.com,0900000001,山海市無名路1號,女,31歲,陳大同,b@example.com,0900-000-001,雲街9號,Ann Lee,門市
    M2,王小明,c@example.com,0900000002,山海市無名路2號,男,45,陳大同,d@example.com,0900-000-002,雲街9號,Bob Kay,門市
    M3,李小華,e@example.com,0900000003,山海市無名路3號,女,,張小美,f@example.com,0900-000-003,雲街8號,Cy Moss,網路"""


def test_personal_data_is_neither_stored_nor_logged_whatever_its_header(read):
    reading = read("customer_id,item_id\nM1,A\nM9,A", customers=CUSTOMERS)
    customers = reading.dataset.customers
    assert {name: list(cells) for name, cells in customers.columns.items()} == {
        "性別": ["女", "男", "女", ""],
        "年齡": ["31", "45", "", ""],
        "通路": ["門市", "門市", "網路", ""],
    }
    assert set(customers.attributes) == set(customers.columns)
    assert customers.listed.tolist() == [True, True, True, False]
    logged = str(reading.report.to_dict())
    assert not any(secret in logged for secret in ("林小雨", "example.com", "0900", "無名路", "M1"))


def test_the_id_column_that_the_events_use_is_chosen(read):
    reading = read("email,item_id\nA@Example.com,A", customers=CUSTOMERS)
    ids = reading.dataset.customers.ids
    assert list(ids) == ["a@example.com", "c@example.com", "e@example.com"]
    assert ids.index("A@example.COM") == 0 and as_id("A@1") == "A@1"
    assert "e-mail addresses" in reading.report.notes[0]


def test_an_address_is_the_id_only_where_there_is_no_other(read, lines):
    assert lines(read("Email,Customer ID,item_id\na@example.com,7,A"), "customer") == ["7"]


def test_a_repeated_customer_keeps_the_fuller_row(read):
    reading = read("item_id\nA", customers="id,gender,age\n1,F,\n1,F,30\n,M,20")
    assert list(reading.dataset.customers.columns["age"]) == ["30"]
    assert reading.report.totals("customers")["dropped"] == {
        "no customer id": 1,
        "repeated id": 1,
    }


def test_a_header_may_look_like_a_pattern(read):
    reading = read("item_id\nA", customers="customer_id,*,^a$\n1,x,y\n2,x,y")
    assert len(reading.dataset.customers.attributes) == 2
