"""Train/test splits: by time, by halves and by visitors. Training sees no trace of the test."""

from calendar import timegm
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..core.arrays import DAY, NO_TIME, Indices, Times, ranks_within
from ..core.data.dataset import Dataset
from ..core.data.events import Events
from ..core.errors import InputError
from .hashing import combined_hashes, seeded_hashes
from .settings import EvaluateSettings, Protocol


@dataclass(frozen=True, eq=False)
class Split:
    """The events to learn from, and those to predict."""

    train: Dataset
    test: Dataset
    visits: Dataset | None = None
    """What test shoppers show with their request: in order of time, or else of the rows."""
    protocol: Protocol | None = None
    """None for a test set that was given."""
    summary: str = "The test events were given."


def split_by(dataset: Dataset, settings: EvaluateSettings | None = None) -> Split:
    """Hold events out by the settings' protocol, or by the one that suits the data.

    >>> from tuijian.ingest import read_dataset
    >>> split_by(read_dataset("books.csv", "orders.csv").dataset).protocol
    'time'

    Args:
        dataset: The shop's tables, as `read_dataset` gives them.
        settings: The `[evaluate]` settings, which say what to hold out.

    Raises:
        InputError: If nothing can be held out, or a cut-off comes with another protocol than
            `time`.
    """
    settings = settings or EvaluateSettings()
    if not len(dataset.events):
        raise InputError("There are no events to hold out. Give them with --events.")
    protocol = settings.protocol or ("time" if settings.cutoff else _usual_protocol(dataset.events))
    if settings.cutoff and protocol != "time":
        raise InputError(f"A cut-off has no meaning under {protocol}. Use --protocol time.")
    split = {"time": by_time, "halves": by_halves, "visitors": by_visitors}[protocol]
    return split(replace(dataset, events=dataset.events.sorted()), settings)


def by_time(dataset: Dataset, settings: EvaluateSettings) -> Split:
    """One cut-off for everyone. An order that runs past it is held out whole."""
    events = dataset.events
    if not events.dated.any():
        raise InputError("The events have no times. Use --protocol halves or visitors.")
    cutoff = timegm(settings.cutoff.timetuple()) if settings.cutoff else _cutoff(events, settings)
    late = events.time >= cutoff
    # A late return must not pull the sale that it undoes out of the training set.
    late_orders = events.order_index[late & (events.quantity > 0) & (events.order_index >= 0)]
    late |= np.isin(events.order_index, late_orders)
    if late.all() or not late.any():
        first, last = events.time[events.dated].min(), events.time.max()
        raise InputError(
            f"The cut-off {_moment(cutoff)} leaves nothing on one side: the events run from "
            f"{_moment(first)} to {_moment(last)}. Set --cutoff, or use another --protocol."
        )
    train, summary = dataset.subset(~late), f"Events from {_moment(cutoff)} on were held out."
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
    """Each customer's earlier half of items predicts the later half (Huang et al., 2004)."""
    events, histories = dataset.events, Histories.of(dataset, settings.seed)
    later = (histories.place >= (histories.length + 1) // 2) & (events.customer_index >= 0)
    if not later.any():
        raise InputError("No customer has two items to halve. Try --protocol visitors.")
    # What happened to an early item after the customer's own cut-off is in the future, too.
    cutoffs = np.full(len(histories.ids), np.iinfo(np.int64).max)
    dated = later & events.dated
    np.minimum.at(cutoffs, histories.shopper[dated], events.time[dated])
    train = dataset.subset(~later & (events.time <= cutoffs[histories.shopper]))
    half = "The later" if events.dated.any() else "A random"
    summary = f"{half} half of each customer's items was held out."
    return Split(train, dataset.subset(later), None, "halves", summary)


def by_visitors(dataset: Dataset, settings: EvaluateSettings) -> Split:
    """Whole shoppers are held out, and come back as anonymous visitors (Weng et al., 2009)."""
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
    """Each shopper's distinct items in order of their first event. Ties are drawn by lot."""

    ids: list[str]
    shopper: Indices
    """For each event, whose it is."""
    place: Indices
    """For each event, the place of its item in that history."""
    length: Indices
    """For each event, the number of items in that history."""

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
        tie_break = combined_hashes(
            seeded_hashes(ids, seed, "owner")[owner],
            seeded_hashes(dataset.items.ids, seed, "")[item],
        )
        place = ranks_within(owner, first, tie_break)
        return Histories(ids, shopper, place[pair], np.bincount(owner).astype(np.int32)[shopper])


def shopper_ids(dataset: Dataset) -> tuple[Indices, list[str]]:
    """Whose each event is, and each shopper's id: of the customer, the session or the order."""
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
    """Cut each history at a random length."""
    histories = Histories.of(dataset, settings.seed)
    most = np.clip(histories.length - 1, 1, settings.longest_head).astype(np.uint64)
    head = (
        histories.place
        <= seeded_hashes(histories.ids, settings.seed, "head")[histories.shopper] % most
    )
    rows = np.argsort(histories.place, kind="stable")
    return dataset.subset(rows[head[rows]]), dataset.subset(~head)


def _usual_protocol(events: Events) -> Protocol:
    times = events.time[events.dated]
    if 2 * len(times) > len(events) and times.min() < times.max():
        return "time"
    return "halves" if (events.customer_index >= 0).any() else "visitors"


def _cutoff(events: Events, settings: EvaluateSettings) -> int:
    """The moment that holds out the wanted share, or the midnight before if that is near enough."""
    times = np.sort(events.time[events.time != NO_TIME])
    count = ceil(settings.held_out * len(times))
    for moment in (times[-count] // DAY * DAY, times[-count]):
        if max(len(times) - 2 * count, 0) < times.searchsorted(moment):
            return int(moment)
    return int(times[-count] if times[-count] > times[0] else times[0] + 1)


def _moment(time: int | np.integer) -> str:
    return str(np.datetime64(int(time), "s")).replace("T", " ").removesuffix(" 00:00:00")
