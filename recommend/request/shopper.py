"""Convert a `Shopper`, which holds the shop's own ids, to a `Query`, which holds positions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from ...core.data.ids import as_id
from ...core.data.layers import CustomerLayer, band_links
from ...core.errors import RequestError
from ...core.sparse.links import Links
from ..graph.favour import FavourSettings
from ..graph.graph import Graph
from ..graph.holdings import Holding, Stage
from ..scoring.link_weights import scorable
from ..scoring.query import Query, SearchMatches, query_of
from ..search.ranking import Tier
from ..search.searcher import Searcher
from .actions import Actions, holdings_after
from .options import Id

Visit = Iterable[Id] | Mapping[Any, float]
MATCHES_IN_QUERY = 10
"""This many of a search's best matches are treated as items that the shopper likes."""


@dataclass(frozen=True)
class Shopper:
    """The person that a list is for. Every field is optional, and all given fields are combined."""

    customer: Id | None = None
    """A customer's id, which brings in their stored history and attributes."""
    items: Visit = ()
    """The items of a visit or a cart, oldest first: ids, or a mapping of ids to their favour."""
    attributes: Mapping[str, Any] | None = None
    """The shopper's attributes, keyed by the columns of the customers table."""
    actions: Actions = ()
    """The steps of a visit, oldest first, such as `{"item": "A12", "seconds": 40}`."""
    search: str = ""
    """The search text. Its best matches count as part of the visit, and may be offered."""
    skip: Iterable[Id] = ()
    """Items not to offer this shopper, in any edition, such as those of an earlier mailing."""
    history: Actions = ()
    """The customer's actions since the model was built. They count as stored history does."""
    unnamed: Iterable[Id] = ()
    """Items that influence the list, but that no reason or heading may name."""
    shown: Sequence[Id] = ()
    """For a request with an `offset`, the items of the earlier pages, if they are known."""
    is_erased: bool = False
    """Whether to treat the customer as unknown, although the model may still hold their history."""
    n_recorded: int = 0
    """How many of the first `actions` are recorded events, which the customer's history has too."""

    def anonymous(self) -> "Shopper":
        """Return a shopper with no identity or history, for lists that are not personal.

        Only `items`, such as the product or the cart on the page, `search` and `skip` are kept.
        """
        return Shopper(items=self.items, search=self.search, skip=self.skip)


def shopper_of(
    customer: Id | None,
    items: Visit | None,
    attributes: Mapping[str, Any] | None,
    actions: Actions | None,
    search: str | None,
) -> Shopper:
    """Build a `Shopper` from a public call's arguments, any of which may be None."""
    if items is None:
        items = ()
    elif isinstance(items, Id):
        items = [items]
    visit = items if isinstance(items, Mapping) else list(items)
    return Shopper(customer, visit, attributes, list(actions or ()), search or "")


def shoppers_of(given: Iterable[Shopper | Id]) -> list[Shopper]:
    """Convert a list of customers' ids or `Shopper` objects to a list of `Shopper` objects."""
    return [
        one if isinstance(one, Shopper) else Shopper(one) for one in several(given, "recommend")
    ]


def several(values: Iterable[Any], single_call: str) -> list[Any]:
    """Return `values` as a list, or raise an error if `values` is a single value.

    The error suggests `single_call`, the method that takes a single value.
    """
    if isinstance(values, Id | Shopper):
        raise RequestError(f"Expected a list, but got only {values!r}. For one, use {single_call}.")
    return list(values)


def build_query(
    graph: Graph, shopper: Shopper, settings: FavourSettings, searcher: Searcher
) -> tuple[Query, list[str]]:
    """Convert a shopper to a `Query`, and also return the request's ids that the graph lacks."""
    unknown = []
    customer = -1
    if shopper.customer is not None:
        customer = (
            -1 if shopper.is_erased else graph.customers.customers.ids.index(shopper.customer)
        )
        if customer < 0 and not shopper.history:
            unknown.append(as_id(shopper.customer))
    since, visit, done = {}, {}, {}
    if shopper.history:
        since, _ = holdings_after(graph, shopper.history, settings, customer)
    if shopper.actions:
        done, unknown_items = holdings_after(graph, shopper.actions, settings)
        visit = _visit_of(graph, customer, done, since)
        unknown += unknown_items
    for item_id, favour in _favoured(shopper.items):
        item = graph.items.index(item_id)
        if item < 0:
            unknown.append(as_id(item_id))
        else:
            visit[item] = max(visit.pop(item, 0.0), favour)
    traits = _given_traits(graph, shopper.attributes) if shopper.attributes else None
    query = query_of(graph, customer, visit, traits, since)
    if done:
        query.visit_stages = _visit_stages(graph, shopper, done, settings)
    _add_exclusions(graph, shopper, query)
    if not shopper.search or (isinstance(shopper.search, str) and shopper.search.isspace()):
        return query, unknown
    found = SearchMatches(*searcher.find(shopper.search), query)
    matches = _match_favours(found, settings)
    # The best match is added last, so that it counts as the shopper's latest choice.
    joined = query_of(graph, customer, visit | dict(reversed(matches.items())), traits, since)
    joined.skipped, joined.unnamed, joined.shown = query.skipped, query.unnamed, query.shown
    return replace(joined, matched=np.array([*matches], np.int32), search=found), unknown


