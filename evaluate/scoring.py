"""Compute each method's metrics from its lists, and test the differences between methods."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple, get_args

from ..recommend.lookups import Lookups
from .ground_truth import Case
from .metrics import N_BEST_SELLERS, Lists, accuracy, concentration, coverage, novelty, overlap
from .results import Evaluation, Figures, Outcome
from .settings import Accuracy
from .significance import Estimate, Values, compare
from .slices import Slice, bands_of, slices_of


class Answers(NamedTuple):
    """One method's lists for all the test shoppers, and the time taken to make them."""

    method: str
    approach: str | None
    lists: Mapping[int, Lists]
    """The lists at each length. The first key is the main length, used to rank the methods."""
    fit_seconds: float | None = None
    answer_seconds: float | None = None


@dataclass(frozen=True, eq=False)
class Scoring:
    """Scores recommendation lists against a fixed set of test shoppers."""

    cases: Sequence[Case]
    data: Lookups
    offered: Set[str]
    protocol: str | None

    def evaluation(
        self, answers: Mapping[str, Answers], metric: str, notes: Sequence[str]
    ) -> Evaluation:
        """Compute every method's metrics, and run a paired t-test on each pair of methods.

        `answers` holds each method's lists by name, and must include the best-seller baseline
        `popular`. `metric` is the metric that ranks the methods, and `notes` are sentences for the
        report.
        """
        popular_lists = answers["popular"].lists
        k = next(iter(popular_lists))
        slices = slices_of(self.cases, self._buyers, (one.lists[k] for one in answers.values()), k)
        bands, everyone = bands_of(self.cases), Slice.of(case.wanted for case in self.cases)

        def outcome(name: str, made: Answers) -> Outcome:
            lists = made.lists[k]
            scores = {n: self._accuracy(made.lists[n], everyone, n) for n in popular_lists}
            at = {
                n: _means(scores[n]) | self._diversity(made.lists[n], popular_lists[n])
                for n in popular_lists
            }
            return Outcome(
                name=name,
                method=made.method,
                approach=made.approach,
                figures=at[k],
                slices=self._accuracy_by_slice(lists, slices, k),
                histories=self._accuracy_by_slice(lists, bands, k),
                filled=sum(map(len, lists)) / (k * len(lists)),
                at=at,
                scores=scores,
                fit_seconds=made.fit_seconds,
                answer_seconds=made.answer_seconds,
            )

        outcomes = [outcome(name, made) for name, made in answers.items()]
        tests = [
            test
            for tested in get_args(Accuracy)
            for test in compare({one.name: one.scores[k][tested] for one in outcomes}, tested)
        ]
        sizes = {n: len(part.rows) for n, part in ({"everyone": everyone} | slices | bands).items()}
        sales = sum(self._buyers[item] for item in self._best_sellers)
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

    def _accuracy_by_slice(
        self, lists: Lists, slices: Mapping[str, Slice], k: int
    ) -> dict[str, Figures]:
        return {name: _means(self._accuracy(lists, part, k)) for name, part in slices.items()}

    def _diversity(self, lists: Lists, best_sellers: Lists) -> dict[str, Estimate]:
        """Measure how much of the catalogue the lists cover, and their bias to best sellers."""
        return {
            "coverage": coverage(lists, self.offered),
            "novelty": novelty(lists, self._buyers, self.data.n_shoppers),
            "overlap": overlap(lists, best_sellers),
            "concentration": concentration(lists, self._best_sellers),
        }

    @cached_property
    def _buyers(self) -> dict[str, int]:
        """The number of buyers in the training events, for each item that has any."""
        counts = zip(self.data.items.ids, self.data.buyer_counts().tolist(), strict=True)
        return {id_: count for id_, count in counts if count}

    @cached_property
    def _best_sellers(self) -> frozenset[str]:
        return frozenset(nlargest(N_BEST_SELLERS, self._buyers, key=self._buyers.__getitem__))


def _means(scores: Mapping[str, Values]) -> dict[str, Estimate]:
    return {metric: Estimate.of(column) for metric, column in scores.items()}
