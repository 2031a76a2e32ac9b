"""From format 1 to 2: a model."""

from ..serialisation import Tree
from .format_1_text import product_layer


def model(old: Tree) -> Tree:
    return old | {
        "graph": old["graph"] | {"products": product_layer(old["graph"]["products"])},
        "prepared": {name: {"kind": name, "state": one} for name, one in old["prepared"].items()},
        "recipe": old["recipe"] or {},
    }
