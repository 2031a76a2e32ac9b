"""Where a request is answered: a quick one on the event loop, and any other on a lane's threads.

A hop to a thread costs as much as a quick list. Each lane has threads of its own, so a slow method
holds up neither the quick requests nor another method.
"""

from collections import defaultdict
from collections.abc import Callable, Sized
from typing import TypeVar, cast

from anyio import CapacityLimiter, to_thread

from ...recommend import Options, Recommender, Shopper

Answer = TypeVar("Answer")

THREADS_PER_LANE = 2
QUICK_METHODS = ("blend", "popular", "recent")
QUICK_LENGTH = 50
QUICK_IDS = 500
"""In a visit, or in the filters."""


class Lanes:
    def __init__(self) -> None:
        self._limiters: dict[str, CapacityLimiter] = defaultdict(
            lambda: CapacityLimiter(THREADS_PER_LANE)
        )

    async def run(self, lane: str | None, work: Callable[[], Answer]) -> Answer:
        """Without a lane, the work is done at once."""
        if lane is None:
            return work()
        return await to_thread.run_sync(work, limiter=self._limiters[lane])


def recommend_lane(shop: Recommender, shopper: Shopper, options: Options) -> str | None:
    method = options.method
    visited = len(cast(Sized, shopper.items)) + len(cast(Sized, shopper.actions))
    ready = method in QUICK_METHODS and shop.engine.is_ready(method)
    quick = ready and visited <= QUICK_IDS and not shopper.search and _is_light(options)
    return None if quick else method


def similar_lane(options: Options) -> str | None:
    return None if _is_light(options) else "similar"


def _is_light(options: Options) -> bool:
    filtered = len(options.allow or ()) + len(options.deny)
    heavy = options.variety or options.breakdown
    return options.k <= QUICK_LENGTH and filtered <= QUICK_IDS and not heavy
