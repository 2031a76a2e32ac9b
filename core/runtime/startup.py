"""A quicker start for a command that answers once and ends."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collections() -> Iterator[None]:
    """Keep the garbage collector from walking the libraries as they load, and again at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
