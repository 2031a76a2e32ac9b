"""The `[run]` and `[serve]` sections of a settings file: threads, cluster and HTTP service."""

from ipaddress import ip_network
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from ..core.settings import Settings

MAX_WORKERS = 256


def _origin(address: str) -> str:
    """Spell a site's address as a browser does in its `Origin` header.

    >>> _origin("https://書店.Example:443/")
    'https://xn--hxt89p.example'
    """
    parts = urlsplit(address.strip())
    has_more = parts.path.strip("/") or parts.query or parts.username or "*" in address
    if parts.scheme not in ("http", "https") or not parts.hostname or has_more:
        raise ValueError("give a site's address without a path, such as https://shop.example")
    host = (
        f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
    )
    is_usual_port = parts.port in (None, {"http": 80, "https": 443}[parts.scheme])
    return f"{parts.scheme}://{host}" + ("" if is_usual_port else f":{parts.port}")


def _network(text: str) -> str:
    ip_network(text)
    return text


Origin = Annotated[str, AfterValidator(_origin)]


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
    origins: tuple[Origin, ...] = ()
    """The shop's sites, such as `https://shop.example`. With any, the routes under `/public` exist,
    and the pages of these sites may call them."""
    proxies: tuple[Annotated[str, AfterValidator(_network)], ...] = ("127.0.0.1", "::1")
    """The addresses or networks of the proxies whose `X-Forwarded-For` header is believed."""
    requests_per_address: int = Field(default=1200, ge=0, le=10**9)
    """The public requests that one address may make in a minute, on each worker. 0 is no limit."""
    requests_per_guest: int = Field(default=240, ge=0, le=10**9)
    """The same for one guest."""
    poll_seconds: float = Field(default=0.5, ge=0.01, le=3600)
    """The time between checks for a new version of the model."""
    timeout_seconds: float = Field(default=10, ge=0.1, le=3600)
    """How long a client may take to send a request or to read an answer, before its connection is
    closed. A long request body gets one more second for each 10,000 bytes."""
