"""`tuijian serve`, run as a separate process."""

import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tuijian.app.cli import main

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file limits")


@pytest.fixture
def running(tmp_path, eventually):
    @contextmanager
    def running(*arguments, workers=1, prelude="", **environment):
        log = tmp_path / "log"
        command = [sys.executable, "-c", f"{prelude}\nfrom tuijian.app.cli import main; main()"]
        inherited = {name: value for name, value in os.environ.items() if name != "TUIJIAN_TOKEN"}
        with log.open("w") as file:
            process = subprocess.Popen(
                [*command, *map(str, arguments), "--port", "0"],
                stdout=file,
                stderr=file,
                env=inherited | environment,
            )

        def started():
            text = log.read_text(encoding="utf-8")
            assert process.poll() is None, text
            return text.count("startup complete") == workers and re.search(r"http://\S+", text)[0]

        try:
            yield eventually(started), log
        finally:
            process.terminate()
            process.wait()

    return running


def samples(text):
    families = text_string_to_metric_families(text)
    return {
        (sample.name, *map(sample.labels.get, sorted(sample.labels))): sample.value
        for family in families
        for sample in family.samples
    }


def test_workers_sum_their_metrics_and_keep_secrets_out_of_logs(model, running, token, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("[serve]\nworkers = 2\n[request]\nk = 2\n")
    served = running("serve", model, "--config", config, workers=2, TUIJIAN_TOKEN=token)
    with served as (address, log):
        client = httpx.Client(
            base_url=address,
            headers={"authorization": f"Bearer {token}", "connection": "close"},
            timeout=60,
            trust_env=False,
        )
        paths = ["v1/recommend?customer=M0042"] * 30 + ["v1/recommend?customer=M9999"] * 10
        with client, ThreadPoolExecutor(8) as pool:
            list(pool.map(client.get, [*paths, "v1/recommend?customer=M0042&k=0", "M0042"]))
            scrapes = [client.get("metrics").text for _ in range(4)]

    assert address.startswith("http://127.0.0.1:")
    for counts in map(samples, scrapes):
        assert counts["tuijian_request_seconds_count", "/v1/recommend", "200"] == 40
        assert counts["tuijian_request_seconds_count", "/v1/recommend", "422"] == 1
        assert counts["tuijian_listed_items_total",] == 80
        assert counts["tuijian_fallback_share",] == 0.25
        assert counts["tuijian_model_version",] == 1
    for text in (*scrapes, log.read_text(encoding="utf-8")):
        assert not re.search(f"M0042|M9999|{token}", text)


@pytest.mark.parametrize(
    ("words", "text", "workers"), [([], "", 3), ([], "workers = 1", 1), (["--workers", "2"], "", 2)]
)
def test_there_is_a_worker_for_each_core_unless_told(
    model, monkeypatch, tmp_path, words, text, workers
):
    served, config = [], tmp_path / "settings.toml"
    config.write_text(f"[serve]\n{text}")
    monkeypatch.setenv("TUIJIAN_THREADS", "3")
    monkeypatch.setattr("tuijian.app.service.serve", lambda _, given, **__: served.append(given))
    with pytest.raises(SystemExit, match="0"):
        main(["serve", str(model), "--config", str(config), *words])
    assert [settings.workers for settings in served] == [workers]


def test_the_demo_serves_its_page(running):
    with running("demo", "--serve") as (address, log):
        assert "Tuijian" in httpx.get(address, trust_env=False).text
        assert httpx.get(f"{address}v1/similar?item=B001", trust_env=False).json()["items"]
    assert "invented" in log.read_text(encoding="utf-8")


def test_a_port_in_use_is_a_clear_error(model, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="1"):
        main(["serve", str(model), "--port", str(taken.getsockname()[1])])
    assert "Choose another --port" in capsys.readouterr().err


def test_among_workers_a_client_is_now_and_then_asked_to_reconnect(model, running, eventually):
    sooner = "import tuijian.app.service.server as server; server.RECONNECT_SECONDS = 1"
    with (
        running("serve", model, "--workers", 2, workers=2, prelude=sooner) as (address, _),
        httpx.Client(base_url=address, timeout=60, trust_env=False) as client,
    ):
        eventually(lambda: client.get("healthz").headers.get("connection") == "close")


def test_a_post_that_asks_for_http2_is_answered(model, running):
    upgrade = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""}
    with running("serve", model, "--workers", 1) as (address, log):
        url = f"{address}v1/recommend"
        answer = httpx.post(url, json={"k": 3}, headers=upgrade, timeout=60, trust_env=False)
    assert len(answer.json()["items"]) == 3
    assert "WARNING" not in log.read_text(encoding="utf-8")


@posix_only
def test_silent_connections_cannot_use_up_the_open_files(model, running, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("[serve]\nworkers = 1\ntimeout_seconds = 3600")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))"
    with (
        running("serve", model, "--config", config, prelude=limit) as (address, _),
        ExitStack() as silent,
    ):
        for _ in range(220):
            silent.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(address).port)))
        for path in ("v1/recommend", "page/main.js"):
            assert httpx.get(address + path, timeout=60, trust_env=False).status_code == 200


def test_a_stalled_body_times_out_without_an_error_in_the_log(model, running, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("[serve]\nworkers = 1\ntimeout_seconds = 0.5")
    with (
        running("serve", model, "--config", config) as (address, log),
        socket.create_connection(("127.0.0.1", httpx.URL(address).port), timeout=120) as client,
    ):
        client.sendall(b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert client.recv(1) == b""
    assert "Traceback" not in log.read_text(encoding="utf-8")


NOISY_FOLDING = """
import contextlib, tuijian.app.service.server as server

@contextlib.contextmanager
def folding(folder, minutes, first_after):
    try:
        yield
    finally:
        print("The fold was stopped.", flush=True)

server.folding = folding
"""


@posix_only
@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_stops_the_fold(model, running, workers):
    served = running("serve", model, "--workers", workers, workers=workers, prelude=NOISY_FOLDING)
    with served as (_, log):
        pass  # Leaving the block sends SIGTERM.
    assert "The fold was stopped." in log.read_text(encoding="utf-8")
    assert "Traceback" not in log.read_text(encoding="utf-8")
