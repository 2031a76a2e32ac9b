"""`tuijian recommend`"""

from typing import Annotated

from typer import Option

from .. import options as shared
from ..terminal import Format


def recommend(
    model: shared.ModelFolder,
    customer: Annotated[str | None, Option(metavar="ID", help="A known customer.")] = None,
    item: Annotated[
        list[str] | None,
        Option(metavar="ID", help="An item of a visit or a cart, oldest first. May be repeated."),
    ] = None,
    k: shared.ListLength = None,
    method: Annotated[str | None, Option(help="How to score.  [default: blend]")] = None,
    approach: Annotated[
        str | None, Option(help="content, collaborative or hybrid.  [default: hybrid]")
    ] = None,
    allow: shared.AllowFile = None,
    deny: shared.DenyFile = None,
    category: shared.Category = None,
    repeats: Annotated[
        bool | None, Option("--repeats", help="Offer what the customer already has, too.")
    ] = None,
    editions: shared.Editions = None,
    per_author: shared.PerAuthor = None,
    per_series: shared.PerSeries = None,
    variety: shared.Variety = None,
    novelty: shared.Novelty = None,
    breakdown: shared.Breakdown = None,
    language: shared.Language = None,
    format: shared.OutputFormat = Format.TABLE,
    config: shared.Config = None,
) -> None:
    """List items for a customer, a visitor or a cart."""
    from ...recommend import Recommender
    from ..lists import print_result, request_options

    options = request_options(
        config,
        allow,
        deny,
        k=k,
        method=method,
        approach=approach,
        category=category,
        repeats=repeats,
        editions=editions,
        per_author=per_author,
        per_series=per_series,
        variety=variety,
        novelty=novelty,
        breakdown=breakdown,
        language=language,
    )
    print_result(Recommender.open(model).recommend(customer, item, **options), format)
