"""The routes by which the page tries a condition or a boost. Shoppers are not affected."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ...core.settings import Settings
from ...live import LiveShop
from ...recommend import Boost, Options, Recommender
from ...recommend.request.editors import check_rule
from ...recommend.request.options import TextList
from .lanes import Lane, Lanes
from .requests import ShelvesBody
from .responses import Json, Shelves, encodable
from .routes import ParsingRoute


class CountQuery(Settings):
    where: TextList = Field(default=(), description="Conditions, such as `price<=500`.")


class Count(BaseModel):
    count: int = Field(description="How many items on offer meet all the conditions.")


class PreviewBody(ShelvesBody):
    """A request for a page of shelves, as the page would be with one more boost."""

    boost: Boost
    """The boost to try. It replaces a saved boost of its name, and applies whatever its dates."""


def preview_routes(live: LiveShop, defaults: Options, lanes: Lanes) -> APIRouter:
    routes = APIRouter(prefix="/v1", route_class=ParsingRoute)

    @routes.get("/count", response_model=Count)
    async def count(query: Annotated[CountQuery, Query()]) -> Json:
        """Count the items on offer that meet some conditions. A bad condition is refused."""
        filters = live.current.engine.filters

        def answer() -> Json:
            meeting = filters.offered.mask & filters.meeting((), query.where)
            return Json({"count": int(np.count_nonzero(meeting))})

        return await lanes.run(Lane("previews"), answer)

    @routes.post("/preview", response_model=Shelves)
    async def preview(body: PreviewBody) -> Json:
        """Fill a page as it would be with a boost. Nothing is saved or recorded."""
        state = live.state()
        request = body.live_request(body.with_defaults(defaults))._replace(preview=True)

        def answer() -> Json:
            shop = _with_boost(state.shop, body.boost)
            page = live.answering.page(state._replace(shop=shop), request)
            shelves = [shelf.to_dict() | {"list_id": None} for shelf in page]
            unknown = [encodable(id_) for id_ in page.unknown]
            return Json({"model": shop.version, "shelves": shelves, "unknown": unknown})

        return await lanes.run(Lane("previews"), answer)

    return routes


def _with_boost(shop: Recommender, boost: Boost) -> Recommender:
    """Return a copy of the recommender with `boost` in effect, ignoring the boost's dates.

    A boost is an editor's rule that moves some items up or down in lists.
    """
    check_rule(boost, shop.engine.filters.columns)
    others = [other for other in shop.editors.boosts if other.name != boost.name]
    undated = boost.model_copy(update={"since": None, "until": None})
    return shop.under(shop.editors.model_copy(update={"boosts": (*others, undated)}))
