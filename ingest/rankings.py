"""Read recommendation lists from a table that has one row for each shopper and item."""

from dataclasses import replace

import polars as pl

from ..core.data.dataset import Catalogue
from ..core.errors import InputError
from ..core.messages import some
from .catalogue.id_resolution import Products
from .cells.numbers import read_numbers
from .conversion import catalogue_frame
from .schema.mapping import find_headers
from .settings import DEFAULTS, IngestSettings
from .sources.files import Source
from .table.reader import MappedTable, Reader

_ORDERING_HEADERS = {
    "rank": ("rank", "position", "排名", "名次"),
    "score": ("score", "prediction", "分數", "得分"),
}


def read_rankings(
    source: Source,
    catalogue: Catalogue,
    settings: IngestSettings = DEFAULTS,
    may_be_empty: bool = False,
) -> dict[str, list[str]]:
    """Read a table of recommendations, and return each shopper's item ids, best first.

    The result is a dict by customer id, or by session id if the table has no customer column. Items
    are ordered by the rank column if there is one. Without ranks, the highest score comes first.
    With neither column, the rows keep their order. A table with no rows raises `InputError`, unless
    `may_be_empty` is true.
    """
    table = Reader(settings).open(
        source, "events", [*_ORDERING_HEADERS["rank"], *_ORDERING_HEADERS["score"]]
    )
    if may_be_empty and not len(table.rows):
        return {}
    who = "session_id" if "session_id" in table and "customer_id" not in table else "customer_id"
    table.require(who, "item_id")
    table.require("item_id")
    table.require_rows()
    # Remove the apostrophe that `export` adds so that a spreadsheet does not treat an id such as
    # +886912 as a formula.
    unguarded = pl.all().str.replace(r"^'([=+@＝＋－＠-])", "$1")
    table = replace(table, cells=table.cells.select(unguarded))
    match = Products(catalogue_frame(catalogue)).match(table.ids("item_id"))[0]
    rows = pl.DataFrame(
        {
            "who": next(iter(table.ids(who).values())).cells,
            "item": match.ids.cells,
            "place": _sort_keys(table),
        }
    )
    if table.rounded_rows:
        # The latest note names the file and describes the rounded ids.
        raise InputError(table.reader.report.notes[-1])
    rows = rows.drop_nulls(["who", "item"]).sort("place", "item")
    return dict(rows.group_by("who", maintain_order=True).agg("item").iter_rows())


def _sort_keys(table: MappedTable) -> pl.Series:
    """Return a number for each row that sorts the best recommendation first."""
    for column, names in _ORDERING_HEADERS.items():
        headers = find_headers(table.file_report.headers, names)
        if not headers or not table.cells[headers[0]].count():
            continue
        numbers = read_numbers(table.cells[headers[0]]).fill_nan(None)
        if numbers.has_nulls():
            rows = some(table.rows["row"].filter(numbers.is_null()))
            raise table.refusal(
                f"{headers[0]} is not a number in rows {rows}, so those items have no place in "
                "their lists. Mend those rows, or remove them."
            )
        return numbers if column == "rank" else -numbers
    return table.rows["row"]
