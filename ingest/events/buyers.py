"""Find the column of customer ids in an events table, and recognise the ids of guests."""

import polars as pl

from ...core.messages import some
from ..cells.categorical import Categorical, unless
from ..cells.identifiers import read_ids
from ..schema.word_lists import key, keys, words
from ..settings import IngestSettings
from ..table.messages import masked
from ..table.reader import MappedTable

_MAX_CLASSES = 5
_ORDERS_IN_A_CLASS = 100


def read_buyers(table: MappedTable, baskets: pl.Series) -> Categorical:
    """Read each row's customer id, from the first column that identifies individual people.

    `baskets` holds each row's order or session.
    """
    candidates, problem = table.ids("customer_id"), None
    for header, ids in candidates.items():
        ids = without_guests(ids, table)
        people = ids.map(lambda values: unless(values, named_guests(values, table.reader.settings)))
        if not len(people.values):
            continue
        if _is_identity(people, baskets):
            table.file_report.columns["customer_id"] = [header]
            if ids.values.head(1000).str.contains("@", literal=True).any():
                table.note(
                    f"the customer ids under {header} are e-mail addresses, and a model stores "
                    "its ids. Guard it as you guard this file, or add --map customer_id=."
                )
            return ids
        values = some(map(masked, people.values.sort()))
        problem = f"{header} holds only {values}, so it does not tell customers apart"
        table.note(f"{problem}. It was not read; without customers, each order is a basket.")
    if problem and not baskets.count():
        raise table.refusal(
            f"{problem}, and there are no orders to use instead. "
            "Name a column with --map customer_id=HEADER or --map order_id=HEADER."
        )
    if problem:
        del table.file_report.columns["customer_id"]
    return Categorical.blank(len(table.rows))


def without_guests(ids: Categorical, table: MappedTable) -> Categorical:
    """Blank the ids that mean "no customer": words like `guest`, and the platform's guest ids."""
    usual = "|".join(map(pl.escape_regex, words("customers.guests")))
    guest = "|".join([f"(?i:{usual})", *map(pl.escape_regex, table.layout.guest_ids)])
    return ids.map(lambda values: unless(values, values.str.contains(f"^(?:{guest})$")))


def named_guests(ids: pl.Series, settings: IngestSettings) -> pl.Series:
    """Return whether each id is a shared account that the user named with `--guest-id`."""
    return ids.is_in(read_ids(pl.Series(settings.guest_ids, dtype=pl.String)).implode())


def _is_identity(ids: Categorical, baskets: pl.Series) -> bool:
    """Return whether a column identifies people, and not classes such as "new" and "returning"."""
    if len(ids.values) > _MAX_CLASSES or ids.values.str.contains("[0-9@]").any():
        return True
    named = ids.codes.is_not_null()
    orders = baskets.filter(named).n_unique() if baskets.count() else named.sum()
    classes = keys("customers.classes").issuperset(map(key, ids.values))
    return not classes and orders < _ORDERS_IN_A_CLASS * len(ids.values)
