"""Category tree matching: compare the visit with every node, then diffuse along the tree."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Indices
from ....core.data.layers import ProductLayer
from ....core.errors import InputError
from ....core.sparse.links import Links
from ....core.storage.serialisation import stored
from ...graph.graph import Graph
from ...scoring.link_weights import LinkWeights
from ...scoring.method_settings import MethodSettings, TreeSettings
from ...scoring.query import Batch, Query
from ...scoring.scorer import Evidence, Scores, row_by_row
from ..item_similarity import alike, most_alike, why_alike
from .category_tree import CategoryTree, category_tree

NodeScores = NDArray[np.float64]


@stored("tree", "settings")
@dataclass(frozen=True, eq=False)
class TreeMatching:
    """Scores items by matching the shopper's items to a category tree, and spreading the matches.

    match(node) = Σ_a w_a · Σ_j favour(j) · sim_a(j, node) / Σ_j favour(j)

    a runs over the attributes, and j over the shopper's items. In each round, every node then adds
    a share of the mean score of its parents, of its children and of its siblings. If the catalogue
    has no attributes, key phrases are matched instead.
    "favour" is how strongly a shopper chose an item, on a scale where a purchase is 1.
    """

    tree: CategoryTree
    settings: TreeSettings

    @classmethod
    def prepare(cls, graph: Graph, settings: MethodSettings) -> Self:
        tree = category_tree(graph.products, settings.tree)
        if strange := sorted(set(settings.tree.weights) - set(tree.attributes)):
            raise InputError(
                f"[recommend.tree] weights: there is no attribute {strange[0]!r}. "
                f"Choose from: {', '.join(tree.attributes) or 'none'}."
            )
        return cls(tree, settings.tree)

    def score(self, graph: Graph, batch: Batch) -> Scores:
        nodes, weights = self._as_layer(graph.products), self._weights(batch.weights)
        visits = replace(batch.history.unit_rows(1), n_columns=self.tree.parents.n_rows)
        values = alike(nodes, visits, weights).T.astype(float)
        for _ in range(self.settings.rounds):
            values += self._diffused(values)
        scores = values[: graph.n_items].T
        with_nodes = graph if nodes is graph.products else graph.with_attributes_of(nodes)

        def explain(row: int, items: Indices, whole: bool) -> list[list[Evidence]]:
            query, evidence = batch.queries[row], []
            sources = most_alike(nodes, query, items, weights)
            for source, item in zip(sources, items.tolist(), strict=True):
                matches = why_alike(with_nodes, source, item, weights)
                reason = matches[0] if matches else self._branch(graph, query, item)
                evidence.append([reason._replace(score=float(scores[row, item]))])
            return evidence

        return Scores(Links.of(scores), row_by_row(explain))

    def _as_layer(self, products: ProductLayer) -> ProductLayer:
        """Return a copy of `products` that treats every node of the category tree as an item.

        The item similarity function `alike` can then score categories and authors too.
        """
        if not self.tree.attributes:
            return products
        no_links = Links.empty(*self.tree.parents.shape)
        return replace(products, links=no_links, attributes=self.tree.attributes)

    def _weights(self, asked: LinkWeights) -> LinkWeights:
        own = {name: w * asked.attribute(name) for name, w in self.settings.weights.items()}
        return asked.overridden(attributes=asked.attributes | own)

    def _diffused(self, values: NodeScores) -> NodeScores:
        """Return what each tree node receives in one round from its parents, children and siblings.

        `values` holds the current scores. Both arrays have the shape (node, shopper).
        """
        parents, settings = self.tree.parents, self.settings
        n_children = parents.T.degrees[:, None]
        sums = parents.T.csr @ values
        siblings = self._sibling_shares.csr
        from_siblings = siblings @ sums - siblings @ np.ones_like(n_children, float) * values
        return (
            settings.from_parents * (parents.csr @ values) / np.maximum(parents.degrees, 1)[:, None]
            + settings.from_children * sums / np.maximum(n_children, 1)
            + settings.from_siblings * from_siblings
        )

    @cached_property
    def _sibling_shares(self) -> Links:
        """Return a node-by-parent matrix of weights for averaging the scores of a node's siblings.

        A weight is 1 / (the node's number of parents · its number of siblings under that parent),
        or 0 if the node is that parent's only child.
        """
        n_siblings = self.tree.parents.T.degrees - 1
        shares = (n_siblings > 0) / np.maximum(n_siblings, 1)
        return self.tree.parents.unit_rows(1).scaled(columns=shares)

    def _branch(self, graph: Graph, query: Query, item: int) -> Evidence:
        """Return a reason naming the nearest tree node above both `item` and a shopper's item.

        This explains an item that matched nothing itself, and got its score from nearby nodes.
        """
        by_favour = query.items[np.argsort(-query.favour, kind="stable")].tolist()
        sources = {node: source for source in by_favour[::-1] for node in self.tree.above(source)}
        above = self.tree.above(item)
        node = next((node for node in above if node in sources), above[0])
        name = self.tree.names[node - graph.n_items]
        if node not in sources:
            return Evidence("near_branch", 0, (), (name,))
        return Evidence("branch", 0, (sources[node],), (name,))
