"""For each kind of shelf, the function that sets it up and the rules by which it joins a page."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ..request.options import Options
from . import kinds
from .context import PageContext, ShelfSource
from .kinds import MIN_SHELF_ITEMS
from .placements import ShelfKind


class ShelfRecipe(NamedTuple):
    """One kind of recommendation list on a page: the function that sets it up, and its rules."""

    source: Callable[[PageContext, Options], ShelfSource | None]
    fills_first: bool = False
    """Whether the shelf takes its items before the other shelves, because it has few to offer."""
    min_items: int = MIN_SHELF_ITEMS
    shows_pins: bool = False
    """Whether the items that editors pinned to the page's item come first on this shelf."""
    hides_namesakes: bool = True
    """Whether an item is left out if the page or the shopper has another item with its title."""
    scores: Literal["private", "saved", "reused"] = "private"
    """A `reused` shelf chooses among the candidates of an earlier `saved` shelf, to save time."""
    takes_later_volumes: bool = False
    """Whether the later volumes of its items stay off the other shelves. Volume 6 on a shelf above
    volumes 2 to 5 would look wrong."""
    stand_in: ShelfKind | None = None
    """The kind to show in this shelf's place if it is dropped, unless the page has that kind."""


RECIPES: dict[ShelfKind, ShelfRecipe] = {
    "for_you": ShelfRecipe(kinds.for_you, scores="saved", stand_in="best_sellers"),
    "new_for_you": ShelfRecipe(kinds.new_for_you, scores="reused"),
    "search": ShelfRecipe(kinds.search, fills_first=True, min_items=1, hides_namesakes=False),
    "alike": ShelfRecipe(kinds.alike, shows_pins=True, stand_in="best_sellers"),
    "buy_again": ShelfRecipe(kinds.buy_again, fills_first=True),
    "because": ShelfRecipe(kinds.because),
    "bought_together": ShelfRecipe(kinds.bought_together, stand_in="alike"),
    "next_in_series": ShelfRecipe(kinds.next_in_series, fills_first=True, takes_later_volumes=True),
    "left_in_cart": ShelfRecipe(kinds.left_in_cart, fills_first=True),
    "your_authors": ShelfRecipe(kinds.your_authors),
    "your_category": ShelfRecipe(kinds.your_category),
    "best_sellers": ShelfRecipe(kinds.best_sellers),
    "trending": ShelfRecipe(kinds.trending, scores="reused", stand_in="best_sellers"),
    "recently_viewed": ShelfRecipe(kinds.recently_viewed, fills_first=True, min_items=1),
    "wishlist": ShelfRecipe(kinds.wishlist, fills_first=True, min_items=1),
    "picked": ShelfRecipe(kinds.picked, fills_first=True, min_items=1, hides_namesakes=False),
}
