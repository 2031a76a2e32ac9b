"""Record who was forgotten, as salted hashes, and remove their rows from a shop's records."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Self

import polars as pl

from ...core.arrays import DAY
from ...core.data.shop_clock import ShopClock
from ...core.storage.tombstones import Tombstones
from ...ingest import IngestReport, IngestSettings, Records
from ...ingest.cells.categorical import Categorical
from ...ingest.events.history import identified
from ...ingest.events.lines import LIVE, RETURN, Lines
from ...ingest.events.order_numbers import on_day
from ...live.erasure import ORDER_LINE
from ...recommend import RecommendSettings

_ROLES = ("customers", "sessions", "guest_sessions", "orders", "lines")


class Erasures(Tombstones):
    """Hashed ids of the customers who were erased, with methods to find their rows in shop data.

    A guest's row in an erased customer's session or order counts as that customer's. So does any
    other copy of one of their order lines, such as one under their old e-mail address. A guest's
    row from after the erasure is somebody else's, unless it is a return.
    """

    def of_customers(self, customer_ids: Iterable[str]) -> Self:
        """Return a copy in which these customers are also marked as erased."""
        return self._with("customers", customer_ids)

    def of_sessions(self, session_ids: Collection[str], now: int) -> Self:
        """Return a copy that marks guests' events in these browser sessions as erased.

        Only the events up to the time `now` are marked.
        """
        wider = self._with("sessions", session_ids)._with("guest_sessions", session_ids)
        erased_at = self.erased_at | {self.hashed(id_): now for id_ in session_ids}
        return wider.model_copy(update={"erased_at": erased_at})

    def dated(self, since: "Erasures", now: int) -> Self:
        """Return a copy that records `now` as the time at which each newly erased id was erased.

        `since` is an earlier state of this list of erased ids. An id is newly erased if `since`
        lacks the id. `now` is in seconds, in the shop's local time.
        """
        new = self._hashes() - since._hashes()
        return self.model_copy(
            update={"erased_at": self.erased_at | dict.fromkeys(sorted(new), now)}
        )

    def joined(self, other: "Erasures") -> Self:
        """Return a copy that also holds the erased customers, sessions and orders of `other`.

        Erased ids are stored only as salted hashes, so both objects must use the same salt.
        """
        changes = {
            role: tuple(sorted({*getattr(self, role), *getattr(other, role)})) for role in _ROLES
        }
        return self.model_copy(update=changes | {"erased_at": other.erased_at | self.erased_at})

    def with_user_ids(self, user_ids: pl.DataFrame, now: int) -> Self:
        """Return a copy in which erased WooCommerce customers are identified by their user ids.

        Release 0.2.0 identified these customers by a different id, the customer number. Each row of
        `user_ids` is a customer number and its user id. The hash of the customer number is dropped,
        because that hash would erase another user whose user id is the same number.
        """
        undated = {*self.customers} - self.erased_at.keys()
        found = {self.hashed(counter): user for counter, user in user_ids.iter_rows()}
        counters = undated & found.keys()
        rest = self.model_copy(update={"customers": tuple(sorted({*self.customers} - counters))})
        return rest._with("customers", map(found.get, counters)).dated(rest, now)

    def of_forgotten(self, customer_ids: pl.Series) -> pl.Series:
        """Return a mask that is true for each id that belongs to an erased customer."""
        return self._among(Categorical.of(customer_ids), self.customers)

    def traced(self, records: Records, settings: IngestSettings) -> Self:
        """Return a copy that also marks the erased customers' sessions, orders and order lines.

        These are looked up in `records`, the rows read from the shop's data.
        """
        lines = identified(records.lines, settings, IngestReport())
        own = self._among(records.lines["customer"], self.customers)
        # Skip a line that is already stored with its date. Storing its bare order number too would
        # erase other orders that reuse the number.
        theirs = lines.with_frame(lines.frame.filter(own))
        recorded = self._among(Categorical.of(_line_ids(_dated_orders(theirs), theirs)), self.lines)
        return self._traced(lines, own.scatter(own.arg_true(), ~recorded))

    def orders_in(self, records: Records, settings: IngestSettings) -> pl.DataFrame:
        """Return the order id, time and item of each row that belongs to an erased customer.

        `records` holds the rows read from the shop's files. The result, an `ORDER_LINE` frame, also
        gives the time at which each customer's data was erased. Times are in UTC.
        """
        own = self._among(records.lines["customer"], self.customers)
        theirs = records.lines.with_frame(records.lines.frame.filter(own))
        numbers, clock = theirs["order"].cells, ShopClock(settings.utc_offset)
        recurs = (
            identified(records.lines, settings, IngestReport())["order"].cells.filter(own)
            != numbers
        )
        erased_at = [self.erased_at.get(self.hashed(id_)) for id_ in theirs["customer"].cells]

        def in_utc(local: pl.Series) -> pl.Series:
            return local - pl.Series(clock.offsets(local.fill_null(0).to_numpy()))

        return pl.select(
            order_id=numbers,
            time=in_utc(theirs.frame["time"]),
            item=pl.when(~recurs).then(theirs["item"].cells),
            erased_at=in_utc(pl.Series(erased_at, dtype=pl.Int64)),
        ).cast(ORDER_LINE)

    def records_without(self, records: Records, settings: IngestSettings) -> Records:
        """Return `records`, the rows read from the shop's files, without erased customers' rows.

        If no row belongs to an erased customer, return the same object.
        """
        if self.is_empty:
            return records
        own = self._among(records.lines["customer"], self.customers)
        lines = identified(records.lines, settings, IngestReport())
        gone = own | self._traced(lines, own)._attributed(lines)
        listed = self._among(Categorical.of(records.customers["customer_id"]), self.customers)
        users = self.of_forgotten(records.user_ids["user_id"])
        if not (gone.any() or listed.any() or users.any()):
            return records
        # Drop an item that only their lines name, since its title may hold the customer's name.
        items = records.lines["item"].cells
        theirs = items.filter(gone & ~items.is_in(items.filter(~gone).implode())).implode()
        return replace(
            records.with_lines(records.lines.frame.filter(~gone)),
            items=records.items.filter(pl.col("listed") | ~pl.col("item_id").is_in(theirs)),
            customers=records.customers.filter(~listed),
            user_ids=records.user_ids.filter(~users),
        )

    def settings_without(self, settings: RecommendSettings) -> RecommendSettings:
        """Return the settings without the scoring weights that were set for erased customers.

        The weights are in `settings.customer_weights`. If no erased customer has an entry there,
        return the same object.
        """
        forgotten, stored = set(self.customers), settings.customer_weights
        kept = {id_: own for id_, own in stored.items() if self.hashed(id_) not in forgotten}
        return settings if len(kept) == len(stored) else settings.overridden(customer_weights=kept)

    def _traced(self, lines: Lines, own: pl.Series) -> Self:
        # A guest's live sale that an export gives to a forgotten customer shows which session was
        # theirs.
        order = pl.col("order")
        sent_live = LIVE & pl.col("customer").is_null() & order.is_in(order.filter(own).implode())
        copies = lines.frame.select(sent_live.fill_null(value=False)).to_series()
        wider = self._with("sessions", lines["session"].cells.filter(own | copies))
        theirs = own | (wider._in_sessions(lines) & (lines.frame["statement"] >= 0))
        # Only the latest statement of a line counts, since a later file may give the line to
        # another customer.
        latest = pl.col("statement") == pl.col("statement").max().over("order", "variant")
        rows = lines.frame.with_columns(theirs=theirs)
        rows = rows.filter(pl.col("order").is_in(pl.col("order").filter("theirs").implode()))
        lines = lines.with_frame(rows.filter(latest, "theirs"))
        # Store each order both with and without its date, since later files may show that order
        # numbers recur.
        for orders in (lines["order"].cells, _dated_orders(lines)):
            wider = wider._with("orders", orders)._with("lines", _line_ids(orders, lines))
        return wider

    def _attributed(self, lines: Lines) -> pl.Series:
        """Return a mask of the event rows that belong to erased customers' sessions or orders.

        This finds a customer's personal data even in rows that have no customer id.
        """
        in_order = self._among(lines["order"], self.orders)
        suspects = lines.with_frame(lines.frame.filter(in_order))
        line_ids = Categorical.of(_line_ids(suspects["order"].cells, suspects))
        theirs = suspects.frame["customer"].is_null() | self._among(line_ids, self.lines)
        theirs &= ~self._is_later(suspects, "order")
        return self._in_sessions(lines) | in_order.scatter(in_order.arg_true(), theirs)

    def _in_sessions(self, lines: Lines) -> pl.Series:
        found = lines.frame["customer"].is_null() & self._among(lines["session"], self.sessions)
        suspects = lines.with_frame(lines.frame.filter(found))
        return found.scatter(found.arg_true(), ~self._is_later(suspects, "session"))

    def _is_later(self, lines: Lines, column: str) -> pl.Series:
        """Return a mask of the rows that are dated after their session or order was erased.

        An erasure of personal data covers only what happened up to the time of the erasure. The
        mask is always false for a return of goods. `column` is `session` or `order`.
        """
        ids = Categorical.of(lines[column].cells)
        erased_at = [self.erased_at.get(self.hashed(id_)) for id_ in ids.values.to_list()]
        later = pl.col("time") > ids.spread(pl.Series(erased_at, dtype=pl.Int64))
        return lines.frame.select((later & ~RETURN).fill_null(value=False)).to_series()

    def _hashes(self) -> set[str]:
        return {*self.customers, *self.sessions, *self.orders}

    def _among(self, ids: Categorical, hashes: Collection[str]) -> pl.Series:
        wanted = set(hashes)
        found = [self.hashed(id_) in wanted for id_ in ids.values.to_list()] if wanted else []
        return ids.spread(pl.Series(found, dtype=pl.Boolean)).fill_null(value=False)

    def _with(self, role: str, ids: Iterable[str | None]) -> Self:
        hashes = {self.hashed(id_) for id_ in set(ids) if id_ is not None}
        return self.model_copy(update={role: tuple(sorted(hashes.union(getattr(self, role))))})


def _dated_orders(lines: Lines) -> pl.Series:
    return on_day(lines["order"].cells, lines.frame["time"] // DAY)


def _line_ids(orders: pl.Series, lines: Lines) -> pl.Series:
    return orders + "\n" + lines["variant"].cells
