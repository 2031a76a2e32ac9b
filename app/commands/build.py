"""`tuijian build`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..options import Config, CustomersFile, EventFiles, ItemsFile, LayerFolder
from ..reading_options import with_reading_options
from ..terminal import note
from .check import print_summary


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
    config: Config = None,
) -> None:
    """Build a model from a catalogue, events, or both."""
    from ...core.artifact import Artifact
    from ...ingest import IngestSettings
    from ...recommend import RecommendSettings
    from ..building import fit_shop, read_shop
    from ..settings import section

    Artifact(out, "model").check_target()
    settings = section(config, "recommend", RecommendSettings, prepare=prepare)
    ingest = section(config, "ingest", IngestSettings)
    shop = read_shop(items, events or (), customers, product_layer, ingest, config)
    print_summary(shop.reading.accounts)
    recommender = fit_shop(shop, settings, out)
    graph = recommender.model.graph
    example = graph.items.ids[int(graph.sales.argmax())]
    note(f"Saved version {recommender.version} of {out}. Try: tuijian similar {out} {example}")
