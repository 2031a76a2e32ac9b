"""How many threads a command may use, and which cluster."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar

from pydantic import Field

from ..core.runtime.parallel import limit_loaded_pools, sharing, thread_count
from ..core.settings import Settings
from .config import Config, ConfigSource

_chosen: ContextVar[bool] = ContextVar("chosen", default=False)


class RunSettings(Settings):
    threads: int | None = Field(default=None, ge=1, le=1024)
    """By default, the cores that this process or its container may use."""
    scheduler: str | None = None
    """The address of a dask.distributed scheduler."""


@contextmanager
def running(
    config: ConfigSource = None, *, threads: int | None = None, scheduler: str | None = None
) -> Iterator[None]:
    """Make the calls in a `with` block use these threads, or this cluster.

    The outermost block decides. Polars sizes its pool once, from `POLARS_MAX_THREADS`.

    >>> from tuijian.app import export
    >>> with running(threads=1):
    ...     export("model", "lists.csv", k=1)
    600

    Args:
        config: Settings, as for `build`. The keywords win over its `[run]`.
        threads: By default, the cores that this process or its container may use.
        scheduler: The address of a dask.distributed scheduler, for the long steps.

    Raises:
        ClusterError: If the scheduler cannot be reached.
    """
    if _chosen.get():
        yield
        return
    settings = Config.of(config).run.overridden(threads=threads, scheduler=scheduler)
    with ExitStack() as stack:
        stack.callback(_chosen.reset, _chosen.set(True))
        cluster = None
        if settings.scheduler:
            from ..core.runtime.cluster import Cluster

            cluster = stack.enter_context(closing(Cluster(settings.scheduler)))
            # An address in the settings file must not hold up a command that needs no cluster.
            if scheduler:
                cluster.connect()
        count = settings.threads or thread_count()
        stack.enter_context(sharing(count, cluster))
        stack.enter_context(limit_loaded_pools(count))
        yield
