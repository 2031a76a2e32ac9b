"""The commands that report on a model: `info`, `results` and `rules`."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ...config import Config
from .. import options as shared
from ..output import Format, note, print_json, print_rows, say

if TYPE_CHECKING:
    from ....live.reporting.figures import Detectable, ExperimentFigures

MEASURES = ("count", "support", "confidence", "lift")


MOST_TABLE_ROWS = 200
"""A table for people lists this many items or queries. CSV and JSON have all."""


def info(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model, or a product layer.")],
    format: shared.OutputFormat = Format.TABLE,
) -> None:
    """Show a model's contents, its learned weights, and its accuracy on held-out events."""
    from ....recommend import Recommender
    from ....recommend.summary import summarise

    summary = summarise(Recommender.open(model))
    if format is Format.JSON:
        print_json(summary)
        return
    signals, checks = summary.pop("signals"), summary.pop("hold_out")
    facts = [{"fact": name.replace("_", " "), "value": value} for name, value in summary.items()]
    print_rows(facts, ("fact", "value"), format)
    if format is Format.CSV:
        return
    if summary["learned_from_requests"]:
        say("\nWhat each signal is worth: how much more it gave to what people went on to choose.")
    else:
        say("\nFixed weights apply: none were learned from the history.")
    print_rows(signals, ("signal", "draws_on", "worth"))
    if checks:
        say("\nNDCG@20 on held-out requests that the weights were not fitted on:")
        print_rows(checks, ("situation", "requests", "blend", "best_sellers"))


def results(
    model: shared.ModelFolder,
    since: Annotated[
        str | None, Option(metavar="DATE", help="Count the lists shown from this day on.")
    ] = None,
    by: Annotated[
        Literal["placement", "shelf", "day", "item", "search"] | None,
        Option(help="Give a row for each.  [default: each placement, and then its shelves]"),
    ] = None,
    plan: Annotated[
        bool, Option("--plan", help="Say what gain an experiment could detect in this shop.")
    ] = False,
    format: shared.OutputFormat = Format.TABLE,
    *,
    config: Config,
) -> None:
    """Show the clicks, orders and revenue that followed recommendations, and A/B test results."""
    from ...operations.results import COLUMNS, results, table

    report = results(model, since, by=by, plan=plan, config=config)
    if format is Format.JSON:
        print_json(report)
        return
    if "plan" in report:
        _print_plan(report["plan"], format)
        return
    if not report["placements"]:
        note("No list was recorded. A request is recorded if it names a placement.")
    rows = table(report, by)
    if format is Format.CSV:
        print_rows(rows, COLUMNS[by], format)
        return
    is_cut = by in ("item", "search") and len(rows) > MOST_TABLE_ROWS
    print_rows(rows[:MOST_TABLE_ROWS] if is_cut else rows, COLUMNS[by], format)
    if is_cut:
        say(f"\nThese are the first {MOST_TABLE_ROWS} of {len(rows):,}. For all, add --format csv.")
    if by == "item":
        say(f"\nItems that were never shown: {sum(not row['shown'] for row in rows):,}.")
    say("\nRevenue is credited to a list that showed the item. It may have come without the list.")
    if by == "search":
        from ....live.reporting.searches import FEWEST_SEARCHERS

        say(f"A query is listed only if at least {FEWEST_SEARCHERS} shoppers typed it.")
    for experiment in () if by else report["experiments"]:
        _print_experiment(experiment)


