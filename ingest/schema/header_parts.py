"""Header segmentation: `book_name`, `讀者ID` and `TRANSACTION_DT` as the parts of parts.toml."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from .word_lists import header_keys, key, load, words

_LONGEST = 40
Reading = frozenset[str]
"""The kinds of part that a header is made of."""


def find_by_parts(headers: Sequence[str], table: str, column: str) -> list[str]:
    """The headers whose parts name this column, likeliest first.

    >>> find_by_parts(["order_item_id", "图书ID", "book_name"], "events", "item_id")
    ['图书ID']
    """
    rules = _rules(table).get(column, [])
    found = (h for rule in rules for h in sorted(headers) if rule in _readings(header_keys(h)[1]))
    return list(dict.fromkeys(found))


def is_made_of_parts(header: str, table: str) -> bool:
    readings = _readings(header_keys(header)[1])
    return any(not readings.isdisjoint(rules) for rules in _rules(table).values())


def mentions(header: str, path: str) -> bool:
    """Whether a header has a word of this list of words.toml. A long Latin word may start one.

    >>> [mentions(header, "headers.not_of_events") for header in ("BirthDate", "入会日", "paid_on")]
    [True, True, False]
    """
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower()
    tokens = [re.sub("(?<=.)(date|time|type)$", "", t) for t in re.findall("[a-z]+", spaced)]
    tokens += re.findall("[a-z]+", spaced)
    return any(
        any(token == word or (len(word) > 4 and token.startswith(word)) for token in tokens)
        if word.isascii()
        else word in header
        for word in words(path)
    )


@cache
def _rules(table: str) -> dict[str, list[Reading]]:
    rules = load("parts")[table].items()
    return {column: [frozenset(rule.split()) for rule in listed] for column, listed in rules}


@cache
def _kinds_of_part() -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = {}
    for kind, parts in load("parts")["parts"].items():
        for part in parts:
            kinds.setdefault(key(part), []).append(kind)
    return kinds


@lru_cache(1 << 12)
def _readings(text: str) -> frozenset[Reading]:
    """Every way to cut the text into known parts."""
    if not text or len(text) > _LONGEST:
        return frozenset([] if text else [frozenset()])
    return frozenset(
        rest | {kind} - {"filler"}
        for end in range(1, len(text) + 1)
        for kind in _kinds_of_part().get(text[:end], ())
        for rest in _readings(text[end:])
    )
