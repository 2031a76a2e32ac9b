"""What a browser can and cannot do through `/public`."""

import hashlib
import hmac
import time

import polars as pl
import pytest
from fastapi.testclient import TestClient

from tuijian.app import build, results
from tuijian.app.service import ServiceSettings, create_app
from tuijian.core.errors import InputError
from tuijian.live import LiveSettings, LiveShop

SITE, KEY = "https://shop.example", "an-invented-signing-key"
GUEST, OTHER = "0123456789abcdef" * 2, "fedcba9876543210" * 2
HOME = {"placement": "home", "session": GUEST}


def signed(customer, seconds=600, key=KEY):
    claim = f"{customer}.{int(time.time()) + seconds}"
    return f"{claim}.{hmac.new(key.encode(), claim.encode(), hashlib.sha256).hexdigest()}"


def service(folder, token, peer="testclient", settings=None, **given):
    """Connect to a service that does no background work, and so records each list at once."""
    settings = ServiceSettings(origins=[SITE + "/"], **settings or {})
    app = create_app(folder, settings, token=token, **{"signing_key": KEY} | given)
    return TestClient(app, headers={"origin": SITE}, client=(peer, 1))


@pytest.fixture
def browser(copy, token):
    return service(copy, token)


@pytest.fixture(scope="module")
def refusing(model, token):
    """Give a service for requests that are refused, and so store nothing."""
    return service(model, token)


def stored_events(folder):
    return LiveShop.open(folder).journal.rows("SELECT event, item, customer, session FROM events")


def shown_and_clicked(folder):
    return [(row["shown"], row["clicks"]) for row in results(folder)["placements"]]


def test_without_origins_there_are_no_public_routes(client):
    assert client.get("/public/tuijian.js").status_code == 404


def test_origins_need_a_token(model):
    with pytest.raises(InputError, match="needs a token"):
        create_app(model, ServiceSettings(origins=[SITE]))


@pytest.mark.parametrize("origin", ["*", "shop.example", "https://*.example", f"{SITE}/books"])
def test_an_origin_is_one_sites_address(origin):
    with pytest.raises(InputError, match="such as https://shop"):
        ServiceSettings.checked({"origins": [origin]})


def test_only_the_named_sites_get_cors_and_only_under_public(refusing, token):
    def allowed(path, origin, **more):
        headers = {"origin": origin, "authorization": f"Bearer {token}", **more}
        answer = refusing.post(path, json={"q": "霧"}, headers=headers)
        return answer.status_code, answer.headers.get("access-control-allow-origin")

    assert allowed("/public/suggest", SITE) == (200, SITE)
    assert allowed("/public/suggest", SITE + ".example") == (403, None)
    assert allowed("/v1/search", SITE) == (200, None)
    assert refusing.get("/v1/recommend?customer=M0042").status_code == 401


def test_a_signed_customer_gets_their_own_page(browser, shop):
    answer = browser.post("/public/shelves", json=HOME | {"shopper": signed("M0042")}).json()
    assert [[hit["item_id"] for hit in shelf["items"]] for shelf in answer["shelves"]] == [
        shelf.item_ids for shelf in shop.shelves("home", "M0042")
    ]


def test_a_customers_id_may_hold_dots(browser, copy):
    view = {"events": [{"event": "view", "item_id": "B001"}], "shopper": signed("a.b@c.example")}
    browser.post("/public/events", json=view)
    assert stored_events(copy) == [("view", "B001", "a.b@c.example", None)]


@pytest.mark.parametrize("route", ["shelves", "search", "suggest", "events"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: "M0042",
        lambda: signed("M0042", key="another-invented-key"),
        lambda: signed("M0042", -1),
        lambda: signed("M0042", 2 * 86_400),
        lambda: signed("M0043").replace("M0043", "M0042"),
        lambda: signed("M0042", -600).replace(".", ".9", 1),
        lambda: signed("M0042")[:-1],
    ],
    ids=["bare", "forged", "expired", "too long", "another id", "another time", "cut"],
)
def test_a_bad_token_is_refused(refusing, route, make):
    body = {"shelves": HOME, "events": {"events": []}}.get(route, {"q": "霧"})
    assert refusing.post(f"/public/{route}", json=body | {"shopper": make()}).status_code == 401


def test_without_a_signing_key_every_token_is_refused(model, token):
    browser, body = (
        service(model, token, signing_key=None),
        HOME | {"shopper": signed("M0042", key="")},
    )
    assert browser.post("/public/shelves", json=body).status_code == 401


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("shelves", HOME | {"customer": "M0042"}),
        ("shelves", HOME | {"where": "price<5"}),
        ("shelves", HOME | {"fields": "cost"}),
        ("shelves", HOME | {"session": GUEST[:31]}),
        ("search", {"q": "霧", "facets": "cost"}),
        ("events", {"session": GUEST, "events": [{"event": "purchase", "item_id": "B001"}]}),
        ("events", {"session": GUEST, "events": [{"event": "購買", "item_id": "B001"}]}),
        ("events", {"events": [{"event": "view", "item_id": "B001", "customer_id": "M0042"}]}),
    ],
)
def test_a_browser_cannot_name_an_option_a_customer_or_a_sale(refusing, route, body):
    assert refusing.post(f"/public/{route}", json=body).status_code == 422


