"""Translate WooCommerce's customer counters into the ids that customers sign in with."""

from dataclasses import replace

import polars as pl

from ...core.errors import InputError
from ...core.messages import counted
from ..cells.categorical import Categorical, unless
from ..cells.identifiers import read_ids
from ..records import Records
from ..schema.mapping import find_headers
from ..table.reader import MappedTable, Reader
from .lines import NEW

_LOOKUP_HEADERS = ("customer_id", "user_id")


def read_user_ids(table: MappedTable) -> pl.DataFrame:
    """Read WooCommerce's table `wc_customer_lookup` into the columns `counter` and `user_id`.

    `counter` is WooCommerce's own customer number. `user_id` is the same customer's WordPress user
    id, or null for a guest.
    """
    counter, user = (find_headers(table.cells.columns, [name])[0] for name in _LOOKUP_HEADERS)
    users = read_ids(table.cells[user])
    users = unless(users, users.str.contains("(?i)^(0|null|\\\\N)$"))
    pairs = pl.DataFrame({"counter": read_ids(table.cells[counter]), "user_id": users})
    return pairs.drop_nulls("counter")


def with_user_ids(records: Records, reader: Reader) -> Records:
    """Replace WooCommerce's own customer numbers on newly read orders with WordPress user ids.

    The shop's site knows a signed-in shopper by the user id. One customer's number is often the
    user id of another customer, so a row whose number cannot be translated is left with no
    customer.
    """
    user_ids = pl.concat([records.user_ids, *reader.user_ids]).unique("counter", keep="last")
    records = replace(records, user_ids=user_ids)
    lines, files = records.lines, reader.files_with_counters
    if not files:
        return records
    counters = lines["customer"].cells
    is_counter = lines.frame["file"].is_in(files) & counters.is_not_null()
    if not is_counter.any():
        return records
    name = reader.report.files[files[0]].name
    if records.may_hold_woo_counters and lines.frame.filter(~NEW)["customer"].count():
        raise InputError(
            f"{name}: this model may know WooCommerce's customers by their counter in "
            "wc_customer_lookup, which is not the id that they sign in with. Run `tuijian build` "
            "once, with that table beside the order lines."
        )
    if n_unknown := (is_counter & ~counters.is_in(user_ids["counter"].implode())).sum():
        reader.report.notes.append(
            f"{name}: its customer_id is a counter of wc_customer_lookup, and not the id that a "
            f"customer signs in with. For {counted(int(n_unknown), 'line')} that id is unknown, so "
            "each such order is a guest's basket. Give --events that table too, beside these lines."
        )
    users = counters.replace_strict(*user_ids, default=None, return_dtype=pl.String)
    customers = Categorical.of(users.zip_with(is_counter, counters))
    return replace(records, lines=lines.with_named(customer=customers))
