"""One condition on ids, written both for the journal's SQL and for the archive's frames."""

import json
from collections.abc import Iterable
from typing import Any, Self

import polars as pl


class Among:
    """Selects the rows in which any of the named columns has one of that column's values.

    >>> Among(customer=["o'neil"], session=[]).sql
    '(customer IN (SELECT value FROM json_each(\\'["o\\'\\'neil"]\\')))'
    """

    def __init__(self, **values: Iterable[Any]) -> None:
        listed = {column: list(own) for column, own in values.items()}
        self.values = {column: own for column, own in listed.items() if own}

    @classmethod
    def of(cls, rows: pl.DataFrame, *columns: str) -> Self:
        """Build a filter for rows that share a value with `rows` in any of these columns."""
        return cls(**{name: rows[name].drop_nulls().unique().to_list() for name in columns})

    @property
    def sql(self) -> str:
        conditions = []
        for column, values in self.values.items():
            quoted = json.dumps(values).replace("'", "''")
            conditions.append(f"{column} IN (SELECT value FROM json_each('{quoted}'))")
        return f"({' OR '.join(conditions) or 0})"

    @property
    def expression(self) -> pl.Expr:
        found = pl.lit(value=False)
        for column, values in self.values.items():
            found |= pl.col(column).is_in(values).fill_null(value=False)
        return found
