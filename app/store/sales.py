"""Read the sales that a model uses, for reports: those of the shop's files, and the live ones."""

from functools import cached_property

import polars as pl

from ...core.arrays import DAY
from ...core.data.dataset import Catalogue
from ...core.data.shop_clock import ShopClock
from ...core.storage.artifact import Artifact
from ...ingest import IngestSettings, SavedRecords
from ...ingest.conversion import to_cells
from ...ingest.events.lines import SALE, LineScan
from ...ingest.events.reopened_orders import original_ids
from ...ingest.live import current_sales
from ...live.reporting.ledger import LINE
from ...live.storage.among import Among
from ...live.storage.history import History

_COLUMNS_OF_LINES = {"order_id": "order", "customer": "customer", "session": "session"}
_PRECISION = (
    pl.when(pl.col("time") % DAY == 0)
    .then(DAY)
    .when(pl.col("time") % 60 == 0)
    .then(60)
    .otherwise(1)
)
"""The seconds by which a file may have rounded a local time down: to the day, or to the minute."""


class ShopSales:
    """The `SalesSource` of a model's current version. It loads only the parts that it needs."""

    def __init__(self, store: Artifact, history: History) -> None:
        self._store, self._history = store, history
        self._settings = store.load_part(IngestSettings, "recipe")
        self.clock = ShopClock(self._settings.utc_offset)

    @cached_property
    def catalogue(self) -> Catalogue:
        return self._store.load_part(Catalogue, "graph", "products", "items")

    def titles(self) -> pl.DataFrame:
        """Return the `item` id and the `title` of each item that is listed or available."""
        items = self.catalogue
        frame = pl.DataFrame(
            {"item": to_cells(items.ids), "title": to_cells(items.column("title"))}
        )
        return frame.filter(items.listed | items.available)

    @property
    def fingerprint(self) -> str:
        """Return a cache key that changes whenever the shop's exported sales may have changed."""
        lines = self._saved.lines_checksum() if self._saved else self._store.current()
        return f"{lines} {self._settings.model_dump_json(include={'guest_ids', 'utc_offset'})}"

    def last_time(self, before: float) -> float | None:
        """Return the UTC time of the last sale before a time, or None if there is none."""
        is_earlier = pl.col("time") < self.clock.local(before)
        local = self._exported.frame.filter(SALE, is_earlier).select("time").collect()["time"]
        times = [*self._in_utc(local.top_k(1)), *self._history.last_sale_time(before)]
        return max(times, default=None)

    def lines(self, since: float, among: Among | None = None) -> pl.DataFrame:
        """Return a table with one row for each sale or return from the UTC time `since` on.

        A sale may be known twice: from an exported line, and from a live event. Then the exported
        line gives the quantity and the price. The live event adds the exact time, the session, the
        id of the recommendation list, and the price when the event arrived. `among` limits the
        table to some orders and shoppers. `LINE` names the columns.
        """
        events = self._history.sales(self.clock, since - DAY, among)
        events = events.filter(pl.col("event").is_in(["purchase", "loan", "return"]))
        exported = self._exported_of(among)
        lines = current_sales(exported, events, self._settings, self.clock.local(since))
        lines = lines.with_columns(
            time=self._in_utc(lines["time"]),
            within=_PRECISION,
            order_id=pl.col("order").str.replace(r" [0-9]{4}-[0-9]{2}-[0-9]{2}$", ""),
        )
        lines = _with_live_details(lines, events)
        ids = lines.filter(pl.col("price").is_null())["item"].unique().to_list()
        rows = self.catalogue.indices(ids).tolist() if ids else []
        prices = [self.catalogue.price(row) if row >= 0 else None for row in rows]
        present = pl.col("item").replace_strict(ids, prices, default=None, return_dtype=pl.Float64)
        # A quantity is kept with seven digits, so the nearest short decimal is meant.
        quantity = pl.col("quantity").cast(pl.Float64).round_sig_figs(7)
        return lines.with_columns(quantity, catalogue_price=present).select(LINE.names()).cast(LINE)

    @cached_property
    def _saved(self) -> SavedRecords | None:
        return self._store.load_part(SavedRecords | None, "records")

    @cached_property
    def _exported(self) -> LineScan:
        if self._saved:
            return self._saved.scan_lines()
        from .model_store import ModelStore

        lines = ModelStore(self._store.folder).model().records().lines
        return LineScan(lines.frame.lazy(), lines.names)

    def _exported_of(self, among: Among | None) -> LineScan:
        """Select the exported lines of the orders and shoppers in `among`, by default of all."""
        if among is None:
            return self._exported
        codes = {}
        for column, values in among.values.items():
            name = _COLUMNS_OF_LINES[column]
            ids = pl.Series(values, dtype=pl.String)
            codes[name] = self._exported.codes(name, original_ids(ids) if name == "order" else ids)
        return self._exported.filter(Among(**codes).expression)

    def _in_utc(self, local: pl.Series) -> pl.Series:
        times, offsets = local.to_numpy(), self.clock.offsets
        return pl.Series(times - offsets(times - offsets(times)), dtype=pl.Float64)


def _with_live_details(lines: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Add to each sale or return what its live event said, such as the exact time and the list.

    The column `live_row` of `lines` gives the row of `events`, even if an exported line has since
    replaced that event.
    """
    live = events.select(
        "time", "customer", "session", "list_id", price=pl.coalesce("price", "catalogue_price")
    )[lines["live_row"]]
    is_whole_second = (live["time"] % 1 == 0).cast(pl.Int32)
    return lines.with_columns(
        pl.coalesce("customer", live["customer"]),
        pl.coalesce("session", live["session"]),
        pl.coalesce("price", live["price"]),
        time=pl.coalesce(live["time"], "time"),
        within=pl.coalesce(is_whole_second, "within"),
        list_id=live["list_id"],
    )
