"""The timer that all the benchmarks use."""

import resource
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Measurement(NamedTuple):
    """A call's result, its wall and CPU time in seconds, and its peak memory."""

    result: Any
    wall: float
    cpu: float
    megabytes: float
    """The process's peak memory by the end of the first run."""


def timed(work: Callable[[], object], runs: int = 1) -> Measurement:
    """Call `work` `runs` times, and return the last result with the shortest times."""
    walls, cpus, peaks = [], [], []
    result = None
    for _ in range(runs):
        result = None  # Free the previous result, so that it does not add to this run's memory.
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return Measurement(result, min(walls), min(cpus), peaks[0])
