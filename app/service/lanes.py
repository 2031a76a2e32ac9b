"""Choose where each request runs, so that a costly request does not delay cheap ones.

A cheap request runs directly on the event loop, because handing it to a thread would cost as much
as answering it. Any other request runs in a lane: a queue with its own threads. Each kind of work
has a separate lane for each range of cost, so a request queues only behind requests like itself.

A cost is a rough estimate in milliseconds, for a catalogue of about 20,000 items. It only has to
tell cheap requests from costly ones. `python -m benchmarks.load --greedy` checks the result.
"""

from asyncio import get_running_loop
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sized
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import NamedTuple, TypeVar, cast

from fastapi import HTTPException

from ...recommend import Options, Recommender, Shopper

Answer = TypeVar("Answer")

QUICK_METHODS = ("blend", "popular", "recent", "similar")
"""The ways of making a list that are fast enough to run on the event loop."""
QUICK_COST = 5
"""The highest estimated cost, in milliseconds, of work that runs on the event loop."""
COST_BOUNDS = (10, 30, 100)
"""The estimated costs, in milliseconds, that divide one kind of work into separate lanes."""
MAX_QUEUED = 256
"""The most requests that one lane holds. Further requests are refused with status 429."""


class Lane(NamedTuple):
    """The name of a queue for requests of one kind and of about the same cost."""

    kind: str
    """A recommendation method, or another kind of work such as "parsing"."""
    cost_range: int = 0
    """0 for the cheapest requests, and one more for each of `COST_BOUNDS` that the cost exceeds."""


class Lanes:
    """The thread pools that run one worker's costly requests. Use it from one event loop only."""

    def __init__(self) -> None:
        self._pools: dict[Lane, ThreadPoolExecutor] = {}
        self._queued = Counter[Lane]()

    async def run(self, lane: Lane | None, work: Callable[[], Answer]) -> Answer:
        """Call `work` in the thread pool of the queue `lane`, and return its result.

        If `lane` is None, call `work` directly on the event loop. Raise a 429 if the queue is full.
        """
        if lane is None:
            return work()
        if self._queued[lane] >= MAX_QUEUED:
            cause = "Too many requests like this one are waiting. Send it again later."
            raise HTTPException(429, cause, {"retry-after": "1"})
        if lane not in self._pools:
            # Every busy thread competes with the event loop, so costly lanes get only one.
            self._pools[lane] = ThreadPoolExecutor(2 if lane.cost_range == 0 else 1)
        self._queued[lane] += 1
        try:
            return await get_running_loop().run_in_executor(self._pools[lane], work)
        finally:
            self._queued[lane] -= 1


def lane_for(kind: str, cost: float, *, may_block: bool = False) -> Lane | None:
    """Choose the thread queue for some work, or None if it is cheap enough for the event loop.

    Args:
        kind: The name of the kind of work.
        cost: Its estimated time in milliseconds.
        may_block: Whether it can take much longer than that, and so always needs a thread.
    """
    if cost <= QUICK_COST and not may_block:
        return None
    return Lane(kind, bisect_left(COST_BOUNDS, cost))


def parsing_lane(n_bytes: int) -> Lane | None:
    """Choose the thread queue for parsing a body or query string, or None if it needs no thread."""
    return lane_for("parsing", n_bytes / 5_000)


def batch_lane(kind: str, n_rows: int, *, may_block: bool = False) -> Lane | None:
    """Choose the thread queue for a batch of events or item changes, or None if it needs no thread.

    `kind` names the work, such as "events". With `may_block`, the work always gets a thread.
    """
    return lane_for(kind, n_rows / 50, may_block=may_block)


def list_lane(
    shop: Recommender, method: str, shopper: Shopper, options: Options, n_lists: int = 1
) -> Lane | None:
    """Choose the thread queue for computing recommendation lists, by their estimated cost.

    Return None if the lists are cheap enough to compute on the event loop. `method` is a
    recommendation method, or "similar" for the items that are like one item.
    """
    cost = n_lists * _list_cost(shopper, options)
    has_new_condition = not shop.engine.filters.is_ready(options)
    if has_new_condition:
        cost += 5 * len(options.where)
    is_prepared = method == "similar" or shop.engine.is_ready(method)  # pyright: ignore[reportArgumentType]
    is_quick = method in QUICK_METHODS and is_prepared
    # The time of a search or of a new condition grows with the catalogue.
    may_block = not is_quick or has_new_condition or bool(shopper.search)
    return lane_for(method, cost, may_block=may_block)


def page_lane(shop: Recommender, placement: str, shopper: Shopper, options: Options) -> Lane | None:
    """Choose the thread queue for computing a page of several lists, by its costliest list.

    `placement` names the page, such as "home". Return None if every list is cheap enough to compute
    on the event loop.
    """
    variants = [options]
    for shelf in shop.placement(placement):
        has_own_options = len(shelf.model_fields_set) > 1
        if has_own_options:
            variants += [shelf, shelf.over(options)]
    # Shelves share their scoring, so a page costs about three lists.
    lanes = [list_lane(shop, variant.method, shopper, variant, n_lists=3) for variant in variants]
    return max(filter(None, lanes), key=lambda lane: lane.cost_range, default=None)


def _list_cost(shopper: Shopper, options: Options) -> float:
    """Estimate the milliseconds needed to compute one list of recommendations."""
    n_visited = len(cast(Sized, shopper.items)) + len(cast(Sized, shopper.actions))
    n_filtered = len(options.allow or ()) + len(options.deny)
    n_attribute_characters = sum(len(str(value)) for value in (shopper.attributes or {}).values())
    reading = 0.2 * len(shopper.search) + 0.003 * (n_filtered + n_attribute_characters)
    filtering = 0.5 * len(options.category)

    # For a later page, the earlier pages are ranked again, in up to twenty passes.
    n_passes = 1 + min(ceil(options.offset / options.k), 20)
    cost_per_place = 0.1 if options.variety else 0.01
    mean_length = options.k + options.offset / 2
    ranking = n_passes * (1 + 0.01 * n_visited + cost_per_place * mean_length)

    cost_per_hit = 0.005 * len(options.fields) + (0.08 if options.breakdown else 0.01)
    return reading + filtering + ranking + cost_per_hit * options.k
