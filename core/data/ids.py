"""Normalise the shop's string ids, and convert them to the int32 positions used internally."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Self
from unicodedata import category, normalize

import numpy as np

from ..arrays import Indices
from .texts import Texts

EMAIL = r"[A-Za-z0-9._%+'-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"
PLAIN_ID = r"^[#A-Za-z0-9_-]*[1-9][A-Za-z0-9_-]*$"
"""A pattern for ordinary ids, which `normalised_id` returns unchanged."""
SCIENTIFIC = r"^[0-9](?:(?:[.,][0-9]+)?[eE]\+|[.,][0-9]+[eE])[0-9]{1,2}$"
"""A pattern for a number that a spreadsheet wrote in scientific notation, such as 9.78E+12."""
MOST_HASHED = 50_000
"""With more ids than this, a few ids are found by binary search, because building a dictionary
would take too long."""

_PLAIN_ID, _EMAIL, _SCIENTIFIC = map(re.compile, (PLAIN_ID, EMAIL, SCIENTIFIC))
_NUMBER = re.compile(r"['`]?(-?[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(\.0+)?")
_APOSTROPHE = re.compile("^['`](?=[0-9])")
_LATIN = re.compile("[ -~！-～]+")
_SPACES = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def as_id(value: object) -> str:
    """Convert an id to text. A whole number is written without a decimal point.

    >>> as_id(42), as_id(42.0), as_id(" 007 ")
    ('42', '42', '007')
    """
    if not isinstance(value, str) and isinstance(value, Real) and value % 1 == 0:
        return str(int(value))  # pyright: ignore[reportArgumentType]
    return str(value).strip()


def normalised_id(value: object, decimals: bool = False) -> str:
    """Normalise an id by undoing what spreadsheets, data frames and input methods do to it.

    Leading zeros are kept, and an e-mail address is lower-cased. A trailing `.0` is removed unless
    `decimals` is set. Set it for a column with ids such as 1.1 and 1.10.

    >>> [normalised_id(id_) for id_ in ('="007"', "17850.0", " Ａ１ ", "'1,200", "Lin@Example.org")]
    ['007', '17850', 'A1', '1200', 'lin@example.org']
    """
    text = as_id(value)
    if _PLAIN_ID.match(text):
        return text
    if not (text.isascii() and text.isprintable()):
        visible = [at for at, character in enumerate(text) if category(character)[0] not in "CZ"]
        text = text[visible[0] : visible[-1] + 1] if visible else ""
        text = normalize("NFKC", text) if _LATIN.fullmatch(_SPACES.sub(" ", text)) else text
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    if number := _NUMBER.fullmatch(text):
        digits, zero_decimals = number[1].replace(",", ""), number[2] or ""
        return digits + zero_decimals if decimals else digits
    if _EMAIL.fullmatch(text):
        return text.lower()
    text = _APOSTROPHE.sub("", _SPACES.sub(" ", text))
    return _in_full(text) if _SCIENTIFIC.match(text) else text


def _in_full(scientific: str) -> str:
    """Write out an id that a spreadsheet put in scientific notation: 1.234E+3 becomes 1234.

    An id that has lost digits, such as 9.78E+12, is returned unchanged.
    """
    number = Decimal(scientific.replace(",", "."))
    exponent = number.adjusted()
    complete = len(number.as_tuple().digits) > exponent and exponent < 15
    return str(int(number)) if complete and number == int(number) else scientific


class Ids(Texts):
    """A list of distinct ids, sorted by code point.

    >>> ids = Ids.sorted(["7", "007", "7"])
    >>> list(ids), ids.index(7), ids.index("8")
    (['007', '7'], 1, -1)
    """

    @classmethod
    def sorted(cls, ids: Iterable[str]) -> Self:
        return cls.of(sorted(set(ids)))

    def index(self, id_: object) -> int:
        """Return the position of an id, trying it as given and then normalised, or -1."""
        position = self.position(as_id(id_))
        return position if position >= 0 else self.position(normalised_id(id_))

    def position(self, key: str) -> int:
        """Return the position of the id that equals `key` exactly, or -1."""
        if len(self.offsets) <= MOST_HASHED:
            return self._positions.get(key, -1)
        position = bisect_left(self, key)
        return position if position < len(self) and self[position] == key else -1

    def indices(self, ids: Iterable[object]) -> Indices:
        """Return the position of each id, trying it as given and then normalised, or -1."""
        if isinstance(ids, list) and len(self.offsets) > max(MOST_HASHED, 100 * len(ids)):
            return np.fromiter(map(self.index, ids), np.int32)
        known = self._positions

        def index(id_: object) -> int:
            text = id_ if type(id_) is str and id_ in known else as_id(id_)
            return known[text] if text in known else known.get(normalised_id(text), -1)

        return np.fromiter(map(index, ids), np.int32)

    def positions(self, keys: Iterable[str]) -> Indices:
        """Return the position of the id that equals each key exactly, or -1."""
        known = self._positions
        return np.fromiter((known.get(key, -1) for key in keys), np.int32)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {id_: position for position, id_ in enumerate(self)}