def test_an_answer_holds_no_kept_column_or_score_and_obeys_the_shops_filters(tmp_path, token):
    books = {"item_id": list("ABCD"), "title": list("山海風雨"), "cost": [7777, 7777, 7777, 1]}
    build(pl.DataFrame(books), out=tmp_path, config={"ingest": {"kept_columns": ["cost"]}})
    defaults = {"where": "cost>1", "fields": "cost", "breakdown": True}
    placements = {"home": [{"shelf": "picked", "items": list("ABCD"), "fields": "cost"}]}
    browser = service(tmp_path, token, defaults=defaults, placements=placements)
    answer = browser.post("/public/shelves", json=HOME)
    hits = answer.json()["shelves"][0]["items"]
    assert [hit["item_id"] for hit in hits] == list("ABC") and "7777," not in answer.text
    assert {*hits[0]} == {"item_id", "title", "author", "price", "url", "image", "reason"}
    assert browser.post("/public/search", json={"q": "雨"}).json()["items"] == []
    assert browser.post("/public/suggest", json={"q": "雨"}).json()["suggestions"] == []


def test_a_list_counts_once_it_is_in_view_and_only_for_its_own_shopper(browser, copy):
    shelf = browser.post("/public/shelves", json=HOME).json()["shelves"][0]
    shown = {"event": "shown", "list_id": shelf["list_id"]}
    click = shown | {"event": "view", "item_id": shelf["items"][0]["item_id"]}
    bare = [event | {"list_id": shelf["list_id"][:16]} for event in (shown, click)]
    browser.post("/public/events", json={"session": OTHER, "events": [shown, click, *bare]})
    assert shown_and_clicked(copy) == []
    answer = browser.post("/public/events", json={"session": GUEST, "events": [shown, click]})
    assert answer.json() == {"accepted": 2} and shown_and_clicked(copy) == [(1, 1)]


def test_a_crawler_gets_lists_and_leaves_no_trace(copy, token):
    browser = service(copy, token, live=LiveSettings(experiment={"name": "x", "days": 1}))
    browser.headers["user-agent"] = "Mozilla/5.0 (compatible; Googlebot/2.1)"
    answer = browser.post("/public/shelves", json=HOME).json()
    assert answer["shelves"][0]["list_id"] is None and "arm" not in answer
    view = {"session": GUEST, "events": [{"event": "view", "item_id": "B001"}]}
    assert browser.post("/public/events", json=view).json() == {"accepted": 0}
    rows = "SELECT 1 FROM lists UNION SELECT 1 FROM events UNION SELECT 1 FROM assignments"
    assert LiveShop.open(copy).journal.rows(rows) == []
    browser.headers["user-agent"] = "Mozilla/5.0"
    assert browser.post("/public/shelves", json=HOME).json()["arm"] in ("usual", "control")


def test_an_unknown_item_or_a_request_that_is_not_personal_stores_no_event(browser, copy):
    for item, personal in ("wp-login.php", True), ("B001", False):
        body = {
            "session": GUEST,
            "personal": personal,
            "events": [{"event": "view", "item_id": item}],
        }
        assert browser.post("/public/events", json=body).json() == {"accepted": 0}
    assert stored_events(copy) == []


@pytest.mark.parametrize(
    ("peer", "limit", "expected"),
    [
        ("127.0.0.1", "requests_per_address", [200, 429, 200]),
        ("192.0.2.9", "requests_per_address", [200, 429, 429]),
        ("127.0.0.1", "requests_per_guest", [200, 200, 429]),
    ],
    ids=["behind a proxy", "a header that no proxy wrote", "one guest at two addresses"],
)
def test_the_rate_is_limited(model, token, peer, limit, expected):
    browser = service(model, token, peer, {limit: 1})
    visitors = [
        ("10.0.0.1, 192.0.2.1", GUEST),
        ("10.0.0.2, 192.0.2.1", OTHER),
        ("192.0.2.2", GUEST),
    ]
    answers = [
        browser.post(
            "/public/suggest",
            json={"q": "霧", "session": id_},
            headers={"x-forwarded-for": address},
        )
        for address, id_ in visitors
    ]
    assert [answer.status_code for answer in answers] == expected
    assert all(answer.headers["access-control-allow-origin"] == SITE for answer in answers)


def test_a_signed_id_that_is_too_long_is_refused(refusing):
    body = {"shopper": signed("x" * 220), "events": [{"event": "view", "item_id": "B001"}]}
    assert refusing.post("/public/events", json=body).status_code == 400
