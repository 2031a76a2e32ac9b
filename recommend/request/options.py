"""What a request may ask of a list. The library, the command line and HTTP all use these."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypedDict

from pydantic import BeforeValidator, ConfigDict, Field

from ...core.data.ids import as_id
from ...core.settings import Settings
from ..base.link_weights import Approach, LinkWeights, Share
from ..methods import Method

Id = str | int
Language = Literal["en", "zh-Hant", "zh-Hans"]


def _as_ids(ids: Any) -> list[str]:
    several = isinstance(ids, Iterable) and not isinstance(ids, str)
    return [as_id(id_) for id_ in ids] if several else [as_id(ids)]


IdList = Annotated[tuple[str, ...], BeforeValidator(_as_ids)]


class ListOptions(Settings):
    """The options that `recommend` and `similar` share."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    k: int = Field(default=10, ge=1)
    """The length of the list."""
    weights: LinkWeights | None = None

    allow: IdList | None = None
    """Offer only these items."""
    deny: IdList = ()
    """Never offer these items."""
    category: str | None = None
    """Offer only this category and those below it, such as "文學 > 小說"."""

    repeats: bool = False
    """Offer what the customer already has."""
    editions: bool = False
    """Offer other editions of a work that is owned or already listed."""
    per_author: int | None = Field(default=None, ge=1)
    per_series: int | None = Field(default=None, ge=1)
    variety: Share = 0.0
    """From 0 to 1: how much to avoid items like those already listed."""
    novelty: Share = 0.0
    """From 0 to 1: how much to avoid best sellers."""
    fill: bool = True
    """Complete a short list with best sellers, marked as the fallback."""

    reasons: bool = True
    breakdown: bool = False
    """Also tell what each score is made of."""
    language: Language | None = None
    """Of the reasons. By default, that of the catalogue's titles."""


class Options(ListOptions):
    """Everything about a request but whom it is for: the `[request]` section of the settings."""

    method: Method = "blend"
    approach: Approach = "hybrid"
    damping: bool = True
    """Under `blend`, hold back best sellers and repeated authors a little."""

    def given(self, lists: Literal["recommend", "similar"] = "recommend") -> dict[str, Any]:
        """The options that were set, as keywords. `similar` has no use for a method."""
        taken = Options if lists == "recommend" else ListOptions
        return self.model_dump(exclude_unset=True, include=set(taken.model_fields))


class ListKeywords(TypedDict, total=False):
    """`ListOptions` as keywords, for type checkers."""

    weights: LinkWeights | Mapping[str, Any] | None
    allow: Iterable[Id] | None
    deny: Iterable[Id]
    category: str | None
    repeats: bool
    editions: bool
    per_author: int | None
    per_series: int | None
    variety: float
    novelty: float
    fill: bool | None
    reasons: bool
    breakdown: bool
    language: Language | None


class Keywords(ListKeywords, total=False):
    method: Method
    approach: Approach
    damping: bool
