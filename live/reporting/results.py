"""Count the clicks, orders and revenue of the lists shown, and judge an experiment.

Credit says where a sale was seen, not that the list caused it. Only an experiment shows a gain.
When a day's lists expire, their totals and each sale's credit are kept in the archive.
"""

import time
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any, Literal

import polars as pl

from ...core.arrays import DAY
from ...core.data.shop_clock import ShopClock
from ..storage.history import History, select
from ..storage.ids import COUNTER_BITS, first_list_at
from ..storage.journal import Journal
from .credit import Credit
from .experiment import Experiment, relative_gain
from .figures import ArmFigures, ExperimentFigures, Results

SALE_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("time", "within"), pl.Float64),
        **dict.fromkeys(("customer", "session", "order", "order_id", "item"), pl.String),
        **dict.fromkeys(("quantity", "price"), pl.Float64),
        "list_id": pl.Int64,
    }
)
"""An order line, a loan, or with a negative quantity a return. It may be live or exported.

`time` is in UTC. The sale may have happened up to `within` seconds later: a day, if only its date
is known. `order` is the `order_id`, followed by the date if the shop's order numbers recur.
"""
FEWEST_SEARCHERS = 2
"""A query outlasts its lists only if this many shoppers typed it, since it may be personal."""

_PLACE = ["day", "placement", "shelf"]
"""Where a list was shown. The day is on the shop's clock."""
_SALE_KEY = pl.coalesce("order_id", "customer", "session").alias("key")
_SHOPPER = pl.coalesce("c:" + pl.col("customer"), "s:" + pl.col("session"))
_OCCASION = pl.coalesce("order", pl.format("{} {}", _SHOPPER.fill_null(""), "time"))
"""Identifies an order: by its id, or else by its shopper and time."""
_REVENUE = pl.col("quantity") * pl.col("price")


def first_time_of_interest(history: History, since: float) -> float | None:
    """Return the time from which sales must be read to report on the lists shown from `since` on.

    The start of the latest A/B test is covered too. Returns None if there is no list and no test.
    """
    days = [*history.list_days(), *history.archive.days("totals")]
    starts = [float(day * DAY) for day in days if (day + 1) * DAY > since]
    if experiment := Experiment.latest(history.journal):
        starts.append(experiment.start)
    return min(starts, default=None)


