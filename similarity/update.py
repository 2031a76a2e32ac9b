"""Update a product layer for a changed catalogue, reprocessing only the items that changed."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask, gather
from ..core.data.dataset import Catalogue
from ..core.data.layers import Attribute, ProductLayer
from ..core.data.texts import Texts
from ..core.runtime.jit import kernel
from ..core.sparse.links import Links
from ..core.text.keyness import term_lengths
from ..phrase import normaliser
from .attributes.columns import attribute, attribute_columns, banded, labelled
from .attributes.editions import revised_work_index
from .attributes.near_editions import near_editions
from .attributes.vocabulary import extended, united
from .content.cluster_weight import FORMS, Statistics, document_frequencies
from .content.item_text import descriptor_counts, descriptor_keyness, without_notices
from .content.neighbours import relinked
from .layers import FittedLayer, product_layer

_Cells = tuple[NDArray[np.uint8], NDArray[np.int64]]
"""A column of text as a kernel receives it: the UTF-8 bytes, and each cell's offset."""


def update_product_layer(layer: FittedLayer, items: Catalogue) -> FittedLayer:
    """Update the items' key phrases, attributes and similar items for a changed catalogue.

    Only the items that changed are processed again. Their phrases are weighted with the stored
    lexicon and document frequencies. They get new lists of similar items, and can enter other
    items' lists. No other weight changes. Everything is rebuilt if the changed items outnumber the
    items that the frequencies came from, or if `layer` was built with a different table for
    normalising characters.

    >>> from tuijian.ingest import read_dataset
    >>> items = read_dataset("books.csv").dataset.items
    >>> layer = product_layer(items.aligned(items.ids.take(range(100))))
    >>> update_product_layer(layer, items).links.shape
    (123, 123)

    Args:
        layer: The result of `product_layer` or of an earlier update.
        items: The whole catalogue as it now is.
    """
    fitted = layer.fitted
    changes = Changes(layer.items, items)
    rewritten = changes.rows(name for name, weight in fitted.settings.field_weights if weight)
    if len(rewritten) > fitted.statistics.n_items or layer.normaliser != normaliser():
        if fitted.statistics.n_items:
            return product_layer(items, fitted.settings, fitted.lexicon)
        return product_layer(items, fitted.settings, phrase_settings=fitted.lexicon.settings)

    old_works = layer.work_index
    layer = layer.aligned(items)
    attributes = {
        name: _updated_attribute(layer, name, changes.rows([name]))
        for name in attribute_columns(items)
    }
    layer = replace(layer, attributes=attributes)
    # Regroup the editions of a work if one of them was removed or changed.
    lost_an_edition = np.isin(gather(old_works, changes.old_rows, -1), old_works[changes.removed])
    renamed = np.union1d(
        changes.rows(["title", "author", "work_id"]), np.flatnonzero(lost_an_edition)
    )
    if len(renamed):
        layer = replace(layer, work_index=revised_work_index(layer, renamed))
    retitled = changes.rows(["title", "author", "description", "keywords", "series", "publisher"])
    if len(retitled):
        layer = replace(layer, near_editions=_revised_near_editions(layer, retitled))
    return _redescribed(layer, rewritten) if len(rewritten) else layer


def _revised_near_editions(layer: ProductLayer, rows: Indices) -> Links:
    """Update the matrix of items that may be the same book under slightly different titles.

    `rows` holds the items that changed. Only the pairs that include such an item are compared
    again. The other pairs are copied from `layer.near_editions`.
    """
    changed, old = np.isin(np.arange(len(layer.items)), rows), layer.near_editions
    unchanged = old.where(~changed[old.rows] & ~changed[old.indices])
    return unchanged + near_editions(layer.items, layer.attributes, layer.normaliser, changed)


def _updated_attribute(layer: ProductLayer, name: str, rows: Indices) -> Attribute:
    """Return the encoded item column `name`, such as publisher, with `rows` encoded again."""
    old, cells = layer.attributes.get(name), layer.items.columns[name]
    if old is None:
        return attribute(name, cells, layer.normaliser)
    if not len(rows):
        return old
    if old.centres is not None:
        return banded(cells, old.centres)
    keys, names, (kept, fresh) = united([old, labelled(name, cells.take(rows), layer.normaliser)])
    return Attribute(keys, names, kept.with_rows(rows, fresh))


