"""The settings that a model is fitted with, and keeps."""

from datetime import datetime

from pydantic import Field, PositiveFloat

from ...core.settings import Settings
from .favour import FavourSettings
from .method_settings import (
    BlendSettings,
    BranchAndBoundSettings,
    DirectSettings,
    HopfieldSettings,
    JointSettings,
    PathSettings,
    PropagationSettings,
    RuleSettings,
    TreeSettings,
)
from .options import Language, LinkWeights, Method


class RecommendSettings(Settings):
    prepare: tuple[Method, ...] = ()
    """Methods to derive and store at once, beside `blend`. The others wait for their first use."""
    language: Language | None = None
    """Of the reasons. By default, that of the catalogue's titles."""
    now: datetime | None = None
    """The moment that ages are counted from. By default, the midnight after the last event."""
    recent_half_life_days: PositiveFloat | None = None
    """For recent best sellers. By default a 64th of the history, or more if that had few sales."""
    favour: FavourSettings = FavourSettings()
    customer_weights: dict[str, LinkWeights] = Field(default_factory=dict)
    """By customer id, the link weights of their requests. Those in a request win."""

    blend: BlendSettings = BlendSettings()
    direct: DirectSettings = DirectSettings()
    rules: RuleSettings = RuleSettings()
    hopfield: HopfieldSettings = HopfieldSettings()
    paths: PathSettings = PathSettings()
    branch_and_bound: BranchAndBoundSettings = BranchAndBoundSettings()
    tree: TreeSettings = TreeSettings()
    propagation: PropagationSettings = PropagationSettings()
    joint: JointSettings = JointSettings()
