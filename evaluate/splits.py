"""Split events into a training set and a held-out test set: by time, by halves or by visitors."""

from calendar import timegm
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import xxhash
from numpy.typing import NDArray

from ..core.arrays import DAY, NO_TIME, Indices, Times, ranks_within
from ..core.data.dataset import Dataset
from ..core.data.events import Events
from ..core.errors import InputError
from .settings import EvaluateSettings, Protocol


@dataclass(frozen=True, eq=False)
class Split:
    """A dataset divided into training events and held-out test events."""

    train: Dataset
    test: Dataset
    visits: Dataset | None = None
    """The items that test shoppers send with their request, such as the start of a visit.

    They are ordered by time, or else by row.
    """
    protocol: Protocol | None = None
    """The rule that made the split, or None if the user supplied the test events."""
    summary: str = "The test events were given."
    """A sentence for the report that describes the split."""


def split_by(dataset: Dataset, settings: EvaluateSettings | None = None) -> Split:
    """Split a dataset into training events and held-out test events.

    If the settings name no protocol, choose the protocol that suits the data.

    >>> from tuijian.ingest import read_dataset
    >>> split_by(read_dataset("books.csv", "orders.csv").dataset).protocol
    'time'

    Args:
        dataset: The shop's tables, as `read_dataset` gives them.
        settings: The `[evaluate]` settings, which say what to hold out.

    Raises:
        InputError: If nothing can be held out, or if a cut-off is set and the protocol is not
            `time`.
    """
    settings = settings or EvaluateSettings()
    if not len(dataset.events):
        raise InputError("There are no events to hold out. Give them with --events.")
    protocol = settings.protocol or (
        "time" if settings.cutoff else _default_protocol(dataset.events)
    )
    if settings.cutoff and protocol != "time":
        raise InputError(f"A cut-off has no meaning under {protocol}. Use --protocol time.")
    split = {"time": by_time, "halves": by_halves, "visitors": by_visitors}[protocol]
    return split(replace(dataset, events=dataset.events.sorted()), settings)


def by_time(dataset: Dataset, settings: EvaluateSettings) -> Split:
    """Hold out all the events from a cut-off time on.

    An order with lines on both sides of the cut-off is held out whole.
    """
    events = dataset.events
    if not events.dated.any():
        raise InputError("The events have no times. Use --protocol halves or visitors.")
    cutoff = timegm(settings.cutoff.timetuple()) if settings.cutoff else _cutoff(events, settings)
    late = events.time >= cutoff
    # Ignore returns here: a return after the cut-off must leave its sale in the training set.
    late_orders = events.order_index[late & (events.quantity > 0) & (events.order_index >= 0)]
    late |= np.isin(events.order_index, late_orders)
    if late.all() or not late.any():
        first, last = events.time[events.dated].min(), events.time.max()
        raise InputError(
            f"The cut-off {_format_time(cutoff)} leaves nothing on one side: the events run from "
            f"{_format_time(first)} to {_format_time(last)}. "
            "Set --cutoff, or use another --protocol."
        )
    train, summary = dataset.subset(~late), f"Events from {_format_time(cutoff)} on were held out."
    members = late & (events.customer_index >= 0)
    if members.any():
        if guests := late.sum() - members.sum():
            summary += (
                f" The {guests:,} by guests are not scored: use --protocol visitors for that."
            )
        return Split(train, dataset.subset(members), None, "time", summary)
    visits, test = _heads_and_tails(dataset.subset(late), settings)
    return Split(train, test, visits, "time", f"{summary} The head of a visit predicts its tail.")


