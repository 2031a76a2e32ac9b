"""Every method by name. Each is a `Scorer`."""

from ..base.options import Method
from ..base.scorer import Scorer
from .associate import Associate
from .blend.scorer import Blend
from .direct import Direct
from .joint import Joint
from .popular import Popular, Recent
from .propagation import Propagation
from .rules.scorer import Rules
from .spreading.branch_and_bound import BranchAndBound
from .spreading.hopfield import Hopfield
from .spreading.paths import Paths
from .tree.scorer import TreeMatching

METHODS: dict[Method, type[Scorer]] = {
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
    "popular": Popular,
    "recent": Recent,
}
