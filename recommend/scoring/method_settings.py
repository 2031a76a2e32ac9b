"""The settings of each method. `docs/how-it-works/methods.md` explains them."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ...core.data.baskets import BULK_ITEMS
from ...core.settings import Settings
from ..graph.graph import GraphSettings
from .link_weights import Share

PositiveShare = Annotated[float, Field(gt=0, le=1)]


class BlendSettings(Settings):
    learn: bool = True
    """Learn the signals' weights from the shop's history. If false, default weights are used."""
    without: tuple[str, ...] = ()
    """Signals to leave out, by the names that `tuijian info` shows."""


class DirectSettings(Settings):
    neighbours: PositiveInt = 200
    """How many similar customers count: this many by purchases, and this many by attributes."""
    customers: NonNegativeFloat = 0.03
    """The similarity of customers with equal attributes, where equal purchases give 1."""
    content_share: Share = 0.6
    """The part of a hybrid score that comes from content."""


class RuleSettings(Settings):
    baskets: Literal["customers", "orders"] = "customers"
    """What counts as one basket for purchase rules: a customer's whole history, or one order."""
    min_support: PositiveShare | None = None
    """The minimum support of a purchase rule. By default 0.1%, raised to respect `most_rules`."""
    content_support: PositiveShare | None = None
    """The minimum support of a content rule, with the same default as `min_support`."""
    content_share: PositiveShare = 1 / 3
    """The share of an item's stored neighbours that form its basket for content rules."""
    most_items: int = Field(default=3, ge=2, le=4)
    """The maximum number of items in one rule, counting both body and head."""
    significance: PositiveShare = 0.05
    """The level of the chi-square test. 1 keeps every rule whose lift is above 1."""
    most_rules: int = Field(default=1_000_000, ge=2, le=50_000_000)
    """The maximum number of rules of each kind, counted before the chi-square test."""
    largest_basket: PositiveInt = BULK_ITEMS
    """A basket with more items than this is a bulk order, and is left out."""


class NetworkSettings(Settings):
    """The weight of each type of edge, for methods that search the graph of items and shoppers."""

    products: NonNegativeFloat = 1.0
    """The weight of a link from an item to a similar item."""
    buyers: NonNegativeFloat = 1.0
    """The weight of a link from an item to a shopper who has the item."""
    purchases: NonNegativeFloat = 1.0
    """The weight of a link from a shopper to one of their items."""
    customers: NonNegativeFloat = 1.0
    """The weight of a link from a customer to a customer with similar attributes."""
    product_damping: Share = 0.0
    """An item's links to similar items are divided by their sum raised to this power."""
    item_damping: Share = 0.0
    """A link from an item to a shopper is divided by the item's degree to this power."""
    shopper_damping: Share = 0.0
    """A link to or from a shopper is divided by the shopper's degree to this power."""
    neighbours: PositiveInt = 30
    """How many similar customers each customer is linked to."""


class PathSettings(NetworkSettings):
    degree: int = Field(default=3, ge=2, le=4)
    """The maximum number of links in a path."""


class HopfieldSettings(NetworkSettings):
    products: NonNegativeFloat = 0.6
    purchases: NonNegativeFloat = 0.5
    customers: NonNegativeFloat = 0.3
    product_damping: Share = 0.5
    shopper_damping: Share = 0.25
    active: PositiveInt = 50
    """How many nodes may be active, not counting the start nodes."""
    threshold: float = 2.0
    """The input at which a node is half active."""
    slope: PositiveFloat = 3.0
    epsilon: PositiveFloat = 0.002
    """The search stops when the activation changes by less than this.

    The default is below the activation of a node with no input, so reaching one new node is enough
    to continue.
    """


class BranchAndBoundSettings(NetworkSettings):
    products: NonNegativeFloat = 1.2
    buyers: NonNegativeFloat = 0.1
    purchases: NonNegativeFloat = 0.25
    customers: NonNegativeFloat = 0.1
    product_damping: Share = 1.0
    shopper_damping: Share = 0.25
    budget: PositiveInt = 200
    """How many nodes may be expanded, not counting the start nodes."""


class TreeSettings(Settings):
    levels: tuple[str, ...] = ()
    """The attributes that make the tree, from the top. By default category, then author."""
    classify: bool = True
    """Assign a category to each item that has none, using the item's key phrases."""
    nodes: dict[str, dict[str, str]] = Field(default_factory=dict)
    """Attributes of the tree's inner nodes: `{"Jane Austen": {"nationality": "British"}}`."""
    weights: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """Each attribute's weight in the match, as a multiple of its usual one."""
    rounds: int = Field(default=2, ge=0, le=20)
    from_parents: Share = 0.1
    from_children: Share = 0.1
    from_siblings: Share = 0.1


class PropagationSettings(Settings):
    size: PositiveInt = 300
    """The subgraph grows until it holds this many items."""
    ranking: Literal["edges", "carried"] = "edges"
    """`edges` sums an item's edges. `carried` multiplies each edge by its other end's value."""
    carry: Share = 0.1
    """The share of its value that an expanded item passes to its neighbours."""


class JointSettings(Settings):
    weight: Share | None = None
    """The part of the score that comes from the tree. By default, chosen on held-out visits."""


class MethodSettings(GraphSettings):
    """All the settings that are needed to build a graph and prepare any method on it."""

    recent_half_life_days: PositiveFloat | None = None
    """The half-life of a sale for recent best sellers. By default 1/64 of the history or more."""

    blend: BlendSettings = BlendSettings()
    direct: DirectSettings = DirectSettings()
    rules: RuleSettings = RuleSettings()
    hopfield: HopfieldSettings = HopfieldSettings()
    paths: PathSettings = PathSettings()
    branch_and_bound: BranchAndBoundSettings = BranchAndBoundSettings()
    tree: TreeSettings = TreeSettings()
    propagation: PropagationSettings = PropagationSettings()
    joint: JointSettings = JointSettings()
