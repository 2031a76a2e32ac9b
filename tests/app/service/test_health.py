"""`/healthz` and the metrics show what is wrong with the folds, the disk and the journal."""

import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from tuijian.app import update
from tuijian.app.service.folding import folding
from tuijian.core.storage.artifact import Artifact
from tuijian.live import LiveShop
from tuijian.live.health import last_fold_failed, seconds_until_fold

VIEW = {"event": "view", "item_id": "B001", "session_id": "s"}
KILLED_FOLD = """
import os, sys
from tuijian.app.operations import update

update.read_changes = lambda *given, **options: os._exit(9)
update.update(sys.argv[1])
"""


@pytest.fixture
def problems(connect, copy):
    client = connect(copy)
    client.post("/v1/events", json={"events": [VIEW]})

    def problems():
        health, metrics = client.get("/healthz").json(), client.get("/metrics").text
        found = health.get("problems", [])
        assert health["status"] == ("stale" if found else "ok")
        assert f"tuijian_model_stale {float(bool(found))}" in metrics
        assert all(f'tuijian_problem{{problem="{one}"}} 1.0' in metrics for one in found)
        return found

    assert problems() == []
    return problems


def test_a_killed_fold_shows_until_one_succeeds(problems, copy):
    assert subprocess.run([sys.executable, "-c", KILLED_FOLD, copy]).returncode == 9
    assert problems() == ["fold_failed"] and seconds_until_fold(LiveShop.open(copy)) == 0
    update(copy)
    assert problems() == []


def test_a_fold_that_dies_before_it_starts_shows(problems, copy, eventually, monkeypatch):
    monkeypatch.setattr("tuijian.app.service.folding._UPDATE", "raise SystemExit(1)")
    with folding(copy, minutes=60, first_after=0):
        eventually(lambda: last_fold_failed(Artifact(copy, "model")))
    assert problems() == ["fold_failed"]


def test_a_fold_is_overdue_after_two_intervals(problems, copy, monkeypatch):
    assert 3500 < seconds_until_fold(LiveShop.open(copy)) <= 3600
    monkeypatch.setattr(time, "time", lambda clock=time.time: clock() + 2.1 * 3600)
    assert problems() == ["fold_overdue"] and seconds_until_fold(LiveShop.open(copy)) == 0


def test_a_full_disk_shows(problems, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))
    assert problems() == ["disk_full"]


def test_with_a_damaged_journal_the_health_says_so_and_a_block_still_holds(connect, copy):
    (copy / "journal.sqlite").write_bytes(b"no database" * 999)
    client = connect(copy)
    assert "journal_damaged" in client.get("/healthz").json()["problems"]
    assert client.post("/v1/editors", json={"block": ["B002"]}).status_code == 200
    assert "B002" not in client.get("/v1/similar?item=B001").text
