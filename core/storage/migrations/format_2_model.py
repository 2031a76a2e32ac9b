"""Convert a model from format 2 to format 3.

Format 3 adds the goal, the wish list, each event's origin, and stock by variant. What format 2 did
not keep is estimated here, and is exact again after the next update or catalogue file.
"""

import numpy as np

from ...data.isbn import isbn_key
from ...data.sale_details import SaleDetails
from ...data.texts import Texts
from ..serialisation import Tree, pack, unpack

_SALE_KINDS = (0, 3, 5)
"""Purchase, download and rating."""
_VIEWS_PER_SALE = 1_000
_SUCCESSORS = {
    "votes": "shared buyers",
    "latest content": "content links",
    "sales, slow fade": "sales",
}
"""Each signal that only release 0.1.0 had, and the signal that takes over its weights."""


def model(old: Tree) -> Tree:
    old = _without_removed_signals(old)
    graph, records, recipe = old["graph"], old["records"], old["recipe"]
    goal = _goal(graph["events"])
    unread = {"customer_id=", "events:customer_id="}.intersection(recipe.get("map", ()))
    return old | {
        "graph": graph
        | {"goal": goal, "events": _events(graph["events"]), "findings": _findings(graph)},
        "settings": old["settings"] | {"goal": goal},
        "records": records and records | {"may_hold_woo_counters": True},
        "live": old["live"]
        | {
            "variants": _variants(graph["products"]["items"], old["live"]["sold_out"]),
            "stock_counts": np.zeros(0, np.float32),
            "sale_details": pack(SaleDetails.empty()),
            "stores_customers": not unread,
        },
    }


def _goal(events: Tree) -> str:
    is_sale = np.isin(events["kind"], _SALE_KINDS) | ~np.isnan(events["rating"])
    return "view" if (~is_sale).sum() > _VIEWS_PER_SALE * is_sale.sum() else "sale"


def _events(events: Tree) -> Tree:
    """Add the `loan` and `live` columns to the events of a model saved in file format 2.

    `loan` marks library loans. A purchase is taken to be a loan if it has no order id, and the
    table has no returned goods (negative quantities). `live` marks events that the shop sent as
    they happened rather than in a file, and is false for every event.
    """
    has_returns = (events["quantity"] < 0).any()
    loan = (events["kind"] == 0) & (events["order_index"] < 0) & ~has_returns
    return events | {"loan": loan, "live": np.zeros(len(loan), bool)}


def _findings(graph: Tree) -> Tree:
    """Renumber the shopping steps in a saved model's statistics, from file format 2 to format 3.

    The statistics are in `graph["findings"]`. A step (`Stage`) is what a shopper did with an item,
    such as viewing it or putting it in the cart. Format 3 inserts "on the wish list" as 1, between
    "viewed" (0) and "in the cart". So each number above 0 rises by one.
    """
    findings = graph["findings"]
    if not (findings and findings["habits"]):
        return findings
    stages = findings["habits"]["stages"]
    return findings | {"habits": findings["habits"] | {"stages": stages + (stages > 0)}}


def _variants(items: Tree, sold_out: np.ndarray) -> Tree:
    """Build the table of variants (sizes, colours or copies) for a model saved in format 2.

    Variants are made from a product's extra ids, such as SKUs and barcodes. Format 2 did not record
    which SKU and barcode belong together, so they are paired in sorted order. A variant is in stock
    unless its product's position is in `sold_out`.
    """
    own_ids = unpack(Texts, items["ids"])
    lines: dict[int, list[list[str]]] = {}
    for name, column in items["columns"].items():
        if not name.startswith("id:") or name == "id:":
            continue
        for item, cell in enumerate(unpack(Texts, column)):
            if "\n" not in cell:
                continue
            keys = sorted({*map(isbn_key, cell.splitlines())} - {isbn_key(own_ids[item])})
            variants = lines.setdefault(item, [])
            variants += [[] for _ in keys[len(variants) :]]
            for variant, key in zip(variants, keys, strict=False):
                variant.append(f"{name}={key}")
    rows = [(item, "\n".join(ids)) for item in sorted(lines) for ids in lines[item]]
    products = np.array([item for item, _ in rows], np.int32)
    return {
        "items": products,
        "ids": pack(Texts.of(ids for _, ids in rows)),
        "in_stock": ~np.isin(products, sold_out),
        "on_sale": np.ones(len(rows), bool),
        "counts": np.full(len(rows), np.nan, np.float32),
    }


def _without_removed_signals(model: Tree) -> Tree:
    """Return a saved model's data without the ranking features that only release 0.1.0 had.

    These features ("signals") are removed from the settings and from the trained ranking weights.
    """
    settings = model["settings"]
    without = [name for name in settings["blend"]["without"] if name not in _SUCCESSORS]
    prepared = dict(model["prepared"])
    if blend := prepared.get("blend"):
        state = blend["state"] | {"training": _training(blend["state"]["training"])}
        prepared["blend"] = blend | {"state": state}
    return model | {
        "settings": settings | {"blend": settings["blend"] | {"without": without}},
        "prepared": prepared,
        "inherited": _training(model["inherited"]),
    }


def _training(training: Tree) -> Tree:
    if training is None:
        return None
    rankers = {mixture: _ranker(ranker) for mixture, ranker in training["rankers"].items()}
    return training | {"rankers": rankers}


def _ranker(ranker: Tree) -> Tree:
    """Return a saved ranking model without the features that only release 0.1.0 had.

    Each removed feature's weights are added to those of its replacement, named in `_SUCCESSORS`.
    """
    names = ranker["names"]
    removed = [row for row, name in enumerate(names) if name in _SUCCESSORS]
    if not removed:
        return ranker
    weights = np.array(ranker["weights"])
    for row in removed:
        successor = _SUCCESSORS[names[row]]
        if successor in names:
            weights[names.index(successor)] += weights[row]
    return {
        "names": [name for name in names if name not in _SUCCESSORS],
        "medians": np.delete(ranker["medians"], removed),
        "ceilings": np.delete(ranker["ceilings"], removed),
        "weights": np.delete(weights, removed, axis=0),
    }
