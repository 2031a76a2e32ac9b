"""Take in a shop's events and changes of stock, and give lists on the newest state.

`LiveShop` answers as a `Recommender` does. It stores events and changes in the journal, one SQLite
file in the model's folder. `tuijian update` folds the journal into the next version of the model.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .settings import ExperimentSettings, LiveSettings

if TYPE_CHECKING:
    from .events import ItemChange, LiveEvent, Receipt
    from .shop import LiveShop

__all__ = ["ExperimentSettings", "ItemChange", "LiveEvent", "LiveSettings", "LiveShop", "Receipt"]


def __getattr__(name: str) -> Any:
    """Import `LiveShop` and the event classes on first use, since reports do not need them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".shop" if name == "LiveShop" else ".events", __name__), name)
