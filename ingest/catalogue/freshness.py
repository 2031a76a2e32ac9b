"""Decide when a catalogue file's facts were true, to compare them with live changes.

A file's facts are dated by its modification time. But a copy gets a new time, and an old copy must
not bring back what has since sold out. So a file that was read before keeps the time that it had
then, and a repeated count of stock is dated a day earlier.
"""

from pathlib import Path

import polars as pl
import xxhash

from ...core.arrays import DAY
from ...core.data.live_state import STOCK_FACTS
from ..sources.files import Source, is_path, written_at
from .facts import STATED, stamped

FILES_REMEMBERED = 100


def stated_at(source: Source, file_times: dict[str, float]) -> float:
    """Return the time at which a catalogue file's facts were true.

    The time is remembered in `file_times` under the file's checksum, so a later copy of the file
    gets the same time.
    """
    if not _is_file(source):
        return written_at(source)
    checksum = xxhash.xxh3_128()
    with Path(str(source)).open("rb") as file:
        while block := file.read(1 << 20):
            checksum.update(block)
    seconds = file_times.setdefault(checksum.hexdigest(), written_at(source))
    for oldest in [*file_times][:-FILES_REMEMBERED]:
        del file_times[oldest]
    return seconds


def stamped_facts(
    facts: pl.DataFrame, earlier: pl.DataFrame, source: Source, seconds: float
) -> pl.DataFrame:
    """Give each of a file's facts about products the time at which it was true."""
    facts = stamped(facts, seconds)
    if not _is_file(source) or f"{STATED}in_stock" not in facts:
        return facts
    described = pl.col("title").is_not_null()
    return _repeats_backdated(facts, earlier, ["item_id"], f"{STATED}in_stock", described)


def stamped_variants(
    variants: pl.DataFrame, earlier: pl.DataFrame, source: Source, seconds: float
) -> pl.DataFrame:
    """Give each of a file's facts about variants the time at which it was true."""
    variants = variants.with_columns(
        pl.when(pl.col(fact).is_not_null()).then(seconds).alias(f"{fact}_at")
        for fact in STOCK_FACTS
    )
    if not _is_file(source):
        return variants
    key = ["item_id", "ids"]
    return _repeats_backdated(variants, earlier, key, "in_stock_at", pl.col("described"))


def _repeats_backdated(
    stated: pl.DataFrame, earlier: pl.DataFrame, key: list[str], stamp: str, described: pl.Expr
) -> pl.DataFrame:
    """Date a row a day earlier if a catalogue export only repeats that the item is in stock."""
    if "stock_count" not in earlier:
        return stated
    before = earlier.filter("in_stock").select(
        *key,
        count_before="stock_count",
        stamp_before=stamp if stamp in earlier else pl.lit(None, pl.Float64),
        was_in_stock=True,
    )
    same_count = pl.col("stock_count").eq_missing(pl.col("count_before"))
    repeats = described & pl.col("in_stock") & pl.col("was_in_stock") & same_count
    backdated = pl.max_horizontal(pl.col(stamp) - DAY, "stamp_before")
    joined = stated.join(before.unique(key), key, "left", maintain_order="left")
    joined = joined.with_columns(pl.when(repeats).then(backdated).otherwise(stamp).alias(stamp))
    return joined.select(stated.columns)


def _is_file(source: Source) -> bool:
    return is_path(source) and Path(str(source)).is_file()
