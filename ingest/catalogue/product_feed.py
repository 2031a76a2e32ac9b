"""Take from a product feed only what has changed since the previous fetch.

A feed is often hours old, so a value that it merely repeats must not undo a live change or a newer
file. Such a value only fills a blank, and gets no time. The records keep the previous fetch.
"""

from dataclasses import replace

import polars as pl

from ...core.arrays import DAY
from ...core.data.live_state import STOCK_FACTS, VARIANT_FACTS
from ..records import Records
from ..sources.files import written_at
from ..table.reader import MappedTable
from .facts import STATED, changed, ready_facts, stamped
from .items import ItemFacts
from .variants import with_file_variants

_PRODUCT, _VARIANT = ["item_id"], ["item_id", "ids"]
_FEED_TIME = "feed:time"
"""The column of `Records.feed_items` that holds the time of the last feed that had news."""


def with_previous_fetch(records: Records, earlier: Records) -> Records:
    """Carry the last download of the shop's product feed over to a rebuilt model.

    `earlier` holds the old model's stored data, and `records` holds the new model's. The feed's
    next download is compared with the last download, and only the differences are applied.

    If the rebuild used a catalogue file older than the last download, the file may have restored
    old prices and withdrawn products. So keep only ids: those in the last download, and those that
    were off sale. The next download then applies all its values, and marks as off sale each of
    those products that the feed lacks.
    """
    fetched, variants = earlier.feed_items, earlier.feed_variants
    if _FEED_TIME in fetched and (records.listed_at or 0) < fetched[_FEED_TIME][0]:
        off_sale = earlier.items.filter(~pl.col("on_sale"))
        ids = pl.concat([fetched["item_id"], off_sale["item_id"]])
        fetched, variants = ids.unique().sort().to_frame(), variants.clear()
    return replace(records, feed_items=fetched, feed_variants=variants)


def with_feed(records: Records, table: MappedTable, fetched: ItemFacts) -> Records:
    """Update the stored catalogue with what has changed in a product feed since its last download.

    `table` is the downloaded feed, and `fetched` holds the products and variants read from it. A
    product that has left the feed is taken off sale. If nothing has changed, return the same
    `records` object. Raise `InputError` if the feed has lost more than half of its products.
    """
    products = fetched.products.drop("file", "row").sort("item_id")
    variants = fetched.variants.sort(_VARIANT)
    values = products.drop("listed")
    feed_time = seconds = written_at(table.source)
    if _FEED_TIME in records.feed_items:
        earlier, earlier_variants = records.feed_items, records.feed_variants
        news = _news(values, earlier, _PRODUCT, values.columns[1:])
        variant_news = _news(variants, earlier_variants, _VARIANT, [*VARIANT_FACTS])
    else:  # Nothing shows how old the first fetch is, so it undoes no live change of the last day.
        earlier = records.feed_items if len(records.feed_items) else values.clear()
        earlier_variants, seconds = variants.clear(), seconds - DAY
        news, variant_news = values, variants
    stamps = {fact: STATED + fact for fact in values.columns[1:]}
    news = _unless_outdated(news, records.items, _PRODUCT, stamps, feed_time)
    stamps = {fact: f"{fact}_at" for fact in VARIANT_FACTS}
    variant_news = _unless_outdated(variant_news, records.variants, _VARIANT, stamps, feed_time)

    gone = earlier.join(products, "item_id", "anti").select("item_id", on_sale=False)
    on_sale = records.items.filter("listed", pl.col("on_sale").fill_null(value=True))
    n_lost = len(gone.join(on_sale, "item_id", "semi"))
    if 2 * n_lost > len(earlier):
        raise table.refusal(
            f"it lacks {n_lost:,} of the {len(earlier):,} products of the previous fetch. If they "
            "are really gone, build the model again from the new catalogue."
        )
    blanks = _blanks_filled(values, records.items)
    gone_variants = earlier_variants.join(variants, _VARIANT, "anti").select(_VARIANT)
    news, variant_news = _filled(news, values.columns[1:]), _filled(variant_news, [*VARIANT_FACTS])
    if not any(map(len, (news, blanks, gone, variant_news, gone_variants))):
        return records

    items = records.items
    listed = products.select("item_id", "listed")
    for rows in blanks, stamped(news, seconds), stamped(gone, seconds):
        rows = rows.join(listed, "item_id", "left")
        items = changed(
            items, ready_facts(rows.with_columns(pl.col("listed").fill_null(value=False)))
        )

    # A product with no variants so far gets them all, or one variant would decide its stock.
    stock_news = pl.concat([variant_news["item_id"], _filled(blanks, ["in_stock"])["item_id"]])
    first_variants = variants.filter(pl.col("item_id").is_in(stock_news.implode()))
    first_variants = first_variants.join(records.variants, "item_id", "anti")
    gone_variants = gone_variants.with_columns(
        in_stock=pl.lit(None, pl.Boolean), on_sale=False, stock_count=None, names_product=True
    )
    stored = records.variants
    for rows in (
        _dated(first_variants, None),
        _dated(gone_variants.join(stored, "item_id", "semi"), seconds),
        _dated(variant_news, seconds),
    ):
        stored = with_file_variants(stored, rows)
    values = values.with_columns(pl.lit(feed_time).alias(_FEED_TIME))
    return replace(records, items=items, variants=stored, feed_items=values, feed_variants=variants)


