"""Convert what a model of format 2 had derived for its lists to format 3.

Format 3 tests claims against chance, keeps a trend, and gives browsing signals of its own. The
claims and the trend are computed when the model is opened. The blend serves with its old links and
weights until the next update, which derives and trains it again.
"""

import numpy as np

from ..serialisation import Tree

_LOOKED_AT = {"looked at": 0, "on wish list": 1, "in cart": 2}
_COMPUTED_ON_OPENING = dict.fromkeys(
    ["claims", "trend", "near_works", "title_groups", "typical_categories"]
)
_TRENDS = {"trend": 0, "slow trend": 1}


def model(old: Tree) -> Tree:
    graph, prepared = old["graph"], dict(old["prepared"])
    findings = graph["findings"] and graph["findings"] | _COMPUTED_ON_OPENING
    if blend := prepared.get("blend"):
        prepared["blend"] = blend | {"state": _blend(blend["state"], graph)}
    return old | {
        "graph": graph | {"findings": findings},
        "prepared": prepared,
        "inherited": _training(old["inherited"], graph),
    }


def _blend(blend: Tree, graph: Tree) -> Tree:
    signals = {name: one for name, one in blend["signals"].items() if name != "looked at"}
    if neighbours := signals.get("nearest shoppers"):
        state = neighbours["state"] | {"min_shoppers": graph["min_shoppers"]}
        signals["nearest shoppers"] = neighbours | {"state": state}
    if graph["goal"] == "sale":
        for name, stage in _LOOKED_AT.items():
            signals[name] = {"kind": "looked at", "state": {"stage": stage}}
        for name, kind in [
            ("shared buyers", "buyers of browsed"),
            ("content links", "content of browsed"),
        ]:
            if name in signals:
                signals[kind] = {"kind": kind, "state": signals[name]["state"]}
    for name, pace in _TRENDS.items():
        signals[name] = {"kind": "trend", "state": {"pace": pace}}
    return blend | {
        "signals": signals,
        "training": _training(blend["training"], graph),
        "exposure": {"shares": np.zeros_like(blend["fame"]), "common": np.zeros(0, np.int32)},
    }


def _training(training: Tree, graph: Tree) -> Tree:
    """Flag an old saved ranking model for retraining if the shop has events other than sales.

    In file format 2, the model learned to predict every kind of event, including views, and not
    only sales. `training` is what the model learned, and `graph` holds the events.
    """
    only_sales = np.isin(graph["events"]["kind"], (0, 3, 5)).all()
    return training and training | {"browsing_evidence": 0 if only_sales else -1}
