"""A dataset and its two layers go in; figures, tests of significance and a report come out.

`split_by` holds events out by a protocol, or `Split` takes a test set as it is. `evaluate` fits on
the rest and scores the methods. `score_lists` scores plain lists, from any library.
"""

from .evaluation import Evaluation, Outcome
from .metrics import score_lists
from .protocols import Split, split_by
from .settings import EvaluateSettings
from .significance import Comparison, Estimate
from .trial import Trial, evaluate

__all__ = [
    "Comparison",
    "Estimate",
    "EvaluateSettings",
    "Evaluation",
    "Outcome",
    "Split",
    "Trial",
    "evaluate",
    "score_lists",
    "split_by",
]
