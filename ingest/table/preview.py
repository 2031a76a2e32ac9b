"""The sample of parsed rows that `tuijian check` shows, without customer or session ids."""

from typing import Any, Literal

import numpy as np
import polars as pl

from ...core.data.events import Kind
from ..events.lines import LOAN, RETURN, Lines
from ..events.titles import is_harmless_id
from .report import SAMPLE, IngestReport

_KIND_NAMES = {int(kind): kind.name.lower() for kind in Kind} | {LOAN: "loan", -1: "return"}
_ITEM_FIELDS = ("title", "author", "category", "price", "published", "available")


def add_preview(report: IngestReport, read: Lines, kept: Lines, items: pl.DataFrame) -> None:
    """Add to `report` a count of each kind of event, and the first few events and items.

    `kept` holds the event lines that remain after cleaning. `read` holds the lines before cleaning,
    where loans can still be told from purchases.
    """
    frame, place = kept.frame, ["file", "row"]
    kind = pl.when(RETURN).then(pl.lit(-1, pl.Int8)).otherwise("kind")
    if (read.frame["kind"] == LOAN).any():
        loans = read.frame.filter(pl.col("kind") == LOAN, pl.col("row") > 0)
        frame = frame.update(loans.select(*place, "kind"), on=place)
    kinds = frame.select(kind.filter(pl.col("file") >= 0).alias("kind")).to_series()
    counts = {name: int((kinds == code).sum()) for code, name in _KIND_NAMES.items()}
    # Loan returns and renewals were dropped because they change nothing. Count them anyway, to show
    # that they were recognised.
    dropped = report.totals("events")["dropped"]
    counts["return"] += dropped.get("return of a loan", 0)
    counts["renewal"] = dropped.get("renewal of a loan", 0)
    report.figures["kinds"] = {name: count for name, count in counts.items() if count}
    first = frame[(frame["row"] > 0).arg_true().head(SAMPLE)].with_columns(kind=kind)
    report.first_rows = {"events": _event_rows(kept.with_frame(first)), "items": _item_rows(items)}


def _event_rows(lines: Lines) -> list[dict[str, Any]]:
    """Format events as sample rows for the import report, hiding ids that could be personal."""
    ids = lines["item"].cells
    rows = lines.frame.select(
        "row",
        event=pl.col("kind").replace_strict(_KIND_NAMES, return_dtype=pl.String),
        item_id=ids.set(~is_harmless_id(ids), "…"),
        time=pl.col("time"),
        quantity=pl.col("quantity").cast(pl.Float64).round(3),
        stars=(pl.col("rating").cast(pl.Float64) * 5).round(2),
        by=pl.when(pl.col("customer").is_null())
        .then(pl.lit("guest"))
        .otherwise(pl.lit("customer")),
    )
    return [row | {"time": _iso_time(row["time"], "s")} for row in rows.to_dicts()]


def _item_rows(items: pl.DataFrame) -> list[dict[str, Any]]:
    """Format the first few catalogue items for the preview."""
    fields = [name for name in _ITEM_FIELDS if name in items]
    rows = items.filter(pl.col("listed")).head(SAMPLE).select("item_id", *fields).to_dicts()
    return [row | {"published": _iso_time(row["published"], "D")} for row in rows]


def _iso_time(seconds: int | None, unit: Literal["s", "D"]) -> str | None:
    """Format Unix seconds as ISO text, to the second (`s`) or to the day (`D`)."""
    return None if seconds is None else np.datetime_as_string(np.datetime64(seconds, "s"), unit)
