"""Lists for every customer or every title, written as they are made."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TextIO, Unpack

import numpy as np

from ...core.data.ids import Ids
from ...core.errors import InputError, RequestError
from ...core.runtime.parallel import map_ranges
from ...core.storage.artifact import Folder
from ...core.storage.atomic import replacing
from ...recommend import Recommender, Result
from ...recommend.engine import Likeness
from ...recommend.request.options import Keywords
from ...recommend.request.results import COLUMNS
from ..config import Config, ConfigSource
from ..runtime import running
from ..writers import Row, json_text, write_csv

Lists = Literal["recommend", "similar"]

ROWS_PER_TASK = 5_000
ROWS_PER_GROUP = 50_000
"""Of a Parquet file."""
FORMATS = ("csv", "json", "jsonl", "parquet")
_OWNERS = {"recommend": "customer_id", "similar": "source_id"}


def export(
    model: Folder | Recommender,
    out: Folder | TextIO,
    lists: Lists = "recommend",
    *,
    format: str | None = None,
    config: ConfigSource = None,
    k: int | None = None,
    kind: Likeness | None = None,
    **options: Unpack[Keywords],
) -> int:
    """Write a list for every customer, or for every title, with one row for each place.

    >>> export("model", "similar.csv", "similar", k=3)
    123

    Args:
        model: A model's folder, or an open `Recommender`.
        out: A path, or an open text stream. A file appears only once it is whole.
        lists: `recommend` for every customer, or `similar` for every title.
        format: `csv`, `json`, `jsonl` or `parquet`. By default the ending of `out`, or `csv`.
        config: Settings, as for `build`. Only `[request]` and `[run]` apply.
        k: The length of each list. By default 10.
        kind: For `similar`: alike in `content`, bought `together`, or `both`.
        **options: The keywords of `Recommender.recommend_many` or `similar_many`, but `breakdown`.

    Returns:
        The number of lists.

    Raises:
        InputError: If the format is unknown, or the file cannot be written.
        RequestError: If an option cannot be used.
    """
    config = Config.of(config)
    path = Path(out) if isinstance(out, str | os.PathLike) else None
    format = format or (path.suffix[1:].lower().replace("ndjson", "jsonl") if path else "csv")
    if format not in FORMATS:
        raise InputError(f"{out}: give a name that ends in .{', .'.join(FORMATS)}, or --format.")
    if lists not in _OWNERS:
        raise RequestError(f"lists is {lists!r}. Choose from: {', '.join(_OWNERS)}.")
    given = {name: value for name, value in {"k": k, "kind": kind}.items() if value is not None}
    asked = config.request.given(lists) | given | dict(options)
    if asked.get("breakdown"):
        raise RequestError("A table of all lists has no room for --breakdown. Ask for one list.")
    shop = model if isinstance(model, Recommender) else Recommender.open(model)
    columns = (_OWNERS[lists], "rank", *COLUMNS)
    with running(config):
        owners, rows = _all_rows(shop, lists, columns, asked)
        if isinstance(out, str | os.PathLike):
            _write_file(rows, columns, format, Path(out))
        elif format == "parquet":
            raise InputError("Parquet needs a file. Name one with --out.")
        else:
            _write_text(rows, columns, format, out)
    return len(owners)


def _all_rows(
    shop: Recommender, lists: Lists, columns: Sequence[str], options: dict[str, Any]
) -> tuple[Ids, Iterator[Row]]:
    items = shop.data.items
    if lists == "recommend":
        owners, ask = shop.data.customer_ids, partial(shop.recommend_many, **options)
    else:
        owners = items.ids.take(np.flatnonzero(items.listed | items.available))
        ask = partial(shop.similar_many, **options)
    # Asked once here, a bad option fails before any output, and a method is prepared only once.
    list(ask(list(islice(owners, 1))))
    size = max(ROWS_PER_TASK // (options.get("k") or 10), 1)
    parts = map_ranges(
        partial(_rows, ask, owners), len(owners), size, "Making lists", distribute=True
    )
    return owners, (dict(zip(columns, row, strict=True)) for row in chain.from_iterable(parts))


def _rows(
    ask: Callable[[list[str]], Iterator[Result]], owners: Ids, start: int, stop: int
) -> list[tuple[Any, ...]]:
    ids = list(owners.take(range(start, stop)))
    return [
        (owner, rank, hit.item_id, hit.title, hit.score, hit.reason, hit.fallback)
        for owner, hits in zip(ids, ask(ids), strict=True)
        for rank, hit in enumerate(hits, 1)
    ]


def _write_file(rows: Iterator[Row], columns: Sequence[str], format: str, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Name one, such as lists.{format}.")
    try:
        with replacing(path) as draft:
            if format == "parquet":
                _write_parquet(rows, columns, draft)
            else:
                # Without its byte-order mark, Excel reads Chinese text in another encoding.
                encoding = "utf-8-sig" if format == "csv" else "utf-8"
                with draft.open("w", encoding=encoding, newline="") as file:
                    _write_text(rows, columns, format, file)
    except OSError as fault:
        raise InputError(
            f"{path} could not be written: {fault.strerror or fault}. Mend that, or name another."
        ) from fault


def _write_text(rows: Iterator[Row], columns: Sequence[str], format: str, file: TextIO) -> None:
    lines = map(json_text, rows)
    if format == "csv":
        write_csv(rows, columns, file)
    elif format == "jsonl":
        file.writelines(f"{line}\n" for line in lines)
    else:
        file.write("[")
        file.writelines(f"{',' if number else ''}\n{line}" for number, line in enumerate(lines))
        file.write("\n]\n")


def _write_parquet(rows: Iterator[Row], columns: Sequence[str], path: Path) -> None:
    """Polars cannot append to a file, so groups are written beside it and then joined."""
    import polars as pl

    kinds = {"rank": pl.Int32, "score": pl.Float64, "fallback": pl.Boolean}
    schema = {column: kinds.get(column, pl.String) for column in columns}
    groups: list[Path] = []
    with TemporaryDirectory(dir=path.parent, prefix=path.name) as scratch:
        while (group := list(islice(rows, ROWS_PER_GROUP))) or not groups:
            groups.append(Path(scratch, f"{len(groups)}.parquet"))
            pl.DataFrame(group, schema).write_parquet(groups[-1], compression="lz4")
        pl.scan_parquet(groups, glob=False).sink_parquet(path, row_group_size=ROWS_PER_GROUP)
