"""Remove from a saved model the three blend signals that release 0.1.0 had and later ones lack.

Format 2 needs this step too, because an update of a format 1 model copied its learned weights and
its settings unchanged.
"""

import numpy as np

from ..serialisation import Tree

SUCCESSORS = {
    "votes": "shared buyers",
    "latest content": "content links",
    "sales, slow fade": "sales",
}
"""Each removed signal, and the most similar remaining signal, which takes over its weights."""


def without_removed_signals(model: Tree) -> Tree:
    """Return a model's stored tree with no removed signal in its settings or its rankers."""
    settings = model["settings"]
    without = [name for name in settings["blend"]["without"] if name not in SUCCESSORS]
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
    """Add each removed signal's weights to its successor's, and delete the removed signal."""
    names = ranker["names"]
    removed = [row for row, name in enumerate(names) if name in SUCCESSORS]
    if not removed:
        return ranker
    weights = np.array(ranker["weights"])
    for row in removed:
        successor = SUCCESSORS[names[row]]
        if successor in names:
            weights[names.index(successor)] += weights[row]
    return {
        "names": [name for name in names if name not in SUCCESSORS],
        "medians": np.delete(ranker["medians"], removed),
        "ceilings": np.delete(ranker["ceilings"], removed),
        "weights": np.delete(weights, removed, axis=0),
    }
