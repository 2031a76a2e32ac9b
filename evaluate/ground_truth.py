"""Ground truth: who asks for a list in an evaluation, and which items they wanted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..core.data.dataset import Dataset
from ..core.errors import InputError
from ..recommend import Model, Recommender, Shopper
from ..recommend.base.holdings import Stage, stages_of
from ..recommend.base.query import query_of
from .splits import Split, shopper_ids

Key = tuple[bool, str]
"""Whether a shopper is a customer, and their id."""


@dataclass(frozen=True)
class Case:
    id: str
    shopper: Shopper
    seen: frozenset[str]
    """The items of the shopper's stored history and visit."""
    wanted: frozenset[str]
    """The held-out items that they liked, also those that the model does not know."""


def cases_of(split: Split, shop: Recommender, repeats: bool = False) -> list[Case]:
    """One case for each shopper who liked a held-out item.

    A seen item counts under `repeats`, or if it was only looked at and is then taken.
    """
    model, item_ids = shop.model, list(shop.data.items.ids)
    visits = dict(_favoured(_in_order(split.visits), model)) if split.visits else {}
    taken = dict(_favoured(_taken(split.test), model)) if model.graph.habits.any_open else {}
    cases = []
    for (member, id_), held_out in _favoured(split.test, model):
        visit = visits.get((member, id_), {})
        customer = id_ if member and split.protocol != "visitors" else None
        seen = frozenset(visit).union(item_ids[item] for item in _stored(shop, customer))
        liked = frozenset(item for item, favour in held_out.items() if favour > 0)
        looked = {item_ids[item] for item in _looked_at(shop, customer)} - visit.keys()
        again = looked & liked & taken.get((member, id_), {}).keys()
        if wanted := liked if repeats else (liked - seen) | again:
            cases.append(Case(id_, Shopper(customer, visit), seen, wanted))
    _check(cases)
    return cases


def _check(cases: list[Case]) -> None:
    if not cases:
        raise InputError(
            "There is nothing to score: no shopper liked a held-out item that was new to them. "
            "The test events need a customer_id or a session_id, and must not be the training "
            "events. Without --test, try another --protocol."
        )
    if not any(case.shopper.customer or case.shopper.items for case in cases):
        raise InputError(
            f"The test events are of visits, such as {cases[0].id}, and nothing is known of them. "
            "Give their earlier items with --sessions, under the same session_id."
        )


def _favoured(dataset: Dataset, model: Model) -> Iterator[tuple[Key, dict[str, float]]]:
    """Each shopper's items with their favour, oldest first, by the rules that the model follows."""
    graph = model.graph_of(dataset)
    purchases, item_ids = graph.purchases, list(dataset.items.ids)
    order = np.lexsort((graph.times, purchases.rows))
    items, favour = purchases.indices[order].tolist(), purchases.weights[order].tolist()
    for row, id_ in enumerate(shopper_ids(dataset)[1]):
        history = {item_ids[item]: 0.0 for item in graph.disliked.row(row)[0]}
        history |= {item_ids[items[i]]: favour[i] for i in range(*purchases.indptr[row : row + 2])}
        if id_ and history:
            yield (row < graph.n_customers, id_), history


def _taken(dataset: Dataset) -> Dataset:
    return dataset.subset(stages_of(dataset.events) >= Stage.OWN)


def _looked_at(shop: Recommender, customer_id: str | None) -> list[int]:
    row = shop.data.customer_ids.index(customer_id) if customer_id else -1
    return query_of(shop.model.graph, row).open.tolist() if shop.model.graph.habits.any_open else []


def _in_order(visits: Dataset) -> Dataset:
    """The same visits, timed by their rank, so that the order of the rows settles ties."""
    ranks = np.argsort(np.argsort(visits.events.time, kind="stable"))
    return replace(visits, events=replace(visits.events, time=ranks))


def _stored(shop: Recommender, customer_id: str | None) -> list[int]:
    row = shop.data.customer_ids.index(customer_id) if customer_id else -1
    return [*shop.data.liked(row), *shop.data.disliked(row)] if row >= 0 else []
