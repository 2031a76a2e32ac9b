"""Event lines: the form that events have between being parsed and becoming a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import polars as pl

from ...core.arrays import DAY
from ...core.data.events import Kind
from ..cells.categorical import Categorical
from ..cells.identifiers import isbn_keys

NAMED = ("item", "variant", "customer", "session", "order", "title")
"""The text columns of `Lines`. The frame holds integer codes for their values."""
LINE = pl.Schema(
    {
        # The row's place among the files being read. A stored row has file -1 and row 0.
        "file": pl.Int32,
        "row": pl.UInt32,
        # The file's number among all files that the model has read, from 1, or a `LineOrigin`.
        "statement": pl.Int32,
        # The latest event time in that file.
        "reach": pl.Int64,
        # When a live event arrived, or a file's recent line was read, in UTC.
        "received": pl.UInt32,
        **dict.fromkeys(NAMED, pl.UInt32),
        "time": pl.Int64,
        "kind": pl.Int8,
        **dict.fromkeys(("quantity", "rating", "seconds", "weight"), pl.Float32),
        "price": pl.Float64,
        "cancelled": pl.Boolean,
        # Whether the row stated its quantity.
        "has_quantity": pl.Boolean,
        # Whether `price` came from a line's total that had no quantity to divide by.
        "price_is_total": pl.Boolean,
    }
)
LINE_DEFAULTS = {
    "received": pl.lit(None, pl.UInt32),
    "has_quantity": pl.lit(value=True),
    "price_is_total": pl.lit(value=False),
}
"""The values of the columns that the lines of formats 1 and 2 lack."""
RECENT = 4 * DAY
"""The time at which a line was read is stored only if the line was then at most this old, in
seconds. No later live event can be on the same day as an older line, so that time is not needed.
Leaving the time out means that old files always give the same model."""
LOAN = 100
"""The kind code of a loan, in addition to the codes of `Kind`. In a dataset, a loan is a purchase
that a return does not undo."""
RETURN = pl.col("quantity") < 0
NEW = pl.col("file") >= 0
"""An expression for whether a line comes from the files that are being read now."""
SALE = pl.col("kind").is_in([Kind.PURCHASE.value, LOAN]) & (pl.col("quantity") > 0)


class LineOrigin(IntEnum):
    """Where an event row came from, if it did not come from a file.

    These values go in the column `statement`, which otherwise holds the file's number, from 1.
    """

    MIGRATED = 0
    """The line was rebuilt from a model of format 1. This number is saved in models."""
    STAMPED = -1
    """The line is a live event that arrived within seven days, so its time is trusted."""
    BACKDATED = -2
    """The line is a live event that arrived more than seven days after its stated time."""


ORDERED = pl.col("order").is_not_null()
"""An expression for whether a line has an order id."""
LIVE = pl.col("statement") < LineOrigin.MIGRATED.value
"""An expression for whether a line is a live event."""


def is_among(key: pl.Expr, chosen: pl.Expr) -> pl.Expr:
    """Select the lines that have the same `key` as some `chosen` line. Null keys never match."""
    return key.is_in(key.filter(chosen).drop_nulls().implode()).fill_null(value=False)


@dataclass(frozen=True)
class Lines:
    """A table of events whose text columns, such as ids and titles, are stored as integer codes."""

    frame: pl.DataFrame
    """The rows, with the schema `LINE`. `item` is the product, and `variant` is the most specific
    id that the row gave."""
    names: Mapping[str, pl.Series]
    """For each text column, the distinct values that its codes refer to."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if not parts:
            return cls(LINE.to_frame(), dict.fromkeys(NAMED, Categorical.blank(0).values))
        columns = {name: Categorical.joined([part[name] for part in parts]) for name in NAMED}
        return cls(pl.concat([part.frame for part in parts]), {}).with_named(**columns)

    def __getitem__(self, name: str) -> Categorical:
        return Categorical(self.names[name], self.frame[name])

    def with_named(self, **columns: Categorical) -> Self:
        """Return a copy of these events with the given text columns, such as `item`, replaced."""
        frame = self.frame.with_columns(**{name: coded.codes for name, coded in columns.items()})
        names = {name: coded.values for name, coded in columns.items()}
        return type(self)(frame, {**self.names, **names})

    def compacted(self) -> Self:
        """Return a copy with each text column's values sorted, and the unused values dropped."""
        return self.with_named(**{name: self[name].sorted() for name in NAMED})

    def bare_variants(self) -> pl.Series:
        """Return whether each event names only a product, and no variant such as a size."""
        ids = self["variant"].values.to_frame("id").with_row_index("code")
        keys = isbn_keys(self["item"].values).to_frame("id")
        own = keys.join(ids, "id", "left", maintain_order="left")["code"]
        return self["item"].spread(own).eq_missing(self.frame["variant"])

    def with_frame(self, frame: pl.DataFrame) -> Self:
        return type(self)(frame, self.names)


@dataclass(frozen=True)
class LineScan:
    """Stored `Lines` that are not read yet, so that a reader can select a few lines cheaply."""

    frame: pl.LazyFrame
    names: Mapping[str, pl.Series]

    def codes(self, name: str, values: Sequence[str] | pl.Series) -> pl.Series:
        """Return the codes that a text column has for these values. Unknown values are left out."""
        return self.names[name].is_in(pl.Series(values, dtype=pl.String).implode()).arg_true()

    def filter(self, *conditions: pl.Expr) -> Self:
        return type(self)(self.frame.filter(conditions), self.names)

    def collect(self) -> Lines:
        """Read the selected lines, and keep only the text values that those lines use."""
        return Lines(self.frame.collect(), self.names).compacted()
