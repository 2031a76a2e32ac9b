import json
from dataclasses import dataclass

import numpy as np
import pytest

from tuijian.core.data.ids import Ids
from tuijian.core.errors import ArtifactError
from tuijian.core.sparse.links import Links
from tuijian.core.storage.artifact import Artifact
from tuijian.core.storage.serialisation import stored


@stored("ids", "links", "note")
@dataclass(frozen=True)
class Shelf:
    ids: Ids
    links: dict[str, Links]
    note: str | None = None


def shelf(note=None):
    links = {"next": Links.of([[0, 2], [0, 0]]), "none": Links.empty(2, 2)}
    return Shelf(Ids.sorted(["乙", "甲"]), links, note)


@pytest.fixture
def saved(tmp_path):
    artifact = Artifact(tmp_path / "shelf", "shelf")
    artifact.save(shelf("first"))
    return artifact


def test_what_was_saved_comes_back(saved):
    loaded = saved.load(Shelf)
    assert (list(loaded.ids), loaded.note) == (["乙", "甲"], "first")
    assert loaded.links["next"].csr.toarray().tolist() == [[0, 2], [0, 0]]


def test_a_new_version_becomes_current_and_the_oldest_go(saved):
    for note in "abcd":
        saved.save(shelf(note))
    assert (saved.current(), saved.versions(), saved.load(Shelf).note) == (5, [3, 4, 5], "d")


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-3], lambda data: data[:-3] + b"\x07" * 3, lambda _: b""]
)
@pytest.mark.parametrize("mapped", [False, True])
def test_damage_to_any_file_is_named(saved, damage, mapped, monkeypatch):
    if mapped:
        monkeypatch.setattr("tuijian.core.storage.manifest._MIN_MAPPED_BYTES", 0)
    for path in [*saved.path(1).iterdir(), saved.folder / "tuijian.json"]:
        whole = path.read_bytes()
        path.write_bytes(damage(whole))
        with pytest.raises(ArtifactError, match="damaged"):
            saved.load(Shelf)
        path.write_bytes(whole)


def test_a_changed_byte_in_an_arrays_header_is_damage(saved):
    path = max(saved.path(1).glob("*.npy"), key=lambda path: path.stat().st_size)
    whole = path.read_bytes()
    for place in range(whole.index(b"}")):
        path.write_bytes(whole[:place] + b"9" + whole[place + 1 :])
        with pytest.raises(ArtifactError, match="damaged"):
            saved.load(Shelf)


def test_links_out_of_bounds_never_become_current(saved):
    wild = Links.from_arrays([0, 1], [9], [1.0], n_columns=2)
    with pytest.raises(ValueError, match="out of bounds"):
        saved.save(Shelf(Ids.of([]), {"wild": wild}))
    assert saved.load(Shelf).note == "first"


def test_a_later_format_asks_for_an_upgrade(saved):
    path = saved.path(1) / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": 99}))
    with pytest.raises(ArtifactError, match="Upgrade"):
        saved.load(Shelf)


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(ArtifactError, match="holds other files"):
        Artifact(tmp_path, "shelf").save(shelf())
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_one_kind_never_overwrites_another(saved):
    with pytest.raises(ArtifactError, match="holds a shelf"):
        Artifact(saved.folder, "model").save(np.zeros(1))
