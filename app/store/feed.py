"""The feed: one state of a model's live events and changes, in the form that `ingest` takes."""

from contextlib import closing
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from ...core.data.events import Goal
from ...core.data.live_state import LiveState, Mark, Variants
from ...core.data.shop_clock import ShopClock
from ...core.storage.artifact import Artifact
from ...ingest import IngestResult, IngestSettings, Records
from ...ingest.cells.identifiers import read_ids
from ...ingest.live import Change, with_live_lines
from ...ingest.schema.word_lists import words
from ...live.storage.history import History
from ...live.storage.journal import Journal


@dataclass(frozen=True, eq=False)
class Feed:
    mark: Mark
    events: pl.DataFrame
    changes: list[Change]

    @classmethod
    def read(cls, artifact: Artifact, settings: IngestSettings, goal: Goal | None) -> Self:
        """Read the sales and item changes that the shop sent to the service as they happened.

        `artifact` is the model's folder. `goal` is what the shop wants more of: sales or views. If
        `goal` is given, also read the latest events that are not sales, such as views.
        """
        with closing(Journal(artifact)) as journal:
            mark, events, changes = History(journal).live_data(ShopClock(settings.utc_offset), goal)
        return cls(mark, events, [Change(*change) for change in changes])

    def beside(self, records: Records, settings: IngestSettings) -> Records:
        """Return the rows read from the shop's files, with the live events appended."""
        return with_live_lines(records, self.events, settings)

    def state_of(self, read: IngestResult) -> LiveState:
        """Return the state that a new model needs to apply later events and stock changes.

        `read` is the shop's data that the model is built from. The state includes the position
        reached in the log of events sent to the service, the sold-out items, the products' variants
        (such as sizes), and the customer ids that mean "a guest", such as 0.
        """
        dataset, named = read.dataset, read_ids(pl.Series(read.settings.guest_ids, dtype=pl.String))
        # WordPress and others give a guest the id 0.
        usual = (
            id_
            for id_ in (*words("customers.guests"), "0")
            if dataset.customers.ids.position(id_) < 0
        )
        positions = dataset.items.ids.positions(read.variants).tolist()
        variants = zip(positions, read.variants.values(), strict=True)
        return LiveState(
            mark=self.mark,
            sold_out=np.sort(dataset.items.ids.positions(read.sold_out)),
            stock_counts=read.stock_counts,
            variants=Variants.of({item: own for item, own in variants if item >= 0}),
            sale_details=read.sale_details,
            guests=tuple(sorted({id_.lower() for id_ in (*usual, *named) if id_})),
            stores_customers=read.settings.stores_customers,
            utc_offset=read.settings.utc_offset,
        )
