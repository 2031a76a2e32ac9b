"""The two layers and the events go in; a model, and from it lists with reasons, come out.

`fit` makes a `Model`, and a `Recommender` answers from it. `Options` lists what a request may ask.
"""

from .audience import Prospect
from .model import Model, fit, refit
from .recommender import Recommender
from .request.actions import Action
from .request.editors import Editors
from .request.options import Options
from .request.results import Hit, Part, Result
from .request.shopper import Shopper
from .scoring.link_weights import LinkWeights
from .settings import RecommendSettings
from .shelves.page import Page, Shelf

__all__ = [
    "Action",
    "Editors",
    "Hit",
    "LinkWeights",
    "Model",
    "Options",
    "Page",
    "Part",
    "Prospect",
    "RecommendSettings",
    "Recommender",
    "Result",
    "Shelf",
    "Shopper",
    "fit",
    "refit",
]
