"""Merge a shop's exported sales with its live sales, so that no sale or return counts twice.

A shop sends each sale to the running service as it happens, and a later export file repeats the
sale. Here, a live line is a sale or return that was sent to the service, and an exported line is
one that was read from a file. A fold, a request and a report all call `merged_sales`, so they count
the same sales.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ..arrays import DAY

FURTHEST_ZONE = 14 * 3600
"""The largest offset of any time zone from UTC, in seconds."""
LONGEST_PAYMENT = 30 * DAY
"""The most seconds by which a guest's live sale may follow the exported line of the same order. An
export may give the time of ordering, and the live sale the time of payment."""
_MOST_COMPARED = 10
"""How many of one shopper's unmatched lines of a day are compared with a live line. This bounds the
work for a file that names no shoppers, where one item may have hundreds of lines a day."""
_NO_UNITS = 1e-6
_NOBODY = None, None


class SaleLine(NamedTuple):
    """A purchase of one item or, with a negative quantity, a return.

    The three ids may be strings or integer codes. An unknown id, variant or time is None.
    """

    row: int
    """A number that no other line has."""
    order: Any
    customer: Any
    session: Any
    variant: str | None
    time: int | None
    """In seconds on the shop's clock. A live line always has a time."""
    quantity: float
    cancelled: bool = False
    received: int | None = None
    """When the line's file was read or its live event arrived, in seconds on the shop's clock."""
    has_quantity: bool = True
    """Whether the quantity was stated. If an exported line states none, `quantity` is 1."""
    gift: bool = False
    """Whether the purchase was for somebody else. Merging keeps this, and does not use it."""
    live_row: int | None = None
    """For an exported line, the `row` of the live line that it has replaced."""

    @property
    def shopper(self) -> tuple[Any, Any]:
        """Return the customer, or else the session, as a key that keeps the two kinds apart."""
        return (None, self.session) if self.customer is None else (self.customer, None)


def merged_sales(
    exported: Sequence[SaleLine], live: Sequence[SaleLine], *, zone_known: bool
) -> list[SaleLine]:
    """Merge one item's sales from an exported file with the sales that the shop sent live.

    Each sale or return is one line. If a sale is in both `exported` and `live`, only the exported
    line is kept, with the live line's number in `live_row`. If the file says that the sale was
    cancelled, neither line is kept.

    Two purchases are the same sale if they have the same order id. If either has no order id, they
    must have the same shopper and day, and quantities are compared: a file's line of 2 units stands
    for two live purchases of 1 unit. That line is split in two, and each part gets the order id of
    its live purchase. Quantities are always compared for returns, because one sale can have several
    returns. If `zone_known` is false, the file's days may be those of any time zone.

    A file cannot hold a sale that happened after the file was read, so only an equal order id can
    match such a sale. An exported line that states no quantity gets one from the live lines.

    >>> sale = {"customer": "lin", "session": None, "variant": None, "time": 0}
    >>> exported = [SaleLine(row=0, order=None, quantity=2, **sale)]
    >>> live = [SaleLine(row=n, order=f"#{n}", quantity=1, **sale) for n in (1, 2, 3)]
    >>> [(line.row, line.order) for line in merged_sales(exported, live, zone_known=True)]
    [(0, '#1'), (0, '#2'), (3, '#3')]
    """
    slack = 0 if zone_known else FURTHEST_ZONE
    exported, live = sorted(exported, key=_time), sorted(live, key=_time)
    purchases = _merged_purchases([line for line in exported if line.quantity >= 0], live, slack)
    returns = [line for line in exported if line.quantity < 0]
    if returns or any(line.quantity < 0 for line in live):
        returns = _merged_returns(returns, live, purchases, slack)
    return [line for line in purchases if not line.cancelled] + returns


def is_same_variant(first: str | None, second: str | None) -> bool:
    """Return whether two ids name one variant. A file may add an option to a SKU, after a slash.

    >>> is_same_variant("tee-s", "tee-s/S"), is_same_variant("tee/S", "tee/L")
    (True, False)
    """
    if first is None or second is None:
        return first == second
    return first == second or first.startswith(f"{second}/") or second.startswith(f"{first}/")


def reuses_number(live: SaleLine, exported: SaleLine) -> bool:
    """Return whether two purchases with the same order number are really two different orders.

    If either purchase names no customer, the live purchase must be much later to be another order.
    """
    if None not in (live.customer, exported.customer):
        return _is_of_other_customer(live, exported)
    if live.time is None or exported.time is None:
        return False
    return live.time - exported.time > LONGEST_PAYMENT


