"""Compare the two arms of each experiment, and word the verdict.

The unit of the comparison is a draw: a shopper's first request, with the sessions and customer ids
that later shared its arm. Reports call it a shopper. Every order counts, from that request to the
end. An order counts for the browser in which it was placed, because that browser's lists led to it.
"""

import json
import time
from datetime import UTC, datetime
from typing import Any

import polars as pl

from ...core.arrays import DAY
from ..experiment import Arm, Experiment
from ..storage.history import select
from ..storage.journal import Journal
from ..upkeep import delete_assignments
from .credit import SHOWN_AT, Credit
from .figures import ArmFigures, Detectable, ExperimentFigures, Gain
from .gain import has_expected_sizes, relative_gain
from .ledger import Ledger, SalesSource
from .plan import plan

SETTLING_DAYS = 30
"""Returns and late exports change a verdict for this long after the end. Then the figures are
stored for good, and the shoppers' arms are deleted."""
MAX_UNLINKED_SHARE = 0.1
"""If more of the buyers may have browsed in the other arm unnoticed, the gain is not measurable."""
_ASSIGNMENT = pl.Schema(
    {
        **dict.fromkeys(("shopper", "customer"), pl.String),
        **dict.fromkeys(("control", "clicked", "draw"), pl.Int64),
        "time": pl.Float64,
    }
)
_MEASURES = {"revenue": "cents", "orders": "orders", "bought": "bought", "clicked": "clicked"}


def verdicts(credit: Credit, source: SalesSource, ledger: Ledger) -> list[ExperimentFigures]:
    """Return the results of every A/B test, the latest test first."""
    journal, reports = credit.history.journal, []
    for experiment in Experiment.all(journal):
        figures = _stored(journal, experiment, "figures")
        if figures is None:
            detectable = _stored(journal, experiment, "plan")
            detectable = detectable or _plan(credit, source, ledger, experiment)
            figures = _figures(credit, experiment, ledger.sales, detectable)
        reports.append(figures)
    return reports


def store_verdicts(credit: Credit, source: SalesSource, ledger: Ledger, now: float) -> None:
    """Save each A/B test's smallest detectable gain, and the final results of old tests.

    Results are final `SETTLING_DAYS` days after a test's end, to allow for returns and late
    exports. The record of which shopper was in which group is then deleted.
    """
    journal = credit.history.journal

    def store(column: str, value: object, name: str) -> None:
        with journal.writing() as connection:
            statement = f"UPDATE experiments SET {column} = ? WHERE name = ?"
            connection.execute(statement, (json.dumps(value), name))

    for experiment in Experiment.all(journal):
        name, detectable = experiment.settings.name, _stored(journal, experiment, "plan")
        if detectable is None:
            store("plan", detectable := _plan(credit, source, ledger, experiment), name)
        if experiment.end + SETTLING_DAYS * DAY < now:
            if _stored(journal, experiment, "figures") is None:
                store("figures", _figures(credit, experiment, ledger.sales, detectable), name)
            delete_assignments(journal, name)


def store_clickers(journal: Journal, clicks: pl.DataFrame) -> None:
    """Flag the shoppers who made one of these clicks during an A/B test, in the database.

    Old clicks are deleted, so the test's results need the flag to count the shoppers who clicked.
    """
    for experiment in Experiment.all(journal):
        if shoppers := _clickers(experiment, clicks):
            with journal.writing() as connection:
                connection.execute(
                    "UPDATE assignments SET clicked = 1 WHERE experiment = ? "
                    "AND shopper IN (SELECT value FROM json_each(?))",
                    (experiment.settings.name, json.dumps(shoppers)),
                )


def _clickers(experiment: Experiment, clicks: pl.DataFrame) -> list[str]:
    """List the shoppers who clicked a recommendation list that was part of this A/B test.

    A shopper is written as `s:` plus the session id, or `c:` plus the customer id if the click has
    no session.
    """
    clicks = clicks.filter(experiment.start - 1 <= SHOWN_AT)
    clicks = clicks.filter(pl.col("time") <= experiment.counted_until)
    if experiment.settings.placements:
        clicks = clicks.filter(pl.col("placement").is_in(experiment.settings.placements))
    key = pl.coalesce("s:" + pl.col("session"), "c:" + pl.col("customer"))
    return clicks.select(key.drop_nulls().unique()).to_series().to_list()


def _stored(journal: Journal, experiment: Experiment, column: str) -> Any:
    query = f"SELECT {column} FROM experiments WHERE name = ?"
    return json.loads(journal.rows(query, [experiment.settings.name])[0][0] or "null")


