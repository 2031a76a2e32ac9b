"""`LiveShop`: the public calls that record live events and recommend with the newest data."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from threading import Event, Thread, get_native_id
from typing import Any, Self, Unpack

from ..core.data.ids import as_id
from ..core.errors import RequestError
from ..core.storage.artifact import Artifact, Folder
from ..recommend import (
    Boost,
    Editors,
    Page,
    PickedShelf,
    Prospect,
    Recommender,
    Result,
    Shopper,
    Suggestion,
)
from ..recommend.engine import Likeness
from ..recommend.request.actions import Actions
from ..recommend.request.options import (
    Id,
    Keywords,
    Language,
    ListKeywords,
    Texts,
    checked_options,
    similar_options,
)
from ..recommend.request.search import DEFAULT_SUGGESTIONS, SearchResult
from ..recommend.request.shopper import Visit, shopper_of, shoppers_of
from .editing import Edit, edit
from .events import ItemChange, LiveEvent, Receipt, checked_batch
from .intake import PRICED, change_rows, event_rows
from .serving.answering import Answering, LiveRequest
from .serving.arms import Arms
from .serving.overlay import Overlay, State
from .serving.recorder import Recorder
from .serving.snapshots import Snapshots
from .settings import LiveSettings
from .storage.ids import customer_id
from .storage.journal import EventRow, Journal

NICENESS = 10
"""The scheduling priority of the thread that loads new versions. Higher values run later."""


class LiveShop:
    """A `Recommender` that also uses the newest model version, live events and stock.

    Threads may share one `LiveShop`. Any number of processes on one machine can open the same
    folder.
    """

    def __init__(
        self,
        folder: Folder,
        settings: LiveSettings | None = None,
        placements: Mapping[str, Any] | None = None,
        trial: Callable[[Recommender], object] = lambda version: None,
    ) -> None:
        self.settings = settings = settings or LiveSettings()
        artifact = Artifact(folder, "model")
        self.snapshots, self.journal = Snapshots(artifact, trial), Journal(artifact)
        own = Editors.checked({"placements": placements or {}})
        own.check(self.snapshots.recommender.engine.filters.columns)
        self.overlay, self.recorder = Overlay(self.journal, own.placements), Recorder(self.journal)
        self.journal.remember(settings)
        self.arms = Arms(self.journal, self.recorder, settings.experiment)
        self.answering = Answering(self.journal, self.overlay, self.recorder, self.arms)
        self._following = False

    @classmethod
    def open(
        cls,
        folder: Folder,
        settings: LiveSettings | Mapping[str, Any] | None = None,
        *,
        placements: Mapping[str, Any] | None = None,
    ) -> Self:
        """Open a saved model. Later calls switch to any newer version in the folder.

        >>> shop = LiveShop.open("model")
        >>> shop.record([{"event": "view", "item_id": "B001", "session_id": "s1"}])
        Receipt(accepted=1, repeated=0)
        >>> shop.recommend(session="s1", k=1).item_ids
        ['B002']

        Args:
            folder: A folder that `build` wrote.
            settings: The `[live]` settings, with the experiment if there is one.
            placements: Placements to add to the folder's own, written as under `[placements]`.

        Raises:
            ArtifactError: If the folder holds no model, or a damaged one.
            InputError: If a setting is wrong, or an experiment has started with other settings.
        """
        given = LiveSettings.checked(settings) if isinstance(settings, Mapping) else settings
        return cls(folder, given, placements, lambda version: version.engine.searcher.warm_up())

    def record(self, events: Iterable[LiveEvent | Mapping[str, Any]]) -> Receipt:
        """Record what shoppers did. The events are on the disk when this call returns.

        Args:
            events: Up to 10,000, each with the fields of a `LiveEvent`.

        Raises:
            RequestError: If a row is wrong. The message names it, and no row is kept.
            ArtifactError: If the folder is read-only or the disk is full. No row is kept.
        """
        rows = self.rows_of(checked_batch(events, LiveEvent, "events"))
        repeated = self.journal.add_events([rows])[0] if rows else 0
        return Receipt(len(rows) - repeated, repeated)

    def rows_of(self, events: Sequence[LiveEvent]) -> list[EventRow]:
        """Convert validated events to database rows. A sale gets its item's current price."""
        has_sales = any(event.event in PRICED for event in events)
        state = self.overlay.over(self._snapshot()) if has_sales else None
        model = (state.snapshot if state else self._snapshot()).model
        return event_rows(events, model, state.stock.prices if state else {}, time.time())

    def change_items(self, items: Iterable[ItemChange | Mapping[str, Any]]) -> Receipt:
        """Change items. Stock changes apply at once, and other changes with the next update.

        Args:
            items: Up to 10,000, each with the fields of an `ItemChange`.

        Raises:
            RequestError, ArtifactError: As `record`.
        """
        changes = checked_batch(items, ItemChange, "items")
        if rows := change_rows(changes, self._snapshot().model):
            self.journal.add_changes(rows, time.time())
        return Receipt(len(changes), 0)

    def edit(
        self,
        block: Iterable[Id] = (),
        unblock: Iterable[Id] = (),
        pins: Mapping[Any, Iterable[Id]] | None = None,
        *,
        one_edition: bool = False,
        boosts: Iterable[Boost | Mapping[str, Any]] = (),
        end_boosts: Iterable[str] = (),
        picked: Iterable[PickedShelf | Mapping[str, Any]] = (),
        end_picked: Iterable[str] = (),
        revision: str | None = None,
    ) -> Editors:
        """Change the editors' rules with immediate effect, and return all the rules.

        >>> boost = {"name": "cheap", "where": ["price<=300"], "strength": 0.5}
        >>> [one.name for one in LiveShop.open("model").edit(boosts=[boost]).boosts]
        ['cheap']

        Args:
            block: Items never to offer, in any edition.
            unblock: Items to offer again.
            pins: For each item, the items to put first in its `similar` list. An empty list
                removes the item's pins.
            one_edition: Block only the named items, and not their other editions.
            boosts: Boosts to add or replace, each with the fields of a `Boost`.
            end_boosts: The names of boosts to remove.
            picked: Hand-picked shelves to add or replace, each with the fields of a `PickedShelf`.
            end_picked: The names of picked shelves to remove.
            revision: Make the change only if the rules still have this revision, as given by
                `GET /v1/editors`.

        Raises:
            RequestError: If a condition, date or id is wrong. Nothing is changed then.
            ConflictError: If the rules no longer have that `revision`.
        """
        given = {
            "block": block,
            "unblock": unblock,
            "pins": {as_id(item): first for item, first in (pins or {}).items()},
            "one_edition": one_edition,
            "boosts": boosts,
            "end_boosts": end_boosts,
            "picked": picked,
            "end_picked": end_picked,
            "revision": revision,
        }
        change = Edit.checked(given, error=RequestError)
        self.journal.check_writable()
        edit(self.journal.artifact, self.current, change)
        return self.current.editors

    def recommend(
        self,
        customer: Id | None = None,
        items: Visit | None = None,
        k: int = 10,
        *,
        session: Id | None = None,
        placement: str | None = None,
        preview: bool = False,
        attributes: Mapping[str, Any] | None = None,
        actions: Actions | None = None,
        search: str | None = None,
        **options: Unpack[Keywords],
    ) -> Result:
        """List items as `Recommender.recommend` does, also using the shopper's live events.

        Args:
            customer, items, k, attributes, actions, search, **options: As in `Recommender`.
            session: A visit's id. Its items count as part of the request.
            placement: Where the list is shown. If given, the list is recorded under its `list_id`.
            preview: Record nothing, and take no part in an experiment.
        """
        shopper = shopper_of(customer, items, attributes, actions, search)
        request = LiveRequest(shopper, checked_options(options, k), session, placement, preview)
        return self.answering.recommend(self.state(), request)

    def similar(
        self,
        item: Id,
        k: int = 10,
        kind: Likeness = "both",
        *,
        customer: Id | None = None,
        session: Id | None = None,
        placement: str | None = None,
        preview: bool = False,
        **options: Unpack[ListKeywords],
    ) -> Result:
        """List items as `Recommender.similar` does, except those just seen or owned.

        Args:
            item, k, kind, customer, **options: As in `Recommender`.
            session, placement, preview: As in `recommend`.
        """
        request = LiveRequest(
            Shopper(customer), similar_options(options, k), session, placement, preview
        )
        return self.answering.similar(self.state(), request, item, kind)

    def shelves(
        self,
        placement: str,
        customer: Id | None = None,
        items: Visit | None = None,
        k: int = 10,
        *,
        session: Id | None = None,
        preview: bool = False,
        attributes: Mapping[str, Any] | None = None,
        actions: Actions | None = None,
        search: str | None = None,
        **options: Unpack[Keywords],
    ) -> Page:
        """Make a page as `Recommender.shelves` does, and record each shelf under its `list_id`.

        Args:
            placement, customer, items, k, attributes, actions, search, **options: As in
                `Recommender`.
            session, preview: As in `recommend`.
        """
        shopper = shopper_of(customer, items, attributes, actions, search)
        request = LiveRequest(shopper, checked_options(options, k), session, placement, preview)
        return self.answering.page(self.state(), request)

    def search(
        self,
        query: str,
        customer: Id | None = None,
        k: int = 10,
        *,
        session: Id | None = None,
        placement: str | None = None,
        preview: bool = False,
        facets: Texts = None,
        **options: Unpack[Keywords],
    ) -> SearchResult:
        """Search as `Recommender.search` does, with the newest stock, blocked items and events.

        Args:
            query, customer, k, facets, **options: As in `Recommender`.
            session, placement, preview: As in `recommend`. A recorded list keeps its query.
        """
        shopper = Shopper(customer, search=query)
        request = LiveRequest(shopper, checked_options(options, k), session, placement, preview)
        return self.answering.search(self.state(), request, facets)

    def suggest(
        self, prefix: str, k: int = DEFAULT_SUGGESTIONS, **options: Unpack[ListKeywords]
    ) -> list[Suggestion]:
        """Complete a partly typed search query, as `Recommender.suggest` does.

        The newest stock and blocked items are taken into account. Nothing is recorded.

        Args:
            prefix, k, **options: As in `Recommender`.
        """
        return self.current.suggest(prefix, k, **options)

    def audience(
        self, item: Id, k: int = 100, *, language: Language | None = None
    ) -> list[Prospect]:
        """List the customers most likely to want an item, as `Recommender.audience` does.

        Customers whose live events show that they now have any edition of the item are left out.

        Args:
            item, k, language: As in `Recommender`.
        """
        state, asked = self.state(), checked_options({"language": language}, k)
        engine = state.shop.engine
        taken = self.overlay.takers(state, engine.editions(item))
        taken += state.erasures.requested.customers
        return engine.audience(item, asked.k, asked.language, taken)

    def recommend_many(
        self, shoppers: Iterable[Shopper | Id], k: int = 10, **options: Unpack[Keywords]
    ) -> Iterator[Result]:
        """Call `Recommender.recommend_many` with live events added. Nothing is recorded.

        Args:
            shoppers, k, **options: As in `Recommender`.
        """
        state = self.state()
        return state.shop.recommend_many(self.up_to_date(state, shoppers), k, **options)

    def similar_many(
        self,
        items: Iterable[Id],
        k: int = 10,
        kind: Likeness = "both",
        **options: Unpack[ListKeywords],
    ) -> Iterator[Result]:
        """Call `Recommender.similar_many` with the newest stock. Nothing is recorded.

        Args:
            items, k, kind, **options: As in `Recommender`.
        """
        return self.current.similar_many(items, k, kind, **options)

    @property
    def current(self) -> Recommender:
        """Return a fixed snapshot of the newest model, with the newest stock and editors' rules."""
        return self.state().shop

    @property
    def version(self) -> int | None:
        """Return the number of the model version in use."""
        return self.current.version

    @property
    def fault(self) -> str | None:
        """Return the error that keeps the newest version or live data from being used, or None."""
        return self.snapshots.fault or self.overlay.fault

    def close(self) -> None:
        """Close the file of live events. A later call opens the file again."""
        self.journal.close()

    def state(self) -> State:
        """Return the newest model version with all the live changes since it was built."""
        return self.overlay.with_trend(self.overlay.over(self._snapshot()))

    def _snapshot(self) -> Recommender:
        if not self._following:
            self.snapshots.refresh()
        return self.snapshots.recommender

    def up_to_date(self, state: State, shoppers: Iterable[Shopper | Id]) -> list[Shopper]:
        """Add to each shopper the customer's live events that the model version lacks."""
        model = state.snapshot.model
        return [
            self.overlay.shopper(state, one, customer_id(model, one.customer), None)
            for one in shoppers_of(shoppers)
        ]

    @contextmanager
    def following(self, seconds: float) -> Iterator[None]:
        """Run two background jobs inside a `with` block: reloading the model and logging requests.

        The model's folder is checked for a new version every `seconds` seconds. The recommendation
        lists that were shown are queued, and written to the database in the background.
        """
        done = Event()

        def watch() -> None:
            _give_way()
            while not done.wait(seconds):
                self.snapshots.refresh()
                self.state()
                self.arms.note_still_serving()

        self._following = True
        self.arms.note_start_of_service()
        watcher = Thread(target=watch, name="model watcher", daemon=True)
        watcher.start()
        try:
            with self.recorder.buffering():
                yield
        finally:
            self._following = False
            done.set()
            watcher.join()  # A watcher that is still working would open the journal again.
            self.close()


def _give_way() -> None:
    """Lower this thread's priority, so that requests run first. Only Linux supports this."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, get_native_id(), NICENESS)
