import inspect
import json
from typing import get_args

import pytest

from tuijian.app.cli import main
from tuijian.app.service import lanes
from tuijian.app.service.requests import RecommendBody, SimilarBody
from tuijian.recommend import Recommender
from tuijian.recommend.methods import Method


def as_json(result):
    return json.loads(json.dumps([hit.to_dict() for hit in result]))


def printed(capsys, *arguments):
    with pytest.raises(SystemExit, match="0"):
        main([*map(str, arguments), "--format", "json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("keywords", "words", "query"),
    [
        ({}, "", ""),
        ({"customer": "M0042"}, "--customer M0042", "customer=M0042"),
        ({"customer": "nobody"}, "--customer nobody", "customer=nobody"),
        ({"items": ["B086", "B001"]}, "--item B086 --item B001", "item=B086&item=B001"),
        ({"search": "密室杀人", "k": 3}, "--search 密室杀人 -k 3", "search=密室杀人&k=3"),
        (
            {"customer": "M0042", "category": "文學", "per_author": 1, "variety": 0.5},
            "--customer M0042 --category 文學 --per-author 1 --variety 0.5",
            "customer=M0042&category=文學&per_author=1&variety=0.5",
        ),
        (
            {"items": ["B001"], "breakdown": True, "language": "en", "approach": "content"},
            "--item B001 --breakdown --language en --approach content",
            "item=B001&breakdown=true&language=en&approach=content",
        ),
        (
            {"items": ["B001"], "weights": {"content": 0, "attributes": {"price": 3}}},
            "--item B001 --weight content=0 --weight price=3",
            "item=B001&weights=content=0&weights=price=3",
        ),
        *(
            (
                {"customer": "M0042", "method": method},
                f"--customer M0042 --method {method}",
                f"customer=M0042&method={method}",
            )
            for method in get_args(Method)
        ),
    ],
)
def test_library_command_line_and_http_recommend_alike(
    model, shop, client, capsys, keywords, words, query
):
    expected = as_json(shop.recommend(**keywords))
    assert expected
    assert printed(capsys, "recommend", model, *words.split()) == expected
    assert client.get(f"/v1/recommend?{query}").json()["items"] == expected
    assert client.post("/v1/recommend", json=keywords).json()["items"] == expected


@pytest.mark.parametrize("kind", ["content", "together", "both"])
def test_library_command_line_and_http_find_the_same_neighbours(model, shop, client, capsys, kind):
    request = {"item": "B001", "k": 4, "kind": kind}
    expected = as_json(shop.similar(**request))
    assert len(expected) == 4
    assert printed(capsys, "similar", model, "B001", "-k", 4, "--kind", kind) == expected
    assert client.get("/v1/similar", params=request).json()["items"] == expected
    assert client.post("/v1/similar", json=request).json()["items"] == expected


@pytest.mark.parametrize(
    "keywords",
    [
        {"items": {"B001": 1.0, "B086": 0.3}},
        {"actions": [{"item": "B001", "seconds": 40}, {"item": "B086", "event": "cart"}]},
        {"attributes": {"age": 20, "occupation": "學生"}},
        {"customer": "M0042", "allow": ["B001", "B003", "B004"], "deny": ["B003"]},
    ],
)
def test_a_body_takes_what_an_address_cannot(shop, client, keywords):
    expected = as_json(shop.recommend(**keywords))
    assert expected != as_json(shop.recommend())
    assert client.post("/v1/recommend", json=keywords).json()["items"] == expected


@pytest.mark.parametrize("method", get_args(Method))
def test_extreme_favours_and_weights_still_give_a_list(client, method):
    for favour, weight in ((1e-44, 1), (1, 1e-44), (1e-44, 1e-44), (1e6, 1000)):
        weights = dict.fromkeys(("content", "purchases", "customers"), weight)
        request = {"items": {"B001": favour}, "weights": weights, "method": method}
        assert len(client.post("/v1/recommend", json=request).json()["items"]) == 10


def test_a_body_has_every_keyword_of_the_library():
    def keywords(call):
        return set(inspect.signature(call).parameters) - {"self"}

    live = {"session", "placement", "preview"}
    assert set(RecommendBody.model_fields) == keywords(Recommender.recommend) | live
    assert set(SimilarBody.model_fields) == keywords(Recommender.similar) | live


@pytest.mark.parametrize(
    ("address", "on_a_thread"),
    [
        ("recommend?customer=M0042&category=文學", False),
        ("similar?item=B001", False),
        ("recommend?search=密室", True),
        ("recommend?item=B001&method=direct", True),
        ("similar?item=B001&k=200&variety=1", True),
    ],
)
def test_only_what_may_be_slow_goes_to_a_thread(client, monkeypatch, address, on_a_thread):
    hops, run = [], lanes.Lanes.run
    monkeypatch.setattr(lanes.Lanes, "run", lambda *given: hops.append(given[1]) or run(*given))
    assert client.get(f"/v1/{address}").json()["items"]
    assert any(hops) == on_a_thread


def test_an_empty_allow_list_allows_nothing(client):
    assert client.post("/v1/recommend", json={"allow": []}).json()["items"] == []
    assert client.get("/v1/recommend?allow=").json()["items"] == []


def test_an_answer_names_its_version_and_the_ids_it_did_not_know(client):
    answer = client.post("/v1/recommend", json={"customer": 42, "items": ["lost"], "k": 2}).json()
    assert (answer["model"], answer["unknown"]) == (1, ["42", "lost"])
    assert [hit["fallback"] for hit in answer["items"]] == [True, True]


def test_defaults_apply_unless_the_request_gives_its_own(model, connect):
    client = connect(model, defaults={"k": 3})
    assert len(client.get("/v1/recommend").json()["items"]) == 3
    assert len(client.get("/v1/similar?item=B001").json()["items"]) == 3
    assert len(client.get("/v1/recommend?k=10").json()["items"]) == 10


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("recommend?k=0", 422, "k: Input should be greater than or equal to 1"),
        ("recommend?k=201", 422, "k: Input should be less than or equal to 200"),
        ("recommend?costumer=M0042", 422, "costumer: no such parameter"),
        ("recommend?customer=M0042&customer=M0001", 422, "customer"),
        ("recommend?method=magic", 422, "'hopfield'"),
        ("recommend?variety=nan", 422, "variety"),
        ("recommend?category=none", 400, "There is no category 'none'"),
        ("recommend?weights=colour=2", 400, "There is no attribute 'colour'"),
        ("recommend?item=B001&weights=content=1e300", 400, "content"),
        ("similar", 422, "item: Field required"),
        ("similar?item=lost", 404, "no item 'lost'"),
    ],
)
def test_a_bad_address_is_told_its_cause(client, address, status, cause):
    response = client.get(f"/v1/{address}")
    assert response.status_code == status
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"k": ', 422, "not JSON"),
        ("[]", 422, "The body"),
        ('{"deny": null}', 422, "deny"),
        ('{"items": {"B001": -1}}', 400, "favour of B001"),
        ('{"actions": [{"item": "B001", "event": "rating"}]}', 422, "number of stars"),
        pytest.param(json.dumps({"items": ["B001"] * 1001}), 422, "at most 1000", id="long visit"),
        pytest.param(json.dumps({"deny": [1] * 50_001}), 422, "at most 50000", id="long filter"),
        pytest.param(json.dumps({"customer": "M" * 1_000_000}), 413, "Too Large", id="long body"),
        pytest.param("[" * 100_000, 400, "parsing the body", id="deep body"),
    ],
)
def test_a_bad_body_is_told_its_cause(client, body, status, cause):
    headers = {"content-type": "application/json"}
    response = client.post("/v1/recommend", content=body, headers=headers)
    assert response.status_code == status
    assert cause in response.text


