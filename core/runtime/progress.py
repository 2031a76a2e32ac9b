"""Progress reports. Long steps report their progress, which shows only inside `watching`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
"""A function that a step calls with each amount of work that it has finished."""
Watcher = Callable[[str, int | None], AbstractContextManager[Advance]]
"""A function that displays one step's progress, given the step's name and total amount of work."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def step(name: str | None, total: int | None = None) -> AbstractContextManager[Advance]:
    """Return a context manager that reports the progress of one named step.

    It yields a function to call with each amount of work finished. Nothing is reported if `name` is
    None, or outside a `watching` block.
    """
    watcher = _watcher.get()
    if watcher and name:
        return watcher(name, total)
    return nullcontext(lambda _: None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Send the progress of every step inside a `with` block to `watcher`, which displays it."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
