"""The shop's own ids outside, int32 positions inside."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np

from ..arrays import Indices
from .texts import Texts

EMAIL = r"[A-Za-z0-9._%+'-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"


def as_id(value: object) -> str:
    """Spell an id as a file would. An e-mail address is one id in any case.

    >>> as_id(42), as_id(42.0), as_id(" 007 ")
    ('42', '42', '007')
    """
    if isinstance(value, Real) and value % 1 == 0:
        return str(int(value))  # pyright: ignore[reportArgumentType]
    text = str(value).strip()
    return text.lower() if "@" in text and re.fullmatch(EMAIL, text) else text


class Ids(Texts):
    """Distinct ids in code-point order, so a lower position means an earlier id.

    >>> ids = Ids.sorted(["7", "007", "7"])
    >>> list(ids), ids.index(7), ids.index("8")
    (['007', '7'], 1, -1)
    """

    @classmethod
    def sorted(cls, ids: Iterable[str]) -> Self:
        return cls.of(sorted(set(ids)))

    def index(self, id_: object) -> int:
        """The position of an id, or -1."""
        key = as_id(id_)
        position = bisect_left(self, key)
        return position if position < len(self) and self[position] == key else -1

    def indices(self, ids: Iterable[object]) -> Indices:
        """The position of each id, or -1."""
        positions = self._positions
        keys = (id_ if type(id_) is str and id_ in positions else as_id(id_) for id_ in ids)
        return np.fromiter((positions.get(key, -1) for key in keys), np.int32)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {id_: position for position, id_ in enumerate(self)}
