"""The one stopwatch of the benchmarks."""

import resource
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Timing(NamedTuple):
    result: Any
    wall: float
    cpu: float
    megabytes: float
    """The process's peak memory by the end of the first run."""


def timed(work: Callable[[], object], runs: int = 1) -> Timing:
    """The last result, and the best times in seconds of some runs."""
    costs, result = [], None
    for _ in range(runs):
        result = None  # Or it would add to the next run's memory.
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        costs.append((time.perf_counter() - wall, time.process_time() - cpu, peak))
    return Timing(result, *map(min, zip(*costs, strict=True)))
