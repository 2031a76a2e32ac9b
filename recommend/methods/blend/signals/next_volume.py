"""The next volume: what follows, in its series, an item that the shopper has."""

from collections.abc import Mapping
from typing import ClassVar, Self

from .....core.arrays import Indices
from ....base.attribution import linked_sources
from ....base.graph import Graph
from ....base.query import Batch
from ....base.scorer import Evidence
from .base import LinkType, SignalInputs
from .item_links import ItemLinks


class NextVolume(ItemLinks):
    """link(j→k) = 1 if k is an edition of the volume after j"""

    link_type: ClassVar[LinkType] = "attributes"
    sentence = "next_volume"

    @classmethod
    def derive(cls, inputs: SignalInputs) -> Mapping[str, Self]:
        following = inputs.graph.series.following
        return {"next volume": cls(following)} if following.n_links else {}

    def why(self, graph: Graph, batch: Batch, rows: Indices, items: Indices) -> list[Evidence]:
        sources = linked_sources(graph, batch.history, self.links, rows, items)
        return [Evidence(self.sentence, 0.0, (source,)) for source in sources]