def _redescribed(layer: FittedLayer, rows: Indices) -> FittedLayer:
    """Return `layer` with key phrases and similar items recomputed for the items `rows`."""
    fitted = layer.fitted
    settings, stored = fitted.settings, fitted.statistics
    changed = without_notices(layer.items.aligned(layer.items.ids.take(rows)), fitted.lexicon)
    counts = descriptor_counts(
        changed, layer.work_index[rows], fitted.lexicon, layer.normaliser, settings.field_weights
    )
    keys, names, old_index, new_index = extended(
        layer.descriptor_keys, layer.descriptor_names, counts
    )
    # A descriptor that is new to the layer takes its frequency from the changed items alone.
    frequencies, lengths = np.empty(len(keys), np.int32), np.empty(len(keys), np.float32)
    frequencies[new_index] = document_frequencies(counts.values)
    lengths[new_index] = term_lengths(counts.keys)
    frequencies[old_index], lengths[old_index] = stored.frequencies, stored.lengths
    statistics = Statistics(stored.n_items, frequencies, lengths)
    keyness = np.empty(len(keys), np.float32)
    keyness[new_index] = descriptor_keyness(counts, fitted.lexicon)
    keyness[old_index] = layer.descriptor_keyness

    form = FORMS[settings.cluster_weight]
    fresh = form.weigh(counts.values.renumbered(new_index, len(keys)), statistics)
    descriptors = layer.descriptors.renumbered(old_index, len(keys)).with_rows(rows, fresh)
    return replace(
        layer,
        descriptor_keys=keys,
        descriptor_names=names,
        descriptor_keyness=keyness,
        descriptors=descriptors,
        links=relinked(layer.links, form(descriptors, statistics), rows, settings),
        fitted=replace(fitted, statistics=statistics),
    )


class Changes:
    """The differences between an old catalogue and a new one.

    A new item is compared with blank cells, and a missing column is treated as blank.
    """

    def __init__(self, old: Catalogue, new: Catalogue) -> None:
        same = old.ids == new.ids
        self.old_rows = np.arange(len(new), dtype=np.int32) if same else old.ids.positions(new.ids)
        """Each item's position in the old catalogue, or -1 for a new item."""
        self.removed = np.isin(np.arange(len(old)), self.old_rows, invert=True)
        """A mask of the old items that are not in the new catalogue."""
        self._old, self._new = old, new

    def rows(self, columns: Iterable[str]) -> Indices:
        """Return the positions, in the new catalogue, of items that changed in any given column."""
        changed = np.zeros(len(self._new), bool)
        for name in {*columns} & {*self._old.columns, *self._new.columns}:
            before, after = _cells(self._old.column(name)), _cells(self._new.column(name))
            changed |= _differing(before, after, self.old_rows)
        return np.flatnonzero(changed).astype(np.int32)


def _cells(column: Texts) -> _Cells:
    """Return a text column's UTF-8 bytes and its cells' offsets, as writable arrays.

    Numba would compile a function a second time if the function were given read-only arrays.
    """
    return np.require(column.utf8, requirements="W"), np.require(column.offsets, requirements="W")


@kernel
def _differing(before: _Cells, after: _Cells, old_rows: Indices) -> Mask:
    """Mark the items whose text in one column differs between the old and the new catalogue.

    `before` and `after` each hold the column's UTF-8 bytes and its cells' offsets. `old_rows` gives
    each item's row in the old catalogue, and is negative for a new item. A new item is marked if
    its cell has any text.
    """
    old_utf8, old_offsets = before
    new_utf8, new_offsets = after
    changed = np.zeros(len(old_rows), np.bool_)
    for row, old_row in enumerate(old_rows):
        cell = new_utf8[new_offsets[row] : new_offsets[row + 1]]
        if old_row < 0:
            changed[row] = len(cell) > 0
        else:
            old_cell = old_utf8[old_offsets[old_row] : old_offsets[old_row + 1]]
            changed[row] = len(cell) != len(old_cell) or (cell != old_cell).any()
    return changed
