"""Build messages about a table, without revealing customers' contact details."""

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
    """Format up to 30 headers for a message, with contact details hidden."""
    return some(map(masked, headers), 30)


def masked(text: str | None) -> str:
    """Shorten text for a message, and hide any e-mail address or mobile number.

    Headers need this too: in a file without a header, the first customer's row is read as the
    header.
    """
    return re.sub(rf"{EMAIL}|\b09\d{{8}}\b|\b1[3-9]\d{{9}}\b", "…", (text or "")[:60])


def option(column: str, header: str) -> str:
    """Return the `--map COLUMN=HEADER` option, quoted if a shell would need quotes."""
    choice = f"{column}={header}"
    return f"--map {choice}" if re.fullmatch(r"[\w=:./-]+", choice) else f'--map "{choice}"'


def check_header(sheet: Sheet, table: str) -> None:
    """Raise `InputError` if a sheet has no header, or if most rows are longer than the header."""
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
