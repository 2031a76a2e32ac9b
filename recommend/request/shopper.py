"""From a `Shopper`, in the shop's own ids, to a `Query`, in positions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from ...core.data.bands import band_links
from ...core.data.ids import as_id
from ...core.data.layers import CustomerLayer
from ...core.errors import RequestError
from ...core.sparse.links import Links
from ..base.favour import FavourSettings
from ..base.graph import Graph
from ..base.link_weights import scorable
from ..base.query import Found, Query, query_of
from .actions import Actions, favoured
from .options import Id
from .search import Search

Visit = Iterable[Id] | Mapping[Any, float]
SEARCH_MATCHES = 10


@dataclass(frozen=True)
class Shopper:
    """Whom a list is for. Any part may be missing, and the parts add up."""

    customer: Id | None = None
    """A customer's id, for their stored history and attributes."""
    items: Visit = ()
    """A visit or a cart, oldest first, with or without favour values."""
    attributes: Mapping[str, Any] | None = None
    """What is known of a customer, by the columns of the customers table."""
    actions: Actions = ()
    """A visit as what the visitor did, oldest first: `{"item": "A12", "seconds": 40}`."""
    search: str = ""
    """What the visitor searched for. The best matches join the visit, and may be offered."""


def build_query(
    graph: Graph, shopper: Shopper, settings: FavourSettings, search: Search
) -> tuple[Query, list[str]]:
    """The query for a shopper, and the ids in the request that the graph does not know."""
    unknown = []
    customer = -1
    if shopper.customer is not None:
        customer = graph.customers.customers.ids.index(shopper.customer)
        if customer < 0:
            unknown.append(as_id(shopper.customer))
    visit: dict[int, float] = {}
    done = _done(graph, customer, favoured(shopper.actions, settings)) if shopper.actions else []
    for item_id, favour in [*done, *_favoured(shopper.items)]:
        item = graph.items.index(item_id)
        if item < 0:
            unknown.append(as_id(item_id))
        else:
            visit[item] = max(visit.pop(item, 0.0), favour)
    traits = _given_traits(graph, shopper.attributes) if shopper.attributes else None
    query = query_of(graph, customer, visit, traits)
    if not shopper.search or (isinstance(shopper.search, str) and shopper.search.isspace()):
        return query, unknown
    found = Found(*search.find(shopper.search, graph.n_items), query)
    items, strengths = found.items[:SEARCH_MATCHES], found.strengths[:SEARCH_MATCHES]
    favours = settings.search * strengths / strengths.sum()
    new = ~np.isin(items, np.append(query.items, query.disliked)) & (favours > 0)
    matches = dict(zip(items[new][::-1].tolist(), favours[new][::-1].tolist(), strict=True))
    joined = query_of(graph, customer, visit | matches, traits)
    return replace(joined, matched=items[new], search=found), unknown


def _done(graph: Graph, customer: int, favours: Mapping[str, float]) -> list[tuple[Id, float]]:
    """The favour of actions, which adds to a history: a glance at a purchase does not lessen it."""
    if customer < 0 or not favours:
        return list(favours.items())
    stored = dict(zip(*(part.tolist() for part in graph.purchases.row(customer)), strict=True))
    return [
        (item, favour and max(favour, stored.get(graph.items.index(item), 0)))
        for item, favour in favours.items()
    ]


def _favoured(items: Visit) -> list[tuple[Id, float]]:
    if not isinstance(items, Mapping):
        return [(item_id, 1.0) for item_id in ([items] if isinstance(items, Id) else items)]
    for item_id, favour in items.items():
        if not (isinstance(favour, Real) and 0 <= float(favour) <= 1e6):
            raise RequestError(f"The favour of {item_id} is {favour!r}. Give a number from 0 to 1.")
    return [(item_id, scorable(float(favour))) for item_id, favour in items.items()]


def _given_traits(graph: Graph, attributes: Mapping[str, Any]) -> dict[str, Links]:
    columns = graph.customers.attributes
    if strange := sorted(set(attributes) - set(columns)):
        raise RequestError(
            f"Customers have no attribute {strange[0]!r}. "
            f"This model knows: {', '.join(columns) or 'none'}."
        )
    given = {name: value for name, value in attributes.items() if value is not None}
    return {name: _trait(graph.customers, name, value) for name, value in given.items()}


def _trait(customers: CustomerLayer, name: str, value: Any) -> Links:
    """A value that no customer has says nothing, and is passed over."""
    column = customers.attributes[name]
    if column.centres is not None:
        try:
            return band_links(np.array([float(value)]), column.centres)
        except (TypeError, ValueError, OverflowError):
            raise RequestError(f"The attribute {name} is {value!r}. Give a number.") from None
    parts = value if isinstance(value, list | tuple | set) else as_id(value).split("|")
    keys = (" ".join(customers.folding.fold(as_id(part)).split()) for part in parts)
    values = sorted({column.keys.position(key) for key in keys} - {-1})
    return Links.from_pairs([0] * len(values), values, 1.0, (1, len(column.keys))).normalised()
