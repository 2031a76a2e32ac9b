"""Report the clicks, orders and revenue of the lists shown, and the verdicts of experiments.

Credit says where a sale was seen, not that the list caused it. Only an experiment shows a gain.
"""

import time
from typing import Any

import polars as pl

from ...core.arrays import DAY
from ..experiment import Experiment
from .credit import SHOWN_AT, Credit
from .figures import Detectable, ItemFigures, Results, SearchFigures
from .ledger import SALE, Ledger, SalesSource, current_ledger
from .plan import PLANNED_DAYS, plan
from .searches import searches
from .totals import totals
from .verdict import verdicts


def ledger_for_results(credit: Credit, source: SalesSource) -> Ledger:
    """Return the table of sales that reports use, with each sale's revenue and source list.

    The table starts the day before the first recommendation list was shown or the first A/B test
    began. If the shop has had no list and no test, the table is empty.
    """
    starts = [day * DAY for day in (*credit.list_days, *credit.closed_days)]
    starts += [experiment.start for experiment in Experiment.all(credit.history.journal)]
    if not starts:
        return Ledger(SALE.to_frame().lazy())
    since = (min(starts) // DAY - 1) * DAY
    return current_ledger(credit, source, since)._replace(since=since)


class Report:
    """Counts what the lists that were shown from the UTC time `since` on have earned."""

    def __init__(self, credit: Credit, source: SalesSource, since: float) -> None:
        self._credit, self._source, self._since = credit, source, since
        self._ledger = ledger_for_results(credit, source)
        # Once a day's lists have expired, the day can only be counted as a whole.
        is_expired = min(credit.list_days, default=2**31) * DAY > SHOWN_AT
        in_time = is_expired & (pl.col("day") >= credit.clock.local(since) // DAY)
        in_time |= since <= SHOWN_AT
        self._credited = self._ledger.sales.filter(pl.col("order").is_not_null(), in_time)

    def overview(self) -> Results:
        """Return the recommendations' impressions, clicks and sales, and the A/B test results.

        The numbers are given for each day, each placement (such as the home page), and each shelf
        (one list in a placement).
        """
        places = ["day", "placement", "shelf"]
        counts = totals(self._credit, "shelf", self._since).collect()
        orders = self._credited.select(*places, "order", "cents").collect(engine="streaming")

        def figures(*by: str) -> pl.DataFrame:
            rows = _figures(counts.lazy(), orders.lazy(), *by)
            return rows.filter(pl.any_horizontal(pl.col("shown", "clicks", "orders") > 0)).sort(by)

        shelves = figures("placement", "shelf").filter(pl.col("shelf") != "")
        placements: list[Any] = figures("placement").to_dicts()
        for one in placements:
            one["shelves"] = shelves.filter(placement=one["placement"]).drop("placement").to_dicts()
        date = pl.col("day").cast(pl.Date).cast(pl.String)
        days: list[Any] = figures("day").with_columns(date).rename({"day": "date"}).to_dicts()
        experiments = verdicts(self._credit, self._source, self._ledger)
        return Results(
            placements=placements,
            days=days,
            experiment=experiments[0] if experiments else None,
            experiments=experiments,
        )

    def plan(self, share: float) -> list[Detectable]:
        """Estimate the smallest gain that an A/B test could detect, for several test lengths.

        `share` is the fraction of shoppers in the control group.
        """
        history = self._credit.history
        return plan(history, self._source, self._ledger, time.time(), share, PLANNED_DAYS)

    def items(self, catalogue: pl.DataFrame) -> list[ItemFigures]:
        """Return how often each item was recommended, clicked and bought, highest revenue first.

        `catalogue` has the columns `item` and `title`. An item of the catalogue that was never
        shown has zeros, and comes last. An item without a title gets its id as the title.
        """
        counts = totals(self._credit, "item", self._since)
        catalogue = catalogue.with_columns(listed=True)
        rows = _figures(counts, self._credited, "item").join(
            catalogue, "item", "full", coalesce=True
        )
        rows = rows.fill_null(0).filter(pl.col("listed") | (pl.col("shown") > 0)).drop("listed")
        rows = rows.filter(pl.col("item") != "").rename({"item": "item_id"})
        rows = rows.with_columns(pl.col("title").fill_null(pl.col("item_id")))
        return _best_first(rows, ["revenue", "clicks", "shown"], "item_id")

    def searches(self) -> list[SearchFigures]:
        """Return the searches, clicks and sales of each search query, the commonest query first.

        Only the queries that several shoppers typed are included.
        """
        counts = searches(self._credit, self._since).drop("day").lazy()
        sales = self._credited.drop_nulls("query").join(counts.unique("query"), "query", "semi")
        rows = _figures(counts, sales, "query")
        return _best_first(rows, ["searches"], "query")


def _figures(counts: pl.LazyFrame, sales: pl.LazyFrame, *by: str) -> pl.DataFrame:
    """Total the counts, such as clicks, and the orders and revenue for each group of `by`.

    `by` names the columns to group by. `sales` holds the sales that a recommendation list led to.
    """
    summed = counts.group_by(by).agg(
        pl.col("^(shown|searches|not_found|clicks)$").cast(pl.Int64).sum()
    )
    earned = sales.group_by(by).agg(orders=pl.col("order").n_unique(), cents=pl.col("cents").sum())
    rows = summed.join(earned, by, "full", coalesce=True).collect(engine="streaming").fill_null(0)
    # Polars would multiply by 0.01, which is not exact.
    revenue = pl.Series("revenue", rows["cents"].to_numpy() / 100)
    return rows.drop("cents").with_columns(revenue)


def _best_first(rows: pl.DataFrame, measures: list[str], name: str) -> list[Any]:
    return rows.sort(*measures, name, descending=[*[True] * len(measures), False]).to_dicts()
