"""The command itself, in processes of its own."""

import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

from tuijian.app.cli import main
from tuijian.app.service import create_app
from tuijian.app.service.balance import CLOSE_EVERY, Rebalance


@pytest.fixture
def running(tmp_path, eventually):
    @contextmanager
    def running(*arguments, workers=1, **environment):
        log = tmp_path / "log"
        command = [sys.executable, "-c", "from tuijian.app.cli import main; main()"]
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


def test_among_workers_a_client_is_now_and_then_asked_to_reconnect(model):
    client = TestClient(Rebalance(create_app(model)), "http://127.0.0.1", client=("127.0.0.1", 1))
    answers = [client.get("/healthz") for _ in range(2 * CLOSE_EVERY)]
    assert {answer.status_code for answer in answers} == {200}
    assert sum(answer.headers.get("connection") == "close" for answer in answers) == 2
