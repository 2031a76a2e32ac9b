"""Every method by name. Each is a `Scorer`."""

from ..options import Method
from ..scorer import Scorer
from .associate import Associate
from .blend import Blend
from .branch_and_bound import BranchAndBound
from .direct import Direct
from .hopfield import Hopfield
from .joint import Joint
from .paths import Paths
from .popular import Popular, Recent
from .propagation import Propagation
from .rules import Rules
from .tree import Tree

METHODS: dict[Method, type[Scorer]] = {
    "blend": Blend,
    "direct": Direct,
    "rules": Rules,
    "hopfield": Hopfield,
    "paths": Paths,
    "branch-and-bound": BranchAndBound,
    "tree": Tree,
    "associate": Associate,
    "propagation": Propagation,
    "joint": Joint,
    "popular": Popular,
    "recent": Recent,
}
