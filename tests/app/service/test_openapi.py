import shutil

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tuijian.app import update
from tuijian.app.service import ServiceSettings, create_app, shopper_token

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
PAGES = ("/v1/shelves", "/v1/preview")
KEY = "an-invented-key-for-tests"
LISTS = ("/v1/recommend", "/v1/similar", *PAGES)


@pytest.fixture(scope="module")
def written_to(model, tmp_path_factory):
    return shutil.copytree(model, tmp_path_factory.mktemp("fuzzed") / "model")


@pytest.fixture(scope="module")
def operations(written_to, listening, token):
    # Opening a version parses its arrays' headers, and Hypothesis parses lambdas. Python 3.11's
    # `ast` fails if two threads do so at once, so this service takes up no new version.
    settings = ServiceSettings(poll_seconds=3600, origins=["https://shop.example"])
    app = create_app(written_to, settings, token=token, signing_key=KEY, webhook_secret=KEY)
    with listening(app) as address:
        description = schemathesis.openapi.from_url(f"{address}/openapi.json")
        yield [operation.ok() for operation in description.get_all_operations()]


def name_something_real(case):
    """Put real ids in a generated request, because invented ids never reach a method."""
    fields = case.body if case.method == "POST" else case.query
    if isinstance(fields, dict) and case.path in LISTS:
        fields |= {"item": "B001"} if case.path == "/v1/similar" else {"customer": "M0042"}
        fields |= {"placement": "home"} if case.path in PAGES else {}
        for name in ("category", "where", "fields", "allow", "attributes"):
            fields.pop(name, None)
    if isinstance(fields, dict) and case.path.startswith("/public/"):
        fields |= {"shopper": shopper_token(KEY, "M0042"), "session": "0123456789abcdef" * 2}
        fields |= {"placement": "home"} if case.path == "/public/shelves" else {}


@pytest.mark.parametrize("mode", GenerationMode)
def test_no_generated_request_is_a_server_error(operations, written_to, token, mode):
    statuses, sent = set(), {"checks": CHECKS, "headers": {"Authorization": f"Bearer {token}"}}
    for operation in operations:
        if not (operation.query or operation.body):
            operation.Case().call_and_validate(**sent)
            continue

        @settings(max_examples=25)
        @given(operation.as_strategy(generation_mode=mode), st.booleans())
        def ask(case, real):
            if real:
                name_something_real(case)
            statuses.add((case.path, case.call_and_validate(**sent, timeout=120).status_code))

        ask()
    status = 200 if mode is GenerationMode.POSITIVE else 422
    assert {("/v1/recommend", status), ("/public/shelves", status)} <= statuses
    assert update(written_to).version  # Whatever was accepted can be folded in.


def test_every_route_parameter_and_field_has_a_description(model, token):
    settings = ServiceSettings(origins=("https://shop.example",))
    api, described = create_app(model, settings, token=token).openapi(), {}
    for path, operations in api["paths"].items():
        for verb, operation in operations.items():
            described[verb, path] = operation
            described |= {(verb, path, one["name"]): one for one in operation.get("parameters", [])}
    for name, schema in api["components"]["schemas"].items():
        described |= {(name, key): one for key, one in schema.get("properties", {}).items()}
    assert ("Hit", "reason") in described
    assert [place for place, one in described.items() if not one.get("description")] == []
