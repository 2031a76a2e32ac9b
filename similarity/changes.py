"""How one catalogue differs from an earlier one."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Indices, Mask
from ..core.data.dataset import Catalogue
from ..core.data.texts import Texts
from ..core.runtime.jit import kernel

Cells = tuple[NDArray[np.uint8], NDArray[np.int64]]


class Changes:
    """A new item counts as having been blank, and so does a column that a catalogue lacks."""

    def __init__(self, old: Catalogue, new: Catalogue) -> None:
        same = old.ids == new.ids
        self.old_rows = np.arange(len(new), dtype=np.int32) if same else old.ids.positions(new.ids)
        """Where each item stood before, or -1."""
        self.removed = np.isin(np.arange(len(old)), self.old_rows, invert=True)
        """Which of the old items are gone."""
        self._old, self._new = old, new

    def rows(self, columns: Iterable[str]) -> Indices:
        """The items whose cell differs in any of these columns."""
        changed = np.zeros(len(self._new), bool)
        for name in {*columns} & {*self._old.columns, *self._new.columns}:
            before, after = _cells(self._old.column(name)), _cells(self._new.column(name))
            changed |= _differing(before, after, self.old_rows)
        return np.flatnonzero(changed).astype(np.int32)


def _cells(column: Texts) -> Cells:
    """Writable arrays, because read-only ones would have the kernel compiled once more."""
    return np.require(column.utf8, requirements="W"), np.require(column.offsets, requirements="W")


@kernel
def _differing(before: Cells, after: Cells, old_rows: Indices) -> Mask:
    changed = np.zeros(len(old_rows), np.bool_)
    for row, old in enumerate(old_rows):
        cell = after[0][after[1][row] : after[1][row + 1]]
        was = before[0][before[1][old] : before[1][old + 1]] if old >= 0 else cell[:0]
        changed[row] = len(cell) != len(was) or (cell != was).sum() > 0
    return changed
