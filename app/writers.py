"""Write rows as CSV, JSON or Parquet.

Text from the shop's data is escaped, so that it cannot act as a spreadsheet formula or a terminal
escape sequence.
"""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from ..core.errors import InputError
from ..core.storage.atomic import replacing

Row = Mapping[str, Any]

FORMATS = ("csv", "json", "jsonl", "parquet")
ROWS_PER_GROUP = 50_000
"""The number of rows in each row group of a Parquet file."""
_CSV_ROWS_AT_A_TIME = 1_000

# Control characters and text-direction overrides, with which a title could corrupt a terminal.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def json_text(value: Any, indent: int | None = None) -> str:
    """Return a value as JSON, with Chinese left readable and control characters escaped."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def write_csv(rows: Iterable[Row], columns: Sequence[str], file: TextIO) -> None:
    """Write a header and the rows as CSV that is safe to open in a spreadsheet."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    rows = iter(rows)
    while batch := list(islice(rows, _CSV_ROWS_AT_A_TIME)):
        cells = (_column_for_spreadsheet([row[column] for row in batch]) for column in columns)
        writer.writerows(zip(*cells, strict=True))


def _column_for_spreadsheet(values: list[Any]) -> Iterable[Any]:
    """Format a column's values as CSV cells. For speed, a column of numbers is left as it is."""
    is_numeric = {*map(type, values)} <= {int, float, Decimal}
    return values if is_numeric else map(_for_spreadsheet, values)


def _for_spreadsheet(value: Any) -> Any:
    """Format a value as a CSV cell. Text that looks like a formula gets a leading apostrophe."""
    if isinstance(value, str):
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    if isinstance(value, list | tuple):
        return _for_spreadsheet("|".join(map(str, value)))
    return str(value).lower() if isinstance(value, bool) else value


def printable(text: str) -> str:
    """Replace each control character in the text, except newline, with a space."""
    return _CONTROLS.sub(" ", text)


def write_file(rows: Iterator[Row], columns: Mapping[str, type], format: str, path: Path) -> None:
    """Write the rows to `path` in the given format.

    The write is atomic, so no reader sees a partial file.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Name one, such as lists.{format}.")
    try:
        with replacing(path) as draft:
            if format == "parquet":
                _write_parquet(rows, columns, draft)
            else:
                # Without its byte-order mark, Excel reads Chinese text in another encoding.
                encoding = "utf-8-sig" if format == "csv" else "utf-8"
                with draft.open("w", encoding=encoding, newline="") as file:
                    write_text(rows, [*columns], format, file)
    except OSError as fault:
        raise InputError(
            f"{path} could not be written: {fault.strerror or fault}. Mend that, or name another."
        ) from fault


def write_text(rows: Iterator[Row], columns: Sequence[str], format: str, file: TextIO) -> None:
    """Write the rows to an open text stream as `csv`, `jsonl` or `json`."""
    lines = map(json_text, rows)
    if format == "csv":
        write_csv(rows, columns, file)
    elif format == "jsonl":
        file.writelines(f"{line}\n" for line in lines)
    else:
        file.write("[")
        file.writelines(f"{',' if number else ''}\n{line}" for number, line in enumerate(lines))
        file.write("\n]\n")


def is_empty_json(path: Path) -> bool:
    """Return whether a file is a JSON or JSON Lines export with no rows.

    Such a file has no column names, unlike an empty CSV export, so it cannot be read as a table.
    """
    empty_sizes = {".json": len("[\r\n]\r\n"), ".jsonl": 0, ".ndjson": 0}
    suffix = path.suffix.lower()
    return suffix in empty_sizes and path.is_file() and path.stat().st_size <= empty_sizes[suffix]


def _write_parquet(rows: Iterator[Row], columns: Mapping[str, type], path: Path) -> None:
    """Write the rows as Parquet, holding only one group of rows in memory at a time.

    Polars cannot append to a file, so each group goes to a temporary file, and the files are then
    joined.
    """
    import polars as pl

    kinds = {int: pl.Int32, float: pl.Float64, bool: pl.Boolean, str: pl.String}
    groups: list[Path] = []
    with TemporaryDirectory(dir=path.parent, prefix=path.name) as scratch:
        # Write at least one group, so that a file without rows still has its columns.
        while (group := list(islice(rows, ROWS_PER_GROUP))) or not groups:
            groups.append(Path(scratch, f"{len(groups)}.parquet"))
            cells = (
                pl.Series(name, [row[name] for row in group], kinds[kind], strict=False)
                for name, kind in columns.items()
            )
            pl.DataFrame([*cells]).write_parquet(groups[-1], compression="lz4")
        pl.scan_parquet(groups, glob=False).sink_parquet(path, row_group_size=ROWS_PER_GROUP)
