"""`tuijian similar`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ....core.runtime.startup import without_collections
from ...config import Config
from .. import options as shared


def similar(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model, or a product layer.")],
    item: Annotated[str | None, Argument(metavar="ITEM", help="The id of an item.")] = None,
    every_title: Annotated[bool, Option("--all", help="A list for every title.")] = False,
    out: shared.ListsFile = None,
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
    format: shared.ListFormat = None,
    *,
    config: Config,
) -> None:
    """List the items most like one item."""
    with without_collections():
        from ....core.errors import RequestError
        from ....recommend import Recommender
        from ..list_output import export_all, one_list_format, print_result, request_options

    if every_title == (item is not None):
        raise RequestError("Give either the id of an item or --all.")
    options = request_options(
        "similar",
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
    if item is None:
        export_all(model, "similar", out, format, kind=kind, **options)
        return
    shown = one_list_format(format, out)
    with without_collections():
        print_result(Recommender.open(model).similar(item, kind=kind, **options), shown)
