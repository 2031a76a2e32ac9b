"""Run a task over ranges of rows, on threads or on a cluster.

The result does not depend on the number of threads or workers.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from ..errors import InputError
from .progress import step

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Output = TypeVar("Output")
Task = Callable[[int, int], Output]
"""A function that processes the rows from `start` up to `stop`."""
Ranges = Sequence[tuple[int, int]]
Pool = Callable[[Task[Any], Ranges], Iterator[Any]]
"""A function that runs a task on each range of rows, and yields the results in order."""

RANGES_AHEAD = 4
"""How many unread results may wait for each thread. This bounds memory if the caller is slow."""

_POOL_SIZES = ("TUIJIAN_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS")
_BLAS_SIZES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_cluster: ContextVar[Pool | None] = ContextVar("cluster", default=None)
_in_task: ContextVar[bool] = ContextVar("in_task", default=False)


def thread_count() -> int:
    """Return the number of threads to use for parallel work.

    The number is the first of these that is set: the count of an enclosing `with sharing(...)`
    block, the environment variable `TUIJIAN_THREADS`, or the number of cores that this process or
    container may use.
    """
    if count := _threads.get():
        return count
    if text := os.environ.get("TUIJIAN_THREADS", "").strip():
        if not (text.isdecimal() and int(text)):
            raise InputError(f"TUIJIAN_THREADS is {text!r}. Set it to a whole number from 1.")
        return int(text)
    import joblib

    return joblib.cpu_count()


def size_pools(threads: int | None) -> None:
    """Set the environment variables that size each library's thread pool.

    Call this before the libraries are imported. Child processes inherit the sizes. BLAS always gets
    one thread, because its sums change with the number of threads. If `threads` is None, any other
    size that the environment already sets is kept.
    """
    os.environ.update(dict.fromkeys(_BLAS_SIZES, "1"))
    count = str(threads or thread_count())
    for name in _POOL_SIZES:
        if threads or not os.environ.get(name):
            os.environ[name] = count


def limit_loaded_pools(threads: int) -> AbstractContextManager[object]:
    """Limit BLAS to one thread and OpenMP to `threads`, even if they are already loaded.

    The limits apply at once. Use the result as a context manager to restore the old limits.
    """
    if os.environ.get(_BLAS_SIZES[0]) != "1":
        import_module("scipy.linalg")  # SciPy has its own BLAS, which must be loaded to be limited.
    return _loaded_pools(len(sys.modules)).limit(limits={"blas": 1, "openmp": threads})


@lru_cache(maxsize=1)
def _loaded_pools(n_modules: int) -> "ThreadpoolController":
    """Find the thread pools of the loaded libraries, which takes several milliseconds.

    A new library arrives only with an import, so the result is cached until `n_modules` changes.
    """
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def sharing(threads: int | None = None, cluster: Pool | None = None) -> Iterator[None]:
    """Set the number of threads and the cluster that parallel work uses inside a `with` block."""
    threads_token = _threads.set(threads)
    cluster_token = _cluster.set(cluster)
    try:
        yield
    finally:
        _threads.reset(threads_token)
        _cluster.reset(cluster_token)


def map_ranges(
    task: Task[Output], n_rows: int, size: int, name: str | None = None, *, distribute: bool = False
) -> Iterator[Output]:
    """Run `task(start, stop)` in parallel on ranges of `size` rows, and yield results in order.

    The task must not modify shared data. `name` labels the progress report. With `distribute`, the
    task runs on the cluster if there is one, so the task and its results must be picklable.
    """
    if n_rows <= size:
        yield task(0, n_rows)
        return
    ranges = [(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
    if _in_task.get():
        yield from (task(*bounds) for bounds in ranges)
        return
    cluster = _cluster.get()
    pool = cluster if distribute and cluster else _on_threads
    with step(name, n_rows) as advance:
        for result, (start, stop) in zip(pool(task, ranges), ranges, strict=True):
            advance(stop - start)
            yield result


def run_range(task: Task[Output], start: int, stop: int) -> Output:
    """Run a task on one range of rows, on the current thread.

    Any `map_ranges` call inside the task also stays on this thread, so thread pools are never
    nested.
    """
    token = _in_task.set(True)
    try:
        return task(start, stop)
    finally:
        _in_task.reset(token)


def _on_threads(task: Task[Output], ranges: Ranges) -> Iterator[Output]:
    # joblib is not used here: if the caller reads slowly, joblib keeps every result in memory.
    from concurrent.futures import ThreadPoolExecutor

    count = thread_count()
    if count == 1:
        yield from (run_range(task, *bounds) for bounds in ranges)
        return
    threads = ThreadPoolExecutor(count)
    waiting = deque()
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
    """Call several functions on parallel threads, and return their results in order.

    If several functions fail, the error of the earliest one in the list is raised.
    """
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda task: task(), tasks))
