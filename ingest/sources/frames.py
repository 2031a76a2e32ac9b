"""Convert Polars and pandas data frames to columns of text. Parquet files are read this way too."""

from typing import Any

import polars as pl

from ...core.errors import InputError
from . import limits
from .files import PandasFrame
from .grid import Grid, Header, scientific


def read_frame(frame: object, name: str) -> Grid:
    """Convert a Polars or pandas data frame to a header and columns of text.

    Each value is written as it would be in a CSV file, so that frames and files share one parser.
    """
    if isinstance(frame, pl.LazyFrame):
        header = frame.collect_schema().names()
    elif isinstance(frame, pl.DataFrame):
        header = frame.columns
    elif isinstance(frame, PandasFrame):
        # A named index, such as item_id, counts as a column.
        named = [level for level in frame.index.names if level and level not in frame.columns]
        table = frame.reset_index(named) if named else frame
        header = list(map(str, table.columns))
        frame = pl.DataFrame({str(n): _from_pandas(table.iloc[:, n]) for n in range(len(header))})
    else:
        raise InputError(f"{name} is a {type(frame).__name__}. Give a path or a data frame.")
    limits.check_columns(name, len(header))
    kinds = frame.lazy().collect_schema().dtypes()
    body = frame.lazy().select(
        _as_text(pl.nth(n), kind).alias(str(n)) for n, kind in enumerate(kinds)
    )
    return Grid(Header(header), body)


def _from_pandas(column: Any) -> pl.Series:
    """Convert a pandas column to a Polars series.

    `pl.from_pandas` is not used, because it needs pyarrow and rejects a column of mixed types.
    """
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
    """Return an expression that converts a column of dtype `kind` to text.

    Lists are joined with `|`, and other nested values become null. A whole float loses its `.0`. A
    float too large to be exact gets scientific notation, so that it is reported as a rounded id.
    """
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
