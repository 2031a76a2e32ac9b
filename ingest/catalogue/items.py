"""Read an items table into one row for each product, and one row for each variant."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from ...core.arrays import DAY
from ...core.data.dataset import CODE_DIGITS, OTHER_IDS
from ...core.errors import InputError
from ...core.messages import counted
from ...core.runtime.parallel import together
from ..cells.categorical import stripped
from ..cells.dates import read_dates
from ..cells.identifiers import read_ids
from ..cells.numbers import read_numbers
from ..cells.personal import holds_contacts
from ..cells.text import read_address, read_categories, read_passage, read_title, read_values
from ..schema.mapping import OF_LAYOUTS, Layout, aliases, find_headers
from ..schema.word_lists import key
from ..table.checks import blanked_columns, dropped_titles, shared_item_id
from ..table.messages import shown_headers
from ..table.reader import MappedTable
from .availability import in_stock, is_yes_or_no, on_sale, said_available, visible
from .id_resolution import SPELLINGS, Products, note_spellings, same_items
from .parents import clashing_groups, product_ids, with_id_of_product_above
from .prices import read_prices
from .unread_columns import unread_availability, unread_parents
from .variants import NO_VARIANTS, variant_rows, with_file_variants, with_variant_stock

STANDARD_ATTRIBUTES = ("author", "publisher", "category", "series", "price", "format", "language")
NO_ITEMS = pl.DataFrame(
    schema={
        "item_id": pl.String,
        "listed": pl.Boolean,
        "available": pl.Boolean,
        "published": pl.Int64,
    }
)
_TEXTS = (
    "title",
    "description",
    "foreword",
    "work_id",
    "url",
    "image",
    "author",
    "keywords",
    "publisher",
    "series",
    "format",
    "language",
)
_AVAILABILITY = ("available", "visibility", "discontinued", "stock", "withheld")
_OURS = {
    "file",
    "row",
    "listed",
    "variant",
    "on_sale",
    "in_stock",
    "stock_count",
    *aliases("items"),
} - {*OF_LAYOUTS}
"""Reserved column names. An extra column with such a name gets an underscore appended."""


class ItemFacts(NamedTuple):
    """The values read from one catalogue file, for products and for variants such as sizes.

    A cell is null where the file gives no value.
    """

    products: pl.DataFrame
    variants: pl.DataFrame


def read_items(
    table: MappedTable, known: Products, extra: Sequence[str] = (), *, checked: bool = True
) -> ItemFacts:
    """Read a catalogue table into one row for each product, and one for each variant of a product.

    `known` holds the products read earlier. An id that matches one of them is replaced by that
    product's id. The `extra` headers are read as additional text columns. If `checked`, a result
    that cannot be right raises `InputError`.
    """
    report = table.reader.report
    ids = {header: ids.cells for header, ids in table.ids("item_id").items() if len(ids.values)}
    if table.layout.variants_below:
        ids = with_id_of_product_above(ids, table.text("title"))
    rows = table.rows.with_columns(*product_ids(table, ids, known), **_columns(table, extra))
    rows = rows.with_columns(**{OTHER_IDS + key(header): cells for header, cells in ids.items()})
    rows = _with_visibility(rows, table)
    if checked:
        _check(table, rows)
    rows = report.drop(table.without_rounded(rows), pl.col("item_id").is_null(), "no item id")
    rows = _respelt(rows, table, known)
    items = _one_row_each(rows, table, known)
    variants = variant_rows(rows, items)
    with_stock = with_variant_stock(items, with_file_variants(NO_VARIANTS, variants))
    held_back = with_stock.select((~pl.min_horizontal("on_sale", "in_stock")).sum()).item()
    if held_back:
        headers = ", ".join(h for name in _AVAILABILITY for h in table.headers(name))
        table.note(
            f"by {headers}, {counted(held_back, 'item')} of {len(items):,} cannot be offered."
        )
    return ItemFacts(items, variants)


def extra_columns(table: MappedTable, names: Sequence[str]) -> dict[str, str]:
    """Find the additional catalogue columns that the user asked for by `names`.

    Return a dict from the name under which each column is stored to its header in the file. Names
    that the file lacks are left out.
    """
    mapped = table.file_report.columns.items()
    standard = {found[0]: column for column, found in mapped if column not in OF_LAYOUTS}
    columns = {}
    for name in names:
        headers = find_headers(table.file_report.headers, [name]) or table.headers(name)
        if headers:
            column = standard.get(headers[0], name if name not in _OURS else f"{name}_")
            columns[column] = headers[0]
    return columns


def require_columns(table: MappedTable, names: Sequence[str], option: str) -> None:
    for name in names:
        if not extra_columns(table, [name]):
            headers = shown_headers(table.file_report.headers)
            raise table.refusal(f"{option} {name} names no column. The headers are {headers}.")


def read_text(name: str, cells: pl.Series, layout: Layout) -> pl.Series:
    """Clean a catalogue's text column in the way that suits its `name`, such as "title".

    `layout` describes the export format, such as which columns list values with commas.
    """
    if not cells.count():
        return cells
    separators = ""
    if name in layout.commas:
        separators = ","
    elif name == "keywords":
        separators = ",，、;；"
    match name:
        case "title":
            return read_title(cells)
        case "description" | "foreword":
            return read_passage(cells, layout.escaped_lines)
        case "work_id":
            return read_ids(cells)
        case "url" | "image":
            return read_address(cells)
        case "category":
            return read_categories(cells, separators)
    return read_values(cells, separators)


def _check(table: MappedTable, rows: pl.DataFrame) -> None:
    """Raise `InputError` if a catalogue seems misread, as when many products share one id."""
    table.refuse(lack for column, lack in table.layout.lacks.items() if table.is_open(column))
    offered = rows.select("on_sale", "in_stock", "available").min_horizontal().fill_null(value=True)
    # Sold-out goods must not be offered, however short the file is.
    table.refuse(unread_availability(table, offered), clashing_groups(table, rows))
    if not table.is_small_update:
        parsed = {name: rows[name] for name in (*_TEXTS, "category", "price", "published")}
        if is_yes_or_no(table.text("published")):  # Such a column was checked above.
            del parsed["published"]
        table.refuse(
            shared_item_id(table, rows["item_id"]),
            dropped_titles(table, rows),
            blanked_columns(table, parsed),
            unread_parents(table, rows["item_id"]),
        )


def _columns(table: MappedTable, extra: Sequence[str]) -> dict[str, pl.Series]:
    raw = {name: table.text(name) for name in _TEXTS} | {"category": _category_paths(table)}
    texts = together(*(partial(read_text, name, raw[name], table.layout) for name in raw))
    columns = dict(zip(raw, texts, strict=True)) | {
        "price": read_prices(table).cast(pl.String).str.strip_suffix(".0"),
        "published": table.times("published", vital=False),
        "on_sale": on_sale(table),
        "available": said_available(table),
        "in_stock": in_stock(table),
        "stock_count": read_numbers(table.text("stock")).fill_nan(None).cast(pl.Float32),
    }
    settings = table.reader.settings
    further = extra_columns(table, settings.further_columns)
    # A kept standard column, such as 庫存, gets its own copy. Otherwise only "in stock" is stored.
    for name in settings.kept_columns:
        for column, header in extra_columns(table, [name]).items():
            if column in _OURS and key(name) not in map(key, (*columns, "item_id")):
                further[f"{name}_" if name in _OURS else name] = header
    for name, header in further.items():
        if name not in _OURS:
            if holds_contacts(cells := table.cells[header]):
                raise table.refusal(f"{header} holds personal data, so it cannot be kept.")
            days = None if name in settings.attributes else _as_days(cells, table)
            columns[name] = read_attribute(cells) if days is None else days
            if [header] not in table.file_report.columns.values():
                table.file_report.columns[name] = [header]
    for name, header in extra_columns(table, extra).items():
        if name not in _OURS:
            columns.setdefault(name, read_passage(table.cells[header]))
    return columns


def _as_days(cells: pl.Series, table: MappedTable) -> pl.Series | None:
    """Format a column of dates as 2025-01-31. Return None if it holds numbers or other text."""
    if read_numbers(cells).is_nan().sum() * 2 <= cells.count():
        return None
    settings = table.reader.settings
    try:
        seconds = read_dates(cells, settings.date_order, settings.utc_offset).seconds
    except InputError as fault:
        raise table.refusal(f"under {cells.name}, {fault}") from None
    days = (seconds // DAY).cast(pl.Date).cast(pl.String)
    return days if days.count() >= 0.9 * stripped(cells).count() else None


def _category_paths(table: MappedTable) -> pl.Series:
    """Return each row's category path, with any subcategory columns appended after `>`."""
    if separator := table.layout.levels:
        below_root = table.text("category").str.replace_all(
            f"(^|,)[^,{separator}]*{separator}?", "$1"
        )
        return below_root.str.replace_all(separator, ">", literal=True)
    if table.layout.separator:
        return table.text("category").str.replace_all(table.layout.separator, "|", literal=True)
    lower = [table.cells[header] for header in table.headers("subcategory")]
    if not lower:
        return table.text("category")
    levels = [table.text("category"), *lower]
    return pl.select(pl.concat_str(levels, separator=">", ignore_nulls=True)).to_series()


