"""Find which items are volumes of one series, their reading order, and which sets contain them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from ...core.arrays import NO_TIME, Indices, Weights, require
from ...core.data.layers import ProductLayer
from ...core.sparse.links import Links
from ...core.storage.serialisation import stored
from ...core.text.script import name_ending, without_punctuation
from ...core.text.volumes import EVERY, Volume, series_name, volume_of

PLACES_PER_VOLUME = 4
"""An item's place is this number × its volume + its part, so 卷二（上） lies within 卷二."""
MIN_AUTHOR_SHARE = 0.75
"""A series is a publisher's imprint, with no reading order, unless one author wrote this share."""
MAX_SERIES_LENGTH = 1000
_COLLECTION = re.compile(
    "[文全选合]集|作品|文库|[丛书]系|丛书|文丛|精选|经典|名著|collect|classics|library"
)
"""Matches the names of collections, such as collected works, whose books can be read in any order.
"""

Members = dict[int, Volume]


class Span(NamedTuple):
    """The range of places in a reading order that one item covers. A boxed set covers several."""

    sequence: int
    start: int
    end: int


@stored("spans", "following", "overlapping")
@dataclass(frozen=True, eq=False)
class Series:
    """The reading order of every series in a catalogue. One reading order is called a sequence."""

    spans: Indices
    """A row for each item of a sequence: the item, and its `Span`."""
    following: Links
    """Links from each item to every edition of the next volume."""
    overlapping: Links
    """Links from each boxed set to its volumes, and from each volume to its boxed sets."""

    @staticmethod
    def of(products: ProductLayer) -> "Series":
        """Order volumes by the numbers in their titles, or else by their publication dates."""
        spans, following, overlapping = [], [], []
        for sequence, members in enumerate(_sequences(products)):
            items_at: dict[Span, list[int]] = defaultdict(list)
            for item, volume in members.items():
                items_at[_span(sequence, volume)].append(item)
            sets = [span for span in items_at if span.end - span.start >= PLACES_PER_VOLUME]
            for span, items in items_at.items():
                spans += [(item, *span) for item in items]
                if after := _after(span, items_at):
                    following += product(items, items_at[after])
                for whole in [*sets, _whole_volume(span)]:
                    if whole != span and whole.start <= span.end and span.start <= whole.end:
                        pairs = [*product(items, items_at.get(whole, ()))]
                        overlapping += [*pairs, *(pair[::-1] for pair in pairs)]
        shape = len(products.items), len(products.items)
        tables = (np.reshape(pairs, (-1, 2)) for pairs in (following, overlapping))
        links = (Links.from_pairs(table[:, 0], table[:, 1], 1.0, shape) for table in tables)
        return Series(np.array(spans, np.int32).reshape(-1, 4), *links)

    @cached_property
    def span_of(self) -> dict[int, Span]:
        return {item: Span(*span) for item, *span in self.spans.tolist()}

    def next_volume(self, item: int, sales: Weights, offered: Callable[[int], bool]) -> int | None:
        """Return the best-selling edition of the volume that follows `item` in its series, or None.

        Only editions for which `offered` returns True are considered.
        """
        editions = [other for other in self.following.row(item)[0].tolist() if offered(other)]
        return max(editions, key=sales.item) if editions else None

    def later_volumes(self, items: list[int]) -> set[int]:
        """Return every edition of every volume that comes after any of these items."""
        found, waiting = set(), [*items]
        while waiting:
            following = set(self.following.row(waiting.pop())[0].tolist()) - found
            found |= following
            waiting += following
        return found

    def are_different_volumes(self, one: int, other: int) -> bool:
        """Return whether two items are different volumes of one series, such as volumes 1 and 2.

        A boxed set does not count as different from a volume that it contains.
        """
        first, second = self.span_of.get(one), self.span_of.get(other)
        if not (first and second) or first.sequence != second.sequence:
            return False
        return first.end < second.start or second.end < first.start

    def check(self) -> None:
        require(self.spans.shape[1:] == (4,), "the volumes have no places")


def _span(sequence: int, volume: Volume) -> Span:
    start = PLACES_PER_VOLUME * volume.first + volume.part
    return Span(
        sequence,
        start,
        start if volume.part else PLACES_PER_VOLUME * volume.last + PLACES_PER_VOLUME - 1,
    )


def _whole_volume(span: Span) -> Span:
    start = span.start - span.start % PLACES_PER_VOLUME
    return Span(span.sequence, start, start + PLACES_PER_VOLUME - 1)


def _after(span: Span, spans: Mapping[Span, object]) -> Span | None:
    """Return the position in a series that comes directly after `span`, if it is in `spans`.

    That is the next part of the same volume, or else the next volume.

    The result is never a boxed set, and never skips a missing volume.
    """
    number, part = divmod(span.end, PLACES_PER_VOLUME)
    if part == PLACES_PER_VOLUME - 1:
        start = PLACES_PER_VOLUME * (number + 1)
        choices = [(start, start + PLACES_PER_VOLUME - 1), (start + 1, start + 1)]
    else:
        choices = [
            (place, place) for place in range(span.end + 1, PLACES_PER_VOLUME * (number + 1))
        ]
    for start, end in choices:
        if (after := Span(span.sequence, start, end)) in spans:
            return after
    return None


