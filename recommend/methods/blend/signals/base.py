"""The `Signal` protocol, and the inputs that signals are derived from."""

from collections.abc import Mapping
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from .....core.arrays import Indices, Weights
from .....core.data.baskets import BULK_ITEMS
from .....core.sparse.links import Links
from .....core.sparse.support import Support
from ....base.graph import Graph
from ....base.query import Batch, Query
from ....base.scorer import Evidence

LinkType = Literal["content", "attributes", "purchases", "customers", "sales", "catalogue"]
"""What a signal draws on. The last two are the same for every shopper."""

LINKS_KEPT = 200


class SignalInputs(NamedTuple):
    """The graph, with what several signals need from it worked out once."""

    graph: Graph
    purchases: Links
    """Shopper to item, without gifts and bulk accounts."""
    shared: Links
    """Those of them that may lead other shoppers anywhere: see `Graph.shareable`."""
    support: Support
    """What a link between two items needs."""
    walks: Links
    """Item to item, by RP3beta on those purchases."""


def without_outliers(graph: Graph, baskets: Links) -> Links:
    """Histories or orders without the gifts in them, and with bulk ones left empty."""
    return baskets.where(
        ~graph.gifts[baskets.indices] & (baskets.degrees <= BULK_ITEMS)[baskets.rows]
    )


class Signal(Protocol):
    """One way to score every item for a shopper. A `@stored` dataclass, saved with the model."""

    link_type: ClassVar[LinkType]

    @property
    def reason_priority(self) -> float:
        """How much to prefer this signal when choosing the reason to show. 1 is usual."""
        ...

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        """The signals of this kind, by name, that the shop's columns allow. Often one, or none."""
        ...

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        """Add to a table with a row for each query and a column for each item."""
        ...

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        """The strongest path of this kind to each of these items."""
        ...
