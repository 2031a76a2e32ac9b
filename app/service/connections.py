"""The HTTP connection handler: uvicorn's own, with limits on slow clients and a fix for upgrades.

uvicorn times out only an idle connection that has already had an answer, and has no setting for
the other ways in which a client can hold a connection open.
"""

import asyncio
import sys
from contextlib import suppress
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

SLOWEST_UPLOAD = 10_000
"""Bytes a second. A request body that arrives at least this fast never times out."""
MAX_HEADERS = 100
MAX_HEAD_BYTES = 300_000
"""The most bytes that are read while waiting for the end of a request's headers."""
MAX_PIPELINED = 100
"""The most requests that a client may send ahead on one connection, without their answers."""
MAX_CONNECTIONS = 4_000
"""The most connections that one worker keeps open, if its limit on open files is high enough."""
RESERVED_FILES = 128
"""How many of a worker's open files are kept free for the model, the journal and the page."""


def connection_limit() -> int:
    """Raise this process's limit on open files if needed, and return how many connections fit."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    wanted = MAX_CONNECTIONS + RESERVED_FILES
    files, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY or files >= wanted:
        return MAX_CONNECTIONS
    if hard_limit != resource.RLIM_INFINITY:
        wanted = min(wanted, hard_limit)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard_limit))
        files = wanted
    return max(files - RESERVED_FILES, files // 2)


class HttpConnection(HttpToolsProtocol):
    """One client's connection, which is closed if the client keeps the service waiting.

    The client has `timeout_seconds` for each of three steps: sending a request's headers, sending
    its body, and reading the answer. The time that the service needs to answer is not counted.
    If a worker has more than `max_connections`, it closes the connection that has kept it waiting
    longest, so that a new client can always be served.
    """

    def __init__(self, *, timeout_seconds: float, max_connections: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._timeout_seconds = timeout_seconds
        self._max_connections = max_connections
        self._reading_head = False
        self._head_bytes = 0
        self._answering: RequestResponseCycle | None = None
        self._restart_clock()

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self._timer = self.loop.call_later(self._timeout_seconds, self._check_deadline)
        if len(self.connections) > self._max_connections:
            connections = cast(set[HttpConnection], self.connections)
            waiting = [other for other in connections if other._is_waiting_for_client()]
            min(waiting, key=lambda other: other._waiting_since)._abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        if self._answering:
            # uvicorn tells only the last pipelined request. An earlier one would write, and fail.
            self._answering.disconnected = True
        super().connection_lost(exc)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        super()._start_asgi_task(cycle, app)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self.logger.warning("Invalid HTTP request received.")
            self.send_400_response("The request is not valid HTTP, or is past a limit.")
            return
        if self._reading_head:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self.send_400_response("The request's headers are too long.")

    def _parse(self, data: bytes) -> None:
        """Parse received bytes, and treat a request to upgrade the protocol as plain HTTP/1.1.

        Java's client and `curl --http2` send `Upgrade: h2c`, after which httptools skips the body.
        So such a request is parsed again without that header. uvicorn's other parser, h11,
        needs no such fix, but serves a tenth fewer requests a second.
        """
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                end_of_head = upgrade.args[0]
                data = self._head_without_upgrade() + data[end_of_head:]
                self.parser = httptools.HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn.

    def _head_without_upgrade(self) -> bytes:
        method, version = self.parser.get_method(), self.parser.get_http_version().encode()
        if method == b"CONNECT":  # httptools takes this for an upgrade, whatever its headers.
            raise httptools.HttpParserError("the service is not a proxy")
        lines = [b"%s %s HTTP/%s" % (method, self.url, version)]
        lines += [b"%s: %s" % (name, value) for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join(lines) + b"\r\n\r\n"

    # httptools calls the next five methods. An exception in any of them gives the client a 400.

    def on_message_begin(self) -> None:
        self._reading_head = True
        super().on_message_begin()

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self.headers) >= MAX_HEADERS:
            raise ValueError("too many headers")
        super().on_header(name, value)

    def on_headers_complete(self) -> None:
        self._reading_head = False
        self._head_bytes = 0
        if len(self.pipeline) >= MAX_PIPELINED:
            raise ValueError("too many pipelined requests")
        if not self.parser.should_upgrade():
            self._restart_clock()
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if not self.cycle.response_complete:
            self._deadline += len(body) / SLOWEST_UPLOAD
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def on_response_complete(self) -> None:
        """Restart the timeout for a slow client. uvicorn calls this after writing a response."""
        self._restart_clock()
        super().on_response_complete()

    def _restart_clock(self) -> None:
        self._waiting_since = self.loop.time()
        self._deadline = self._waiting_since + self._timeout_seconds

    def _is_waiting_for_client(self) -> bool:
        """Tell whether the connection is waiting for the client to send data or read a response."""
        request = self.cycle
        if request is None or request.response_complete or self.flow.write_paused:
            return True
        return request.more_body and not self.pipeline

    def _check_deadline(self) -> None:
        if not self._is_waiting_for_client():
            self._restart_clock()
        seconds_left = self._deadline - self.loop.time()
        if seconds_left > 0:
            # The deadline may move closer, when a long upload ends and the clock restarts.
            delay = min(seconds_left, self._timeout_seconds)
            self._timer = self.loop.call_later(delay, self._check_deadline)
        else:
            self._abort()

    def _abort(self) -> None:
        """Close the connection now. `close` would first wait for the client to read its answer."""
        self.connections.discard(self)
        self.transport.abort()