def _plan(
    credit: Credit, source: SalesSource, ledger: Ledger, experiment: Experiment
) -> Detectable:
    share, days = experiment.settings.share, experiment.settings.days
    return plan(credit.history, source, ledger, experiment.start, share, [days])[0]


def _figures(
    credit: Credit, experiment: Experiment, sales: pl.LazyFrame, detectable: Detectable
) -> ExperimentFigures:
    settings = experiment.settings
    with credit.history.journal.reading() as connection:
        query = f"SELECT {', '.join(_ASSIGNMENT)} FROM assignments WHERE experiment = ?"
        assigned = select(connection, query, _ASSIGNMENT, [settings.name])
    recent = [credit.clicks(range(day, day + 1)) for day in credit.open_days]
    clickers = [key for clicks in recent for key in _clickers(experiment, clicks)]
    has_clicked = (pl.col("clicked") == 1) | pl.col("shopper").is_in(clickers)
    draws = assigned.group_by("draw").agg(
        pl.col("control").first(), drawn=pl.col("time").min(), clicked=has_clicked.any()
    )
    orders = _with_draws(sales, assigned, experiment).join(draws, "draw", "left")
    counted = orders.filter(pl.col("until") >= pl.col("drawn"))
    spent = counted.group_by("draw").agg(pl.col("cents").sum(), orders=pl.col("order").n_unique())
    draws = draws.join(spent, "draw", "left").fill_null(0).with_columns(bought=pl.col("orders") > 0)
    usual, control = draws.filter(control=0), draws.filter(control=1)

    def gain(column: str) -> Gain | None:
        return relative_gain(*(arm[column].cast(pl.Float64).to_numpy() for arm in (usual, control)))

    def written(moment: float) -> str:
        return f"{datetime.fromtimestamp(credit.clock.local(moment), UTC):%Y-%m-%d %H:%M}"

    stopped = experiment.stopped
    finished = stopped is None and time.time() >= experiment.end
    arms_by_customer = (
        _of_customers(assigned).group_by("customer").agg(pl.col("control").n_unique())
    )
    report = ExperimentFigures(
        name=settings.name,
        days=settings.days,
        share=settings.share,
        control=settings.control,
        options=settings.options,
        placements=list(settings.placements) if settings.placements else None,
        start=written(experiment.start),
        end=written(experiment.end),
        finished=finished,
        interrupted=None if stopped is None else written(stopped),
        detectable=detectable,
        arms=[_arm_figures("usual", usual), _arm_figures("control", control)],
        expected_sizes=has_expected_sizes(len(usual), len(control), settings.share),
        saw_both=int((arms_by_customer["control"] > 1).sum()),
        guests_unlinked=_are_guests_unlinked(assigned, orders),
        gain={name: gain(column) for name, column in _MEASURES.items()} if finished else None,
        verdict="",
    )
    report["verdict"] = " ".join([_outcome(report, experiment), *_cautions(report)])
    return report


def _are_guests_unlinked(assigned: pl.DataFrame, orders: pl.DataFrame) -> bool:
    """Return whether many buyers may have browsed as guests, in sessions not linked to them.

    Such a buyer is assigned to an A/B test group twice: as a guest, and again at the checkout.
    About half of those buyers' orders then count for the wrong group, so the measured gain is too
    small.
    """
    sessions = assigned.filter(pl.col("shopper").str.starts_with("s:"))
    n_guests, buyers = sessions["customer"].null_count(), orders["draw"].drop_nulls().unique()
    if not len(buyers):
        return n_guests > 0 and len(orders) > 0
    n_unlinked = int((~buyers.is_in(sessions["draw"].implode())).sum())
    return min(n_unlinked, n_guests) > MAX_UNLINKED_SHARE * len(buyers)


def _of_customers(assigned: pl.DataFrame) -> pl.DataFrame:
    """Keep the A/B test group assignments that belong to a known customer.

    An assignment is made to a customer, or to a browser session. A session's assignment is kept if
    a customer signed in to that session. The `customer` column of the result holds the customer's
    id.
    """
    own = pl.when(pl.col("shopper").str.starts_with("c:")).then(pl.col("shopper").str.slice(2))
    return assigned.with_columns(customer=pl.coalesce(own, "customer")).drop_nulls("customer")


