"""Answer one live request: add the shopper's live events, apply any experiment, record the list."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...core.errors import ArtifactError, RequestError
from ...recommend import Options, Page, Result, Shelf, Shopper
from ...recommend.engine import Likeness
from ...recommend.request.options import FILTER_OPTIONS, Id, Texts
from ...recommend.request.search import SearchResult, search
from ...recommend.search.readings import LONGEST_QUERY
from ...recommend.shelves.placements import Placement, ShelfSettings
from ..events import LONGEST_ID
from ..reporting.experiment import Experiment
from ..storage.ids import customer_id, new_list_number, session_id
from ..storage.journal import Journal, ListRow, Showing
from .overlay import Overlay, State
from .paging import Listing, Pages
from .recorder import Recorder

LONGEST_NAME = 100
_KEPT_IN_CONTROL = {*FILTER_OPTIONS, "fields"}


class LiveRequest(NamedTuple):
    """A validated request to a `LiveShop`."""

    shopper: Shopper
    options: Options
    session: Id | None = None
    placement: str | None = None
    preview: bool = False
    """If true, nothing is recorded and the request takes no part in an experiment."""
    signs_in: bool = True
    """Whether giving both a customer and a session links that session to the customer."""


class _Resolved(NamedTuple):
    """A request with the shopper's live events added, and the options of their A/B test group."""

    shopper: Shopper
    options: Options
    showing: Showing
    best_sellers: bool = False
    """Whether an experiment gives this shopper only best sellers."""


