"""Find each item's typical categories, which are the only ones that a heading or a reason names.

A category is given as its number in the attribute `category`. Each level of a path is a category:
an item under "文學 > 小說" is also in the parent category "文學".
"""

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.data.layers import Attribute, ProductLayer
from ...core.runtime.jit import kernel
from ...core.sparse.links import Arrays, Links

FEW_PATHS = 3
"""If an item has at most this many category paths, all its categories are typical."""
MIN_RELATIVE_FIT = 0.5
"""A typical category fits the item at least this well, compared with the best-fitting category."""


def parents_of(categories: Attribute) -> Indices:
    """Return the category one level above each category, or -1 for a category at the top."""
    keys = categories.keys
    return np.array([keys.position(key.rpartition(" > ")[0]) for key in keys], np.int32)


def typical_categories(products: ProductLayer) -> Links:
    """Link each item to the categories that describe it well. Usually these are all its categories.

    Some catalogues file a book under every tag that its readers gave it. A novel is then also under
    "Psychology", and would head that category's best sellers. So if an item has many category
    paths, a path counts only if the most similar items are often in its last level too.
    """
    categories = products.attributes.get("category")
    if categories is None:
        return Links.empty(len(products.items), 0)
    filed = categories.values
    parents = parents_of(categories)
    is_last_level = ~_is_parent_of_any(np.ones(filed.n_links, bool), filed, parents)
    has_many_paths = filed.where(is_last_level).degrees > FEW_PATHS
    if not has_many_paths.any():
        return filed
    sizes = np.bincount(filed.indices, minlength=filed.n_columns)
    fits = _fits(filed.arrays, products.links.arrays, sizes, has_many_paths) * is_last_level
    best_fits = np.zeros(filed.n_rows)
    np.maximum.at(best_fits, filed.rows, fits)
    level = is_last_level & (fits >= MIN_RELATIVE_FIT * best_fits[filed.rows])
    is_typical = ~has_many_paths[filed.rows]
    while level.any():
        is_typical |= level
        level = _is_parent_of_any(level, filed, parents)
    return filed.where(is_typical)


def _is_parent_of_any(chosen: Mask, filed: Links, parents: Indices) -> Mask:
    """Mark the links that lead to the parent of one of the same item's `chosen` categories.

    `filed` links the items to their categories. Both masks have one value for each link.
    """
    first_cells = filed.rows.astype(np.int64) * filed.n_columns
    above = parents[filed.indices]
    return np.isin(first_cells + filed.indices, (first_cells + above)[chosen & (above >= 0)])


@kernel
def _fits(filed: Arrays, similar: Arrays, sizes: np.ndarray, is_wanted: Mask) -> np.ndarray:
    """Rate from 0 to 1 how well each category of each wanted item fits that item.

    The fit is the weighted share of the item's similar items that are in the category too. A small
    category cannot hold all the similar items, so the share is divided by the share that it can
    hold. The result has one value for each link in `filed`, the item-by-category matrix.
    """
    starts, categories, _ = filed
    similar_starts, similar_items, weights = similar
    fits, inside = np.zeros(len(categories)), np.zeros(len(sizes))
    for item in range(len(is_wanted)):
        first, stop = similar_starts[item], similar_starts[item + 1]
        if not is_wanted[item] or first == stop:
            continue
        for cell in range(starts[item], starts[item + 1]):
            inside[categories[cell]] = 0.0
        total = 0.0
        for link in range(first, stop):
            total += weights[link]
            other = similar_items[link]
            for cell in range(starts[other], starts[other + 1]):
                inside[categories[cell]] += weights[link]
        for cell in range(starts[item], starts[item + 1]):
            room = min(max(sizes[categories[cell]] - 1, 1) / (stop - first), 1.0)
            fits[cell] = min(inside[categories[cell]] / total / room, 1.0)
    return fits
