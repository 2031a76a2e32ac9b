"""Signals from browsing: the views, carts and wish lists that have not led to a sale.

All other signals see only the goal events. So the ranker learns what browsing is worth in this
shop, and a flood of idle views does no harm.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from .....core.arrays import DAY, Indices
from .....core.data.events import Kind
from .....core.sparse.links import Links
from .....core.sparse.pairs import cells_of
from .....core.sparse.retrieval import LazyScores, written_out
from .....core.storage.serialisation import OneOf, stored
from ....graph.graph import Graph
from ....graph.holdings import Stage
from ....scoring.query import Batch, open_stages
from ....scoring.scorer import Evidence
from .base import LinkType, Signal, SignalInputs
from .content import ContentLinks
from .item_links import ItemLinks, NextItem
from .own_history import OwnItems, OwnPurchases
from .rp3beta import RP3beta, walk_links
from .user_knn import UserKnn

VIEW_HALF_LIVES = {"views of late": 3 * DAY, "views": 30 * DAY}
_WITH_BROWSING: dict[str, type[Signal]] = {
    "rp3beta": RP3beta,
    "next item": NextItem,
    "user knn": UserKnn,
}


class Browsed(NamedTuple):
    """Says whether the shoppers in a request have any viewed, wished-for or carted items."""

    stages: frozenset[int]
    """The `Stage` of each item that they have browsed."""
    is_stored: bool
    """Whether some of that browsing is in the model, and so hidden from the other signals."""

    @staticmethod
    def of(graph: Graph, batch: Batch) -> "Browsed":
        queries = batch.whole.queries
        stages = frozenset(one for query in queries for one in open_stages(graph, query))
        return Browsed(stages, batch.origin is not None)


class FromBrowsing:
    """Marks a signal that gives nothing to a shopper who has not browsed."""

    def applies(self, browsed: Browsed) -> bool:
        """Return whether this recommender can score anything, given what the shoppers browsed.

        A request skips the recommender if the result is False.
        """
        return bool(browsed.stages)


@stored("stage")
@dataclass(frozen=True, eq=False)
class LookedAt(OwnItems, FromBrowsing):
    """Scores the items that the shopper viewed, wished for or put in the cart, and has not bought.

    score(k) = favour(k) / (1 + steps_k), where steps_k counts the shopper's items after k

    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    link_type: ClassVar[LinkType] = "interest"

    stage: int
    """The `Stage` of the items that this signal scores."""

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        stages = {"looked at": Stage.VIEWED, "on wish list": Stage.WISHED, "in cart": Stage.CART}
        return {name: cls(stage.value) for name, stage in stages.items()} if inputs.sells else {}

    def applies(self, browsed: Browsed) -> bool:
        return self.stage in browsed.stages

    def scores(self, graph: Graph, batch: Batch) -> LazyScores | None:
        whole = batch.whole
        wanted = [one == self.stage for query in whole.queries for one in open_stages(graph, query)]
        if not any(wanted):
            return None
        browsed = whole.browsed
        return written_out(
            browsed if all(wanted) else browsed.with_weights(browsed.weights * wanted)
        )


class TimesViewed(OwnPurchases, FromBrowsing):
    """Scores an item that a customer has not bought by their views of it, which fade with age."""

    link_type: ClassVar[LinkType] = "interest"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        graph = inputs.whole
        if not graph.has_browsing:
            return {}
        events, links = graph.events, graph.event_links
        rows = (events.kind == Kind.VIEW) & (links >= 0) & (events.customer_index >= 0)
        rows &= ~graph.is_goal[links]
        ages = inputs.graph.age_of(events.time[rows]) if inputs.graph.span else np.zeros(rows.sum())
        signals = {}
        for name, half_life in VIEW_HALF_LIVES.items():
            faded = np.exp2(np.maximum(-ages / half_life, -60))
            counts = np.bincount(links[rows], faded, graph.purchases.n_links)
            signals[name] = cls(graph.purchases.with_weights(counts).where(counts > 0))
        return signals


class _FromStoredBrowsing(ItemLinks, FromBrowsing):
    """The base of the signals that recommend items related to what a shopper browsed earlier.

    The signals for purchases ignore that browsing, so it needs signals of its own.
    """

    def applies(self, browsed: Browsed) -> bool:
        return browsed.is_stored

    def scores(self, graph: Graph, batch: Batch) -> LazyScores | None:
        return super().scores(graph, batch) if batch.origin else None

    def sources(self, batch: Batch) -> Links:
        browsed = batch.whole.browsed
        return browsed.where(cells_of(batch.history, browsed.rows, browsed.indices) < 0)


class BuyersOfBrowsed(_FromStoredBrowsing):
    """Scores what the buyers of the shopper's browsed items also bought."""

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        if not (inputs.sells and inputs.walks.n_links):
            return {}
        return {"buyers of browsed": cls(inputs.walks)}


class ContentOfBrowsed(_FromStoredBrowsing, ContentLinks):
    """Scores the items whose text is similar to the shopper's browsed items."""

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        links = inputs.graph.products.links
        if not (inputs.sells and links.n_links):
            return {}
        return {"content of browsed": cls(links)}


@stored("signal")
@dataclass(frozen=True, eq=False)
class WithBrowsing:
    """Wraps a signal for purchases, so that it counts buyers' views and carts as purchases too.

    Views are easy to fake, so a link between two items needs one shopper more than `min_shoppers`.
    """

    link_type: ClassVar[LinkType] = "purchases"

    signal: Annotated[Signal, OneOf(_WITH_BROWSING)]

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        if not inputs.whole.has_browsing:
            return {}
        graph = inputs.whole.with_buyers_browsing()
        if not graph.has_browsing:
            return {}
        histories = inputs.graph.without_outliers(graph.purchases)
        support = graph.support(histories)
        walks = walk_links(histories, support)
        wider = inputs._replace(
            graph=graph, purchases=histories, shared=histories, support=support, walks=walks
        )
        return {
            f"{name}, with browsing": cls(signal)
            for kind in _WITH_BROWSING.values()
            for name, signal in kind.derive(wider).items()
        }

    @property
    def sentence(self) -> str:
        return self.signal.sentence

    @property
    def reason_priority(self) -> float:
        return self.signal.reason_priority

    def scores(self, graph: Graph, batch: Batch) -> LazyScores | None:
        return self.signal.scores(graph, batch.whole)

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        return self.signal.why(graph, batch.whole, rows, items)


def needs_browsing(signal: Signal) -> bool:
    """Return whether training needs views or carts to learn this recommender's weights.

    `signal` is one of the simple recommenders whose weighted scores make up an item's score.
    """
    return isinstance(signal, FromBrowsing | WithBrowsing)


def is_useful_unlearned(signal: Signal) -> bool:
    """Return whether to use the recommender `signal` even if training learned no weights for it.

    The recommender then gets default weights. A shopper's own views must affect their
    recommendations even if the shop has too few views to learn from.
    """
    return not isinstance(signal, TimesViewed | WithBrowsing)


def from_views(signal: Signal) -> bool:
    """Return whether the recommender `signal` scores items from what shoppers viewed.

    A recommender of the shopper's own cart or wish list gives False, because those show more
    interest than a view does.
    """
    if isinstance(signal, LookedAt):
        return signal.stage == Stage.VIEWED
    return needs_browsing(signal)
