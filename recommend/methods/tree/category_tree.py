"""The category tree. Items are its leaves and have the first node numbers; inner nodes follow."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice, product

import numpy as np

from ....core.arrays import require
from ....core.data.ids import Ids
from ....core.data.layers import Attribute, ProductLayer
from ....core.data.texts import Texts
from ....core.errors import InputError
from ....core.sparse.links import Links
from ....core.storage.serialisation import stored
from ...scoring.method_settings import TreeSettings
from .classifier import classified

MAX_PARENTS = 20
"""The largest number of branches that one item is placed under."""
TreeStep = tuple[str, int]
"""An attribute and one of its values."""
Branch = tuple[TreeStep, ...]
"""The steps from the top of the tree to an inner node."""


@stored("parents", "names", "attributes")
@dataclass(frozen=True, eq=False)
class CategoryTree:
    """A hierarchy with items as its leaves, and categories or authors as its inner nodes."""

    parents: Links
    """Links from each node to its parents. An item with two categories or authors has two."""
    names: Texts
    """The name of each inner node."""
    attributes: Mapping[str, Attribute]
    """The attributes by name, each with a row for every node, both items and inner nodes."""

    def above(self, node: int) -> list[int]:
        """Return all the ancestors of a node, the nearest first."""
        nodes = self.parents.row(node)[0].tolist()
        for lower in nodes:  # The list grows during the loop, which makes a breadth-first search.
            nodes += self.parents.row(lower)[0].tolist()
        return nodes

    def check(self) -> None:
        sizes = {
            *self.parents.shape,
            *(column.values.n_rows for column in self.attributes.values()),
        }
        require(len(sizes) == 1, "the category tree is uneven")


def category_tree(products: ProductLayer, settings: TreeSettings) -> CategoryTree:
    """Build the tree from the items' attributes, with one attribute for each level."""
    attributes, n_items = dict(products.attributes), len(products.items)
    if settings.classify and "category" in attributes:
        attributes["category"] = classified(attributes["category"], products.descriptors)
    levels = {name: attributes[name] for name in _levels(attributes, settings)}
    leaves = [(item, branch) for item, found in enumerate(_branches(levels)) for branch in found]
    branches = sorted({branch[:n] for _, branch in leaves for n in range(1, len(branch) + 1)})
    nodes = {branch: n_items + place for place, branch in enumerate(branches)}
    pairs = [(item, nodes[branch]) for item, branch in leaves]
    pairs += [(nodes[branch], nodes[branch[:-1]]) for branch in branches if len(branch) > 1]
    n_nodes = n_items + len(branches)
    lower, upper = np.reshape(pairs, (-1, 2)).T
    parents = Links.from_pairs(lower, upper, 1, (n_nodes, n_nodes))
    names = Texts.of(attributes[name].names[value] for *_, (name, value) in branches)

    for name, column in attributes.items():
        own = [[value for level, value in branch if level == name] for branch in branches]
        values = Links.stack([column.values, _as_links(own, len(column.keys))])
        attributes[name] = replace(column, values=values)
    tree = CategoryTree(parents, names, attributes)
    return replace(tree, attributes=attributes | _given_attributes(tree, products, settings))


def _levels(attributes: Mapping[str, Attribute], settings: TreeSettings) -> list[str]:
    """Return the attributes that form the tree's levels: by default category, then author."""
    for name in settings.levels:
        if name not in attributes:
            raise InputError(
                f"[recommend.tree] levels: items have no attribute {name!r}. "
                f"Choose from: {', '.join(attributes) or 'none'}."
            )
    usual = [name for name in ("category", "author") if name in attributes]
    return list(settings.levels) or usual or sorted(attributes)[:1]


def _branches(levels: Mapping[str, Attribute]) -> Iterator[list[Branch]]:
    """Yield, for each item, its paths from the top of the category tree down to its parents.

    A level, such as author, is skipped if the item has no value for it.
    """
    for ways in zip(*(_ways(name, column) for name, column in levels.items()), strict=True):
        branches = (tuple(chain(*parts)) for parts in islice(product(*ways), MAX_PARENTS))
        yield [branch for branch in branches if branch]


def _ways(name: str, attribute: Attribute) -> Iterator[list[Branch]]:
    """Yield a list for each item, with one branch of the tree for each value of an attribute.

    For example, a book with two authors gets two branches. A category path such as "A > B" gives
    one branch, which goes through A and then B.
    """
    steps: list[Branch] = []
    for value, key in enumerate(attribute.keys):
        above = attribute.keys.position(key.rpartition(" > ")[0]) if name == "category" else -1
        steps_above = steps[above] if above >= 0 else ()
        steps.append((*steps_above, (name, value)))
    for item in range(attribute.values.n_rows):
        values, weights = attribute.values.row(item)
        if attribute.centres is not None:
            values = values[np.argsort(-weights, kind="stable")[:1]]
        ways = [steps[value] for value in values]
        passed = {way[:-1] for way in ways}
        yield [way for way in ways if way not in passed] or [()]


def _given_attributes(
    tree: CategoryTree, products: ProductLayer, settings: TreeSettings
) -> dict[str, Attribute]:
    """Return the attributes that `settings.nodes` assigns to categories or authors in the tree.

    An example is an author's nationality. Every node below inherits the value.
    """
    normalise, n_nodes = products.normaliser.normalise, tree.parents.n_rows
    nodes = defaultdict(list)
    for node, name in enumerate(tree.names, start=len(products.items)):
        nodes[normalise(name)].append(node)
    cells: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for node_name, given in sorted(settings.nodes.items()):
        if normalise(node_name) not in nodes:
            raise InputError(
                f"[recommend.tree.nodes] The tree has no node {node_name!r}. "
                "Give a value of one of its levels, such as an author or a whole category path."
            )
        for name, cell in given.items():
            if name in tree.attributes:
                raise InputError(
                    f"[recommend.tree.nodes] {node_name}: the items already have {name!r}. "
                    "Give the node's attribute another name."
                )
            values = [value.strip() for value in cell.split("|") if value.strip()]
            cells[name] += product(nodes[normalise(node_name)], values)
    attributes = {}
    for name, pairs in cells.items():
        spellings = {normalise(value): value for _, value in pairs}
        keys = Ids.sorted(spellings)
        columns = keys.positions(normalise(value) for _, value in pairs)
        values = passed = Links.from_pairs([n for n, _ in pairs], columns, 1, (n_nodes, len(keys)))
        while (passed := tree.parents @ passed).n_links:
            values += passed
        names = Texts.of(spellings[key] for key in keys)
        attributes[name] = Attribute(keys, names, values.with_weights(1).unit_rows())
    return attributes


def _as_links(rows: list[list[int]], n_columns: int) -> Links:
    row_index = np.repeat(np.arange(len(rows)), np.array([len(row) for row in rows], int))
    columns = [column for row in rows for column in row]
    return Links.from_pairs(row_index, columns, 1, (len(rows), n_columns)).unit_rows()
