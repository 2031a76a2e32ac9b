"""The routes by which the page looks up titles and customers."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import date
from typing import Annotated, get_args

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ...core.data.dataset import Catalogue
from ...live import LiveShop
from ...recommend import Options, Recommender
from ...recommend.methods import Method
from ...recommend.request.options import Language
from ...recommend.request.periods import today
from ...recommend.scoring.link_weights import Approach
from ...recommend.search.ranking import Tier
from .auth import reads_only
from .highlighting import highlighted, key_phrases
from .recommend_routes import position
from .requests import MAX_LISTED, SearchText, TextId

SHOWN = 40
"""The most items or customers that one look-up returns."""
LONGEST_HISTORY = 5_000
_TEXTS = ("title", "description", "foreword")
_FACTS = ("author", "publisher", "series", "category", "format", "price")


class Overview(BaseModel):
    model: int = Field(description="The version in use.")
    revision: str = Field(description="Changes with the version, the stock and the editors' rules.")
    items: int = Field(description="How many items the catalogue has.")
    customers: int = Field(description="How many customers the model knows.")
    language: Language = Field(description="The catalogue's language.")
    today: date = Field(description="The date on the shop's clock.")
    methods: list[Method] = Field(description="The methods that a request may name.")
    method: Method = Field(description="The service's default method.")
    approach: Approach = Field(description="The service's default approach.")
    variety: float = Field(description="The service's default variety.")
    novelty: float = Field(description="The service's default novelty.")
    where: list[str] = Field(description="The service's default conditions.")
    placements: list[str] = Field(description="The pages that `/v1/shelves` can fill.")
    columns: list[str] = Field(description="What conditions and fields may name.")
    may_write: bool = Field(description="Whether this token may change the editors' rules.")


class Entry(BaseModel):
    item_id: str = Field(description="The item's id.")
    title: str = Field(description="The title, or else the id.")
    author: str = Field(description="The authors, joined by `|`.")
    edition: str = Field(description="Its publisher, year, format and id, to tell editions apart.")
    image: str = Field(description="The catalogue's address of the cover, or an empty text.")
    available: bool = Field(description="Whether the item is on sale and in stock.")
    blocked: bool = Field(description="Whether a block of this or another edition covers the item.")
    near: bool = Field(default=False, description="Whether it is only a near match of the search.")


class Item(Entry):
    editions: list[Entry] = Field(description="The other editions, which a block also covers.")
    facts: dict[str, str] = Field(description="Author, publisher, series, category and so on.")
    phrases: list[str] = Field(description="The key phrases, heaviest first.")
    texts: dict[str, list[str]] = Field(
        description="Each text in pieces. The second, the fourth and so on are key phrases."
    )


class History(BaseModel):
    count: int = Field(description="How many items the customer has favoured.")
    items: list[Entry] = Field(description=f"Latest first, and at most {LONGEST_HISTORY:,}.")
    disliked: list[Entry] = Field(description="The items that were rated low or dismissed.")


def explorer_routes(live: LiveShop, defaults: Options) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.get("/model")
    def overview() -> Overview:
        """Describe the model in use: its size, the pages it can fill, and the default options."""
        shop = (state := live.state()).shop
        return Overview(
            model=shop.version or 0,
            revision=f"{shop.version}.{state.mark.changes}.{hash(state.policies or 0):x}",
            items=len(shop.data.items),
            customers=len(shop.data.customer_ids),
            language=shop.language,
            today=today(shop.model.live.clock),
            methods=list(get_args(Method)),
            **defaults.model_dump(include={"method", "approach", "variety", "novelty", "where"}),
            placements=[*shop.engine.placements],
            columns=shop.engine.filters.columns.names,
            may_write=not reads_only.get() and live.journal.writable,
        )

    @routes.get("/items")
    def items(
        search: Annotated[SearchText, Query(description="Words, in either script.")] = "",
        item: Annotated[tuple[TextId, ...], Query(max_length=MAX_LISTED, description="Ids.")] = (),
    ) -> list[Entry]:
        """List catalogue items by id or by search.

        If `item` is given, list the items with those ids. Otherwise, list the items that match
        `search`. If neither is given, list the best sellers.
        """
        shop = live.current
        if item:
            rows = [row for row in shop.data.items.indices(item) if row >= 0]
        elif search.strip():
            rows, strengths = shop.engine.searcher.find(search)
            entries = _entries(shop, rows[:SHOWN])
            for entry, strength in zip(entries, strengths.tolist(), strict=False):
                entry.near = strength < Tier.PARTIAL
            return entries
        else:
            rows = shop.data.best_sellers(SHOWN)
        return _entries(shop, rows)

    @routes.get("/item")
    def one_item(item: Annotated[TextId, Query(description="The item's id.")]) -> Item:
        """Describe an item, with its key phrases marked in its text."""
        products = (shop := live.current).data.products
        row = position(products.items, "item", item)
        phrases = key_phrases(products, row)
        texts = _cells(products.items, row, _TEXTS)
        return Item(
            **dict(_entries(shop, [row])[0]),
            editions=_entries(shop, shop.model.graph.same_book(row)),
            facts=_cells(products.items, row, _FACTS),
            phrases=list(phrases),
            texts={
                name: highlighted(text, phrases, products.normaliser)
                for name, text in texts.items()
            },
        )

    @routes.get("/customers")
    def customers(
        prefix: Annotated[TextId, Query(description="How the ids begin.")] = "",
    ) -> list[str]:
        """List the first customer ids that begin with a prefix."""
        ids = live.current.data.customer_ids
        first = bisect_left(ids, prefix)
        following = (ids[row] for row in range(first, min(first + SHOWN, len(ids))))
        return [id_ for id_ in following if id_.startswith(prefix)]

    @routes.get("/customer")
    def history(customer: Annotated[TextId, Query(description="The customer's id.")]) -> History:
        """List what a customer bought, borrowed, liked or disliked, live events included."""
        shop = (state := live.state()).shop
        if not (shopper := live.up_to_date(state, [customer])[0]).history:
            position(shop.data.customer_ids, "customer", customer)
        query = shop.engine.query(shopper)[0]
        rows = query.items[np.argsort(query.times, kind="stable")[::-1]]
        return History(
            count=len(rows),
            items=_entries(shop, rows[:LONGEST_HISTORY]),
            disliked=_entries(shop, query.disliked[:LONGEST_HISTORY]),
        )

    return routes


def _entries(shop: Recommender, rows: Iterable[int | np.integer]) -> list[Entry]:
    items, published = shop.data.items, shop.engine.filters.columns.field("published")

    def entry(row: int) -> Entry:
        cells = _cells(items, row, ("author", "publisher", "format", "image"))
        year = str(published.cell(row) or "")[:4] if published else ""
        edition = cells.get("publisher"), year, cells.get("format"), items.ids[row]
        return Entry(
            item_id=items.ids[row],
            title=items.title(row),
            author=cells.get("author", ""),
            edition=" · ".join(filter(None, edition)),
            image=cells.get("image", ""),
            available=bool(shop.available[row]),
            blocked=bool(shop.engine.filters.blocked[row]),
        )

    return [entry(int(row)) for row in rows]


def _cells(items: Catalogue, row: int, names: Iterable[str]) -> dict[str, str]:
    cells = {name: items.columns[name][row] for name in names if name in items.columns}
    return {name: cell for name, cell in cells.items() if cell}
