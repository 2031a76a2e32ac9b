"""The routes by which the page looks up titles and customers."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Annotated, get_args

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from ...core.data.dataset import Catalogue
from ...recommend.methods import Method
from ...recommend.request.options import Language
from .highlighting import highlighted, key_phrases
from .model_watcher import ModelWatcher
from .recommend_routes import position
from .requests import MAX_LISTED, SearchText

SHOWN = 40
"""How many titles, customers or purchases one look-up gives."""
_TEXTS = ("title", "description", "foreword")
_FACTS = ("author", "publisher", "series", "category")


class Overview(BaseModel):
    model: int
    items: int
    customers: int
    language: Language
    methods: list[Method]


class Entry(BaseModel):
    item_id: str
    title: str
    author: str
    available: bool


class Item(Entry):
    facts: dict[str, str] = Field(description="Author, publisher, series and category.")
    phrases: list[str] = Field(description="The key phrases, heaviest first.")
    texts: dict[str, list[str]] = Field(
        description="Each text in pieces. The second, the fourth and so on are key phrases."
    )


class History(BaseModel):
    count: int = Field(description="How many items the customer has favoured.")
    items: list[Entry] = Field(description="The latest of them, latest first.")


def explorer_routes(watcher: ModelWatcher) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.get("/model")
    def overview() -> Overview:
        """What the model in use holds."""
        shop = watcher.recommender
        return Overview(
            model=shop.version or 0,
            items=len(shop.data.items),
            customers=len(shop.data.customer_ids),
            language=shop.language,
            methods=list(get_args(Method)),
        )

    @routes.get("/items")
    def items(
        search: Annotated[SearchText, Query(description="Words, in either script.")] = "",
        item: Annotated[tuple[str, ...], Query(max_length=MAX_LISTED, description="Ids.")] = (),
    ) -> list[Entry]:
        """The items with these ids, or else those that match a search, or else the best sellers."""
        shop = watcher.recommender
        if item:
            rows = [row for row in shop.data.items.indices(item) if row >= 0]
        elif search.strip():
            rows = shop.search.find(search, SHOWN)[0]
        else:
            rows = shop.data.best_sellers(SHOWN)
        return _entries(shop.data.items, rows)

    @routes.get("/item")
    def one_item(item: str) -> Item:
        """An item, with its key phrases marked in its text."""
        products = watcher.recommender.data.products
        row = position(products.items, "item", item)
        phrases = key_phrases(products, row)
        texts = _cells(products.items, row, _TEXTS)
        return Item(
            **dict(_entries(products.items, [row])[0]),
            facts=_cells(products.items, row, _FACTS),
            phrases=list(phrases),
            texts={
                name: highlighted(text, phrases, products.folding) for name, text in texts.items()
            },
        )

    @routes.get("/customers")
    def customers(prefix: str = "") -> list[str]:
        """The first customer ids that begin with a prefix."""
        ids = watcher.recommender.data.customer_ids
        first = bisect_left(ids, prefix)
        following = (ids[row] for row in range(first, min(first + SHOWN, len(ids))))
        return [id_ for id_ in following if id_.startswith(prefix)]

    @routes.get("/customer")
    def history(customer: str) -> History:
        """What a customer bought, borrowed or liked."""
        shop = watcher.recommender
        rows = shop.data.liked(position(shop.data.customer_ids, "customer", customer))
        return History(count=len(rows), items=_entries(shop.data.items, rows[:SHOWN]))

    return routes


def _entries(items: Catalogue, rows: Iterable[int | np.integer]) -> list[Entry]:
    return [
        Entry(
            item_id=items.ids[row],
            title=items.title(row),
            author=items.columns["author"][row] if "author" in items.columns else "",
            available=bool(items.available[row]),
        )
        for row in rows
    ]


def _cells(items: Catalogue, row: int, names: Iterable[str]) -> dict[str, str]:
    cells = {name: items.columns[name][row] for name in names if name in items.columns}
    return {name: cell for name, cell in cells.items() if cell}
