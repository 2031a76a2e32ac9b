"""An experiment: fit on the training events, and ask each method for lists as a shop would."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import numpy as np

from ..core.data.layers import CustomerLayer, ProductLayer
from ..core.errors import InputError, TuijianError
from ..core.runtime.progress import step
from ..recommend import Editors, Options, Recommender, RecommendSettings, fit
from .ground_truth import Case, cases_of
from .hashing import seeded_hashes
from .metrics import Lists, distinct
from .own import OwnMethod, events_frame
from .results import BASELINES, Evaluation
from .scoring import Answers, Scoring
from .settings import EvaluateSettings
from .splits import Split

ReadyLists = Mapping[str, Mapping[Any, Iterable[Any]]]
"""By a name for their maker, and then by customer or session id: item ids, best first."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """A model that has seen only the training events, and the cases to try it on."""

    split: Split
    recommender: Recommender
    cases: Sequence[Case]
    settings: EvaluateSettings
    request: Options
    ready: ReadyLists = field(default_factory=dict)
    own: Mapping[str, OwnMethod] = field(default_factory=dict)

    @staticmethod
    def of(
        split: Split,
        products: ProductLayer,
        customers: CustomerLayer,
        settings: EvaluateSettings | None = None,
        recommend: RecommendSettings | None = None,
        request: Options | None = None,
        ready: ReadyLists | None = None,
        own: Mapping[str, OwnMethod] | None = None,
        editors: Editors | None = None,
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
            request: The options of every request, whatever its method.
            ready: Other libraries' lists by name, each as `{id: [item_id, …]}`.
            own: Methods of your own by name. `run` fits them.
            editors: The shop's blocks.
        """
        settings, request = settings or EvaluateSettings(), request or Options()
        # Each method is prepared on first use, where its failure costs the others nothing.
        lazy = (recommend or RecommendSettings()).overridden(prepare=())
        shop = Recommender(fit(split.train, products, customers, lazy, prepare=()), editors=editors)
        cases = cases_of(split, shop, request.repeats)
        drawn = np.argsort(seeded_hashes((case.id for case in cases), settings.seed, "sample"))
        cases = [cases[row] for row in np.sort(drawn[: settings.sample])]
        return Experiment(split, shop, cases, settings, request, ready or {}, own or {})

    @property
    def lengths(self) -> tuple[int, ...]:
        """Every length of list that is scored."""
        usual = 50 if self.split.protocol == "halves" else 20
        return tuple(dict.fromkeys(self.settings.k)) or (usual,)

    @property
    def k(self) -> int:
        """The length of the lists that name the winner."""
        return self.lengths[0]

    def run(self) -> Evaluation:
        """Score the settings' methods, your own and any ready-made lists, beside best sellers."""
        if not self._offered:
            raise InputError("No item may be offered. Check --allow against the catalogue's ids.")
        names = _distinct_methods([*self.settings.methods, *BASELINES])
        _check_names([*self.ready, *self.own], names)
        made = {name: self._answers_of_ready(name, lists) for name, lists in self.ready.items()}
        made |= {name: self._answers_of_own(name, method) for name, method in self.own.items()}
        failures = {}
        for name in names:
            try:
                with step(f"Trying {name}"):
                    prepare = partial(self.recommender.scorer, _parts(name)[0])
                    made[name] = self._timed(prepare, partial(self.lists, name), *_parts(name))
            except TuijianError as error:
                if name in BASELINES:
                    raise
                failures[name] = str(error)
        return replace(self._scored(made), failures=failures)

    def lists(self, name: str, k: int | None = None) -> Lists:
        """One method's list for each case, as the shop would serve it.

        Args:
            name: `METHOD` or `METHOD:APPROACH`.
            k: The length of the lists. By default the one that names the winner.
        """
        method, approach = _parts(name)
        options = self._options(k or self.k).overridden(method=method, approach=approach)
        shoppers = [case.shopper for case in self.cases]
        return [result.item_ids for result in self.recommender.engine.recommend(shoppers, options)]

    def score(self, lists: Mapping[str, Lists]) -> Evaluation:
        """Score lists, just as they are, against what the test shoppers went on to choose.

        Args:
            lists: By name, one list for each case. `popular` must be among the names.
        """
        return self._scored({name: Answers(name, None, {self.k: lists[name]}) for name in lists})

    def _scored(self, answers: Mapping[str, Answers]) -> Evaluation:
        data, protocol = self.recommender.data, self.split.protocol
        scoring = Scoring(self.cases, data, self._offered, protocol)
        return scoring.evaluation(answers, self.settings.metric, self._notes)

    @property
    def _filled(self) -> bool:
        """Huang et al. did not fill their lists, so `halves` does so only if it is asked to."""
        asked = "fill" in self.request.model_fields_set
        return self.request.fill if asked else self.split.protocol != "halves"

    def _options(self, k: int) -> Options:
        return self.request.overridden(k=k, fill=self._filled, reasons=False, breakdown=False)

    def _timed(
        self,
        prepare: Callable[[], object],
        lists: Callable[[int], Lists],
        method: str,
        approach: str | None = None,
    ) -> Answers:
        start = perf_counter()
        prepare()
        prepared = perf_counter()
        first = {self.k: lists(self.k)}
        seconds = prepared - start, perf_counter() - prepared
        return Answers(method, approach, first | {k: lists(k) for k in self.lengths[1:]}, *seconds)

    def _served(self, items_for: Callable[[Case, int], Iterable[Any]], k: int) -> Lists:
        serve, options = self.recommender.engine.serve, self._options(k)
        return [serve(items_for(case, k), case.shopper, options).item_ids for case in self.cases]

    def _answers_of_ready(self, name: str, ready: Mapping[Any, Iterable[Any]]) -> Answers:
        lists = distinct(ready)
        if not any(case.id in lists for case in self.cases):
            raise InputError(
                f"The lists called {name} are for {', '.join(list(lists)[:3]) or 'nobody'}, but "
                f"the test shoppers have ids such as {self.cases[0].id}. Use the same ids."
            )
        self._check_items(name, [item for items in lists.values() for item in items[: self.k]])
        served = partial(self._served, lambda case, k: lists.get(case.id, ()))
        return Answers(name, None, {k: served(k) for k in self.lengths})

    def _answers_of_own(self, name: str, method: OwnMethod) -> Answers:
        if isinstance(method, type) or not isinstance(method, OwnMethod):
            raise InputError(
                f"{name} must be an object with fit(events) and recommend(shopper, k)."
            )
        events, firsts = events_frame(self.split.train), []

        def items_for(case: Case, k: int) -> list[Any]:
            items = method.recommend(case.shopper, k)
            if isinstance(items, str) or not isinstance(items, Iterable):
                raise InputError(f"{name} recommended {items!r}. Return a list of item ids.")
            items = list(items)
            firsts.extend(items[:1])
            return items

        with step(f"Trying {name}"):
            answers = self._timed(
                lambda: method.fit(events), partial(self._served, items_for), name
            )
        self._check_items(name, firsts)
        return answers

    def _check_items(self, name: str, items: Sequence[Any]) -> None:
        """Lists of strange ids would be all fill, and would pass for best sellers."""
        catalogue = self.recommender.data.items
        if items and all(catalogue.index(item) < 0 for item in items):
            raise InputError(
                f"{name} lists items such as {items[0]!r}, but the catalogue has ids such as "
                f"{catalogue.ids[0]!r}. Use the same ids."
            )

    @cached_property
    def _offered(self) -> frozenset[str]:
        offered = np.flatnonzero(self.recommender.offered(self.request))
        return frozenset(self.recommender.data.items.ids.take(offered))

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
        if not self._filled:
            notes.append("Short lists were not filled with best sellers: --fill does that.")
        if self.split.protocol == "halves":
            notes.append("Under this protocol, precision divides by the length of the list.")
        return notes


def _check_names(given: Sequence[str], methods: Sequence[str]) -> None:
    for place, name in enumerate(given):
        if name in (*methods, *given[:place]):
            raise InputError(f"{name} is the name of another method in this run. Rename it.")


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
