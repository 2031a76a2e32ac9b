"""All the events tables together, and what they add to the catalogue."""

from collections.abc import Sequence

import polars as pl

from ..core.events import Kind
from .accounts import some
from .cells.distinct import by_distinct, coded
from .charges import without_charges
from .files import Source
from .lines import LINE, read_lines
from .matching import SPELLINGS, Products, same_items
from .overlaps import reconciled
from .tables import Reader, Table

SALE = (pl.col("kind") == Kind.PURCHASE) & (pl.col("quantity") > 0)
_SCALES = (5, 10, 20, 100)
_TOO_MANY_STRANGERS = 20


def read_history(
    reader: Reader, sources: Sequence[Source], items: pl.DataFrame, stored: pl.DataFrame | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The lines that stand, `stored` ones first, and the catalogue with a row for each item."""
    parts = []
    products = Products(items if sources else items.clear())
    for source in sources:
        table = reader.open(source, "events")
        parts.append(read_lines(table, products))
        if stored is None:
            table.require_rows()
        _require_a_match(table, parts[-1], items, 1 if stored is None else _TOO_MANY_STRANGERS)
    new = _with_shares(pl.concat(parts or [LINE.to_frame()]), reader)
    lines = new if stored is None else pl.concat([stored, new])
    lines = lines.with_columns(coded(lines["item_id"]))
    if "title" not in items:
        items = items.with_columns(title=pl.lit(None, pl.String))
    lines, spellings = _respelt(lines, items, reader)
    lines = reconciled(lines, reader.accounts)
    named = _named_items(lines, items)
    lines = without_charges(lines, named, reader)
    return lines, _with_spellings(_with_unlisted(items, named, lines), spellings)


def _require_a_match(table: Table, lines: pl.DataFrame, items: pl.DataFrame, fewest: int) -> None:
    """Refuse events that share no id with the catalogue, if they name `fewest` items or more."""
    listed, ids = items["item_id"].filter(items["listed"]), lines["item_id"]
    if not len(listed) or any(part.is_in(listed.implode()).any() for part in (ids.head(100), ids)):
        return
    if ids.n_unique() >= fewest and not _is_open(items):
        header = (table.headers("item_id") or table.headers("title"))[0]
        raise table.refusal(
            f"no id under {header} is in the catalogue. The events name "
            f"{some(ids.unique().sort())}; the catalogue has {some(listed.sort())}. "
            "Name the columns that hold the same ids, with --map FILE:item_id=HEADER."
        )


def _with_shares(lines: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    """Ratings as shares of the scale. On a scale of stars, 0 means that none was given."""
    ratings = lines["rating"].drop_nulls()
    if not len(ratings):
        return lines
    scale = reader.settings.rating_scale
    if scale is None:
        # A stray 55 among stars must not turn every other rating into a dislike.
        top = ratings.quantile(0.99, "higher") or 0
        shares = top <= 1 and ((ratings > 0) & (ratings < 1)).any()
        scale = 1 if shares else next((scale for scale in _SCALES if top <= scale), _SCALES[-1])
        reader.learned["rating_scale"] = scale
        reader.accounts.notes.append(f"Ratings were read as out of {scale} (see --rating-scale).")
    rating = pl.col("rating")
    lines = reader.accounts.drop(lines, ~rating.is_between(0, scale), "rating outside the scale")
    share = pl.when((rating > 0) | (scale <= 1)).then(rating / scale)
    return lines.with_columns(share.cast(pl.Float32))


def _named_items(lines: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """A row for each item that the lines name: the catalogue's, or else a title from the lines.

    That title is the commonest among paid sales.
    """
    paid = SALE & (pl.col("price") > 0).fill_null(True)
    titled = lines.select("item_id", "title", paid=paid).drop_nulls("title")
    counts = titled.group_by("item_id", "title").agg(pl.col("paid").sum(), pl.len())
    best = counts.sort("paid", "len", "title", descending=[True, True, False])
    best = best.unique("item_id", keep="first").select(pl.col("item_id").cast(pl.String), "title")
    named = lines.select(pl.col("item_id").unique().cast(pl.String)).join(items, "item_id", "left")
    title = pl.when("listed").then("title").otherwise(pl.coalesce("title", "title_right"))
    return named.join(best, "item_id", "left").with_columns(title).drop("title_right")


def _respelt(lines: pl.DataFrame, items: pl.DataFrame, reader: Reader) -> tuple[pl.DataFrame, ...]:
    """The lines with one spelling for each product, and the spellings that were replaced."""
    new = _named_items(lines, items).filter(pl.col("listed").is_null())
    known = (
        items.select("item_id", "title", fixed=True)
        if len(new)
        else items.select("item_id", "title", fixed=True).clear()
    )
    pairs = same_items(
        pl.concat([known, new.select("item_id", "title", fixed=False)]), reader.accounts
    )
    if len(pairs):
        ids = by_distinct(lines["item_id"], lambda ids: coded(ids.replace(*pairs)))
        lines = lines.with_columns(item_id=ids)
    return lines, pairs


def _is_open(items: pl.DataFrame) -> bool:
    """Whether items that only the events name are offered, as when there is no catalogue."""
    return not items["listed"].any() or bool((items["available"] & ~items["listed"]).any())


def _with_unlisted(items: pl.DataFrame, named: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    def among(chosen: pl.Expr) -> pl.Expr:
        ids = lines.select(pl.col("item_id").filter(chosen).unique().cast(pl.String))
        return pl.col("item_id").is_in(ids.to_series().implode())

    wanted, offered = pl.col("quantity") > 0, _is_open(items)
    new = named.filter(pl.col("listed").is_null())
    if len(new):
        new = new.filter(among(pl.col("quantity").is_not_null()))
        items = pl.concat([items, new.with_columns(listed=False, available=False)], how="diagonal")
    if not offered:
        return items
    first_sold = ~pl.col("listed") & among(wanted) & ~among(wanted & (pl.col("file") < 0))
    return items.with_columns(available=pl.col("available").fill_null(True) | first_sold)


def _with_spellings(items: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Remember the spellings, for a later file that has no titles to confirm them."""
    if not len(pairs):
        return items
    joined = pairs.group_by("product").agg(pl.col("item_id").sort().str.join("\n"))
    added = pl.col("item_id").replace_strict(*joined, default=None)
    both = pl.concat_str(pl.col(f"^{SPELLINGS}$"), added, separator="\n", ignore_nulls=True)
    return items.with_columns(both.replace("", None).alias(SPELLINGS))
