"""`Entry`: one place in a list while it is made, in positions."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..scoring.scorer import Evidence


@dataclass(slots=True)
class Entry:
    item: int
    score: float
    fallback: bool
    """Whether nothing of this shopper led to the item."""
    evidence: Sequence[Evidence] = ()
    """The reason first. A scored entry has none until the list is explained."""
    lowered: float = 0.0
    """What was taken from its score, because it waited for an earlier volume."""
