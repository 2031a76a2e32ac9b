import gc
import os
import shutil
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

# Importing libraries and compiling kernels create millions of objects that are not garbage.
gc.set_threshold(50_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

RAM_DISK = Path("/dev/shm")
RUN_FIRST = ("tests/test_manual.py", "tests/ingest/", "tests/test_")
"""The manual's examples compile most kernels. Meanwhile another worker runs tests that need few
kernels, so that the two workers do not both compile each kernel."""


def pytest_configure():
    # Each save waits for the disk, so keep temporary folders in memory if there is room.
    if os.access(RAM_DISK, os.W_OK) and shutil.disk_usage(RAM_DISK).free > 2**30:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(RAM_DISK))
    # Idle threads must sleep and not spin, because the other workers need the cores. Workers and
    # subprocesses inherit these variables.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def pytest_collection_modifyitems(items):
    """Move the tests in `RUN_FIRST` to the front, and keep the others in their folders' order."""

    def turn(item):
        turns = (turn for turn, start in enumerate(RUN_FIRST) if item.nodeid.startswith(start))
        return next(turns, len(RUN_FIRST))

    items.sort(key=turn)


def pytest_collection_finish():
    """Keep the loaded libraries and the collected tests out of every later garbage collection."""
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    # Imported here, because the workers start only after the main process has loaded this file.
    from tuijian.app.demo import build_demo, demo_shop

    folder = tmp_path_factory.mktemp("demo")
    for name, table in zip(["books", "orders", "members"], demo_shop(), strict=True):
        table.write_csv(folder / f"{name}.csv")
    build_demo(folder / "model")
    return folder


@pytest.fixture
def in_demo_folder(demo_folder, tmp_path, monkeypatch):
    """Work in a copy of the folder that the manual's examples assume."""
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "shop"))


@pytest.fixture
def server():
    """Serve `pages` on loopback. Each path has a status, headers and a body."""
    site = SimpleNamespace(pages={}, requests=[], wait=lambda: None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            site.wait()
            status, headers, body = site.pages.get(self.path, (404, {}, b""))
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        site.address = f"http://127.0.0.1:{running.server_port}"
        Thread(target=running.serve_forever, args=[0.01]).start()
        yield site
        running.shutdown()