def read_attribute(cells: pl.Series) -> pl.Series:
    """Clean an attribute of items or customers, such as page count or city, and return it as text.

    If at least 90% of the filled cells are numbers, write each in plain form, so `1,200` becomes
    `1200`. Any other column is read as lists of values, joined with `|`. A column with codes, such
    as `007` or a long run of digits, is never read as numbers.
    """
    numbers = read_numbers(cells)
    codes = cells.str.contains(f"^(0[0-9]|[0-9]{{{CODE_DIGITS}}})")
    if numbers.is_nan().sum() * 10 <= numbers.count() and not codes.any():
        return numbers.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return read_values(cells)


def _with_visibility(rows: pl.DataFrame, table: MappedTable) -> pl.DataFrame:
    """Mark the products that the shop hides from its site as not on sale.

    A hidden variant, such as one size, stays on sale, because shoppers buy it on its product's
    page. In a Magento export, also mark a variant as out of stock if its product is.
    """
    variant, stock = pl.col("variant"), pl.col("in_stock")
    if "variants" in table:  # In Magento, a variant is in stock only if its parent is too.
        of_parent = stock.filter(~variant).min().over("item_id")
        rows = rows.with_columns(in_stock=pl.min_horizontal(of_parent, stock))
    shown = pl.when(~variant).then(visible(table))
    return rows.with_columns(on_sale=pl.min_horizontal("on_sale", shown))


