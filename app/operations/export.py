"""Export lists for every customer or every item, streaming the rows to a file."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, TextIO, Unpack

import numpy as np

from ...core.errors import InputError, RequestError
from ...core.runtime.parallel import map_ranges
from ...core.storage.artifact import Folder, kind_of
from ...live import LiveShop
from ...recommend import Recommender, Result, Shelf, Shopper
from ...recommend.engine import Likeness
from ...recommend.request.options import Keywords, checked_options
from ...recommend.request.results import COLUMNS, field_headers
from ..config import Config, ConfigSource
from ..runtime import running
from ..writers import FORMATS, is_empty_json, write_file, write_text

Lists = Literal["recommend", "similar", "shelves"]
ListMaker = Callable[[Sequence[Any]], Iterator[Sequence[Result]]]
"""A function that yields the lists for each shopper or item: one list, or a page of shelves."""

ROWS_PER_TASK = 5_000
_FIRST_COLUMNS = {
    "recommend": ("customer_id",),
    "similar": ("source_id",),
    "shelves": ("customer_id", "shelf", "shelf_title"),
}


def export(
    model: Folder | Recommender | LiveShop,
    out: Folder | TextIO,
    lists: Lists = "recommend",
    *,
    format: str | None = None,
    config: ConfigSource = None,
    k: int | None = None,
    kind: Likeness | None = None,
    placement: str = "email",
    skip: Folder | Sequence[Folder] = (),
    **options: Unpack[Keywords],
) -> int:
    """Write recommendations for every customer or item, with one row for each recommended item.

    >>> export("model", "similar.csv", "similar", k=3)
    123

    Args:
        model: A model's folder, or an open `Recommender` or `LiveShop`.
        out: A path, or an open text stream. A file appears only once it is whole.
        lists: `recommend` or `shelves` for every customer, or `similar` for every item.
        format: `csv`, `json`, `jsonl` or `parquet`. By default the ending of `out`, or `csv`.
        config: Settings, as for `build`. Only `[request]`, `[placements]` and `[run]` apply.
        k: The length of each list. By default 10.
        kind: For `similar`: alike in `content`, bought `together`, or `both`.
        placement: For `shelves`: the page or e-mail to fill. Each list on it is a shelf.
        skip: Earlier export files. Items listed there for a customer are not listed again.
        **options: The keywords of `Recommender.recommend_many` or `similar_many`, except
            `breakdown`.

    Returns:
        The number of customers or items that lists were made for.

    Raises:
        InputError: If the format is unknown, or the file cannot be written.
        RequestError: If an option cannot be used.
    """
    config = Config.of(config)
    path = Path(out) if isinstance(out, str | os.PathLike) else None
    format = format or (path.suffix[1:].lower().replace("ndjson", "jsonl") if path else "csv")
    if format not in FORMATS:
        raise InputError(f"{out}: give a name that ends in .{', .'.join(FORMATS)}, or --format.")
    if lists not in _FIRST_COLUMNS:
        raise RequestError(f"lists is {lists!r}. Choose from: {', '.join(_FIRST_COLUMNS)}.")
    given = {name: value for name, value in {"k": k, "kind": kind}.items() if value is not None}
    asked: dict[str, Any] = config.request.given(lists) | given | dict(options)
    if asked.get("breakdown"):
        raise RequestError("A table of all lists has no room for --breakdown. Ask for one list.")
    if format == "parquet" and not path:
        raise InputError("Parquet needs a file. Name one with --out.")
    opened = model if isinstance(model, Recommender | LiveShop) else open_shop(model)
    shop = opened.current if isinstance(opened, LiveShop) else opened
    with running(config):
        if lists == "shelves":
            shop = shop.under(shop.editors.with_placements(config.editors.placements))
        subjects, make_lists = (
            _subjects(shop, lists, skip),
            _list_maker(shop, lists, placement, asked),
        )
        if isinstance(opened, LiveShop) and lists != "similar":
            subjects = opened.up_to_date(opened.state(), subjects)
        # Make one list first, so that a bad option fails before any output is written, and so that
        # the method is prepared once rather than in every worker.
        list(make_lists(subjects[:1]))
        own = (*_FIRST_COLUMNS[lists], "rank", *COLUMNS)
        fields = field_headers(checked_options({"fields": asked.get("fields")}).fields)
        lists_per_subject = 5 if lists == "shelves" else 1
        rows_per_subject = lists_per_subject * (asked.get("k") or 10)
        size = max(ROWS_PER_TASK // rows_per_subject, 1)
        task = partial(_rows, make_lists, subjects, [*fields])
        parts = map_ranges(task, len(subjects), size, "Making lists", distribute=True)
        columns = (*own, *fields.values())
        rows = (dict(zip(columns, row, strict=True)) for row in chain.from_iterable(parts))
        if isinstance(out, str | os.PathLike):
            write_file(rows, _column_types(shop, own, fields), format, Path(out))
        else:
            write_text(rows, columns, format, out)
    return len(subjects)


def open_shop(folder: Folder) -> Recommender | LiveShop:
    """Open the model in a folder, together with the events and stock changes sent since its build.

    A folder with only item similarities (a product layer) has no such data, and opens as a plain
    `Recommender`.
    """
    return Recommender.open(folder) if kind_of(folder) == "product layer" else LiveShop(folder)


def _subjects(shop: Recommender, lists: Lists, skip: Folder | Sequence[Folder]) -> Sequence[Any]:
    """Return what to make lists for: every item id, or every customer as a `Shopper`.

    Each `Shopper` excludes the items listed for that customer in the `skip` files.
    """
    items, customers = shop.data.items, shop.data.customer_ids
    if lists == "similar":
        if skip:
            raise RequestError("Only lists for customers can skip what was sent before.")
        return list(items.ids.take(np.flatnonzero(items.listed | items.available)))
    sent: dict[int, list[str]] = {}
    for source in [skip] if isinstance(skip, str | os.PathLike) else skip:
        from ...ingest import read_rankings

        path = Path(source)
        if is_empty_json(path):
            continue
        rankings = read_rankings(path, items, may_be_empty=True)
        rows = customers.indices(rankings).tolist()
        for row, item_ids in zip(rows, rankings.values(), strict=True):
            sent.setdefault(row, []).extend(item_ids)
    return [Shopper(id_, skip=sent.get(row, ())) for row, id_ in enumerate(customers)]


def _list_maker(
    shop: Recommender, lists: Lists, placement: str, options: Mapping[str, Any]
) -> ListMaker:
    """Return a function that makes the requested lists for a batch of shoppers or items."""
    if lists == "shelves":
        shelves, asked = shop.placement(placement), checked_options(options)
        fill = partial(shop.engine.page, placement, options=asked, shelves=shelves)
        return partial(map, fill)
    many = shop.recommend_many if lists == "recommend" else shop.similar_many
    return lambda subjects: ([result] for result in many(subjects, **options))


def _rows(
    make_lists: ListMaker, subjects: Sequence[Any], fields: Sequence[str], start: int, stop: int
) -> list[tuple[Any, ...]]:
    """Make recommendation lists for a batch, and return one row per recommended item.

    The batch is `subjects[start:stop]`. A subject is the shopper or item that a list is made for.
    """
    rows = []
    for subject, results in zip(
        subjects[start:stop], make_lists(subjects[start:stop]), strict=True
    ):
        id_ = subject.customer if isinstance(subject, Shopper) else subject
        for hits in results:
            head = (id_, hits.name, hits.title) if isinstance(hits, Shelf) else (id_,)
            for rank, hit in enumerate(hits, 1):
                own = rank, hit.item_id, hit.title, hit.score, hit.reason, hit.fallback
                rows.append((*head, *own, *map(hit.fields.get, fields)))
    return rows


def _column_types(
    shop: Recommender, own: Sequence[str], fields: Mapping[str, str]
) -> dict[str, type]:
    """Return the Python type of each exported column, for the Parquet schema."""
    types: dict[str, type] = dict.fromkeys(own, str) | {
        "rank": int,
        "score": float,
        "fallback": bool,
    }
    for name, header in fields.items():
        column = shop.engine.filters.columns.field(name)
        types[header] = float if column and column.numbers is not None else str
    return types
