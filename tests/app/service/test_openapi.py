import pytest
import schemathesis
from hypothesis import settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance


@pytest.fixture(scope="module")
def description(address):
    schema = schemathesis.openapi.from_url(f"{address}/openapi.json")

    @schema.hook
    def flatmap_case(context, case):
        """Invented ids stop at the door, so let half of the cases name a real item."""
        return st.booleans().map(lambda real: with_real_item(case) if real else case)

    return schema


def with_real_item(case):
    if case.method == "GET" and case.path in ("/v1/recommend", "/v1/similar", "/v1/item"):
        case.query = {**(case.query or {}), "item": "B001"}
    elif isinstance(case.body, dict):
        case.body |= {"item": "B001"} if case.path == "/v1/similar" else {"customer": "M0042"}
    return case


schema = schemathesis.pytest.from_fixture("description")


@schema.parametrize()
@settings(max_examples=25)
def test_no_generated_request_is_a_server_error(case):
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    case.call_and_validate(checks=checks, timeout=120)


def test_the_reference_describes_every_route_without_a_script(client):
    page, api = client.get("/docs").text, client.get("/openapi.json").json()
    assert all(path in page for path in api["paths"])
    assert "Never offer these items." in page
    assert "<script" not in page
    assert "//" not in page
