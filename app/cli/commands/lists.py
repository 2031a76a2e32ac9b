"""The commands that print recommendations: `recommend`, `similar`, `shelves` and `audience`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from ...config import Config
from .. import options as shared
from ..output import Format, note, print_rows


@shared.with_list_options()
def recommend(
    model: shared.ModelFolder,
    customer: shared.Customer = None,
    session: shared.Session = None,
    item: shared.Visit = None,
    action: shared.Steps = None,
    search: shared.SearchText = None,
    trait: shared.Traits = None,
    everyone: shared.Everyone = False,
    skip: shared.SkipFiles = None,
    out: shared.ListsFile = None,
    format: shared.ListFormat = None,
    *,
    given: dict[str, Any],
    config: Config,
) -> None:
    """Recommend items for a customer, a visitor or a cart."""
    from .. import list_output

    options = list_output.request_options("recommend", config, given)
    whom = list_output.shopper_keywords(everyone, customer, session, item, action, search, trait)
    if everyone:
        list_output.export_all(model, "recommend", out, format, skip=skip or (), **options)
        return
    shown = list_output.one_list_format(format, out, skip)
    list_output.print_result(list_output.asked(model, "recommend", **whom, **options), shown)


@shared.with_list_options("method", "approach", "damping")
def similar(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model, or a product layer.")],
    item: Annotated[str | None, Argument(metavar="ITEM", help="The id of an item.")] = None,
    every_title: Annotated[bool, Option("--all", help="A list for every title.")] = False,
    out: shared.ListsFile = None,
    kind: Annotated[
        Literal["content", "together", "both"],
        Option(help="Alike in content, bought together, or both."),
    ] = "both",
    customer: Annotated[
        str | None, Option(metavar="ID", help="Leave out what this customer has.")
    ] = None,
    session: shared.Session = None,
    format: shared.ListFormat = None,
    *,
    given: dict[str, Any],
    config: Config,
) -> None:
    """List the items most like one item."""
    from ....core.errors import RequestError
    from ..list_output import asked, export_all, one_list_format, print_result, request_options

    if every_title == (item is not None):
        raise RequestError("Give either the id of an item or --all.")
    if every_title and (customer or session):
        raise RequestError("--all takes no --customer or --session.")
    options = request_options("similar", config, given)
    if item is None:
        export_all(model, "similar", out, format, kind=kind, **options)
        return
    shown = one_list_format(format, out)
    options |= {"item": item, "kind": kind, "customer": customer, "session": session}
    print_result(asked(model, "similar", **options), shown)


@shared.with_list_options("offset")
def shelves(
    model: shared.ModelFolder,
    placement: Annotated[
        str, Argument(metavar="PLACEMENT", help="home, product, cart, search, email, or your own.")
    ],
    customer: shared.Customer = None,
    session: shared.Session = None,
    item: shared.Visit = None,
    action: shared.Steps = None,
    search: shared.SearchText = None,
    trait: shared.Traits = None,
    everyone: shared.Everyone = False,
    skip: shared.SkipFiles = None,
    out: shared.ListsFile = None,
    format: shared.ListFormat = None,
    *,
    given: dict[str, Any],
    config: Config,
) -> None:
    """Fill a page or e-mail with several lists. No book appears twice, even in another edition."""
    from ....live import LiveShop
    from .. import list_output

    options = list_output.request_options("shelves", config, given)
    whom = list_output.shopper_keywords(everyone, customer, session, item, action, search, trait)
    if everyone:
        options |= {"placement": placement, "skip": skip or (), "config": config}
        list_output.export_all(model, "shelves", out, format, **options)
        return
    shown = list_output.one_list_format(format, out, skip)
    shop = LiveShop(model, placements=config.editors.placements)
    list_output.print_page(shop.shelves(placement, **whom, **options, preview=True), shown)


def audience(
    model: shared.ModelFolder,
    item: Annotated[str, Argument(metavar="ITEM", help="The id of an item, new or old.")],
    k: Annotated[int, Option("-k", help="How many customers to list.")] = 100,
    language: shared.Language = None,
    format: shared.OutputFormat = Format.TABLE,
    *,
    config: Config,
) -> None:
    """List the customers most likely to want an item."""
    from ....live import LiveShop

    wording: Any = language or config.request.language
    prospects = LiveShop(model).audience(item, k, language=wording)
    if not prospects:
        note("This model has no customer with a history who lacks the work.")
    print_rows(map(asdict, prospects), ("customer_id", "score", "reason"), format)
