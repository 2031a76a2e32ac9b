"""Find the column of the events' dates by its values, when no header identifies it."""

from collections.abc import Iterator, Sequence

import polars as pl

from ..cells.categorical import stripped
from ..schema.header_parts import find_by_parts, mentions
from ..table.messages import option
from ..table.reader import MappedTable
from .evidence import describes, remember, remembered, use

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MM, _DD = "(?:0?[1-9]|1[0-2])", "(?:0?[1-9]|[12][0-9]|3[01])"
_YEAR = "(?:19|20|1)?[0-9]{2}"
_WRITTEN = (
    rf"(?i)^\W*(?:[a-z]+,? |[中華华民國国西元]+ ?)?(?:{_YEAR} ?[-/.年] ?{_MM} ?[-/.月] ?{_DD}"
    rf"|{_DD}[-/.]{_DD}[-/.]{_YEAR}|{_DD}(?:st|nd|rd|th)?[- /]?{_MONTH}[-, /]*{_YEAR}"
    rf"|{_MONTH}\.? {_DD}(?:st|nd|rd|th)?,? .*{_YEAR})(?:$|[ T日號号,(])"
)
_MMDD = "(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])"
_EPOCH = r"(?:9[5-9]|1[0-9]{2}|2[01][0-9])[0-9]{7}(?:[0-9]{3}){0,3}"
_DIGITS = rf"^(?:(?:19|20)[0-9]{{2}}{_MMDD}(?: ?[0-9:]{{4,8}})?|{_EPOCH})(?:\.[0-9]+)?$"
_SHORT_DIGITS = rf"^(?:(?:1[0-9]|[89])[0-9]{_MMDD}|[34][0-9]{{4}}(?:\.[0-9]+)?|[89][0-9]{{8}})$"
"""Republic of China dates, Excel serial numbers and early Unix times. These count as dates only if
the header suggests a date."""
_SERIAL_TIME = r"^4[0-9]{4}\.[0-9]{4,}$"
"""An Excel serial number with a time of day, which counts as a date under any neutral header."""
_PLAINLY = 0.9


def is_date(header: str, cells: pl.Series) -> pl.Series:
    """Return whether each cell looks like a date.

    Plain digits such as 20240131 do not count if `header` suggests another meaning, such as an id
    or an amount.
    """
    spellings = [_WRITTEN]
    if mentions(header, "headers.times"):
        spellings += [_DIGITS, _SHORT_DIGITS]
    elif not any(
        mentions(header, f"headers.{name}") for name in ("identifiers", "bystanders", "measures")
    ):
        spellings += [_DIGITS, *[_SHORT_DIGITS] * cells.str.contains(_SERIAL_TIME).any()]
    return cells.str.strip_chars().str.contains("|".join(f"(?:{one})" for one in spellings))


def find_time(table: MappedTable, unread: Sequence[str]) -> Iterator[str]:
    """Find which of the `unread` headers holds the events' dates, and read it as the time column.

    If several columns could hold them, yield an error message that asks the user to choose.
    """
    dated = [h for h in unread if not mentions(h, "headers.not_of_events") and _dated(table, h)]
    named = find_by_parts(dated, "events", "time")
    found = [h for h in dated if remembered(table, h) == "time"] or named
    found = found or [header for header in dated if _is_of_events(table, header)]
    if len(found) > 1:
        choices = " or ".join(option("time", header) for header in found)
        yield (
            f"{' and '.join(found)} hold dates. Say which tells when each event happened, "
            f"with {choices}. If none does, add --map time=."
        )
    elif named == found != []:
        table.file_report.columns["time"] = [*found, *table.headers("time")]
    elif found:
        use(table, found[0], "time", "dates")


def _dated(table: MappedTable, header: str) -> bool:
    cells = table.cells[header].drop_nulls()
    others = cells.filter(~is_date(header, cells))
    n_dates = len(cells) - len(others)
    return n_dates > 0 and n_dates >= _PLAINLY * (n_dates + stripped(others).count())


def _is_of_events(table: MappedTable, header: str) -> bool:
    """Return whether a date column dates the events, and not their customers or items."""
    cells = table.cells[header].drop_nulls()
    if remembered(table, header) == "" or 2 * len(cells) < len(table.rows):
        return False
    long_ago = cells.str.contains(r"^19[0-9]{2}(?:[^0-9]|[0-9]{4}$)|[^0-9]19[0-9]{2}$")
    least = 0 if 2 * long_ago.sum() > len(cells) else 2 if cells.n_unique() > 1 else len(cells)
    for owner, noun in (("customer_id", "customer"), ("item_id", "item")):
        if owner in table and describes(table, header, owner, least):
            remember(table, header, "")
            table.note(
                f"{header} has one date for each {noun}, so it was not read. "
                f"If it does tell when each event happened, add {option('time', header)}."
            )
            return False
    return True
