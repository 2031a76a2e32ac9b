"""Define placements. A placement, such as `home`, lists the shelves of one kind of page.

The default placements are in `placements.toml`.
"""

import tomllib
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    model_serializer,
    model_validator,
)

from ...core.errors import RequestError
from ..request.options import FILTER_OPTIONS, Language, Options

ShelfKind = Literal[
    "for_you", "because", "next_in_series", "new_for_you", "your_authors", "buy_again",
    "left_in_cart", "bought_together", "alike", "your_category", "best_sellers", "search",
    "trending", "recently_viewed", "wishlist",
]  # fmt: skip
MOST_SHELVES = 20


class ShelfSettings(Options):
    """The settings of one recommendation list (shelf) in a page layout.

    Its options override the request's options. Its filters apply as well as the request's filters.
    """

    shelf: ShelfKind = "for_you"
    name: str | None = Field(default=None, min_length=1, max_length=100)
    """The name that programs see. By default, the shelf's kind."""
    title: str | Annotated[dict[Language, str], Field(min_length=1)] | None = None
    """The heading, or one heading for each language. By default, that of the shelf's kind."""

    @model_validator(mode="before")
    @classmethod
    def _short(cls, given: Any) -> Any:
        """Expand a name, such as `"for_you"`, to `{"shelf": "for_you"}`. Reject an `offset`."""
        if isinstance(given, Mapping) and "offset" in given:
            raise ValueError("a shelf takes no offset")
        return {"shelf": given} if isinstance(given, str) else given

    @model_serializer(mode="wrap")
    def _as_given(self, dump: SerializerFunctionWrapHandler) -> Any:
        """Save only the options that were set, so that defaults do not override the request's."""
        return {name: one for name, one in dump(self).items() if name in self.model_fields_set}

    def over(self, asked: Options) -> Options:
        """Return the request's options, overridden by this shelf's options except its filters."""
        return asked.model_copy(update=self._options) if self._options else asked

    @cached_property
    def _options(self) -> dict[str, Any]:
        names = self.model_fields_set & (Options.model_fields.keys() - FILTER_OPTIONS)
        return {name: getattr(self, name) for name in names}


PlacementName = Annotated[str, Field(min_length=1, max_length=100)]
Placement = Annotated[
    tuple[ShelfSettings, ...],
    Field(min_length=1, max_length=MOST_SHELVES),
    BeforeValidator(lambda given: [given] if isinstance(given, Mapping | str) else given),
]


@cache
def default_placements() -> dict[str, Placement]:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return TypeAdapter(dict[str, Placement]).validate_python(written)


def placement_named(name: str, own: Mapping[str, Placement]) -> Placement:
    """Return the page layout called `name`: the shop's own from `own`, or else the built-in one."""
    if found := own.get(name) or default_placements().get(name):
        return found
    raise RequestError(
        f"There is no placement {name[:100]!r}. Choose from: "
        f"{', '.join(default_placements() | dict(own))}. Or define it under [placements]."
    )
