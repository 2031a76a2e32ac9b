"""Reduce all the lines that were read to the events that count."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ...core.arrays import NO_TIME
from ...core.data.events import Kind
from ...core.data.shop_clock import ShopClock
from ...core.data.time import trusted_range
from ...core.messages import counted, some
from ..cells.categorical import unless
from ..migration import dropped_before_migration
from ..settings import IngestSettings
from ..table.report import IngestReport
from .buyers import named_guests
from .deduplication import (
    judged,
    line_keys,
    with_shoppers_of_orders,
    without_cancelled,
)
from .lines import LINE, LIVE, LOAN, NEW, ORDERED, RETURN, LineOrigin, Lines, is_among
from .live_matching import merged_lines, with_live_customers
from .order_numbers import distinct_orders
from .reopened_orders import with_reopened_ids
from .variants import matched_variants

_TRUSTED_TIME = pl.when(~pl.col("stray")).then("time")


def identified(lines: Lines, settings: IngestSettings, report: IngestReport) -> Lines:
    """Correct the customer and order ids of event rows before deduplication. No row is dropped.

    Accounts that many people share lose their customer id, and order numbers that were reused get
    distinct ids. A new column `stray` marks the dates that are far from all other dates.
    """
    guests = named_guests(lines["customer"].values, settings)
    lines = lines.with_named(customer=lines["customer"].map(lambda ids: unless(ids, guests)))
    lines = lines.with_frame(lines.frame.with_columns(stray=_strays(lines.frame)))
    dated = lines.with_frame(lines.frame.with_columns(_TRUSTED_TIME))
    return lines.with_named(order=distinct_orders(dated, report))


class CurrentLines(NamedTuple):
    """A shop's event rows after deduplication, with the rows that later steps need."""

    lines: Lines
    """The lines that count: not superseded, repeated or cancelled."""
    live_places: pl.Series
    """For each of `lines`, the position among the live events of the event that it is or replaces.
    It is null for a line that only a file has."""
    to_store: pl.DataFrame
    """The `index`, `variant`, `reach` and `received` of the rows that a later update needs."""
    unmerged: Lines
    """The exported lines, cancelled sales included, followed by all the live events. Here
    `received` is on the shop's clock."""


def current_lines(lines: Lines, settings: IngestSettings, report: IngestReport) -> CurrentLines:
    """Deduplicate the event rows of all a shop's files, and drop the cancelled sales.

    `lines` may end with live events, which the running service received. They are deduplicated too,
    but are never among the rows to store, because the service's event log already holds them.
    """
    lines = identified(lines, settings, report)
    kind, statements = pl.col("kind"), lines.frame["statement"]
    n_live = lines.frame.select(LIVE.sum()).item()
    reach = _TRUSTED_TIME.max()
    if statements.min() != statements.max():
        reach = reach.over("statement")
    lines = lines.with_frame(
        lines.frame.with_columns(
            kind.replace(LOAN, Kind.PURCHASE.value),
            pl.col("reach").fill_null(reach.fill_null(NO_TIME)),
            loan=kind == LOAN,
        )
    )
    live = lines.frame.tail(n_live)
    stated = _judged(lines.with_frame(lines.frame.head(len(statements) - n_live)), report)
    to_store = stated.select("index", "variant", "reach", "received").filter(stated["needed"])
    frame = report.drop(stated, ~pl.col("counts"), "also in another export")
    cancelled = _undone_sales(stated)
    frame = without_cancelled(frame, report)
    exported = pl.concat([frame, cancelled]).select(live.columns)
    # A live return is likeliest to be of a live sale, if a file has that order number too.
    live = with_shoppers_of_orders(live).with_row_index("place")
    unmerged = pl.concat([exported, live], how="diagonal")
    unmerged = unmerged.with_columns(_on_shop_clock(unmerged["received"], settings))
    if n_live:
        unmerged = with_live_customers(with_reopened_ids(lines.with_frame(unmerged)))
    unmerged = with_shoppers_of_orders(unmerged)
    if n_live:
        frame = merged_lines(lines.with_frame(unmerged), zone_known=settings.utc_offset is not None)
    else:
        frame = unmerged.head(len(frame))
    frame = _without_returned_loans(frame, report)
    _note_strays(frame, report)
    frame = frame.with_columns(_TRUSTED_TIME, kind=pl.when("loan").then(LOAN).otherwise(kind))
    return CurrentLines(
        lines=lines.with_frame(frame.select(LINE.names()).cast(LINE)),
        live_places=frame["place"],
        to_store=to_store,
        unmerged=lines.with_frame(unmerged),
    )


