"""Progress reports. Stages announce their steps, and nothing shows unless a caller watches."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Watcher = Callable[[str, int | None], AbstractContextManager[Advance]]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def step(name: str | None, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a step, unless it has no name. Call what it yields with each amount done."""
    watcher = _watcher.get()
    return watcher(name, total) if watcher and name else nullcontext(lambda _: None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Send the steps inside this block to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
