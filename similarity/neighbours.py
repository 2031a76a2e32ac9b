"""The documents most like each document, with the phrases that they share."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..core.arrays import NO_TIME
from ..core.dataset import Catalogue
from ..core.ids import Ids
from ..core.layers import ProductLayer
from ..core.texts import Texts
from ..phrase import Lexicon
from ..phrase.corpus import checked
from .layers import product_layer
from .settings import SimilaritySettings

PHRASES_SHOWN = 5


class Neighbour(NamedTuple):
    position: int
    weight: float
    phrases: tuple[str, ...]


def neighbours(
    texts: Iterable[str],
    k: int = 10,
    *,
    lexicon: Lexicon | None = None,
    settings: SimilaritySettings | None = None,
) -> list[list[Neighbour]]:
    """For each text, up to k others, nearest first. Without a lexicon, the texts give one.

    >>> texts = ["機器學習入門", "家常菜食譜", "实用机器学习", "機器學習與統計"]
    >>> [(near.position, near.phrases) for near in neighbours(texts, k=1)[2]]
    [(0, ('機器學習',))]
    """
    settings = (settings or SimilaritySettings()).overridden(neighbours=k)
    cells = Texts.of(checked(texts))
    ids = Ids.of(f"{position:010}" for position in range(len(cells)))
    listed, undated = np.ones(len(ids), bool), np.full(len(ids), NO_TIME)
    items = Catalogue(ids, {"description": cells}, (), listed, listed, undated)
    layer = product_layer(items, settings, lexicon)
    return [nearest(layer, position) for position in range(len(ids))]


def nearest(layer: ProductLayer, item: int) -> list[Neighbour]:
    """An item's content links, strongest first."""
    others, weights = layer.links.row(item)
    order = np.argsort(-weights, kind="stable")
    return [
        Neighbour(other, weight, layer.shared_phrases(item, other, PHRASES_SHOWN))
        for other, weight in zip(others[order].tolist(), weights[order].tolist(), strict=True)
    ]
