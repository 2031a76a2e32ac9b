"""The settings and thresholds of phrase extraction."""

from typing import Literal, NamedTuple

from pydantic import Field

from ..core.settings import Settings

Grain = Literal["phrases", "words"]
Method = Literal["default", "paper"]
Order = Literal["key", "count"]


class Thresholds(NamedTuple):
    """The least mutual information and branching entropy that a phrase must have.

    Branching entropy, in nats, measures how varied the characters beside a string are.
    """

    mi: float
    entropy: float = 0.5
    joined_entropy: float = 1.5
    """The least entropy for a string that contains a function word, such as 挪威的森林."""
    compound_entropy: float = 0.5
    """The least entropy for a string whose ends often occur elsewhere, such as 經濟發展."""


PAPER = Thresholds(mi=0.05, entropy=-1)
# Each grain has thresholds for two characters, for three, and for four or more. The first is low
# because a pair of common characters has little mutual information: 大學 has about 0.03.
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
    """`paper` uses the published algorithm: one MI threshold, and no boundary tests."""
    min_count: int = Field(default=2, ge=2)
    """The fewest occurrences of a phrase, at least 2."""
    min_mi: float | None = Field(default=None, ge=0, le=1)
    """The least mutual information (MI) for three characters or more. With `paper`, for any
    length.
    """
    max_length: int = Field(default=8, ge=2, le=19)
    """The most characters in a Chinese phrase, up to 19."""
    dictionary: tuple[str, ...] = ()
    """Terms that are in the lexicon whatever their statistics."""
    stop: tuple[str, ...] = ()
    """Terms that are never reported or matched. A longer phrase may still contain one."""
    removed: tuple[str, ...] = ()
    """Phrases whose occurrences are cut out of the text before anything is counted."""

    def thresholds(self, length: int) -> Thresholds:
        """Return the thresholds that a string of this length must reach to be a phrase."""
        if self.method == "paper":
            least = PAPER
        else:
            pairs, triples, longer = THRESHOLDS[self.grain]
            least = {2: pairs, 3: triples}.get(length, longer)
        if self.min_mi is None or (length == 2 and self.method == "default"):
            return least
        return least._replace(mi=self.min_mi)
