"""Convert between the Polars frames that `ingest` uses and the plain arrays of `core`."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from ..core.arrays import NO_TIME, Indices
from ..core.data.dataset import Catalogue, Dataset, Table
from ..core.data.events import Events, Kind
from ..core.data.ids import Ids
from ..core.data.texts import Texts
from ..core.runtime.parallel import together
from .catalogue.items import NO_ITEMS, STANDARD_ATTRIBUTES
from .cells.categorical import Categorical, text_order
from .events.lines import LIVE, LOAN, Lines

Column = TypeVar("Column", bound=Texts)


def to_dataset(
    items: pl.DataFrame, attributes: Sequence[str], customers: pl.DataFrame, lines: Lines
) -> Dataset:
    """Convert the cleaned frames of items, customers and events (`lines`) to a `Dataset`."""

    def groups(name: str) -> tuple[Ids, Indices]:
        ids, positions = _indexed(lines[name])
        return to_texts(ids, Ids), positions

    def people() -> tuple[Table, Indices]:
        ids, positions = _indexed(lines["customer"], customers["customer_id"])
        return _to_customers(customers, ids), positions

    indexed_customers, orders, sessions, item_index, catalogue = together(
        people,
        lambda: groups("order"),
        lambda: groups("session"),
        lambda: _indexed(lines["item"], items["item_id"])[1],
        lambda: to_catalogue(items, attributes),
    )
    table, customer_index = indexed_customers
    order_ids, order_index = orders
    session_ids, session_index = sessions
    measures = lines.frame.select(
        "quantity",
        "rating",
        "seconds",
        "weight",
        pl.col("kind").replace(LOAN, Kind.PURCHASE.value),
        loan=pl.col("kind") == LOAN,
        live=LIVE,
    )
    events = Events(
        item_index=item_index,
        customer_index=customer_index,
        session_index=session_index,
        order_index=order_index,
        time=lines.frame["time"].fill_null(NO_TIME).to_numpy(),
        **{name: measures[name].to_numpy() for name in measures.columns},
        session_ids=session_ids,
        order_ids=order_ids,
    )
    return Dataset(catalogue, table, events)


def to_catalogue(items: pl.DataFrame, attributes: Sequence[str]) -> Catalogue:
    """Convert a frame of items to a `Catalogue`, sorted by id and without empty columns."""
    items = items[text_order(items["item_id"])]
    names = sorted(n for n in items.columns if n not in NO_ITEMS and items[n].count())
    return Catalogue(
        ids=to_texts(items["item_id"], Ids),
        columns={name: to_texts(items[name]) for name in names},
        attributes=tuple(
            n for n in dict.fromkeys((*STANDARD_ATTRIBUTES, *attributes)) if n in names
        ),
        listed=items["listed"].to_numpy(),
        available=items["available"].fill_null(value=True).to_numpy(),
        published=items["published"].fill_null(NO_TIME).to_numpy(),
    )


def table_frame(table: Table, id_name: str) -> pl.DataFrame:
    """Convert a table of items or customers to a frame, with its ids in the column `id_name`."""
    columns = {name: to_cells(texts) for name, texts in table.columns.items()}
    return pl.DataFrame({id_name: to_cells(table.ids), **columns, "listed": table.listed})


def catalogue_frame(items: Catalogue) -> pl.DataFrame:
    return table_frame(items, "item_id").with_columns(
        available=pl.Series(items.available),
        published=pl.Series(items.published).replace(NO_TIME, None),
    )


def _indexed(cells: Categorical, listed: pl.Series | None = None) -> tuple[pl.Series, Indices]:
    """Assign a position to each distinct id in a column, and to any extra ids in `listed`.

    Return the sorted ids, and each cell's position among them. A null cell gets -1.
    """
    both = cells
    if listed is not None and len(listed):
        both = Categorical.joined([cells, Categorical.of(listed)])
    both = both.sorted()
    return both.values, both.codes.head(len(cells.codes)).cast(pl.Int32).fill_null(-1).to_numpy()


def _to_customers(customers: pl.DataFrame, ids: pl.Series) -> Table:
    rows = ids.to_frame("customer_id").join(customers, "customer_id", "left", maintain_order="left")
    names = tuple(sorted(set(rows.columns) - {"customer_id", "listed"}))
    columns = {name: to_texts(rows[name]) for name in names}
    return Table(
        to_texts(ids, Ids), columns, names, rows["listed"].fill_null(value=False).to_numpy()
    )


def to_texts(cells: pl.Series, kind: type[Column] = Texts) -> Column:
    """Convert a Polars column to texts of the class `kind`, with a blank text for each null."""
    cells = cells.fill_null("")
    offsets = np.zeros(len(cells) + 1, np.int64)
    np.cumsum(cells.str.len_bytes().to_numpy(), dtype=np.int64, out=offsets[1:])
    return kind(np.frombuffer(cells.str.join("").cast(pl.Binary).item(), np.uint8), offsets)


def to_cells(texts: Texts) -> pl.Series:
    """Convert texts to a Polars column, with null for each blank text."""
    return pl.Series(list(texts), dtype=pl.String).replace("", None)
