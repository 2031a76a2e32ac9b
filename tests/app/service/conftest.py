"""The demo bookshop with one awkward title, and services that answer from it."""

import shutil
import socket
import time
from contextlib import ExitStack, contextmanager
from threading import Thread

import polars as pl
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright
from uvicorn import Config, Server

from tuijian.app import build
from tuijian.app.demo import demo_shop
from tuijian.app.service import ServiceSettings, create_app
from tuijian.recommend import Recommender


@pytest.fixture(scope="package")
def markup():
    return "<script>window.ran=1</script><img src=x onerror='window.ran=1'>"


@pytest.fixture(scope="package")
def token():
    return "an-invented-token-for-tests"


@pytest.fixture(scope="package")
def model(tmp_path_factory, markup):
    """Never changed. B002 has markup in its title, its author and its description."""
    items, events, customers = demo_shop()
    awkward = pl.col("item_id") == "B002"
    items = items.with_columns(
        pl.when(awkward).then(pl.col(name) + markup).otherwise(pl.col(name)).alias(name)
        for name in ("title", "author", "description")
    )
    folder = tmp_path_factory.mktemp("service") / "model"
    build(items, events, customers, out=folder)
    return folder


@pytest.fixture(scope="package")
def shop(model):
    return Recommender.open(model)


@pytest.fixture
def copy(model, tmp_path):
    """Give a model that a test may change."""
    return shutil.copytree(model, tmp_path / "model")


@pytest.fixture(scope="package")
def client(model):
    with TestClient(create_app(model), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture
def connect():
    """Connect a client to a new service in this process, with no socket."""
    with ExitStack() as clients:

        def connect(folder, settings=None, **given):
            app = create_app(folder, ServiceSettings(poll_seconds=0.01, **settings or {}), **given)
            return clients.enter_context(TestClient(app, base_url="http://127.0.0.1"))

        yield connect


@pytest.fixture(scope="package")
def listening():
    """Serve an application on a free loopback port during a block, which gets its address."""

    @contextmanager
    def listening(app):
        server = Server(Config(app, log_config=None, ws="none"))
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            thread = Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                thread.join()

    return listening


@pytest.fixture(scope="package")
def address(model, listening):
    with listening(create_app(model)) as address:
        yield address


@pytest.fixture(scope="session")
def chromium():
    """Run headless Chromium during a block. It can reach only the tests' own servers.

    End the block before other tests run, because Playwright keeps an event loop running.
    """
    # The headless shell needs a quarter less processor time than the whole browser.
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if path is None:
        pytest.skip("the page was not tested: no `chromium-headless-shell` or `chromium` on PATH")
    arguments = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=60_000)

    @contextmanager
    def chromium():
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=path, args=arguments)

    return chromium


@pytest.fixture(scope="session")
def eventually():
    """Wait for something that another thread or process does."""

    def eventually(condition):
        deadline = time.monotonic() + 120
        while not (outcome := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return outcome

    return eventually
