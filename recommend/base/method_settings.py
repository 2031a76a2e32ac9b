"""The settings of each method. `docs/methods.md` explains them."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ...core.data.baskets import BULK_ITEMS
from ...core.data.events import Goal
from ...core.settings import Settings
from .favour import FavourSettings
from .link_weights import Share

Support = Annotated[float, Field(gt=0, le=1)]


class BlendSettings(Settings):
    learn: bool = True
    """Learn the weights from the shop's history. Otherwise fixed ones apply."""
    without: tuple[str, ...] = ()
    """Signals to leave out, by the names that `tuijian info` shows."""


class DirectSettings(Settings):
    neighbours: PositiveInt = 200
    """How many similar customers count: this many by purchases, and this many by attributes."""
    customers: NonNegativeFloat = 0.03
    """What equal attributes are worth, beside 1 for equal purchases."""
    content_share: Share = 0.6
    """The part of a hybrid score that comes from content."""


class RuleSettings(Settings):
    baskets: Literal["customers", "orders"] = "customers"
    """What gives one set for purchase rules: a customer's whole history, or an order."""
    min_support: Support | None = None
    """For purchase rules. By default 0.1%, or the least above it that keeps to `most_rules`."""
    content_support: Support | None = None
    """The same for content rules."""
    content_share: Support = 1 / 3
    """The part of an item's stored neighbours that makes its set."""
    most_items: int = Field(default=3, ge=2, le=4)
    """In one rule, body and head together."""
    significance: Support = 0.05
    """The level of the chi-square test. 1 keeps every rule whose lift is above 1."""
    most_rules: int = Field(default=1_000_000, ge=2, le=50_000_000)
    """Of each kind, counted before the chi-square test."""
    largest_basket: PositiveInt = BULK_ITEMS
    """A set with more items than this is a bulk order, and is left out."""


class NetworkSettings(Settings):
    """The usual weight of each type of link in a search of the two-layer graph."""

    products: NonNegativeFloat = 1.0
    """From an item to a like item."""
    buyers: NonNegativeFloat = 1.0
    """From an item to a shopper who has it."""
    purchases: NonNegativeFloat = 1.0
    """From a shopper to their items."""
    customers: NonNegativeFloat = 1.0
    """From a customer to one with like attributes."""
    product_damping: Share = 0.0
    """A link from an item to a like item is divided by the sum of such links to this power."""
    item_damping: Share = 0.0
    """A link from an item to a shopper is divided by the item's degree to this power."""
    shopper_damping: Share = 0.0
    """A link to or from a shopper is divided by the shopper's degree to this power."""
    neighbours: PositiveInt = 30
    """How many like customers a customer links to."""


class PathSettings(NetworkSettings):
    degree: int = Field(default=3, ge=2, le=4)
    """The most links in a path."""


class HopfieldSettings(NetworkSettings):
    products: NonNegativeFloat = 0.6
    purchases: NonNegativeFloat = 0.5
    customers: NonNegativeFloat = 0.3
    product_damping: Share = 0.5
    shopper_damping: Share = 0.25
    active: PositiveInt = 50
    """How many nodes may be active, beside the start nodes."""
    threshold: float = 2.0
    """The input at which a node is half active."""
    slope: PositiveFloat = 3.0
    epsilon: PositiveFloat = 0.002
    """Below the activation of a node with no input, so that one reached node is enough to go on."""


class BranchAndBoundSettings(NetworkSettings):
    products: NonNegativeFloat = 1.2
    buyers: NonNegativeFloat = 0.1
    purchases: NonNegativeFloat = 0.25
    customers: NonNegativeFloat = 0.1
    product_damping: Share = 1.0
    shopper_damping: Share = 0.25
    budget: PositiveInt = 200
    """How many nodes may be expanded, beside the start nodes."""


class TreeSettings(Settings):
    levels: tuple[str, ...] = ()
    """The attributes that make the tree, from the top. By default category, then author."""
    classify: bool = True
    """File the items that have no category by their key phrases."""
    nodes: dict[str, dict[str, str]] = Field(default_factory=dict)
    """Inner nodes' own attributes: `{"Jane Austen": {"nationality": "British"}}`."""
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
    """The plain sum of an item's edges, or each edge times the value at its other end."""
    carry: Share = 0.1
    """The part of its value that an expanded item hands on."""


class JointSettings(Settings):
    weight: Share | None = None
    """The part of the score that comes from the tree. By default, chosen on held-out visits."""


class MethodSettings(Settings):
    """All that a method is prepared with."""

    min_shoppers: PositiveInt = 2
    """How many shoppers a link through purchases needs. With 1, lists can give one's away."""
    goal: Goal | None = None
    """The event that the shop wants more of. By default the first build's files decide it."""
    favour: FavourSettings = FavourSettings()
    recent_half_life_days: PositiveFloat | None = None
    """For recent best sellers. By default a 64th of the history, or more if that had few sales."""

    blend: BlendSettings = BlendSettings()
    direct: DirectSettings = DirectSettings()
    rules: RuleSettings = RuleSettings()
    hopfield: HopfieldSettings = HopfieldSettings()
    paths: PathSettings = PathSettings()
    branch_and_bound: BranchAndBoundSettings = BranchAndBoundSettings()
    tree: TreeSettings = TreeSettings()
    propagation: PropagationSettings = PropagationSettings()
    joint: JointSettings = JointSettings()