def _unless_outdated(
    news: pl.DataFrame, stored: pl.DataFrame, key: list[str], stamps: dict[str, str], seconds: float
) -> pl.DataFrame:
    """Replace with null each value from a product feed if the stored value is newer than the feed.

    `news` holds the feed's changed values, and `seconds` is the feed's time. Its rows are matched
    to `stored` by the id columns in `key`. `stamps` maps each column of values to its column of
    timestamps in `stored`. A stock count uses the timestamp of `in_stock`.
    """
    stamps = stamps | {"stock_count": stamps["in_stock"]}
    known = news.select(key).join(stored.unique(key), key, "left", maintain_order="left")
    return news.with_columns(
        pl.when(known[stamp].fill_null(0).floor() <= seconds).then(fact).alias(fact)
        for fact, stamp in stamps.items()
        if stamp in known
    )


def _news(
    rows: pl.DataFrame, earlier: pl.DataFrame, key: list[str], facts: list[str]
) -> pl.DataFrame:
    """Return a product feed's `rows` with null for each value that has not changed.

    `earlier` holds the feed's previous download. `key` names the id columns that match the rows,
    and `facts` names the columns to compare. A row that is new to the feed is on sale unless it
    says otherwise. If a stock count has risen, `in_stock` is kept as if it had changed.
    """
    earlier = pl.concat([earlier, rows.clear()], how="diagonal_relaxed")
    before = rows.select(key).join(
        earlier.with_columns(was_there=True), key, "left", maintain_order="left"
    )
    is_news = {fact: rows[fact].ne_missing(before[fact]) for fact in facts}
    is_news["in_stock"] |= (rows["stock_count"] > before["stock_count"]).fill_null(value=False)
    news = rows.with_columns(pl.when(is_news[fact]).then(fact).alias(fact) for fact in facts)
    has_entered = pl.when(before["was_there"].is_null()).then(pl.lit(value=True))
    return news.with_columns(pl.col("on_sale").fill_null(has_entered))


def _blanks_filled(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Return the values in a product feed's `rows` that would fill blanks in the stored catalogue.

    The other cells become null, and rows with nothing to fill are dropped. A new build can leave
    such blanks, if its catalogue file has fewer details than the feed.
    """
    stored = pl.concat([stored, rows.clear()], how="diagonal_relaxed")
    known = rows.select("item_id").join(stored, "item_id", "left", maintain_order="left")
    facts = rows.columns[1:]
    return _filled(
        rows.with_columns(pl.when(known[n].is_null()).then(n).alias(n) for n in facts), facts
    )


def _filled(rows: pl.DataFrame, facts: list[str]) -> pl.DataFrame:
    return rows.filter(pl.any_horizontal(pl.col(facts).is_not_null()))


def _dated(variants: pl.DataFrame, seconds: float | None) -> pl.DataFrame:
    """Add the timestamp `seconds` to each non-blank stock or on-sale value of a feed's variants.

    Also set the column `described` to false, which says that the rows may be only some of a
    product's variants, such as two of its five sizes.
    """
    times = {
        f"{fact}_at": pl.when(pl.col(fact).is_not_null()).then(pl.lit(seconds, pl.Float64))
        for fact in STOCK_FACTS
    }
    return variants.with_columns(**times, described=False)