def _respelt(rows: pl.DataFrame, table: MappedTable, known: Products) -> pl.DataFrame:
    """Replace different spellings of one item id, such as two forms of an ISBN, by one spelling.

    The spelling of a product that was read earlier, in `known`, is preferred.
    """
    titles = rows.group_by("item_id").agg(pl.col("title").min(), since=pl.lit(0))
    stored = known.items.select("item_id", pl.col("^title$"), since=pl.lit(None, pl.Int32))
    both = pl.concat([stored, titles], how="diagonal").unique("item_id", keep="first")
    pairs = same_items(both)
    note_spellings(pairs, table.reader.report)
    return rows.with_columns(pl.col("item_id").replace(pairs["item_id"], pairs["product"]))


def _one_row_each(rows: pl.DataFrame, table: MappedTable, known: Products) -> pl.DataFrame:
    """Merge the catalogue rows of each product, such as its sizes or copies, into one row.

    The product's own row, or else the row with the fewest blanks, gives the values, and the other
    rows fill its blanks. The product is in stock if any of its variants is, and costs as much as
    the cheapest variant that can be bought.
    """
    other_ids = [name for name in rows.columns if name.startswith(OTHER_IDS)]
    values = [n for n in rows.columns if n not in ("item_id", "file", "row", *other_ids)]
    variant, price = pl.col("variant"), pl.col("price").cast(pl.Float64)
    untitled, n_blanks = pl.col("title").is_null(), pl.sum_horizontal(pl.col(values).is_null())
    repeated = rows["item_id"].is_duplicated()
    several = rows.filter(repeated).sort(
        variant, untitled, pl.when(variant).then(price), n_blanks, *values, nulls_last=True
    )
    spare = ~pl.col("item_id").is_first_distinct()
    table.reader.report.drop(several, spare, "variant, copy or repeat of another row")
    facts = ("on_sale", "available", "in_stock")
    is_offered = pl.min_horizontal(facts).fill_null(value=True)
    # If each variant states its stock, the product's own row does not count.
    stock = pl.col("in_stock")
    of_variants = (stock & pl.col("on_sale").fill_null(value=True)).filter(variant).max()
    of_variants = pl.when(stock.filter(variant).null_count() == 0).then(of_variants)
    merged = several.group_by("item_id").agg(
        pl.col("file", "row", *values).exclude("price", *facts).drop_nulls().first(),
        pl.col("price").sort_by(variant, ~is_offered, price).drop_nulls().first(),
        pl.col("on_sale").filter(~variant).drop_nulls().first().fill_null(pl.col("on_sale").max()),
        pl.col("available").max(),
        of_variants.fill_null(stock.max()).alias("in_stock"),
        pl.col(other_ids).drop_nulls().unique().sort().str.join("\n").replace("", None),
    )
    items = pl.concat([rows.filter(~repeated), merged], how="diagonal").sort("row")
    items = items.with_columns(in_stock=pl.min_horizontal("in_stock", "available"), listed=True)
    items = _without_lone_variants(items, other_ids, known)
    # A single id column repeats the products' own ids, so keep only the spellings that differ.
    if len(other_ids) == 1 and other_ids[0] not in known.items and not rows["variant"].any():
        others = pl.when(pl.col(other_ids[0]) != pl.col("item_id")).then(other_ids[0])
        items = items.with_columns(others.alias(SPELLINGS)).drop(other_ids)
    return items.drop("variant", "available")


def _without_lone_variants(
    items: pl.DataFrame, other_ids: list[str], known: Products
) -> pl.DataFrame:
    """Ignore "sold out" and "not on sale" for a product if the file lacks some of its variants.

    The variants that the file does not mention may still be available.
    """
    shared = [name for name in other_ids if name in known.items]
    if not shared:
        return items
    stored = items.select("item_id").join(known.items, "item_id", "left", maintain_order="left")
    counts = [(items[n].str.count_matches("\n"), stored[n].str.count_matches("\n")) for n in shared]
    partial = pl.all_horizontal((given < all_).fill_null(value=False) for given, all_ in counts)
    return items.with_columns(
        pl.when(~partial | pl.col(name)).then(name).alias(name) for name in ("on_sale", "in_stock")
    )
