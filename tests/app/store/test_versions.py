import errno
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tuijian.app import build, forget, rollback, update
from tuijian.core.errors import ArtifactError, InputError
from tuijian.core.storage.artifact import Artifact
from tuijian.recommend import Model, Recommender

DISK_CALLS = ("fsync", "mkdir", "rename", "replace", "rmdir", "unlink")


def buyers(folder):
    """List the customers that updates have added."""
    ids = Recommender.open(folder).model.dataset.customers.ids
    return [id_ for id_ in ids if not id_.startswith("M")]


@pytest.fixture
def add(model_folder, order):
    return lambda name: update(model_folder, events=order(name, "B001", id_=name))


@pytest.fixture
def before_disk_calls(monkeypatch):
    """Run a function ahead of every call that changes what is on the disk."""

    def install(hook, names=DISK_CALLS):
        busy = []

        def hooked(name, call):
            def run(*arguments, **keywords):
                if not busy:
                    busy.append(name)
                    try:
                        hook(name, *arguments)
                    finally:
                        busy.clear()
                return call(*arguments, **keywords)

            return run

        for name in names:
            monkeypatch.setattr(os, name, hooked(name, getattr(os, name)))

    return install


def test_each_rollback_goes_further_back(model_folder, add):
    add("a"), add("b")
    assert (rollback(model_folder).version, buyers(model_folder)) == (2, ["a"])
    assert (rollback(model_folder).version, buyers(model_folder)) == (1, [])
    with pytest.raises(ArtifactError, match="no version from before version 1"):
        rollback(model_folder)


def test_a_rejected_version_never_returns_nor_does_its_number(model_folder, add, small_shop):
    add("rejected")
    rollback(model_folder)
    assert build(**small_shop, out=model_folder).version == 3
    assert rollback(model_folder).version == 1


def test_edits_to_blocks_use_no_version(model_folder, add):
    add("bad")
    for block in ["B002"], ["B002", "B003"]:
        assert update(model_folder, config={"editors": {"block": block}}).version == 2
    shop = rollback(model_folder)
    assert (shop.version, shop.editors.block) == (1, ("B002", "B003"))


def test_rollback_passes_over_damage(model_folder, add, spoil):
    add("a"), add("b")
    spoil(model_folder, 3), spoil(model_folder, 2)
    with pytest.raises(ArtifactError, match="tuijian rollback"):
        Recommender.open(model_folder)
    assert rollback(model_folder).version == 1


def test_a_build_replaces_a_damaged_version_and_keeps_its_blocks(
    model_folder, small_shop, spoil, add
):
    update(model_folder, config={"editors": {"block": ["B002"]}})
    add("a")
    spoil(model_folder, 2)
    assert build(**small_shop, out=model_folder).editors.block == ("B002",)
    assert Artifact(model_folder, "model").lineage() == [3, 1]


def test_under_half_the_events_needs_force(model_folder, small_shop, tmp_path, command):
    items, events = small_shop["items"], small_shop["events"]
    half = (len(events) + 1) // 2
    with pytest.raises(InputError, match="--force"):
        build(items, events[: half - 1], out=model_folder)
    assert build(items, events[:half], out=model_folder).version == 2
    events[:5].write_csv(tmp_path / "few.csv")
    few = "build", "--events", tmp_path / "few.csv", "--out", model_folder
    assert (command(*few)[0], command(*few, "--force")[0]) == (1, 0)
    assert "version 2" in command("rollback", model_folder)[2]


def test_writers_take_turns_and_lose_nothing(model_folder, add):
    with ThreadPoolExecutor(3) as writers:
        versions = [shop.version for shop in writers.map(add, "abc")]
    assert (sorted(versions), buyers(model_folder)) == ([2, 3, 4], ["a", "b", "c"])


def test_a_reader_follows_a_version_that_is_deleted_under_it(model_folder, monkeypatch):
    reader = Artifact(model_folder, "model")
    load = reader.load

    def overtaken(kind, version, subclasses):
        if version == 1:
            forget(model_folder, "M0001")
        return load(kind, version, subclasses)

    monkeypatch.setattr(reader, "load", overtaken)
    assert reader.load_current(Model)[1] == 2


