"""The `[run]` and `[serve]` sections of a settings file: threads, cluster and HTTP service."""

from pydantic import Field

from ..core.settings import Settings

MAX_WORKERS = 256


class RunSettings(Settings):
    """The threads or the cluster that an operation runs on."""

    threads: int | None = Field(default=None, ge=1, le=1024)
    """The number of threads. By default, one for each core that the process may use."""
    scheduler: str | None = None
    """The address of a dask.distributed scheduler."""


class ServiceSettings(Settings):
    """Where the HTTP service listens, and how it runs."""

    host: str = Field(default="127.0.0.1", min_length=1)
    """The address to listen on. An address that other machines can reach needs a token."""
    port: int = Field(default=8000, ge=0, le=65535)
    """The port to listen on. With 0, the system chooses a free port."""
    workers: int = Field(default=1, ge=1, le=MAX_WORKERS)
    """The number of processes, which share the model's memory. `tuijian serve` starts one for each
    core by default."""
    page: bool = True
    """Whether to serve the web page, and the routes by which it looks up items and customers."""
    poll_seconds: float = Field(default=0.5, ge=0.01, le=3600)
    """The time between checks for a new version of the model."""
    timeout_seconds: float = Field(default=10, ge=0.1, le=3600)
    """How long a client may take to send a request or to read an answer, before its connection is
    closed. A long request body gets one more second for each 10,000 bytes."""
