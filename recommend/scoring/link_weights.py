"""Link weights and approaches: how much each type of link counts in a request."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from ...core.errors import RequestError
from ...core.settings import Settings

Approach = Literal["content", "collaborative", "hybrid"]
Share = Annotated[float, Field(ge=0, le=1)]


def scorable(amount: float) -> float:
    """Raise a non-zero weight to at least 1e-6, so that dividing by a float32 score is safe."""
    return max(amount, 1e-6) if amount else amount


Weight = Annotated[float, Field(ge=0, le=1000), AfterValidator(scorable)]


class LinkWeights(Settings):
    """Multipliers for how much similar text, purchases, similar customers and attributes count.

    1 keeps the usual weight in an item's score, and 0 switches that kind of data off.
    """

    model_config = ConfigDict(use_attribute_docstrings=True)

    content: Weight = 1.0
    """Links between items that share key phrases."""
    purchases: Weight = 1.0
    """Links through other shoppers' purchases."""
    customers: Weight = 1.0
    """Links between customers with similar attributes."""
    attributes: dict[str, Weight] = Field(default_factory=dict)
    """Weights for columns of the items or customers, such as `{"price": 3, "publisher": 0}`."""

    def attribute(self, name: str) -> float:
        return self.attributes.get(name, 1.0)

    def under(self, asked: "LinkWeights | None") -> "LinkWeights":
        """Return these weights, overridden by the weights that are set explicitly in `asked`."""
        if asked is None:
            return self
        attributes = {"attributes": self.attributes | asked.attributes}
        return self.overridden(**asked.model_dump(exclude_unset=True) | attributes)

    def check_attributes(self, known: Sequence[str], place: str = "") -> None:
        """Raise `RequestError` if a weight names an attribute that is not in `known`."""
        for name in self.attributes:
            if name not in known:
                raise RequestError(
                    f"{place}There is no attribute {name!r}. "
                    f"This model has: {', '.join(known) or 'none'}."
                )


UNCHANGED = LinkWeights()
"""The default weights, used when a request gives none."""
