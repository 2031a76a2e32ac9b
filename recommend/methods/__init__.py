"""The table of recommendation methods, by name. Each method is a `MethodScorer`."""

from typing import TYPE_CHECKING, Literal

from ..scoring.scorer import MethodScorer
from .associate import Associate
from .blend.scorer import Blend
from .direct import Direct
from .joint import Joint
from .popular import Popular, Recent
from .propagation import Propagation
from .rules.scorer import Rules
from .single_signal import RP3betaAlone, SparseEaseAlone
from .spreading.branch_and_bound import BranchAndBound
from .spreading.hopfield import Hopfield
from .spreading.paths import Paths
from .tree.scorer import TreeMatching

METHODS: dict[str, type[MethodScorer]] = {
    "blend": Blend,
    "direct": Direct,
    "rules": Rules,
    "hopfield": Hopfield,
    "paths": Paths,
    "branch-and-bound": BranchAndBound,
    "tree": TreeMatching,
    "associate": Associate,
    "propagation": Propagation,
    "joint": Joint,
    "rp3beta": RP3betaAlone,
    "sparse-ease": SparseEaseAlone,
    "popular": Popular,
    "recent": Recent,
}


if TYPE_CHECKING:
    Method = str
else:
    Method = Literal[*METHODS]  # pydantic checks a name against it, and OpenAPI lists it.