def _merged_purchases(
    exported: Sequence[SaleLine], live: Sequence[SaleLine], slack: int
) -> list[SaleLine]:
    """List all the exported purchases, and the live purchases that are not in the files.

    The files' cancelled purchases are included. The files' clock may be off by `slack` seconds.
    """
    purchases = [line for line in live if line.quantity > 0]
    merged, unmatched, replaced = _matched_by_order(exported, purchases)
    units = _ExportedUnits(unmatched)
    returned_orders = {line.order for line in live if line.quantity < 0} - {None}
    new = []
    for line in purchases:
        if line.row in replaced:
            continue
        days = _possible_days(line, slack)
        candidates = [
            one for one in units.of_shopper(line, days) if None in (one.order, line.order)
        ]
        # A shop reports a cancellation as a return, so a returned order may be cancelled.
        was_returned = line.order in returned_orders
        candidates.sort(key=lambda one: one.cancelled != was_returned)
        if not units.match(line, candidates):
            units.take_from_nameless(line, days)
            new.append(line)
    return merged + units.lines() + new


def _matched_by_order(
    exported: Sequence[SaleLine], live: Sequence[SaleLine]
) -> tuple[list[SaleLine], list[SaleLine], set[int]]:
    """Find the purchases that have the same order id in a file and among the live events.

    Quantities are not compared. Return three things: the files' lines that have a match, the files'
    other lines, and the `row` of each live line that has a match.
    """
    by_order = _by_order(live)
    pairs, unmatched, replaced, uses = [], [], set(), Counter[int]()
    for line in exported:
        copies = [one for one in by_order.get(line.order, ()) if not reuses_number(one, line)]
        if not copies:
            unmatched.append(line)
            continue
        same_variant = [one for one in copies if is_same_variant(one.variant, line.variant)]
        copy = min(same_variant or copies, key=lambda one: one.row in uses)
        pairs.append((line, copy))
        uses[copy.row] += 1
        if line.has_quantity or line.cancelled:
            replaced.update(one.row for one in copies)
        else:
            replaced.add(copy.row)
    matched = []
    for line, copy in pairs:
        # Several lines for one live purchase show that the file has a line for each unit.
        is_settled = line.has_quantity or uses[copy.row] > 1
        quantity = line.quantity if is_settled else copy.quantity
        matched.append(line._replace(live_row=copy.row, quantity=quantity))
    return matched, unmatched, replaced


def _merged_returns(
    exported: Sequence[SaleLine], live: Sequence[SaleLine], sales: Sequence[SaleLine], slack: int
) -> list[SaleLine]:
    """List all the exported returns, and the live returns that are not in the files.

    `sales` are the merged purchases. A live return of a cancelled sale is left out, because keeping
    it would wrongly undo an earlier purchase. The files' clock may be off by `slack` seconds.
    """
    sales_by_order = _by_order(sales)
    exported = _with_returned_units(exported, live, sales_by_order)
    units, returns_by_order = _ExportedUnits(exported), _by_order(exported)
    new = []
    for line in live:
        if line.quantity > 0:
            continue
        sold = _sales_of_return(line, sales_by_order.get(line.order, ()))
        if any(one.cancelled and not _is_other_variant(line, one, sold) for one in sold):
            continue
        days = _possible_days(line, slack)
        of_order = [
            one
            for one in returns_by_order.get(line.order, ())
            if not _is_of_other_customer(line, one) and not _is_dated_before(one, days.start, sold)
        ]
        # A return may be booked on the next day, and may have an order number of its own.
        of_day = [
            one
            for one in units.of_shopper(line, range(days.start, days.stop + 1))
            if line.order is None or one.order not in sales_by_order
        ]
        undated = [
            one
            for one in units.of_shopper(line, [_day(sale) for sale in sold])
            if one.order is None and _has_time_of_sale(one, sold)
        ]
        candidates = of_order + of_day + undated
        candidates = [one for one in candidates if not _is_other_variant(line, one, sold)]
        unmatched = -line.quantity - units.match(line, candidates)
        if unmatched > _NO_UNITS:
            new.append(_with_units(line, unmatched))
            units.take_from_nameless(new[-1], days)
    return units.lines() + new


