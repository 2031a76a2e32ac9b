"""The public routes. A browser names a placement and a shopper, and can choose nothing else."""

import time
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute

from ....live import LiveEvent, LiveShop
from ....live.events import checked_batch
from ....live.serving.answering import LiveRequest
from ....live.storage.journal import Showing
from ....recommend import Hit, Options, Recommender, Shopper
from ....recommend.request.search import DEFAULT_SUGGESTIONS, SearchHit, suggest
from ...settings import ServiceSettings
from ..group_commit import GroupCommit
from ..lanes import Lanes, page_lane
from ..metrics import Metrics
from ..responses import Json, encodable, with_arm
from ..routes import Handler, body_model_of, parse_body, read_body
from ..search_routes import Suggestions, search_lane
from .bodies import (
    MAX_PUBLIC_BODY_BYTES,
    SHOWN_COLUMNS,
    Accepted,
    PublicEventsBody,
    PublicFound,
    PublicSearchBody,
    PublicShelves,
    PublicShelvesBody,
    Visitor,
)
from .signatures import ListIds, customer_of
from .visitors import RateLimit, is_crawler, subscriber_of

SCRIPT = Path(__file__).with_name("tuijian.js")
SEARCH_LENGTH = 20
MAX_USER_AGENT = 300
CELLS_KEPT = 20_000
"""For how many items the public fields are cached."""


class Caller(NamedTuple):
    """Who a public request is from, once its token has been checked."""

    customer: str | None
    session: str | None
    is_recorded: bool
    """False for a crawler, which gets lists but leaves no trace."""

    @property
    def key(self) -> str:
        """Return a text that identifies this shopper: the session id, or else the customer id.

        The id of each recommendation list is signed together with this text, so that the list's id
        is valid only for this shopper. The session id is preferred because it stays the same when a
        guest signs in.
        """
        return f"s:{self.session}" if self.session else f"c:{self.customer or ''}"


class PublicRoute(APIRoute):
    """A route whose endpoint takes a `Visitor` body and the request, within the rate limits.

    The body is JSON under any media type, because `text/plain` spares a browser a second request.
    """

    def get_route_handler(self) -> Handler:
        model = body_model_of(self.endpoint)

        async def handle(request: Request) -> Response:
            by_address, by_guest = request.app.state.rate_limits
            by_address.count(subscriber_of(request.client.host if request.client else ""))
            if len(sent := await read_body(request)) > MAX_PUBLIC_BODY_BYTES:
                raise HTTPException(413, f"A body has at most {MAX_PUBLIC_BODY_BYTES:,} bytes.")
            body: Any = parse_body(model, sent)
            if body.session:
                by_guest.count(body.session)
            return await self.endpoint(body, request)

        return handle


def rate_limits(settings: ServiceSettings) -> tuple[RateLimit, RateLimit]:
    return RateLimit(settings.requests_per_address), RateLimit(settings.requests_per_guest)


def public_routes(storefront: "Storefront") -> APIRouter:
    routes, script = APIRouter(prefix="/public"), SCRIPT.read_bytes()

    @routes.get("/tuijian.js", response_class=Response, include_in_schema=False)
    async def public_script() -> Response:
        headers = {
            "cache-control": "public, max-age=3600",
            "cross-origin-resource-policy": "cross-origin",
        }
        return Response(script, headers=headers, media_type="text/javascript")

    for path, endpoint, answer in (
        ("/shelves", storefront.public_shelves, PublicShelves),
        ("/search", storefront.public_search, PublicFound),
        ("/suggest", storefront.public_suggest, Suggestions),
        ("/events", storefront.public_events, Accepted),
    ):
        routes.add_api_route(
            path,
            endpoint,
            methods=["POST"],
            response_model=answer,
            route_class_override=PublicRoute,
        )
    return routes


