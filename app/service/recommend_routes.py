"""The routes that return lists of items: `/v1/recommend`, `/v1/similar` and `/v1/shelves`."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from ...core.data.dataset import Catalogue
from ...core.data.ids import Ids
from ...live import LiveShop
from ...recommend import Options, Recommender, Result
from .lanes import Lanes, list_lane, page_lane
from .metrics import Metrics
from .requests import (
    Id,
    RecommendBody,
    RecommendQuery,
    ShelvesBody,
    ShelvesQuery,
    SimilarBody,
    SimilarQuery,
)
from .responses import Json, Listing, Shelves, encodable, with_arm
from .routes import ParsingRoute


def recommend_routes(
    live: LiveShop, defaults: Options, metrics: Metrics, lanes: Lanes
) -> APIRouter:
    """Create the routes that return lists. `defaults` fills in the options that a request omits."""
    routes = APIRouter(prefix="/v1", route_class=ParsingRoute)
    lists = _Lists(live, defaults, metrics, lanes)

    @routes.get("/recommend", response_model=Listing)
    async def recommend(query: Annotated[RecommendQuery, Query()]) -> Json:
        """Recommend items for a customer, a visit or a cart. Repeat a parameter to give a list."""
        return await lists.recommend(query)

    @routes.post("/recommend", response_model=Listing)
    async def recommend_by_body(body: RecommendBody) -> Json:
        """Recommend items, from a JSON body.

        Unlike a URL, the body can also hold a weight for each item, and the shopper's actions and
        attributes.
        """
        return await lists.recommend(body)

    @routes.get("/similar", response_model=Listing)
    async def similar(query: Annotated[SimilarQuery, Query()]) -> Json:
        """List the items most similar to one item. An item that is not in the model gives a 404."""
        return await lists.similar(query)

    @routes.post("/similar", response_model=Listing)
    async def similar_by_body(body: SimilarBody) -> Json:
        """List the items most similar to one item. A body can hold longer filters than a URL."""
        return await lists.similar(body)

    @routes.get("/shelves", response_model=Shelves)
    async def shelves(query: Annotated[ShelvesQuery, Query()]) -> Json:
        """Fill a page with several lists. No book appears twice, even in another edition."""
        return await lists.shelves(query)

    @routes.post("/shelves", response_model=Shelves)
    async def shelves_by_body(body: ShelvesBody) -> Json:
        """Fill a page with several lists of items, from a JSON body.

        Unlike a URL, the body can also hold long filters, and the shopper's actions and attributes.
        """
        return await lists.shelves(body)

    return routes


class _Lists:
    """Answers parsed requests for lists. A costly answer is made and encoded on a thread."""

    def __init__(self, live: LiveShop, defaults: Options, metrics: Metrics, lanes: Lanes) -> None:
        self._live = live
        self._defaults = defaults
        self._similar_defaults = Options.checked(defaults.given("similar"))
        self._metrics = metrics
        self._lanes = lanes

    async def recommend(self, given: RecommendQuery | RecommendBody) -> Json:
        state = self._live.state()
        request = given.live_request(given.with_defaults(self._defaults))

        def answer() -> Json:
            result = self._live.answering.recommend(state, request)
            return self._encode_list(state.shop, result, given.placement)

        lane = list_lane(state.shop, request.options.method, request.shopper, request.options)
        return await self._lanes.run(lane, answer)

    async def similar(self, given: SimilarQuery | SimilarBody) -> Json:
        state = self._live.state()
        request = given.live_request(given.with_defaults(self._similar_defaults))
        position(state.shop.data.items, "item", given.item)

        def answer() -> Json:
            result = self._live.answering.similar(state, request, given.item, given.kind)
            return self._encode_list(state.shop, result, given.placement)

        lane = list_lane(state.shop, "similar", request.shopper, request.options)
        return await self._lanes.run(lane, answer)

    async def shelves(self, given: ShelvesQuery | ShelvesBody) -> Json:
        state = self._live.state()
        request = given.live_request(given.with_defaults(self._defaults))

        def answer() -> Json:
            page = self._live.answering.page(state, request)
            for shelf in page:
                self._metrics.count(shelf)
            shelves = [shelf.to_dict() | {"list_id": shelf.list_id} for shelf in page]
            unknown = [encodable(id_) for id_ in page.unknown]
            body = {"model": state.shop.version, "shelves": shelves, "unknown": unknown}
            return Json(with_arm(body, page.arm))

        lane = page_lane(state.shop, given.placement, request.shopper, request.options)
        return await self._lanes.run(lane, answer)

    def _encode_list(self, shop: Recommender, result: Result, placement: str | None) -> Json:
        """Return a list of recommendations as a JSON response, and update the service's metrics."""
        self._metrics.count(result)
        answer = {
            "model": shop.version,
            "items": [hit.to_dict() for hit in result],
            "unknown": [encodable(id_) for id_ in result.unknown],
        }
        if placement:
            answer["list_id"] = result.list_id
        return Json(with_arm(answer, result.arm))


def position(ids: Ids | Catalogue, noun: str, id_: Id) -> int:
    """Return the index of an id, or raise a 404 that calls it a `noun`, such as "item"."""
    index = ids.index(id_)
    if index < 0:
        raise HTTPException(404, encodable(f"This model has no {noun} {id_!r}. Check the id."))
    return index
