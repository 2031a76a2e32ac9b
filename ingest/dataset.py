"""A shop's tables, under Tuijian's own column names, to one dataset."""

import gzip
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..core.arrays import NO_TIME
from ..core.dataset import TEXT_FIELDS, Catalogue, Dataset, Table
from ..core.errors import InputError
from ..core.events import Events, Kind
from ..core.ids import Ids
from ..core.texts import Texts
from .settings import IngestSettings

Source = Any
"""A path, or a pandas or Polars frame."""

_DEFAULTS = IngestSettings()
_ATTRIBUTES = ("author", "publisher", "category", "series", "price")


@dataclass(frozen=True)
class Reading:
    dataset: Dataset
    accounts: Any


@dataclass(frozen=True)
class Documents:
    ids: list[str]
    """In input order, like `texts`."""
    texts: list[str]
    catalogue: Catalogue
    columns: tuple[str, ...]
    """The catalogue's columns that `texts` were joined from."""


def read_dataset(
    items: Source | Catalogue | None = None,
    events: Source | Sequence[Source] = (),
    customers: Source | None = None,
    settings: IngestSettings = _DEFAULTS,
) -> Reading:
    sources = events if isinstance(events, list | tuple) else [] if events is None else [events]
    frames = [_frame(source, "item_id") for source in sources]
    lines = pl.concat(frames or [pl.DataFrame(schema={"item_id": pl.String})], how="diagonal")
    if not isinstance(items, Catalogue):
        items = _catalogue(
            lines.select("item_id")[:0] if items is None else _frame(items), settings
        )
    people = pl.DataFrame(schema={"customer_id": pl.String})
    people = people if customers is None else _frame(customers, "customer_id")
    table = _table(people, "customer_id", [n for n in people.columns if n != "customer_id"])

    def index(name: str, known: Sequence[str] | Ids = ()) -> tuple[Ids, np.ndarray]:
        column = lines[name] if name in lines else pl.Series([None] * len(lines), dtype=pl.String)
        ids = Ids.sorted([*known, *column.drop_nulls().unique()])
        return ids, column.cast(pl.Enum(list(ids))).to_physical().cast(pl.Int32).fill_null(
            -1
        ).to_numpy()

    item_ids, item_index = index("item_id", items.ids)
    customer_ids, customer_index = index("customer_id", table.ids)
    (session_ids, session_index), (order_ids, order_index) = index("session_id"), index("order_id")
    given: dict[str, Any] = {"time": _times(lines, "time")}
    for name in {"quantity", "rating", "seconds", "weight"} & set(lines.columns):
        given[name] = lines[name].cast(pl.Float32).to_numpy()
    if "rating" in given:
        given |= {"rating": given["rating"] / (settings.rating_scale or 5), "kind": Kind.RATING}
    catalogue = items.aligned(item_ids)
    if not items.listed.any():
        catalogue = replace(catalogue, available=np.ones(len(catalogue), bool))
    rows = Events.of(
        item_index,
        session_ids,
        order_ids,
        customer_index=customer_index,
        session_index=session_index,
        order_index=order_index,
        **given,
    )
    return Reading(Dataset(catalogue, table.aligned(customer_ids), rows), None)


def read_documents(
    sources: Sequence[Source], columns: Sequence[str] = (), settings: IngestSettings = _DEFAULTS
) -> Documents:
    if str(sources[0]).endswith(".csv"):
        frame = pl.concat([_frame(source) for source in sources], how="diagonal")
    else:
        frame = pl.DataFrame({"description": [line for s in sources for line in _lines(s)]})
        frame = frame.with_columns(item_id=(pl.int_range(pl.len()) + 1).cast(pl.String))
    names = tuple(columns) or tuple(name for name in TEXT_FIELDS if name in frame)
    texts = frame.select(pl.concat_str(names, separator="\n", ignore_nulls=True)).to_series()
    return Documents(list(frame["item_id"]), list(texts), _catalogue(frame, settings), names)


def read_list(path: Source, settings: IngestSettings = _DEFAULTS) -> list[str]:
    return [line.strip() for line in _lines(path) if line.strip()]


def _lines(path: Source) -> list[str]:
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    text = (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode("utf-8-sig")
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def _frame(source: Source, key: str = "item_id") -> pl.DataFrame:
    if isinstance(source, str | os.PathLike):
        if not Path(source).is_file():
            raise InputError(f"{source} does not exist. Check the path.")
        frame = pl.read_csv(Path(source), infer_schema=False)
    elif isinstance(source, pl.DataFrame):
        frame = source.cast(pl.String)
    else:
        frame = pl.read_csv(source.to_csv(index=False).encode(), infer_schema=False)
    if key not in frame:
        raise InputError(f"No {key} column among {frame.columns}. Name it with --map.")
    return frame


def _times(frame: pl.DataFrame, name: str) -> np.ndarray:
    if name not in frame:
        return np.full(len(frame), NO_TIME)
    return frame[name].str.to_datetime(strict=False).dt.epoch("s").fill_null(NO_TIME).to_numpy()


def _table(frame: pl.DataFrame, key: str, attributes: Sequence[str]) -> Table:
    frame = frame.unique(key, keep="last").sort(key).fill_null("")
    columns = {name: Texts.of(frame[name]) for name in frame.columns if name != key}
    present = tuple(name for name in attributes if name in columns)
    return Table(Ids.of(frame[key]), columns, present, np.ones(len(frame), bool))


def _catalogue(frame: pl.DataFrame, settings: IngestSettings) -> Catalogue:
    frame = frame.unique("item_id", keep="last").sort("item_id")
    table = _table(frame, "item_id", (*_ATTRIBUTES, *settings.attributes))
    return Catalogue(**vars(table), available=table.listed, published=_times(frame, "published"))
