"""Read the input of the text commands: documents, and lists of ids or words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ..core.data.dataset import TEXT_FIELDS, Catalogue
from ..core.errors import InputError
from ..core.runtime.parallel import map_ranges
from .catalogue.facts import NO_FACTS, changed, concluded
from .catalogue.id_resolution import Products
from .catalogue.items import NO_ITEMS, extra_columns, read_items, require_columns
from .catalogue.non_products import non_products
from .cells.categorical import Rewrite
from .cells.identifiers import read_ids, rounded
from .cells.text import read_passage
from .conversion import to_catalogue
from .schema.mapping import aliases, find_headers
from .schema.word_lists import words
from .settings import DEFAULTS, IngestSettings
from .sources.encodings import decoded, to_utf8
from .sources.files import FilePath, Source, is_path, name_of, read_bytes, suffix_of
from .sources.grid import Heading
from .sources.sheets import is_table, read_sheet, sheet_name
from .table.messages import shown_headers
from .table.reader import Reader

_TEXT_SUFFIXES = (".txt", ".text", ".md")
_ROW = "row number"
_OWN_ID = "own id"
_LINES_PER_PART = 4096
"""Text is processed in parts of this many lines, so that temporary copies stay small."""


@dataclass(frozen=True)
class Documents:
    """Texts to find phrases in, with their ids."""

    ids: list[str]
    """The id of each document, in input order."""
    texts: list[str]
    """The text of each document, in the same order as `ids`."""
    catalogue: Catalogue
    """The same documents as catalogue items, for finding similar documents."""
    columns: tuple[str, ...]
    """The catalogue columns that were joined to make each text."""
    own_ids: list[str]
    """The ids that the input itself gave. Blank where `ids` has a line or row number."""


class DocumentTexts(NamedTuple):
    """The `texts` and the `own_ids` of `Documents`, without the catalogue."""

    texts: Iterator[str]
    """The texts, which can be read once. Each text takes memory only while the reader keeps it."""
    own_ids: list[str]


def read_documents(
    sources: Source | Sequence[Source],
    columns: Sequence[str] = (),
    settings: IngestSettings = DEFAULTS,
) -> Documents:
    """Read one document from each line of a text file, or from each row of a table.

    A folder is searched for such files. If there is no id column, the ids are line numbers. With
    several files, each line number is prefixed with the file's name.

    >>> read_documents("books.csv", ["title"]).ids[0]
    'B001'

    Args:
        sources: A text file, a table or a folder, or a list of them.
        columns: The headers of the columns that hold the text. The default is the title and
            description columns.
        settings: The `[ingest]` settings, such as the encoding.
    """
    items, fields, attributes = _read_rows(sources, columns, settings)
    texts, own_ids = _texts_of(items, fields)
    catalogue = to_catalogue(items.drop(_OWN_ID), attributes)
    present = tuple(name for name in fields if name in catalogue.columns)
    return Documents(items["item_id"].to_list(), list(texts), catalogue, present, own_ids)


def read_texts(
    sources: Source | Sequence[Source], columns: Sequence[str], settings: IngestSettings
) -> DocumentTexts:
    """Read documents as `read_documents` does, and return only their texts and their own ids.

    The catalogue is not built, because the catalogue holds another copy of all the text.
    """
    items, fields, _ = _read_rows(sources, columns, settings)
    return _texts_of(items, fields)


def _read_rows(
    sources: Source | Sequence[Source], columns: Sequence[str], settings: IngestSettings
) -> tuple[pl.DataFrame, list[str], list[str]]:
    """Return a row for each document, and the names of the text and the attribute columns."""
    if isinstance(sources, str) or not isinstance(sources, Sequence):
        sources = [sources]
    files = [file for source in sources for file in _files(source)]
    reader = Reader(settings)
    parts = [NO_ITEMS]
    fields: dict[str, None] = {}  # The text columns, as an ordered set.
    attributes: dict[str, str] = {}
    for source in files:
        prefix = f"{name_of(source)}:" if len(files) > 1 and is_path(source) else ""
        if not is_path(source) or is_table(source) or columns:
            part, names, named_attributes = _documents_from_table(reader, source, columns, prefix)
            attributes |= named_attributes
        else:
            part, names = _documents_from_lines(source, prefix, settings), ["description"]
        parts.append(part)
        fields |= dict.fromkeys(names)
    items = pl.concat(parts, how="diagonal").unique("item_id", keep="last", maintain_order=True)
    return items, list(fields), list(attributes)


def _texts_of(items: pl.DataFrame, fields: list[str]) -> DocumentTexts:
    joined = pl.concat_str(pl.col(*fields).cast(pl.String), separator="\n", ignore_nulls=True)
    parts = items.iter_slices(_LINES_PER_PART)
    texts = (text for part in parts for text in part.select(joined).to_series().to_list())
    return DocumentTexts(texts, items[_OWN_ID].to_list())


def read_list(path: FilePath, settings: IngestSettings = DEFAULTS) -> list[str]:
    """Read a list of ids or words from a file.

    A text file has one entry per line. A table must have a column of item ids or words, or only one
    column.
    """
    headers = [*aliases("items")["item_id"], *words("list_headers")]
    if is_table(path):
        cells = _listed_cells(path, headers, settings)
    else:
        cells = _text_lines(path, settings)
        if find_headers(cells.head(1).to_list(), ["item_id"]):
            cells = cells.slice(1)
    # Keep words such as `none`, which `read_ids` treats as blank.
    entries = read_ids(cells).fill_null(cells.str.strip_chars()).replace("", None).drop_nulls()
    if rounded(entries).any():
        raise InputError(
            f"{name_of(path)}: a spreadsheet has rounded ids to the likes of 9.78E+12. "
            "Export again with that column formatted as text."
        )
    return entries.to_list()


def _listed_cells(path: FilePath, names: Sequence[str], settings: IngestSettings) -> pl.Series:
    """Return the table's column whose header is among `names`, or else its only column."""
    if Path(path).is_file() and not read_bytes(path, table=True).strip():
        return pl.Series(dtype=pl.String)
    heading = Heading(lambda header: bool(find_headers([header], names)))
    sheet = read_sheet(path, sheet_name(path, "the list"), heading, settings.encoding)
    found = find_headers(sheet.headers, names)
    if found:
        return sheet.cells[found[0]]
    if any(not header.startswith("#") for header in sheet.headers[1:]):
        raise InputError(
            f"{sheet.name} has several columns: {shown_headers(sheet.headers)}. "
            "Keep one, or head the right one item_id."
        )
    return pl.concat([pl.Series(sheet.headers[:1]), sheet.cells.to_series()])


