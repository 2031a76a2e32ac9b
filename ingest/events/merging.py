"""All the events tables together, and what they add to the catalogue."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ...core.messages import some
from ..catalogue.id_resolution import SPELLINGS, Products, same_items
from ..catalogue.non_products import without_charges
from ..sources.files import Source
from ..table.reader import MappedTable, Reader
from .deduplication import reconciled
from .lines import SALE, Lines
from .parsing import read_events

_SCALES = (5, 10, 20, 100)
_TOO_MANY_STRANGERS = 20


def read_history(
    reader: Reader, sources: Sequence[Source], items: pl.DataFrame, stored: Lines | None = None
) -> tuple[Lines, pl.DataFrame]:
    """The lines that stand, `stored` ones first, and the catalogue with a row for each item."""
    if "title" not in items:
        items = items.with_columns(title=pl.lit(None, pl.String))
    parts = [] if stored is None else [stored]
    products = Products(items if sources else items.clear())
    for source in sources:
        table = reader.open(source, "events")
        parts.append(read_events(table, products))
        if stored is None:
            table.require_rows()
        _require_a_match(table, parts[-1], items, 1 if stored is None else _TOO_MANY_STRANGERS)
    lines = Lines.joined(parts)
    lines = lines.with_frame(_with_shares(lines.frame, reader))
    named = _named_items(lines, items)
    spellings = _spellings(named, items, reader)
    if len(spellings):
        lines = lines.with_named(item=lines["item"].map(lambda ids: ids.replace(*spellings)))
    standing = lines.with_frame(reconciled(lines.frame, reader.report))
    if len(spellings) or len(parts) > 1:
        named = _named_items(standing, items)
    lines = lines.with_frame(without_charges(standing.frame, named, "item", reader))
    return lines, _with_spellings(_with_unlisted(items, named, lines), spellings)


def _require_a_match(table: MappedTable, lines: Lines, items: pl.DataFrame, fewest: int) -> None:
    """Refuse events that share no id with the catalogue, if they name `fewest` items or more."""
    listed, ids = items["item_id"].filter(items["listed"]), lines["item"].values
    if len(ids) < fewest or _is_open(items):
        return
    if ids.str.to_uppercase().is_in(items["item_id"].str.to_uppercase().implode()).any():
        return
    header = (table.headers("item_id") or table.headers("title"))[0]
    raise table.refusal(
        f"no id under {header} is in the catalogue. The events name "
        f"{some(ids.sort())}; the catalogue has {some(listed.sort())}. "
        "Name the columns that hold the same ids, with --map FILE:item_id=HEADER."
    )


def _with_shares(lines: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    """New ratings as shares of the scale. On a scale of stars, 0 means that none was given."""
    rating, new = pl.col("rating"), pl.col("file") >= 0
    ratings = lines.select(rating.filter(new & rating.is_not_null())).to_series()
    if not len(ratings):
        return lines
    scale = reader.settings.rating_scale
    if scale is None:
        # A stray 55 among stars must not turn every other rating into a dislike.
        top = ratings.quantile(0.99, "higher") or 0
        shares = top <= 1 and ((ratings > 0) & (ratings < 1)).any()
        scale = 1 if shares else next((scale for scale in _SCALES if top <= scale), _SCALES[-1])
        reader.learned["rating_scale"] = scale
        reader.report.notes.append(f"Ratings were read as out of {scale} (see --rating-scale).")
    outside = new & ~rating.is_between(0, scale)
    lines = reader.report.drop(lines, outside, "rating outside the scale")
    share = pl.when(~new).then(rating).when((rating > 0) | (scale <= 1)).then(rating / scale)
    return lines.with_columns(share.cast(pl.Float32))


def _named_items(lines: Lines, items: pl.DataFrame) -> pl.DataFrame:
    """For each `item` of the lines, its row of the catalogue, or else a title from the lines.

    That title is the commonest among paid sales.
    """
    named = lines["item"].values.to_frame("item_id").with_row_index("item")
    named = named.join(items, "item_id", "left", maintain_order="left")
    nameless = named["title"].is_null() & ~named["listed"].fill_null(False)
    if not len(lines["title"].values) or not nameless.any():
        return named
    titles = _commonest_titles(lines)
    return named.with_columns(title=titles.zip_with(nameless, named["title"]))


def _commonest_titles(lines: Lines) -> pl.Series:
    paid = SALE & (pl.col("price") > 0).fill_null(True)
    titled = lines.frame.select("item", "title", paid=paid).drop_nulls()
    item, title = titled["item"].to_numpy(), titled["title"].to_numpy()
    best = np.full(len(lines["item"].values), -1, np.int32)
    best[item] = title
    # Only the few items with several titles need counting.
    disputed = np.zeros(len(best), bool)
    disputed[item[best[item] != title]] = True
    counts = titled.filter(disputed[item]).group_by("item", "title").agg(pl.sum("paid"), pl.len())
    spelt = pl.lit(lines["title"].values).gather("title")
    counts = counts.sort("paid", "len", spelt, descending=[True, True, False])
    winners = counts.unique("item", keep="first")
    best[winners["item"].to_numpy()] = winners["title"].to_numpy()
    return lines["title"].values.gather(pl.Series(best).replace(-1, None))


def _spellings(named: pl.DataFrame, items: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    """The ids, new to the catalogue, that spell another item's id differently."""
    new = named.filter(pl.col("listed").is_null()).select("item_id", "title", fixed=False)
    known = items.select("item_id", "title", fixed=True)
    return same_items(pl.concat([known, new]) if len(new) else new, reader.report)


def _is_open(items: pl.DataFrame) -> bool:
    """Whether items that only the events name are offered, as when there is no catalogue."""
    return not items["listed"].any() or bool((items["available"] & ~items["listed"]).any())


def _with_unlisted(items: pl.DataFrame, named: pl.DataFrame, lines: Lines) -> pl.DataFrame:
    """Add the items that only the lines name. An open shop offers each from its first sale."""

    def among(chosen: pl.Expr) -> pl.Series:
        codes = lines.frame.select(pl.col("item").filter(chosen)).to_series()
        found = np.zeros(len(named), bool)
        found[codes.to_numpy()] = True
        return pl.Series(found)

    taken, offered = pl.col("quantity") > 0, _is_open(items)
    wanted = among(taken)
    new = named.with_columns(listed=False, available=wanted & offered).drop("item")
    new = new.filter(named["listed"].is_null() & (wanted | among(~taken)))
    items = pl.concat([items, new], how="diagonal")
    if not offered:
        return items
    first_sold = wanted & ~among(taken & (pl.col("file") < 0)) & ~named["listed"]
    revived = pl.col("item_id").is_in(named["item_id"].filter(first_sold).implode())
    return items.with_columns(pl.col("available") | revived)


def _with_spellings(items: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Remember the spellings, for a later file that has no titles to confirm them."""
    if not len(pairs):
        return items
    joined = pairs.group_by("product").agg(pl.col("item_id").sort().str.join("\n"))
    added = pl.col("item_id").replace_strict(*joined, default=None)
    both = pl.concat_str(pl.col(f"^{SPELLINGS}$"), added, separator="\n", ignore_nulls=True)
    return items.with_columns(both.replace("", None).alias(SPELLINGS))
