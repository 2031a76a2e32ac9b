"""The results of an evaluation: each method's metrics, the significance tests and a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from .metrics import METRIC_LABELS
from .significance import LEVEL, Comparison, Estimate, Values

BASELINES = {"popular": "best sellers", "recent": "recent best sellers"}

Figures = Mapping[str, Estimate]
"""An estimate with its confidence interval for each metric, by the metric's name."""


@dataclass(frozen=True)
class Outcome:
    """The evaluation results of one method."""

    name: str
    """The name that was asked for: `METHOD`, `METHOD:APPROACH`, or the name of ready-made lists."""
    method: str
    approach: str | None
    figures: Figures
    """An `Estimate` for each metric, by its name, such as `ndcg` or `coverage`."""
    slices: Mapping[str, Figures]
    """The accuracy metrics for each subset of the test, such as new items or short histories."""
    histories: Mapping[str, Figures]
    """The accuracy metrics for shoppers grouped by the number of items in their history."""
    filled: float
    """The mean length of the method's lists, divided by k."""
    at: Mapping[int, Figures] = field(default_factory=dict)
    """The metrics at each list length that was asked for."""
    scores: Mapping[int, Mapping[str, Values]] = field(default_factory=dict, compare=False)
    """Each shopper's own score, as `scores[list length][metric]`."""
    fit_seconds: float | None = field(default=None, compare=False)
    """The time to prepare the method, without reading files or analysing the catalogue.

    None for ready-made lists.
    """
    answer_seconds: float | None = field(default=None, compare=False)
    """The time to make the lists of all the test shoppers, without reasons."""


@dataclass(frozen=True)
class Evaluation:
    """The results of an evaluation. `evaluation[name]` returns one method's `Outcome`."""

    k: int
    metric: str
    """The metric by which the methods are ranked."""
    protocol: str | None
    notes: Sequence[str]
    """Sentences that describe what was held out and how it was scored."""
    sizes: Mapping[str, int]
    """The number of test shoppers in total ("everyone"), in each slice and in each history group.
    """
    outcomes: Sequence[Outcome]
    comparisons: Sequence[Comparison]
    failures: Mapping[str, str] = field(default_factory=dict)
    """The error message of each method that could not run on this data."""
    shopper_ids: Sequence[str] = ()
    """The ids of the test shoppers, in the order of the arrays in `Outcome.scores`."""
    sales_concentration: float = 0.0
    """The 20 best sellers' share of the training sales, for comparison with `concentration`."""

    def __getitem__(self, name: str) -> Outcome:
        return {outcome.name: outcome for outcome in self.outcomes}[name]

    @property
    def ranked(self) -> list[Outcome]:
        """The methods' outcomes from best to worst.

        In a tie, a best-seller baseline comes first.
        """
        return sorted(self.outcomes, key=lambda one: (-self._score(one), one.name not in BASELINES))

    def comparison(self, a: str, b: str, metric: str | None = None) -> Comparison:
        """Return the paired t-test between two methods. The order of `a` and `b` does not matter.

        >>> from tuijian.app import evaluate
        >>> found = evaluate("orders.csv", items="books.csv", methods=["direct"])
        >>> found.comparison("direct", "popular", "recall").p_holm < 0.05
        True

        Args:
            a: The name of one method.
            b: The name of the other method.
            metric: The metric to compare. The default is the metric that ranks the methods.
        """
        wanted = {a, b}, metric or self.metric
        return next(test for test in self.comparisons if ({test.a, test.b}, test.metric) == wanted)

    @property
    def verdict(self) -> str:
        """A sentence that says which method won, by how much, and whether that is significant."""
        winner, *others = self.ranked
        measure = f"{METRIC_LABELS[self.metric]}@{self.k}"
        if not self._score(winner):
            return f"Nothing won: no method found a held-out item, so {measure} is 0 for all."
        best_baseline = [other for other in others if other.name in BASELINES][:1]
        best_method = [other for other in others if other.name not in BASELINES][:1]
        if winner.name in BASELINES and best_method:
            rivals = best_method
        else:
            rivals = [other for other in others if other in best_method + best_baseline]
        verb = "won" if self._score(winner) > self._score(rivals[0]) else "shared first place"
        leads = " It is ".join(self._describe_lead(winner, rival) for rival in rivals)
        name = BASELINES[winner.name].capitalize() if winner.name in BASELINES else winner.name
        return f"{name} {verb} with {measure} of {self._score(winner):.4f}, {leads}"

    def _describe_lead(self, winner: Outcome, rival: Outcome) -> str:
        name, score = BASELINES.get(rival.name, rival.name), self._score(rival)
        if score == self._score(winner):
            return f"level with {name}."
        margin = ""
        if score:
            gain = self._score(winner) / score - 1
            margin = f"{gain:.1%} " if gain < 0.1 else f"{gain:.0%} "
        p = self.comparison(winner.name, rival.name).p_holm
        chance = "is unlikely to be chance" if p < LEVEL else "could be chance"
        odds = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
        return f"{margin}ahead of {name} ({score:.4f}), which {chance} ({odds})."

    def _score(self, outcome: Outcome) -> float:
        return outcome.figures[self.metric].mean

    def to_dict(self) -> dict[str, Any]:
        """Return the results as a dict that can be written as JSON, without per-shopper scores."""

        def flat(figures: Figures) -> dict[str, Any]:
            intervals = {metric: [one.low, one.high] for metric, one in figures.items()}
            return {metric: one.mean for metric, one in figures.items()} | {"intervals": intervals}

        return {
            "verdict": self.verdict,
            "protocol": self.protocol,
            "k": self.k,
            "notes": list(self.notes),
            "shoppers": dict(self.sizes),
            "sales_concentration": self.sales_concentration,
            "results": [
                {"name": one.name, "method": one.method, "approach": one.approach}
                | flat(one.figures)
                | {
                    "filled": one.filled,
                    "fit_seconds": one.fit_seconds,
                    "answer_seconds": one.answer_seconds,
                    "at": {str(k): flat(figures) for k, figures in one.at.items()},
                    "slices": {name: flat(part) for name, part in one.slices.items()},
                    "histories": {name: flat(part) for name, part in one.histories.items()},
                }
                for one in self.outcomes
            ],
            "comparisons": [asdict(test) for test in self.comparisons],
            "failures": dict(self.failures),
        }
