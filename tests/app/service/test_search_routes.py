"""`/v1/search`, `/v1/suggest` and `tuijian search` answer as the library does."""

import json
from dataclasses import asdict

import pytest

from tuijian.app.cli import main

KEYWORDS = {"customer": "M0042", "k": 3, "offset": 1, "where": "price<=500", "facets": "author"}


@pytest.fixture
def expected(shop):
    found = shop.search("mishi sharen", **KEYWORDS)
    assert len(found) == 3
    answer = {"total": found.total, "items": [hit.to_dict() for hit in found]}
    return json.loads(json.dumps(answer | {"facets": found.facets}))


@pytest.mark.parametrize(("method", "place"), [("GET", "params"), ("POST", "json")])
def test_the_route_answers_as_the_library(client, expected, method, place):
    answer = client.request(method, "/v1/search", **{place: {"q": "mishi sharen"} | KEYWORDS})
    assert answer.json() == expected | {"model": 1, "unknown": []}


def test_the_command_answers_as_the_library(model, expected, capsys):
    flags = "--customer M0042 -k 3 --offset 1 --where price<=500 --facets author --format json"
    with pytest.raises(SystemExit):
        main(["search", str(model), "mishi", "sharen", *flags.split()])
    assert json.loads(capsys.readouterr().out) == expected


def test_suggestions_are_those_of_the_library(client, shop):
    expected = [asdict(one) for one in shop.suggest("wg")]
    assert expected and client.get("/v1/suggest?q=wg").json() == {"suggestions": expected}


@pytest.mark.parametrize("route", ["search", "suggest"])
def test_a_long_query_is_refused(client, route):
    assert client.get(f"/v1/{route}", params={"q": "書" * 201}).status_code == 422


def test_the_default_caps_do_not_apply(connect, model, shop):
    client = connect(model, defaults={"per_author": 2})
    items = client.get("/v1/search?q=霧島燈").json()["items"]
    assert len(items) > 2 and [item["item_id"] for item in items] == shop.search("霧島燈").item_ids


def test_the_default_filters_apply_to_suggestions(connect, model):
    client = connect(model, defaults={"deny": ["B001"]})
    assert client.get("/v1/suggest?q=霧港旅館的").json() == {"suggestions": []}
