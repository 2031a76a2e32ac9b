"""Report what the lists earned, from the lists and clicks recorded and all the shop's sales.

A report does not import `recommend`, because that would add half a second to the command.
"""

from collections.abc import Mapping
from contextlib import closing
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any, get_args

from ...core.data.moments import parse_time
from ...core.errors import RequestError
from ...core.storage.artifact import Artifact, Folder
from ...live.reporting.credit import Credit
from ...live.reporting.figures import Breakdown, Results
from ...live.reporting.keeping import keep_results
from ...live.reporting.results import Report
from ...live.storage.history import History
from ...live.storage.journal import Journal
from ..config import Config, ConfigSource
from ..store.sales import ShopSales

_EARNINGS = ("clicks", "orders", "revenue")
COLUMNS: dict[str | None, tuple[str, ...]] = {
    None: ("placement", "shelf", "shown", *_EARNINGS),
    "placement": ("placement", "shown", *_EARNINGS),
    "shelf": ("placement", "shelf", "shown", *_EARNINGS),
    "day": ("date", "shown", *_EARNINGS),
    "item": ("item_id", "title", "shown", *_EARNINGS),
    "search": ("query", "searches", "not_found", *_EARNINGS),
}
"""For each value of `by`, the columns of the rows that `table` returns."""


def results(
    model: Folder,
    since: date | str | None = None,
    *,
    by: Breakdown | None = None,
    plan: bool = False,
    config: ConfigSource = None,
) -> Results:
    """Count the recommendation lists shown, and the clicks, orders and revenue that followed.

    The figures are given for each placement (a page or e-mail) and shelf (one list on that page).

    >>> from tuijian.live import LiveShop
    >>> _ = LiveShop.open("model").recommend("M0042", placement="home")
    >>> [(row["placement"], row["shown"]) for row in results("model")["placements"]]
    [('home', 1)]

    Args:
        model: The folder that `build` wrote.
        since: Count only the lists shown from this date or time on, on the shop's clock.
        by: `item` adds `items`, with every title of the catalogue. `search` adds `searches`.
            The figures by `placement`, `shelf` and `day` are always given.
        plan: Add `plan`: the gains that A/B tests of 2, 4 and 8 weeks could detect.
        config: Settings, as for `build`. Only `credit_hours` and the experiment's `share` under
            `[live]` apply.

    Returns:
        The figures by `placements`, each with its `shelves`, and by `days`. Also all the
        `experiments`, and the latest one as `experiment`.

    Raises:
        RequestError: If `since` is no date, or `by` is unknown.
    """
    if by not in COLUMNS:
        raise RequestError(f"by is {by!r}. Choose from: {', '.join(get_args(Breakdown))}.")
    given, store = Config.of(config).live, Artifact(model, "model")
    with closing(Journal(store)) as journal:
        history, usual_hours = History(journal), journal.settings().credit_hours
        sales = ShopSales(store, history)
        start = 0.0 if since is None else parse_time("since", since, sales.clock)
        hours = given.credit_hours if "credit_hours" in given.model_fields_set else usual_hours
        credit = Credit(history, hours, sales.clock, reuse=hours == usual_hours)
        report = Report(credit, sales, start)
        found = report.overview()
        if by == "item":
            found["items"] = report.items(sales.titles())
        if by == "search":
            found["searches"] = report.searches()
        if plan:
            share = given.experiment.share if given.experiment else 0.5
            found["plan"] = report.plan(share)
        return found


def table(found: Results, by: Breakdown | None) -> list[Mapping[str, Any]]:
    """Return the clicks, orders and revenue of recommendations as table rows, grouped by `by`.

    Without `by`, there is a total row for each placement (a page or e-mail), followed by a row for
    each shelf (one list on that page). Revenue is written to the cent.
    """
    rows: list[Mapping[str, Any]] = []
    if by == "day":
        rows += found["days"]
    elif by in ("item", "search"):
        rows += found.get("items", []) if by == "item" else found.get("searches", [])
    else:
        for placement in found["placements"]:
            if by != "shelf" or not placement["shelves"]:
                rows.append({**placement, "shelf": "(all)"})
            if by != "placement":
                rows += [{**placement, **shelf} for shelf in placement["shelves"]]
    return [{**row, "revenue": money(row["revenue"])} for row in rows]


@lru_cache  # Most items of a large catalogue have earned nothing.
def money(amount: float) -> Decimal:
    return Decimal(f"{amount:.2f}")


def store_results(store: Artifact, *, after_erasure: bool = False) -> None:
    """Compute and save the click counts, daily totals and A/B test results of recommendations.

    `tuijian results` reports these figures. Sales are read from the current model version and from
    the events sent to the service. The caller must hold the lock of the model folder `store`.
    """
    with closing(Journal(store)) as journal:
        if journal.path.exists():
            sales = ShopSales(store, history := History(journal))
            keep_results(history, sales, sales.clock, after_erasure=after_erasure)