class Answering:
    """Runs live requests on a model's `Engine`, and records the lists that were shown."""

    def __init__(
        self, journal: Journal, overlay: Overlay, recorder: Recorder, experiment: Experiment | None
    ) -> None:
        self._journal, self._overlay, self._recorder = journal, overlay, recorder
        self.experiment, self._pages = experiment, Pages(journal)

    def recommend(self, state: State, request: LiveRequest) -> Result:
        """Make and record one list for the request's shopper."""
        resolved = self._resolve(state, request)
        shopper, options, showing, _ = resolved
        listing = None
        if showing.customer or showing.session:
            listing = Listing.of(showing.customer, showing.session, request.shopper, options)
        if listing and options.offset:
            with suppress(ArtifactError):  # Without the journal, the earlier pages are computed.
                shopper = replace(shopper, shown=self._pages.before(listing, options.offset))
        result = next(state.shop.engine.recommend([shopper], options))
        self._record(request, resolved, [result], listing)
        if listing and not request.preview:
            self._pages.add(listing, options.offset, result.item_ids)
        return result

    def similar(self, state: State, request: LiveRequest, item: Id, kind: Likeness) -> Result:
        """Make and record a list of items like `item`, or best sellers if an experiment says so."""
        resolved, engine = self._resolve(state, request), state.shop.engine
        shopper = resolved.shopper
        if resolved.best_sellers:
            engine.position(item)
            result = next(engine.recommend([replace(shopper, items=[item])], resolved.options))
        else:
            viewer = shopper if shopper.customer is not None or shopper.actions else None
            result = next(engine.similar([item], kind, resolved.options, viewer))
        self._record(request, resolved, [result])
        return result

    def search(self, state: State, request: LiveRequest, facets: Texts) -> SearchResult:
        """Answer and record the search of the request's shopper."""
        resolved = self._resolve(state, request)
        found = search(state.shop.engine, resolved.shopper, resolved.options, facets)
        self._record(request, resolved, [found])
        return found

    def page(self, state: State, request: LiveRequest) -> Page:
        """Make and record a page of recommendation lists (shelves) for the request's placement."""
        resolved = self._resolve(state, request)
        placement = state.shop.placement(request.placement or "")
        if resolved.best_sellers:
            placement = _plain_shelves(placement)
        page = state.shop.engine.page(placement, resolved.shopper, resolved.options)
        self._record(request, resolved, page)
        return page

    def _resolve(self, state: State, request: LiveRequest) -> _Resolved:
        """Add the shopper's live events to a request, and find the shopper's group in any A/B test.

        A shopper in the control group gets that group's request options.
        """
        shopper, options, session, placement, preview, _ = request
        if placement is not None and not (
            isinstance(placement, str)
            and 0 < len(placement) <= LONGEST_NAME
            and placement.isprintable()
        ):
            raise RequestError(f"A placement is a name of at most {LONGEST_NAME} characters.")
        customer, session = customer_id(state.snapshot.model, shopper.customer), session_id(session)
        if len(session or "") > LONGEST_ID or (placement and len(customer or "") > LONGEST_ID):
            raise RequestError(f"An id has at most {LONGEST_ID} characters.")
        shopper = self._overlay.shopper(state, shopper, customer, session)
        resolved = _Resolved(shopper, options, Showing(time.time(), customer, session))
        experiment = self.experiment
        if preview or not (experiment and (customer or session) and time.time() < experiment.end):
            return resolved
        if (control := self._is_in_control(experiment, customer, session)) is None:
            control = experiment.drawn_arm(customer, session)
            arm = experiment.settings.name, control
            resolved = resolved._replace(showing=resolved.showing._replace(arm=arm))
        # A search must find what was asked for, so best sellers never replace its matches.
        if not control or (shopper.search and experiment.against_best_sellers):
            return resolved
        options = _control_options(options, experiment)
        return resolved._replace(options=options, best_sellers=experiment.against_best_sellers)

    def _is_in_control(
        self, experiment: Experiment, customer: str | None, session: str | None
    ) -> bool | None:
        """Return whether a shopper is in an A/B test's control group, or None if unassigned."""
        waiting = self._recorder.waiting_arm(customer, session)
        try:
            stored = experiment.stored_arm(self._journal, customer, session)
        except ArtifactError:
            stored = None
        return waiting if stored is None else stored

    def _record(
        self,
        request: LiveRequest,
        resolved: _Resolved,
        results: Sequence[Result],
        listing: Listing | None = None,
    ) -> None:
        """Record a request's lists, and set the `list_id` of each result.

        Also record the shopper's A/B test group if it is new, and which customer uses the session.
        """
        showing, placement = resolved.showing, request.placement
        if request.preview or not self._recorder.writable:
            return
        if placement:
            query = request.shopper.search.strip()[:LONGEST_QUERY].encode(errors="replace").decode()
            lists, page = [], (listing.key, request.options.offset) if listing else ()
            for result in results:
                number = new_list_number()
                shelf = result.name if isinstance(result, Shelf) else ""
                items, whom = "\n".join(result.item_ids), (showing.customer, showing.session)
                lists.append(ListRow(number, placement, shelf, *whom, items, query or None, *page))
                result.list_id = f"{number:016x}"
            showing = showing._replace(lists=lists)
        if showing.customer and not request.signs_in:
            showing = showing._replace(session=None)
        if showing.lists or showing.arm or (showing.customer and showing.session):
            self._recorder.add(showing)


def _control_options(asked: Options, experiment: Experiment) -> Options:
    """Apply the options of an A/B test's control group to a request, keeping its own filters."""
    changes = {name: getattr(experiment.control, name) for name in experiment.settings.options}
    for name in {"where", "deny"} & changes.keys():
        changes[name] += getattr(asked, name)
    if asked.category:
        changes.pop("category", None)
    if asked.allow is not None and "allow" in changes:
        both = set(changes["allow"] or asked.allow)
        changes["allow"] = tuple(item for item in asked.allow if item in both)
    return asked.model_copy(update=changes)


def _plain_shelves(placement: Placement) -> Placement:
    """Make the page layout for an A/B test's control group, which gets only best sellers.

    The layout has one list for each distinct set of filters in `placement`, with no other settings.
    """
    plain = {}
    for shelf in placement:
        filters = {name: getattr(shelf, name) for name in _KEPT_IN_CONTROL & shelf.model_fields_set}
        key = tuple(getattr(shelf, name) for name in FILTER_OPTIONS)
        plain.setdefault(key, ShelfSettings.model_construct(**filters))
    return tuple(plain.values())