def _with_draws(
    sales: pl.LazyFrame, assigned: pl.DataFrame, experiment: Experiment
) -> pl.DataFrame:
    """Return the sales during an A/B test, each with the group assignment that it counts for.

    The added column `draw` identifies one random assignment of a shopper to a group. A sale takes
    the assignment of its session. If the session has none, the sale takes the customer's latest
    assignment before the sale. If the customer has none either, `draw` is null.
    """
    until = (pl.col("time") + pl.col("within")).alias("until")
    during = (until >= experiment.start) & (pl.col("time") <= experiment.counted_until)
    rows = sales.filter(during, pl.col("order").is_not_null())
    rows = rows.select("customer", "order", "cents", until, shopper="s:" + pl.col("session"))
    rows = rows.collect(engine="streaming")
    rows = rows.join(assigned.select("shopper", "draw"), "shopper", "left").sort("until")
    rows = rows.join_asof(
        _of_customers(assigned).select("customer", "time", of_customer="draw").sort("time"),
        left_on="until",
        right_on="time",
        by="customer",
        check_sortedness=False,
    )
    return rows.with_columns(draw=pl.coalesce("draw", "of_customer"))


def _arm_figures(arm: Arm, draws: pl.DataFrame) -> ArmFigures:
    totals = {name: int(draws[column].sum()) for name, column in _MEASURES.items()}
    n_shoppers = max(len(draws), 1)
    return ArmFigures(
        arm=arm,
        shoppers=len(draws),
        revenue=totals["revenue"] / 100,
        orders=totals["orders"],
        revenue_per_shopper=totals["revenue"] / 100 / n_shoppers,
        orders_per_shopper=totals["orders"] / n_shoppers,
        share_bought=totals["bought"] / n_shoppers,
        share_clicked=totals["clicked"] / n_shoppers,
    )


def _outcome(report: ExperimentFigures, experiment: Experiment) -> str:
    if report["interrupted"]:
        return (
            f"The experiment was interrupted at {report['interrupted']}, when shoppers were served "
            "without it, so it has no verdict. Later orders are not counted."
        )
    if (gains := report["gain"]) is None:
        running = f"The experiment runs until {report['end']}. There is no verdict before then."
        return f"{running} {detectable_in_words(report['detectable'])}"
    if not report["expected_sizes"]:
        return "The experiment cannot measure the gain."
    other = "best sellers" if experiment.against_best_sellers else "the other options"
    other = "no lists" if report["control"] == "none" else other
    main = "revenue" if gains["revenue"] else "orders"
    sentences = [
        _comparison(gain, measure, other)
        for measure, gain in (
            (f"{main} per shopper", gains[main]),
            ("the share who bought", gains["bought"]),
            ("the share who clicked", None if report["control"] == "none" else gains["clicked"]),
        )
        if gain
    ]
    if gains[main] is None:
        too_few = "Too few shoppers ordered to compare the two arms. Run a longer experiment."
        sentences.insert(0, too_few)
    return " ".join(sentences)


def _comparison(gain: Gain, measure: str, other: str) -> str:
    interval = f"95% interval: {gain['low']:+.1%} to {gain['high']:+.1%}"
    if gain["low"] <= 0 <= gain["high"]:
        return f"The usual lists and {other} cannot be told apart in {measure} ({interval})."
    change = f"{abs(gain['estimate']):.1%} {'more' if gain['estimate'] > 0 else 'less'}"
    return f"The usual lists brought {change} in {measure} than {other} ({interval})."


def detectable_in_words(detectable: Detectable) -> str:
    """Describe in one sentence the smallest gain in sales that an A/B test could detect."""
    start = f"With about {detectable['buyers']:,} buyers in {detectable['days']:g} days,"
    if detectable["bought"] is None:
        return f"{start} this shop has too few for an experiment to decide anything."
    gains = [f"{detectable['bought']:.0%} in the share who buy"]
    if detectable["revenue"] is not None:
        gains.insert(0, f"{detectable['revenue']:.0%} in revenue")
    return f"{start} it can detect a gain of about {', or '.join(gains)}."


def _cautions(report: ExperimentFigures) -> list[str]:
    """List warnings, as sentences, about what may make an A/B test's results misleading."""
    cautions = []
    if not report["expected_sizes"]:
        cautions.append(
            "The arms' sizes are further from the planned share than chance explains. Check that "
            "no cache, script or crawler treats the arms differently."
        )
    if report["guests_unlinked"]:
        cautions.append(
            "Many orders are linked to no session, so the experiment cannot measure the gain from "
            "lists that guests saw. Send `session_id` with each order."
        )
    if report["saw_both"]:
        cautions.append(
            f"Customers who saw both arms, in different browsers: {report['saw_both']:,}. Each "
            "order counts for the browser in which it was placed. If a list led to an order in "
            "the other browser, the true difference is larger than the estimate."
        )
    return cautions
