"""A naive Bayes classifier that predicts the category of uncategorised items from key phrases."""

from dataclasses import replace

import numpy as np

from ....core.data.layers import Attribute
from ....core.sparse.links import Links
from ....core.sparse.top_k import best_positive

MAX_CELLS = 10_000_000
"""The size limit of a dense category-by-phrase or category-by-item array, to bound memory."""


def classified(categories: Attribute, descriptors: Links) -> Attribute:
    """Return the category attribute, with missing categories predicted from key phrases.

    Trains naive Bayes on the items that have a category. An item without phrases stays as it is.
    """
    values = categories.values
    examples = np.flatnonzero((values.degrees > 0) & (descriptors.degrees > 0))
    # A path sorts after the levels above it, so an item's last value is a whole path.
    paths = values.indices[values.indptr[examples + 1] - 1]
    classes, first = np.unique(paths, return_index=True)
    if len(classes) < 2:
        return categories
    size = max(MAX_CELLS // len(classes), 1)
    features = _commonest(descriptors, examples, size).unit_rows()
    uncategorised = np.flatnonzero((values.degrees == 0) & (features.degrees > 0))
    if not len(uncategorised):
        return categories

    from sklearn.naive_bayes import ComplementNB

    classifier = ComplementNB()
    for start in range(0, len(examples), size):
        chunk = slice(start, start + size)
        classifier.partial_fit(features.take(examples[chunk]).csr, paths[chunk], classes)
    rows = np.arange(values.n_rows)
    for start in range(0, len(uncategorised), size):
        chunk = uncategorised[start : start + size]
        chosen = classifier.predict(features.take(chunk).csr)
        rows[chunk] = examples[first[classes.searchsorted(chosen)]]
    return replace(categories, values=_within_path(categories, rows, uncategorised))


def _commonest(descriptors: Links, examples: np.ndarray, count: int) -> Links:
    """Return the item-by-phrase matrix with only the `count` commonest phrases.

    Only the items in `examples` are counted.
    """
    frequency = np.bincount(descriptors.take(examples).indices, minlength=descriptors.n_columns)
    kept = np.sort(best_positive(frequency, count))
    return descriptors.T.take(kept).T


def _within_path(categories: Attribute, rows: np.ndarray, uncategorised: np.ndarray) -> Links:
    """Return an item-by-category matrix in which item i has the categories of item `rows[i]`.

    If item i is in `uncategorised`, and item `rows[i]` has several category paths, item i copies
    only the path that sorts last. For the path "A > B", item i gets both "A" and "A > B".
    """
    values = categories.values.take(rows)
    keep = np.ones(values.n_links, bool)
    for item in uncategorised:
        keys = [f"{categories.keys[value]} > " for value in values.row(item)[0]]
        keep[values.indptr[item] : values.indptr[item + 1]] = [
            keys[-1].startswith(key) for key in keys
        ]
    return values.where(keep).unit_rows()