def requests_with(id_):
    """Return a (path, body) pair for each place where a request can hold an id."""
    event = {"event": "view", "item_id": "B001"}
    event_ids = ("item_id", "customer_id", "session_id", "order_id", "list_id", "event_id")
    anywhere = [{"customer": id_}, {"session": id_}, {"allow": [id_]}, {"deny": [id_]}]
    visits = [{"items": [id_]}, {"items": {id_: 1}}, {"actions": [{"item": id_}]}]
    return [
        *(("recommend", body) for body in anywhere + visits),
        *(("shelves", body | {"placement": "home"}) for body in anywhere + visits),
        *(("similar", {"item": "B001"} | body) for body in [*anywhere, {"item": id_}]),
        *(("events", {"events": [event | {name: id_}]}) for name in event_ids),
        *(
            ("items", {"items": [{"item_id": "B001", name: id_}]})
            for name in ("item_id", "work_id")
        ),
        *(("editors", {name: [id_]}) for name in ("block", "unblock")),
        *(("editors", {"pins": pins}) for pins in ({id_: ["B001"]}, {"B001": [id_]})),
        *(
            (f"{route}{name}={id_}", None)
            for route in ("recommend?", "shelves?placement=home&", "similar?item=B001&")
            for name in ("customer", "session", "allow", "deny")
        ),
        *((f"{route}?item={id_}", None) for route in ("recommend", "similar", "item", "items")),
        (f"customer?customer={id_}", None),
        (f"customers?prefix={id_}", None),
    ]


@pytest.mark.parametrize(
    ("id_", "is_too_long"),
    [("x" * 200, False), ("x" * 201, True), (10**200, True)],
    ids=["longest", "long text", "long number"],
)
def test_every_id_has_at_most_200_characters(connect, copy, id_, is_too_long):
    client = connect(copy)
    for path, body in requests_with(id_):
        answer = client.request("POST" if body else "GET", f"/v1/{path}", json=body)
        assert (answer.status_code == 422) == is_too_long, (path, body)
        assert ("at most 200 characters" in answer.text) == is_too_long, (path, body)


def test_a_body_without_its_content_type_is_told_so(client):
    assert "Content-Type" in client.post("/v1/recommend", content="{}").json()["detail"]


def test_half_a_surrogate_pair_is_only_an_unknown_id(client):
    headers = {"content-type": "application/json"}
    response = client.post("/v1/recommend", content=r'{"customer": "\ud800"}', headers=headers)
    assert response.json()["unknown"] == ["?"]
