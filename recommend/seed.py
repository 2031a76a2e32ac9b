"""From the shop's ids to a `Query`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from ..core.arrays import Times, Weights
from ..core.bands import band_links
from ..core.errors import RequestError
from ..core.ids import as_id
from ..core.layers import CustomerLayer
from ..core.links import Links
from .actions import Actions, favoured
from .favour import FavourSettings
from .graph import Graph
from .options import scorable
from .query import Query
from .search import Search

Id = str | int
Visit = Iterable[Id] | Mapping[Any, float]
SEARCH_MATCHES = 10


@dataclass(frozen=True)
class Shopper:
    """Whom a list is for. Any part may be missing, and the parts add up."""

    customer: Id | None = None
    items: Visit = ()
    """A visit or a cart, oldest first, with or without favour values."""
    attributes: Mapping[str, Any] | None = None
    """What is known of a customer, by the columns of the customers table."""
    actions: Actions = ()
    """A visit as what the visitor did, oldest first: `{"item": "A12", "seconds": 40}`."""
    search: str = ""
    """What the visitor searched for. The items that match share the favour of one search."""


def seed(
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
    done = _done(graph, customer, favoured(shopper.actions, settings))
    for item_id, favour in [*done, *_favoured(shopper.items)]:
        item = graph.items.ids.index(item_id)
        if item < 0:
            unknown.append(as_id(item_id))
        else:
            visit[item] = max(visit.pop(item, 0.0), favour)
    traits = _given_traits(graph, shopper.attributes or {})
    query = query_of(graph, customer, visit, traits)
    if not shopper.search:
        return query, unknown
    items, strengths = search.find(shopper.search, SEARCH_MATCHES)
    favours = settings.search * strengths / strengths.sum()
    new = ~np.isin(items, np.append(query.items, query.disliked)) & (favours > 0)
    matches = dict(zip(items[new][::-1].tolist(), favours[new][::-1].tolist(), strict=True))
    return replace(query_of(graph, customer, visit | matches, traits), matched=items[new]), unknown


def query_of(
    graph: Graph,
    customer: int = -1,
    visit: Mapping[int, float] | None = None,
    traits: Mapping[str, Links] | None = None,
) -> Query:
    """A customer's stored history followed by a visit, which maps items to favour, oldest first."""
    visit = visit or {}
    cells = slice(*graph.purchases.indptr[customer : customer + 2]) if customer >= 0 else slice(0)
    items, favour = graph.purchases.indices[cells], graph.purchases.weights[cells]
    times = graph.times[cells]
    disliked = graph.disliked.row(customer)[0] if customer >= 0 else items
    if visit:
        earlier = ~np.isin(items, list(visit)) if len(items) else slice(None)
        items = np.append(items[earlier], np.fromiter(visit, np.int32))
        favour = np.append(favour[earlier], np.fromiter(visit.values(), np.float32))
        times = np.append(times[earlier], times.max(initial=0) + 1 + np.arange(len(visit)))
        disliked = np.append(disliked, items[favour == 0])
        order = np.argsort(items)
        order = order[favour[order] > 0]
        items, favour, times = items[order], favour[order], times[order]
    known = _stored_traits(graph, customer) | dict(traits or {})
    known = {name: row for name, row in known.items() if row.n_links}
    return Query(items, favour, _steps(times), customer, bool(visit), disliked, known)


def _steps(times: Times) -> Weights:
    ordered = np.sort(times)
    middle = (ordered.searchsorted(times, "left") + ordered.searchsorted(times, "right") - 1) / 2
    return (len(times) - 1 - middle).astype(np.float32)


def _done(graph: Graph, customer: int, favours: Mapping[str, float]) -> list[tuple[Id, float]]:
    """The favour of actions, which adds to a history: a glance at a purchase does not lessen it."""
    if customer < 0 or not favours:
        return list(favours.items())
    stored = {
        graph.items.ids[i]: float(f) for i, f in zip(*graph.purchases.row(customer), strict=True)
    }
    return [(item, favour and max(favour, stored.get(item, 0))) for item, favour in favours.items()]


def _favoured(items: Visit) -> list[tuple[Id, float]]:
    if not isinstance(items, Mapping):
        return [(item_id, 1.0) for item_id in ([items] if isinstance(items, Id) else items)]
    for item_id, favour in items.items():
        if not (isinstance(favour, Real) and 0 <= float(favour) <= 1e6):
            raise RequestError(f"The favour of {item_id} is {favour!r}. Give a number from 0 to 1.")
    return [(item_id, scorable(float(favour))) for item_id, favour in items.items()]


def _stored_traits(graph: Graph, customer: int) -> dict[str, Links]:
    columns = graph.customers.attributes if customer >= 0 else {}
    return {name: column.values.take([customer]) for name, column in columns.items()}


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
    values = sorted({column.keys.index(key) for key in keys} - {-1})
    return Links.from_pairs([0] * len(values), values, 1.0, (1, len(column.keys))).normalised()
