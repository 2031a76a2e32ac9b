"""Run parallel tasks on a dask.distributed cluster, through joblib. Needs the extra `cluster`."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import cached_property
from importlib.metadata import version
from multiprocessing import TimeoutError as PoolTimeout
from threading import Lock
from typing import Any

import joblib

from ..errors import ClusterError
from .parallel import Ranges, Task, limit_loaded_pools, run_range

CONNECT_SECONDS = 10
RANGE_SECONDS = 600
"""How long to wait for the result of one range of rows before failing. A range usually takes
seconds.
"""
RANGES_PER_WAVE = 32
"""How many ranges are submitted at a time for each worker thread. This bounds the results in
memory.
"""


class Cluster:
    """A Dask cluster that runs a task in parallel, on one range of a table's rows at a time.

    Pass it to `parallel.sharing` to use it. It connects to the scheduler when it is first needed.
    """

    def __init__(self, address: str) -> None:
        self.address = address
        self._client: Any = None

    def __call__(self, task: Task[Any], ranges: Ranges) -> Iterator[Any]:
        """Run a task on the cluster for each range of rows, and yield the results in order.

        Each worker receives the task and its arrays once. After that it receives only row numbers.
        """
        client = self.connect()
        from distributed import KilledWorker

        one_by_one: dict[str, Any] = {"batch_size": 1, "pre_dispatch": "all"}
        pool = joblib.Parallel(backend=_Backend(client), timeout=RANGE_SECONDS, **one_by_one)
        try:
            parcel = self._send(task)
            size = RANGES_PER_WAVE * max(sum(client.nthreads().values()), 1)
            for first in range(0, len(ranges), size):
                wave = ranges[first : first + size]
                yield from pool(joblib.delayed(_Parcel.run)(parcel, *rows) for rows in wave)
        except (OSError, CancelledError, KilledWorker, PoolTimeout) as fault:
            raise self._failure(fault) from fault

    def connect(self) -> Any:
        """Connect to the scheduler if necessary, and return the Dask client.

        Raises `ClusterError` if no worker answers, or if a worker runs another release of Tuijian.
        """
        if self._client is None:
            try:
                from distributed import Client
            except ImportError:
                raise ClusterError(
                    "--scheduler needs dask.distributed. Install Tuijian with the extra [cluster]."
                ) from None
            try:
                self._client = Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
                self._client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
                releases = set(self._client.run(version, "tuijian").values())
            except (OSError, ValueError, ImportError) as fault:
                raise self._failure(fault) from fault
            if releases - {version("tuijian")}:
                raise self._failure(f"its workers run Tuijian {', '.join(sorted(releases))}")
        return self._client

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _send(self, task: Task[Any]) -> Any:
        """Upload a task to the cluster, and return the Dask future that holds it."""
        import cloudpickle

        # Use `submit`, not `scatter`: if a worker dies, the scheduler can recreate only a value
        # that was submitted.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            parcel = self._client.submit(_Parcel, cloudpickle.dumps(task), pure=False)
        if fault := parcel.exception(RANGE_SECONDS):
            raise self._failure(fault)
        return parcel

    def _failure(self, cause: object) -> ClusterError:
        return ClusterError(
            f"The cluster at {self.address} cannot do the work: {str(cause) or 'no answer'}. "
            f"Check that its scheduler and workers are running, with Tuijian {version('tuijian')} "
            "installed, or leave --scheduler out."
        )


class _Backend(joblib.ParallelBackendBase):
    """A joblib backend that submits every task to a Dask client.

    joblib's own Dask backend runs tasks locally when only one worker thread is left, and does not
    notice when a task dies.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int | None) -> Any:
        """Return 2, because with one job joblib would run the tasks locally.

        The number limits nothing: the Dask scheduler divides the work among its workers.
        """
        return 2

    def submit(self, func: Any, callback: Callable[[Any], None] | None = None) -> Any:
        [(function, arguments, _)] = func.items
        future = self._client.submit(function, *arguments, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        return [out.result()]


class _Parcel:
    """A pickled task, which each worker unpickles only once."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._opening = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._pickled,)

    def run(self, start: int, stop: int) -> Any:
        """Run the task on the rows from `start` up to `stop`."""
        with self._opening:
            task = self._task
        return run_range(task, start, stop)

    @cached_property
    def _task(self) -> Task[Any]:
        import cloudpickle

        task = cloudpickle.loads(self._pickled)
        limit_loaded_pools(1)
        return task
