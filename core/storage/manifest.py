"""One version of an artifact on disk: `manifest.json`, and a `.npy` file for each array."""

import json
import os
from collections.abc import Sequence
from functools import lru_cache, reduce
from heapq import nlargest
from io import BytesIO
from math import prod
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
    paths = {name: folder / name for name in sorted(_arrays_named(text))}
    sizes = {name: path.stat().st_size for name, path in paths.items()}
    largest = nlargest(MAX_MAPPED, sizes, key=lambda name: sizes[name])

    def load(name: str) -> np.ndarray:
        if sizes[name] <= _MIN_MAPPED_BYTES:
            array = _load_small(paths[name])
        else:
            # Map as copy-on-write. The pages are still shared between processes, and a read-only
            # array would make Numba compile each kernel a second time.
            mode = "c" if name in largest else None
            with _LOADING:
                array = np.asarray(np.load(paths[name], mode, allow_pickle=False))
        require(_file_name(array) == name, f"{name} does not match its checksum")
        return array

    arrays = {name: load(name) for name in paths}

    def open_array(node: dict[str, Any]) -> Any:
        return arrays[node["$array"]] if node.keys() == {"$array"} else node

    return json.loads(text, object_hook=open_array)


def files_of(folder: Path) -> set[Path]:
    """Return the paths of a folder's `manifest.json` and of all the array files that it names."""
    names = _arrays_named((folder / MANIFEST).read_text("utf-8"))
    return {folder / name for name in (MANIFEST, *names)}


def _arrays_named(json_text: str) -> set[str]:
    """Return the names of the array files in a JSON text, without any folder in front of a name."""
    names = set()

    def collect(node: dict[str, Any]) -> None:
        if node.keys() == {"$array"}:
            names.add(os.path.basename(node["$array"]))  # noqa: PTH119 (`Path` is much slower)

    json.loads(json_text, object_hook=collect)
    return names


def _load_small(path: Path) -> np.ndarray:
    """Read a small `.npy` file. A model has hundreds, and `np.load` is slow to start on each."""
    data = path.read_bytes()
    header_size = 10 + int.from_bytes(data[8:10], "little")
    shape, is_fortran, dtype = _parse_header(data[:header_size])
    cells = np.frombuffer(data, dtype, prod(shape), header_size)
    return cells.reshape(shape, order="F" if is_fortran else "C").copy("K")


@lru_cache(maxsize=1024)
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Return the shape, whether the order is Fortran's, and the type, from a `.npy` header."""
    file = BytesIO(header)
    require(np.lib.format.read_magic(file) == (1, 0), "an array file has an unknown format")
    with _LOADING:
        return np.lib.format.read_array_header_1_0(file)


def _file_name(array: np.ndarray) -> str:
    digest = xxhash.xxh3_128(f"{array.dtype.str}{list(array.shape)}".encode())
    digest.update(_bytes_of(array))
    return f"{digest.hexdigest()}.npy"


def _bytes_of(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _checksum(contents: Any) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(contents, separators=(",", ":")).encode())
