"""Turn live events and changes to items into lines and facts, beside those of the shop's files.

The journal and its archive keep the live data. So it is added to the records for each derivation,
and is never stored with them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ..core.arrays import DAY
from ..core.data.events import Kind
from ..core.data.live_state import STOCK_FACTS, VARIANT_FACTS, variant_or_blank, with_live_change
from ..core.data.shop_clock import ShopClock
from .catalogue.facts import STATED, changed, ready_facts
from .catalogue.id_resolution import Products
from .catalogue.items import read_text
from .catalogue.variants import variants_by_product, with_variants_replaced
from .cells.categorical import Categorical
from .cells.identifiers import isbn_keys
from .derivation import IngestResult, derive
from .events.history import current_lines
from .events.lines import LINE, LOAN, NAMED, LineOrigin, Lines, LineScan
from .records import Records
from .schema.mapping import Layout
from .settings import IngestSettings
from .table.report import IngestReport

_KINDS = {kind.name.lower(): int(kind) for kind in Kind} | {
    "loan": LOAN,
    "return": int(Kind.PURCHASE),
}
_OVERRULED_BY_LATER = {
    "cart": 0,
    "remove_from_cart": 0,
    "wishlist": 1,
    "remove_from_wishlist": 1,
    "rating": 2,
}
"""Events whose order matters. An event overrules the earlier events that have the same number."""
_UNLISTED = f"{STATED}listed"
_NOT_TEXT = {
    "in_stock": pl.Boolean,
    "on_sale": pl.Boolean,
    "published": pl.Int64,
    "stock_count": pl.Float32,
}


class Change(NamedTuple):
    """A new value for one field of an item, such as its price, sent live and not in a file.

    `fact` is the field's name.
    """

    item_id: str
    variant: str
    """The id of the variant that changed, or blank if the change is about the whole product."""
    fact: str
    value: str | float
    received: float


def with_live_lines(records: Records, events: pl.DataFrame, settings: IngestSettings) -> Records:
    """Append the events that the running service received to those from the shop's files.

    `records` holds the files' rows. `events` has the columns of the service's database table
    `events`.
    """
    events = events.filter(pl.col("event").is_in(list(_KINDS)))
    if not len(events):
        return records
    if not settings.stores_customers:
        events = events.with_columns(customer=pl.lit(None, pl.String))
    gifts = events.filter(pl.col("gift") == 1, event="purchase").with_columns(event=pl.lit("gift"))
    events = pl.concat([_last_of_each_second(events), gifts])
    named = {
        "item": Categorical.of(events["item"]),
        "variant": Categorical.of(events["variant"].fill_null(events["item"])).map(isbn_keys),
        "customer": Categorical.of(events["customer"]),
        "session": Categorical.of(events["session"]),
        "order": Categorical.of(events["order_id"]),
        "title": Categorical.blank(len(events)),
    }
    quantity = pl.col("quantity").fill_null(1)
    is_backdated = pl.col("received") - pl.col("time") > 7 * DAY
    offsets = ShopClock(settings.utc_offset).offsets(events["time"].to_numpy())
    frame = events.select(
        "price",
        "seconds",
        "received",
        file=-1,
        row=0,
        statement=pl.when(is_backdated)
        .then(LineOrigin.BACKDATED.value)
        .otherwise(LineOrigin.STAMPED.value),
        reach=None,
        time=pl.col("time").floor() + pl.Series(offsets),
        kind=pl.col("event").replace_strict(_KINDS, return_dtype=pl.Int8),
        quantity=pl.when(pl.col("event") == "return").then(-quantity).otherwise(quantity),
        rating=pl.col("rating") / 5,
        weight=1,
        cancelled=False,
        has_quantity=True,
        price_is_total=False,
        **{name: named[name].codes for name in NAMED},
    )
    lines = Lines(
        frame.select(LINE.names()).cast(LINE), {name: named[name].values for name in NAMED}
    )
    return replace(records, lines=Lines.joined([records.lines, lines]))


def _last_of_each_second(events: pl.DataFrame) -> pl.DataFrame:
    """Drop a cart, wishlist or rating event if a later one in the same second replaces it.

    A model stores times in whole seconds, so it could not tell which event came last.
    """
    family = pl.col("event").replace_strict(_OVERRULED_BY_LATER, default=None)
    guest = pl.when(pl.col("customer").is_null()).then("session")
    has_shopper = pl.coalesce("customer", "session").is_not_null()
    ordered = events.filter(family.is_not_null(), has_shopper).sort("time", "seq")
    key = pl.struct("customer", guest, "item", family, pl.col("time").floor())
    overruled = ordered.filter(~key.is_last_distinct())["seq"]
    return events.filter(~pl.col("seq").is_in(overruled.implode())) if len(overruled) else events


def derive_with(
    records: Records, changes: Sequence[Change], settings: IngestSettings, report: IngestReport
) -> IngestResult:
    """Build the dataset from the rows of the shop's files, with live changes to items applied.

    A live change is an update of an item, such as a new price, sent to the running service. A
    change applies only if it is newer than the file that gave the same field of that item.
    `changes` are in the order in which they arrived.
    """
    changes = _with_known_products(changes, records)
    records = _stamped_if_contested(records, {change.item_id for change in changes})
    variants, of_products = _changed_variants(records.variants, changes)
    items = changed(records.items, _newer(of_products, records.items)) if changes else records.items
    current = replace(records, items=items, variants=variants)
    read = derive(current, settings, report, with_sale_details=True)
    return replace(read, records=replace(records, lines=read.records.lines))


def _with_known_products(changes: Sequence[Change], records: Records) -> Sequence[Change]:
    """Replace a variant's SKU by its product's id in each item change, using the shop's files.

    This is needed if the change arrived before any catalogue file had that SKU.
    """
    listed = records.items.filter("listed")
    ids = pl.Series(sorted({change.item_id for change in changes}), dtype=pl.String)
    ids = ids.filter(~ids.is_in(listed["item_id"].implode()))
    if not len(ids):
        return changes
    products = Products(listed).by_other_id(ids)
    of_products = records.variants.filter(pl.col("item_id").is_in(products.implode()))
    variants, renamed = variants_by_product(of_products), {}
    for id_, product, key in zip(ids, products, isbn_keys(ids), strict=True):
        if product:
            variant = variant_or_blank(variants.get(product, ()), key)
            renamed[id_] = {"item_id": product, "variant": variant}
    return [change._replace(**renamed.get(change.item_id, {})) for change in changes]


def _stamped_if_contested(records: Records, item_ids: set[str]) -> Records:
    """Drop the timestamps of catalogue values, except for the items that have a live change.

    A live change is an update, such as a new price, that was sent to the running service.
    `item_ids` are the items that have such a change.

    A timestamp only serves to decide whether a file or a live change is newer. Any future change
    will be newer than all the files so far, so the other items need no timestamp. A product feed
    may be older than those files, so a shop with a feed keeps all its timestamps.
    """
    facts, contested = records.items, pl.col("item_id").is_in(item_ids)
    if item_ids and records.listed_at:  # A whole catalogue also states which items it lacks.
        lacking = pl.Series("item_id", sorted(item_ids.difference(facts["item_id"])), pl.String)
        lacking = lacking.to_frame().with_columns(
            pl.lit(records.listed_at).alias(_UNLISTED), listed=False
        )
        facts = pl.concat([facts, ready_facts(lacking)], how="diagonal")
    if len(records.feed_items):
        return replace(records, items=facts)
    stamps = [name for name in facts.columns if name.startswith(STATED)]
    if item_ids:
        facts = facts.with_columns(pl.when(contested).then(name).alias(name) for name in stamps)
    else:
        facts = facts.drop(stamps)
    variants = records.variants.with_columns(
        pl.when(contested).then(f"{fact}_at").alias(f"{fact}_at") for fact in STOCK_FACTS
    )
    return replace(records, items=facts, variants=variants)


def _changed_variants(
    variants: pl.DataFrame, changes: Sequence[Change]
) -> tuple[pl.DataFrame, list[Change]]:
    """Apply live changes of stock and on-sale status to product variants, such as sizes.

    A live change is an update that was sent to the running service. Return the updated variants,
    and the changes that apply to a product as a whole: the newest for each of its fields.
    """
    item_ids = {change.item_id for change in changes if change.fact in VARIANT_FACTS}
    by_product = variants_by_product(variants.filter(pl.col("item_id").is_in(item_ids)))
    of_products = {}
    for change in changes:
        item_id, id_, fact, value, received = change
        applies_to_product = True
        if fact in VARIANT_FACTS and item_id in by_product:
            by_product[item_id], applies_to_product = with_live_change(
                by_product[item_id], id_, fact, float(value), received
            )
        if applies_to_product:
            of_products[item_id, fact] = change
    return with_variants_replaced(variants, by_product), [*of_products.values()]


def _newer(changes: Sequence[Change], facts: pl.DataFrame) -> pl.DataFrame:
    """Turn live item changes into catalogue rows, with one row per item and one column per field.

    A live change is an update of an item, such as a new price, sent to the running service. A
    change is left out if the catalogue `facts` has a newer value for that field from a file.
    """
    items = pl.Series("item_id", sorted({one.item_id for one in changes}), pl.String).to_frame()
    by_fact: dict[str, list[Change]] = {}
    for change in changes:
        by_fact.setdefault(change.fact, []).append(change)
    for fact, rows in sorted(by_fact.items()):
        ids, _, _, values, received = zip(*rows, strict=True)
        cells = pl.Series(fact, values, strict=False)
        cells = (
            cells.cast(_NOT_TEXT[fact]) if fact in _NOT_TEXT else read_text(fact, cells, Layout())
        )
        given = pl.DataFrame({"item_id": ids, fact: cells})
        stamp = STATED + ("in_stock" if fact == "stock_count" else fact)
        if stamps := [name for name in (stamp, _UNLISTED) if name in facts]:
            stated = given.join(
                facts.select("item_id", *stamps), "item_id", "left", maintain_order="left"
            )
            given = given.filter(
                pl.Series(received) > stated.select(stamps).max_horizontal().fill_null(0)
            )
        items = items.join(given, "item_id", "left")
    # As in an update's file, a price or a count of stock alone does not list a new item.
    texts = [pl.col(name).is_not_null() for name in ("title", "description") if name in items]
    return ready_facts(items.with_columns(listed=pl.any_horizontal(texts) if texts else False))


def current_sales(
    exported: LineScan, live: pl.DataFrame, settings: IngestSettings, since: float
) -> pl.DataFrame:
    """Return the sales, loans and returns from `since` on, without duplicates and cancelled sales.

    `exported` has the rows of the shop's files, and `live` the live purchases, loans and returns.
    The column `live_row` is the row of `live` that a line is or replaces, if there is such a row.
    `since` is in seconds, in the shop's local time.
    """
    is_sale, recent = pl.col("kind").is_in([Kind.PURCHASE.value, LOAN]), pl.col("time") >= since
    live_lines = with_live_lines(Records(), live, settings).lines
    live_lines = live_lines.with_frame(live_lines.frame.filter(is_sale))
    live_orders = live_lines["order"].cells.filter(live_lines.frame["time"] >= since)
    exported_orders = exported.frame.filter(is_sale, recent).select("order").collect()["order"]
    orders = pl.concat([exported_orders, exported.codes("order", live_orders)]).drop_nulls()
    exported = exported.filter(is_sale, recent | pl.col("order").is_in(orders.implode()))
    wanted = Lines.joined([exported.collect(), live_lines])
    current = current_lines(wanted, settings, IngestReport())
    lines, live_rows = current.lines, current.live_places
    ids = {name: lines[name].cells for name in ("customer", "session", "order", "item", "variant")}
    time = pl.coalesce("time", live_lines.frame["time"].gather(live_rows))
    return lines.frame.select(time, "quantity", "price", **ids, live_row=live_rows).filter(recent)
