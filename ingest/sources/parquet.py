"""Read Parquet files.

The size is checked first, because a few kilobytes of Parquet can expand to gigabytes of text.
"""

import io
from typing import Any

import polars as pl

from ...core.errors import InputError
from . import limits
from .frames import read_frame
from .grid import Grid

# Field numbers in parquet.thrift.
_ROW_GROUPS = 4
_CHUNKS = 1
_CHUNK_METADATA = 3
_N_VALUES = 5
_UNCOMPRESSED_BYTES = 6
_CELLS_AT_A_TIME = 4_000_000


def read_parquet(data: bytes, name: str) -> Grid:
    """Read Parquet bytes as columns of text, after checking that they are within the size limit."""
    try:
        # The file ends with the footer, the footer's length in four bytes, and "PAR1".
        footer_length = int.from_bytes(data[-8:-4], "little")
        footer = _read_struct(io.BytesIO(data[-8 - footer_length : -8]))
        chunks = [c[_CHUNK_METADATA] for group in footer[_ROW_GROUPS] for c in group[_CHUNKS]]
        limits.check_size(name, sum(chunk[_UNCOMPRESSED_BYTES] for chunk in chunks))
        n_values = sum(chunk[_N_VALUES] for chunk in chunks)
    except (LookupError, TypeError, RecursionError):
        raise InputError(f"{name} is damaged (its footer is unreadable). Copy it again.") from None
    # Count two bytes for each value, as a character and a separator would take in a CSV file.
    limits.check_size(name, 2 * n_values)
    frame = pl.scan_parquet(data)
    grid = read_frame(frame, name)
    _check_text_size(frame, name)
    return grid


def _check_text_size(frame: pl.LazyFrame, name: str) -> None:
    """Add up the length of all text cells, and raise `InputError` if the total is over the limit.

    The sizes in the Parquet footer are not enough, because they count a repeated value only once.
    """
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


def _read_struct(stream: io.BytesIO) -> dict[int, Any]:
    """Decode a struct in Thrift's compact protocol, and return its fields by field number.

    The Parquet footer is such a struct, and holds sizes that Polars does not expose.
    """
    fields = {}
    number = 0
    while tag := stream.read(1)[0]:
        step, kind = divmod(tag, 16)
        number = number + step if step else _read_varint(stream) >> 1
        is_boolean = kind < 3
        fields[number] = None if is_boolean else _read_value(stream, kind)
    return fields


def _read_value(stream: io.BytesIO, kind: int) -> Any:
    """Decode one value in Thrift's compact protocol. `kind` is Thrift's number for its type."""
    match kind:
        case 1 | 2 | 3:  # boolean or byte
            return stream.read(1)[0]
        case 4 | 5 | 6:  # integer; the shift undoes zigzag coding, since no size is negative
            return _read_varint(stream) >> 1
        case 7:  # double
            return stream.read(8)
        case 8:  # string
            return stream.read(_read_varint(stream) % 2**32)
        case 9 | 10:  # list or set
            length, element_kind = divmod(stream.read(1)[0], 16)
            if length == 15:
                length = _read_varint(stream)
            return [_read_value(stream, element_kind) for _ in range(length)]
        case 12:
            return _read_struct(stream)
    raise LookupError(kind)


def _read_varint(stream: io.BytesIO) -> int:
    """Decode an unsigned integer that is stored seven bits per byte, lowest bits first."""
    number = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number
