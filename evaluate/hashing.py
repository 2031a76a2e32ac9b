"""Seeded hashes of ids: random draws that do not depend on the order of the rows."""

from collections.abc import Iterable

import numpy as np
import xxhash
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def seeded_hashes(ids: Iterable[str], seed: int, purpose: str) -> Hashes:
    """A random number for each id. Draws for different purposes are independent."""
    keys = (f"{seed}\0{purpose}\0{id_}".encode() for id_ in ids)
    return np.fromiter(map(xxhash.xxh3_64_intdigest, keys), np.uint64)


def combined_hashes(one: Hashes, other: Hashes) -> Hashes:
    """A random number for each pair of lots."""
    return (one ^ other) * (one | np.uint64(1))
