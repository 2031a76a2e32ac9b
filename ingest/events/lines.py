"""Event lines on their way to a dataset: a frame of numbers, and the text that some stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from ...core.data.events import Kind
from ..cells.categorical import Categorical

NAMED = ("item", "customer", "session", "order", "title")
LINE = pl.Schema(
    {
        "file": pl.Int32,
        "row": pl.UInt32,
        **dict.fromkeys(NAMED, pl.UInt32),
        "time": pl.Int64,
        "kind": pl.Int8,
        **dict.fromkeys(("quantity", "rating", "seconds", "weight", "price"), pl.Float32),
        "cancelled": pl.Boolean,
    }
)
SALE = (pl.col("kind") == Kind.PURCHASE) & (pl.col("quantity") > 0)


@dataclass(frozen=True)
class Lines:
    frame: pl.DataFrame
    """As `LINE`. A line that was stored, or that no row holds by itself, has row 0."""
    names: Mapping[str, pl.Series]
    """For each `NAMED` column, the values that it points to."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if not parts:
            return cls(LINE.to_frame(), dict.fromkeys(NAMED, Categorical.blank(0).values))
        columns = {name: Categorical.joined([part[name] for part in parts]) for name in NAMED}
        return cls(pl.concat([part.frame for part in parts]), {}).with_named(**columns)

    def __getitem__(self, name: str) -> Categorical:
        return Categorical(self.names[name], self.frame[name])

    def with_named(self, **columns: Categorical) -> Self:
        frame = self.frame.with_columns(**{name: coded.codes for name, coded in columns.items()})
        names = {name: coded.values for name, coded in columns.items()}
        return type(self)(frame, {**self.names, **names})

    def with_frame(self, frame: pl.DataFrame) -> Self:
        return type(self)(frame, self.names)
