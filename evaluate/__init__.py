"""Offline evaluation: measure how well each method predicts events that it has not seen.

`split_by` divides a dataset into training events and held-out test events, and `Split` also accepts
your own test set. `Experiment.of` fits a model on the training events, and `Experiment.run` scores
the methods. `score_lists` scores lists from any library.
"""

from .experiment import Experiment
from .metrics import score_lists
from .own import OwnMethod
from .results import Evaluation, Outcome
from .settings import EvaluateSettings
from .significance import Comparison, Estimate
from .splits import Split, split_by

__all__ = [
    "Comparison",
    "Estimate",
    "EvaluateSettings",
    "Evaluation",
    "Experiment",
    "Outcome",
    "OwnMethod",
    "Split",
    "score_lists",
    "split_by",
]
