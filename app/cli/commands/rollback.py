"""`tuijian rollback`"""

from ....core.messages import counted
from ..options import ModelFolder
from ..output import note


def rollback(model: ModelFolder) -> None:
    """Return to the version before the current one. Erasures, blocks and pins stay."""
    from ....core.errors import ArtifactError
    from ....recommend import Recommender
    from ...operations.rollback import rollback

    try:
        before = Recommender.open(model).data.items
    except ArtifactError:
        before = None
    shop = rollback(model)
    items = shop.data.items
    note(
        f"Rolled back. {model} is now at version {shop.version}, "
        f"with {len(items):,} items and {shop.data.n_events:,} events."
    )
    if before is None:
        note("Availability has gone back too. Apply the latest stock file again.")
    elif revived := int((items.available & ~before.aligned(items.ids).available).sum()):
        note(
            f"That puts {counted(revived, 'item')} back on sale. Apply the latest stock file again."
        )
