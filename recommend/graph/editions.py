"""Group the items that a shopper would regard as the same product, such as a book's editions.

There are two grades. Items that are surely one book are `editions`: owning one hides the other.
Items that only may be one book are `lookalikes`: they never share a list or a page.
"""

from collections import defaultdict

import numpy as np

from ...core.arrays import Indices, Mask
from ...core.data.layers import ProductLayer
from ...core.sparse.links import Links
from ...core.text.titles import title_key
from .series import Series

MIN_SHARED_BUYERS, MIN_SHARED_PART = 3, 0.2
"""Two titles are two books if at least this many shoppers, and this part of the rarer title's
buyers, have bought both. Few people buy one book twice.
"""

Equivalents = dict[int, list[int]]
"""Maps an item to the items that count as the same product, which may include itself."""


def editions_of(works: Indices, overlapping: Links) -> Equivalents:
    """Map each item to all editions of the same book, and to its boxed sets or volumes.

    `works` gives each item a number that its editions share. `overlapping` connects each boxed set
    with its volumes.
    """
    editions = _group_members(works)
    for item in np.flatnonzero(overlapping.degrees).tolist():
        editions[item] = editions.get(item, []) + overlapping.row(item)[0].tolist()
    return editions


def near_works(products: ProductLayer, series: Series, purchases: Links) -> Links:
    """Link the books whose titles are so similar that they may be the same book.

    Each book (a "work") is a group of editions, and has the number of its first item. Two books are
    not linked if they are different volumes of a series, or if many shoppers bought both, since few
    people buy one book twice. A link's weight, from `products.near_editions`, says how strongly the
    titles suggest that the two are the same.
    """
    near, works = products.near_editions, products.work_index
    grades: dict[tuple[int, int], float] = {}
    for one, other, grade in zip(
        near.rows.tolist(), near.indices.tolist(), near.weights.tolist(), strict=True
    ):
        pair = works.item(one), works.item(other)
        if pair[0] != pair[1] and not series.are_different_volumes(one, other):
            grades[pair] = max(grade, grades.get(pair, 0))
    ends = np.reshape([*grades], (-1, 2))
    links = Links.from_pairs(ends[:, 0], ends[:, 1], [*grades.values()], near.shape)
    return links.where(~_bought_together(links, works, purchases)) if grades else links


def _bought_together(pairs: Links, works: Indices, purchases: Links) -> Mask:
    """Mark the pairs of similarly titled books that many shoppers bought both of.

    Few people buy one book twice, so a marked pair is two different books. `works` gives each item
    a number that its editions share, and `pairs` links those numbers.
    """
    paired = purchases.where((pairs.degrees > 0)[works][purchases.indices])
    shape = len(works), purchases.n_rows
    buyers = Links.from_pairs(works[paired.indices], paired.rows, 1.0, shape).with_weights(1.0)
    shared = buyers.csr[pairs.rows].multiply(buyers.csr[pairs.indices]).sum(axis=1)
    fewer = np.minimum(buyers.degrees[pairs.rows], buyers.degrees[pairs.indices])
    return shared >= np.maximum(MIN_SHARED_BUYERS, MIN_SHARED_PART * fewer)


def with_near_works(
    editions: Equivalents, works: Indices, near: Links, grade: float
) -> Equivalents:
    """Add to `editions` the items whose titles differ a little but probably name the same book.

    `near` links such books, with a weight for how sure each link is. Only the links with at least
    the weight `grade` are used.
    """
    near, equivalents = near.where(near.weights >= grade), dict(editions)
    members = defaultdict(list)
    for item in np.flatnonzero(near.degrees[works]).tolist():
        members[works.item(item)].append(item)
    for work, items in members.items():
        others = [item for other in near.row(work)[0].tolist() for item in members[other]]
        for item in items:
            equivalents[item] = equivalents.get(item, []) + others
    return equivalents


def title_groups(products: ProductLayer) -> Indices:
    """Give each item a number that it shares with the items of the same title.

    Titles are the same even if they differ in punctuation, or in a mark such as （精裝）. The
    number is the position of the first item with that title. An item without a title gets its own
    position, so it shares its number with no other item.
    """
    first_holder: dict[str, int] = {}
    groups = np.arange(len(products.items), dtype=np.int32)
    for item, title in enumerate(products.items.column("title")):
        if key := title_key(title, products.normaliser):
            groups[item] = first_holder.setdefault(key, item)
    return groups


def with_namesakes(editions: Equivalents, groups: Indices) -> Equivalents:
    """Extend a mapping of editions, so that items with the same title are equivalent too.

    `groups` is the result of `title_groups`.
    """
    equivalents = dict(editions)
    for item, members in _group_members(groups).items():
        equivalents[item] = equivalents[item] + members if item in equivalents else members
    return equivalents


def _group_members(groups: Indices) -> Equivalents:
    """Map each item to all items with its number in `groups`, if there is another such item."""
    items = np.flatnonzero(np.bincount(groups)[groups] > 1)
    members: dict[int, list[int]] = defaultdict(list)
    numbered = list(zip(items.tolist(), groups[items].tolist(), strict=True))
    for item, group in numbered:
        members[group].append(item)
    return {item: members[group] for item, group in numbered}


def with_equivalents(items: Indices, equivalents: Equivalents) -> Indices:
    """Return `items` followed by every item that is equivalent to one of them."""
    if not equivalents:
        return items
    own = items.tolist()
    others = [other for item in own if item in equivalents for other in equivalents[item]]
    return np.array(own + others, np.int32) if others else items
