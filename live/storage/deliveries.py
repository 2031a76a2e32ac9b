"""Remember what webhooks last said about each order and product, to recognise an older delivery."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ...core.arrays import DAY
from ...core.errors import ArtifactError
from .journal import Journal
from .locks import file_lock

WEBHOOK_LOCK = "webhooks.lock"
ORDER_DAYS = 90
"""An order is remembered for this long after its last delivery. A product is never forgotten."""


class Deliveries:
    """The table `deliveries`. A subject is one order or product, such as `shopify product 7`."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold a lock inside a `with` block, so that only one worker handles a webhook at a time.

        Several webhooks about the same order often arrive together.
        """
        self._journal.check_writable()
        path = self._journal.path.with_name(WEBHOOK_LOCK)
        try:
            with file_lock(str(path)):
                yield
        except OSError as fault:
            raise ArtifactError(f"{path} could not be locked: {fault}.") from fault

    def state(self, subject: str) -> str:
        """Return what webhooks last said about an order or product, as JSON text.

        `subject` names the order or product, such as `shopify product 7`. An unknown subject gives
        `{}`.
        """
        rows = self._journal.rows("SELECT state FROM deliveries WHERE subject = ?", [subject])
        return rows[0][0] if rows else "{}"

    def store(self, subject: str, state: str, order_id: str | None = None) -> None:
        """Save what a webhook said about the order or product `subject`, and forget old orders.

        `state` is JSON text, and replaces the previous state. Save the webhook's events before
        calling this, so that nothing is lost if the process is killed between the two writes.
        """
        now = time.time()
        with self._journal.writing() as connection:
            connection.execute(
                "DELETE FROM deliveries WHERE order_id IS NOT NULL AND received < ?",
                [now - ORDER_DAYS * DAY],
            )
            connection.execute(
                "REPLACE INTO deliveries VALUES (?, ?, ?, ?)", (subject, now, order_id, state)
            )
