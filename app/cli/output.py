"""Print results to standard output, and notes and progress to standard error.

Text from users' files is printed literally, and is never interpreted as markup or terminal codes.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from decimal import Decimal
from enum import StrEnum
from typing import Any

from ...core.runtime.progress import Advance, watching
from ..writers import Row, json_text, printable, write_csv


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


def note(message: str) -> None:
    """Print a message that is not part of the result to standard error."""
    print(printable(message), file=sys.stderr)


def say(message: str = "") -> None:
    """Print a line of the result."""
    print(printable(message))


def print_rows(rows: Iterable[Row], columns: Sequence[str], format: Format = Format.TABLE) -> None:
    """Print the given columns of the rows as a table, JSON or CSV.

    A list in a cell is joined into one text, except in JSON.
    """
    if format is Format.JSON:
        print_json([{column: row[column] for column in columns} for row in rows])
    elif format is Format.CSV:
        write_csv(rows, columns, sys.stdout)
    else:
        _print_table(list(rows), columns)


def print_json(value: Any) -> None:
    print(json_text(value, indent=2))


def _for_people(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return "" if value is None else printable(str(value))


def _print_table(rows: Sequence[Row], columns: Sequence[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        numeric = bool(rows) and type(rows[0][column]) in (int, float, Decimal)
        table.add_column(Text(column), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_for_people(row[column])) for column in columns))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def progress_bars() -> AbstractContextManager[None]:
    """Return a context that shows each step as a progress bar, or as one line in a log."""
    return watching(_bar if sys.stderr.isatty() else _line)


_open_steps: list[str] = []


@contextmanager
def _line(name: str, total: int | None) -> Iterator[Advance]:
    if not _open_steps:
        note(f"{name}…")
    _open_steps.append(name)
    try:
        yield lambda _: None
    finally:
        _open_steps.pop()


@contextmanager
def _bar(name: str, total: int | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def add(name: str, total: int | None) -> Iterator[Advance]:
        task = bars.add_task(name, total=total)
        yield lambda done: bars.advance(task, done)
        bars.remove_task(task)

    with bars, watching(add), add(name, total) as advance:
        yield advance
