"""What an item has going for it, whoever asks."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ...core.arrays import DAY, NO_TIME, Indices, Weights
from ..graph import Graph
from ..query import Batch, Query
from ..scorer import Evidence
from .signal import Basis, LinkType


@dataclass(frozen=True, eq=False)
class Standing:
    """One number for each item."""

    values: Weights
    sentence: str

    def add_scores(self, graph: Graph, batch: Batch, scores: Weights) -> None:
        scores += self.values

    def why(self, graph: Graph, query: Query, items: Indices) -> list[Evidence]:
        return [Evidence(self.sentence, 0.0)] * len(items)


class Sales(Standing):
    """Sales: of all time, and faded with half-lives of 1/8, 1/64 and 1/256 of the shop's history."""

    link_type: ClassVar[LinkType] = "sales"

    @classmethod
    def derive(cls, basis: Basis) -> dict[str, Self]:
        graph = basis.graph
        signals = {"sales": cls(graph.sales, "popular")} if graph.purchases.n_links else {}
        for name, parts in {"sales of late": 8, "latest sales": 64, "last sales": 256}.items():
            if graph.span:
                signals[name] = cls(graph.faded(graph.span / parts).column_sums(), "recent")
        return signals


class Promise(Standing):
    """The sales of the items that this one is linked to by content: a guess for an unsold item."""

    link_type: ClassVar[LinkType] = "sales"

    @classmethod
    def derive(cls, basis: Basis) -> dict[str, Self]:
        graph = basis.graph
        sold = (graph.sales > 0).astype(np.float32)
        out = {}
        links = graph.products.links
        if links.n_links and sold.any():
            near = links.with_weights(links.weights**2)
            total = near.csr @ sold
            out["sales of like items"] = cls(np.expm1((near.csr @ np.log1p(graph.sales)) / (total + 1e-6)).astype(np.float32), "unsold")
        if "author" in graph.products.attributes and sold.any():
            v = graph.products.attributes["author"].values.with_weights(1.0).csr
            s = np.log1p(graph.sales)
            own = v @ np.ones(v.shape[1], np.float32)
            out["sales of the author"] = cls(np.expm1(np.maximum(v @ (v.T @ s) - own * s, 0) / (v @ (v.T @ sold) - own * sold + 0.5)).astype(np.float32), "unsold")
        return out


class Listing(Standing):
    """From the catalogue alone: how new an item is, and how fully it is described."""

    link_type: ClassVar[LinkType] = "catalogue"

    @classmethod
    def derive(cls, basis: Basis) -> dict[str, Self]:
        graph = basis.graph
        signals = {}
        published = graph.items.published
        dated = published != NO_TIME
        if dated.any():
            now = graph.now if graph.span else published.max()
            days = np.maximum(now - np.where(dated, published, now), 0) / DAY
            signals["newness"] = cls((dated / (1 + days)).astype(np.float32), "new")
        if graph.products.descriptors.n_links:
            signals["detail"] = cls(graph.products.descriptors.degrees.astype(np.float32), "unsold")
        return signals
