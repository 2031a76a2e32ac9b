"""`tuijian info`"""

from ..options import ModelFolder, OutputFormat
from ..terminal import Format, print_rows


def info(model: ModelFolder, format: OutputFormat = Format.TABLE) -> None:
    """Show what a model holds."""
    from ...recommend import Recommender

    shop = Recommender.open(model)
    graph = shop.model.graph
    facts = {"version": shop.version, "items": graph.n_items, "customers": graph.n_customers}
    print_rows([facts], list(facts), format)
