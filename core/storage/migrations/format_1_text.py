"""From format 1 to 2: a lexicon, a phrase index and a product layer."""

from ..serialisation import Tree


def lexicon(old: Tree) -> Tree:
    return old


def phrase_index(old: Tree) -> Tree:
    return old


def product_layer(old: Tree) -> Tree:
    return old
