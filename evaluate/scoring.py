"""Scoring: from each method's lists to its figures, and the tests between methods."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple, get_args

from ..recommend.lookups import Lookups
from .ground_truth import Case
from .metrics import N_BEST_SELLERS, Lists, accuracy, concentration, coverage, novelty, overlap
from .results import Evaluation, Outcome
from .settings import Accuracy
from .significance import Estimate, Values, compare
from .slices import Slice, bands_of, slices_of


class Answers(NamedTuple):
    """One method's lists, and what they cost."""

    method: str
    approach: str | None
    lists: Mapping[int, Lists]
    """By their length, with the one that names the winner first."""
    fit_seconds: float | None = None
    answer_seconds: float | None = None


@dataclass(frozen=True, eq=False)
class Scoring:
    cases: Sequence[Case]
    data: Lookups
    offered: Set[str]
    protocol: str | None

    def evaluation(
        self, answers: Mapping[str, Answers], metric: str, notes: Sequence[str]
    ) -> Evaluation:
        """`popular` must be among the answers."""
        usual = answers["popular"].lists
        k = next(iter(usual))
        slices = slices_of(self.cases, self._buyers, (one.lists[k] for one in answers.values()), k)
        bands, everyone = bands_of(self.cases), Slice.of(case.wanted for case in self.cases)

        def outcome(name: str, made: Answers) -> Outcome:
            lists = made.lists[k]
            scores = {n: self._accuracy(made.lists[n], everyone, n) for n in usual}
            at = {n: _means(scores[n]) | self._spread(made.lists[n], usual[n]) for n in usual}
            return Outcome(
                name,
                made.method,
                made.approach,
                at[k],
                {label: _means(self._accuracy(lists, part, k)) for label, part in slices.items()},
                {label: _means(self._accuracy(lists, part, k)) for label, part in bands.items()},
                sum(map(len, lists)) / (k * len(lists)),
                at,
                scores,
                made.fit_seconds,
                made.answer_seconds,
            )

        outcomes = [outcome(*named) for named in answers.items()]
        tests = [
            test
            for tested in get_args(Accuracy)
            for test in compare({one.name: one.scores[k][tested] for one in outcomes}, tested)
        ]
        sizes = {n: len(part.rows) for n, part in ({"everyone": everyone} | slices | bands).items()}
        sales = sum(map(self._buyers.__getitem__, self._best_sellers))
        return Evaluation(
            k,
            metric,
            self.protocol,
            notes,
            sizes,
            outcomes,
            tests,
            shopper_ids=[case.id for case in self.cases],
            sales_concentration=sales / max(sum(self._buyers.values()), 1),
        )

    def _accuracy(self, lists: Lists, part: Slice, k: int) -> dict[str, Values]:
        chosen = [lists[row] for row in part.rows]
        return accuracy(chosen, part.wanted, k, by_length=self.protocol == "halves")

    def _spread(self, lists: Lists, best_sellers: Lists) -> dict[str, Estimate]:
        """How the lists are spread over the catalogue."""
        return {
            "coverage": coverage(lists, self.offered),
            "novelty": novelty(lists, self._buyers, self.data.n_shoppers),
            "overlap": overlap(lists, best_sellers),
            "concentration": concentration(lists, self._best_sellers),
        }

    @cached_property
    def _buyers(self) -> dict[str, int]:
        counts = zip(self.data.items.ids, self.data.buyer_counts().tolist(), strict=True)
        return {id_: count for id_, count in counts if count}

    @cached_property
    def _best_sellers(self) -> frozenset[str]:
        return frozenset(nlargest(N_BEST_SELLERS, self._buyers, key=self._buyers.__getitem__))


def _means(scores: Mapping[str, Values]) -> dict[str, Estimate]:
    return {metric: Estimate.of(column) for metric, column in scores.items()}
