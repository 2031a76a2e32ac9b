"""The overlay: lay the newest stock, blocks, pins and events over a model version.

Stock, blocks and pins are kept in memory, and follow the journal by its sequence numbers.
"""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

import numpy as np

from ...core.arrays import Mask, Weights
from ...core.data.live_state import Mark, Variant, any_in_stock, units_in_stock, with_live_change
from ...core.errors import ArtifactError
from ...core.storage.artifact import POLICIES
from ...core.storage.tombstones import Tombstones
from ...recommend import Editors, Model, Recommender, Shopper
from ...recommend.shelves.placements import Placement
from ..requested_erasures import RequestedErasures
from ..storage.journal import ChangeRow, Journal
from .shoppers import with_customer_events, with_guest_events
from .trends import TrendCounter

log = logging.getLogger("tuijian")


class Stock(NamedTuple):
    """Which items are on sale and in stock, and their changed prices, with live changes applied."""

    on_sale: Mask
    in_stock: Mask
    counts: Weights
    """The units in stock, or NaN if unknown. It is empty if no count is known."""
    variants: Mapping[int, Sequence[Variant]]
    """By item, the variants of the products that have changed."""
    prices: Mapping[int, str]
    """By item, the prices that have changed. A sale keeps them, but lists show the version's."""

    @classmethod
    def of(cls, model: Model) -> "Stock":
        in_stock = model.graph.items.available
        on_sale = in_stock.copy()
        on_sale[model.live.sold_out] = True
        return cls(on_sale, in_stock, model.live.stock_counts, {}, {})

    def after(self, changes: Sequence[ChangeRow], model: Model) -> "Stock":
        """Return a copy of this stock data with changes of stock, price and availability applied.

        The changes are applied in the order given.
        """
        on_sale, in_stock = self.on_sale.copy(), self.in_stock.copy()
        variants, prices = dict(self.variants), dict(self.prices)
        counts = self.counts
        if any(fact == "stock_count" for _, _, fact, _ in changes) and not len(counts):
            counts = np.full(len(on_sale), np.nan, np.float32)
        counts = counts.copy()
        # Only a fold can tell whether an item that the version withholds may be offered.
        sellable = Stock.of(model).on_sale
        for item_id, variant, fact, value in changes:
            if (item := model.graph.items.index(item_id)) < 0:
                continue
            if fact == "price":
                prices[item] = str(value)
                continue
            applies_to_product = True
            if own := variants.get(item) or model.live.variants.of_item(item):
                variants[item], applies_to_product = with_live_change(
                    own, variant, fact, float(value)
                )
                in_stock[item] = any_in_stock(variants[item])
                if (units := units_in_stock(variants[item])) is not None:
                    counts[item] = units
            elif fact == "stock_count":
                counts[item] = value
            elif fact == "in_stock":
                in_stock[item] = value
            if fact == "on_sale" and applies_to_product:
                on_sale[item] = value and sellable[item]
        return Stock(on_sale, in_stock, counts, variants, prices)


class Erasures(NamedTuple):
    """The shoppers whose history must not be served, although a version may still hold it."""

    requested: RequestedErasures
    done: Tombstones

    @staticmethod
    def read(journal: Journal) -> "Erasures":
        has_policies = journal.artifact.policies() is not None
        done = journal.tombstones() if has_policies else Tombstones()
        return Erasures(RequestedErasures.read(journal.artifact), done)

    def has_customer(self, customer: str | None) -> bool:
        return customer in self.requested.customers or self.done.has_customer(customer)


class State(NamedTuple):
    """A saved model version, with the live changes that have arrived since it was saved."""

    snapshot: Recommender
    shop: Recommender
    """The version under the newest stock, blocks and pins."""
    mark: Mark
    policies: object
    """The inode, time and size of the file of blocks and pins, to notice when the file changes."""
    stock: Stock
    erasures: Erasures

    @property
    def folded(self) -> Mark:
        """Return how far into the log of live events this model version has read."""
        mark = self.snapshot.model.live.mark
        return mark if mark.journal == self.mark.journal else Mark()


