"""The routes `/v1/recommend` and `/v1/similar`."""

from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute

from ...core.data.dataset import Catalogue
from ...core.data.ids import Ids
from ...recommend import Options, Recommender, Result
from .lanes import Lanes, recommend_lane, similar_lane
from .metrics import Metrics
from .model_watcher import ModelWatcher
from .requests import Id, RecommendBody, RecommendQuery, SimilarBody, SimilarQuery
from .responses import Json, Listing, encodable


class Route(APIRoute):
    """A `GET` reads its own query string, so FastAPI need not parse it and look for arguments."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint if self.methods == {"GET"} else super().get_route_handler()


def recommend_routes(watcher: ModelWatcher, metrics: Metrics) -> APIRouter:
    routes, lanes = APIRouter(prefix="/v1", route_class=Route), Lanes()
    for_recommend = Options.checked(watcher.defaults)
    for_similar = Options.checked(for_recommend.given("similar"))

    async def answer(
        shop: Recommender, lane: str | None, lists: Callable[[], Iterator[Result]]
    ) -> Json:
        result = await lanes.run(lane, lambda: next(lists()))
        metrics.count(result)
        items, unknown = [hit.to_dict() for hit in result], list(map(encodable, result.unknown))
        return Json({"model": shop.version, "items": items, "unknown": unknown})

    async def recommended(request: RecommendQuery | RecommendBody) -> Json:
        shop, shopper, options = watcher.recommender, request.shopper(), request.over(for_recommend)
        lane = recommend_lane(shop, shopper, options)
        return await answer(shop, lane, lambda: shop.engine.recommend([shopper], options))

    async def alike(request: SimilarQuery | SimilarBody) -> Json:
        shop, options = watcher.recommender, request.over(for_similar)
        position(shop.data.items, "item", request.item)
        lane = similar_lane(options)
        return await answer(
            shop, lane, lambda: shop.engine.similar([request.item], request.kind, options)
        )

    @routes.get("/recommend", response_model=Listing, openapi_extra=RecommendQuery.description())
    async def recommend(request: Request) -> Json:
        """A list for a customer, a visit or a cart. Repeat a parameter to give several values."""
        return await recommended(RecommendQuery.parsed(request.scope["query_string"]))

    @routes.post("/recommend", response_model=Listing)
    async def recommend_by_body(request: RecommendBody) -> Json:
        """The same, and also for favour values, actions, attributes and long filters."""
        return await recommended(request)

    @routes.get("/similar", response_model=Listing, openapi_extra=SimilarQuery.description())
    async def similar(request: Request) -> Json:
        """The items most like one item. An item that the catalogue lacks is a 404."""
        return await alike(SimilarQuery.parsed(request.scope["query_string"]))

    @routes.post("/similar", response_model=Listing)
    async def similar_by_body(request: SimilarBody) -> Json:
        """The same, and also for long filters."""
        return await alike(request)

    return routes


def position(ids: Ids | Catalogue, noun: str, id_: Id) -> int:
    """The position of the one thing that a request is about, or a 404."""
    index = ids.index(id_)
    if index < 0:
        raise HTTPException(404, f"This model has no {noun} {id_!r}. Check the id.")
    return index
