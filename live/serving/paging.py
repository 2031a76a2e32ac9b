"""Remember the pages of a list that a shopper was shown, so that the next page repeats none.

A live list changes with every event. So the earlier pages cannot be computed again, as they can for
a model alone.
"""

import time
from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock

from xxhash import xxh3_64_intdigest

from ...recommend import Options, Shopper
from ..storage.ids import first_list_at, new_list_number
from ..storage.journal import Journal, PageRow
from ..storage.visits import IDLE_SECONDS

MOST_PAGES = 20_000
"""How many pages one process keeps in memory. The oldest are dropped first."""
_PRESENTATION = frozenset({"k", "offset", "fields", "reasons", "breakdown", "language"})
_SINCE_THE_FIRST_PAGE = """
SELECT * FROM pages WHERE listing = :listing AND id >= (
    SELECT id FROM pages WHERE id > :expired AND listing = :listing AND start = 0
    ORDER BY id DESC LIMIT 1
) ORDER BY id
"""
"""Reads only as far back as the list's newest first page. An index would slow down every write."""


def listing_of(whose: tuple[str | None, ...], given: Shopper, options: Options) -> int:
    """Hash a shopper's request, so that all the pages of one list get the same number.

    `whose` holds the names that tell lists apart, such as the customer, session and placement.
    """
    asked = [(name, getattr(options, name)) for name in options.model_fields_set - _PRESENTATION]
    subject = given.items, given.search, given.attributes, given.actions
    text = ascii((whose, sorted(asked), subject))
    return xxh3_64_intdigest(text.encode()) >> 1  # SQLite's integers have 63 bits and a sign.


class Pages:
    """Remembers the pages of lists that were served, so that a later page repeats none of them."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._lock = journal, Lock()
        self._pages: OrderedDict[tuple[int, int], PageRow] = OrderedDict()
        """The pages that this process served, by their listing and their offset."""

    def add(self, listing: int, offset: int, item_ids: Sequence[str]) -> PageRow:
        """Remember a page in this process. Return its row, which tells other processes of it."""
        page = PageRow(new_list_number(), listing, offset, "\n".join(item_ids))
        with self._lock:
            self._pages[listing, offset] = page
            self._pages.move_to_end((listing, offset))
            if len(self._pages) > MOST_PAGES:
                self._pages.popitem(last=False)
        return page

    def before(self, listing: int, offset: int) -> list[str]:
        """Return the `offset` items that this shopper saw on the list's earlier pages, if known.

        The pages that another process served are read from the shared database.
        """
        expired_id = first_list_at(time.time() - IDLE_SECONDS)
        rows = self._journal.rows(
            _SINCE_THE_FIRST_PAGE, {"listing": listing, "expired": expired_id}
        )
        stored = {page.start: page for page in map(PageRow._make, rows)}
        shown: list[str] = []
        while len(shown) < offset:
            copies = self._pages.get((listing, len(shown))), stored.get(len(shown))
            newest = max((page for page in copies if page), key=lambda page: page.id, default=None)
            if newest is None or newest.id <= expired_id or not newest.items:
                return []
            shown += newest.items.split("\n")
        return shown[:offset]
