"""What was accepted is on the disk, once."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tuijian.live import LiveShop

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

WRITER = """
import itertools, resource, signal, sys
from tuijian.core.errors import ArtifactError
from tuijian.live import LiveShop

shop, (first, most_bytes) = LiveShop.open(sys.argv[1]), map(int, sys.argv[2:])
if most_bytes:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
for batch in itertools.count(first):
    try:
        shop.record(
            dict(event="view", item_id="B001", session_id=f"s{batch}", event_id=f"{batch}-{n}")
            for n in range(20)
        )
    except ArtifactError as fault:
        sys.exit(str(fault))
    print(batch, flush=True)
"""


def writer(folder, first, most_bytes=0):
    command = [sys.executable, "-c", WRITER, folder, str(first), str(most_bytes)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def sizes_of_batches(folder):
    rows = LiveShop.open(folder).journal.rows("SELECT session, count(*) FROM events GROUP BY 1")
    return {int(batch.removeprefix("s")): count for batch, count in rows}


def test_a_writer_killed_at_random_moments_loses_and_doubles_nothing(folder):
    chance, accepted = random.Random(0), -1
    for _ in range(5):
        with writer(folder, max(accepted - 1, 0)) as process:
            lines = [process.stdout.readline()]
            time.sleep(chance.uniform(0, 0.1))
            process.kill()
            accepted = max(accepted, *map(int, lines + process.stdout.read().split("\n")[:-1]))
        sizes = sizes_of_batches(folder)
        assert set(sizes.values()) == {20}
        assert set(range(accepted + 1)) <= set(sizes) <= set(range(accepted + 2))


def test_out_of_disk_a_batch_is_refused_whole_and_the_rest_stays(folder, shop, event):
    out, cause = writer(folder, 0, most_bytes=300_000).communicate()
    assert "could not be written" in cause
    assert sizes_of_batches(folder) == dict.fromkeys(map(int, out.split()), 20) != {}
    assert shop.record([event("view", "B001")]).accepted == 1


FORKER = """
import os, sys
from tuijian.live import LiveShop

def record(batch):
    shop.record([{"event": "view", "item_id": "B001", "session_id": f"s{batch}"}])

shop = LiveShop.open(sys.argv[1])
(child_hears, parent_says), (parent_hears, child_says) = os.pipe(), os.pipe()
record(1)
if os.fork() == 0:
    record(2)
    shop.edit(block=["B001"])
    os.write(child_says, b".")
    os.read(child_hears, 1)
    record(3)
    os._exit(0)
os.close(child_says)
os.read(parent_hears, 1)
shop.close()
os.write(parent_says, b".")
os.wait()
"""

READER = """
import os, sys
from tuijian.core.errors import ReadOnlyError
from tuijian.live import LiveShop

LiveShop.open(sys.argv[1]).recommend(session="s", preview=True)  # Loads all that it needs.
if os.getuid() == 0:
    os.setuid(65534)
shop = LiveShop.open(sys.argv[2])
hits = shop.recommend(session="s", placement="home")
print(hits[0].item_id, hits.list_id, shop.fault)
try:
    shop.record([{"event": "view", "item_id": "B001"}])
except ReadOnlyError as fault:
    print(fault)
"""


def test_a_read_only_folder_serves_its_journal_and_refuses_writes(folder, shop, event):
    shop.record([event("view", "B001", session="s")])
    shop.close()
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "model"))
        for path in [*copy.rglob("*"), copy, Path(scratch)]:
            path.chmod(0o555)
        try:
            command = [sys.executable, "-c", READER, folder, copy]
            out = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        finally:
            for place, _, _ in os.walk(scratch):
                Path(place).chmod(0o755)
    assert out.startswith("B002 None None\n") and "is read-only" in out


def test_a_child_process_loses_nothing_when_its_parent_closes_the_shop(folder):
    subprocess.run([sys.executable, "-c", FORKER, folder], check=True)
    assert sizes_of_batches(folder) == {1: 1, 2: 1, 3: 1}
