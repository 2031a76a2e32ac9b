"""`tuijian build`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ....core.messages import some
from ...config import Config
from ..options import CustomersFile, EventFiles, ItemsFile, LayerFolder, with_reading_options
from ..output import note
from .check import print_summary

if TYPE_CHECKING:
    from ....recommend import Recommender


@with_reading_options
def build(
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to save the model in.")],
    items: ItemsFile = None,
    events: EventFiles = None,
    customers: CustomersFile = None,
    product_layer: LayerFolder = None,
    prepare: Annotated[
        list[str] | None,
        Option(metavar="METHOD", help="Also store this method, to spare its first request."),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace a far larger model, or another shop's.")
    ] = False,
    *,
    config: Config,
) -> None:
    """Build a model from a catalogue, events, or both."""
    from ...operations.build import build

    shop = build(
        items,
        events or (),
        customers,
        out=out,
        product_layer=product_layer,
        force=force,
        config=config.amended("recommend", prepare=prepare),
        report=print_summary,
    )
    print_editors(shop)
    note(f"The goal event is a {shop.model.graph.goal}. To change it, set [recommend] goal.")
    example = shop.data.items.ids[shop.data.best_sellers(1)[0]]
    note(f"Saved version {shop.version} of {out}. Try: tuijian similar {out} {example}")


def print_editors(shop: "Recommender") -> None:
    editors = shop.editors
    if editors.block or editors.pins:
        note(f"Items blocked: {len(editors.block):,}. Titles with pins: {len(editors.pins):,}.")
    if unknown := editors.unknown(shop.data.items):
        note(f"Named under [editors], but not in the catalogue: {some(unknown, 10)}")
