"""A path, or standard input, to bytes and then to text."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from ...core.errors import InputError
from . import limits

Source = Any
"""A path, `-` for standard input, or a pandas or Polars frame."""

UNICODE = ("utf-8", "utf-16")
_LEGACY = ("cp950", "gb18030")
_SHORT = 20_000
_BLOCK = 1 << 23
_SAMPLE = 1 << 20


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def name_of(path: Source) -> str:
    return "standard input" if str(path) == "-" else os.fspath(path)


def suffix_of(path: Source) -> str:
    """The extension that tells the format: `.csv` for `Orders.CSV.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def read_bytes(path: Source, *, table: bool) -> bytes:
    """A file's content, unpacked. It is measured first, so that a refusal takes little memory."""
    name = name_of(path)
    try:
        with _opened(path) as stream:
            size = 0
            for block in blocks(stream):
                size += len(block)
                limits.check_size(name, size)
                if table and len(block) == _BLOCK and b"\n" not in block and b"\r" not in block:
                    raise limits.long_cell(name)
            stream.seek(0)
            return stream.read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error) as fault:
        raise InputError(f"{name} is a damaged gzip file ({fault}). Copy it again.") from None
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Check the path.") from None
    except OSError as fault:
        raise InputError(f"{name} cannot be read: {fault.strerror}. Name a file.") from None


def blocks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(lambda: stream.read(_BLOCK), b"")


@contextmanager
def _opened(path: Source) -> Iterator[IO[bytes] | gzip.GzipFile]:
    if str(path) == "-":
        file = io.BytesIO(sys.stdin.buffer.read())
    elif Path(path).is_fifo():
        file = io.BytesIO(Path(path).read_bytes())
    else:
        file = Path(path).open("rb")  # noqa: SIM115
    with file:
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        yield gzip.GzipFile(fileobj=file) if packed else file


def to_utf8(
    data: bytes, name: str, encoding: str | None, usual: Sequence[str] = ()
) -> tuple[bytes, str]:
    """The text in UTF-8 with a line feed after each line, and the encoding that it came in.

    A short file can pass for several encodings, so it is in Unicode or in a `usual` one, if any.
    """
    if not encoding:
        others = () if usual and len(data) < _SHORT else _LEGACY
        # Catalogues are full of what the default threshold takes for noise: codes and symbols.
        match = charset_normalizer.from_bytes(
            _sample(data),
            cp_isolation=[*UNICODE, *usual, *others],
            threshold=10,
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise not_text(name, "UTF-8, UTF-16, CP950 (Big5) or GB18030")
        encoding = match.encoding
    try:
        if encoding != "utf_8":
            data = data.decode(encoding).encode()
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try cp950 or gb18030.") from None
    except UnicodeError:
        raise not_text(name, encoding) from None
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(b"\xef\xbb\xbf"), encoding.replace("_", "-")


def not_text(name: str, encoding: str = "UTF-8") -> InputError:
    return InputError(
        f"{name} is not in {encoding} throughout. "
        "Name its encoding with --encoding, or save it again as UTF-8."
    )


def _sample(data: bytes) -> bytes:
    """Whole lines from the first stretch that is not plain ASCII, and so tells the encoding."""
    if len(data) <= _SAMPLE or data.startswith(b"\xfe\xff"):
        return data
    starts = range(0, len(data), _SAMPLE // 2)
    start = (
        0 if data.isascii() else next(n for n in starts if not data[n : n + _SAMPLE // 2].isascii())
    )
    stop = data.find(b"\n", start + _SAMPLE)
    return data[start : stop if stop > 0 else None]
