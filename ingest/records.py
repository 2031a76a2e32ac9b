"""Records: the contents of all the files that a shop has given, stored with its model."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from ..core.storage.serialisation import stored
from .catalogue.facts import NO_FACTS
from .catalogue.variants import NO_VARIANTS
from .customers import NO_CUSTOMERS
from .events.lines import LINE, LINE_DEFAULTS, NAMED, Lines, LineScan

_OF_LINES = ("lines", *NAMED)
_NO_PLACE = {"file": pl.lit(-1, pl.Int32), "row": pl.lit(0, pl.UInt32)}
NO_USER_IDS = pl.DataFrame(schema={"counter": pl.String, "user_id": pl.String})


@dataclass(frozen=True, eq=False)
class Records:
    """The rows of a shop's files, from which its dataset is derived.

    Only the mapped columns are kept. Cancelled, superseded and excluded rows are included.
    """

    items: pl.DataFrame = field(default_factory=NO_FACTS.clone)
    """The newest facts about each item."""
    variants: pl.DataFrame = field(default_factory=NO_VARIANTS.clone)
    """The newest stock and listing of each variant."""
    customers: pl.DataFrame = field(default_factory=NO_CUSTOMERS.clone)
    lines: Lines = field(default_factory=lambda: Lines.joined([]))
    attributes: tuple[str, ...] = ()
    """The names of the extra columns used to compare items."""
    has_catalogue: bool = False
    """Whether the build had a catalogue. Without a catalogue, every item that has sold is
    offered."""
    user_ids: pl.DataFrame = field(default_factory=NO_USER_IDS.clone)
    """For WooCommerce: each row number (`counter`) of its customers table, with the WordPress
    `user_id`."""
    may_hold_woo_counters: bool = False
    """Whether an older release, which used WooCommerce's counters as customer ids, read some of the
    lines."""
    feed_items: pl.DataFrame = field(default_factory=pl.DataFrame)
    feed_variants: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The products and variants of the last fetch of `[live] feed`."""
    listed_at: float | None = None
    """The time of the full catalogue file that was just read, if any. This field is not saved."""

    def with_lines(self, lines: pl.DataFrame) -> Self:
        return replace(self, lines=self.lines.with_frame(lines))

    def saved(self) -> "SavedRecords":
        lines = self.lines.compacted()
        frames = {
            "items": self.items.drop("file", "row").sort("item_id"),
            "variants": self.variants.sort("item_id", "ids"),
            "user_ids": self.user_ids.sort("counter"),
            "customers": self.customers.sort("customer_id"),
            "lines": lines.frame.drop("file", "row"),
            **{name: values.to_frame(name) for name, values in lines.names.items()},
        }
        if len(self.feed_items):
            frames |= {"feed_items": self.feed_items, "feed_variants": self.feed_variants}
        tables = {name: _as_parquet(frame) for name, frame in frames.items()}
        return SavedRecords(tables, self.attributes, self.has_catalogue, self.may_hold_woo_counters)


@dataclass(frozen=True)
class Memory:
    """The rows, file times and setting names that a model keeps from its earlier input files."""

    records: Records = field(default_factory=Records)
    """The records of the current version."""
    file_times: dict[str, float] = field(default_factory=dict)
    """For each catalogue file's checksum, the time at which its facts were true. Reading a
    catalogue adds an entry."""
    options: frozenset[str] = frozenset()
    """The names of the settings kept from an earlier build. The columns that these settings name
    may be absent from new files."""
    encoding: str | None = None
    """The `--encoding` of an earlier build, which holds for any file that is not Unicode."""


@stored("tables", "attributes", "has_catalogue", "may_hold_woo_counters")
@dataclass(frozen=True, eq=False)
class SavedRecords:
    """Records in their saved form: compressed Parquet tables, much smaller than the dataset."""

    tables: Mapping[str, NDArray[np.uint8]]
    attributes: tuple[str, ...]
    has_catalogue: bool
    may_hold_woo_counters: bool

    def lines_checksum(self) -> str:
        return xxhash.xxh3_64_hexdigest(b"".join(self.tables[name].data for name in _OF_LINES))

    def opened(self) -> Records:
        """Decompress the stored rows of a shop's files: its items, customers and events."""
        scan = self.scan_lines()
        frames = {name: self._scan(name).collect() for name in self.tables if name not in _OF_LINES}
        return Records(
            items=frames["items"].with_columns(**_NO_PLACE),
            variants=frames.get("variants", NO_VARIANTS),
            customers=frames["customers"],
            lines=Lines(scan.frame.collect().rechunk(), scan.names),
            attributes=self.attributes,
            has_catalogue=self.has_catalogue,
            user_ids=frames.get("user_ids", NO_USER_IDS),
            may_hold_woo_counters=self.may_hold_woo_counters,
            feed_items=frames.get("feed_items", pl.DataFrame()),
            feed_variants=frames.get("feed_variants", pl.DataFrame()),
        )

    def of_customer(self, id_: str) -> Records:
        """Decompress only one customer's attributes and events. The other tables are left empty."""
        customers = self._scan("customers").filter(customer_id=id_).collect()
        scan = self.scan_lines()
        is_own = pl.col("customer").is_in(scan.codes("customer", [id_]).implode())
        return Records(customers=customers, lines=scan.filter(is_own).collect())

    def scan_lines(self) -> LineScan:
        """Open the stored events without decompressing their rows."""
        rows = self._scan("lines")
        schema = rows.collect_schema()
        lacking = {name: value for name, value in LINE_DEFAULTS.items() if name not in schema}
        rows = rows.with_columns(**_NO_PLACE, **lacking).select(LINE.names())
        if schema["price"] == pl.Float32:
            # Format 2 kept seven digits of a price, so the nearest short decimal is meant.
            rows = rows.with_columns(pl.col("price").cast(pl.String).cast(pl.Float64))
        return LineScan(rows, {name: self._scan(name).collect().to_series() for name in NAMED})

    def _scan(self, table: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.tables[table].tobytes())


def _as_parquet(frame: pl.DataFrame) -> NDArray[np.uint8]:
    file = io.BytesIO()
    frame.rechunk().write_parquet(file, compression="zstd", compression_level=1, statistics=False)
    return np.frombuffer(file.getvalue(), np.uint8)
