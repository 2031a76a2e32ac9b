"""Work on several columns at once. Polars and NumPy release the interpreter while they run."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import polars as pl


def together(*tasks: Callable[[], Any]) -> list[Any]:
    """The results in order, on as many threads as Polars uses. The first task's error wins."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(lambda task: task(), tasks))
