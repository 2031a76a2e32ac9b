"""`tuijian rollback`"""

from ..options import ModelFolder
from ..output import note


def rollback(model: ModelFolder) -> None:
    """Return to the version before the current one. Erasures, blocks and pins stay."""
    from ...operations.rollback import rollback

    shop = rollback(model)
    note(
        f"Rolled back. {model} is now at version {shop.version}, "
        f"with {len(shop.data.items):,} items and {shop.data.n_events:,} events."
    )
