"""The routes that write, and those that report the blocks, pins and results."""

from functools import partial
from io import StringIO
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from ...core.errors import RequestError
from ...live import LiveShop, Receipt
from ...live.editing import revision_of
from ...live.reporting.figures import Breakdown, Results
from ...live.requested_erasures import RequestedErasures
from ...live.storage.ids import customer_id, session_id
from ...recommend import Editors
from ..writers import write_csv
from .group_commit import GroupCommit
from .lanes import Lane, Lanes, batch_lane
from .requests import EditBody, EventBatch, ForgetBody, ItemBatch, TextId
from .responses import EditorsLists, Erasing, Json, Refusal
from .routes import WritingRoute, refuse_read_token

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
    async def edit(given: EditBody) -> Json:
        """Change blocks, pins, boosts and picked shelves, at once. A refusal changes nothing."""
        return Json(_lists(await lanes.run(Lane("edits"), partial(live.edit, **dict(given)))))

    @routes.post("/forget", response_model=Erasing, status_code=202)
    async def forget(given: ForgetBody) -> Json:
        """Erase customers and guests. A 202 means that their history is no longer served.

        The erasure finishes in the background. Until then, the health shows `erasure_pending`.
        """
        model = live.current.model
        requested = RequestedErasures(
            customers=tuple(filter(None, (customer_id(model, id_) for id_ in given.customers))),
            sessions=tuple(filter(None, map(session_id, given.sessions))),
        )
        if not requested:
            raise RequestError("Give the ids of some `customers` or `sessions`.")
        live.journal.check_writable()
        await lanes.run(Lane("edits"), partial(requested.add_to, live.journal.artifact))
        counts = {"customers": len(requested.customers), "sessions": len(requested.sessions)}
        return Json(counts, 202)

    return routes


def reporting_routes(live: LiveShop, lanes: Lanes) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.get("/editors")
    async def editors() -> EditorsLists:
        """List the editors' rules: the blocks, pins, boosts and picked shelves."""
        return _lists(live.current.editors)

    @routes.get("/customer-data")
    async def customer_data(
        customer: Annotated[TextId, Query(description="The customer's id.")],
    ) -> dict[str, Any]:
        """Give all that is stored about one customer, as `tuijian customer` does."""
        refuse_read_token()

        def collect() -> dict[str, Any]:
            from ..operations.customer import customer as stored_about

            live.recorder.flush()
            return stored_about(live.journal.artifact.folder, customer)

        if live.state().erasures.has_customer(customer_id(live.current.model, customer)):
            raise RequestError("This customer has been erased.", code="no_customer")
        return await lanes.run(Lane("results"), collect)

    @routes.get("/results", response_model=Results, responses={200: {"content": {"text/csv": {}}}})
    async def results(
        since: Annotated[
            str | None, Query(description="A date or a time, on the shop's clock.")
        ] = None,
        by: Annotated[
            Breakdown | None,
            Query(description="`item` adds `items`, and `search` adds `searches`."),
        ] = None,
        plan: Annotated[
            bool, Query(description="Add the gains that an experiment could detect.")
        ] = False,
        format: Annotated[
            Literal["json", "csv"], Query(description="`csv` gives the one table that `by` names.")
        ] = "json",
    ) -> Response:
        """Report the clicks, orders and revenue of the lists, and the verdicts of experiments."""

        def count() -> Response:
            from ..operations.results import COLUMNS, results, table

            live.recorder.flush()
            config = {"live": live.settings.model_dump(exclude_unset=True)}
            folder = live.journal.artifact.folder
            found = results(folder, since or None, by=by, plan=plan, config=config)
            if format == "json":
                return Json(found)
            write_csv(table(found, by), COLUMNS[by], text := StringIO())
            # Without its byte-order mark, Excel reads Chinese text in another encoding.
            return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")

        return await lanes.run(Lane("results"), count)

    return routes


def _lists(editors: Editors) -> EditorsLists:
    rules = editors.model_dump(exclude={"placements"})
    return EditorsLists.model_validate(rules | {"revision": revision_of(editors)})