class Overlay:
    """Applies the newest stock, blocks, pins and events on top of a saved model version.

    If the database of live events cannot be read, recommendations are served without it.
    """

    def __init__(self, journal: Journal, placements: Mapping[str, Placement]) -> None:
        self.fault: str | None = None
        """Why the journal, or the blocks and pins, could not be read."""
        self._journal, self._placements, self._turn = journal, placements, Lock()
        self._policies = str(journal.path.with_name(POLICIES))
        self._stamp = self._policies_stamp()
        self._editors = Editors.read(journal.artifact).with_placements(placements)
        self._erasures = Erasures.read(journal)
        self._state: State | None = None
        self._counter: tuple[Mark, TrendCounter] | None = None
        """The counter of the trend, and where the journal ended when the counter was made."""
        self._trending: tuple[Recommender, Recommender] | None = None
        """The last `State.shop` that `with_trend` was given, and its copy with the trend."""

    def over(self, snapshot: Recommender) -> State:
        """Return the model version `snapshot` with the newest stock and editors' rules applied.

        The rules include which items are blocked, and which are pinned to the top of a list.

        If nothing has changed, this costs only one file check and one database query.
        """
        state, policies, faults = self._state, self._policies_stamp(), []
        try:
            mark = self._journal.mark()
        except ArtifactError as fault:
            faults.append(fault)
            mark = state.mark if state and state.snapshot is snapshot else snapshot.model.live.mark
        if not (
            state
            and state.snapshot is snapshot
            and (state.mark.journal, state.mark.changes) == (mark.journal, mark.changes)
            and state.policies == policies
        ):
            with self._turn:
                state = self._state = self._caught_up(snapshot, mark, policies, faults)
        if faults or self.fault:
            self._note(faults[0] if faults else None)
        return state if state.mark == mark else state._replace(mark=mark)

    def with_trend(self, state: State) -> State:
        """Return the state with its counts of recent sales brought up to the newest live event."""
        if state.mark.events <= state.folded.events:
            return state
        with self._turn:
            model = state.snapshot.model
            begun, counter = self._counter or (state.mark, None)
            if not (counter and counter.model is model and begun.shares_events_with(state.mark)):
                counter = TrendCounter(model, state.folded)
                self._counter = state.mark, counter
            try:
                counter.catch_up(self._journal, state.mark.events)
            except ArtifactError as fault:
                self._note(fault)
            given, shop = self._trending or (state.shop, state.shop)
            if given is not state.shop or shop.engine.trend is not counter.trend:
                shop = state.shop.with_trend(counter.trend)
                self._trending = state.shop, shop
        return State(state.snapshot, shop, *state[2:])

    def shopper(
        self, state: State, given: Shopper, customer: str | None, session: str | None
    ) -> Shopper:
        """Return the shopper `given`, with the newest live events of the `customer` added.

        Without a customer, the events of the guest in `session` are added.
        """
        journal, model = self._journal, state.snapshot.model
        if state.erasures.has_customer(customer):
            return replace(given, is_erased=True)
        if session in state.erasures.requested.sessions:
            session = None
        try:
            if customer and state.mark.events:
                folded = state.folded.events
                return with_customer_events(journal, model, folded, given, customer, session)
            if session and state.mark.events:
                return with_guest_events(journal, model, given, session, state.shop.engine.trend)
        except ArtifactError as fault:
            self._note(fault)
        return given

    def takers(self, state: State, item_ids: Sequence[str]) -> list[str]:
        """List the customers who bought, borrowed, downloaded or rated any of these items recently.

        Only the live events that the model version does not yet include are searched.
        """
        rows = self._journal.rows(
            "SELECT DISTINCT customer FROM events WHERE seq > ? AND +customer IS NOT NULL "
            "AND event IN ('purchase', 'loan', 'download', 'rating') "
            "AND item IN (SELECT value FROM json_each(?))",
            (state.folded.events, json.dumps(item_ids)),
        )
        return [customer for (customer,) in rows]

    def _caught_up(
        self, snapshot: Recommender, mark: Mark, policies: object, faults: list[ArtifactError]
    ) -> State:
        """Return the model version `snapshot` with the newest editors' rules and stock applied.

        The rules include blocked and pinned items. If the rules cannot be read, the stock still
        applies, and the other way round. Each error is appended to `faults`.
        """
        state, model = self._state, snapshot.model
        if not (state and state.snapshot is snapshot and state.mark.journal == mark.journal):
            state = State(snapshot, snapshot, mark, None, Stock.of(model), self._erasures)
            state = state._replace(mark=replace(mark, changes=state.folded.changes))
        try:
            # If the file has been lost, keep the blocks that were last read.
            if policies not in (self._stamp, None):
                editors = Editors.read(self._journal.artifact)
                self._erasures = Erasures.read(self._journal)
                self._editors, self._stamp = editors.with_placements(self._placements), policies
            state = state._replace(policies=policies)
        except ArtifactError as fault:
            faults.append(fault)
        try:
            rows = self._journal.rows(
                "SELECT item, variant, fact, value FROM changes "
                "WHERE seq > ? AND +fact IN ('in_stock', 'on_sale', 'stock_count', 'price') "
                "ORDER BY seq",
                [state.mark.changes],
            )
            state = state._replace(mark=mark, stock=state.stock.after(rows, model))
        except ArtifactError as fault:
            faults.append(fault)
        offered = state.stock.on_sale & state.stock.in_stock
        shop = state.shop.under(self._editors, offered, state.stock.on_sale, state.stock.counts)
        return state._replace(shop=shop, erasures=self._erasures)

    def _policies_stamp(self) -> object:
        try:
            stat = os.stat(self._policies)  # noqa: PTH116
        except OSError:
            return None
        return stat.st_ino, stat.st_mtime_ns, stat.st_size

    def _note(self, fault: ArtifactError | None) -> None:
        if fault and str(fault) != self.fault:
            log.error("Serving without the newest changes. %s", fault)
        self.fault = str(fault) if fault else None
