"""Polars and pandas frames, which is also how Parquet and JSON Lines arrive."""

from typing import Any

import polars as pl

from ...core.errors import InputError
from . import limits
from .grid import Grid, Header, scientific


def read_frame(frame: Any, name: str) -> Grid:
    """A Polars or pandas frame, with each value spelt as a file would spell it."""
    if isinstance(frame, pl.LazyFrame):
        header = frame.collect_schema().names()
    elif isinstance(frame, pl.DataFrame):
        header = frame.columns
    elif hasattr(frame, "reset_index"):
        named = [level for level in frame.index.names if level and level not in frame.columns]
        frame = frame.reset_index(named) if named else frame
        header = list(map(str, frame.columns))
        frame = pl.DataFrame({str(n): _from_pandas(frame.iloc[:, n]) for n in range(len(header))})
    else:
        raise InputError(f"{name} is a {type(frame).__name__}. Give a path or a data frame.")
    limits.check_columns(name, len(header))
    kinds = frame.lazy().collect_schema().dtypes()
    body = frame.lazy().select(
        _as_text(pl.nth(n), kind).alias(str(n)) for n, kind in enumerate(kinds)
    )
    return Grid(Header(header), body)


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs pyarrow, and refuses a column of mixed types."""
    values = column.to_numpy()
    if column.dtype == values.dtype and values.dtype.kind in "biuf":
        return pl.Series(values)
    if values.dtype.kind == "M":
        return pl.Series(values.astype("datetime64[ms]"))

    def spell(value: Any) -> str:
        several = isinstance(value, list | tuple | type(values))
        return "|".join(map(str, value)) if several else str(value)

    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return pl.Series([None if blank else spell(value) for value, blank in cells], dtype=pl.String)


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if isinstance(kind, pl.List | pl.Array) and not kind.inner.is_nested():
        return column.cast(pl.List(pl.String)).list.join("|")
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        return column.is_null().replace_strict({}, default=None, return_dtype=pl.String)
    if kind == pl.Duration:
        return column.dt.total_seconds().cast(pl.String)
    if kind == pl.Datetime and not getattr(kind, "time_zone", None):
        return column.dt.to_string("%Y-%m-%d %H:%M:%S")
    if not kind.is_float():
        return column.cast(pl.String)
    digits = column.cast(pl.Int128, strict=False).cast(pl.String)
    return (
        pl.when(column.abs() > 2 ** (24 if kind == pl.Float32 else 53))
        .then(scientific(digits))
        .when(column == column.floor())
        .then(digits)
        .otherwise(column.fill_nan(None).cast(pl.String))
    )
