"""Read a table from HTML. Many shop systems export HTML under an Excel file name."""

import polars as pl
from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...core.errors import InputError
from . import limits
from .grid import HEAD_ROWS, Grid, Heading, find_header


def read_web_page(text: str, name: str, heading: Heading) -> Grid:
    """Read the HTML table whose header has the most known column names."""
    page = LexborHTMLParser(text)
    for line_break in page.css("br"):
        line_break.replace_with("\n")
    # Skip a table that contains other tables. A node's `css` result includes the node itself.
    tables = (_rows(table, name) for table in page.css("table") if len(table.css("table")) < 2)
    found = [rows for rows in tables if any(rows)]
    if not found:
        raise InputError(
            f"{name} is a web page with no table in it. Export it again, "
            "or open it in a spreadsheet and save it as CSV or xlsx."
        )
    rows = max(found, key=lambda rows: (find_header(rows[:HEAD_ROWS], heading.known)[0], len(rows)))
    width = max(map(len, rows))
    limits.check_extent(name, len(rows), width)
    columns = {str(n): [row[n] if n < len(row) else "" for row in rows] for n in range(width)}
    return Grid.of_cells(pl.DataFrame(columns).select(pl.all().replace("", None)), heading)


def _rows(table: LexborNode, name: str) -> list[list[str]]:
    """Return the text of an HTML table's cells, row by row.

    A cell that spans rows is repeated in each row. A cell that spans columns fills the first column
    and leaves the other columns blank.
    """
    lines = table.css("tr")
    rows: list[dict[int, str]] = [{} for _ in lines]
    for number, line in enumerate(lines):
        place = 0
        for cell in (child for child in line.iter() if child.tag in ("td", "th")):
            while place in rows[number]:
                place += 1
            text, width = cell.text().strip(), _span(cell, "colspan")
            limits.check_columns(name, place + width)
            for row in rows[number : number + _span(cell, "rowspan")]:
                row |= dict.fromkeys(range(place, place + width), "") | {place: text}
    return [[row.get(n, "") for n in range(max(row, default=-1) + 1)] for row in rows]


def _span(cell: LexborNode, attribute: str) -> int:
    """Return a cell's `colspan` or `rowspan`, or 1 if the attribute is missing or invalid."""
    span = cell.attributes.get(attribute) or ""
    return max(1, int(span[:9])) if span.isdecimal() else 1
