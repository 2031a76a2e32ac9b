"""What a user can choose about extraction."""

from typing import Literal

from pydantic import Field

from ..core.settings import Settings

Grain = Literal["phrases", "words"]
Method = Literal["default", "paper"]


class PhraseSettings(Settings):
    grain: Grain = "phrases"
    """`phrases` keeps compounds such as 機器學習 whole; `words` prefers 機器 and 學習."""
    method: Method = "default"
    """`paper` is one MI threshold with removal: no edge tests, Latin terms or built-in lists."""
    min_count: int = Field(2, ge=2)
    min_mi: float | None = Field(None, ge=0, le=1)
    """Replaces the threshold for three characters or more, or the paper's only threshold."""
    max_length: int = Field(8, ge=2, le=19)
    dictionary: tuple[str, ...] = ()
    """Terms that are in the lexicon whatever their statistics."""
    stop: tuple[str, ...] = ()
    """Terms that are never reported or matched. A longer phrase may still contain one."""
