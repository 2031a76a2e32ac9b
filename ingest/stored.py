"""Between the frames that reading works on and the plain arrays of `core`."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from ..core.arrays import NO_TIME, Indices, gather
from ..core.dataset import Catalogue, Dataset, Table
from ..core.events import Events
from ..core.ids import Ids
from ..core.texts import Texts
from .cells.distinct import factorize
from .items import ATTRIBUTES, NO_ITEMS
from .lines import LINE

Column = TypeVar("Column", bound=Texts)

_MEASURES = ("kind", "quantity", "rating", "seconds", "weight")


def to_texts(cells: pl.Series, kind: type[Column] = Texts) -> Column:
    cells = cells.fill_null("")
    offsets = np.zeros(len(cells) + 1, np.int64)
    np.cumsum(cells.str.len_bytes().to_numpy(), dtype=np.int64, out=offsets[1:])
    return kind(np.frombuffer(cells.str.join("").cast(pl.Binary).item(), np.uint8), offsets)


def to_cells(texts: Texts) -> pl.Series:
    return pl.Series(list(texts), dtype=pl.String).replace("", None)


def indexed(cells: pl.Series, others: pl.Series | None = None) -> tuple[pl.Series, Indices]:
    """The ids of both columns in order, and each cell's position among them, or -1."""
    values, codes = factorize(
        cells if others is None or not len(others) else pl.concat([cells.cast(pl.String), others])
    )
    numbers = codes.cast(pl.Int32).fill_null(-1).to_numpy()
    used = np.zeros(len(values) + 1, bool)
    used[numbers] = True
    order = values.arg_sort().to_numpy()
    order = order[used[order]]
    positions = np.full(len(values), -1, np.int32)
    positions[order] = np.arange(len(order))
    return values.gather(order), gather(positions, numbers[: len(cells)], -1)


def to_catalogue(items: pl.DataFrame, attributes: Sequence[str]) -> Catalogue:
    items = items.sort("item_id")
    names = sorted(n for n in items.columns if n not in NO_ITEMS and items[n].count())
    return Catalogue(
        ids=to_texts(items["item_id"], Ids),
        columns={name: to_texts(items[name]) for name in names},
        attributes=tuple(n for n in dict.fromkeys((*ATTRIBUTES, *attributes)) if n in names),
        listed=items["listed"].to_numpy(),
        available=items["available"].fill_null(True).to_numpy(),
        published=items["published"].fill_null(NO_TIME).to_numpy(),
    )


def to_customers(customers: pl.DataFrame, ids: pl.Series) -> Table:
    rows = ids.to_frame("customer_id").join(customers, "customer_id", "left", maintain_order="left")
    names = tuple(sorted(set(rows.columns) - {"customer_id", "listed"}))
    columns = {name: to_texts(rows[name]) for name in names}
    return Table(to_texts(ids, Ids), columns, names, rows["listed"].fill_null(False).to_numpy())


def to_events(lines: pl.DataFrame, item_index: Indices, customer_index: Indices) -> Events:
    session_ids, session_index = indexed(lines["session_id"])
    order_ids, order_index = indexed(lines["order_id"])
    return Events.of(
        item_index,
        to_texts(session_ids, Ids),
        to_texts(order_ids, Ids),
        customer_index=customer_index,
        session_index=session_index,
        order_index=order_index,
        time=lines["time"].fill_null(NO_TIME).to_numpy(),
        **{name: lines[name].to_numpy() for name in _MEASURES},
    )


def table_frame(table: Table, id_name: str) -> pl.DataFrame:
    columns = {name: to_cells(texts) for name, texts in table.columns.items()}
    return pl.DataFrame({id_name: to_cells(table.ids), **columns, "listed": table.listed})


def catalogue_frame(items: Catalogue) -> pl.DataFrame:
    return table_frame(items, "item_id").with_columns(
        available=pl.Series(items.available),
        published=pl.Series(items.published).replace(NO_TIME, None),
    )


def stored_lines(dataset: Dataset) -> pl.DataFrame:
    """A dataset's events, as the lines of a file that came before all others."""
    events = dataset.events

    def named(ids: Ids, positions: Indices) -> pl.Series:
        return to_cells(ids).gather(pl.Series(positions).replace(-1, None))

    lines = pl.DataFrame(
        {
            "item_id": named(dataset.items.ids, events.item_index),
            "customer_id": named(dataset.customers.ids, events.customer_index),
            "session_id": named(events.session_ids, events.session_index),
            "order_id": named(events.order_ids, events.order_index),
            "time": pl.Series(events.time).replace(NO_TIME, None),
            **{name: pl.Series(events.columns[name], nan_to_null=True) for name in _MEASURES},
        }
    )
    lines = lines.with_columns(file=-1, row=0, title=None, price=None, cancelled=False)
    return lines.select(LINE.names()).cast(LINE)
