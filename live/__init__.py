"""Take in a shop's events and changes of stock, and give lists on the newest state.

`LiveShop` answers as a `Recommender` does. What it is told goes into the journal, one SQLite file
in the model's folder, which `tuijian update` folds into the next snapshot.
"""

from .events import ItemChange, LiveEvent, Receipt
from .settings import ExperimentSettings, LiveSettings
from .shop import LiveShop

__all__ = ["ExperimentSettings", "ItemChange", "LiveEvent", "LiveSettings", "LiveShop", "Receipt"]
