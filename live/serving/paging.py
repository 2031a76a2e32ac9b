"""Remember the pages of a list that a shopper was shown, so that the next page repeats none.

A live list changes with every event. So the earlier pages cannot be computed again, as they can for
a model alone.
"""

import time
from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple
from zlib import crc32

from ...recommend import Options, Shopper
from ..storage.ids import first_list_at
from ..storage.journal import Journal
from ..storage.visits import IDLE_SECONDS

MOST_PAGES = 20_000
"""How many pages one process keeps in memory. The oldest are dropped first."""
_PRESENTATION = frozenset({"k", "offset", "fields", "reasons", "breakdown", "language"})


class Listing(NamedTuple):
    """Identifies one shopper's list, whichever of its pages is asked for."""

    customer: str | None
    session: str | None
    key: int
    """A checksum of what the request asked for."""

    @staticmethod
    def of(
        customer: str | None, session: str | None, given: Shopper, options: Options
    ) -> "Listing":
        asked = [
            (name, getattr(options, name)) for name in options.model_fields_set - _PRESENTATION
        ]
        text = ascii((sorted(asked), given.items, given.search, given.attributes, given.actions))
        return Listing(customer, session, crc32(text.encode()))


class Pages:
    """Remembers the pages of lists that were served, so that a later page repeats none of them."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._lock = journal, Lock()
        self._pages: OrderedDict[tuple[Listing, int], tuple[float, Sequence[str]]] = OrderedDict()
        """For each list and offset, when the page was served and its items."""

    def add(self, listing: Listing, offset: int, item_ids: Sequence[str]) -> None:
        with self._lock:
            self._pages[listing, offset] = time.time(), item_ids
            self._pages.move_to_end((listing, offset))
            if len(self._pages) > MOST_PAGES:
                self._pages.popitem(last=False)

    def before(self, listing: Listing, offset: int) -> list[str]:
        """Return the `offset` items that this shopper saw on the list's earlier pages, if known.

        If another worker served those pages, they are known only if they were recorded in the
        shared database.
        """
        since = time.time() - IDLE_SECONDS
        rows = self._journal.rows(
            "SELECT start, id, items FROM lists WHERE id > ? AND customer IS ? AND session IS ? "
            "AND listing = ? ORDER BY id",
            (first_list_at(since), *listing),
        )
        recorded = {start: (number, items.splitlines()) for start, number, items in rows}
        shown: list[str] = []
        while len(shown) < offset:
            served_at, page = self._pages.get((listing, len(shown)), (0.0, ()))
            page = page if served_at > since else ()
            number, in_journal = recorded.get(len(shown), (0, ()))
            page = in_journal if number > first_list_at(served_at) else page
            if not page:
                return []
            shown += page
        return shown[:offset]
