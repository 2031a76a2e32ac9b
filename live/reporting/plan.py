"""Estimate from a shop's own sales how large a gain an experiment could detect.

For a mean x of n shoppers, split into arms with the shares p and 1 − p:

    variance of log(gain + 1) = (Σx² / (Σx)² − 1 / n) / (p · (1 − p))

Shoppers who buy nothing add to neither sum. So the sales alone give a figure, which is a little too
cautious if no recorded lists tell n.
"""

from collections.abc import Sequence
from math import ceil, exp, sqrt

import numpy as np
import polars as pl

from ...core.arrays import DAY
from ..storage.history import History
from .figures import Detectable
from .gain import FEWEST_BUYERS, Z_95
from .ledger import SHOPPER, Ledger, SalesSource, net_of_returns, with_revenue

PLANNED_DAYS = (14, 28, 56)
HISTORY_DAYS = 112
"""The figures come from the sales of this many days, up to the last sale."""
_Z_POWER = 0.841621
"""A gain counts as detectable if four experiments in five would find it."""


def plan(
    history: History,
    source: SalesSource,
    ledger: Ledger,
    before: float,
    share: float,
    lengths: Sequence[float],
) -> list[Detectable]:
    """Estimate the smallest gain that an A/B test could detect, for each test length.

    `lengths` are in days. `share` is the fraction of shoppers in the control group. The estimate
    uses only the shop's sales from before the UTC time `before`.
    """
    # Ask the ledger first, because the source must read every archived sale to find the last one.
    earlier = ledger.sales.filter(pl.col("order").is_not_null(), pl.col("time") < before)
    last_in_ledger = earlier.select(pl.col("time").max()).collect(engine="streaming").item()
    end = last_in_ledger or source.last_time(before) or before
    start = end - HISTORY_DAYS * DAY
    buyer = pl.when(SHOPPER.is_not_null()).then(SHOPPER.hash()).otherwise("order")
    orders = (
        _sales_from(start, source, ledger)
        .filter(pl.col("order").is_not_null(), pl.col("time").is_between(start, end))
        .select("order", "cents", buyer=buyer, age=(end - pl.col("time")) // DAY)
        .collect(engine="streaming")
        .group_by("order")
        .agg(pl.col("cents").sum(), pl.col("buyer").min(), pl.col("age").max())
    )
    # Count no order for more than the third largest. One freak order would otherwise decide the
    # figure, although most experiments will not meet such an order.
    orders = orders.with_columns(pl.col("cents").clip(0, pl.col("cents").top_k(3).min()))
    n_days = int(orders["age"].to_numpy().max(initial=0)) + 1
    last_day, n_days_of_visits = int(end // DAY), min(n_days, ceil(max(lengths)))
    visits = history.visits(range(last_day - n_days_of_visits + 1, last_day + 1))
    return [_detectable(orders, n_days, visits, share, length) for length in lengths]


def _sales_from(start: float, source: SalesSource, ledger: Ledger) -> pl.LazyFrame:
    """Return the sales with their revenue, covering at least the time from `start` on.

    `ledger` is a ready-made table of sales, and is used if it reaches back to `start`. Otherwise
    the sales are computed from the order lines in `source`.
    """
    if ledger.since <= start:
        return ledger.sales
    sales = net_of_returns(source.lines(start))
    return with_revenue(sales.with_columns(price=pl.coalesce("price", "catalogue_price", 0))).lazy()


def _detectable(
    orders: pl.DataFrame, n_days: int, visits: pl.DataFrame, share: float, length: float
) -> Detectable:
    """Estimate the smallest gains in revenue and buyers that a `length`-day A/B test can detect.

    `share` is the fraction of shoppers in the control group. `orders` covers `n_days` days. The
    estimate averages over periods of `length` days that start a week apart. If the history is
    shorter than `length`, the number of buyers is scaled up in proportion.
    """
    stretch = min(length, n_days)
    counts, concentrations = [], []
    for start in range(0, int(n_days - stretch) + 1, 7):
        rows = orders.filter(pl.col("age") >= start, pl.col("age") < start + stretch)
        spent = rows.group_by("buyer").agg(pl.col("cents").sum())["cents"].to_numpy().astype(float)
        counts.append(len(spent))
        if spent.any():
            concentrations.append(np.sum(spent**2) / spent.sum() ** 2)
    n_buyers = float(np.mean(counts)) * length / stretch
    n_shoppers = _n_shoppers(visits, length)

    def gain(concentration: float) -> float | None:
        if n_buyers * min(share, 1 - share) < FEWEST_BUYERS:
            return None
        # Fewer shoppers than buyers means that the lists do not reach everyone.
        spread = concentration - (1 / n_shoppers if n_shoppers >= n_buyers else 0)
        return round(exp((Z_95 + _Z_POWER) * sqrt(max(spread, 0) / (share * (1 - share)))) - 1, 4)

    revenue = gain(float(np.mean(concentrations)) * stretch / length) if concentrations else None
    bought = gain(1 / n_buyers) if n_buyers else None
    return Detectable(days=length, buyers=round(n_buyers), revenue=revenue, bought=bought)


def _n_shoppers(visits: pl.DataFrame, length: float) -> float:
    """Estimate how many shoppers get recommendations in `length` days, or return 0 if unknown."""
    if not len(visits):
        return 0
    days = visits["day"].to_numpy()
    stretch = min(length, days.max() - days.min() + 1)
    latest = visits.filter(pl.col("day") > days.max() - stretch)
    return latest["shopper"].n_unique() * length / stretch
