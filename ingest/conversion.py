"""Conversion between the Polars frames that reading works on and the plain arrays of `core`."""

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
from .catalogue.items import ATTRIBUTES, NO_ITEMS
from .cells.categorical import Categorical, text_order
from .events.lines import LINE, LIVE, LOAN, Lines

Column = TypeVar("Column", bound=Texts)

_NOT_KEPT = ("statement", "reach", "variant", "title", "price")
_MEASURES = ("kind", "quantity", "rating", "seconds", "weight")


def to_dataset(
    items: pl.DataFrame, attributes: Sequence[str], customers: pl.DataFrame, lines: Lines
) -> Dataset:
    def groups(name: str) -> tuple[Ids, Indices]:
        ids, positions = _indexed(lines[name])
        return _to_texts(ids, Ids), positions

    def people() -> tuple[Table, Indices]:
        ids, positions = _indexed(lines["customer"], customers["customer_id"])
        return _to_customers(customers, ids), positions

    (table, customer_index), (order_ids, order_index), (session_ids, session_index), *rest = (
        together(
            people,
            lambda: groups("order"),
            lambda: groups("session"),
            lambda: _indexed(lines["item"], items["item_id"])[1],
            lambda: to_catalogue(items, attributes),
        )
    )
    item_index, catalogue = rest
    measures = lines.frame.select(
        *(name for name in _MEASURES if name != "kind"),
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
    items = items[text_order(items["item_id"])]
    names = sorted(n for n in items.columns if n not in NO_ITEMS and items[n].count())
    return Catalogue(
        ids=_to_texts(items["item_id"], Ids),
        columns={name: _to_texts(items[name]) for name in names},
        attributes=tuple(n for n in dict.fromkeys((*ATTRIBUTES, *attributes)) if n in names),
        listed=items["listed"].to_numpy(),
        available=items["available"].fill_null(True).to_numpy(),
        published=items["published"].fill_null(NO_TIME).to_numpy(),
    )


def table_frame(table: Table, id_name: str) -> pl.DataFrame:
    columns = {name: _to_cells(texts) for name, texts in table.columns.items()}
    return pl.DataFrame({id_name: _to_cells(table.ids), **columns, "listed": table.listed})


def catalogue_frame(items: Catalogue) -> pl.DataFrame:
    return table_frame(items, "item_id").with_columns(
        available=pl.Series(items.available),
        published=pl.Series(items.published).replace(NO_TIME, None),
    )


def event_lines(dataset: Dataset) -> Lines:
    """A dataset's events, as lines, with blanks for all that a dataset lacks."""
    events = dataset.events
    ids = {
        "item": dataset.items.ids,
        "customer": dataset.customers.ids,
        "session": events.session_ids,
        "order": events.order_ids,
    }
    frame = pl.DataFrame(
        {
            **{name: pl.Series(events.columns[f"{name}_index"]).replace(-1, None) for name in ids},
            **{name: pl.Series(events.columns[name], nan_to_null=True) for name in _MEASURES},
            "time": pl.Series(events.time).replace(NO_TIME, None),
        }
    )
    frame = frame.with_columns(file=-1, row=0, cancelled=False, **dict.fromkeys(_NOT_KEPT))
    names = {name: _to_cells(texts) for name, texts in (ids).items()}
    return Lines(frame.select(LINE.names()).cast(LINE), names)


def _indexed(cells: Categorical, listed: pl.Series | None = None) -> tuple[pl.Series, Indices]:
    """The ids in use or listed, in order, and each cell's position among them or -1."""
    both = (
        Categorical.joined([cells, Categorical.of(listed)])
        if listed is not None and len(listed)
        else cells
    )
    both = both.sorted()
    return both.values, both.codes.head(len(cells.codes)).cast(pl.Int32).fill_null(-1).to_numpy()


def _to_customers(customers: pl.DataFrame, ids: pl.Series) -> Table:
    rows = ids.to_frame("customer_id").join(customers, "customer_id", "left", maintain_order="left")
    names = tuple(sorted(set(rows.columns) - {"customer_id", "listed"}))
    columns = {name: _to_texts(rows[name]) for name in names}
    return Table(_to_texts(ids, Ids), columns, names, rows["listed"].fill_null(False).to_numpy())


def _to_texts(cells: pl.Series, kind: type[Column] = Texts) -> Column:
    cells = cells.fill_null("")
    offsets = np.zeros(len(cells) + 1, np.int64)
    np.cumsum(cells.str.len_bytes().to_numpy(), dtype=np.int64, out=offsets[1:])
    return kind(np.frombuffer(cells.str.join("").cast(pl.Binary).item(), np.uint8), offsets)


def _to_cells(texts: Texts) -> pl.Series:
    return pl.Series(list(texts), dtype=pl.String).replace("", None)
