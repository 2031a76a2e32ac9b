"""One version of an artifact on disk: `manifest.json`, and a `.npy` file for each array."""

import json
from heapq import nlargest
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from ..arrays import require
from .atomic import sync_file, write_json
from .migrations import FORMAT
from .serialisation import Tree

MANIFEST = "manifest.json"
MAX_MAPPED = 24
"""Processes share a mapped array's memory, but each such array holds a file open."""
_SMALL = 1 << 20


def write_version(folder: Path, kind: str, tree: Tree) -> None:
    """Fill a new folder, and return only when all of it is on the disk."""
    arrays: dict[str, np.ndarray] = {}

    def name_array(array: np.ndarray) -> dict[str, str]:
        name = _file_name(array)
        arrays[name] = array
        return {"$array": name}

    contents = json.loads(json.dumps(tree, default=name_array))
    manifest = {
        "kind": kind,
        "format": FORMAT,
        "checksum": _checksum(contents),
        "contents": contents,
    }
    folder.mkdir(parents=True)
    for name, array in arrays.items():
        with (folder / name).open("wb") as file:
            # Not `np.save`, which reports a full disk as no more than a count of bytes.
            header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
            np.lib.format.write_array_header_1_0(file, header)
            file.write(_bytes_of(array))
    # Synced only once all are written, the files can share one commit of the file system.
    for name in arrays:
        sync_file(folder / name)
    write_json(folder / MANIFEST, manifest)


def format_of(folder: Path) -> int:
    """The format of a version. Ask this first: another format may have other keys and checksums."""
    return json.loads((folder / MANIFEST).read_bytes())["format"]


def read_version(folder: Path) -> Tree:
    """A version's contents, each array checked against its checksum. The largest are mapped."""
    text = (folder / MANIFEST).read_text(encoding="utf-8")
    manifest = json.loads(text)
    require(manifest["checksum"] == _checksum(manifest["contents"]), f"{MANIFEST} was altered")
    sizes = {path: path.stat().st_size for path in sorted(files_of(folder))}
    mapped = [
        path for path in nlargest(MAX_MAPPED, sizes, sizes.__getitem__) if sizes[path] > _SMALL
    ]

    def load(path: Path) -> np.ndarray:
        # Copy-on-write pages are shared like read-only ones, and need no second compiled kernel.
        array = np.asarray(np.load(path, "c" if path in mapped else None, allow_pickle=False))
        require(_file_name(array) == path.name, f"{path.name} does not match its checksum")
        return array

    arrays = {path.name: load(path) for path in sizes if path.name != MANIFEST}

    def open_array(node: dict[str, Any]) -> Any:
        return arrays[node["$array"]] if node.keys() == {"$array"} else node

    return json.loads(text, object_hook=open_array)["contents"]


def files_of(folder: Path) -> set[Path]:
    """A version's manifest, and the arrays that it names."""
    files = {folder / MANIFEST}

    def collect(node: dict[str, Any]) -> None:
        if node.keys() == {"$array"}:
            files.add(folder / Path(node["$array"]).name)

    json.loads((folder / MANIFEST).read_bytes(), object_hook=collect)
    return files


def _file_name(array: np.ndarray) -> str:
    digest = xxhash.xxh3_128(f"{array.dtype.str}{list(array.shape)}".encode())
    digest.update(_bytes_of(array))
    return f"{digest.hexdigest()}.npy"


def _bytes_of(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _checksum(contents: Any) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(contents, separators=(",", ":")).encode())
