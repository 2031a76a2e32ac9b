"""Route classes that parse a request themselves, on a thread if the request is long.

FastAPI's own parsing always runs on the event loop, where one long body delays every other
client. It also inspects the type of every query parameter again for each request, which would cost
about a fifth of the service's request rate.
"""

import json
import time
from collections.abc import Callable, Coroutine
from functools import cache, partial
from typing import Any, get_type_hints
from urllib.parse import parse_qs

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from ...core.settings import describe_faults
from .auth import TOKEN_VARIABLE, reads_only
from .lanes import Lanes, parsing_lane
from .requests import MAX_VISITED
from .responses import encodable

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
Parser = Callable[[type[BaseModel], bytes], BaseModel]

MAX_DESCRIBED_FAULTS = 2_000
"""A request with more faults than this is told only their number. pydantic can only list all of
them at once, and no other thread runs while it does."""
MAX_NAMES = 2 * MAX_VISITED
"""The most names in one JSON object. No valid request comes near this."""
MAX_LISTS = 100_000
"""The most JSON lists in one body. No valid request comes near this, and they are slow to parse."""
PAUSE_SECONDS = 0.05
"""How long a thread pauses when it refuses a long request.

The JSON parser holds Python's global interpreter lock until it has finished. Without the pause, a
client that repeats a bad request would keep that lock from other requests nearly all the time.
"""


class ParsingRoute(APIRoute):
    """A route whose endpoint takes one pydantic model: a `GET`'s query or a `POST`'s JSON body."""

    def get_route_handler(self) -> Handler:
        model = body_model_of(self.endpoint)

        async def handle(request: Request) -> Response:
            if request.method == "GET":
                sent, parse = request.scope["query_string"], _parse_query
            else:
                sent, parse = await _read_json_body(request), parse_body
            lane = parsing_lane(len(sent))
            if lane is None:
                return await self.endpoint(parse(model, sent))
            lanes: Lanes = request.app.state.lanes
            work = partial(_parse_or_pause, parse, model, sent)
            return await self.endpoint(await lanes.run(lane, work))

        return handle


def refuse_read_token() -> None:
    if reads_only.get():
        raise HTTPException(403, f"This token only reads. For this route, send {TOKEN_VARIABLE}.")


class WritingRoute(ParsingRoute):
    """A route that changes the shop's data, and so refuses the read-only token with a 403."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_if_allowed(request: Request) -> Response:
            refuse_read_token()
            return await handle(request)

        return handle_if_allowed


def body_model_of(endpoint: Callable[..., Any]) -> type[BaseModel]:
    """Return the pydantic class of an endpoint's first parameter."""
    return next(iter(get_type_hints(endpoint).values()))


async def read_body(request: Request) -> bytes:
    try:
        return await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "The connection closed before the body had arrived.") from None


async def _read_json_body(request: Request) -> bytes:
    body = await read_body(request)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not (media_type.startswith("application/") and media_type.endswith(("/json", "+json"))):
        raise HTTPException(422, "The body must be sent with `Content-Type: application/json`.")
    return body


def _parse_or_pause(parse: Parser, model: type[BaseModel], sent: bytes) -> BaseModel:
    """Validate a long request as an instance of the pydantic class `model`.

    If the request is invalid, this thread sleeps before raising the error, so that a client who
    repeats bad requests cannot keep the processor busy.
    """
    try:
        return parse(model, sent)
    except HTTPException as refused:
        # The traceback would keep all the parsed values alive until a full garbage collection.
        status, cause = refused.status_code, refused.detail
    time.sleep(PAUSE_SECONDS)
    raise HTTPException(status, cause)


def _check_object(fields: dict[str, Any]) -> dict[str, Any]:
    if len(fields) > MAX_NAMES:
        raise HTTPException(422, f"An object in the body has too many names: {len(fields):,}.")
    return fields


def parse_body(model: type[BaseModel], body: bytes) -> BaseModel:
    """Validate a JSON body as an instance of the pydantic class `model`, or raise a 4xx."""
    if body.count(b"[") > MAX_LISTS:
        raise HTTPException(422, f"The body has more than {MAX_LISTS:,} lists.")
    could_have_too_many_names = len(body) > MAX_NAMES
    try:
        fields = json.loads(body, object_hook=_check_object if could_have_too_many_names else None)
    except json.JSONDecodeError as fault:
        cause = f"The body is not JSON: {fault.msg} at character {fault.pos}."
        raise HTTPException(422, cause) from None
    except (ValueError, RecursionError):
        raise HTTPException(400, "There was an error parsing the body") from None
    if not isinstance(fields, dict):
        raise HTTPException(422, "The body must be a JSON object.")
    return _validate(model, fields)


def _parse_query(model: type[BaseModel], query: bytes) -> BaseModel:
    fields: dict[str, str | list[str]] = {}
    for name, values in parse_qs(query.decode("latin-1"), keep_blank_values=True).items():
        is_list = len(values) > 1 or name in _list_fields(model)
        fields[name] = values if is_list else values[0]
    return _validate(model, fields)


@cache
def _list_fields(model: type[BaseModel]) -> set[str]:
    """Return the names of the model's fields that accept a list."""
    names = set()
    for name, schema in model.model_json_schema()["properties"].items():
        if any(choice.get("type") == "array" for choice in schema.get("anyOf", [schema])):
            names.add(name)
    return names


def _validate(model: type[BaseModel], fields: dict[str, Any]) -> BaseModel:
    """Return the fields as an instance of the model, or raise a 422 that names the first faults."""
    try:
        return model.model_validate(fields)
    except ValidationError as invalid:
        if invalid.error_count() > MAX_DESCRIBED_FAULTS:
            cause = f"The request has {invalid.error_count():,} wrong names or values. See /docs."
        else:
            cause = describe_faults(invalid.errors(), "no such parameter, see /docs")
    raise HTTPException(422, encodable(cause))
