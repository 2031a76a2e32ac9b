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
from ...graph.graph import Graph
from ...scoring.method_settings import RuleSettings
from .itemsets import Itemsets, frequent_sets

RuleKind = Literal["purchase", "content"]
USUAL_SUPPORT = 0.001
MIN_RULE_BASKETS = 2
SUPPORT_SETTINGS = {"purchase": "min_support", "content": "content_support"}
_COUNTS = ("count", "antecedent_count", "consequent_count")
_WHERE_TO_SET = "Put it under [recommend.rules] in the settings file, or give `tuijian rules` "


class ThresholdError(RequestError):
    """The rule-mining settings give no rules, or too many rules."""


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
    """Rule-by-item links to the items on each rule's left-hand side."""
    consequents: Links
    """Rule-by-item links to the items on each rule's right-hand side."""
    count: Indices
    """The number of baskets that hold both sides of each rule."""
    antecedent_count: Indices
    consequent_count: Indices
    n_baskets: int
    min_count: int
    """The number of baskets that a rule needed in order to be kept."""
    advice: str = ""
    """If there are no rules, a message that says which setting might give some."""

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
        expected = self.antecedent_count.astype(float) * self.consequent_count
        return self.count * float(self.n_baskets) / expected

    def ranked(self, measure: str, item: int | None = None) -> NDArray[np.intp]:
        """Return the rules' indices, best first by `measure`, such as "lift".

        Ties are broken by lift, count and confidence. If `item` is given, only the rules with that
        item in their antecedent are returned.
        """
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
    """Mine a shop's association rules, from purchases or from groups of similar items.

    A purchase rule is dropped if it links two items that fewer than `min_shoppers` shoppers share.
    """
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
    """Return the baskets to mine for rules: customers' histories, or orders.

    For "content" rules, each item gives one basket instead: the items with the most similar text.
    """
    if kind == "content":
        links = graph.products.links
        places = ranks_within(links.rows, -links.weights)
        return links.where(places < links.degrees[links.rows] * settings.content_share)
    if settings.baskets == "customers":
        return graph.counted
    if graph.counted.n_links and not graph.baskets.n_rows:
        raise ThresholdError(
            "These events name no orders. Build with an order_id column, "
            f'or set baskets to "customers". {_WHERE_TO_SET}--baskets.'
        )
    return graph.baskets


def mine(baskets: Links, settings: RuleSettings, kind: RuleKind = "purchase") -> RuleSet:
    """Mine the rules that have enough support and whose two sides are positively associated."""
    sizes = baskets.degrees
    baskets = baskets.take(np.flatnonzero((sizes > 0) & (sizes <= settings.largest_basket)))
    n_baskets, setting = baskets.n_rows, SUPPORT_SETTINGS[kind]
    support = getattr(settings, setting)
    min_count = max(math.ceil(round((support or USUAL_SUPPORT) * n_baskets, 6)), MIN_RULE_BASKETS)
    found = frequent_sets(baskets, min_count, settings.most_items, settings.most_rules)
    if support and found.min_count > min_count:
        raise ThresholdError(
            f"A support of {support:g} gives more than {settings.most_rules:,} {kind} rules. "
            f"Set {setting} to {_support_for(found.min_count, n_baskets):g} or more. "
            f"{_WHERE_TO_SET}--min-support. Lowering most_items or raising most_rules helps too."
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
    """Yield the significant rules for each way of splitting a frequent set in two.

    Each result holds the antecedents, the consequents, and three rows of counts: of baskets with
    both sides, with the antecedent, and with the consequent.
    """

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
    """Mark the rules whose lift is above 1 and passes a chi-square test, out of n baskets.

    χ² = n · (n · both − a · c)² / (a · c · (n − a) · (n − c)), where a baskets hold the antecedent
    and c the consequent.
    """
    from scipy.special import chdtri

    both, antecedent, consequent = counts.astype(float)
    excess = n * both - antecedent * consequent
    spread = antecedent * consequent * (n - antecedent) * (n - consequent)
    return (excess > 0) & (n * excess**2 >= chdtri(1, significance) * spread)


def _advice(baskets: Links, found: Itemsets, settings: RuleSettings, kind: RuleKind) -> str:
    """Return a message about which setting to change to get some rules, or "" if none would."""
    if len(found.levels[1].counts):
        if not any(antecedents.n_rows for antecedents, _, _ in _valid_rules(found, baskets, 1)):
            return ""
        return (
            f"No {kind} rule passes the chi-square test at {settings.significance:g}. "
            "Set significance to 1 to keep every rule with a lift above 1. "
            f"{_WHERE_TO_SET}--significance."
        )
    pairs = frequent_sets(baskets, MIN_RULE_BASKETS, 2, settings.most_rules).levels[1].counts
    if not len(pairs):
        return ""
    enough = np.sort(pairs)[-min(baskets.n_columns, len(pairs))]
    return (
        f"No {kind} rule is in {found.min_count:,} of the {baskets.n_rows:,} sets; the commonest "
        f"pair is in {pairs.max():,}. Set {SUPPORT_SETTINGS[kind]} to about "
        f"{_support_for(int(enough), baskets.n_rows):g}. {_WHERE_TO_SET}--min-support."
    )


def _support_for(count: int, n_baskets: int) -> float:
    """Return the shortest decimal support threshold that requires exactly `count` baskets.

    >>> _support_for(7, 3000), _support_for(2, 4)
    (0.0023, 0.5)
    """
    scale = 10
    while count * scale // n_baskets * n_baskets <= (count - 1) * scale:
        scale *= 10
    return count * scale // n_baskets / scale