def by_halves(dataset: Dataset, settings: EvaluateSettings) -> Split:
    """Hold out the later half of each customer's items, as Huang et al. (2004) did."""
    events, histories = dataset.events, Histories.of(dataset, settings.seed)
    later = (histories.place >= (histories.length + 1) // 2) & (events.customer_index >= 0)
    if not later.any():
        raise InputError("No customer has two items to halve. Try --protocol visitors.")
    # Also drop from training any later event on an early item, since that would leak the future.
    cutoffs = np.full(len(histories.ids), np.iinfo(np.int64).max)
    dated = later & events.dated
    np.minimum.at(cutoffs, histories.shopper[dated], events.time[dated])
    train = dataset.subset(~later & (events.time <= cutoffs[histories.shopper]))
    half = "The later" if events.dated.any() else "A random"
    summary = f"{half} half of each customer's items was held out."
    return Split(train, dataset.subset(later), None, "halves", summary)


def by_visitors(dataset: Dataset, settings: EvaluateSettings) -> Split:
    """Hold out whole shoppers, and test them as anonymous visitors, as Weng et al. (2009) did.

    The first items of each held-out shopper are used to predict that shopper's other items.
    """
    histories = Histories.of(dataset, settings.seed)
    eligible = np.unique(histories.shopper[histories.length > 1])
    if len(eligible) < 2:
        raise InputError(
            "Too few customers, visits or orders have two items for any to be held out. "
            "Check that the events have a customer_id, session_id or order_id column."
        )
    drawn = np.argsort(
        seeded_hashes(histories.ids, settings.seed, "held out")[eligible], kind="stable"
    )
    count = min(ceil(settings.held_out * len(eligible)), len(eligible) - 1)
    held_out = np.isin(histories.shopper, eligible[drawn[:count]])
    visits, test = _heads_and_tails(dataset.subset(held_out), settings)
    summary = f"{count:,} shoppers were held out whole. The head of each list predicts its tail."
    return Split(dataset.subset(~held_out), test, visits, "visitors", summary)


@dataclass(frozen=True, eq=False)
class Histories:
    """Where each event falls in its shopper's history.

    A history is the shopper's distinct items, ordered by their first event. Ties are broken by a
    seeded hash.
    """

    ids: list[str]
    """The id of each shopper."""
    shopper: Indices
    """For each event, the index of its shopper."""
    place: Indices
    """For each event, the position of its item in the shopper's history, counting from 0."""
    length: Indices
    """For each event, the number of items in the shopper's history."""

    @staticmethod
    def of(dataset: Dataset, seed: int) -> "Histories":
        events, n_items = dataset.events, len(dataset.items)
        shopper, ids = shopper_ids(dataset)
        pairs, pair = np.unique(
            shopper * np.int64(n_items) + events.item_index, return_inverse=True
        )
        owner, item = np.divmod(pairs, n_items)
        first: Times = np.full(len(pairs), np.iinfo(np.int64).max)
        np.minimum.at(first, pair, events.time)
        owner_hashes = seeded_hashes(ids, seed, "owner")[owner]
        item_hashes = seeded_hashes(dataset.items.ids, seed, "")[item]
        # Mix the two hashes, so that each shopper orders tied items differently.
        tie_break = (owner_hashes ^ item_hashes) * (owner_hashes | np.uint64(1))
        place = ranks_within(owner, first, tie_break)
        return Histories(ids, shopper, place[pair], np.bincount(owner).astype(np.int32)[shopper])


def seeded_hashes(ids: Iterable[str], seed: int, purpose: str) -> NDArray[np.uint64]:
    """Return a pseudo-random number for each id, which does not depend on the order of the ids.

    Each `purpose` string gives an independent set of numbers.
    """
    keys = (f"{seed}\0{purpose}\0{id_}".encode() for id_ in ids)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, keys), np.uint64)


def shopper_ids(dataset: Dataset) -> tuple[Indices, list[str]]:
    """Return the shopper index of each event, and the id of each shopper.

    A shopper's id is the customer id, or for a guest the session id or order id.
    """
    events = dataset.events
    shopper, count = events.shoppers(len(dataset.customers))
    ids = [*dataset.customers.ids, *[""] * (count - len(dataset.customers))]
    guests = np.flatnonzero(events.customer_index < 0)
    for row in guests[np.unique(shopper[guests], return_index=True)[1]].tolist():
        session, order = int(events.session_index[row]), int(events.order_index[row])
        if session >= 0 or order >= 0:
            id_ = events.session_ids[session] if session >= 0 else events.order_ids[order]
            ids[shopper[row]] = id_
    return shopper, ids


def _heads_and_tails(dataset: Dataset, settings: EvaluateSettings) -> tuple[Dataset, Dataset]:
    """Cut each shopper's history at a random point, and return the earlier and later events."""
    histories = Histories.of(dataset, settings.seed)
    most = np.clip(histories.length - 1, 1, settings.longest_head).astype(np.uint64)
    draws = seeded_hashes(histories.ids, settings.seed, "head")[histories.shopper]
    head = histories.place <= draws % most
    rows = np.argsort(histories.place, kind="stable")
    return dataset.subset(rows[head[rows]]), dataset.subset(~head)


def _default_protocol(events: Events) -> Protocol:
    """Choose how to split the events into training and test data, and return the rule's name.

    If most events are dated and their times differ, choose `time`, which tests on the latest
    events. Otherwise, if any event has a customer id, choose `halves`, which tests on the later
    half of each customer's items. Otherwise choose `visitors`, which tests on whole shoppers.
    """
    times = events.time[events.dated]
    if 2 * len(times) > len(events) and times.min() < times.max():
        return "time"
    return "halves" if (events.customer_index >= 0).any() else "visitors"


def _cutoff(events: Events, settings: EvaluateSettings) -> int:
    """Return the time that divides the training events from the later test events.

    About the share `settings.held_out` of the dated events falls after this time. The time is moved
    back to midnight, except if that would make the test set at least twice the requested size.
    """
    times = np.sort(events.time[events.time != NO_TIME])
    count = ceil(settings.held_out * len(times))
    for moment in (times[-count] // DAY * DAY, times[-count]):
        if max(len(times) - 2 * count, 0) < times.searchsorted(moment):
            return int(moment)
    return int(times[-count] if times[-count] > times[0] else times[0] + 1)


def _format_time(time: int | np.integer) -> str:
    return str(np.datetime64(int(time), "s")).replace("T", " ").removesuffix(" 00:00:00")
