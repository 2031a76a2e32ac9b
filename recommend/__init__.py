"""Fit a recommendation model, and ask it for lists with reasons.

`fit` makes a `Model`, and a `Recommender` answers requests from it. `Options` lists what a request
may ask for.
"""

from .audience import Prospect
from .model import Model, fit, refit
from .recommender import Recommender
from .request.actions import Action
from .request.boosts import Boost
from .request.editors import Editors
from .request.options import Options
from .request.results import Hit, Part, Result
from .request.search import SearchHit, SearchResult
from .request.shopper import Shopper
from .scoring.link_weights import LinkWeights
from .search.searcher import SearchSettings
from .search.suggestions import Suggestion
from .settings import RecommendSettings
from .shelves.page import Page, Shelf
from .shelves.placements import PickedShelf

__all__ = [
    "Action",
    "Boost",
    "Editors",
    "Hit",
    "LinkWeights",
    "Model",
    "Options",
    "Page",
    "Part",
    "PickedShelf",
    "Prospect",
    "RecommendSettings",
    "Recommender",
    "Result",
    "SearchHit",
    "SearchResult",
    "SearchSettings",
    "Shelf",
    "Shopper",
    "Suggestion",
    "fit",
    "refit",
]
