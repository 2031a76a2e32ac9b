"""Clients that upgrade, stall or flood, against a real server with a small stand-in application."""

import asyncio
import socket
import time
from contextlib import ExitStack, suppress
from functools import partial
from http.client import HTTPResponse
from threading import Event, Thread

import pytest
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.routing import Route
from uvicorn import Config, Server

from tuijian.app.service.connections import MAX_HEAD_BYTES, MAX_PIPELINED, HttpConnection

SHORT_TIMEOUT = 0.2
GET = b"GET /echo HTTP/1.1\r\nHost: x\r\n\r\n"
UPGRADE = (
    b"POST /echo HTTP/1.1\r\nHost: x\r\nConnection: Upgrade, HTTP2-Settings\r\n"
    b"Upgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"
)


class Service:
    """A server whose `/slow` route answers only after `release` is set."""

    def __init__(self, stack, timeout_seconds, max_connections):
        self.stack, self.slow_started, self.release = stack, Event(), Event()
        routes = [
            Route("/echo", self.echo, methods=["GET", "POST"]),
            Route("/huge", lambda request: Response(bytes(30_000_000))),
            Route("/slow", self.slow),
        ]
        http = partial(
            HttpConnection, timeout_seconds=timeout_seconds, max_connections=max_connections
        )
        app = Starlette(routes=routes)
        self.server = Server(Config(app, http=http, log_config=None, timeout_keep_alive=600))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.address = listener.getsockname()
        thread = Thread(target=self.server.run, args=([listener],), daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(self.stop)

    def stop(self):
        self.release.set()
        self.server.should_exit = True

    async def echo(self, request):
        with suppress(ClientDisconnect):
            return Response(await request.body())
        return Response()

    async def slow(self, request):
        self.slow_started.set()
        await asyncio.to_thread(self.release.wait)
        return Response(b"late")

    def connect(self, first_bytes=b""):
        client = self.stack.enter_context(socket.create_connection(self.address, timeout=120))
        client.sendall(first_bytes)
        return client


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda timeout_seconds=600, max_connections=100: Service(
            stack, timeout_seconds, max_connections
        )


def answer_to(client):
    answer = HTTPResponse(client)
    answer.begin()
    return answer.status, answer.read()


def read_until_closed(client):
    received = bytearray()
    with suppress(ConnectionError):
        while more := client.recv(1 << 20):
            received += more
    return bytes(received)


def is_refused(client, byte):
    try:
        client.sendall(byte)
    except ConnectionError:
        return True
    return False


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 5\r\n\r\nhello",
        b"Transfer-Encoding: chunked\r\n\r\n2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n",
    ],
)
def test_a_request_to_upgrade_keeps_its_body(start, rest):
    client = start().connect()
    for _ in range(2):
        client.sendall(UPGRADE + rest)
        assert answer_to(client) == (200, b"hello")


def test_a_request_to_upgrade_may_send_its_body_later(start):
    client = start().connect(UPGRADE + b"Expect: 100-continue\r\nContent-Length: 5\r\n\r\n")
    assert client.recv(100).startswith(b"HTTP/1.1 100")
    client.sendall(b"hello")
    assert answer_to(client) == (200, b"hello")


def test_a_silent_client_is_disconnected(start):
    assert read_until_closed(start(SHORT_TIMEOUT).connect()) == b""


@pytest.mark.parametrize(
    ("first_bytes", "drip"),
    [
        pytest.param(b"", b"\n", id="blank lines"),
        pytest.param(b"GET /echo HTTP/1.1\r\nHost: ", b"x", id="headers"),
        pytest.param(GET + b"GET /echo HTTP/1.1\r\nHost: ", b"x", id="second request"),
        pytest.param(b"POST /echo HTTP/1.1\r\nContent-Length: 999999\r\n\r\n", b"x", id="body"),
        pytest.param(b"POST /lost HTTP/1.1\r\nContent-Length: 999999\r\n\r\n", b"x", id="refused"),
    ],
)
def test_a_dripping_client_is_disconnected(start, eventually, first_bytes, drip):
    client = start(SHORT_TIMEOUT).connect(first_bytes)
    eventually(lambda: is_refused(client, drip))


@pytest.mark.parametrize("n_requests", [1, 3])
def test_a_client_that_never_reads_is_disconnected(start, eventually, caplog, n_requests):
    service = start(1)
    client = service.connect(b"GET /huge HTTP/1.1\r\nHost: x\r\n\r\n" * n_requests)
    state = service.server.server_state
    eventually(lambda: state.total_requests and not (state.connections or state.tasks))
    assert "Exception" not in caplog.text
    assert len(read_until_closed(client)) < 30_000_000


def test_the_time_that_an_answer_takes_is_not_counted(start):
    service = start(1)
    patient = service.connect(b"GET /slow HTTP/1.1\r\nHost: x\r\n\r\n")
    service.slow_started.wait(120)
    read_until_closed(service.connect())  # A whole timeout passes.
    service.release.set()
    assert answer_to(patient) == (200, b"late")


def test_a_steady_upload_may_take_longer_than_the_timeout(start):
    service = start(1)
    head = b"POST /echo HTTP/1.1\r\nContent-Length: 900001\r\n\r\n"
    uploader = service.connect(head + bytes(900_000))
    for _ in range(2):
        read_until_closed(service.connect())  # A whole timeout passes.
    uploader.sendall(b"\0")
    assert answer_to(uploader) == (200, bytes(900_001))


def test_a_full_worker_drops_its_oldest_idle_connection(start):
    service = start(max_connections=3)
    busy = service.connect(b"GET /slow HTTP/1.1\r\nHost: x\r\n\r\n")
    service.slow_started.wait(120)
    oldest = service.connect(GET)
    answer_to(oldest)
    time.sleep(0.01)  # The event loop's clock counts whole milliseconds.
    service.connect()
    assert answer_to(service.connect(GET)) == (200, b"")
    assert read_until_closed(oldest) == b""
    service.release.set()
    assert answer_to(busy) == (200, b"late")


@pytest.mark.parametrize(
    "flood",
    [
        pytest.param(b"GET /echo HTTP/1.1\r\n" + b"a: b\r\n" * 101 + b"\r\n", id="many headers"),
        pytest.param(b"GET /echo HTTP/1.1\r\na: ".ljust(MAX_HEAD_BYTES + 1, b"b"), id="long head"),
        pytest.param(b"GET /slow HTTP/1.1\r\n\r\n" + GET * (MAX_PIPELINED + 1), id="pipelining"),
        pytest.param(b"CONNECT /echo HTTP/1.1\r\n\r\n", id="tunnel"),
    ],
)
def test_a_request_past_a_limit_is_refused(start, flood):
    assert answer_to(start().connect(flood))[0] == 400
