"""The routes by which the page looks up titles and customers."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Annotated, get_args

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ...core.data.dataset import Catalogue
from ...live import LiveShop
from ...recommend import Options, Recommender
from ...recommend.methods import Method
from ...recommend.request.options import Language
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
    model: int
    revision: str = Field(description="Changes with the version, the stock, the blocks and pins.")
    items: int
    customers: int
    language: Language
    methods: list[Method]
    method: Method = Field(description="This and the next three are the service's defaults.")
    approach: Approach
    variety: float
    novelty: float
    placements: list[str]
    columns: list[str] = Field(description="What conditions and fields may name.")
    may_write: bool = Field(description="Whether this token may block and pin.")


class Entry(BaseModel):
    item_id: str
    title: str
    author: str
    edition: str = Field(description="Its publisher, year, format and id, to tell editions apart.")
    available: bool
    near: bool = Field(default=False, description="Whether it is only a near match of the search.")


class Item(Entry):
    facts: dict[str, str] = Field(description="Author, publisher, series, category and so on.")
    phrases: list[str] = Field(description="The key phrases, heaviest first.")
    texts: dict[str, list[str]] = Field(
        description="Each text in pieces. The second, the fourth and so on are key phrases."
    )


class History(BaseModel):
    count: int = Field(description="How many items the customer has favoured.")
    items: list[Entry] = Field(description=f"Latest first, and at most {LONGEST_HISTORY:,}.")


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
            methods=list(get_args(Method)),
            **defaults.model_dump(include={"method", "approach", "variety", "novelty"}),
            placements=[*shop.engine.placements],
            columns=shop.engine.filters.columns.names,
            may_write=not reads_only.get() and live.journal.writable,
        )

    @routes.get("/items")
    def items(
        search: Annotated[SearchText, Query(description="Words, in either script.")] = "",
        item: Annotated[tuple[TextId, ...], Query(max_length=MAX_LISTED, description="Ids.")] = (),
    ) -> list[Entry]:
        """List the items with these ids, or those that match a search, or else the best sellers."""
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
    def one_item(item: TextId) -> Item:
        """Describe an item, with its key phrases marked in its text."""
        products = (shop := live.current).data.products
        row = position(products.items, "item", item)
        phrases = key_phrases(products, row)
        texts = _cells(products.items, row, _TEXTS)
        return Item(
            **dict(_entries(shop, [row])[0]),
            facts=_cells(products.items, row, _FACTS),
            phrases=list(phrases),
            texts={
                name: highlighted(text, phrases, products.normaliser)
                for name, text in texts.items()
            },
        )

    @routes.get("/customers")
    def customers(prefix: TextId = "") -> list[str]:
        """List the first customer ids that begin with a prefix."""
        ids = live.current.data.customer_ids
        first = bisect_left(ids, prefix)
        following = (ids[row] for row in range(first, min(first + SHOWN, len(ids))))
        return [id_ for id_ in following if id_.startswith(prefix)]

    @routes.get("/customer")
    def history(customer: TextId) -> History:
        """List what a customer bought, borrowed or liked, live events included."""
        shop = (state := live.state()).shop
        if not (shopper := live.up_to_date(state, [customer])[0]).history:
            position(shop.data.customer_ids, "customer", customer)
        query = shop.engine.query(shopper)[0]
        rows = query.items[np.argsort(query.times, kind="stable")[::-1]]
        return History(count=len(rows), items=_entries(shop, rows[:LONGEST_HISTORY]))

    return routes


def _entries(shop: Recommender, rows: Iterable[int | np.integer]) -> list[Entry]:
    items, published = shop.data.items, shop.engine.filters.columns.field("published")

    def entry(row: int) -> Entry:
        cells = _cells(items, row, ("author", "publisher", "format"))
        year = str(published.cell(row) or "")[:4] if published else ""
        edition = cells.get("publisher"), year, cells.get("format"), items.ids[row]
        return Entry(
            item_id=items.ids[row],
            title=items.title(row),
            author=cells.get("author", ""),
            edition=" · ".join(filter(None, edition)),
            available=bool(shop.available[row]),
        )

    return [entry(int(row)) for row in rows]


def _cells(items: Catalogue, row: int, names: Iterable[str]) -> dict[str, str]:
    cells = {name: items.columns[name][row] for name in names if name in items.columns}
    return {name: cell for name, cell in cells.items() if cell}
