"""The feed: one state of a model's live events and changes, in the form that `ingest` takes."""

from contextlib import closing
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from ...core.arrays import DAY
from ...core.data.dataset import Catalogue
from ...core.data.events import Goal
from ...core.data.ids import Ids
from ...core.data.live_state import LiveState, Mark, Variants
from ...core.data.shop_clock import ShopClock
from ...core.storage.artifact import Artifact
from ...ingest import IngestResult, IngestSettings, Records
from ...ingest.cells.identifiers import read_ids
from ...ingest.live import Change, current_sales, with_live_lines
from ...ingest.schema.word_lists import words
from ...live.intake import catalogue_price
from ...live.reporting.results import SALE_COLUMNS
from ...live.storage.history import History
from ...live.storage.journal import Journal
from ...live.storage.visits import SALES


@dataclass(frozen=True, eq=False)
class Feed:
    mark: Mark
    events: pl.DataFrame
    changes: list[Change]

    @classmethod
    def read(cls, artifact: Artifact, settings: IngestSettings, goal: Goal | None) -> Self:
        """Read all sales and item changes that were sent live to the model folder `artifact`.

        If the model's `goal` is given, also read the latest other events, such as views.
        """
        with closing(Journal(artifact)) as journal:
            mark, events, changes = History(journal).live_data(ShopClock(settings.utc_offset), goal)
        return cls(mark, events, [Change(*change) for change in changes])

    def beside(self, records: Records, settings: IngestSettings) -> Records:
        """Return the rows read from the shop's files, with the live events appended."""
        return with_live_lines(records, self.events, settings)

    def state_of(self, read: IngestResult) -> LiveState:
        """Collect what a model built from `read` needs to apply later live events and stock.

        This includes how far the live data has been read, the sold-out items, the products'
        variants and the ids that stand for guests.
        """
        dataset, named = read.dataset, read_ids(pl.Series(read.settings.guest_ids, dtype=pl.String))
        # WordPress and others give a guest the id 0.
        usual = (
            id_
            for id_ in (*words("customers.guests"), "0")
            if dataset.customers.ids.position(id_) < 0
        )
        positions = dataset.items.ids.positions(read.variants).tolist()
        variants = zip(positions, read.variants.values(), strict=True)
        return LiveState(
            mark=self.mark,
            sold_out=np.sort(dataset.items.ids.positions(read.sold_out)),
            variants=Variants.of({item: own for item, own in variants if item >= 0}),
            cancelled=Ids.sorted(read.cancelled),
            guests=tuple(sorted({id_.lower() for id_ in (*usual, *named) if id_})),
            stores_customers=read.settings.stores_customers,
            utc_offset=read.settings.utc_offset,
        )

    def sales(
        self, records: Records, settings: IngestSettings, items: Catalogue, since: float
    ) -> pl.DataFrame:
        """Return the sales and returns from the UTC time `since` on, as a `SALE_COLUMNS` frame.

        They come from the live events and from the shop's exported files. For a sale that is in
        both, the file gives the quantity. The live event adds what the file lacks: the exact time,
        the session, the id of the recommendation list, and the price when the sale arrived.
        """
        clock = ShopClock(settings.utc_offset)
        events = self.events.filter(pl.col("event").is_in(SALES), pl.col("time") >= since - DAY)
        lines = current_sales(
            with_live_lines(records, events, settings), settings, clock.local(since)
        )
        local = lines["time"].to_numpy()
        lines = lines.with_columns(
            time=pl.Series(local - clock.offsets(local - clock.offsets(local)), dtype=pl.Float64),
            within=pl.when(pl.col("time") % DAY == 0).then(DAY).otherwise(1),
            order_id=pl.col("order").str.replace(r" [0-9]{4}-[0-9]{2}-[0-9]{2}$", ""),
        )
        key = pl.coalesce("order_id", "c:" + pl.col("customer"), "s:" + pl.col("session")).alias(
            "key"
        )
        live = events.filter(pl.col("event").is_in(["purchase", "loan"])).select(
            key,
            "item",
            "time",
            "list_id",
            "catalogue_price",
            pl.col("customer", "session", "price", "time").name.prefix("live_"),
        )
        # Order numbers may recur, so a line takes the live line that is nearest in time.
        lines = (
            lines.with_columns(key)
            .sort("time")
            .join_asof(
                live.sort("time"),
                on="time",
                by=["key", "item"],
                strategy="nearest",
                check_sortedness=False,
            )
        )
        is_same = pl.col("order_id").is_not_null() | (
            (pl.col("live_time") - pl.col("time")).abs() < 1
        )
        exact = pl.when(is_same, pl.col("quantity") > 0).then("live_time")
        ids = lines["item"].unique().to_list()
        prices = [
            catalogue_price(items, row, {}) if row >= 0 else None for row in items.indices(ids)
        ]
        present = pl.col("item").replace_strict(ids, prices, default=None, return_dtype=pl.Float64)
        # An export's price is kept with seven digits, so the nearest short decimal is meant.
        stated = pl.col("price").cast(pl.String).cast(pl.Float64)
        return (
            lines.select(
                "order",
                "order_id",
                "item",
                "quantity",
                list_id=pl.when(is_same).then("list_id"),
                time=exact.fill_null(pl.col("time")),
                within=pl.when(exact.is_null()).then("within").otherwise(exact % 1 == 0),
                customer=pl.coalesce("customer", "live_customer"),
                session=pl.coalesce("session", pl.when(is_same).then("live_session")),
                price=pl.coalesce(stated, "live_price", "catalogue_price", present, 0).clip(0),
            )
            .select(SALE_COLUMNS.names())
            .cast(SALE_COLUMNS)
        )
