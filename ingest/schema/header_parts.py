"""Recognise an unlisted header by splitting it into the known words of parts.toml.

For example, `讀者ID` splits into a word for customer and a word for id.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from .word_lists import header_keys, key, load, words

_LONGEST_HEADER = 40
PartKinds = frozenset[str]
"""The kinds of word that make up a header, such as `{"customer", "id"}`."""


def find_by_parts(headers: Sequence[str], table: str, column: str) -> list[str]:
    """Return the headers whose component words describe `column`, best match first.

    >>> find_by_parts(["order_item_id", "图书ID", "book_name"], "events", "item_id")
    ['图书ID']
    """
    found = []
    for rule in _rules(table).get(column, []):
        for header in sorted(headers):
            _, bare = header_keys(header)
            if rule in _segmentations(bare):
                found.append(header)
    return list(dict.fromkeys(found))


def is_made_of_parts(header: str, table: str) -> bool:
    """Return whether a header splits into known words that describe some column of `table`."""
    _, bare = header_keys(header)
    segmentations = _segmentations(bare)
    return any(not segmentations.isdisjoint(rules) for rules in _rules(table).values())


def mentions(header: str, path: str) -> bool:
    """Return whether a header contains a word from the list at `path` in words.toml.

    An English word must match a whole word of the header. With five or more letters, it may also
    match the start of a word.

    >>> [mentions(header, "headers.not_of_events") for header in ("BirthDate", "入会日", "paid_on")]
    [True, True, False]
    """
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower()
    tokens = re.findall("[a-z]+", spaced)
    tokens += [re.sub("(?<=.)(date|time|type)$", "", token) for token in tokens]

    def is_mentioned(word: str) -> bool:
        if not word.isascii():
            return word in header
        if " " in word:
            return f" {word} " in f" {' '.join(tokens)} "
        if len(word) > 4:
            return any(token.startswith(word) for token in tokens)
        return word in tokens

    return any(map(is_mentioned, words(path)))


@cache
def _rules(table: str) -> dict[str, list[PartKinds]]:
    """Return, for each standard column of `table`, the kinds of words that its header may combine.

    For example, a word for "customer" with a word for "id" names the column `customer_id`.
    """
    rules = load("parts")[table].items()
    return {column: [frozenset(rule.split()) for rule in listed] for column, listed in rules}


@cache
def _kinds_of_part() -> dict[str, list[str]]:
    """Map each word that may occur in a column header to its meanings, such as `customer`.

    The words come from parts.toml, and are normalised.
    """
    kinds: dict[str, list[str]] = {}
    for kind, parts in load("parts")["parts"].items():
        for part in parts:
            kinds.setdefault(key(part), []).append(kind)
    return kinds


@lru_cache(1 << 12)
def _segmentations(text: str) -> frozenset[PartKinds]:
    """Split a header into known words in every possible way, and return each split's meanings.

    For example, `customerid` gives the set of meanings `customer` and `id`.
    """
    if not text:
        return frozenset([frozenset()])
    if len(text) > _LONGEST_HEADER:
        return frozenset()
    found = set()
    for end in range(1, len(text) + 1):
        for kind in _kinds_of_part().get(text[:end], ()):
            for rest in _segmentations(text[end:]):
                found.add(rest if kind == "filler" else rest | {kind})
    return frozenset(found)
