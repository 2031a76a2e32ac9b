"""What else the buyers of the shopper's items bought."""

from collections.abc import Mapping
from typing import Self

from .base import Basis
from .item_links import ItemLinks


class Walks(ItemLinks):
    """`Basis.walks` from one's items: as they are, with one vote each, and the latest first."""

    @classmethod
    def derive(cls, basis: Basis) -> Mapping[str, Self]:
        if not basis.walks.n_links:
            return {}
        latest = {"latest buyers": cls(basis.walks, haste=1.0)} if basis.graph.span else {}
        return {"shared buyers": cls(basis.walks), "votes": cls(basis.walks.normalised(1))} | latest


class SameOrder(ItemLinks):
    """The same walk through single orders in place of whole histories."""

    sentence = "same_order"

    @classmethod
    def derive(cls, basis: Basis) -> Mapping[str, Self]:
        links = basis.walk(basis.telling(basis.graph.baskets))
        return {"same order": cls(links)} if links.n_links else {}
