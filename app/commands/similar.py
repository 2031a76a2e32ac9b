"""`tuijian similar`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from .. import options as shared
from ..terminal import Format


def similar(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model, or a product layer.")],
    item: Annotated[str, Argument(metavar="ITEM", help="The id of an item.")],
    k: shared.ListLength = None,
    kind: Annotated[
        Literal["content", "together", "both"],
        Option(help="Alike in content, bought together, or both."),
    ] = "both",
    allow: shared.AllowFile = None,
    deny: shared.DenyFile = None,
    category: shared.Category = None,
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
    """List the items most like one item."""
    from ...recommend import Recommender
    from ..lists import print_result, request_options

    options = request_options(
        config,
        allow,
        deny,
        k=k,
        category=category,
        editions=editions,
        per_author=per_author,
        per_series=per_series,
        variety=variety,
        novelty=novelty,
        breakdown=breakdown,
        language=language,
    )
    print_result(Recommender.open(model).similar(item, kind=kind, **options), format)