class Storefront:
    """Answers browsers. `defaults` are the shop's `[request]` options, with its filters."""

    def __init__(
        self,
        live: LiveShop,
        defaults: Options,
        metrics: Metrics,
        lanes: Lanes,
        list_ids: ListIds,
        signing_key: str | None,
    ) -> None:
        self._live, self._metrics, self._lanes = live, metrics, lanes
        self._list_ids, self._signing_key = list_ids, signing_key
        self._options = defaults.model_copy(update={"fields": (), "breakdown": False})
        self._commits = GroupCommit(live.journal)
        self._cells: tuple[object, Callable[[str], dict[str, Any]]] | None = None

    async def public_shelves(self, body: PublicShelvesBody, request: Request) -> Json:
        """Return the recommendation lists (shelves) for one of the shop's pages.

        A shelf counts in the results only after the browser has sent a `shown` event for it.
        """
        caller, state = self._caller(body, request), self._live.state()
        asked = self._request(caller, body, Shopper(caller.customer, body.items), body.placement)

        def answer() -> Json:
            page, shown = self._live.answering.page(state, asked), self._shown(state.snapshot)
            shelves = []
            for shelf in page:
                self._metrics.count(shelf)
                shelves.append(
                    {
                        "shelf": shelf.name,
                        "title": shelf.title,
                        "list_id": self._list_ids.signed(shelf.list_id, caller.key),
                        "items": [*map(shown, shelf)],
                    }
                )
            unknown = [encodable(id_) for id_ in page.unknown]
            fields = {"model": state.shop.version, "shelves": shelves, "unknown": unknown}
            return Json(with_arm(fields, page.arm))

        lane = page_lane(state.shop, body.placement, asked.shopper, asked.options)
        return await self._lanes.run(lane, answer)

    async def public_search(self, body: PublicSearchBody, request: Request) -> Json:
        """Search the catalogue. The list is recorded under the placement `search`."""
        caller, state = self._caller(body, request), self._live.state()
        asked = self._request(caller, body, Shopper(caller.customer, search=body.q), "search")
        asked = asked._replace(options=asked.options.model_copy(update={"k": SEARCH_LENGTH}))

        def answer() -> Json:
            found = self._live.answering.search(state, asked, ())
            shown = self._shown(state.snapshot)
            hits = cast("list[SearchHit]", found)
            items = [
                shown(hit) | {"near": hit.reason_kind != "search", "sold_out": hit.sold_out}
                for hit in hits
            ]
            list_id = self._list_ids.signed(found.list_id, caller.key)
            fields = {"model": state.shop.version, "total": found.total, "list_id": list_id}
            return Json(with_arm(fields | {"items": items}, found.arm))

        return await self._lanes.run(search_lane(body.q, asked.options), answer)

    async def public_suggest(self, body: PublicSearchBody, request: Request) -> Json:
        """Complete the start of a query to titles, authors and key phrases of the catalogue."""
        self._caller(body, request)
        options = self._options.model_copy(update={"k": DEFAULT_SUGGESTIONS})
        work = partial(suggest, self._live.current.engine, body.q, options)
        return Json({"suggestions": await self._lanes.run(search_lane(body.q, options), work)})

    async def public_events(self, body: PublicEventsBody, request: Request) -> Json:
        """Record views, carts, wish lists and dismissals, and which lists came into view.

        An event does not count if it has no shopper or no known item, or comes from a crawler.
        """
        caller, items = self._caller(body, request), self._live.current.data.items
        events, sighted = [], []
        for event in body.events if caller.is_recorded else ():
            number = self._list_ids.number(event.list_id, caller.key)
            if number:  # A click proves that its list came into view.
                sighted.append((event.event, number))
            is_known = event.item_id is not None and items.index(event.item_id) >= 0
            has_shopper = body.personal and (caller.customer or caller.session)
            if event.event != "shown" and is_known and has_shopper:
                fields = {"customer_id": caller.customer, "session_id": caller.session}
                fields |= {"list_id": number and f"{number:016x}", "item_id": event.item_id}
                events.append(fields | {"event": event.event})
        if sighted and self._live.recorder.writable:
            numbers = [number for _, number in sighted]
            self._live.recorder.add(Showing(time.time(), None, None, sighted=numbers))
        rows = self._live.rows_of(checked_batch(events, LiveEvent, "events"))
        receipt = await self._commits.record(rows)
        return Json({"accepted": receipt.accepted + sum(kind == "shown" for kind, _ in sighted)})

    def _caller(self, body: Visitor, request: Request) -> Caller:
        user_agent = request.headers.get("user-agent", "")[:MAX_USER_AGENT]
        customer = customer_of(body.shopper, self._signing_key)
        return Caller(customer, body.session, is_recorded=not is_crawler(user_agent))

    def _request(
        self, caller: Caller, body: Visitor, shopper: Shopper, placement: str
    ) -> LiveRequest:
        options = self._options
        if not body.personal:
            options = options.model_copy(update={"personal": False})
        preview = not caller.is_recorded
        return LiveRequest(shopper, options, caller.session, placement, preview, seen=False)

    def _shown(self, version: Recommender) -> Callable[[Hit], dict[str, Any]]:
        """Return a function that converts a recommended item to the fields that browsers may see.

        The item's catalogue fields are cached until the model `version` changes.
        """
        if self._cells is None or self._cells[0] is not version:
            self._cells = version, lru_cache(CELLS_KEPT)(partial(_public_cells, version))
        cells = self._cells[1]
        return lambda hit: {**cells(hit.item_id), "reason": hit.reason}


def _public_cells(version: Recommender, item_id: str) -> dict[str, Any]:
    items, columns = version.data.items, version.engine.filters.columns
    item = items.index(item_id)
    cells: dict[str, Any] = {"item_id": item_id, "title": items.title(item)}
    for name in SHOWN_COLUMNS:
        cells[name] = column.cell(item) if (column := columns.field(name)) else None
    return cells
