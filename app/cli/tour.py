"""Print the sample lists that `tuijian demo` shows for its invented bookshop."""

from collections.abc import Iterable
from typing import cast

from ...recommend import Recommender, Result
from ...similarity import FittedLayer, lexicon_of
from ..demo.shop import demo_shop
from .output import print_rows, say

MEMBER = "M0042"
ITEM = "B001"
NEW_ITEM = "B064"
VISIT = ("B086", "B082")
LIST_LENGTH = 5
SHELF_LENGTH = 4

OWN_FILES = """
Now with your own files (CSV, Excel or Parquet, as they were exported):

  tuijian check --items books.xlsx --events orders.csv
  tuijian build --items books.xlsx --events orders.csv --out model
  tuijian recommend model --customer CUSTOMER_ID
  tuijian similar model ITEM_ID

Either file alone is enough to start with."""


def show_tour(shop: Recommender) -> None:
    tables = demo_shop()
    titles = dict(tables.items.select("item_id", "title").rows())

    def named(item_ids: Iterable[str]) -> str:
        return "".join(f"《{titles[item_id]}》" for item_id in item_ids)

    say(
        f"An invented bookshop: {len(tables.items)} titles, {len(tables.customers)} members and "
        f"{tables.events['order_id'].n_unique():,} orders.\n"
        "Every book, author and order is made up, so these lists say nothing about accuracy."
    )
    lexicon = lexicon_of(cast(FittedLayer, shop.data.products))
    phrases = list(lexicon.phrases)
    say("\n1. Key phrases, found in the blurbs without a dictionary\n")
    for start in range(0, 24, 8):
        say("  " + "  ".join(phrases[start : start + 8]))

    _show(f"2. Titles like {named([ITEM])}", shop.similar(ITEM, LIST_LENGTH))
    _show(
        f"3. Titles like {named([NEW_ITEM])}, which is new and has no sales yet",
        shop.similar(NEW_ITEM, LIST_LENGTH),
    )
    bought = tables.events.filter(customer_id=MEMBER)["item_id"]
    _show(
        f"4. For member {MEMBER}, who bought {named(bought)}",
        shop.recommend(customer=MEMBER, k=LIST_LENGTH),
    )
    _show(
        f"5. For a visitor who has just looked at {named(VISIT)}",
        shop.recommend(items=VISIT, k=LIST_LENGTH),
    )
    say(f"\n6. The home page of member {MEMBER}, in one call\n")
    shelves = shop.shelves("home", MEMBER, k=SHELF_LENGTH)
    rows = ({"shelf": one.title, "titles": named(one.item_ids)} for one in shelves)
    print_rows(rows, ("shelf", "titles"))
    say(OWN_FILES)


def _show(heading: str, result: Result) -> None:
    say(f"\n{heading}\n")
    print_rows((hit.to_dict() for hit in result), ("item_id", "title", "reason"))
