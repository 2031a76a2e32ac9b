"""Answer one live request: add the shopper's live events, apply any experiment, record the list."""

import time
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from ...core.errors import ArtifactError, RequestError
from ...recommend import Options, Page, Result, Shelf, Shopper
from ...recommend.engine import Likeness
from ...recommend.request.options import FILTER_OPTIONS, Id, Texts
from ...recommend.request.search import SearchResult, search
from ...recommend.search.readings import LONGEST_QUERY
from ...recommend.shelves.placements import Placement, ShelfSettings
from ..events import LONGEST_ID
from ..experiment import Arm, Experiment
from ..storage.ids import customer_id, new_list_number, session_id
from ..storage.journal import Journal, ListRow, PageRow, Showing
from .arms import Arms
from .overlay import Overlay, State
from .paging import Pages, listing_of
from .recorder import Recorder

Answer = TypeVar("Answer", Result, Page)
Paged = TypeVar("Paged", bound=Result)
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
    seen: bool = True
    """If false, each list counts as shown only once a browser reports that it came into view."""


class _Resolved(NamedTuple):
    """A request with the shopper's live events added, and the options of the shopper's arm."""

    shopper: Shopper
    options: Options
    showing: Showing
    arm: Arm | None = None
    replacement: Literal["best_sellers", "none"] | None = None
    """What an experiment gives this shopper in the place of the usual lists."""


class Answering:
    """Runs live requests on a model's `Engine`, and records the lists that were shown."""

    def __init__(self, journal: Journal, overlay: Overlay, recorder: Recorder, arms: Arms) -> None:
        self._overlay, self._recorder, self._arms = overlay, recorder, arms
        self._pages = Pages(journal)

    def recommend(self, state: State, request: LiveRequest) -> Result:
        """Make one recommendation list for the request's shopper, and record that it was shown."""
        resolved = self._resolve(state, request)
        if resolved.replacement == "none":
            return self._nothing(request, resolved, Result())

        def make(shopper: Shopper) -> Result:
            return next(state.shop.engine.recommend([shopper], resolved.options, request.placement))

        return self._next_page("recommend", request, resolved, make)

    def similar(self, state: State, request: LiveRequest, item: Id, kind: Likeness) -> Result:
        """Make and record a list of items like `item`.

        A shopper in an A/B test's control group may get best sellers or an empty list instead.
        """
        engine = state.shop.engine
        engine.position(item)
        resolved = self._resolve(state, request)
        shopper = resolved.shopper
        if resolved.replacement == "none":
            return self._nothing(request, resolved, Result())
        if resolved.replacement == "best_sellers":
            shoppers = [replace(shopper, items=[item])]
            result = next(engine.recommend(shoppers, resolved.options, request.placement))
        else:
            viewer = shopper if shopper.customer is not None or shopper.actions else None
            result = next(engine.similar([item], kind, resolved.options, viewer, request.placement))
        self._record(request, resolved, [result])
        return result

    def search(self, state: State, request: LiveRequest, facets: Texts) -> SearchResult:
        """Answer and record the search of the request's shopper."""
        resolved = self._resolve(state, request)
        make = partial(search, state.shop.engine, options=resolved.options, facets=facets)
        return self._next_page("search", request, resolved, make)

    def page(self, state: State, request: LiveRequest) -> Page:
        """Make and record a page of recommendation lists (shelves) for the request's placement."""
        name = request.placement or ""
        placement = state.shop.placement(name)
        resolved = self._resolve(state, request)
        if resolved.replacement == "none":
            return self._nothing(request, resolved, Page())
        if resolved.replacement == "best_sellers":
            placement = _plain_shelves(placement)
        elif resolved.arm == "control" and self._arms.control == "none":
            placement = tuple(shelf for shelf in placement if shelf.shelf == "search")
        page = state.shop.engine.page(name, resolved.shopper, resolved.options, placement)
        self._record(request, resolved, page)
        page.arm = resolved.arm
        return page

    def _next_page(
        self, call: str, request: LiveRequest, resolved: _Resolved, make: Callable[[Shopper], Paged]
    ) -> Paged:
        """Make and record one page of a long list, without the items of its earlier pages.

        `make` makes the page for a shopper. `call` is the name of the request, such as "search".
        """
        shopper, options, showing = resolved.shopper, resolved.options, resolved.showing
        listing = None
        if showing.customer or showing.session:
            whose = call, showing.customer, showing.session, request.placement
            listing = listing_of(whose, request.shopper, options)
        if listing and options.offset:
            with suppress(ArtifactError):  # Without the journal, the earlier pages are computed.
                shopper = replace(shopper, shown=self._pages.before(listing, options.offset))
        result, page = make(shopper), None
        if listing and not request.preview:
            page = self._pages.add(listing, options.offset, result.item_ids)
        self._record(request, resolved, [result], page)
        return result

    def _nothing(self, request: LiveRequest, resolved: _Resolved, empty: Answer) -> Answer:
        """Return the `empty` answer to a shopper whose A/B test group gets no recommendations.

        The shopper's group is still recorded, so that the shopper counts in the test's results.
        """
        self._record(request, resolved, [])
        empty.arm = resolved.arm
        return empty

    def _resolve(self, state: State, request: LiveRequest) -> _Resolved:
        """Add the shopper's live events to a request, and find the shopper's A/B test group.

        For a shopper in the control group, the test's own options override those of the request.
        """
        shopper, options, placement = request.shopper, request.options, request.placement
        if placement is not None and not (
            isinstance(placement, str)
            and 0 < len(placement) <= LONGEST_NAME
            and placement.isprintable()
        ):
            raise RequestError(f"A placement is a name of at most {LONGEST_NAME} characters.")
        if not options.personal:
            return _Resolved(shopper.anonymous(), options, Showing(time.time(), None, None))
        customer = customer_id(state.snapshot.model, shopper.customer)
        session = session_id(request.session)
        if len(session or "") > LONGEST_ID or (placement and len(customer or "") > LONGEST_ID):
            raise RequestError(f"An id has at most {LONGEST_ID} characters.")
        shopper = self._overlay.shopper(state, shopper, customer, session)
        showing = Showing(time.time(), customer, session)
        if request.preview or not (customer or session):
            return _Resolved(shopper, options, showing)
        showing, arm = self._arms.assign(showing, placement)
        experiment = self._arms.experiment
        if arm != "control" or experiment is None:
            return _Resolved(shopper, options, showing, arm)
        replacement = "best_sellers" if experiment.against_best_sellers else None
        replacement = "none" if experiment.settings.control == "none" else replacement
        # A search must find what was asked for, so nothing replaces its matches.
        if replacement and shopper.search:
            return _Resolved(shopper, options, showing, arm)
        return _Resolved(shopper, _control_options(options, experiment), showing, arm, replacement)

    def _record(
        self,
        request: LiveRequest,
        resolved: _Resolved,
        results: Sequence[Result],
        page: PageRow | None = None,
    ) -> None:
        """Record the recommendation lists that a request returned, for later reports.

        Each result gets its `list_id`, and its `arm`, which is the shopper's A/B test group. A new
        assignment to a group is also recorded, and so is which customer uses the session.
        """
        showing = resolved.showing
        for result in results:
            result.arm = resolved.arm
        if request.preview or not self._recorder.writable:
            return
        if request.placement:
            showing = showing._replace(lists=_list_rows(request, showing, results))
        # Outside a service, the caller waits for each write. A page alone is not worth that.
        if page and (request.placement or self._recorder.is_buffering):
            showing = showing._replace(page=page)
        if showing.customer and not request.signs_in:
            showing = showing._replace(session=None)
        is_sign_in = showing.customer and showing.session
        if showing.lists or showing.page or showing.draw or showing.missed or is_sign_in:
            self._recorder.add(showing)


