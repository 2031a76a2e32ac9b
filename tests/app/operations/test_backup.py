"""A backup is checked, and a restore keeps whatever is newer and can be read."""

import shutil
import time

import polars as pl
import pytest

from tuijian.app import backup, build, forget, restore, update
from tuijian.core.errors import ArtifactError
from tuijian.live import LiveShop
from tuijian.live.health import problems
from tuijian.recommend import Recommender

BOOKS = pl.DataFrame({"item_id": list("ABC"), "title": list("山海風")})
ORDERS = pl.DataFrame({"customer_id": ["old", "secret"], "item_id": "C", "order_id": ["0", "1"]})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "model"
    build(BOOKS, ORDERS, out=folder)
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "model")


@pytest.fixture
def shop(folder):
    return LiveShop.open(folder)


@pytest.fixture
def copy(tmp_path):
    return tmp_path / "backups" / "monday"


def sell(shop, *customers):
    shop.record(
        {"event": "purchase", "item_id": "A", "customer_id": one, "order_id": one}
        for one in customers
    )


def buyers(folder):
    return set(Recommender.open(folder).data.customer_ids) - {"old", "secret"}


def wait_days(monkeypatch, days):
    monkeypatch.setattr(time, "time", lambda clock=time.time: clock() + days * 86_400)


def overwrite(path, needle):
    """Fill with noise the page of a file that holds some bytes."""
    content = bytearray(path.read_bytes())
    start = content.index(needle) // 4096 * 4096
    content[start : start + 4096] = b"\xff" * 4096
    path.write_bytes(content)


def test_a_backup_holds_what_is_only_in_the_log(shop, folder, copy):
    sell(shop, "lin")
    backup(folder, copy)
    update(copy)
    assert buyers(copy) == {"lin"} and not copy.stat().st_mode & 0o007
    with pytest.raises(ArtifactError, match="exists"):
        backup(folder, copy)


def test_a_damaged_journal_is_not_backed_up(shop, folder, copy, command):
    sell(shop, *(f"buyer-{n}" for n in range(500)))
    shop.close()
    overwrite(folder / "journal.sqlite", b"buyer-250")
    status, _, notes = command("backup", folder, copy)
    assert status == 1 and "was not written" in notes
    assert list(copy.parent.iterdir()) == [] and "journal_damaged" in problems(shop)


def test_a_damaged_file_of_the_archive_is_noticed_and_restored(shop, folder, copy, monkeypatch):
    sell(shop, "first")
    backup(folder, copy)
    wait_days(monkeypatch, 9)
    sell(shop, "second")
    update(folder)
    (day,) = folder.glob("archive/sales/*")
    day.write_bytes(day.read_bytes().replace(b"first", b"fir5t"))
    with pytest.raises(ArtifactError, match="missing or damaged"):
        backup(folder, copy.with_name("tuesday"))
    restore(copy, folder)
    assert (buyers(folder), problems(shop)) == ({"first", "second"}, [])


def test_a_restore_keeps_newer_events_blocks_and_erasures(shop, folder, copy, command):
    sell(shop, "first", "secret")
    update(folder)
    backup(folder, copy)
    sell(shop, "second")
    shop.edit(block=["B"])
    forget(folder, "secret")
    update(folder, events=pl.DataFrame({"customer_id": ["from a bad file"], "item_id": "A"}))
    assert command("restore", copy, folder)[0] == 0
    assert set(Recommender.open(folder).data.customer_ids) == {"old", "first", "second"}
    assert "B" not in shop.recommend().item_ids


@pytest.mark.parametrize("loss", ["deleted", "not a database", "replaced"])
def test_a_lost_journal_comes_back_without_the_forgotten(shop, folder, copy, loss):
    sell(shop, "first", "secret")
    update(folder)
    backup(folder, copy)
    forget(folder, "secret")
    shop.close()
    (folder / "journal.sqlite").unlink()
    if loss == "not a database":
        (folder / "journal.sqlite").write_bytes(b"noise" * 999)
    if loss == "replaced":
        sell(shop, "since")
    assert problems(shop)
    assert restore(copy, folder).warnings
    sell(shop, "after")
    update(folder)
    assert buyers(folder) == {"first", "after", *["since"] * (loss == "replaced")}
    assert problems(shop) == []
    shop.close()
    assert not any(b"secret" in path.read_bytes() for path in folder.rglob("*.*"))


def test_the_readable_events_of_a_damaged_journal_are_kept(shop, folder, copy):
    sell(shop, "first")
    backup(folder, copy)
    sell(shop, *(f"buyer-{n}" for n in range(2000)))
    shop.close()
    overwrite(folder / "journal.sqlite", b"buyer-1000buyer-1000")
    assert "may be missing" in restore(copy, folder).warnings[0]
    assert {"first", "buyer-0", "buyer-1999"} < buyers(folder) and len(buyers(folder)) > 1800


def test_a_restore_mends_damaged_versions_and_a_lost_pointer(shop, folder, copy, spoil):
    backup(folder, copy)
    sell(shop, "since")
    spoil(folder, 1)
    (folder / "tuijian.json").write_text("{")
    assert restore(copy, folder).version == 2 and buyers(folder) == {"since"}


def test_without_the_folder_a_restore_says_that_erasures_must_be_repeated(
    shop, folder, copy, command
):
    sell(shop, "first")
    backup(folder, copy)
    shutil.rmtree(folder)
    status, _, notes = command("restore", copy, folder)
    assert status == 0 and "Repeat every `tuijian forget`" in notes
    assert "may be missing" in notes and buyers(folder) == {"first"}


def test_a_damaged_backup_changes_nothing(folder, copy, spoil):
    backup(folder, copy)
    spoil(copy, 1)
    with pytest.raises(ArtifactError, match="nothing was changed"):
        restore(copy, folder)
    assert Recommender.open(folder).version == 1


def test_another_shops_backup_is_refused(folder, copy):
    build(BOOKS.with_columns(item_id=pl.Series(list("XYZ"))), out=copy)
    with pytest.raises(ArtifactError, match="this shop's backup"):
        restore(copy, folder)


def test_events_of_a_new_journal_do_not_take_the_numbers_of_archived_ones(
    shop, folder, copy, monkeypatch
):
    sell(shop, "first")
    backup(folder, copy)
    sell(shop, "archived")
    wait_days(monkeypatch, 9)
    sell(shop, "lost")
    update(folder)
    shop.close()
    (folder / "journal.sqlite").unlink()
    sell(shop, "since")
    restore(copy, folder)
    assert buyers(folder) == {"first", "archived", "since"}
