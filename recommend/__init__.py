"""The two layers and the events go in; a model, and from it lists with reasons, come out.

`fit` makes a `Model`, and a `Recommender` answers from it. `Options` lists what a request may ask.
"""

from .actions import Action
from .editors import Editors
from .model import Model, fit, refit
from .options import LinkWeights, Options
from .recommender import Recommender
from .results import Hit, Part, Result
from .seed import Shopper
from .settings import RecommendSettings

__all__ = [
    "Action",
    "Editors",
    "Hit",
    "LinkWeights",
    "Model",
    "Options",
    "Part",
    "RecommendSettings",
    "Recommender",
    "Result",
    "Shopper",
    "fit",
    "refit",
]
