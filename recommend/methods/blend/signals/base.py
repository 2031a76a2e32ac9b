"""The `Signal` protocol, and the inputs that signals are derived from."""

from collections.abc import Mapping
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from .....core.arrays import Indices
from .....core.sparse.links import Links
from .....core.sparse.products import Support
from .....core.sparse.retrieval import InvertedIndex, LazyScores
from ....graph.graph import Graph
from ....scoring.query import Batch
from ....scoring.scorer import Evidence

LinkType = Literal[
    "content", "attributes", "purchases", "customers", "interest", "history", "sales", "catalogue",
    "trend",
]  # fmt: skip
"""The kind of data that a signal uses.

`interest` is the shopper's own views and carts, and `history` is their own purchases. `sales`,
`catalogue` and `trend` signals give every shopper the same scores.
"""

SIGNAL_LINKS_KEPT = 200
"""How many of its strongest links to other items each item keeps."""


class SignalInputs(NamedTuple):
    """The shop's data and the intermediate results that simple recommenders are built from."""

    graph: Graph
    """The graph of the goal events alone."""
    whole: Graph
    """The graph with the browsing too."""
    purchases: Links
    """Shopper-by-item purchases, without free gifts and bulk buyers."""
    shared: Links
    """The `purchases` that may influence other shoppers' lists. See `Graph.shareable`."""
    support: Support
    """The test that enough shoppers bought both items of a link."""
    walks: Links
    """Item-to-item links from the RP3beta random walk on `purchases`."""
    phrases: InvertedIndex
    """The inverted index of the items' key phrases."""

    @property
    def sells(self) -> bool:
        """Return whether the shop wants sales (a bookshop) rather than views (a news site)."""
        return self.graph.goal == "sale"


class Signal(Protocol):
    """A simple recommender that `blend` combines with others.

    A signal is a `@stored` dataclass, and is saved with the model.
    """

    link_type: ClassVar[LinkType]

    @property
    def sentence(self) -> str:
        """Return the kind of reason that this recommender gives, such as "together".

        Recommenders with the same kind of reason count as one when an item's reason is chosen.
        """
        ...

    @property
    def reason_priority(self) -> float:
        """Return how strongly to prefer this recommender's reason to others. The usual is 1."""
        ...

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        """Build this class's recommenders, by name. Return `{}` if the shop lacks the data."""
        ...

    def scores(self, graph: Graph, batch: Batch) -> LazyScores | None:
        """Return every item's score for each shopper, as a table that is computed on demand.

        Returns None if all the scores are 0.
        """
        ...

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        """Return a reason for recommending each item `items[i]` to shopper `rows[i]` of the batch.

        It is the most specific reason that the shop's data supports, or else a general one, such as
        "chosen by people with tastes like yours".
        """
        ...
