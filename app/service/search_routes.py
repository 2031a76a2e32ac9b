"""The routes that search the catalogue: `/v1/search` and `/v1/suggest`."""

# These models restate some of their parents' fields with other types, which pydantic allows.
# pyright: reportIncompatibleVariableOverride=false

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ...live import LiveShop
from ...recommend import Options, SearchHit, Shopper, Suggestion
from ...recommend.filtering.columns import Cell
from ...recommend.request.options import TextList
from ...recommend.request.search import DEFAULT_SUGGESTIONS, suggest
from ..request_syntax import parse_names
from .lanes import Lane, Lanes, lane_for
from .requests import MAX_LISTED, BoundedOptions, QueryOptions, SearchText, ViewerFields
from .responses import Json, Listing, encodable, with_arm
from .routes import ParsingRoute


class SearchFields(ViewerFields):
    q: SearchText
    """What the shopper typed: characters in either script, pinyin, zhuyin, an id or an ISBN."""
    facets: TextList = ()
    """Columns whose values are counted among all the matches, such as `category` or `author`."""

    def shopper(self) -> Shopper:
        return Shopper(self.customer, search=self.q)


class SearchQuery(QueryOptions, Options, SearchFields):
    pass


class SearchBody(BoundedOptions, Options, SearchFields):
    """A search. Only the filters, `k`, `offset`, `fields` and `language` of the options apply."""


class SuggestQuery(QueryOptions):
    q: SearchText
    """The start of a query, in characters, pinyin, initials or zhuyin."""
    k: int = Field(default=DEFAULT_SUGGESTIONS, ge=1, le=MAX_LISTED)
    """The most suggestions."""


class Found(Listing):
    total: int = Field(description="The number of matches on all pages, without near matches.")
    items: list[SearchHit] = Field(description="The matches, and then the near matches.")
    facets: dict[str, list[list[Cell]]] = Field(description="Pairs of a value and its count.")


class Suggestions(BaseModel):
    suggestions: list[Suggestion] = Field(description="Best first.")


def search_routes(live: LiveShop, defaults: Options, lanes: Lanes) -> APIRouter:
    """Create the routes that search. `defaults` fills in the options that a request omits."""
    routes = APIRouter(prefix="/v1", route_class=ParsingRoute)

    async def find(given: SearchQuery | SearchBody) -> Json:
        state, facets = live.state(), parse_names(given.facets)
        request = given.live_request(given.with_defaults(defaults))

        def answer() -> Json:
            found = live.answering.search(state, request, facets)
            body = {
                "model": state.shop.version,
                "total": found.total,
                "items": [hit.to_dict() for hit in found],
                "facets": found.facets,
                "unknown": [encodable(id_) for id_ in found.unknown],
            }
            if given.placement:
                body["list_id"] = found.list_id
            return Json(with_arm(body, found.arm))

        return await lanes.run(search_lane(given.q, request.options, len(facets)), answer)

    @routes.get("/search", response_model=Found)
    async def search(query: Annotated[SearchQuery, Query()]) -> Json:
        """Search the catalogue. Near matches follow the matches, and nothing else is added."""
        return await find(query)

    @routes.post("/search", response_model=Found)
    async def search_by_body(body: SearchBody) -> Json:
        """Search the catalogue. A body can hold longer filters than a URL."""
        return await find(body)

    @routes.get("/suggest", response_model=Suggestions)
    async def complete(query: Annotated[SuggestQuery, Query()]) -> Json:
        """Complete the start of a query to titles, authors and key phrases of the catalogue."""
        engine = live.current.engine
        options = query.with_defaults(defaults).model_copy(update={"k": query.k})

        def answer() -> Json:
            return Json({"suggestions": suggest(engine, query.q, options)})

        return await lanes.run(search_lane(query.q, options), answer)

    return routes


def search_lane(query: str, options: Options, n_facets: int = 0) -> Lane | None:
    """Choose the thread queue for a search, by the search's estimated cost. Never return None.

    Even a short query needs a thread, because a search takes longer in a larger catalogue.
    `n_facets` is the number of columns whose values are counted among the matches.
    """
    n_filtered = len(options.allow or ()) + len(options.deny)
    filtering = 5 * len(options.where) + 0.5 * len(options.category) + 0.003 * n_filtered
    listing = options.k * (0.01 + 0.005 * len(options.fields))
    return lane_for("search", 0.2 * len(query) + 2 * n_facets + filtering + listing, may_block=True)
