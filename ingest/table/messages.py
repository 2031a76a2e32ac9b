"""The parts of messages about a table: its headers, its cells, and the options that cure it."""

import re
from collections.abc import Sequence

from ...core.data.ids import EMAIL
from ...core.errors import InputError
from ...core.messages import counted, some
from ..sources.sheets import Sheet

_EXAMPLES = {
    "items": "item_id,title,category",
    "events": "customer_id,item_id,rating,time",
    "customers": "customer_id,gender,age",
}


def shown_headers(headers: Sequence[str]) -> str:
    return some(map(masked, headers), 30)


def masked(text: str | None) -> str:
    """Text for a message. Where a header is missing, a customer's details stand in its place."""
    return re.sub(rf"{EMAIL}|\b09\d{{8}}\b|\b1[3-9]\d{{9}}\b", "…", (text or "")[:60])


def option(column: str, header: str) -> str:
    """`--map`, as it is typed in any shell."""
    choice = f"{column}={header}"
    return f"--map {choice}" if re.fullmatch(r"[\w=:./-]+", choice) else f'--map "{choice}"'


def check_header(sheet: Sheet, table: str) -> None:
    """Refuse a sheet whose header is missing or too short."""
    if sheet.headerless:
        raise InputError(
            f"{sheet.name} has no header: its first row is data, in "
            f"{counted(len(sheet.headers), 'column')}. Name them in their own order with "
            f"--columns, as in --columns {table}:{_EXAMPLES[table]}. A blank name skips a column."
        )
    if sheet.overflows.sum() * 2 > len(sheet.cells):
        raise InputError(
            f"{sheet.name}: most rows have more cells than the header, which is "
            f"{shown_headers(sheet.headers)}. Give every column a header, "
            "and put quotes around cells that hold the separator."
        )
