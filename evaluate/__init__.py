"""A dataset and its two layers go in; figures, tests of significance and a report come out.

`split_by` holds events out by a protocol, or `Split` takes a test set as it is. `Trial.of` fits on
the rest, and its `run` scores the methods. `score_lists` scores plain lists, from any library.
"""

from .evaluation import Evaluation, Outcome
from .metrics import score_lists
from .protocols import Split, split_by
from .settings import EvaluateSettings
from .significance import Comparison, Estimate
from .trial import Trial

__all__ = [
    "Comparison",
    "Estimate",
    "EvaluateSettings",
    "Evaluation",
    "Outcome",
    "Split",
    "Trial",
    "score_lists",
    "split_by",
]
