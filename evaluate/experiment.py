"""An experiment: fit on the training events, ask each method for lists, and score them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from ..core.data.layers import CustomerLayer, ProductLayer
from ..core.errors import InputError, TuijianError
from ..core.runtime.progress import step
from ..recommend import Options, Recommender, RecommendSettings, fit
from .ground_truth import Case, cases_of
from .hashing import seeded_hashes
from .metrics import Lists, accuracy, coverage, distinct, novelty, overlap
from .results import BASELINES, Evaluation, Figures, Outcome
from .settings import Accuracy, EvaluateSettings
from .significance import Estimate, compare
from .slices import Slice, bands_of, slices_of
from .splits import Split

ReadyLists = Mapping[str, Mapping[Any, Iterable[Any]]]
"""By a name for their maker, and then by customer or session id: item ids, best first."""

_FOR_EVERY_METHOD = {"allow", "deny", "category", "repeats", "weights"}


@dataclass(frozen=True, eq=False)
class Experiment:
    """A model that has seen only the training events, and the cases to try it on."""

    split: Split
    recommender: Recommender
    cases: Sequence[Case]
    settings: EvaluateSettings
    request: Options
    ready: ReadyLists = field(default_factory=dict)

    @staticmethod
    def of(
        split: Split,
        products: ProductLayer,
        customers: CustomerLayer,
        settings: EvaluateSettings | None = None,
        recommend: RecommendSettings | None = None,
        request: Options | None = None,
        ready: ReadyLists | None = None,
    ) -> "Experiment":
        """Fit a model on `split.train`, and choose the shoppers to test it on.

        >>> from tuijian.evaluate import split_by
        >>> from tuijian.recommend import Recommender
        >>> model = Recommender.open("model").model
        >>> split, settings = split_by(model.dataset), EvaluateSettings(methods=("direct",))
        >>> experiment = Experiment.of(split, model.graph.products, model.graph.customers, settings)
        >>> [outcome.name for outcome in experiment.run().outcomes]
        ['direct', 'popular', 'recent']

        Args:
            split: The training events and the held-out ones.
            products: The product layer.
            customers: The customer layer.
            settings: The `[evaluate]` settings: the methods, the metric and the sample.
            recommend: The `[recommend]` settings, which the model is fitted with.
            request: Filters and link weights for all methods. Its other options are for `blend`.
            ready: Other libraries' lists by name, each as `{id: [item_id, …]}`.
        """
        settings, request = settings or EvaluateSettings(), request or Options()
        # Each method is prepared on first use, where its failure costs the others nothing.
        lazy = (recommend or RecommendSettings()).overridden(prepare=())
        shop = Recommender(fit(split.train, products, customers, lazy, prepare=()))
        cases = cases_of(split, shop, request.repeats)
        drawn = np.argsort(seeded_hashes((case.id for case in cases), settings.seed, "sample"))
        cases = [cases[row] for row in np.sort(drawn[: settings.sample])]
        return Experiment(split, shop, cases, settings, request, ready or {})

    @property
    def k(self) -> int:
        """The length of the lists."""
        return self.settings.k or (50 if self.split.protocol == "halves" else 20)

    def run(self) -> Evaluation:
        """Score the settings' methods, and any ready-made lists, beside best sellers."""
        if not self._offered:
            raise InputError("No item may be offered. Check --allow against the catalogue's ids.")
        names = _distinct_methods([*self.settings.methods, *BASELINES])
        given = {name: self._tidied(name, lists, names) for name, lists in self.ready.items()}
        made, failures = {}, {}
        for name in names:
            try:
                with step(f"Trying {name}"):
                    made[name] = self.lists(name)
            except TuijianError as error:
                if name in BASELINES:
                    raise
                failures[name] = str(error)
        return replace(self.score(given | made), failures=failures)

    def lists(self, name: str) -> Lists:
        """One method's list for each case.

        `blend` answers as it does in a shop. The others get no fill and hide no editions.

        Args:
            name: `METHOD` or `METHOD:APPROACH`.
        """
        method, approach = _parts(name)
        options = self.request.model_dump(include=None if method == "blend" else _FOR_EVERY_METHOD)
        options |= {} if method == "blend" else {"fill": False, "editions": True}
        options |= {"k": self.k, "method": method, "approach": approach}
        options |= {"reasons": False, "breakdown": False}
        shoppers = [case.shopper for case in self.cases]
        return [result.item_ids for result in self.recommender.recommend_many(shoppers, **options)]

    def score(self, lists: Mapping[str, Lists]) -> Evaluation:
        """Score lists against what the test shoppers went on to choose.

        Args:
            lists: By name, one list for each case. `popular` must be among the names.
        """
        cases, k, by_length = self.cases, self.k, self.split.protocol == "halves"
        slices, bands = slices_of(cases, self._buyers, lists.values(), k), bands_of(cases)
        n_shoppers = self.recommender.data.n_shoppers
        wanted = [case.wanted for case in cases]
        values = {name: accuracy(lists[name], wanted, k, by_length) for name in lists}

        def within(name: str, part: Slice) -> Figures:
            scores = accuracy([lists[name][row] for row in part.rows], part.wanted, k, by_length)
            return {metric: Estimate.of(column) for metric, column in scores.items()}

        def outcome(name: str) -> Outcome:
            figures = {metric: Estimate.of(column) for metric, column in values[name].items()}
            figures["coverage"] = coverage(lists[name], self._offered)
            figures["novelty"] = novelty(lists[name], self._buyers, n_shoppers)
            figures["overlap"] = overlap(lists[name], lists["popular"])
            return Outcome(
                name,
                *(_parts(name) if name in self.settings.methods else (name, None)),
                figures,
                {label: within(name, part) for label, part in slices.items()},
                {label: within(name, part) for label, part in bands.items()},
                sum(map(len, lists[name])) / (k * len(cases)),
            )

        sizes = {"everyone": len(cases)} | {n: len(p.rows) for n, p in (slices | bands).items()}
        tests = [
            test
            for metric in get_args(Accuracy)
            for test in compare({name: values[name][metric] for name in lists}, metric)
        ]
        outcomes, protocol = [outcome(name) for name in lists], self.split.protocol
        return Evaluation(
            k, self.settings.metric, protocol, self._notes, sizes, outcomes, tests, {}
        )

    def _tidied(self, name: str, ready: Mapping[Any, Iterable[Any]], taken: list[str]) -> Lists:
        """Another library's lists under our rules: nothing seen before, nothing filtered out."""
        if name in taken:
            raise InputError(f"The lists called {name} have the name of a method. Rename them.")
        lists = distinct(ready)
        if not any(case.id in lists for case in self.cases):
            raise InputError(
                f"The lists called {name} are for {', '.join(list(lists)[:3]) or 'nobody'}, but "
                f"the test shoppers have ids such as {self.cases[0].id}. Use the same ids."
            )
        barred = frozenset(self.recommender.data.items.ids) - self._offered
        return [
            [
                item
                for item in lists.get(case.id, ())
                if item not in barred and (self.request.repeats or item not in case.seen)
            ][: self.k]
            for case in self.cases
        ]

    @cached_property
    def _offered(self) -> frozenset[str]:
        offered = np.flatnonzero(self.recommender.offered(self.request))
        return frozenset(self.recommender.data.items.ids.take(offered))

    @cached_property
    def _buyers(self) -> dict[str, int]:
        data = self.recommender.data
        counts = zip(data.items.ids, data.buyer_counts().tolist(), strict=True)
        return {id_: count for id_, count in counts if count}

    @property
    def _notes(self) -> list[str]:
        n_wanted = sum(len(case.wanted) for case in self.cases)
        notes = [
            self.split.summary,
            f"The model saw {len(self.split.train.events):,} events. {len(self.cases):,} shoppers "
            f"wanted {n_wanted:,} items, and each got up to {self.k} of {len(self._offered):,}.",
        ]
        if beyond := sum(len(case.wanted - self._offered) for case in self.cases):
            notes.append(
                f"{beyond:,} of the wanted items were unknown to the model or not on offer. "
                "They count as misses."
            )
        if self.split.protocol == "halves":
            notes.append("Under this protocol, precision divides by the length of the list.")
        return notes


def _parts(name: str) -> tuple[str, str | None]:
    """The method and the approach that a name stands for."""
    method, _, approach = name.partition(":")
    return method, None if method in BASELINES else approach or "hybrid"


def _distinct_methods(names: Iterable[str]) -> list[str]:
    first: dict[tuple[str, str | None], str] = {}
    for name in names:
        method, approach = _parts(name)
        first.setdefault((method, approach), name if approach else method)
    return list(first.values())
