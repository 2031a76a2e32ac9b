"""`--threads` and `--scheduler`, for every command."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from .options import with_options

_THREADS = Option(
    "--threads", metavar="N", min=1, help="For every pool.  [default: the cores available]"
)
_SCHEDULER = Option(
    "--scheduler", metavar="ADDRESS", help="Run the long steps on this dask.distributed cluster."
)


def with_resource_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, and run it under them and the settings' [run]."""

    def run(threads: int | None, scheduler: str | None, **arguments: Any) -> None:
        from ..core.threads import size_pools
        from .resources import RunSettings, running
        from .settings import section

        config = arguments.get("config")
        size_pools(section(config, "run", RunSettings, threads=threads).threads)
        with running(config, threads=threads, scheduler=scheduler):
            command(**arguments)

    added = {
        "threads": Annotated[int | None, _THREADS],
        "scheduler": Annotated[str | None, _SCHEDULER],
    }
    return with_options(command, added, run)
