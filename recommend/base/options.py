"""What a request may ask of a list. The library, the command line and HTTP all use these."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from ...core.data.ids import as_id
from ...core.errors import RequestError
from ...core.settings import Settings

Method = Literal[
    "blend",
    "direct",
    "rules",
    "hopfield",
    "paths",
    "branch-and-bound",
    "tree",
    "associate",
    "propagation",
    "joint",
    "popular",
    "recent",
]
Approach = Literal["content", "collaborative", "hybrid"]
Language = Literal["en", "zh-Hant", "zh-Hans"]
Share = Annotated[float, Field(ge=0, le=1)]


def scorable(amount: float) -> float:
    """Zero, or at least a millionth. Scores are float32, and are divided by their own size."""
    return amount and max(amount, 1e-6)


Weight = Annotated[float, Field(ge=0, le=1000), AfterValidator(scorable)]


def _as_ids(ids: Any) -> list[str]:
    several = isinstance(ids, Iterable) and not isinstance(ids, str)
    return [as_id(id_) for id_ in ids] if several else [as_id(ids)]


IdList = Annotated[tuple[str, ...], BeforeValidator(_as_ids)]


class LinkWeights(Settings):
    """How much each type of link counts, as a multiple of its usual weight. 0 switches it off."""

    content: Weight = 1.0
    """Links between items that share key phrases."""
    purchases: Weight = 1.0
    """Links through other shoppers' purchases."""
    customers: Weight = 1.0
    """Links between customers with like attributes."""
    attributes: dict[str, Weight] = Field(default_factory=dict)
    """By column name, of items or of customers: `{"price": 3, "publisher": 0}`."""

    def attribute(self, name: str) -> float:
        return self.attributes.get(name, 1.0)

    def under(self, asked: "LinkWeights | None") -> "LinkWeights":
        """These weights, but for those that `asked` names."""
        if asked is None:
            return self
        attributes = {"attributes": self.attributes | asked.attributes}
        return self.overridden(**asked.model_dump(exclude_unset=True) | attributes)

    def check_attributes(self, known: Sequence[str], place: str = "") -> None:
        for name in self.attributes:
            if name not in known:
                raise RequestError(
                    f"{place}There is no attribute {name!r}. "
                    f"This model has: {', '.join(known) or 'none'}."
                )


class Options(Settings):
    """Everything about a request but whom it is for."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    k: int = Field(default=10, ge=1)
    method: Method = "blend"
    approach: Approach = "hybrid"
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
