"""Every method by name. Each is a `Scorer`."""

from ..options import Method
from ..scorer import Scorer
from .direct import Direct
from .popular import Popular, Recent

METHODS: dict[Method, type[Scorer]] = {
    "blend": Popular,
    "direct": Direct,
    "popular": Popular,
    "recent": Recent,
}
