"""One version of an artifact on disk: `manifest.json`, and a `.npy` file for each array."""

import json
from collections.abc import Sequence
from functools import reduce
from heapq import nlargest
from operator import getitem
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import xxhash

from ..arrays import require
from .atomic import sync_file, write_json
from .migrations import FORMAT
from .serialisation import Tree

MANIFEST = "manifest.json"
MAX_MAPPED = 24
"""The most arrays of one version to memory-map. Processes share a mapped array's memory, but each
mapped array keeps a file open."""
_MIN_MAPPED_BYTES = 1 << 20
_LOADING = Lock()
"""NumPy parses a file's header with `ast`. In some releases of Python 3.11 and 3.12, that raises
`SystemError` if two threads do it at once."""


def write_version(folder: Path, kind: str, tree: Tree) -> None:
    """Write one version of a saved object into a new folder, and flush every file to the disk.

    `tree` holds the object as nested JSON values and arrays. `kind` is a name such as "model".
    """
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
            # `np.save` is not used, because its error for a full disk gives only a byte count.
            header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
            np.lib.format.write_array_header_1_0(file, header)
            file.write(_bytes_of(array))
    # Flush only after writing all the files, so that they share one file system commit.
    for name in arrays:
        sync_file(folder / name)
    write_json(folder / MANIFEST, manifest)


def format_of(folder: Path) -> int:
    """Return the number of the file format in which the object in this folder was saved.

    Check this before `read_version`, because another format may have other keys and checksums.
    """
    return json.loads((folder / MANIFEST).read_bytes())["format"]


def read_version(folder: Path, keys: Sequence[str] = ()) -> Tree:
    """Read one version of a saved object as nested JSON values and arrays, verifying checksums.

    If `keys` are given, only the part that they lead to is read. The largest arrays are
    memory-mapped.
    """
    manifest = json.loads((folder / MANIFEST).read_bytes())
    require(manifest["checksum"] == _checksum(manifest["contents"]), f"{MANIFEST} was altered")
    text = json.dumps(reduce(getitem, keys, manifest["contents"]))
    sizes = {path: path.stat().st_size for path in sorted(_arrays_named(folder, text))}
    largest = nlargest(MAX_MAPPED, sizes, key=lambda path: sizes[path])
    mapped = [path for path in largest if sizes[path] > _MIN_MAPPED_BYTES]

    def load(path: Path) -> np.ndarray:
        # Map as copy-on-write. The pages are still shared between processes, and a read-only array
        # would make Numba compile each kernel a second time.
        with _LOADING:
            array = np.asarray(np.load(path, "c" if path in mapped else None, allow_pickle=False))
        require(_file_name(array) == path.name, f"{path.name} does not match its checksum")
        return array

    arrays = {path.name: load(path) for path in sizes}

    def open_array(node: dict[str, Any]) -> Any:
        return arrays[node["$array"]] if node.keys() == {"$array"} else node

    return json.loads(text, object_hook=open_array)


def files_of(folder: Path) -> set[Path]:
    """Return the paths of a folder's `manifest.json` and of all the array files that it names."""
    return {folder / MANIFEST, *_arrays_named(folder, (folder / MANIFEST).read_text("utf-8"))}


def _arrays_named(folder: Path, json_text: str) -> set[Path]:
    files = set()

    def collect(node: dict[str, Any]) -> None:
        if node.keys() == {"$array"}:
            files.add(folder / Path(node["$array"]).name)

    json.loads(json_text, object_hook=collect)
    return files


def _file_name(array: np.ndarray) -> str:
    digest = xxhash.xxh3_128(f"{array.dtype.str}{list(array.shape)}".encode())
    digest.update(_bytes_of(array))
    return f"{digest.hexdigest()}.npy"


def _bytes_of(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _checksum(contents: Any) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(contents, separators=(",", ":")).encode())
