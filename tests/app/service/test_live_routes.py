"""Shelves, writes and results over HTTP."""

import json

import pytest
from fastapi.testclient import TestClient

from tuijian.app.service import create_app
from tuijian.app.service.folding import folding
from tuijian.core.errors import InputError
from tuijian.core.storage.artifact import Artifact
from tuijian.live import LiveShop

VIEW = {"event": "view", "item_id": "B001", "session_id": "s", "event_id": "e1"}
WRITES = {
    "events": {"events": [VIEW]},
    "items": {"items": [{"item_id": "B002", "stock": 0}]},
    "editors": {"block": ["B003"]},
}


def ids(answer):
    return [hit["item_id"] for hit in answer["items"]]


def test_filters_fields_and_shelves_are_the_librarys(client, shop):
    query = "customer=M0042&where=price<=400&where=published>=2023&fields=price,url"
    query += "&category=文學&category=料理"
    asked = {
        "customer": "M0042",
        "where": ["price<=400", "published>=2023"],
        "category": ["文學", "料理"],
        "fields": ["price", "url"],
    }
    expected = json.loads(json.dumps([hit.to_dict() for hit in shop.recommend(**asked, offset=3)]))
    assert client.get(f"/v1/recommend?{query}&offset=3").json()["items"] == expected
    assert (
        ids(client.get(f"/v1/similar?item=B085&{query}").json())
        == shop.similar("B085", **asked).item_ids
    )
    page = [(one.name, one.title, one.item_ids) for one in shop.shelves("home", **asked)]
    for answer in (
        client.get(f"/v1/shelves?placement=home&preview=true&{query}"),
        client.post("/v1/shelves", json=asked | {"placement": "home", "preview": True}),
    ):
        assert [(one["shelf"], one["title"], ids(one)) for one in answer.json()["shelves"]] == page
    refused = client.get("/v1/recommend?where=colour=red")
    assert refused.status_code == 400 and "colour" in refused.json()["detail"]


def test_a_write_to_one_worker_shapes_the_next_list_of_another(connect, copy):
    one, other = connect(copy), connect(copy)
    answers = [one.post(f"/v1/{route}", json=body).json() for route, body in WRITES.items()]
    assert answers[:2] == [{"accepted": 1, "repeated": 0}] * 2 and answers[2]["block"] == ["B003"]
    assert other.post("/v1/events", json=WRITES["events"]).json() == {"accepted": 0, "repeated": 1}
    answer = other.get("/v1/recommend?session=s").json()
    assert answer["items"][0]["reason_items"] == ["B001"] and not {"B002", "B003"} & {*ids(answer)}
    assert "list_id" not in answer


def test_a_bad_batch_names_its_row(client):
    refused = client.post("/v1/events", json={"events": [VIEW, VIEW | {"event": "purchase"}]})
    assert (refused.status_code, refused.json()) == (
        422,
        {"detail": "events.1: a purchase needs its order_id."},
    )


def test_a_placements_list_is_recorded_and_credited(connect, copy):
    client = connect(copy, placements={"side": ["best_sellers"]})
    shelf = client.get("/v1/shelves?placement=side").json()["shelves"][0]
    sale = {
        "event": "purchase",
        "item_id": ids(shelf)[0],
        "order_id": 1,
        "price": 9,
        "list_id": shelf["list_id"],
    }
    client.post("/v1/events", json={"events": [sale]})
    assert client.get("/v1/similar?item=B001&placement=foot").json()["list_id"]
    foot, side = client.get("/v1/results?since=2020-01-01").json()["placements"]
    assert (foot["shown"], foot["revenue"], side["shelves"][0]["revenue"]) == (1, 0, 9)


def test_the_second_token_only_reads(connect, copy, token):
    client = connect(copy, token=token, read_token=token + "-reads")
    for route, body in WRITES.items():
        statuses = [
            client.post(
                f"/v1/{route}", json=body, headers={"Authorization": f"Bearer {given}"}
            ).status_code
            for given in ("wrong", token + "-reads", token)
        ]
        assert statuses == [401, 403, 200]
    assert (
        client.post(
            "/v1/recommend", json={}, headers={"Authorization": f"Bearer {token}-reads"}
        ).status_code
        == 200
    )
    reader = {"Authorization": f"Bearer {token}-reads"}
    client.get("/v1/recommend?customer=M0042&session=s&placement=home", headers=reader)
    assert client.get("/v1/results", headers=reader).json()["placements"]
    assert client.get("/v1/customer-data?customer=M0042", headers=reader).status_code == 403
    assert LiveShop.open(copy).journal.rows("SELECT * FROM events WHERE customer = 'M0042'") == []
    with pytest.raises(InputError, match="needs another one that writes"):
        create_app(copy, read_token=token)


def test_without_a_token_no_other_site_can_write(connect, copy):
    refused = connect(copy).post(
        "/v1/events", json=WRITES["events"], headers={"Origin": "https://other.example"}
    )
    assert refused.status_code == 403


def test_the_service_folds_by_itself(copy, eventually):
    LiveShop.open(copy).record([VIEW])
    with folding(copy, minutes=0.001):
        eventually(lambda: Artifact(copy, "model").lineage() == [2])


def test_an_erasure_hides_the_history_at_once_and_finishes_after_a_restart(
    connect, copy, eventually
):
    stopped = TestClient(create_app(copy), base_url="http://127.0.0.1")  # Runs no background work.
    assert stopped.get("/v1/customer-data?customer=M0042").json()["exported_events"]
    answer = stopped.post("/v1/forget", json={"customers": ["M0042"]})
    assert (answer.status_code, answer.json()) == (202, {"customers": 1, "sessions": 0})
    listed = stopped.get("/v1/recommend?customer=M0042").json()
    assert listed["unknown"] == ["M0042"] and all(hit["fallback"] for hit in listed["items"])
    assert stopped.get("/v1/customer-data?customer=M0042").status_code == 400
    assert stopped.get("/v1/customer?customer=M0042").json()["items"] == []
    assert stopped.get("/healthz").json()["problems"] == ["erasure_pending"]
    restarted = connect(copy)
    eventually(lambda: restarted.get("/healthz").json()["status"] == "ok")
    assert not any(b"M0042" in path.read_bytes() for path in copy.rglob("*.*"))


def test_results_come_as_csv(connect, copy):
    client = connect(copy)
    client.get("/v1/recommend?placement=home&allow=B001")
    rows = client.get("/v1/results?by=item&format=csv").content.decode("utf-8-sig").splitlines()
    assert rows[:2] == [
        "item_id,title,shown,clicks,orders,revenue",
        "B001,霧港旅館的第七把鑰匙,1,0,0,0.00",
    ]
