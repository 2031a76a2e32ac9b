"""`tuijian update`"""

from ...config import Config
from ..options import EventFiles, ItemsFile, ModelFolder, with_reading_options
from ..output import note
from .build import print_editors
from .check import print_summary


@with_reading_options
def update(
    model: ModelFolder, items: ItemsFile = None, events: EventFiles = None, *, config: Config
) -> None:
    """Add new or changed items, new events, blocks and pins, without a full build."""
    from ...operations.update import update

    shop = update(model, items, events or (), config=config, report=print_summary)
    print_editors(shop)
    note(f"Saved version {shop.version} of {model}.")
