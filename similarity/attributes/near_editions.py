"""Find the pairs of items by one author whose titles differ a little, and that may be one book."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...core.data.dataset import Catalogue
from ...core.data.layers import MAYBE_ONE_BOOK, SURELY_ONE_BOOK, Attribute
from ...core.data.normaliser import Normaliser
from ...core.sparse.links import Links
from ...core.text.script import without_punctuation
from ...core.text.titles import Title, is_part_of, likeness, title_key
from ...core.text.volumes import volume_of
from .editions import surnames
from .names import bare

MAYBE_LIKENESS = 0.62
"""The least `likeness` of titles that may be one book. 牙医谋杀案 and 幽巷谋杀案 have 0.6."""
SURE_LIKENESS = 0.8
"""The least `likeness` of titles that are surely one book, if their descriptions agree too."""
SURE_DESCRIPTION = 0.4
"""Descriptions agree if this share of the shorter one's character pairs are in the longer one."""
MIN_DESCRIPTION = 30
"""A description with fewer different character pairs is no evidence."""
MAX_TITLES = 500
"""A name on more items than this is a publisher or an editorial board, and is not compared."""
_QUOTED_TITLE = re.compile("《([^《》]+)》")


def near_editions(
    items: Catalogue,
    attributes: Mapping[str, Attribute],
    normaliser: Normaliser,
    changed: NDArray[np.bool_] | None = None,
) -> Links:
    """Find the pairs of items by one author whose titles differ, but that may be the same book.

    Returns a symmetric, sparse item-by-item matrix. A pair's value is `SURELY_ONE_BOOK` if the
    titles are very similar and the descriptions agree, or `MAYBE_ONE_BOOK` on weaker evidence. If
    the mask `changed` is given, only the pairs that include a marked item are returned.
    """
    shape = len(items), len(items)
    if "author" not in attributes or "title" not in items.columns:
        return Links.empty(*shape)
    changed = np.ones(len(items), np.bool_) if changed is None else changed
    credits = surnames(items, attributes["author"], normaliser)
    n_titles = credits.T.degrees
    authors = (changed @ credits.csr > 0) & (n_titles > 1) & (n_titles <= MAX_TITLES)
    grades: dict[tuple[int, int], float] = {}
    for author in np.flatnonzero(authors).tolist():
        own = credits.T.row(author)[0].tolist()
        titles = {item: Title.of(items.columns["title"][item], normaliser) for item in own}
        for one, other in _overlapping(titles):
            if not (changed[one] or changed[other]):
                continue
            grade = _grade(items, normaliser, titles, one, other)
            if not grade and _is_retranslated(attributes, titles, one, other):
                grade = MAYBE_ONE_BOOK
            if grade:
                grades[one, other] = grades[other, one] = grade
        for one, other in _sets_and_contents(items, normaliser, titles):
            if (changed[one] or changed[other]) and (one, other) not in grades:
                grades[one, other] = grades[other, one] = MAYBE_ONE_BOOK
    ends = np.reshape([*grades], (-1, 2))
    return Links.from_pairs(ends[:, 0], ends[:, 1], [*grades.values()], shape)


def _overlapping(titles: dict[int, Title]) -> Iterator[tuple[int, int]]:
    """Yield the pairs of items whose titles differ, but share at least two distinct tokens.

    A token is a Chinese character, a Latin-script word or a number.
    """
    earlier: list[tuple[int, str, set[str]]] = []
    for item, title in titles.items():
        tokens = set(title.tokens)
        for other, text, other_tokens in earlier:
            if len(tokens & other_tokens) > 1 and text != title.text:
                yield other, item
        earlier.append((item, title.text, tokens))


def _sets_and_contents(
    items: Catalogue, normaliser: Normaliser, titles: dict[int, Title]
) -> Iterator[tuple[int, int]]:
    """Yield each boxed set with each book that the set's description names in 《》."""
    for box in titles:
        volume = volume_of(items.columns["title"][box], normaliser)
        if not (volume and volume.first < volume.last):
            continue
        named = _QUOTED_TITLE.findall(items.column("description")[box])
        contents = {title_key(name, normaliser) for name in named}
        if not contents:
            continue
        for item, other in titles.items():
            if item != box and title_key(other.text, normaliser) in contents:
                yield box, item


def _grade(
    items: Catalogue, normaliser: Normaliser, titles: dict[int, Title], one: int, other: int
) -> float:
    """Judge whether two items by the same author are the same book.

    Returns `SURELY_ONE_BOOK` if the titles are very similar and the descriptions agree, except
    where one title only adds words to the other, as a sequel's may. Otherwise, returns
    `MAYBE_ONE_BOOK` if the titles are fairly similar or one is a part of the other. Returns 0 for
    different books.
    """
    first, second = titles[one], titles[other]
    score = likeness(first, second)
    if score >= SURE_LIKENESS and "description" in items.columns and not _extends(first, second):
        descriptions = items.columns["description"]
        if _agree(*(bare(descriptions[item], normaliser) for item in (one, other))):
            return SURELY_ONE_BOOK
    if score >= MAYBE_LIKENESS or is_part_of(first, second) or is_part_of(second, first):
        return MAYBE_ONE_BOOK
    return 0.0


def _is_retranslated(
    attributes: Mapping[str, Attribute], titles: dict[int, Title], one: int, other: int
) -> bool:
    """Test whether two items may be one volume of a series, as two publishers translated it.

    Taiwanese and mainland publishers translate a series separately. Apart from the series' name,
    their titles may then share only a word, as 神秘的魔法石 and 哈利·波特与魔法石 do.
    """
    if "series" not in attributes or "publisher" not in attributes:
        return False
    series, publishers = attributes["series"], attributes["publisher"].values
    shared_series = series.values.shared(one, other)
    are_both_known = publishers.degrees[one] > 0 and publishers.degrees[other] > 0
    if not (shared_series and are_both_known) or publishers.shared(one, other):
        return False
    series_name = "".join(series.keys[value] for value in shared_series)
    shared_tokens = set(titles[one].tokens) & set(titles[other].tokens)
    return sum(token not in series_name for token in shared_tokens) >= 2


def _extends(one: Title, other: Title) -> bool:
    """Test whether a title only adds words to the other title, as a sequel or an adaptation may."""
    shorter, longer = sorted((without_punctuation(title.text) for title in (one, other)), key=len)
    return shorter in longer


def _agree(description: str, other: str) -> bool:
    pairs, other_pairs = ({*pairwise(text)} for text in (description, other))
    fewest = min(len(pairs), len(other_pairs))
    return fewest >= MIN_DESCRIPTION and len(pairs & other_pairs) >= SURE_DESCRIPTION * fewest
