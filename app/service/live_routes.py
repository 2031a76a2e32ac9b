"""The routes that write, and those that report the blocks, pins and results."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query

from ...live import LiveShop, Receipt
from ...live.reporting.figures import Results
from ...recommend import Editors
from .group_commit import GroupCommit
from .lanes import Lane, Lanes, batch_lane
from .requests import Edit, EventBatch, ItemBatch
from .responses import EditorsLists, Json, Refusal
from .routes import WritingRoute

_UNWRITTEN: dict[int | str, dict[str, Any]] = {
    503: {"model": Refusal, "description": "Nothing was written. Send it again later."}
}


def writing_routes(live: LiveShop, lanes: Lanes) -> APIRouter:
    routes = APIRouter(prefix="/v1", route_class=WritingRoute, responses=_UNWRITTEN)
    commits = GroupCommit(live.journal)

    @routes.post("/events", response_model=Receipt)
    async def events(batch: EventBatch) -> Json:
        """Record what shoppers did. A 200 means all events are stored; a refusal means none is."""
        lane = batch_lane("events", len(batch.events))
        rows = await lanes.run(lane, partial(live.rows_of, batch.events))
        return Json(await commits.record(rows))

    @routes.post("/items", response_model=Receipt)
    async def change_items(batch: ItemBatch) -> Json:
        """Change catalogue items. Stock changes at once, and the rest at the next model update."""

        def change() -> Receipt:
            receipt = live.change_items(batch.items)
            live.state()  # Read the new stock here, so that the event loop does not have to.
            return receipt

        return Json(await lanes.run(batch_lane("items", len(batch.items), may_block=True), change))

    @routes.post("/editors", response_model=EditorsLists)
    async def edit(given: Edit) -> Json:
        """Block or unblock items, or pin items to the top of a "similar" list, at once."""
        work = partial(live.edit, given.block, given.unblock, given.pins)
        return Json(_lists(await lanes.run(Lane("edits"), work)))

    return routes


def reporting_routes(live: LiveShop, lanes: Lanes) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.get("/editors")
    async def editors() -> EditorsLists:
        """List the items that are blocked, and the items that are pinned to "similar" lists."""
        return _lists(live.current.editors)

    @routes.get("/results", response_model=Results)
    async def results(
        since: Annotated[
            str | None, Query(description="A date or a time, on the shop's clock.")
        ] = None,
    ) -> Json:
        """Report clicks, orders and revenue from each page's lists, and any A/B test's result."""

        def count() -> Results:
            from ..operations.results import results

            live.recorder.flush()
            hours = {"live": live.settings.model_dump(include={"credit_hours"}, exclude_unset=True)}
            return results(live.journal.artifact.folder, since or None, config=hours)

        return Json(await lanes.run(Lane("results"), count))

    return routes


def _lists(editors: Editors) -> EditorsLists:
    return EditorsLists.model_validate(editors.model_dump(include={"block", "pins"}))
