"""Compare rule mining with mlxtend's FP-growth, and measure the cost of two very large orders.

python -m benchmarks.rules
"""

import argparse
import tracemalloc
from pathlib import Path

import numpy as np
import pandas
from mlxtend.frequent_patterns import association_rules, fpgrowth

from benchmarks.timing import timed
from tuijian.core.sparse.links import Links
from tuijian.recommend.methods.rules.mining import RuleSet, mine
from tuijian.recommend.scoring.method_settings import RuleSettings

SUPPORT = 0.005
MAX_ITEMS = 3
BULK = 5000
SETTINGS = RuleSettings(
    min_support=SUPPORT, most_items=MAX_ITEMS, significance=1, most_rules=10_000_000
)


def read_orders(path: Path) -> Links:
    """Read an order-by-item matrix, with enough columns for a bulk order of `BULK` items."""
    lines = pandas.read_csv(path, dtype=str)
    orders, items = (pandas.factorize(lines[name])[0] for name in ("order_id", "item_id"))
    shape = orders.max() + 1, max(items.max() + 1, BULK)
    return Links.from_pairs(orders, items, 1, shape).with_weights(1)


def cost(orders: Links, settings: RuleSettings) -> tuple[int, float, float]:
    """Mine rules, and return their number, the best CPU seconds of three runs, and the peak MB."""
    seconds = timed(lambda: mine(orders, settings), runs=3).cpu
    tracemalloc.start()
    rules = mine(orders, settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return len(rules), seconds, peak / 1e6


def agree(ours: RuleSet, theirs: pandas.DataFrame) -> bool:
    """Return whether both miners found the same rules, with equal support, confidence and lift."""
    parts = (
        [frozenset(links.row(rule)[0].tolist()) for rule in range(len(ours))]
        for links in (ours.antecedents, ours.consequents)
    )
    places = {rule: place for place, rule in enumerate(zip(*parts, strict=True))}
    order = [
        places.get(rule, -1) for rule in zip(theirs.antecedents, theirs.consequents, strict=True)
    ]
    return sorted(order) == list(range(len(ours))) and all(
        np.allclose(getattr(ours, name)[order], theirs[name])
        for name in ("support", "confidence", "lift")
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    orders = read_orders(parser.parse_args().data / "online-retail" / "train.csv")
    bulk = Links.from_pairs(np.repeat([0, 1], BULK), [*range(BULK)] * 2, 1, (2, orders.n_columns))
    with_bulk = Links.stack([orders, bulk])
    print(f"{orders.n_rows:,} orders, support {SUPPORT:.1%}, sets of up to {MAX_ITEMS}\n")
    print("| miner | rules | CPU seconds | peak MB |\n|---|---|---|---|")
    costs = {
        "Tuijian": cost(orders, SETTINGS),
        f"with two {BULK:,}-item orders": cost(with_bulk, SETTINGS),
        "with those two counted": cost(with_bulk, SETTINGS.overridden(largest_basket=BULK)),
    }
    for name, (n_rules, seconds, megabytes) in costs.items():
        print(f"| {name} | {n_rules:,} | {seconds:.3f} | {megabytes:.1f} |", flush=True)

    table = pandas.DataFrame(orders.csr.astype(bool).toarray())
    sets, _, growing, _ = timed(lambda: fpgrowth(table, min_support=SUPPORT, max_len=MAX_ITEMS))
    rules, _, deriving, _ = timed(
        lambda: association_rules(sets, len(table), metric="lift", min_threshold=1)
    )
    rules = rules[rules.lift > 1 + 1e-12]
    print(f"| mlxtend, the sets alone | | {growing:.2f} | |")
    print(f"| mlxtend, sets and rules | {len(rules):,} | {growing + deriving:.2f} | |")
    print(f"\n{growing / costs['Tuijian'][1]:.0f} times as fast as FP-growth alone.")
    print(f"The same rules and measures: {agree(mine(orders, SETTINGS), rules)}.")


if __name__ == "__main__":
    main()
