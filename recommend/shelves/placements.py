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
from ..request.options import FILTER_OPTIONS, IdList, Language, Options
from ..request.periods import Dated

ShelfKind = Literal[
    "for_you", "because", "next_in_series", "new_for_you", "your_authors", "buy_again",
    "left_in_cart", "bought_together", "alike", "your_category", "best_sellers", "search",
    "trending", "recently_viewed", "wishlist", "picked",
]  # fmt: skip
MOST_SHELVES, MOST_PICKED = 20, 1_000
PlacementName = Annotated[str, Field(min_length=1, max_length=100)]
PickedIds = Annotated[IdList, Field(max_length=MOST_PICKED)]


class ShelfSettings(Options, Dated):
    """The settings of one recommendation list (shelf) in a page layout.

    Its options override the request's options. Its filters apply as well as the request's filters.
    """

    shelf: ShelfKind = "for_you"
    name: str | None = Field(default=None, min_length=1, max_length=100)
    """The name that programs see. By default, the shelf's kind."""
    title: str | Annotated[dict[Language, str], Field(min_length=1)] | None = None
    """The heading, or one heading for each language. By default, that of the shelf's kind."""
    items: PickedIds = ()
    """For the kind `picked`: the ids of the items, in order."""

    @model_validator(mode="before")
    @classmethod
    def _short(cls, given: Any) -> Any:
        """Expand a name such as `"for_you"` to `{"shelf": "for_you"}`, and check the keys."""
        given = {"shelf": given} if isinstance(given, str) else given
        if isinstance(given, Mapping):
            for name in {"offset", "personal"} & given.keys():
                raise ValueError(f"a shelf takes no {name}")
            if ("items" in given) != (given.get("shelf") == "picked"):
                raise ValueError("a `picked` shelf needs `items`, and no other shelf takes them")
        return given

    @model_serializer(mode="wrap")
    def _as_given(self, dump: SerializerFunctionWrapHandler) -> Any:
        """Save only the options that were set, so that defaults do not override the request's."""
        return {name: one for name, one in dump(self).items() if name in self.model_fields_set}

    def over(self, asked: Options) -> Options:
        """Return the request's options, overridden by those of this shelf (one list on a page).

        The shelf's filters do not replace the request's filters.
        """
        return asked.model_copy(update=self._options) if self._options else asked

    @cached_property
    def _options(self) -> dict[str, Any]:
        names = self.model_fields_set & (Options.model_fields.keys() - FILTER_OPTIONS)
        return {name: getattr(self, name) for name in names}


class PickedShelf(Dated):
    """A hand-picked shelf that is added to a placement, without a settings file."""

    name: str = Field(min_length=1, max_length=100)
    """Identifies the shelf. A picked shelf with the same name replaces it."""
    placement: PlacementName = "home"
    """The placement that shows it. A new name makes a new placement."""
    title: str | None = Field(default=None, max_length=200)
    """The heading. By default, "Our picks" in the shopper's language."""
    items: PickedIds
    """The ids of the items, in order."""

    def over(self, earlier: ShelfSettings | None) -> ShelfSettings:
        """Convert this shelf of items that the editors chose to the settings of a page's shelf.

        `earlier` is the shelf that is being replaced, if any. The options that only `earlier` sets,
        such as filters, are kept.
        """
        own = self.model_dump(exclude={"placement"} if self.title else {"placement", "title"})
        kept = earlier.model_dump() if earlier else {}
        return ShelfSettings.model_validate(kept | own | {"shelf": "picked"})


Placement = Annotated[
    tuple[ShelfSettings, ...],
    Field(min_length=1, max_length=MOST_SHELVES),
    BeforeValidator(lambda given: [given] if isinstance(given, Mapping | str) else given),
]


@cache
def default_placements() -> dict[str, Placement]:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return TypeAdapter(dict[str, Placement]).validate_python(written)


def placement_named(name: str, placements: Mapping[str, Placement]) -> Placement:
    """Return the layout of the page called `name`, such as `home`.

    Raises a `RequestError` that lists the choices if there is no such page.
    """
    if found := placements.get(name):
        return found
    raise RequestError(
        f"There is no placement {name[:100]!r}. Choose from: {', '.join(placements)}. "
        "Or define it under [placements]."
    )