def _with_returned_units(
    exported: Sequence[SaleLine], live: Sequence[SaleLine], sales: dict[object, list[SaleLine]]
) -> list[SaleLine]:
    """Give a quantity to each exported return that states none, if it is its order's only return.

    The quantity is that of the order's live returns. If there are none, the whole sale is returned.
    `sales` holds the merged purchases of each order.
    """
    exported_returns = _by_order(exported)
    live_returns = _by_order(line for line in live if line.quantity < 0)
    lines = []
    for line in exported:
        sold = sales.get(line.order, [])
        if not line.has_quantity and len(sold) == 1 and len(exported_returns[line.order]) == 1:
            live_units = sum(one.quantity for one in live_returns.get(line.order, []))
            line = line._replace(quantity=live_units or -sold[0].quantity)
        lines.append(line)
    return lines


def _sales_of_return(live: SaleLine, same_number: Sequence[SaleLine]) -> list[SaleLine]:
    """Select the sales that a live return may undo, among the sales with its order number.

    A cash register may have given that number to several orders. The return then belongs to the
    last order that was placed before the return.
    """
    sales = [one for one in same_number if not _is_of_other_customer(live, one)]
    before_return = [one for one in sales if _time(one) <= _time(live)]
    if not before_return:
        return sales
    latest = max(before_return, key=_time)
    return [one for one in sales if not reuses_number(latest, one)]


class _ExportedUnits:
    """Tracks how many units of each line of a file have been matched with live events."""

    def __init__(self, lines: Sequence[SaleLine]) -> None:
        self._lines = lines
        self._unmatched = {line.row: abs(line.quantity) or 1.0 for line in lines}
        self._replaced: dict[int, list[tuple[SaleLine, float]]] = defaultdict(list)
        """By exported row, each live line that the row replaces, and with how many units."""
        self._by_day: dict[object, list[SaleLine]] = defaultdict(list)
        for line in lines:
            if line.shopper != _NOBODY or (line.order is None and not line.cancelled):
                self._by_day[line.shopper, _day(line)].append(line)

    def of_shopper(self, live: SaleLine, days: Iterable[int | None]) -> list[SaleLine]:
        """List the file's unmatched lines that have the same shopper as the line `live`.

        Only lines from these `days`, and lines without a date, are listed.
        """
        if live.shopper == _NOBODY:
            return []
        return self._on_days(live, live.shopper, [*days, None])

    def match(self, live: SaleLine, candidates: list[SaleLine]) -> float:
        """Record that a live sale is the same sale as some of the file's lines `candidates`.

        Each unit of a candidate can be matched only once. Candidates of the same variant are used
        first, and then those of the same minute. Return how many units were matched.
        """
        if len(candidates) > 1:
            candidates.sort(key=lambda one: not _is_same_minute(one, live))
            candidates.sort(key=lambda one: not is_same_variant(one.variant, live.variant))
        if live.quantity > 0 and candidates and not candidates[0].has_quantity:
            candidates = self._lines_for_units(live.quantity, candidates)
        taken = self._take(abs(live.quantity), candidates)
        for line, units in taken:
            self._replaced[line.row].append((live, units))
        return sum(units for _, units in taken)

    def take_from_nameless(self, live: SaleLine, days: range) -> None:
        """Avoid counting a guest's live sale twice, if a file has no order ids and no shoppers.

        The sale's quantity is subtracted from such lines of the file on these `days`. The live sale
        is kept, because nothing shows which of the file's lines is this guest's.
        """
        if live.customer is None:
            self._take(abs(live.quantity), self._on_days(live, _NOBODY, days))

    def lines(self) -> list[SaleLine]:
        """Return the file's lines after matching.

        A line that matched a live sale gets that sale's number in `live_row`, and its order id.
        """
        lines = []
        for line in self._lines:
            unmatched = self._unmatched[line.row]
            if line.row in self._replaced:
                lines += _split_by_order(line, self._replaced[line.row], unmatched)
            elif unmatched > _NO_UNITS:
                lines.append(_with_units(line, unmatched))
        return lines

    def _on_days(
        self, live: SaleLine, shopper: object, days: Iterable[int | None]
    ) -> list[SaleLine]:
        found = []
        for day in days:
            lines = self._by_day.get((shopper, day), ())
            possible = (one for one in lines if not _was_read_before(one, live))
            found += islice(possible, _MOST_COMPARED)
        return found

    def _lines_for_units(self, units: float, candidates: list[SaleLine]) -> list[SaleLine]:
        """Choose the lines that stand for a live purchase, if the file states no quantities.

        Some files have one row for each unit. If `candidates` holds enough equal rows for the
        purchase's `units`, return those rows. Otherwise the first row stands for all the units.
        """
        first = candidates[0]
        repeats = [one for one in candidates if one._replace(row=first.row) == first]
        if 1 <= units <= len(repeats):
            return repeats
        self._unmatched[first.row] = units
        return [first]

    def _take(self, wanted: float, candidates: list[SaleLine]) -> list[tuple[SaleLine, float]]:
        """Mark up to `wanted` units as matched. Return each line that gave units, and how many."""
        taken = []
        for line in candidates:
            units = min(wanted, self._unmatched[line.row])
            if units <= _NO_UNITS:
                continue
            taken.append((line, units))
            wanted -= units
            self._unmatched[line.row] -= units
            same_day = self._by_day.get((line.shopper, _day(line)))
            if same_day and self._unmatched[line.row] <= _NO_UNITS:
                same_day.remove(line)
        return taken


