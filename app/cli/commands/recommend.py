"""`tuijian recommend`"""

from typing import Annotated

from typer import Option

from ....core.runtime.startup import without_collections
from ...config import Config
from .. import options as shared


def recommend(
    model: shared.ModelFolder,
    customer: Annotated[str | None, Option(metavar="ID", help="A known customer.")] = None,
    item: Annotated[
        list[str] | None,
        Option(metavar="ID", help="An item of a visit or a cart, oldest first. May be repeated."),
    ] = None,
    action: Annotated[
        list[str] | None,
        Option(
            metavar="EVENT[=N]:ID",
            help="A step of a visit, oldest first: view=SECONDS:ID, rating=STARS:ID, or cart, "
            "download, remark or purchase with :ID. May be repeated.",
        ),
    ] = None,
    search: Annotated[str | None, Option(metavar="TEXT", help="What was searched for.")] = None,
    trait: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A customer's attribute, as age=38. May be repeated."),
    ] = None,
    everyone: Annotated[bool, Option("--all", help="A list for every customer.")] = False,
    out: shared.ListsFile = None,
    k: shared.ListLength = None,
    method: Annotated[str | None, Option(help="How to score.  [default: blend]")] = None,
    approach: Annotated[
        str | None, Option(help="content, collaborative or hybrid.  [default: hybrid]")
    ] = None,
    weight: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE",
            help="Multiply a type of link: content, purchases, customers, or an attribute such as "
            "price. 0 switches it off. May be repeated.",
        ),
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
    damping: Annotated[
        bool | None, Option(help="Hold back best sellers and repeated authors.  [default: yes]")
    ] = None,
    breakdown: shared.Breakdown = None,
    language: shared.Language = None,
    format: shared.ListFormat = None,
    *,
    config: Config,
) -> None:
    """List items for a customer, a visitor or a cart."""
    with without_collections():
        from ....core.errors import RequestError
        from ....recommend import Recommender
        from ...request_syntax import parse_action, parse_pairs, parse_weights
        from ..list_output import export_all, one_list_format, print_result, request_options

    options = request_options(
        "recommend",
        config,
        allow,
        deny,
        k=k,
        method=method,
        approach=approach,
        weights=parse_weights(weight) if weight else None,
        category=category,
        repeats=repeats,
        editions=editions,
        per_author=per_author,
        per_series=per_series,
        variety=variety,
        novelty=novelty,
        damping=damping,
        breakdown=breakdown,
        language=language,
    )
    if everyone:
        if customer or item or action or search or trait:
            raise RequestError("--all takes no --customer, --item, --action, --search or --trait.")
        export_all(model, "recommend", out, format, **options)
        return
    shown = one_list_format(format, out)
    options |= {"actions": [parse_action(text) for text in action or ()], "search": search}
    options["attributes"] = parse_pairs("--trait", trait or ())
    with without_collections():
        print_result(Recommender.open(model).recommend(customer, item, **options), shown)
