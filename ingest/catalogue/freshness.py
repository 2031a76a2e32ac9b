"""Decide when a catalogue file's facts were true, to compare them with live changes.

A file's facts are dated by its modification time. But a copy gets a new time, and an old copy must
not bring back what has since sold out. So a file that was read before keeps the time that it had
then, and a repeated count of stock is dated a day earlier.
"""

from pathlib import Path
from typing import TypeGuard

import polars as pl
import xxhash

from ...core.arrays import DAY
from ...core.data.live_state import STOCK_FACTS
from ..sources.files import FilePath, Source, is_path, written_at
from .facts import STATED, stamped

FILES_REMEMBERED = 100


def stated_at(source: Source, file_times: dict[str, float]) -> float:
    """Return the time at which a catalogue file was up to date, normally its modification time.

    The time is remembered in `file_times` under the file's checksum, so a later copy of the file
    gets the same time.
    """
    if not _is_file(source):
        return written_at(source)
    checksum = xxhash.xxh3_128()
    with Path(source).open("rb") as file:
        while block := file.read(1 << 20):
            checksum.update(block)
    seconds = file_times.setdefault(checksum.hexdigest(), written_at(source))
    for oldest in [*file_times][:-FILES_REMEMBERED]:
        del file_times[oldest]
    return seconds


def stamped_facts(
    facts: pl.DataFrame, earlier: pl.DataFrame, source: Source, seconds: float
) -> pl.DataFrame:
    """Add columns that say when each value in a catalogue file's product rows was true.

    `facts` holds the rows of the file `source`, which is dated `seconds`. The times are corrected
    by comparing with `earlier`, the rows stored from earlier files.
    """
    stamps = {name: f"{STATED}{name}" for name in facts.columns}
    return _corrected(stamped(facts, seconds), earlier, source, ["item_id"], stamps)


def stamped_variants(
    variants: pl.DataFrame, earlier: pl.DataFrame, source: Source, seconds: float
) -> pl.DataFrame:
    """Add columns that say when each product variant's `in_stock` and `on_sale` values were true.

    `variants` holds the rows of the file `source`, which is dated `seconds`. The times are
    corrected by comparing with `earlier`, the rows stored from earlier files.
    """
    stamps = {fact: f"{fact}_at" for fact in STOCK_FACTS}
    variants = variants.with_columns(
        pl.when(pl.col(fact).is_not_null()).then(seconds).alias(stamp)
        for fact, stamp in stamps.items()
    )
    return _corrected(variants, earlier, source, ["item_id", "ids"], stamps)


def _corrected(
    rows: pl.DataFrame,
    earlier: pl.DataFrame,
    source: Source,
    key: list[str],
    stamps: dict[str, str],
) -> pl.DataFrame:
    """Adjust the timestamps that say when each value in a new catalogue file was true.

    The timestamps decide whether the file overrides a change that was sent to the running service.
    "Sold out" and "off sale" get the file's modification time. "In stock" is dated a day earlier if
    the file only repeats the stock count in `earlier`, the rows from earlier files, because that
    count may be stale. A timestamp never moves back before the stored timestamp.

    `key` names the id columns, and `stamps` maps each column of values to its column of timestamps.
    """
    stamps = {fact: stamp for fact, stamp in stamps.items() if stamp in rows}
    if not _is_file(source) or "stock_count" not in earlier:
        return rows
    kept = ["in_stock", "stock_count", *(stamp for stamp in stamps.values() if stamp in earlier)]
    before = earlier.select(*key, pl.col(kept).name.prefix("before:")).unique(key)
    joined = rows.join(before, key, "left", maintain_order="left")
    described = pl.col("described") if "described" in rows else pl.col("title").is_not_null()
    same_count = pl.col("stock_count").eq_missing(pl.col("before:stock_count"))
    for fact, stamp in stamps.items():
        time = pl.col(stamp)
        if fact == "in_stock":
            time = (
                pl.when(described, "before:in_stock", same_count).then(time - DAY).otherwise(time)
            )
        if fact in STOCK_FACTS:
            time = pl.when(fact).then(time).otherwise(written_at(source))
        if stamp in earlier:
            time = pl.max_horizontal(time, f"before:{stamp}")
        joined = joined.with_columns(pl.when(pl.col(fact).is_not_null()).then(time).alias(stamp))
    return joined.select(rows.columns)


def _is_file(source: Source) -> TypeGuard[FilePath]:
    return is_path(source) and Path(source).is_file()
