"""Detect personal data, such as names and addresses, so that it stays out of the model."""

import re

import polars as pl

from ...core.data.ids import EMAIL
from ..schema.word_lists import header_keys, keys, pattern, words
from .numbers import read_numbers

_PHONE = r"^\W*(?:[0-9*][ ().-]{0,2}){8,15}(?:#[0-9]+)?$"
_STREET = (
    r"[路街道巷弄村].{0,12}[0-9０-９一二三四五六七八九十]+ ?[號号樓楼室]"
    r"|(?i:[0-9].*\b(?:street|st|road|rd|avenue|ave|lane|ln|drive|blvd|way)\b)"
)


def holds_contacts(cells: pl.Series) -> bool:
    """Return whether more than a tenth of the filled cells are e-mail or street addresses."""
    return cells.str.contains(f"{EMAIL}|{_STREET}").sum() * 10 > cells.count()


def is_personal(header: str, cells: pl.Series) -> bool:
    """Return whether a column of the customers table could identify a person.

    Such a column holds contact details, has a header such as `name`, holds mostly Chinese names, or
    holds mostly unique text. A known attribute, such as age, is personal only if it holds contact
    details.
    """
    cells = cells.drop_nulls()
    if holds_contacts(cells) or cells.str.contains(_PHONE).sum() * 10 > len(cells):
        return True
    if not keys("customers.traits").isdisjoint(header_keys(header)):
        return False
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|_", " ", header)
    if pl.Series([spaced]).str.contains(pattern("customers.personal")).item():
        return True
    values = cells.str.split("|").explode()
    name = rf"^[{''.join(words('customers.surnames'))}]\p{{Han}}{{2}}$"
    if values.str.contains(name).sum() * 2 > len(values):
        return True
    is_measure = not read_numbers(cells).is_nan().any()
    return not is_measure and values.is_unique().sum() * 2 > len(values)


def without_contacts(cells: pl.Series) -> pl.Series:
    """Replace with null each cell that holds an e-mail address, street address or phone number."""
    return cells.set(cells.str.contains(f"{EMAIL}|{_STREET}|{_PHONE}").fill_null(value=False), None)
