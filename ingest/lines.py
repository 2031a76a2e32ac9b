"""One events table to typed lines: who, what, when, how many, and whether it still stands."""

import polars as pl

from ..core.events import Kind
from .accounts import counted, some
from .cells.distinct import by_distinct, coded, each_distinct, stripped, unless, where
from .cells.identifiers import read_ids
from .cells.prose import read_title
from .matching import Products, examples
from .tables import Table, masked
from .vocabulary import key, keys, pattern, words

LINE = pl.Schema(
    {
        "file": pl.Int32,
        "row": pl.UInt32,
        "item_id": pl.String,
        "customer_id": pl.String,
        "session_id": pl.String,
        "order_id": pl.String,
        "time": pl.Int64,
        "kind": pl.Int8,
        "quantity": pl.Float32,
        "rating": pl.Float32,
        "seconds": pl.Float32,
        "weight": pl.Float32,
        "title": pl.String,
        "price": pl.Float32,
        "cancelled": pl.Boolean,
    }
)

_RETURN, _LOAN, _OTHER = -1, -2, -3
_EVENTS = {kind.name.lower(): int(kind) for kind in Kind} | {"return": _RETURN, "loan": _LOAN}
_NUMBERS = ("quantity", "rating", "seconds", "weight", "returned")
_MOST_CLASSES, _ORDERS_IN_A_CLASS = 5, 100


def read_lines(table: Table, products: Products) -> pl.DataFrame:
    """The table's rows in their order, as `LINE`. Cancelled ones are marked and still there."""
    if "title" not in table:
        table.require("item_id")
    groups = {name: _first(table, name) for name in ("session_id", "order_id")}
    titles = by_distinct(table.text("title"), read_title)
    lines = table.rows.with_columns(
        **groups,
        **{name: table.numbers(name) for name in _NUMBERS},
        item_id=_items(table, products, titles),
        customer_id=_customers(table, groups["order_id"].fill_null(groups["session_id"])),
        time=table.times("time"),
        kind=_kinds(table),
        title=titles,
        price=table.numbers("price", vital=False),
        cancelled=_cancelled(table),
    )
    lines = _interpreted(_filled_within_orders(lines, table), table)
    return _with_returned(lines).select(LINE.names()).cast(LINE)


def without_guests(ids: pl.Series, table: Table) -> pl.Series:
    given = pl.Series([*table.reader.settings.guest_ids, *table.layout.guest_ids], dtype=pl.String)
    if len(given):
        ids = unless(ids, ids.is_in(read_ids(given).implode()))
    guests = "|".join(map(pl.escape_regex, words("customers.guests")))
    return where(ids, ids.str.contains(f"(?i)^(?:{guests})$"), lambda ids: ids.clear(len(ids)))


def _first(table: Table, column: str) -> pl.Series:
    return next(iter(table.ids(column).values()), table.text(column))


def _items(table: Table, products: Products, titles: pl.Series) -> pl.Series:
    """By the header that best matches the catalogue. Other headers and the title fill its gaps."""
    matches = products.match(table.ids("item_id"))
    ids = matches[0].ids if matches else table.text("item_id")
    if matches:
        table.account.columns["item_id"] = [match.header for match in matches]
        if len(renamed := matches[0].renamed):
            table.note(
                f"found {counted(len(renamed), 'item id')} among the catalogue's other ids and "
                f"spellings: {examples(renamed)}."
            )
        found = (unless(match.ids, ~match.found) for match in matches if match.found.any())
        ids = pl.select(pl.coalesce(*found, ids)).to_series() if len(matches) > 1 else ids
    else:
        table.note("no header looks like item_id, so items are told apart by their titles.")
    if not ids.has_nulls():
        return ids
    spare = [match.ids for match in matches[1:]]
    ids = ids.fill_null(by_distinct(titles, products.by_title))
    for clue in (*spare, titles):
        clues = pl.DataFrame({"id": ids, "clue": clue})
        sure = clues.drop_nulls().unique().unique("clue", keep="none")
        ids = ids.fill_null(clues.join(sure, "clue", "left", maintain_order="left")["id_right"])
    return pl.select(
        pl.coalesce(
            ids, titles if not spare else titles.fill_null(f"{matches[1].header}:" + spare[0])
        )
    ).to_series()


def _customers(table: Table, baskets: pl.Series) -> pl.Series:
    """By the first header that tells people apart."""
    for header, ids in table.ids("customer_id").items():
        ids = without_guests(ids, table)
        if not ids.count():
            continue
        if _is_identity(ids, baskets):
            table.account.columns["customer_id"] = [header]
            if ids.head(1000).str.contains("@", literal=True).any():
                table.note(
                    f"the customer ids under {header} are e-mail addresses, and a model stores "
                    "its ids. Guard it as you guard this file, or add --map customer_id=."
                )
            return ids
        values = some(map(masked, ids.drop_nulls().unique().sort()))
        problem = f"{header} holds only {values}, so it does not tell customers apart"
        table.account.columns["customer_id"].remove(header)
        if not baskets.count() and not table.headers("customer_id"):
            raise table.refusal(
                f"{problem}, and there are no orders to use instead. "
                "Name a column with --map customer_id=HEADER or --map order_id=HEADER."
            )
        table.note(f"{problem}. It was not read; without customers, each order is a basket.")
    if not table.headers("customer_id"):
        table.account.columns.pop("customer_id", None)
    return table.text("customer_id").clear(len(table.rows))


