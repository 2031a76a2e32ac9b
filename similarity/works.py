"""Find the items that are editions of one work."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from ..core.arrays import Indices
from ..core.dataset import Catalogue
from ..core.folding import Folding
from ..core.layers import Attribute
from .names import bare

# Only marks known to name an edition: (上), (2) and (Java版) each name a different book.
_NUMBER = r"[\d一二两三四五六七八九十]+"
_EDITION = (
    rf"(?:原书)?第?{_NUMBER}版|[全共]{_NUMBER}[册卷]|上、?中?、?下[册卷]?|[精平]装[版本]?|电子书"
    rf"|(?:{_NUMBER}周年|全新|最新|经典|[修增]订|[典珍]藏|纪念|插图|[精平]装|新译|新|改|再)+[版本]"
    r"|(?:\d+\w\w|revised|new) edition|paperback|hardcover"
)
_EDITION_MARK = re.compile(rf"[(\[【〔]\s*(?:{_EDITION})\s*[)\]】〕]|[ :](?:{_EDITION})$")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[^\w+#]+(?=\d)")


def title_key(title: str, folding: Folding) -> str:
    """What the titles of two editions have in common. Volumes 1-5 are not volume 15."""
    plain = _EDITION_MARK.sub("", folding.fold(title))
    return bare(_BETWEEN_DIGITS.sub("#", plain), folding)


def work_index(items: Catalogue, attributes: Mapping[str, Attribute], folding: Folding) -> Indices:
    """For each item, the first item of its work.

    Editions have the same `work_id`, or the same title and a shared author. Blanks match nothing.
    """
    named = np.flatnonzero(items.column("work_id").filled)
    pairs = [_pair_with_first(named, _numbered(items.column("work_id"))[named])]
    if "author" in attributes:
        credits = attributes["author"].values
        titles = _numbered(title_key(title, folding) for title in items.column("title"))
        credits = credits.where(titles[credits.rows] > 0)
        groups = titles[credits.rows] * credits.n_columns + credits.indices
        pairs.append(_pair_with_first(credits.rows, groups))
    rows, firsts = np.concatenate(pairs, axis=1)
    same = scipy.sparse.coo_array((np.ones(len(rows)), (rows, firsts)), (len(items), len(items)))
    _, works = connected_components(same, directed=False)
    return _pair_with_first(np.arange(len(items)), works)[1].astype(np.int32)


def _numbered(keys: Iterable[str]) -> NDArray[np.int64]:
    """One number for each distinct key, and 0 for a blank."""
    numbers = {"": 0}
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def _pair_with_first(rows: NDArray[np.integer], groups: NDArray[np.integer]) -> NDArray[np.integer]:
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return np.stack([rows, rows[first[group]]])
