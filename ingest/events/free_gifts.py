"""Detect free gifts: items that cost nothing and come with most orders."""

import numpy as np
import polars as pl

from ...core.data.baskets import in_most_baskets
from ...core.messages import counted
from ..catalogue.non_products import listing, named
from ..schema.word_lists import pattern
from ..settings import IngestSettings
from ..table.report import IngestReport
from .lines import SALE, Lines


def free_gifts(
    lines: Lines, items: pl.DataFrame, settings: IngestSettings, report: IngestReport
) -> list[str]:
    """Return the ids of free gifts: items that cost nothing and are in most orders.

    Such items should not be recommended. An item that is in most orders but is not free only gets a
    note in the report.
    """
    sales = lines.with_frame(lines.frame.filter(SALE & pl.col("order").is_not_null()))
    baskets = int(np.count_nonzero(sales["order"].counts()))
    frequent = np.flatnonzero(in_most_baskets(sales["item"].counts(), baskets))
    if not len(frequent):
        return []
    common = (
        sales.frame.filter(pl.col("item").is_in(frequent.tolist()))
        .group_by("item")
        .agg(orders=pl.col("order").n_unique(), paid=pl.col("price").median())
        .with_columns(item_id=pl.lit(lines["item"].values).gather("item"))
    )
    common = common.filter(in_most_baskets(common["orders"].to_numpy(), baskets))
    common = common.select("paid", "item_id").join(items, "item_id")
    paid = common["paid"] if (sales.frame["price"] > 0).any() else common["paid"].clear(len(common))
    if "price" in items and (items["price"] != "0").any():
        paid = paid.fill_null(common["price"].cast(pl.Float64))
    free = (paid == 0) | (paid.is_null() & common["title"].str.contains(pattern("titles.gifts")))
    free = free.fill_null(value=False) & ~named(common, settings.keep)
    if free.any():
        report.notes.append(
            "Free and in most orders, so never offered (--keep overrides): "
            f"{listing(common.filter(free))}."
        )
    if not free.all():
        report.notes.append(
            f"In most of the {counted(baskets, 'order')}: {listing(common.filter(~free))}. "
            "If that is a gift, leave it out with --exclude."
        )
    return common["item_id"].filter(free).to_list()
