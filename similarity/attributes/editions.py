"""Find the items that are editions of the same work, such as a hardback and its paperback."""

from collections.abc import Iterable, Mapping

import numpy as np
import scipy
from numpy.typing import NDArray

from ...core.arrays import Indices
from ...core.data.dataset import Catalogue
from ...core.data.layers import Attribute, ProductLayer
from ...core.data.normaliser import Normaliser
from ...core.sparse.links import Links
from ...core.text.script import name_ending
from ...core.text.titles import title_key


def work_index(
    items: Catalogue, attributes: Mapping[str, Attribute], normaliser: Normaliser
) -> Indices:
    """Group the editions of each book, and return the position of each item's group's first item.

    Two items are editions of one book if they have the same value in the `work_id` column, or the
    same title and an author in common. Blank values never match.
    """
    return _regrouped(items, attributes, normaliser, np.arange(len(items)), np.arange(len(items)))


def revised_work_index(layer: ProductLayer, changed: NDArray[np.integer]) -> Indices:
    """Recompute which items are editions of the same book, after the items `changed` have changed.

    Returns, for each item, the position of the first item that is an edition of the same book. To
    save time, titles are compared only for items that share an author with a changed item or with
    one of its editions.
    """
    works, rows = layer.work_index, np.arange(len(layer.items))
    affected = np.isin(works, works[changed])
    related = affected
    if "author" in layer.attributes:
        credits = surnames(layer.items, layer.attributes["author"], layer.normaliser)
        related = credits.csr @ (affected @ credits.csr) > 0
    known_works = np.where(affected, rows, works)
    return _regrouped(layer.items, layer.attributes, layer.normaliser, known_works, rows[related])


def _regrouped(
    items: Catalogue,
    attributes: Mapping[str, Attribute],
    normaliser: Normaliser,
    known_works: NDArray[np.integer],
    compared: NDArray[np.integer],
) -> Indices:
    """Merge the groups of items that turn out to be editions of the same book.

    `known_works` gives each item's group so far. Groups are merged if they share a value in the
    `work_id` column, or if two of the `compared` items share a title and an author. Returns, for
    each item, the position of the first item in its merged group.
    """
    rows = np.arange(len(items))
    pairs = [np.stack([rows, known_works])]
    if "work_id" in items.columns:
        named = items.columns["work_id"].filled
        pairs.append(_pair_with_first(rows[named], _numbered(items.columns["work_id"])[named]))
    if "author" in attributes and "title" in items.columns:
        credits = surnames(items, attributes["author"], normaliser).take(compared)
        titles = _numbered(title_key(t, normaliser) for t in items.columns["title"].take(compared))
        credits = credits.where(titles[credits.rows] > 0)
        # Give each combination of title and author its own number.
        groups = titles[credits.rows] * credits.n_columns + credits.indices
        pairs.append(_pair_with_first(compared[credits.rows], groups))
    ends = np.concatenate(pairs, axis=1)
    same = scipy.sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(rows), len(rows)))
    _, components = scipy.sparse.csgraph.connected_components(same, directed=False)
    _, first_items = _pair_with_first(rows, components)
    return first_items.astype(np.int32)


def surnames(items: Catalogue, authors: Attribute, normaliser: Normaliser) -> Links:
    """Return a sparse item-by-author matrix that treats variants of a name as one author.

    A name in Chinese script is identified by its last three characters, so 阿加莎·克里斯蒂 and
    克里斯蒂 share a column. Any other name is compared in full. An item with no author gets any
    known author who is named in the item's keywords.
    """
    numbers: dict[str, int] = {}
    endings = np.array(
        [numbers.setdefault(name_ending(key), len(numbers)) for key in authors.keys], int
    )
    rows, columns = authors.values.rows.tolist(), endings[authors.values.indices].tolist()
    keywords = items.column("keywords")
    for row in np.flatnonzero((authors.values.degrees == 0) & keywords.filled).tolist():
        for word in normaliser.normalise(keywords[row]).split("|"):
            if (number := numbers.get(name_ending(word))) is not None:
                rows.append(row)
                columns.append(number)
    return Links.from_pairs(rows, columns, 1.0, (len(items), len(numbers)))


def _numbered(keys: Iterable[str]) -> NDArray[np.int64]:
    """Replace each string by an integer, the same for equal strings. An empty string gets 0."""
    numbers = {"": 0}
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def _pair_with_first(rows: NDArray[np.integer], groups: NDArray[np.integer]) -> NDArray[np.integer]:
    """Pair each of `rows` with the first row of its group, and return the pairs as a 2 × n array.

    `groups` gives each row's group. Rows [4, 5, 6] in groups [1, 2, 1] give [[4, 5, 6], [4, 5, 4]].
    """
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.stack([rows, rows[first[group]]])