def _list_rows(request: LiveRequest, showing: Showing, results: Sequence[Result]) -> list[ListRow]:
    """Give each recommendation list in `results` a `list_id`, and return a database row for each.

    A search query is stored only once: with the first list that holds search matches, or with the
    first list if nothing matched.
    """
    rows = []
    for result in results:
        number = new_list_number()
        result.list_id = f"{number:016x}"
        row = ListRow(
            id=number,
            placement=request.placement or "",
            shelf=result.name if isinstance(result, Shelf) else "",
            customer=showing.customer,
            session=showing.session,
            items="\n".join(result.item_ids),
            seen=request.seen,
        )
        rows.append(row)
    if rows and (query := _stored_query(request.shopper.search)):
        matched = [any(hit.reason_kind == "search" for hit in result) for result in results]
        place = matched.index(True) if any(matched) else 0
        found = None if request.options.offset else any(matched)
        rows[place] = rows[place]._replace(query=query, found=found)
    return rows


def _stored_query(typed: str) -> str:
    """Normalise a query's case, width and spaces, so that reports count its spellings together."""
    if not typed:
        return ""
    words = unicodedata.normalize("NFKC", typed).casefold().split()
    return " ".join(words)[:LONGEST_QUERY].encode(errors="replace").decode()


def _control_options(asked: Options, experiment: Experiment) -> Options:
    """Return the request options for a shopper in an A/B test's control group.

    The test's options override the `asked` options, except that the request's filters still apply.
    """
    changes = {
        name: getattr(experiment.control_options, name) for name in experiment.settings.options
    }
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