def test_every_name_is_synced_before_the_pointer_moves(model_folder, add, before_disk_calls):
    calls = []

    def record(name, first, second=None):
        calls.append(os.fstat(first).st_ino if name == "fsync" else second.name)

    before_disk_calls(record, ["fsync", "rename", "replace"])
    add("a")
    version = model_folder / "versions" / "000002"
    named, swapped = calls.index("000002"), calls.index("tuijian.json")
    assert {path.stat().st_ino for path in (version, *version.iterdir())} <= set(calls[:named])
    assert version.parent.stat().st_ino in calls[named:swapped]
    assert model_folder.stat().st_ino in calls[swapped:]


@pytest.fixture(params=["build", "update", "forget", "rollback"])
def writer(request, model_folder, small_shop, add):
    add("a"), add("b")
    return {
        "build": lambda: build(**small_shop, out=model_folder),
        "update": lambda: add("c"),
        "forget": lambda: forget(model_folder, "a"),
        "rollback": lambda: rollback(model_folder),
    }[request.param]


def test_the_folder_serves_at_every_step(writer, model_folder, before_disk_calls, contents_of):
    """A writer that is killed leaves what a reader would see at that moment."""
    artifact, old, seen = Artifact(model_folder, "model"), contents_of(model_folder), []
    states = set()

    def look(*_):
        lineage = artifact.lineage()
        state = tuple((version, len(os.listdir(artifact.path(version)))) for version in lineage)  # noqa: PTH208
        if state not in states:
            states.add(state)
            assert all(artifact.load(Model, version) for version in lineage)
            seen.append(contents_of(model_folder))

    before_disk_calls(look)
    writer()
    assert seen == [old, contents_of(model_folder)]
    assert seen[1] != old


KILLED_AT = """
import os, signal, sys
from tuijian.app.cli import main

def watch(event, arguments):
    if event == sys.argv[1] and sys.argv[2] in str(arguments):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
main(sys.argv[3:])
"""


@pytest.mark.parametrize("moment", [("open", "draft/manifest"), ("os.rename", "tuijian.json")])
def test_a_killed_writer_leaves_no_lock_or_remains(moment, model_folder, add, order, tmp_path):
    order("lost", "B001").write_csv(tmp_path / "day.csv")
    arguments = "update", model_folder, "--events", tmp_path / "day.csv"
    killed = subprocess.run([sys.executable, "-c", KILLED_AT, *moment, *arguments], check=False)
    assert (killed.returncode, buyers(model_folder)) == (-signal.SIGKILL, [])
    add("a")
    assert len(list((model_folder / "versions").iterdir())) == 2
    assert (buyers(model_folder), rollback(model_folder).version) == (["a"], 1)


def test_a_disk_that_fills_at_any_step_loses_nothing(model_folder, before_disk_calls, add):
    n_arrays = len(list((model_folder / "versions" / "000001").iterdir()))
    room = {}

    def fill(*_):
        room["calls"] -= 1
        if room["calls"] < 0:
            raise OSError(errno.ENOSPC, "No space left on device")

    before_disk_calls(fill, ["fsync", "rename", "replace"])
    for calls in count():
        if 5 < calls < n_arrays - 1:  # One array fails like another.
            continue
        room["calls"] = calls
        with pytest.raises(ArtifactError, match="No space left"):
            add("a")
        shop = Recommender.open(model_folder)
        assert not list(model_folder.rglob("*draft"))
        if shop.version != 1:  # Only the sync after the swap was refused.
            break
        assert buyers(model_folder) == []
    assert calls > n_arrays


def test_a_write_that_the_system_cuts_short_is_reported(model_folder, add):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    add("a")
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        with pytest.raises(ArtifactError, match="File too large"):
            add("b")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert buyers(model_folder) == ["a"]