def _is_identity(ids: pl.Series, baskets: pl.Series) -> bool:
    """False for a few words that sort customers into classes, such as new and returning."""
    if ids.head(10_000).n_unique() > 2 * _MOST_CLASSES:
        return True
    values = ids.drop_nulls().unique()
    if len(values) > _MOST_CLASSES or values.str.contains("[0-9@]").any():
        return True
    orders = baskets.filter(ids.is_not_null()).n_unique() if baskets.count() else ids.count()
    classes = keys("customers.classes").issuperset(map(key, values))
    return not classes and orders < _ORDERS_IN_A_CLASS * len(values)


def _kinds(table: Table) -> pl.Series:
    """A `Kind`, `_RETURN` or `_OTHER` for each row, and null where it does not say."""
    meanings = {word: code for name, code in _EVENTS.items() for word in keys(f"events.{name}")}
    if table.layout.events:
        meanings = dict.fromkeys(map(key, table.layout.events), _LOAN)
    cells = by_distinct(table.text("event"), stripped)
    kinds = each_distinct(cells, lambda word: meanings.get(key(word), _OTHER), pl.Int8)
    unknown = cells.filter(kinds == _OTHER).unique().sort()
    if len(unknown) and not table.layout.events:
        problem = f"under {table.headers('event')[0]}, these are no known events: {some(unknown)}."
        if (kinds == _OTHER).all():
            raise table.refusal(
                f"{problem} Use {', '.join(_EVENTS)}, or leave the column out with --map event=."
            )
        table.note(problem)
    # A library's return ends a loan, and does not undo it.
    return (
        kinds.replace({_LOAN: Kind.PURCHASE, _RETURN: _OTHER}) if (kinds == _LOAN).any() else kinds
    )


def _cancelled(table: Table) -> pl.Series:
    undone = pattern("status.cancelled")
    if "order_id" in table or "quantity" in table:
        undone += f"|{pattern('status.returned')}"

    def by_status(cells: pl.Series) -> pl.Series:
        cells = cells.str.replace_all("_", " ")
        return cells.str.contains(undone) & ~cells.str.contains(pattern("status.unless"))

    def by_mark(cells: pl.Series) -> pl.Series:
        marks = stripped(cells).str.to_lowercase()
        return marks.is_not_null() & ~marks.is_in(["0", "0.0", *words("no")])

    cancelled = by_distinct(table.text("cancelled"), by_mark).fill_null(False)
    for header in table.headers("status"):
        cancelled |= by_distinct(table.cells[header], by_status).fill_null(False)
    return cancelled


def _filled_within_orders(lines: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Give an order's customer, time and status to the rows that leave them blank."""
    undated = "time" in table and lines["time"].has_nulls()
    if "order_id" not in table or not (table.layout.first_row or undated):
        return lines
    bare = pl.col("order_id").is_not_null() & (pl.col("time").is_null() | table.layout.first_row)
    orders = coded(lines["order_id"])
    return lines.with_columns(
        *(
            pl.when(bare & pl.col(name).is_null())
            .then(pl.col(name).min().over(orders))
            .otherwise(name)
            .alias(name)
            for name in ("customer_id", "time")
        ),
        cancelled=pl.col("cancelled") | (bare & pl.col("cancelled").any().over(orders)),
    )


def _interpreted(lines: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Settle each row's kind and sign, and drop the rows that tell of nobody's interest."""
    drop = table.reader.accounts.drop
    kind, quantity, rating = pl.col("kind"), pl.col("quantity"), pl.col("rating")
    lines = drop(lines, kind == _OTHER, "other kind of event")
    lines = drop(lines, pl.col("item_id").is_null(), "no item id")
    for name in _NUMBERS:
        lines = drop(lines, pl.col(name).is_nan(), f"unreadable {name}")
    lines = drop(
        lines, (pl.col("weight") < 0) | (pl.col("seconds") < 0), "negative weight or seconds"
    )
    rated = rating.is_not_null() & pl.col("order_id").is_null() & quantity.is_null()
    sale = (kind == Kind.PURCHASE) | kind.is_null()
    lines = lines.with_columns(
        kind=pl.when(kind == _RETURN)
        .then(Kind.PURCHASE)
        .otherwise(kind)
        .fill_null(pl.when(rated).then(Kind.RATING).otherwise(Kind.PURCHASE)),
        quantity=pl.when(kind == _RETURN)
        .then(-quantity.fill_null(1).abs())
        .when(sale | (quantity != 0))
        .then(quantity)
        .fill_null(1),
        weight=pl.col("weight").fill_null(1),
    )
    lines = drop(lines, (quantity == 0) & ~pl.col("cancelled"), "quantity of 0")
    if (lines["price"] > 0).any() and (
        "customer_id" in table or "order_id" not in table or not table.layout.name
    ):
        nobody = pl.col("customer_id").is_null() & pl.col("session_id").is_null()
        lines = drop(lines, nobody & (pl.col("price") == 0) & (kind == Kind.PURCHASE), "stock note")
    return lines


def _with_returned(lines: pl.DataFrame) -> pl.DataFrame:
    """A column of returned quantities becomes return lines, which are no rows of the file."""
    returns = lines.filter(pl.col("returned") != 0)
    returns = returns.with_columns(quantity=-pl.col("returned").abs(), row=pl.lit(0, pl.UInt32))
    return pl.concat([lines, returns]) if len(returns) else lines
