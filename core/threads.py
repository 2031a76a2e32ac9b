"""Share ranges of rows among threads. Results never depend on how many there are."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar, cast

from .progress import step

Result = TypeVar("Result")


def thread_count() -> int:
    """`TUIJIAN_THREADS` if set, or else the cores that this process or its container may use."""
    import joblib

    return int(os.environ.get("TUIJIAN_THREADS", 0)) or joblib.cpu_count()


def map_ranges(
    task: Callable[[int, int], Result], n_rows: int, size: int, name: str | None = None
) -> Iterator[Result]:
    """Yield `task(start, stop)` for consecutive ranges of `size` rows, in order."""
    if n_rows <= size:
        yield task(0, n_rows)
        return
    import joblib

    ranges = [(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    pool = joblib.Parallel(n_jobs=thread_count(), prefer="threads", return_as="generator")
    with step(name, n_rows) as advance:
        results = cast(Iterator[Result], pool(joblib.delayed(task)(*bounds) for bounds in ranges))
        for result, (start, stop) in zip(results, ranges, strict=True):
            advance(stop - start)
            yield result