def _split_by_order(
    line: SaleLine, replaced: list[tuple[SaleLine, float]], unmatched: float
) -> list[SaleLine]:
    """Split a file's line that has no order id into one line for each live sale that it matched.

    Each part gets the order id of its live sale. `replaced` lists the live sales, each with the
    quantity that was matched. The line's `unmatched` quantity is added to the last part. A line
    that has an order id is not split.
    """
    if line.order is not None:
        return [line._replace(live_row=replaced[0][0].row)]
    parts = [
        _with_units(line, units)._replace(order=live.order, live_row=live.row)
        for live, units in replaced
    ]
    parts[-1] = _with_units(parts[-1], abs(parts[-1].quantity) + unmatched)
    return parts


def _with_units(line: SaleLine, units: float) -> SaleLine:
    quantity = -units if line.quantity < 0 else units
    return line if quantity == line.quantity else line._replace(quantity=quantity)


def _was_read_before(exported: SaleLine, live: SaleLine) -> bool:
    """Return whether a line's file was read before the live line happened, and so lacks it."""
    return exported.received is not None and exported.received < _time(live)


def _is_of_other_customer(live: SaleLine, exported: SaleLine) -> bool:
    """Return whether two lines name different customers, and are more than a day apart."""
    if live.customer == exported.customer or None in (live.customer, exported.customer):
        return False
    return (
        live.time is not None and exported.time is not None and abs(live.time - exported.time) > DAY
    )


def _is_other_variant(live: SaleLine, exported: SaleLine, sold: Sequence[SaleLine]) -> bool:
    """Return whether a live line and an exported line are surely of different variants.

    `sold` lists the order's sales of the item. If a line names something that is not in `sold`,
    such as the product's own id, the line may be of any variant.
    """
    return not is_same_variant(live.variant, exported.variant) and all(
        any(is_same_variant(line.variant, sale.variant) for sale in sold)
        for line in (live, exported)
    )


def _is_dated_before(exported: SaleLine, day: int, sold: Sequence[SaleLine]) -> bool:
    """Return whether an exported return is known to have happened before `day`.

    Return False if the return's time was only copied from one of the original sales, `sold`.
    """
    if exported.time is None or _has_time_of_sale(exported, sold):
        return False
    return exported.time // DAY < day


def _has_time_of_sale(exported: SaleLine, sold: Sequence[SaleLine]) -> bool:
    """Return whether an exported return has the same time as one of its original sales, `sold`.

    This happens if the file has no row for the return, and only a column of returned units on the
    sale's row. The return's real time is then unknown.
    """
    return any(sale.time == exported.time for sale in sold)


def _is_same_minute(exported: SaleLine, live: SaleLine) -> bool:
    return (
        exported.time is not None and live.time is not None and abs(exported.time - live.time) < 60
    )


def _possible_days(live: SaleLine, slack: int) -> range:
    """Return the days on which a file could have recorded the sale `live`.

    The file's times may be off by up to `slack` seconds.
    """
    moment = live.time or 0
    return range((moment - slack) // DAY, (moment + slack) // DAY + 1)


def _day(line: SaleLine) -> int | None:
    return None if line.time is None else line.time // DAY


def _by_order(lines: Iterable[SaleLine]) -> dict[object, list[SaleLine]]:
    by_order = defaultdict(list)
    for line in lines:
        if line.order is not None:
            by_order[line.order].append(line)
    return by_order


def _time(line: SaleLine) -> int:
    return line.time or 0
