"""Read the bytes of a file or of standard input, decompressing gzip and enforcing size limits."""

import gzip
import io
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Protocol, TypeGuard, runtime_checkable

import polars as pl
from isal import igzip, isal_zlib  # Three times as fast as the standard library.

from ...core.errors import InputError
from . import limits
from .downloads import Download, is_address, public_address


@runtime_checkable
class PandasFrame(Protocol):
    """A pandas data frame, described by its members so that pandas need not be installed."""

    @property
    def columns(self) -> Any: ...

    @property
    def index(self) -> Any: ...

    @property
    def iloc(self) -> Any: ...

    def reset_index(self, level: Any) -> Any: ...


FilePath = str | os.PathLike[str]
"""The path of a file, or `-` for standard input."""
Source = FilePath | pl.DataFrame | pl.LazyFrame | PandasFrame
"""An input table: a path, an http(s) address, `-` for standard input, or a data frame of pandas or
Polars."""

_BLOCK = 1 << 23
_MOST_BYTES_KEPT = 1 << 26
_STRUCTURED = re.compile(rb"(?:\xef\xbb\xbf)?\s*[<\[{]|[0-9]{5}[a-z ]")
"""The start of XML, JSON or MARC, which may all be written on one line."""


def is_path(source: Source) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike)


def name_of(path: FilePath) -> str:
    """Return the name by which messages refer to a file."""
    if is_address(path):
        return public_address(path)
    if isinstance(path, Download):
        return str(path)
    return "standard input" if str(path) == "-" else os.fspath(path)


def on_disk(source: Source) -> Source:
    """Download a source that is a URL, and return its file. Return any other source unchanged."""
    return Download(source) if is_address(source) else source


def suffix_of(path: FilePath) -> str:
    """Return a file's extension in lower case, ignoring `.gz`: `.csv` for `Orders.CSV.gz`."""
    return Path(name_of(path).lower().removesuffix(".gz")).suffix


def written_at(source: Source) -> float:
    """Return a file's modification time in Unix seconds, but never a time in the future.

    For a data frame or a pipe, return the current time.
    """
    now = time.time()
    if is_path(source) and Path(source).is_file():
        return min(Path(source).stat().st_mtime, now)
    return now


def read_bytes(path: FilePath, *, table: bool) -> bytes:
    """Return a file's content, decompressed if it is gzip.

    The size is checked first, so that rejecting a huge file takes little memory. With `table`, a
    file with a cell of many megabytes is rejected too.
    """
    name = name_of(path)
    try:
        with _opened(path) as stream:
            breaks = b'\n\r<"\x1d' if _STRUCTURED.match(stream.read(1000)) else b"\n\r"
            stream.seek(0)
            if isinstance(stream, gzip.GzipFile):
                return _decompress(stream, name, breaks if table else b"")
            size = stream.seek(0, os.SEEK_END)
            limits.check_size(name, size)
            if table:
                _check_every_block(stream, size, name, breaks)
            stream.seek(0)
            return stream.read(size)
    except (gzip.BadGzipFile, EOFError, isal_zlib.error) as fault:  # pyright: ignore[reportGeneralTypeIssues]
        raise InputError(f"{name} is a damaged gzip file ({fault}). Copy it again.") from None
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Check the path.") from None
    except OSError as fault:
        raise InputError(f"{name} cannot be read: {fault.strerror}. Name a file.") from None


def _decompress(stream: gzip.GzipFile, name: str, breaks: bytes) -> bytes:
    """Decompress a gzip stream, checking the limits after each block.

    Content larger than `_MOST_BYTES_KEPT` is discarded during the check and then decompressed
    again, so that a file over the limit never fills the memory.
    """
    size, kept = 0, []
    for block in blocks(stream):
        size += len(block)
        limits.check_size(name, size)
        if breaks:
            _check_breaks(block, name, breaks)
        kept = [*kept, block] if size <= _MOST_BYTES_KEPT else []
    if size <= _MOST_BYTES_KEPT:
        return b"".join(kept)
    stream.seek(0)
    return stream.read(size)


def _check_every_block(stream: IO[bytes], size: int, name: str, breaks: bytes) -> None:
    """Reject a file that has an overlong line, reading each block only up to its first newline."""
    for start in range(0, size, _BLOCK):
        stream.seek(start)
        if not stream.readline(_BLOCK).endswith(b"\n"):
            stream.seek(start)
            _check_breaks(stream.read(_BLOCK), name, breaks)


def _check_breaks(block: bytes, name: str, breaks: bytes) -> None:
    """Raise `InputError` if one cell seems to fill a whole 8 MB block of a file.

    `breaks` holds the bytes that can end a cell. A block with none of those bytes is one cell.
    """
    if len(block) == _BLOCK and not any(byte in block for byte in breaks):
        raise limits.long_cell(name)


def blocks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    """Iterate over a stream in blocks of 8 MB."""
    return iter(lambda: stream.read(_BLOCK), b"")


@contextmanager
def _opened(path: FilePath) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """Open a file, a pipe or standard input as a seekable stream that decompresses gzip."""
    if str(path) == "-":
        file = io.BytesIO(sys.stdin.buffer.read())
    elif is_address(path):
        file = io.BytesIO(read_bytes(Download(path), table=False))
    elif Path(path).is_fifo():
        file = io.BytesIO(Path(path).read_bytes())
    else:
        file = Path(path).open("rb")  # noqa: SIM115
    with file:
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        yield igzip.GzipFile(fileobj=file) if packed else file