def _sequences(products: ProductLayer) -> Iterator[Members]:
    """Yield each series that has a reading order, as a mapping of its items to volume numbers.

    The order comes from numbers in the titles, or else from publication dates.
    """
    titles, normalise = products.items.column("title"), products.normaliser.normalise
    by_stem: dict[str, Members] = defaultdict(dict)
    unnumbered = []
    for item, title in enumerate(titles):
        if volume := volume_of(title, products.normaliser):
            by_stem[series_name(title, volume.stem, products.normaliser)][item] = volume
        elif title:
            unnumbered.append((item, title))
    if not by_stem:
        unnumbered.clear()  # No numbered title exists for these to join.
    for item, title in unnumbered:
        if members := by_stem.get(stem := without_punctuation(normalise(title))):
            # 三體 comes before 三體 II, but 飄 is both 飄（上） and 飄（下）.
            numbered = any(volume.first for volume in members.values())
            whole = not numbered and any(volume.part for volume in members.values())
            members[item] = Volume(stem, 0, EVERY) if whole else Volume(stem, 1, 1, certain=False)
    sequences = [one for members in by_stem.values() for one in _by_author(products, members)]
    yield from sequences
    taken = {item for members in sequences for item, one in members.items() if one.last < EVERY}
    yield from _by_publication(products, by_stem, taken)


def _by_author(products: ProductLayer, members: Members) -> Iterator[Members]:
    """Split items whose titles differ only in a volume number into one series for each author.

    If the numbers might not be volume numbers, the items form a series only if they share an author
    or a series name.
    """
    if not 1 < len(members) <= MAX_SERIES_LENGTH:
        return
    groups: list[tuple[set[str], Members]] = []
    credits = {item: _credits(products, item) for item in members}
    for item in sorted(members, key=lambda item: not credits[item]):
        joined = (group for group in groups if group[0] & credits[item] or not credits[item])
        if (group := max(joined, key=lambda group: len(group[1]), default=None)) is None:
            groups.append(group := (set(), {}))
        group[0].update(credits[item])
        group[1][item] = members[item]
    for names, own in groups:
        places = {(volume.first, volume.last, volume.part) for volume in own.values()}
        if len(places) > 1 and (names or any(volume.certain for volume in own.values())):
            yield own


def _credits(products: ProductLayer, item: int) -> set[str]:
    """Return the endings of an item's authors' names, or its series if it has no author.

    Only endings are used, because editions spell the start of a name in different ways.
    """
    for name in "author", "series":
        if (column := products.attributes.get(name)) and len(values := column.values.row(item)[0]):
            keys = {column.keys[value] for value in values}
            return set(map(name_ending, keys)) if name == "author" else keys
    return set()


def _by_publication(
    products: ProductLayer, by_stem: Mapping[str, Members], taken: set[int]
) -> Iterator[Members]:
    """Yield each series in the `series` column, with its volumes numbered by publication date.

    A series is skipped if it has no reading order, or if one of its items is in `taken`, the items
    already numbered by title. `by_stem` groups items by their title without its number, and is used
    to find boxed sets.
    """
    series, published = products.attributes.get("series"), products.items.published
    if series is None:
        return
    for value in np.flatnonzero(series.values.T.degrees > 1).tolist():
        stem, items = series.keys[value], series.values.T.row(value)[0].tolist()
        boxes = by_stem.get(stem.removesuffix("系列"), {})
        boxes = {item: volume for item, volume in boxes.items() if volume.first < volume.last}
        items = [item for item in items if item not in boxes]
        if taken.intersection(items) or not _is_sequence(products, stem, items):
            continue
        first_editions: dict[int, int] = {}
        for item in sorted(items, key=published.item):
            if published[item] != NO_TIME:
                first_editions.setdefault(products.work_index.item(item), item)
        if _publishers_alternate(products, [*first_editions.values()]):
            continue
        first = {work: published.item(item) for work, item in first_editions.items()}
        # Works that came out on one day are in no known order, and leave a gap.
        works_of_day = Counter(first.values())
        number = {day: place for place, day in enumerate(works_of_day, 1) if works_of_day[day] == 1}
        numbers = {item: number.get(first.get(products.work_index.item(item), 0)) for item in items}
        yield boxes | {item: Volume(stem, n, n) for item, n in numbers.items() if n}


def _publishers_alternate(products: ProductLayer, items: Sequence[int]) -> bool:
    """Return whether a series goes back to an earlier publisher, given its `items` by date.

    Two publishers then issued the series side by side, such as in Taiwan and on the mainland. Their
    dates together give no reading order.
    """
    if (publishers := products.attributes.get("publisher")) is None:
        return False
    names = (tuple(publishers.values.row(item)[0].tolist()) for item in items)
    turns = [name for name, _ in groupby(filter(None, names))]
    return len(turns) > len(set(turns))


def _is_sequence(products: ProductLayer, name: str, items: Sequence[int]) -> bool:
    """Return whether the series `name` is meant to be read in order.

    It is if one author wrote most of it, unless its name suggests collected works or a publisher's
    collection.
    """
    authors = products.attributes.get("author")
    if not authors or _COLLECTION.search(name) or not 1 < len(items) <= MAX_SERIES_LENGTH:
        return False
    credits = Counter(authors.keys[value] for value in authors.values.take(items).indices)
    if not credits:
        return False
    author, count = credits.most_common(1)[0]
    return count >= MIN_AUTHOR_SHARE * len(items) and author not in name
