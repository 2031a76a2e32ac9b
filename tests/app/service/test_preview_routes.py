import pytest

BOOST = {"name": "crime", "where": ["publisher=夜鷺文庫"], "strength": 1}
ASKED = {"placement": "home", "customer": "M0042"}


def test_a_preview_is_the_page_that_saving_would_give_and_leaves_no_trace(connect, copy):
    client = connect(copy)

    def served():
        return client.post("/v1/shelves", json=ASKED | {"preview": True}).json()

    client.post("/v1/editors", json={"boosts": [BOOST | {"strength": -1}]})
    before = served()
    future = BOOST | {"since": "2101-01-01"}
    previewed = client.post("/v1/preview", json=ASKED | {"boost": future}).json()
    assert served() == before != previewed
    assert client.get("/v1/results").json()["placements"] == []
    client.post("/v1/editors", json={"boosts": [BOOST]})
    assert served() == previewed


@pytest.mark.parametrize(
    ("wrong", "code"),
    [
        ({"where": ["colour=red"]}, "no_column"),
        ({"since": "2027-02-01", "until": "2027-01-01"}, "dates_reversed"),
    ],
)
def test_a_preview_refuses_what_saving_would(client, wrong, code):
    assert client.post("/v1/preview", json=ASKED | {"boost": BOOST | wrong}).json()["code"] == code


def test_the_count_is_of_the_items_on_offer_that_meet_every_condition(client, shop):
    columns = shop.data.items.columns
    rows = zip(columns["publisher"], columns["price"], shop.available, strict=True)
    expected = sum(name == "夜鷺文庫" and float(price) < 330 and on for name, price, on in rows)
    answer = client.get("/v1/count", params={"where": ["出版社=夜鷺文庫", "price<330"]})
    assert answer.json()["count"] == expected > 0
