"""Parquet, which is measured first: a few kilobytes of it can stand for gigabytes of text."""

import io
from typing import Any

import polars as pl

from ...core.errors import InputError
from . import limits
from .frames import read_frame
from .grid import Grid

# Field numbers in parquet.thrift.
_ROW_GROUPS, _CHUNKS, _CHUNK_METADATA, _N_VALUES, _UNCOMPRESSED_BYTES = 4, 1, 3, 5, 6
_CELLS_AT_A_TIME = 4_000_000


def read_parquet(data: bytes, name: str) -> Grid:
    try:
        footer = _struct(io.BytesIO(data[-8 - int.from_bytes(data[-8:-4], "little") : -8]))
        chunks = [c[_CHUNK_METADATA] for group in footer[_ROW_GROUPS] for c in group[_CHUNKS]]
        limits.check_size(name, sum(chunk[_UNCOMPRESSED_BYTES] for chunk in chunks))
        n_values = sum(chunk[_N_VALUES] for chunk in chunks)
    except (LookupError, TypeError, RecursionError):
        raise InputError(f"{name} is damaged (its footer is unreadable). Copy it again.") from None
    limits.check_size(name, 2 * n_values)  # As in a CSV file: a character and a separator.
    frame = pl.scan_parquet(data)
    grid = read_frame(frame, name)
    _measure_text(frame, name)
    return grid


def _measure_text(frame: pl.LazyFrame, name: str) -> None:
    """The footer counts a value once however often it repeats, and so does memory, at first."""
    lengths = []
    for place, kind in enumerate(frame.collect_schema().dtypes()):
        cells = pl.nth(place)
        if isinstance(kind, pl.List | pl.Array):
            cells, kind = cells.explode(), kind.inner
        if kind in (pl.String, pl.Categorical, pl.Enum):
            text = cells.str if kind == pl.String else cells.cat
            lengths.append(text.len_bytes().cast(pl.Int64).sum())
    if not lengths:
        return
    size, step = 0, _CELLS_AT_A_TIME // len(lengths)
    for start in range(0, frame.select(pl.len()).collect().item(), step):
        size += frame.slice(start, step).select(pl.sum_horizontal(lengths)).collect().item()
        limits.check_size(name, size)


def _struct(stream: io.BytesIO) -> dict[int, Any]:
    """Thrift's compact protocol, for the sizes that Polars does not show. Fields go by number."""
    fields, number = {}, 0
    while tag := stream.read(1)[0]:
        number = number + (tag >> 4) if tag >> 4 else _varint(stream) >> 1
        is_boolean = tag & 15 < 3
        fields[number] = None if is_boolean else _value(stream, tag & 15)
    return fields


def _value(stream: io.BytesIO, kind: int) -> Any:
    match kind:
        case 1 | 2 | 3:
            return stream.read(1)[0]
        case 4 | 5 | 6:
            return _varint(stream) >> 1  # Zigzag coding, and no size is negative.
        case 7 | 8:
            return stream.read(8 if kind == 7 else _varint(stream) % 2**32)
        case 9 | 10:
            tag = stream.read(1)[0]
            length = _varint(stream) if tag >> 4 == 15 else tag >> 4
            return [_value(stream, tag & 15) for _ in range(length)]
        case 12:
            return _struct(stream)
    raise LookupError(kind)


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number
