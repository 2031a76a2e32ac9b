"""Build the test cases: which shoppers ask for a list, and which held-out items they liked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..core.data.dataset import Dataset
from ..core.errors import InputError
from ..recommend import Model, Recommender, Shopper
from ..recommend.graph.holdings import reaches_goal, stages_of
from ..recommend.scoring.query import query_of
from .splits import Split, shopper_ids


class ShopperKey(NamedTuple):
    """Identifies a shopper. A customer and a guest's session may have the same id."""

    is_customer: bool
    id: str


@dataclass(frozen=True)
class Case:
    """One test shopper: what the recommender is told, and the items that it should find."""

    id: str
    shopper: Shopper
    seen: frozenset[str]
    """The items in the shopper's training history and current visit."""
    wanted: frozenset[str]
    """The held-out items that the shopper liked, including items unknown to the model."""


def cases_of(split: Split, shop: Recommender, repeats: bool = False) -> list[Case]:
    """Build the test cases: for each shopper, the held-out items that a method should recommend.

    Only held-out events of the kind that the shop wants more of (sales or views) count. An item
    that is already in the shopper's history is left out, except if `repeats` is true or the shopper
    had only browsed the item. A shopper with no items left gets no test case.
    """
    model, item_ids = shop.model, list(shop.data.items.ids)
    visits = dict(_histories(_in_order(split.visits), model)) if split.visits else {}
    is_goal = reaches_goal(stages_of(split.test.events), model.graph.goal)
    cases = []
    for key, held_out in _histories(split.test.subset(is_goal), model):
        visit = visits.get(key, {})
        customer = key.id if key.is_customer and split.protocol != "visitors" else None
        seen = frozenset(visit).union(item_ids[item] for item in _stored_items(shop, customer))
        liked = frozenset(item for item, favour in held_out.items() if favour > 0)
        looked_at = {item_ids[item] for item in _looked_at(shop, customer)} - visit.keys()
        wanted = liked if repeats else liked - (seen - looked_at)
        if wanted:
            cases.append(Case(key.id, Shopper(customer, visit), seen, wanted))
    _check(cases)
    return cases


def _check(cases: list[Case]) -> None:
    """Raise `InputError` if there are no test shoppers, or no information to recommend from.

    At least one test shopper must have a customer id or earlier items in the same visit.
    """
    if not cases:
        raise InputError(
            "There is nothing to score: no shopper took a held-out item that was new to them. "
            "The test events need a customer_id or a session_id, and must not be the training "
            "events. Without --test, try another --protocol."
        )
    if not any(case.shopper.customer or case.shopper.items for case in cases):
        raise InputError(
            f"The test events are of visits, such as {cases[0].id}, and nothing is known of them. "
            "Give their earlier items with --sessions, under the same session_id."
        )


def _histories(dataset: Dataset, model: Model) -> Iterator[tuple[ShopperKey, dict[str, float]]]:
    """Yield each shopper with a dict from item id to how strongly the shopper likes the item.

    Disliked items come first, with strength 0, and then liked items from oldest to newest. The
    strengths are computed from the events by the same rules as in `model`.
    """
    graph = model.graph_of(dataset)
    purchases, item_ids = graph.purchases, list(dataset.items.ids)
    order = np.lexsort((graph.times, purchases.rows))
    items, favour = purchases.indices[order].tolist(), purchases.weights[order].tolist()
    for row, id_ in enumerate(shopper_ids(dataset)[1]):
        history = {item_ids[item]: 0.0 for item in graph.disliked.row(row)[0]}
        for link in range(purchases.indptr[row], purchases.indptr[row + 1]):
            history[item_ids[items[link]]] = favour[link]
        if id_ and history:
            yield ShopperKey(row < graph.n_customers, id_), history


def _looked_at(shop: Recommender, customer_id: str | None) -> list[int]:
    """Return the indices of the items that a customer viewed or put in the cart, but never got."""
    row = shop.data.customer_ids.index(customer_id) if customer_id else -1
    return query_of(shop.model.graph, row).open.tolist() if shop.model.graph.has_browsing else []


def _in_order(visits: Dataset) -> Dataset:
    """Replace each event's time by its rank, so that row order breaks ties between equal times."""
    ranks = np.argsort(np.argsort(visits.events.time, kind="stable"))
    return replace(visits, events=replace(visits.events, time=ranks))


def _stored_items(shop: Recommender, customer_id: str | None) -> list[int]:
    """Return the indices of the items that a customer liked or disliked in the training events."""
    row = shop.data.customer_ids.index(customer_id) if customer_id else -1
    return [*shop.data.liked(row), *shop.data.disliked(row)] if row >= 0 else []
