"""Link weights and approaches: how much each type of link counts in a request."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ...core.errors import RequestError
from ...core.settings import Settings

Approach = Literal["content", "collaborative", "hybrid"]
Share = Annotated[float, Field(ge=0, le=1)]


def scorable(amount: float) -> float:
    """Zero, or at least a millionth. Scores are float32, and are divided by their own size."""
    return amount and max(amount, 1e-6)


Weight = Annotated[float, Field(ge=0, le=1000), AfterValidator(scorable)]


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


UNCHANGED = LinkWeights()
"""The weights of a request that gives none."""
