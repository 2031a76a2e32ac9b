"""Attribute similarity: symmetric, from 0 to 1, and one for each column."""

from dataclasses import replace

from ...core.data.dataset import Table
from ...core.data.layers import Attribute
from ...core.data.normaliser import Normaliser
from ...core.data.texts import Texts
from .names import authors, category_levels, plain_values, proper_names
from .numeric import band_centres, banded
from .vocabulary import tabulate

NAMED = {
    "author": authors,
    "category": category_levels,
    "publisher": proper_names,
    "series": proper_names,
}
"""Columns that are always attributes and never numbers, and how each is split."""


def attribute_columns(table: Table) -> dict[str, Texts]:
    """The columns that rows are compared by, unless they are blank throughout."""
    names = sorted({*table.attributes, *NAMED} & set(table.columns))
    return {name: table.columns[name] for name in names if table.columns[name].filled.any()}


def attribute(name: str, cells: Texts, normaliser: Normaliser) -> Attribute:
    """One column, compared by nearness if it holds numbers and else by shared values."""
    centres = None if name in NAMED else band_centres(cells)
    return labelled(name, cells, normaliser) if centres is None else banded(cells, centres)


def labelled(name: str, cells: Texts, normaliser: Normaliser) -> Attribute:
    """similarity(j, k) = shared values / √(values of j · values of k)"""
    split = NAMED.get(name, plain_values)
    column = tabulate(cells, lambda cell: split(cell, normaliser))
    return replace(column, values=column.values.unit_rows())


def attributes_of(table: Table, normaliser: Normaliser) -> dict[str, Attribute]:
    columns = attribute_columns(table)
    return {name: attribute(name, cells, normaliser) for name, cells in columns.items()}
