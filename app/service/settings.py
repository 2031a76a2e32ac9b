"""Where the service listens, and how it runs."""

from pydantic import Field

from ...core.settings import Settings

MAX_WORKERS = 256


class ServiceSettings(Settings):
    host: str = Field(default="127.0.0.1", min_length=1)
    """Any address beyond loopback needs a token."""
    port: int = Field(default=8000, ge=0, le=65535)
    """0 takes any free port."""
    workers: int = Field(default=1, ge=1, le=MAX_WORKERS)
    """Processes. They share the model's memory. `tuijian serve` starts one for each core."""
    page: bool = True
    """Serve the page, and the look-ups of titles and customers that it needs."""
    poll_seconds: float = Field(default=0.5, ge=0.01, le=3600)
    """How often to look for a new version of the model."""
