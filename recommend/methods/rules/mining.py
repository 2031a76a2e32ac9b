"""Association rule mining: rules between sets of items, with support, confidence and lift."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices, ranks_within, require
from ....core.errors import RequestError
from ....core.sparse.links import Links
from ....core.sparse.products import dot_products
from ....core.storage.serialisation import stored
from ...base.graph import Graph
from ...base.method_settings import RuleSettings
from .itemsets import Itemsets, frequent_sets

RuleKind = Literal["purchase", "content"]
USUAL_SUPPORT = 0.001
MIN_BASKETS = 2
SUPPORT_SETTINGS = {"purchase": "min_support", "content": "content_support"}
_COUNTS = ("count", "antecedent_count", "consequent_count")
_WHERE = "Put it under [recommend.rules] in the settings file, or give `tuijian rules` "


class ThresholdError(RequestError):
    """The settings leave no rules, or too many."""


@stored(
    "antecedents",
    "consequents",
    "count",
    "antecedent_count",
    "consequent_count",
    "n_baskets",
    "min_count",
    "advice",
)
@dataclass(frozen=True, eq=False)
class RuleSet:
    """Rules of the form antecedent ⇒ consequent, with the count of baskets that hold each part."""

    antecedents: Links
    """Rule to item."""
    consequents: Links
    count: Indices
    antecedent_count: Indices
    consequent_count: Indices
    n_baskets: int
    min_count: int
    """The count that a rule needed."""
    advice: str = ""
    """What to set, if there are no rules and other settings might give some."""

    def __len__(self) -> int:
        return len(self.count)

    @property
    def support(self) -> NDArray[np.float64]:
        return self.count / self.n_baskets

    @property
    def confidence(self) -> NDArray[np.float64]:
        return self.count / self.antecedent_count

    @cached_property
    def lift(self) -> NDArray[np.float64]:
        return (
            self.count
            * float(self.n_baskets)
            / (self.antecedent_count * 1.0 * self.consequent_count)
        )

    def ranked(self, measure: str, item: int | None = None) -> NDArray[np.intp]:
        """The rules with `item` in their antecedent, or all, by one measure and then the others."""
        order = np.lexsort((-self.confidence, -self.count, -self.lift, -getattr(self, measure)))
        return order if item is None else order[np.isin(order, self.antecedents.T.row(item)[0])]

    def check(self) -> None:
        sizes = {
            len(self.antecedent_count),
            len(self.consequent_count),
            self.antecedents.n_rows,
            self.consequents.n_rows,
        }
        require(sizes == {len(self)}, "the rules are uneven")


def rules_of(graph: Graph, kind: RuleKind, settings: RuleSettings) -> RuleSet:
    """A shop's rules of one kind. A purchase rule links only items that `min_shoppers` share."""
    rules = mine(_baskets(graph, kind, settings), settings, kind)
    if kind == "content":
        return rules
    pairs = rules.antecedents.T @ rules.consequents
    lone = pairs.where(~graph.support(graph.shared).holds_for(pairs))
    if not lone.n_links:
        return rules
    spoilt = dot_products(rules.consequents, lone, rules.antecedents)
    kept = np.flatnonzero(rules.antecedents.with_weights(spoilt).row_sums() == 0)
    return replace(
        rules,
        antecedents=rules.antecedents.take(kept),
        consequents=rules.consequents.take(kept),
        **{name: getattr(rules, name)[kept] for name in _COUNTS},
    )


def _baskets(graph: Graph, kind: RuleKind, settings: RuleSettings) -> Links:
    """The sets that one kind of rule is mined from."""
    if kind == "content":
        links = graph.products.links
        places = ranks_within(links.rows, -links.weights)
        return links.where(places < links.degrees[links.rows] * settings.content_share)
    if settings.baskets == "customers":
        return graph.purchases
    if graph.purchases.n_links and not graph.baskets.n_rows:
        raise ThresholdError(
            "These events name no orders. Build with an order_id column, "
            f'or set baskets to "customers". {_WHERE}--baskets.'
        )
    return graph.baskets