def _on_shop_clock(utc: pl.Series, settings: IngestSettings) -> pl.Series:
    if utc.null_count() == len(utc):
        return utc
    places = utc.is_not_null().arg_true()
    times = utc.drop_nulls().to_numpy()
    local = times + ShopClock(settings.utc_offset).offsets(times)
    return utc.clone().scatter(places, pl.Series(local).cast(utc.dtype))


def _undone_sales(stated: pl.DataFrame) -> pl.DataFrame:
    """Return the files' cancelled sales, so that a live event of the same sale is dropped too.

    If a later file gives an order line another item id, the line with the old id counts as
    cancelled.
    """
    is_sale = (pl.col("kind") == Kind.PURCHASE.value) & ~RETURN
    is_undone = pl.col("counts") & pl.col("cancelled")
    if not stated["counts"].all():
        is_undone |= ORDERED & ~is_among(pl.struct("order", "item").hash(), pl.col("counts"))
    return stated.filter(is_sale & is_undone).with_columns(cancelled=True)


def _judged(lines: Lines, report: IngestReport) -> pl.DataFrame:
    frame = lines.frame.with_row_index()
    if frame["statement"].min() == frame["statement"].max():
        return frame.with_columns(counts=True, needed=True)
    frame = frame.with_columns(matched_variants(lines))
    frame = frame.with_columns(line_keys(frame))
    if frame["statement"].min() == LineOrigin.MIGRATED:
        frame = report.drop(frame, dropped_before_migration(frame), "dropped before the upgrade")
    return judged(frame)


def _strays(lines: pl.DataFrame) -> pl.Series:
    """Return whether each event's time is an outlier, far outside the range of the other times.

    A live event that arrived as it happened is never an outlier, even if it
    comes long after the last exported file.
    """
    stamped = lines["statement"] == LineOrigin.STAMPED.value
    times = lines["time"].filter(~stamped) if stamped.any() else lines["time"]
    first, last = trusted_range(times.drop_nulls().to_numpy())
    return ~(lines["time"].is_between(first, last).fill_null(value=True) | stamped)


def _note_strays(lines: pl.DataFrame, report: IngestReport) -> None:
    strays = lines.filter(pl.col("stray") & NEW & (pl.col("row") > 0)).sort("file", "row")
    for (file,), rows in strays.group_by("file", maintain_order=True):
        report.notes.append(
            f"{report.files[file].name}: {counted(len(rows), 'date')} far outside the rest, such "
            f"as {np.datetime64(rows['time'][0], 's').astype('datetime64[D]')} "
            f"(rows {some(rows['row'])}). They count as blank."
        )


def _without_returned_loans(lines: pl.DataFrame, report: IngestReport) -> pl.DataFrame:
    """Drop the returns of borrowed items, since returning a loan does not show dislike.

    A return is kept if the same shopper bought the item.
    """
    if not lines["loan"].any():
        return lines
    bought = (pl.col("kind") == Kind.PURCHASE) & ~pl.col("loan") & ~RETURN
    owner = pl.col("customer"), pl.when(pl.col("customer").is_null()).then("order")
    return report.drop(lines, RETURN & ~bought.any().over("item", *owner), "return of a loan")
