"""Series: which items are volumes of one sequence, their order, and which sets hold them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ...core.arrays import NO_TIME, Indices, require
from ...core.data.layers import ProductLayer
from ...core.sparse.links import Links
from ...core.storage.serialisation import stored
from ...core.text.script import name_ending, without_punctuation
from ...core.text.volumes import EVERY, Volume, volume_of

PARTS = 4
"""A place is PARTS · the volume's number + its part, so that 卷二（上） lies within 卷二."""
ONE_AUTHOR = 0.75
"""The share of a series that one author must have written, or it is a publisher's imprint."""
MOST_MEMBERS = 1000
_COLLECTION = re.compile(
    "[文全选合]集|作品|文库|[丛书]系|丛书|文丛|精选|经典|名著|collect|classics|library"
)
"""Names of series whose books stand alone."""

Members = dict[int, Volume]


class Span(NamedTuple):
    """The places in a sequence that an item covers."""

    sequence: int
    start: int
    end: int


@stored("spans", "following", "overlapping")
@dataclass(frozen=True, eq=False)
class Series:
    spans: Indices
    """A row for each item of a sequence: the item, and its `Span`."""
    following: Links
    """Item to every edition of the volume after it."""
    overlapping: Links
    """A set to its volumes, and a volume to its sets."""

    @staticmethod
    def of(products: ProductLayer) -> "Series":
        """By the numbers in the titles, or else by the order of publication within a series."""
        spans, following, overlapping = [], [], []
        for sequence, members in enumerate(_sequences(products)):
            items_at: dict[Span, list[int]] = defaultdict(list)
            for item, volume in members.items():
                items_at[_span(sequence, volume)].append(item)
            sets = [span for span in items_at if span.end - span.start >= PARTS]
            for span, items in items_at.items():
                spans += [(item, *span) for item in items]
                for other in _after(span, items_at):
                    following += product(items, items_at[other])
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

    def check(self) -> None:
        require(self.spans.shape[1:] == (4,), "the volumes have no places")


def _span(sequence: int, volume: Volume) -> Span:
    start = PARTS * volume.first + volume.part
    return Span(sequence, start, start if volume.part else PARTS * volume.last + PARTS - 1)


def _whole_volume(span: Span) -> Span:
    start = span.start - span.start % PARTS
    return Span(span.sequence, start, start + PARTS - 1)


def _after(span: Span, spans: Mapping[Span, object]) -> list[Span]:
    """The next part of the same volume, or else the next volume. Never a set, nor over a gap."""
    number, part = divmod(span.end, PARTS)
    if part == PARTS - 1:
        start = PARTS * (number + 1)
        choices = [(start, start + PARTS - 1), (start + 1, start + 1)]
    else:
        choices = [(place, place) for place in range(span.end + 1, PARTS * (number + 1))]
    return [after for places in choices if (after := Span(span.sequence, *places)) in spans][:1]


def _sequences(products: ProductLayer) -> Iterator[Members]:
    titles, normalise = products.items.column("title"), products.normaliser.normalise
    by_stem: dict[str, Members] = defaultdict(dict)
    unnumbered = []
    for item, title in enumerate(titles):
        if volume := volume_of(title, products.normaliser):
            by_stem[volume.stem][item] = volume
        elif title:
            unnumbered.append((item, title))
    for item, title in unnumbered if by_stem else ():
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
    """Titles with one stem, apart by their authors. Bare digits need an author or a series."""
    if not 1 < len(members) <= MOST_MEMBERS:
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
        places = {volume[1:4] for volume in own.values()}
        if len(places) > 1 and (names or any(volume.certain for volume in own.values())):
            yield own


def _credits(products: ProductLayer, item: int) -> set[str]:
    """Its authors, by the end of their names, which editions spell most alike. Or its series."""
    for name in "author", "series":
        if (column := products.attributes.get(name)) and len(values := column.values.row(item)[0]):
            keys = {column.keys[value] for value in values}
            return set(map(name_ending, keys)) if name == "author" else keys
    return set()


def _by_publication(
    products: ProductLayer, by_stem: Mapping[str, Members], taken: set[int]
) -> Iterator[Members]:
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
        first: dict[int, int] = {}
        for item in sorted(items, key=published.item):
            if published[item] != NO_TIME:
                first.setdefault(products.work_index.item(item), published.item(item))
        # Works that came out on one day are in no known order, and leave a gap.
        works_of_day = Counter(first.values())
        number = {day: place for place, day in enumerate(works_of_day, 1) if works_of_day[day] == 1}
        numbers = {item: number.get(first.get(products.work_index.item(item), 0)) for item in items}
        yield boxes | {item: Volume(stem, n, n) for item, n in numbers.items() if n}


def _is_sequence(products: ProductLayer, name: str, items: Sequence[int]) -> bool:
    """Not an imprint of many authors, nor one author's collected works."""
    authors = products.attributes.get("author")
    if not authors or _COLLECTION.search(name) or not 1 < len(items) <= MOST_MEMBERS:
        return False
    credits = Counter(authors.keys[value] for value in authors.values.take(items).indices)
    author, count = next(iter(credits.most_common(1)), ("", 0))
    return count >= ONE_AUTHOR * len(items) and author not in name
