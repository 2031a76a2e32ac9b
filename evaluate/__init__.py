"""Offline evaluation: a dataset goes in; metrics, significance tests and a report come out.

`split_by` holds events out by a protocol, or `Split` takes a test set as it is. `Experiment.of`
fits on the rest, and its `run` scores the methods. `score_lists` scores lists from any library.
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
