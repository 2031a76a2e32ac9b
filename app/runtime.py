"""Choose the number of threads, or the cluster, that operations run on."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar

from ..core.runtime.parallel import limit_loaded_pools, sharing, thread_count
from .config import Config, ConfigSource

_chosen: ContextVar[bool] = ContextVar("chosen", default=False)
"""Whether an outer `running` block has already chosen the threads and the cluster."""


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
            # Connect now only if the caller named the scheduler. An address from the settings file
            # must not delay a command that needs no cluster.
            if scheduler:
                cluster.connect()
        count = settings.threads or thread_count()
        stack.enter_context(sharing(count, cluster))
        stack.enter_context(limit_loaded_pools(count))
        yield
