"""Run the HTTP service on a port, in one process or in several worker processes."""

import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any, cast

from fastapi import FastAPI
from uvicorn import Config, Server
from uvicorn.config import LOGGING_CONFIG
from uvicorn.supervisors import Multiprocess

from ...core.errors import InputError
from ...core.storage.artifact import Folder
from ...live import LiveSettings
from ...live.health import seconds_until_fold
from ...recommend import Options
from ..settings import ServiceSettings
from .application import create_app, open_for_serving
from .auth import check_tokens
from .connections import HttpConnection, connection_limit
from .folding import folding
from .hooks.routes import check_secret
from .metrics import SHARED_FOLDER_VARIABLE

SWITCH_SECONDS = 5e-5
"""How long a thread may keep Python's global interpreter lock while another thread waits for it.

Making one list releases and retakes the lock about thirty times. With Python's default of 5 ms, a
costly request on another thread would delay each of those times. Beside requests with long
filters, this value cuts an ordinary request's median wait by more than a third.
"""
RECONNECT_SECONDS = 3
"""With several workers, a client is asked to reconnect once its connection is this old.

The first worker to wake can accept most of a burst of connections. Without reconnecting, 16
connections can stay split 13 to 3, so that most of them queue behind 12 others instead of 7.
"""
_LOGGING = LOGGING_CONFIG | {
    "loggers": LOGGING_CONFIG["loggers"] | {"tuijian": LOGGING_CONFIG["loggers"]["uvicorn"]}
}


def serve(
    folder: Folder,
    settings: ServiceSettings | None = None,
    *,
    token: str | None = None,
    read_token: str | None = None,
    signing_key: str | None = None,
    webhook_secret: str | None = None,
    defaults: Mapping[str, Any] | None = None,
    live: LiveSettings | None = None,
    placements: Mapping[str, Any] | None = None,
    demo_store: bool = False,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve a model over HTTP until Ctrl+C or SIGTERM, and update it with live events at intervals.

    >>> serve("model", ServiceSettings(port=8080))  # doctest: +SKIP

    Args:
        folder, settings, defaults, live, placements, demo_store: As in `create_app`.
        token, read_token, signing_key, webhook_secret: The secrets, as in `create_app`.
        announce: Called with the service's URL, once the port is open.

    Raises:
        InputError: If `create_app` raises it, or if the port cannot be opened.
    """
    settings = settings or ServiceSettings()
    check_tokens(settings, token, read_token, signing_key)
    check_secret(webhook_secret)
    # Open the model here first, so that a bad model gives one error and not one for each worker.
    with closing(
        open_for_serving(folder, Options.checked(defaults or {}), live, placements)
    ) as shop:
        first_fold = seconds_until_fold(shop)
    del shop  # This process serves nothing from it, and should not keep the model in memory.
    make_app = partial(
        create_app,
        folder,
        settings,
        token=token,
        read_token=read_token,
        signing_key=signing_key,
        webhook_secret=webhook_secret,
        demo_store=demo_store,
        defaults=defaults,
        live=live,
        placements=placements,
    )
    config = _uvicorn_config(make_app, settings)
    with (
        _stopping_on_signal(),
        _listen(settings.host, settings.port) as listener,
        folding(folder, (live or LiveSettings()).fold_minutes, first_fold),
    ):
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        announce(f"http://{host}:{listener.getsockname()[1]}/")
        if settings.workers == 1:
            Server(config).run([listener])
        else:
            _run_workers(config, listener)


def _uvicorn_config(make_app: Callable[[], FastAPI], settings: ServiceSettings) -> Config:
    make_connection = partial(
        HttpConnection,
        timeout_seconds=settings.timeout_seconds,
        max_connections=connection_limit(),
    )
    return Config(
        partial(_start_worker, make_app),
        factory=True,
        workers=settings.workers,
        http=cast(type[HttpConnection], make_connection),
        ws="none",
        limit_connection_max_age=RECONNECT_SECONDS if settings.workers > 1 else None,
        log_config=_LOGGING,
        # An access log would record customers' ids, which are part of the URLs.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=10,
        timeout_worker_healthcheck=60,
    )


def _start_worker(make_app: Callable[[], FastAPI]) -> FastAPI:
    """Create the application in a worker process, and tune Python to keep request latency low."""
    app = make_app()
    # Otherwise a full garbage collection visits every object of the loaded libraries, and stops
    # all requests for about 0.1 s.
    gc.collect()
    gc.freeze()
    sys.setswitchinterval(SWITCH_SECONDS)
    return app


def _run_workers(config: Config, listener: socket.socket) -> None:
    """Run the worker processes, with a temporary folder through which they sum their metrics."""
    with TemporaryDirectory(prefix="tuijian-metrics-", ignore_cleanup_errors=True) as counts:
        os.environ[SHARED_FOLDER_VARIABLE] = counts
        try:
            Multiprocess(config, [listener]).run()
        finally:
            del os.environ[SHARED_FOLDER_VARIABLE]


@contextmanager
def _stopping_on_signal() -> Iterator[None]:
    """Make Ctrl+C or SIGTERM leave this block normally, so that the clean-up code in it runs.

    uvicorn raises the signal again after it has shut down. By default SIGTERM would then end the
    process at once, and a model update that the service had started would keep running.
    """
    with suppress(KeyboardInterrupt):
        if threading.current_thread() is not threading.main_thread():
            yield  # Only the main thread can handle signals.
            return
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, previous)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as fault:
        cause = str(fault.strerror).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host."
        ) from None
    # Connections inherit this option. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