def _files(source: Source) -> Sequence[Source]:
    """Return the text files and tables under a folder. Any other source is returned alone."""
    if not is_path(source) or not Path(source).is_dir():
        return [source]
    found = [
        path
        for path in sorted(Path(source).rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(source).parts)
        and (suffix_of(path) in _TEXT_SUFFIXES or is_table(path))
    ]
    if not found:
        raise InputError(f"{source} holds no .txt files and no tables. Name the files themselves.")
    return found


def _text_lines(
    path: FilePath, settings: IngestSettings, clean: Rewrite = lambda lines: lines
) -> pl.Series:
    """Decode a text file, and return its lines after `clean` has rewritten them on all cores."""
    text = to_utf8(read_bytes(path, table=False), name_of(path), settings.encoding).data.rstrip()
    lines = text.split(b"\n") if text else []

    def read(start: int, stop: int) -> pl.Series:
        return clean(pl.Series(lines[start:stop], dtype=pl.Binary).cast(pl.String))

    try:
        return pl.concat(map_ranges(read, len(lines), _LINES_PER_PART))
    except pl.exceptions.PolarsError:
        decoded(text, name_of(path), "utf-8")  # Raises an error that names the damaged line.
        raise


def _documents_from_lines(path: FilePath, prefix: str, settings: IngestSettings) -> pl.DataFrame:
    """Return one document per line of a text file. Each id is `prefix` plus the line number."""
    lines = _text_lines(path, settings, read_passage).to_frame("description")
    numbers = (pl.int_range(pl.len()) + 1).cast(pl.String)
    return lines.with_columns(
        item_id=pl.lit(prefix) + numbers, listed=True, **{_OWN_ID: pl.lit("")}
    )


def _documents_from_table(
    reader: Reader, source: Source, columns: Sequence[str], prefix: str
) -> tuple[pl.DataFrame, list[str], dict[str, str]]:
    """Read one document per row of a table.

    Return the documents, the names of their text columns, and the attribute columns that the
    settings ask for.
    """
    attributes = reader.settings.attributes
    table = reader.open(source, "items", [*columns, *attributes])
    require_columns(table, columns, "--column")
    require_columns(table, attributes, "--attribute")
    names = list(extra_columns(table, columns)) or [name for name in TEXT_FIELDS if name in table]
    if not names:
        raise table.refusal(
            "no header looks like a title or a description. The headers are "
            f"{shown_headers(table.file_report.headers)}. Name the text with --column."
        )
    own_id = pl.col("item_id") if "item_id" in table else pl.lit("")
    if "item_id" not in table:
        table.file_report.columns["item_id"] = [_ROW]
        numbers = prefix + table.rows["row"].cast(pl.String)
        table = replace(table, cells=table.cells.with_columns(numbers.alias(_ROW)))
    products = read_items(table, Products(NO_ITEMS), columns, checked=False).products
    items = concluded(changed(NO_FACTS, products))
    for dropped in non_products(items, reader.settings).values():
        items = items.join(dropped, "item_id", "anti", maintain_order="left")
    items = items.with_columns(own_id.alias(_OWN_ID))
    return items, [name for name in names if name in items], extra_columns(table, attributes)
