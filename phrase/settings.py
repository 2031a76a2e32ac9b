"""What a user can choose about extraction."""

from typing import Literal, NamedTuple

from pydantic import Field

from ..core.settings import Settings

Grain = Literal["phrases", "words"]
Method = Literal["default", "paper"]
Order = Literal["key", "count"]


class Thresholds(NamedTuple):
    """Entropy is that of the characters on each side of a string, in nats."""

    mi: float
    entropy: float = 0.5
    joined_entropy: float = 1.5
    """For a string with a function word in it, such as 挪威的森林 or 如何改變."""
    compound_entropy: float = 0.5
    """For a string whose ends often stand elsewhere, such as 經濟發展."""


PAPER = Thresholds(mi=0.05, entropy=-1)
# For two characters, for three, and for more. A common pair has little MI: 大學 has about 0.03.
THRESHOLDS = {
    "phrases": (Thresholds(0.005), Thresholds(0.05), Thresholds(0.05)),
    "words": (
        Thresholds(0.002),
        Thresholds(0.5, compound_entropy=1.5),
        Thresholds(0.5, compound_entropy=2.5),
    ),
}


class PhraseSettings(Settings):
    """How phrases are found: the `[phrase]` section of the settings file."""

    grain: Grain = "phrases"
    """`phrases` keeps compounds such as 機器學習 whole; `words` prefers 機器 and 學習."""
    method: Method = "default"
    """`paper` is removal with one MI threshold for all lengths and grains, with no edge tests."""
    min_count: int = Field(default=2, ge=2)
    """The fewest occurrences of a phrase, at least 2."""
    min_mi: float | None = Field(default=None, ge=0, le=1)
    """Replaces the threshold for three characters or more, or the paper's only threshold."""
    max_length: int = Field(default=8, ge=2, le=19)
    """The most characters in a Chinese phrase, up to 19."""
    dictionary: tuple[str, ...] = ()
    """Terms that are in the lexicon whatever their statistics."""
    stop: tuple[str, ...] = ()
    """Terms that are never reported or matched. A longer phrase may still contain one."""
    removed: tuple[str, ...] = ()
    """Phrases whose occurrences are cut out of the text before anything is counted."""

    def thresholds(self, length: int) -> Thresholds:
        """What a string of this length must reach."""
        least = PAPER if self.method == "paper" else THRESHOLDS[self.grain][min(length, 4) - 2]
        if self.min_mi is None or (length == 2 and self.method == "default"):
            return least
        return least._replace(mi=self.min_mi)