def _print_plan(plan: "list[Detectable]", format: Format) -> None:
    if format is Format.CSV:
        print_rows(plan, ("days", "buyers", "revenue", "bought"), format)
        return

    def gain(share: float | None) -> str:
        return "cannot tell" if share is None else f"{share:.1%}"

    rows = [
        {
            "weeks": int(row["days"] // 7),
            "buyers": row["buyers"],
            "gain in revenue": gain(row["revenue"]),
            "gain in the share who buy": gain(row["bought"]),
        }
        for row in plan
    ]
    print_rows(rows, [*rows[0]])
    say(
        "\nAn experiment of that length would find a gain of that size four times in five. A "
        'smaller gain\nwould often end as "cannot be told apart". Each arm needs 30 buyers.'
    )


def _print_experiment(experiment: "ExperimentFigures") -> None:
    from ...operations.results import money

    say("\nExperiment {name}, from {start} to {end}\n".format(**experiment))
    rows = [
        {
            "arm": arm["arm"],
            "shoppers": arm["shoppers"],
            "clicked": f"{arm['share_clicked']:.2%}",
            "bought": f"{arm['share_bought']:.2%}",
            "orders": arm["orders"],
            "revenue": money(arm["revenue"]),
            "orders_per_shopper": arm["orders_per_shopper"],
            "revenue_per_shopper": money(arm["revenue_per_shopper"]),
        }
        for arm in experiment["arms"]
    ]
    print_rows(rows, [*rows[0]])
    say(f"\n{fill(experiment['verdict'], 100)}")


def rules(
    model: shared.ModelFolder,
    kind: Annotated[
        Literal["purchase", "content"], Option(help="From purchases, or from sets of like items.")
    ] = "purchase",
    baskets: Annotated[
        Literal["customers", "orders"] | None,
        Option(help="What gives one set of purchases.  [default: customers]"),
    ] = None,
    min_support: Annotated[
        float | None,
        Option(
            metavar="0..1", help="The share of sets that a rule needs.  [default: 0.001 or more]"
        ),
    ] = None,
    most_items: Annotated[
        int | None, Option(metavar="N", help="In a rule, from 2 to 4.  [default: 3]")
    ] = None,
    significance: Annotated[
        float | None,
        Option(metavar="0..1", help="Of the chi-square test. 1 skips it.  [default: 0.05]"),
    ] = None,
    item: Annotated[str | None, Option(metavar="ID", help="Only rules from this item.")] = None,
    sort: Annotated[
        Literal["support", "confidence", "lift"], Option(help="What comes first.")
    ] = "support",
    top: Annotated[
        int | None,
        Option(metavar="N", min=1, help="How many to list.  [default: 30 in a table, else all]"),
    ] = None,
    format: shared.OutputFormat = Format.TABLE,
    *,
    config: Config,
) -> None:
    """List association rules with their support, confidence and lift."""
    from ....core.errors import RequestError
    from ....recommend import Recommender
    from ....recommend.methods.rules.mining import SUPPORT_SETTINGS, ThresholdError

    shop = Recommender.open(model)
    items = shop.data.items
    source = None if item is None else items.index(item)
    if source == -1:
        raise RequestError(f"There is no item {item!r}. Give an id from the catalogue.")
    from_file = config.recommend.rules.model_dump(exclude_unset=True)
    settings = shop.model.settings.rules.overridden(**from_file).overridden(
        baskets=baskets,
        most_items=most_items,
        significance=significance,
        **{SUPPORT_SETTINGS[kind]: min_support},
    )
    found = shop.mine_rules(kind, settings)
    if found.advice:
        raise ThresholdError(found.advice)
    listed = found.ranked(sort, source)[: top or (30 if format is Format.TABLE else None)]
    note(
        f"{len(found):,} rules from {found.n_baskets:,} sets, each in at least "
        f"{found.min_count:,} of them. Listing {len(listed):,}."
        if len(found)
        else f"No rules: in {found.n_baskets:,} sets, no two items go together more than by chance."
    )
    measures = {name: getattr(found, name) for name in MEASURES}

    def row(rule: int) -> dict[str, object]:
        cells: dict[str, object] = {name: values[rule].item() for name, values in measures.items()}
        for side, links in (("body", found.antecedents), ("head", found.consequents)):
            cells[side] = [items.ids[index] for index in links.row(rule)[0]]
            cells[f"{side}_titles"] = [items.title(index) for index in links.row(rule)[0]]
        return cells

    columns = ("body", "head", *MEASURES, "body_titles", "head_titles")
    print_rows(map(row, listed), columns, format)