def results_of(
    history: History, lines: pl.DataFrame, since: float, credit_hours: float, clock: ShopClock
) -> Results:
    """Count the recommendation lists shown since a UTC time, with their clicks, orders and revenue.

    `lines` holds the shop's sales and returns. The result has the totals by placement and by day,
    and the report of the latest A/B test.
    """
    sales, credit = _net_of_returns(lines), Credit(history, credit_hours)
    first_day, days = int(since // DAY), history.list_days()
    expired = [day for day in history.archive.days("totals") if day >= first_day]
    kept = _with_kept_credit(sales, history, expired)
    counts = history.archive.read("totals", expired, [*_PLACE, "shown", "clicks"], _OF_LISTS)
    credited = [kept.drop_nulls("placement").select(*_PLACE, _OCCASION, revenue=_REVENUE)]
    if days:
        clicks = credit.clicks(days[0], days[-1])
        sales_by_list = credit.with_list(
            kept.filter(pl.col("placement").is_null()).drop(_PLACE), clicks
        )
        for period in (period for period in credit.periods if period.stop > first_day):
            lists = _placed(credit.lists(period), clock).filter(
                pl.col("list") >= first_list_at(since)
            )
            counts.append(_totals(lists, clicks, _PLACE))
            of_day = sales_by_list.join(lists.select("list", *_PLACE), "list")
            credited.append(of_day.select(*_PLACE, _OCCASION, revenue=_REVENUE))
    rows = pl.concat([_NO_FIGURES, *counts, *credited], how="diagonal_relaxed")
    rows = rows.filter(pl.col("day") >= clock.local(since) // DAY)
    shelves = _figures(rows.filter(pl.col("shelf") != ""), "placement", "shelf")
    placements = _figures(rows, "placement")
    for placement in placements:
        own = (shelf for shelf in shelves if shelf["placement"] == placement["placement"])
        placement["shelves"] = [{k: v for k, v in one.items() if k != "placement"} for one in own]
    dated = rows.with_columns(date=pl.col("day").cast(pl.Date).cast(pl.String))
    experiment = Experiment.latest(history.journal)
    verdict = experiment and _verdict(history.journal, experiment, sales, clock)
    return {"placements": placements, "days": _figures(dated, "date"), "experiment": verdict}


_OF_LISTS = pl.col("by") == "shelf"
_NO_FIGURES = pl.DataFrame(
    schema={
        "day": pl.Int64,
        **dict.fromkeys(("placement", "shelf", "order"), pl.String),
        **dict.fromkeys(("shown", "clicks"), pl.Int64),
        "revenue": pl.Float64,
    }
)


def _figures(rows: pl.DataFrame, *by: str) -> list[Any]:
    totals = rows.group_by(*by).agg(
        pl.col("shown", "clicks").sum(),
        orders=pl.col("order").drop_nulls().n_unique(),
        revenue=pl.col("revenue").sum().round(2),
    )
    return totals.sort(*by).to_dicts()


def _placed(lists: pl.DataFrame, clock: ShopClock) -> pl.DataFrame:
    """Add the local `day` on which each list was shown, and rename the column `id` to `list`."""
    shown_at = lists["id"].to_numpy() // 2**COUNTER_BITS // 1000
    days = (shown_at + clock.offsets(shown_at)) // DAY
    return lists.rename({"id": "list"}).with_columns(day=pl.Series(days))


def _totals(lists: pl.DataFrame, clicks: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """Count the lists `shown` and their `clicks`, grouped by the columns `by`.

    Repeated clicks on the same item in the same list count once.
    """
    clicks = clicks.filter(
        pl.col("clicked_list").is_between(lists["list"].min(), lists["list"].max())
    )
    key = ["list", "item"] if "item" in by else ["list"]
    clicked = clicks.select("item", list="clicked_list").unique().group_by(key).len("clicks")
    totals = lists.join(clicked, key, "left").group_by(by)
    return totals.agg(shown=pl.len().cast(pl.Int64), clicks=pl.col("clicks").sum().cast(pl.Int64))


def keep_totals(
    history: History, credit: Credit, day: int, lines: pl.DataFrame, clock: ShopClock
) -> None:
    """Archive a summary of one day's recommendation lists, before the lists themselves are deleted.

    The summary holds the counts of lists and clicks, and where each sale in `lines` was
    recommended. A sale's amount is not stored, so that a later return still corrects the revenue.
    """
    archive = history.archive
    lists = _placed(history.lists(range(day, day + 1)), clock)
    if not len(lists):
        return
    # A guest who signs in is still one shopper.
    signed_in = pl.when(pl.col("session").is_not_null()).then(
        pl.col("customer").max().over("session")
    )
    lists = lists.with_columns(pl.col("customer").fill_null(signed_in))
    searchers = _SHOPPER.drop_nulls().n_unique().over("query")
    lists = lists.with_columns(query=pl.when(searchers >= FEWEST_SEARCHERS).then("query"))
    reach = credit.window / DAY
    clicks = credit.clicks(day, day + int(reach) + 1)
    near = (pl.col("time") // DAY).is_between(day - 1, day + reach + 1)
    sales = lines.filter(
        pl.col("quantity") > 0, near | pl.col("list_id").is_in(lists["list"].implode())
    )
    earlier = [one for one in archive.days("credits") if day - reach - 1 <= one <= day]
    sales = _with_kept_credit(sales.with_row_index("row"), history, earlier)
    sales = credit.with_list(sales.filter(pl.col("placement").is_null()).drop(_PLACE), clicks)
    credits = sales.join(lists.select("list", *_PLACE, "query"), "list").select(
        "time", "customer", "session", "order_id", "item", *_PLACE, "query"
    )
    archive.write("credits", day, pl.concat([*archive.read("credits", [day]), credits]))
    items = lists.select("list", *_PLACE, item=pl.col("items").str.split("\n")).explode("item")
    totals = [
        _totals(lists, clicks, _PLACE).with_columns(by=pl.lit("shelf")),
        _totals(items, clicks, [*_PLACE, "item"]).with_columns(by=pl.lit("item")),
        _totals(lists.drop_nulls("query"), clicks, [*_PLACE, "query"]).with_columns(
            by=pl.lit("query")
        ),
    ]
    # Once this file is written, the lists up to `last_list` no longer count by themselves.
    new = pl.concat(totals, how="diagonal").with_columns(last_list=lists["list"].max())
    archive.write("totals", day, pl.concat([*archive.read("totals", [day]), new]))


def _with_kept_credit(sales: pl.DataFrame, history: History, days: list[int]) -> pl.DataFrame:
    """Add to each sale the day, page and shelf where its item had been recommended.

    The recorded lists of these `days` have expired, so this reads the summaries that replaced them.
    """
    frames = history.archive.read("credits", days)
    if not frames:
        return pl.concat([sales, _NO_FIGURES.select(_PLACE)], how="diagonal")
    credits = pl.concat(frames).select("time", _SALE_KEY, "item", *_PLACE).sort("time")
    return (
        sales.with_columns(_SALE_KEY)
        .sort("time")
        .join_asof(
            credits,
            on="time",
            by=["key", "item"],
            strategy="nearest",
            tolerance=1,
            check_sortedness=False,
        )
        .drop("key")
    )


def _net_of_returns(lines: pl.DataFrame) -> pl.DataFrame:
    """Subtract returned quantities from the sales, and return the sales that remain.

    A return is matched to a sale of the item in the same order, or else to the shopper's latest
    sale of that item.
    """
    lines = lines.sort("time").with_row_index("row").with_columns(shopper=_SHOPPER)
    is_return = pl.col("quantity") < 0
    keys = [
        pl.when(pl.col(name).is_not_null()).then(pl.struct(name, "item").hash())
        for name in ("order", "shopper")
    ]
    involved = lines.filter(
        pl.any_horizontal(key.is_in(key.filter(is_return).implode()) for key in keys)
    )
    quantities, sold_at = {}, {}
    sales_by_key: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    in_turn = involved.sort(is_return, "row").select(
        "row", "time", "order", "shopper", "item", "quantity"
    )
    for row, moment, order, shopper, item, quantity in in_turn.iter_rows():
        owners = ("order", order), ("shopper", shopper)
        own_keys = [(role, id_, item) for role, id_ in owners if id_]
        if quantity > 0:
            quantities[row], sold_at[row] = quantity, moment
            for key in own_keys:
                sales_by_key[key].append(row)
            continue
        left = -quantity
        for sale in reversed(
            next((sales_by_key[key] for key in own_keys if key in sales_by_key), [])
        ):
            if sold_at[sale] <= moment + DAY:
                taken = min(left, quantities[sale])
                quantities[sale], left = quantities[sale] - taken, left - taken
    net = (
        lines["quantity"].clone().scatter([*quantities], [*quantities.values()])
        if quantities
        else lines["quantity"]
    )
    return lines.with_columns(net).filter(pl.col("quantity") > 1e-6).drop("shopper")


def _verdict(
    journal: Journal, experiment: Experiment, sales: pl.DataFrame, clock: ShopClock
) -> ExperimentFigures:
    """Compare the orders and revenue of an A/B test's two groups, and return the report.

    All of a shopper's orders count, from the first list that they saw to the end of the test.
    """
    schema = {
        "shopper": pl.String,
        "experiment": pl.String,
        "control": pl.Int8,
        "assigned": pl.Float64,
        "customer": pl.String,
    }
    with journal.reading() as connection:
        assigned = select(connection, "SELECT * FROM assignments", pl.Schema(schema))
    assigned = assigned.filter(experiment=experiment.settings.name)
    # A session in which a customer signed in counts as that customer.
    sessions = assigned.select("shopper", same="c:" + pl.col("customer")).drop_nulls()
    shoppers = assigned.filter(pl.col("customer").is_null()).select(
        "shopper", "control", "assigned"
    )
    sales = sales.with_columns(shopper=_SHOPPER.replace(*sessions)).join(shoppers, "shopper")
    in_time = pl.col("time").is_between(pl.col("assigned") - pl.col("within"), experiment.end)
    spent = (
        sales.filter(in_time)
        .group_by("shopper")
        .agg(revenue=_REVENUE.sum(), orders=_OCCASION.n_unique())
    )
    shoppers = shoppers.join(spent, "shopper", "left").fill_null(0).sort("shopper")
    usual, control = shoppers.filter(control=0), shoppers.filter(control=1)
    finished, settings = time.time() >= experiment.end, experiment.settings
    gain = {
        name: relative_gain(usual[name].to_numpy(), control[name].to_numpy())
        for name in ("revenue", "orders")
    }
    report = ExperimentFigures(
        name=settings.name,
        days=settings.days,
        share=settings.share,
        options=settings.options,
        start=_written(clock.local(experiment.start)),
        end=_written(clock.local(experiment.end)),
        finished=finished,
        arms=[_arm_figures("usual", usual), _arm_figures("control", control)],
        gain=gain if finished else None,
        verdict="",
    )
    other = "best sellers" if experiment.against_best_sellers else "the other options"
    report["verdict"] = _sentence(report, other)
    return report


def _arm_figures(name: Literal["usual", "control"], shoppers: pl.DataFrame) -> ArmFigures:
    revenue, orders = float(shoppers["revenue"].sum()), float(shoppers["orders"].sum())
    return ArmFigures(
        arm=name,
        shoppers=len(shoppers),
        revenue=round(revenue, 2),
        orders=orders,
        revenue_per_shopper=revenue / max(len(shoppers), 1),
        orders_per_shopper=orders / max(len(shoppers), 1),
    )


def _sentence(report: ExperimentFigures, other: str) -> str:
    if report["gain"] is None:
        return f"The experiment runs until {report['end']}. There is no verdict before then."
    name = "revenue" if report["gain"]["revenue"] else "orders"
    if (gain := report["gain"][name]) is None:
        return "Too few shoppers ordered to compare the two arms. Run a longer experiment."
    interval = f"95% interval: {gain['low']:+.1%} to {gain['high']:+.1%}"
    if gain["low"] <= 0 <= gain["high"]:
        return (
            f"The usual lists and {other} cannot be told apart in {name} per shopper ({interval})."
        )
    change = f"{abs(gain['estimate']):.1%} {'more' if gain['estimate'] > 0 else 'less'}"
    return f"The usual lists brought {change} in {name} per shopper than {other} ({interval})."


def _written(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"
