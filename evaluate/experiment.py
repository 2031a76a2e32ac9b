"""Run an offline experiment: fit on the training events, request lists, and score the lists."""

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
from .metrics import Lists, distinct
from .own import OwnMethod, events_frame
from .results import BASELINES, Evaluation
from .scoring import Answers, Scoring
from .settings import EvaluateSettings
from .splits import Split, seeded_hashes

ReadyLists = Mapping[str, Mapping[Any, Iterable[Any]]]
"""Lists made elsewhere, as `{name: {customer or session id: item ids, best first}}`."""


@dataclass(frozen=True, eq=False)
class Experiment:
    """A model fitted on the training events only, and the held-out shoppers to test it on."""

    split: Split
    """The training events and the held-out test events."""
    recommender: Recommender
    """The model that was fitted on the training events."""
    cases: Sequence[Case]
    """The test shoppers, each with the held-out items that the shopper liked."""
    settings: EvaluateSettings
    request: Options
    """The options of every request, such as filters."""
    ready: ReadyLists = field(default_factory=dict)
    """Lists from other libraries, by name."""
    own: Mapping[str, OwnMethod] = field(default_factory=dict)
    """The user's own methods, by name."""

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
            split: The training events and the held-out test events.
            products: The items' key phrases, attributes and content similarities.
            customers: The customers' attributes.
            settings: The `[evaluate]` settings: the methods, the metric and the sample.
            recommend: The `[recommend]` settings, which the model is fitted with.
            request: The options of every request, whatever its method.
            ready: Other libraries' lists by name, each as `{id: [item_id, …]}`.
            own: Methods of your own by name. `run` fits them.
            editors: The shop's editorial rules, such as blocked items.
        """
        settings, request = settings or EvaluateSettings(), request or Options()
        # Prepare each method on first use, so that one method's failure does not stop the others.
        lazy = (recommend or RecommendSettings()).overridden(prepare=())
        shop = Recommender(fit(split.train, products, customers, lazy, prepare=()), editors=editors)
        cases = cases_of(split, shop, request.repeats)
        drawn = np.argsort(seeded_hashes((case.id for case in cases), settings.seed, "sample"))
        cases = [cases[row] for row in np.sort(drawn[: settings.sample])]
        return Experiment(split, shop, cases, settings, request, ready or {}, own or {})

    @property
    def lengths(self) -> tuple[int, ...]:
        """The list lengths to score.

        The default is 20, or 50 if the later half of each customer's history is held out
        (`halves`).
        """
        usual = 50 if self.split.protocol == "halves" else 20
        return tuple(dict.fromkeys(self.settings.k)) or (usual,)

    @property
    def k(self) -> int:
        """The main list length, at which the methods are ranked and compared."""
        return self.lengths[0]

    def run(self) -> Evaluation:
        """Score the configured methods, your own methods and any ready-made lists.

        The two best-seller baselines are always included. A built-in method that cannot run on this
        data is recorded in the result's `failures`.
        """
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
                    method, approach = _parse_method_name(name)
                    prepare = partial(self.recommender.scorer, method)
                    make_lists = partial(self.lists, name)
                    made[name] = self._timed_answers(prepare, make_lists, method, approach)
            except TuijianError as error:
                if name in BASELINES:
                    raise
                failures[name] = str(error)
        return replace(self._evaluate(made), failures=failures)

    def lists(self, name: str, k: int | None = None) -> Lists:
        """Return one method's recommendations for each test shopper, as they would be served.

        Args:
            name: A method, such as `blend`. A suffix, as in `blend:content`, limits its data.
            k: The length of the lists. The default is the experiment's main length.
        """
        method, approach = _parse_method_name(name)
        options = self._options(k or self.k).overridden(method=method, approach=approach)
        shoppers = [case.shopper for case in self.cases]
        return [result.item_ids for result in self.recommender.engine.recommend(shoppers, options)]

    def score(self, lists: Mapping[str, Lists]) -> Evaluation:
        """Score the given lists against the held-out items, without filtering or filling them.

        Args:
            lists: For each method's name, one list per test shopper. `popular` must be included.
        """
        return self._evaluate({name: Answers(name, None, {self.k: lists[name]}) for name in lists})

    def _evaluate(self, answers: Mapping[str, Answers]) -> Evaluation:
        data, protocol = self.recommender.data, self.split.protocol
        scoring = Scoring(self.cases, data, self._offered, protocol)
        return scoring.evaluation(answers, self.settings.metric, self._notes)

    @property
    def _filled(self) -> bool:
        """Whether to complete short recommendation lists with best sellers.

        The request's `fill` option decides, if it is set. Otherwise lists are completed, except in
        the test that hides the later half of each customer's items (`halves`). That test follows
        Huang et al. (2004), who did not complete their lists.
        """
        asked = "fill" in self.request.model_fields_set
        return self.request.fill if asked else self.split.protocol != "halves"

    def _options(self, k: int) -> Options:
        return self.request.overridden(k=k, fill=self._filled, reasons=False, breakdown=False)

    def _timed_answers(
        self,
        prepare: Callable[[], object],
        lists: Callable[[int], Lists],
        method: str,
        approach: str | None = None,
    ) -> Answers:
        """Prepare a method, make its lists at every length, and time both steps."""
        start = perf_counter()
        prepare()
        prepared = perf_counter()
        by_length = {self.k: lists(self.k)}
        answered = perf_counter()
        for k in self.lengths[1:]:
            by_length[k] = lists(k)
        return Answers(
            method,
            approach,
            by_length,
            fit_seconds=prepared - start,
            answer_seconds=answered - prepared,
        )

    def _serve_for_each_case(
        self, items_for: Callable[[Case, int], Iterable[Any]], k: int
    ) -> Lists:
        """Return a list of up to `k` items for each test shopper, from an external recommender.

        `items_for` gives that recommender's items for one shopper. They pass through the same
        filters and rules as Tuijian's own lists.
        """
        serve, options = self.recommender.engine.serve, self._options(k)
        return [serve(items_for(case, k), case.shopper, options).item_ids for case in self.cases]

    def _answers_of_ready(self, name: str, ready: Mapping[Any, Iterable[Any]]) -> Answers:
        """Prepare another library's recommendations for scoring, at every list length.

        `ready` maps each shopper's id to item ids. Raise `InputError` if the shopper ids or the
        item ids match nothing. The lists pass through the same filters and rules as Tuijian's own
        lists.
        """
        lists = distinct(ready)
        if not any(case.id in lists for case in self.cases):
            raise InputError(
                f"The lists called {name} are for {', '.join(list(lists)[:3]) or 'nobody'}, but "
                f"the test shoppers have ids such as {self.cases[0].id}. Use the same ids."
            )
        self._check_items(name, [item for items in lists.values() for item in items[: self.k]])
        served = partial(self._serve_for_each_case, lambda case, k: lists.get(case.id, ()))
        return Answers(name, None, {k: served(k) for k in self.lengths})

    def _answers_of_own(self, name: str, method: OwnMethod) -> Answers:
        """Fit a user's own method, and collect its lists for every test shopper."""
        if isinstance(method, type) or not isinstance(method, OwnMethod):
            raise InputError(
                f"{name} must be an object with fit(events) and recommend(shopper, k)."
            )
        events = events_frame(self.split.train)
        top_items = []

        def items_for(case: Case, k: int) -> list[Any]:
            items = method.recommend(case.shopper, k)
            if isinstance(items, str) or not isinstance(items, Iterable):
                raise InputError(f"{name} recommended {items!r}. Return a list of item ids.")
            items = list(items)
            top_items.extend(items[:1])
            return items

        with step(f"Trying {name}"):
            answers = self._timed_answers(
                lambda: method.fit(events), partial(self._serve_for_each_case, items_for), name
            )
        self._check_items(name, top_items)
        return answers

    def _check_items(self, name: str, items: Sequence[Any]) -> None:
        """Raise `InputError` if none of the items that a method recommends is in the catalogue.

        This catches ids in the wrong format. Unknown items are dropped and short lists are filled
        with best sellers, so without this check the method would be scored on best sellers alone.
        """
        catalogue = self.recommender.data.items
        if items and all(catalogue.index(item) < 0 for item in items):
            raise InputError(
                f"{name} lists items such as {items[0]!r}, but the catalogue has ids such as "
                f"{catalogue.ids[0]!r}. Use the same ids."
            )

    @cached_property
    def _offered(self) -> frozenset[str]:
        """The ids of the items that may be recommended under the request's filters."""
        offered = np.flatnonzero(self.recommender.offered(self.request))
        return frozenset(self.recommender.data.items.ids.take(offered))

    @property
    def _notes(self) -> list[str]:
        """Return sentences for the report on how the events were split and the lists scored."""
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
    """Raise `InputError` if a user's method name is repeated or is a built-in method's name."""
    for place, name in enumerate(given):
        if name in (*methods, *given[:place]):
            raise InputError(f"{name} is the name of another method in this run. Rename it.")


def _parse_method_name(name: str) -> tuple[str, str | None]:
    """Split a name such as `blend:content` into the recommendation method and its approach.

    The approach says which data the method may use: `content`, `collaborative`, or by default
    `hybrid` for both. For a best-seller baseline, the approach is None.
    """
    method, _, approach = name.partition(":")
    if method in BASELINES:
        return method, None
    return method, approach or "hybrid"


def _distinct_methods(names: Iterable[str]) -> list[str]:
    """Deduplicate the names of recommendation methods, keeping the first spelling of each.

    For example, `blend` and `blend:hybrid` are the same method, because `hybrid` is the default.
    """
    first: dict[tuple[str, str | None], str] = {}
    for name in names:
        method, approach = _parse_method_name(name)
        first.setdefault((method, approach), name if approach else method)
    return list(first.values())
