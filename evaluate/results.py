"""What an evaluation found, as figures and in plain words."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from .metrics import LABELS
from .significance import LEVEL, Comparison, Estimate, Values

BASELINES = {"popular": "best sellers", "recent": "recent best sellers"}

Figures = Mapping[str, Estimate]
"""By the name of the metric."""


@dataclass(frozen=True)
class Outcome:
    """How one method did."""

    name: str
    """As it was asked for: `METHOD`, `METHOD:APPROACH`, or the name of ready-made lists."""
    method: str
    approach: str | None
    figures: Figures
    """An `Estimate` for each metric, by its name, such as `ndcg` or `coverage`."""
    slices: Mapping[str, Figures]
    """The measures of accuracy again, for each slice of the shoppers or the items."""
    histories: Mapping[str, Figures]
    """By the number of items that were known of the shopper."""
    filled: float
    """The mean length of its lists, as a share of k."""
    at: Mapping[int, Figures] = field(default_factory=dict)
    """The figures for each length of list that was asked for."""
    scores: Mapping[int, Mapping[str, Values]] = field(default_factory=dict, compare=False)
    """By length and measure of accuracy, an array with each shopper's own score."""
    fit_seconds: float | None = field(default=None, compare=False)
    """Without reading the files and making the layers. None for ready-made lists."""
    answer_seconds: float | None = field(default=None, compare=False)
    """For all the shoppers' lists, without reasons."""


@dataclass(frozen=True)
class Evaluation:
    """What an evaluation found. Index it by a method's name for that method's `Outcome`."""

    k: int
    metric: str
    """The measure that names the winner."""
    protocol: str | None
    notes: Sequence[str]
    """What was held out and scored, in sentences."""
    sizes: Mapping[str, int]
    """The number of shoppers: under "everyone", in each slice, and in each band of history."""
    outcomes: Sequence[Outcome]
    comparisons: Sequence[Comparison]
    failures: Mapping[str, str] = field(default_factory=dict)
    """For each method that could not run on this data, the cause."""
    shopper_ids: Sequence[str] = ()
    """Who was scored, in the order of each outcome's `scores`."""
    sales_concentration: float = 0.0
    """The 20 best sellers' share of the training sales, to set beside `concentration`."""

    def __getitem__(self, name: str) -> Outcome:
        return {outcome.name: outcome for outcome in self.outcomes}[name]

    @property
    def ranked(self) -> list[Outcome]:
        """Best first. A tie goes to best sellers."""
        return sorted(self.outcomes, key=lambda one: (-self._score(one), one.name not in BASELINES))

    def comparison(self, a: str, b: str, metric: str | None = None) -> Comparison:
        """The test of two methods, whichever of them it names first.

        >>> from tuijian.app import evaluate
        >>> found = evaluate("orders.csv", items="books.csv", methods=["direct"])
        >>> found.comparison("direct", "popular", "recall").p_holm < 0.05
        True

        Args:
            a: The name of one outcome.
            b: The name of another.
            metric: The measure to compare them by. By default the one that names the winner.
        """
        wanted = {a, b}, metric or self.metric
        return next(test for test in self.comparisons if ({test.a, test.b}, test.metric) == wanted)

    @property
    def verdict(self) -> str:
        """What won, by how much, and whether that could be chance."""
        winner, *others = self.ranked
        measure = f"{LABELS[self.metric]}@{self.k}"
        if not self._score(winner):
            return f"Nothing won: no method found a held-out item, so {measure} is 0 for all."
        baseline = [one for one in others if one.name in BASELINES][:1]
        rivals = [one for one in others if one.name not in BASELINES][:1]
        if winner.name not in BASELINES or not rivals:
            rivals = [one for one in others if one in rivals + baseline]
        verb = "won" if self._score(winner) > self._score(rivals[0]) else "shared first place"
        leads = " It is ".join(self._lead(winner, rival) for rival in rivals)
        name = BASELINES[winner.name].capitalize() if winner.name in BASELINES else winner.name
        return f"{name} {verb} with {measure} of {self._score(winner):.4f}, {leads}"

    def _lead(self, winner: Outcome, rival: Outcome) -> str:
        name, score = BASELINES.get(rival.name, rival.name), self._score(rival)
        if score == self._score(winner):
            return f"level with {name}."
        gain = self._score(winner) / score - 1 if score else None
        margin = "" if gain is None else f"{gain:.1%} " if gain < 0.1 else f"{gain:.0%} "
        p = self.comparison(winner.name, rival.name).p_holm
        chance = "is unlikely to be chance" if p < LEVEL else "could be chance"
        odds = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
        return f"{margin}ahead of {name} ({score:.4f}), which {chance} ({odds})."

    def _score(self, outcome: Outcome) -> float:
        return outcome.figures[self.metric].mean

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as JSON values."""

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