def mine(baskets: Links, settings: RuleSettings, kind: RuleKind = "purchase") -> RuleSet:
    """The rules that have enough support, and whose two sides are positively associated."""
    sizes = baskets.degrees
    baskets = baskets.take(np.flatnonzero((sizes > 0) & (sizes <= settings.largest_basket)))
    n_baskets, setting = baskets.n_rows, SUPPORT_SETTINGS[kind]
    support = getattr(settings, setting)
    min_count = max(math.ceil(round((support or USUAL_SUPPORT) * n_baskets, 6)), MIN_BASKETS)
    found = frequent_sets(baskets, min_count, settings.most_items, settings.most_rules)
    if support and found.min_count > min_count:
        raise ThresholdError(
            f"A support of {support:g} gives more than {settings.most_rules:,} {kind} rules. "
            f"Set {setting} to {_support_for(found.min_count, n_baskets):g} or more. "
            f"{_WHERE}--min-support. Lowering most_items or raising most_rules helps too."
        )
    antecedents, consequents, counts = zip(
        *_valid_rules(found, baskets, settings.significance), strict=True
    )
    together, antecedent_count, consequent_count = np.concatenate(counts, axis=1)
    advice = "" if len(together) else _advice(baskets, found, settings, kind)
    parts = Links.stack(antecedents), Links.stack(consequents)
    return RuleSet(
        *parts, together, antecedent_count, consequent_count, n_baskets, found.min_count, advice
    )


def _valid_rules(
    found: Itemsets, baskets: Links, significance: float
) -> Iterator[tuple[Links, Links, Indices]]:
    """For each way to split a set: the antecedents, the consequents, and their three counts."""

    def as_links(ranks: Indices) -> Links:
        items = np.sort(found.items[ranks], axis=1).ravel()
        indptr = np.arange(len(ranks) + 1) * ranks.shape[1]
        return Links.from_arrays(indptr, items, np.ones(len(items)), baskets.n_columns)

    for size, (sets, together) in enumerate(found.levels[1:], start=2):
        splits = [part for n in range(1, size) for part in combinations(range(size), n)]
        counts = {part: found.counts(sets[:, part]) for part in splits}
        for antecedent in splits:
            consequent = tuple(place for place in range(size) if place not in antecedent)
            table = np.array([together, counts[antecedent], counts[consequent]])
            valid = _associated(table, baskets.n_rows, significance)
            yield (
                as_links(sets[valid][:, antecedent]),
                as_links(sets[valid][:, consequent]),
                table[:, valid],
            )


def _associated(counts: Indices, n: int, significance: float) -> NDArray[np.bool_]:
    """Which rules have a lift above 1 that is unlikely to be chance.

    χ² = n · (n · both − a · c)² / (a · c · (n − a) · (n − c)), where a baskets hold the antecedent
    and c the consequent.
    """
    from scipy.special import chdtri

    both, antecedent, consequent = counts.astype(float)
    excess, spread = (
        n * both - antecedent * consequent,
        antecedent * consequent * (n - antecedent) * (n - consequent),
    )
    return (excess > 0) & (n * excess**2 >= chdtri(1, significance) * spread)


def _advice(baskets: Links, found: Itemsets, settings: RuleSettings, kind: RuleKind) -> str:
    if len(found.levels[1].counts):
        if not any(antecedents.n_rows for antecedents, _, _ in _valid_rules(found, baskets, 1)):
            return ""
        return (
            f"No {kind} rule passes the chi-square test at {settings.significance:g}. "
            "Set significance to 1 to keep every rule with a lift above 1. "
            f"{_WHERE}--significance."
        )
    pairs = frequent_sets(baskets, MIN_BASKETS, 2, settings.most_rules).levels[1].counts
    if not len(pairs):
        return ""
    enough = np.sort(pairs)[-min(baskets.n_columns, len(pairs))]
    return (
        f"No {kind} rule is in {found.min_count:,} of the {baskets.n_rows:,} sets; the commonest "
        f"pair is in {pairs.max():,}. Set {SUPPORT_SETTINGS[kind]} to about "
        f"{_support_for(int(enough), baskets.n_rows):g}. {_WHERE}--min-support."
    )


def _support_for(count: int, n_baskets: int) -> float:
    """The shortest decimal that, as a support, asks for exactly this count.

    >>> _support_for(7, 3000), _support_for(2, 4)
    (0.0023, 0.5)
    """
    scale = 10
    while count * scale // n_baskets * n_baskets <= (count - 1) * scale:
        scale *= 10
    return count * scale // n_baskets / scale
