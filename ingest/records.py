"""Records: what a shop's files have said, kept with a model to derive its dataset from."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..core.arrays import NO_TIME
from ..core.data.dataset import Dataset
from ..core.data.events import Kind
from ..core.data.ids import Ids
from ..core.data.live_state import Variants
from ..core.storage.serialisation import stored
from .catalogue.facts import NO_FACTS, STATED, ready_facts
from .catalogue.variants import NO_VARIANTS
from .cells.categorical import Categorical
from .cells.identifiers import isbn_keys
from .conversion import catalogue_frame, event_lines, table_frame
from .customers import NO_CUSTOMERS
from .events.deduplication import MIGRATED
from .events.lines import LINE, LOAN, NAMED, RETURN, Lines
from .events.titles import without_contacts

NO_USER_IDS = pl.DataFrame(schema={"counter": pl.String, "user_id": pl.String})


@dataclass(frozen=True, eq=False)
class Records:
    """The mapped columns and no others. Cancelled, superseded and excluded rows are here too."""

    items: pl.DataFrame = field(default_factory=NO_FACTS.clone)
    """The newest facts about each item."""
    variants: pl.DataFrame = field(default_factory=NO_VARIANTS.clone)
    """The newest stock and listing of each variant."""
    customers: pl.DataFrame = field(default_factory=NO_CUSTOMERS.clone)
    lines: Lines = field(default_factory=lambda: Lines.joined([]))
    attributes: tuple[str, ...] = ()
    """The further columns that items are compared by."""
    has_catalogue: bool = False
    """If the build had none, whatever is sold is offered."""
    encodings: tuple[str, ...] = ()
    """Those other than Unicode that the files came in."""
    user_ids: pl.DataFrame = field(default_factory=NO_USER_IDS.clone)
    """For WooCommerce: each `counter` of its table of customers, and the WordPress `user_id`."""
    may_hold_woo_counters: bool = False
    """Whether a release that took those counters for customer ids read some of the lines."""
    listed_at: float | None = None
    """When the whole catalogue that has just been read was written. It is not saved."""

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self:
        """The records for a model of format 1, which kept only what it had concluded."""
        items, lines = catalogue_frame(dataset.items), event_lines(dataset)
        titles = items.select(pl.when(~pl.col("listed")).then(pl.coalesce("^title$", None)))
        titles = Categorical.of(titles.to_series().cast(pl.String))
        lines = lines.with_named(
            variant=lines["item"].map(isbn_keys),
            title=without_contacts(Categorical(titles.values, lines["item"].spread(titles.codes))),
        )
        # Loans were stored as purchases, but a library's had no orders and no returns among them.
        kind, in_a_shop = pl.col("kind"), (RETURN | pl.col("order").is_not_null()).any()
        frame = lines.frame.with_columns(
            statement=pl.lit(MIGRATED),
            reach=pl.col("time").max().fill_null(NO_TIME),
            kind=pl.when(in_a_shop).then(kind).otherwise(kind.replace(Kind.PURCHASE.value, LOAN)),
        )
        listed = items["listed"]
        has_catalogue = listed.any() and not (items["available"] & ~listed).any()
        sold = np.zeros(len(items), bool)
        sold[dataset.events.item_index[dataset.events.quantity > 0]] = True
        # An unlisted item's title stands on its lines. If it is held back, that is a fact only
        # where it would otherwise be offered.
        items = items.with_columns(
            pl.when("listed").then(pl.col("^title$")).name.keep(),
            available=pl.when(listed | (pl.Series(sold) & (not has_catalogue))).then("available"),
        )
        return cls(
            items=ready_facts(items),
            customers=table_frame(dataset.customers, "customer_id").filter("listed"),
            lines=lines.with_frame(frame.cast(LINE)),
            attributes=dataset.items.attributes,
            has_catalogue=has_catalogue,
            may_hold_woo_counters=True,
        )

    def with_estimated_variants(self, variants: Variants, item_ids: Ids) -> Self:
        """Add the variants that a migration made up. Each gets the stock of its product."""
        made_up = pl.DataFrame(
            {"item_id": [*item_ids.take(variants.items)], "ids": [*variants.ids]},
            NO_VARIANTS.select("item_id", "ids").schema,
        )
        stock = self.items.select(
            "item_id",
            in_stock=pl.coalesce("in_stock", "available"),
            in_stock_at=pl.coalesce(f"^{STATED}in_stock$", pl.lit(None, pl.Float64)),
            estimated=True,
        )
        estimated = pl.concat([NO_VARIANTS, made_up.join(stock, "item_id")], how="diagonal")
        return replace(self, variants=estimated)

    def with_lines(self, lines: pl.DataFrame) -> Self:
        return replace(self, lines=self.lines.with_frame(lines))

    def saved(self) -> "SavedRecords":
        lines = self.lines.with_named(**{name: self.lines[name].sorted() for name in NAMED})
        frames = {
            "items": self.items.drop("file", "row").sort("item_id"),
            "variants": self.variants.sort("item_id", "ids"),
            "user_ids": self.user_ids.sort("counter"),
            "customers": self.customers.sort("customer_id"),
            "lines": lines.frame.drop("file", "row"),
            **{name: values.to_frame(name) for name, values in lines.names.items()},
        }
        tables = {name: _as_parquet(frame) for name, frame in frames.items()}
        return SavedRecords(
            tables, self.attributes, self.has_catalogue, self.encodings, self.may_hold_woo_counters
        )


@stored("tables", "attributes", "has_catalogue", "encodings", "may_hold_woo_counters")
@dataclass(frozen=True, eq=False)
class SavedRecords:
    """Records as Parquet files, which take a fraction of the space of the dataset."""

    tables: Mapping[str, NDArray[np.uint8]]
    attributes: tuple[str, ...]
    has_catalogue: bool
    encodings: tuple[str, ...]
    may_hold_woo_counters: bool

    def opened(self) -> Records:
        frames = {name: pl.read_parquet(data.tobytes()) for name, data in self.tables.items()}
        no_place = {"file": pl.lit(-1, pl.Int32), "row": pl.lit(0, pl.UInt32)}
        lines = Lines(
            frames["lines"].with_columns(**no_place).select(LINE.names()).rechunk(),
            {name: frames[name].to_series() for name in NAMED},
        )
        return Records(
            items=frames["items"].with_columns(**no_place),
            variants=frames.get("variants", NO_VARIANTS),
            customers=frames["customers"],
            lines=lines,
            attributes=self.attributes,
            has_catalogue=self.has_catalogue,
            encodings=self.encodings,
            user_ids=frames.get("user_ids", NO_USER_IDS),
            may_hold_woo_counters=self.may_hold_woo_counters,
        )


def _as_parquet(frame: pl.DataFrame) -> NDArray[np.uint8]:
    file = io.BytesIO()
    frame.rechunk().write_parquet(file, compression="zstd", compression_level=1, statistics=False)
    return np.frombuffer(file.getvalue(), np.uint8)
