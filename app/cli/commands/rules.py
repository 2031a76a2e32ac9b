"""`tuijian rules`"""

from typing import Annotated, Literal

from typer import Option

from ...config import Config
from .. import options as shared
from ..output import Format, note, print_rows

MEASURES = ("count", "support", "confidence", "lift")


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