def _visit_stages(
    graph: Graph, shopper: Shopper, done: Mapping[int, Holding], settings: FavourSettings
) -> dict[int, Stage]:
    """Return the stage, such as viewed or in the cart, of each item in `done`, the visit's items.

    A recorded action counts only as a view here. The customer's history gives its real stage, and
    also knows whether the customer has since removed the item in another browser.
    """
    stages = dict.fromkeys(done, Stage.VIEWED)
    if shopper.n_recorded:
        done, _ = holdings_after(graph, [*shopper.actions][shopper.n_recorded :], settings)
    return stages | {item: holding.stage for item, holding in done.items()}


def _add_exclusions(graph: Graph, shopper: Shopper, query: Query) -> None:
    """Copy three sets of items from the shopper to the query.

    They are the items never to recommend, the private items that no reason may mention, and the
    items that earlier pages of this list have already shown.
    """
    if shopper.skip:
        skipped = graph.items.indices(shopper.skip)
        query.skipped = skipped[skipped >= 0]
    if shopper.unnamed:
        given = map(graph.items.index, shopper.items)
        query.unnamed = frozenset(map(graph.items.index, shopper.unnamed)).difference(given)
    if shopper.shown:
        query.shown = [item for item in map(graph.items.index, shopper.shown) if item >= 0]


def _match_favours(found: SearchMatches, settings: FavourSettings) -> dict[int, float]:
    """Return how much the shopper is assumed to like each of the best matches of their search.

    The amount `settings.search` is divided among the matches by how well they match. Items that the
    shopper already likes or dislikes are left out.
    """
    n_matches = np.count_nonzero(found.strengths[:MATCHES_IN_QUERY] >= Tier.PARTIAL)
    items, strengths = found.items[:n_matches], found.strengths[:n_matches]
    favours = settings.search * strengths / strengths.sum()
    known = np.append(found.shopper.items, found.shopper.disliked)
    new = ~np.isin(items, known) & (favours > 0)
    return dict(zip(items[new].tolist(), favours[new].tolist(), strict=True))


def _visit_of(
    graph: Graph, customer: int, done: Mapping[int, Holding], since: Mapping[int, Holding]
) -> dict[int, float]:
    """Return how much the shopper likes each item that they acted on in this visit (`done`).

    A dislike is 0. An item keeps its value from the customer's history if that is higher, so that a
    glance at an earlier purchase does not lower it. `since` holds the part of that history that is
    newer than the model.
    """
    had: dict[int, float] = {}
    if customer >= 0:
        items, favours = graph.purchases.row(customer)
        had = dict(zip(items.tolist(), favours.tolist(), strict=True))
    visit = {}
    for item, holding in done.items():
        if holding.disliked:
            visit[item] = 0.0
        elif holding.favour:
            earlier = since[item].favour if item in since else had.get(item, 0.0)
            visit[item] = max(holding.favour, earlier)
    return visit


def _favoured(items: Visit) -> list[tuple[Id, float]]:
    """Pair each item id of a visit with its favour (strength of liking), which defaults to 1."""
    if not isinstance(items, Mapping):
        item_ids = [items] if isinstance(items, Id) else items
        return [(item_id, 1.0) for item_id in item_ids]
    for item_id, favour in items.items():
        if not (isinstance(favour, Real) and 0 <= float(favour) <= 1e6):
            raise RequestError(f"The favour of {item_id} is {favour!r}. Give a number from 0 to 1.")
    return [(item_id, scorable(float(favour))) for item_id, favour in items.items()]


def _given_traits(graph: Graph, attributes: Mapping[str, Any]) -> dict[str, Links]:
    columns = graph.customers.attributes
    if unknown := sorted(set(attributes) - set(columns)):
        raise RequestError(
            f"Customers have no attribute {unknown[0]!r}. "
            f"This model knows: {', '.join(columns) or 'none'}."
        )
    given = {name: value for name, value in attributes.items() if value is not None}
    return {name: _trait(graph.customers, name, value) for name, value in given.items()}


def _trait(customers: CustomerLayer, name: str, value: Any) -> Links:
    """Encode a shopper's value of attribute `name`, such as a city, as a sparse row vector.

    A value that no customer has is ignored.
    """
    column = customers.attributes[name]
    if column.centres is not None:
        try:
            return band_links(np.array([float(value)]), column.centres)
        except (TypeError, ValueError, OverflowError):
            raise RequestError(f"The attribute {name} is {value!r}. Give a number.") from None
    parts = value if isinstance(value, list | tuple | set) else as_id(value).split("|")
    keys = (" ".join(customers.normaliser.normalise(as_id(part)).split()) for part in parts)
    values = sorted({column.keys.position(key) for key in keys} - {-1})
    return Links.from_pairs([0] * len(values), values, 1.0, (1, len(column.keys))).unit_rows()
