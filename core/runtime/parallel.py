"""Parallel work: ranges of rows on threads or a cluster, with the same result on any number."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any, TypeVar

from ..errors import InputError
from .progress import step

Output = TypeVar("Output")
Task = Callable[[int, int], Output]
Ranges = Sequence[tuple[int, int]]
Pool = Callable[[Task[Any], Ranges], Iterator[Any]]
"""Yields a task's result for each range, in order."""

RANGES_AHEAD = 4
"""For each thread, how many results may wait for a slow reader."""

_POOL_SIZES = ("TUIJIAN_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS")
_BLAS_SIZES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_cluster: ContextVar[Pool | None] = ContextVar("cluster", default=None)
_in_task: ContextVar[bool] = ContextVar("in_task", default=False)


def thread_count() -> int:
    """As set by `sharing` or `TUIJIAN_THREADS`, or else the cores of this process or container."""
    if count := _threads.get():
        return count
    if text := os.environ.get("TUIJIAN_THREADS", "").strip():
        if not (text.isdecimal() and int(text)):
            raise InputError(f"TUIJIAN_THREADS is {text!r}. Set it to a whole number from 1.")
        return int(text)
    import joblib

    return joblib.cpu_count()


def size_pools(threads: int | None) -> None:
    """Size every library's pool in this process and its children. Call this before they load.

    BLAS gets one thread whatever the count, because its sums depend on how they are split.
    Without a count, a size that the environment already gives to a library stands.
    """
    os.environ.update(dict.fromkeys(_BLAS_SIZES, "1"))
    count = str(threads or thread_count())
    for name in _POOL_SIZES:
        if threads or not os.environ.get(name):
            os.environ[name] = count


def limit_loaded_pools(threads: int) -> AbstractContextManager[object]:
    """As `size_pools`, for BLAS and OpenMP in a process that may have loaded them already."""
    from threadpoolctl import threadpool_limits

    if os.environ.get(_BLAS_SIZES[0]) != "1":
        import_module("scipy.linalg")  # SciPy has a BLAS of its own, which must be there to limit.
    return threadpool_limits({"blas": 1, "openmp": threads})


@contextmanager
def sharing(threads: int | None = None, cluster: Pool | None = None) -> Iterator[None]:
    """Inside this block, `map_ranges` uses this many threads, and this cluster."""
    tokens = _threads.set(threads), _cluster.set(cluster)
    try:
        yield
    finally:
        _threads.reset(tokens[0])
        _cluster.reset(tokens[1])


def map_ranges(
    task: Task[Output], n_rows: int, size: int, name: str | None = None, *, distribute: bool = False
) -> Iterator[Output]:
    """Yield `task(start, stop)` for consecutive ranges of `size` rows, in order.

    A task must change nothing that it is given. `name` labels its progress. With `distribute` it
    goes to the cluster if there is one, so it and its results must survive pickling.
    """
    if n_rows <= size:
        yield task(0, n_rows)
        return
    ranges = [(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    if _in_task.get():
        yield from (task(*bounds) for bounds in ranges)
        return
    pool = (_cluster.get() if distribute else None) or _on_threads
    with step(name, n_rows) as advance:
        for result, (start, stop) in zip(pool(task, ranges), ranges, strict=True):
            advance(stop - start)
            yield result


def run_range(task: Task[Output], start: int, stop: int) -> Output:
    """Run one range for a pool. Ranges inside it stay on this thread, so pools never multiply."""
    token = _in_task.set(True)
    try:
        return task(start, stop)
    finally:
        _in_task.reset(token)


def _on_threads(task: Task[Output], ranges: Ranges) -> Iterator[Output]:
    # joblib's threads would run ahead of a slow reader without limit, and hold every result.
    from concurrent.futures import ThreadPoolExecutor

    count = thread_count()
    if count == 1:
        yield from (run_range(task, *bounds) for bounds in ranges)
        return
    threads, waiting = ThreadPoolExecutor(count), deque()
    try:
        for bounds in ranges:
            waiting.append(threads.submit(run_range, task, *bounds))
            if len(waiting) > RANGES_AHEAD * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)


def together(*tasks: Callable[[], Any]) -> list[Any]:
    """Run different tasks on threads, and return their results in order. The first error wins."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda task: task(), tasks))
