"""Check the default lists for variety, for true reasons, and for searches that find the item.

python -m benchmarks.lists [--task NAME] [--show N]

Each reason is verified against the purchases in plain Python. `--show` prints some lists.
"""

import argparse
import random
from collections import Counter, defaultdict
from math import ceil
from pathlib import Path

from benchmarks.tasks import DATA, TASKS
from tuijian.recommend import Hit, Recommender, Result
from tuijian.similarity.attributes.names import bare

N_READERS, N_SEARCHES = 2000, 300


class ListChecker:
    """Checks recommendations against the raw purchases, independently of the recommender's code."""

    def __init__(self, shop: Recommender) -> None:
        graph = shop.model.graph
        self.items = graph.items
        self.products = graph.products
        self.n_shoppers = shop.data.n_shoppers
        self.buyers: dict[str, dict[int, int]] = defaultdict(dict)
        """The time of each purchase, as `buyers[item id][shopper index]`."""
        links = (
            graph.purchases.rows.tolist(),
            graph.purchases.indices.tolist(),
            graph.times.tolist(),
        )
        for shopper, item, time in zip(*links, strict=True):
            self.buyers[self.items.label(item)[0]][shopper] = time
        self.ranked = sorted(self.buyers, key=lambda item: -len(self.buyers[item]))
        self.top = set(self.ranked[: ceil(len(self.ranked) / 20)])

    def values(self, item: str, name: str) -> set[str]:
        """Return an item's values of the attribute called `name`, such as its authors."""
        column = self.products.attributes.get(name)
        if not column:
            return set()
        value_indices, _ = column.values.row(self.items.index(item))
        return set(column.names.take(value_indices))

    def holds(self, hit: Hit, customer: int) -> bool:
        """Return whether the data supports the reason that a recommendation gives to a customer."""
        kind, mine = hit.reason_kind, self.buyers[hit.item_id]
        for source in hit.reason_items:
            untitled = not self.items.column("title")[self.items.index(source)]
            if customer not in self.buyers[source] or (untitled and source in hit.reason):
                return False
        if kind in ("together", "next", "same_order"):
            theirs = self.buyers[hit.reason_items[0]]
            both = mine.keys() & theirs.keys()
            counted = [one for one in both if kind != "next" or mine[one] > theirs[one]]
            return len(counted) >= 3 and len(both) * self.n_shoppers >= 2 * len(mine) * len(theirs)
        if kind in ("author", "series", "category", "publisher"):
            pair = hit.item_id, *hit.reason_items
            return all(set(hit.reason_words) <= self.values(item, kind) for item in pair)
        if kind == "phrases":
            authors, normaliser = self.products.attributes.get("author"), self.products.normaliser
            people = (
                [authors.keys.position(bare(w, normaliser)) for w in hit.reason_words]
                if authors
                else []
            )
            return bool(hit.reason_words) and max(people, default=-1) < 0
        return kind != "popular" or hit.item_id in self.top

    def crowded(self, result: Result) -> bool:
        """Return whether a list has five or more items by one author."""
        authors = Counter(name for hit in result for name in self.values(hit.item_id, "author"))
        return max(authors.values(), default=0) >= 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--task", choices=TASKS, default="douban-books")
    parser.add_argument("--show", type=int, default=0)
    given, chance = parser.parse_args(), random.Random(0)
    experiment = TASKS[given.task].experiment(given.data, N_READERS)
    shop, shoppers = experiment.recommender, [case.shopper for case in experiment.cases]
    checker, rows = (
        ListChecker(shop),
        [shop.data.customer_ids.index(one.customer) for one in shoppers],
    )
    for damping in False, True:
        results = list(
            shop.recommend_many(shoppers, damping=damping, repeats=experiment.request.repeats)
        )
        hits = [(hit, row) for result, row in zip(results, rows, strict=True) for hit in result]
        leaders = sum(hit.item_id in checker.ranked[:20] for hit, _ in hits) / len(hits)
        crowded = sum(map(checker.crowded, results)) / len(results)
        print(
            f"damping={damping}: the 20 best sellers take {leaders:.1%} of places, and "
            f"{crowded:.1%} of lists have five by one author"
        )
    print(
        f"{sum(not checker.holds(*pair) for pair in hits)} of {len(hits):,} reasons fail their rule"
    )
    print(
        *(
            f"{kind} {n / len(hits):.1%}"
            for kind, n in Counter(h.reason_kind for h, _ in hits).most_common()
        ),
        sep=", ",
    )

    titles, normaliser = shop.data.items.column("title"), shop.data.products.normaliser
    titles = [
        title
        for title, offered in zip(titles, shop.data.items.available, strict=True)
        if title and offered
    ]
    searched = chance.sample(titles, min(N_SEARCHES, len(titles)))
    firsts = [(shop.recommend(search=title, k=1)[0].title, title) for title in searched]
    found = sum(bare(first, normaliser) == bare(title, normaliser) for first, title in firsts)
    print(f"An exact title comes first, in either script, in {found} of {len(searched)} searches")

    for place in chance.sample(range(len(rows)), given.show):
        own = shop.data.liked(rows[place]) if rows[place] >= 0 else []
        print(f"\n{len(own)} items:", *map(shop.data.items.title, own[:8]), sep="  ")
        print(*(f"  {hit.title}  ← {hit.reason}" for hit in results[place]), sep="\n")


if __name__ == "__main__":
    main()
