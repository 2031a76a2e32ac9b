"""Find the most similar documents for each document, with the phrases that they share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import NO_TIME
from ...core.data.dataset import TEXT_FIELDS, Catalogue
from ...core.data.ids import Ids
from ...core.data.layers import ProductLayer
from ...core.data.texts import Texts
from ...core.data.topics import shared_phrases
from ...core.errors import InputError
from ...core.sparse.top_k import best_first
from ...phrase import Lexicon, PhraseSettings
from ...phrase.corpus import checked
from ..layers import product_layer
from ..settings import SimilaritySettings

PHRASES_SHOWN = 5


class Neighbour(NamedTuple):
    """A document that is similar to a given document, as returned by `neighbours`."""

    position: int
    """The neighbour's index in the input texts, from 0."""
    weight: float
    """The similarity: how much of the given document is found in this neighbour."""
    phrases: tuple[str, ...]
    """The most important key phrases that the two documents share."""


def neighbours(
    texts: Iterable[str],
    k: int = 10,
    *,
    lexicon: Lexicon | None = None,
    settings: SimilaritySettings | None = None,
) -> list[list[Neighbour]]:
    """Find the texts most like each text, by the key phrases that they share.

    >>> texts = ["機器學習入門", "家常菜食譜", "实用机器学习", "機器學習與統計"]
    >>> [(near.position, near.phrases) for near in neighbours(texts, k=1)[2]]
    [(0, ('機器學習',))]

    Args:
        texts: The documents.
        k: The most neighbours for each document.
        lexicon: The phrases to look for. By default they are found in the texts.
        settings: The `[similarity]` settings.

    Returns:
        For each text its neighbours, nearest first, each with `position`, `weight` and `phrases`.
    """
    if k < 1:
        raise InputError(f"k is {k}. Ask for at least one neighbour.")
    settings = settings or SimilaritySettings()
    settings = settings.overridden(neighbours=max(k, settings.neighbours))
    cells = Texts.of(checked(texts))
    ids = Ids.of(f"{position:010}" for position in range(len(cells)))
    listed, undated = np.ones(len(ids), bool), np.full(len(ids), NO_TIME)
    items = Catalogue(ids, {"description": cells}, (), listed, listed, undated)
    layer = product_layer(items, settings, lexicon)
    return [nearest(layer, position, k) for position in range(len(ids))]


def layer_of_columns(
    items: Catalogue,
    columns: Sequence[str],
    settings: SimilaritySettings,
    lexicon: Lexicon | None,
    phrase_settings: PhraseSettings,
) -> ProductLayer:
    """Find each item's key phrases and most similar items, using only the given text columns.

    Standard text fields, such as the title, keep their weights. Any other column is treated as part
    of the description.
    """
    fields = set(columns)
    if fields - set(TEXT_FIELDS):
        parts = [name for name in columns if name == "description" or name not in TEXT_FIELDS]
        cells = zip(*map(items.column, parts), strict=True)
        description = Texts.of("\n".join(row).strip() for row in cells)
        items = replace(items, columns={**items.columns, "description": description})
        fields.add("description")
    unread = {name: 0 for name in TEXT_FIELDS if name in items.columns and name not in fields}
    settings = settings.overridden(field_weights=settings.field_weights.overridden(**unread))
    return product_layer(items, settings, lexicon, phrase_settings if lexicon is None else None)


def nearest(layer: ProductLayer, item: int, k: int) -> list[Neighbour]:
    """Return the k items whose text is most similar to an item's, with their shared phrases."""
    others, weights = layer.links.row(item)
    order = best_first(weights, k)
    return [
        Neighbour(other, weight, shared_phrases(layer, item, other, PHRASES_SHOWN))
        for other, weight in zip(others[order].tolist(), weights[order].tolist(), strict=True)
    ]
