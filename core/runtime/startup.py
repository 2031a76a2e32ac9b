"""Speed up a command that answers one request and then exits."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collections() -> Iterator[None]:
    """Turn off garbage collection inside a `with` block, to speed up importing libraries.

    Afterwards the existing objects are frozen, so that the collector skips them at exit too.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
