"""Who was forgotten, as salted hashes, and data without them."""

import secrets
from collections.abc import Collection, Iterable
from dataclasses import replace
from hashlib import blake2b
from typing import Self

import numpy as np
from pydantic import Field

from ...core.arrays import Indices, Mask, gather
from ...core.data.dataset import Dataset
from ...core.data.events import Events
from ...core.data.ids import Ids
from ...core.settings import Settings
from ...recommend import Model, RecommendSettings


class Erasures(Settings):
    """A guest's row in a forgotten customer's session or order counts as that customer's."""

    salt: str = Field(default_factory=lambda: secrets.token_hex(16), pattern="^[0-9a-f]{32}$")
    customers: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    orders: tuple[str, ...] = ()

    def adding(self, customer_ids: Collection[str], datasets: Iterable[Dataset]) -> Self:
        """With these customers too, and the sessions and orders that they have in `datasets`."""
        wider = self._with("customers", customer_ids)
        for dataset in datasets:
            events = dataset.events
            rows = wider._rows(events, wider._among(dataset.customers.ids, wider.customers))
            wider = wider._with("sessions", _named(events.session_ids, events.session_index[rows]))
            wider = wider._with("orders", _named(events.order_ids, events.order_index[rows]))
        return wider

    def held_by(self, model: Model) -> bool:
        dataset, settings = model.dataset, model.settings
        clean = self.dataset_without(dataset) is dataset
        return not (clean and self.settings_without(settings) is settings)

    def dataset_without(self, dataset: Dataset) -> Dataset:
        """The very same dataset if it holds nothing of theirs."""
        if not self.customers:
            return dataset
        forgotten = self._among(dataset.customers.ids, self.customers)
        rows = self._rows(dataset.events, forgotten)
        if not (forgotten.any() or rows.any()):
            return dataset
        # A row that is neither listed nor named by an event does not outlive `subset`.
        customers = replace(dataset.customers, listed=dataset.customers.listed & ~forgotten)
        return replace(dataset, customers=customers).subset(~rows)

    def settings_without(self, settings: RecommendSettings) -> RecommendSettings:
        """The very same settings if they hold nothing of theirs."""
        forgotten, stored = set(self.customers), settings.customer_weights
        kept = {id_: own for id_, own in stored.items() if self._hash(id_) not in forgotten}
        return settings if len(kept) == len(stored) else settings.overridden(customer_weights=kept)

    def _rows(self, events: Events, forgotten: Mask) -> Mask:
        own, guest = gather(forgotten, events.customer_index, False), events.customer_index < 0
        rows = own.copy()
        for ids, index, hashes in (
            (events.session_ids, events.session_index, self.sessions),
            (events.order_ids, events.order_index, self.orders),
        ):
            open_ids = np.unique(index[guest & (index >= 0)])
            recorded = open_ids[self._among(ids.take(open_ids), hashes)]
            rows |= guest & (index >= 0) & np.isin(index, np.append(index[own], recorded))
        return rows

    def _among(self, ids: Ids, hashes: Collection[str]) -> Mask:
        wanted = set(hashes)
        if not wanted:
            return np.zeros(len(ids), bool)
        return np.fromiter((self._hash(id_) in wanted for id_ in ids), bool, len(ids))

    def _with(self, role: str, ids: Iterable[str]) -> Self:
        hashes = tuple(sorted({*getattr(self, role), *map(self._hash, ids)}))
        return self.model_copy(update={role: hashes})

    def _hash(self, id_: str) -> str:
        """An e-mail address is the same person's in any case."""
        text = id_.lower() if "@" in id_ else id_
        return blake2b(text.encode(), digest_size=16, salt=bytes.fromhex(self.salt)).hexdigest()


def _named(ids: Ids, positions: Indices) -> Ids:
    return ids.take(np.unique(positions[positions >= 0]))
