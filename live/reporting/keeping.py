"""Store what reports need at each fold, and then let old lists and clicks expire.

Each step writes its file before anything is deleted, and can be repeated. So a kill at any moment
loses nothing and doubles nothing. The caller holds the model folder's lock.
"""

import time

import polars as pl

from ...core.arrays import DAY
from ...core.data.shop_clock import ShopClock
from ..storage.history import History
from ..upkeep import archive_lists, ended, present
from .credit import Credit
from .ledger import SalesSource, store_ledger
from .results import ledger_for_results
from .searches import store_searches
from .totals import store_totals
from .verdict import store_clickers, store_verdicts

CLICK_DELAY_SECONDS = 60
"""A click is stored only once it is this old, since its list may still be waiting to be written."""
CLOSING_DELAY_DAYS = 1 / 48
"""A day is closed this long after its end, since a list counts only once it has come into view."""


def keep_results(
    history: History, source: SalesSource, clock: ShopClock, *, after_erasure: bool
) -> None:
    """Save the figures that reports need, then delete old records of shown lists and clicks.

    The saved data is the new clicks, the totals of each day that has ended, the table of sales with
    the lists that led to them, and the results of A/B tests. Set `after_erasure` if shoppers were
    erased, to drop the rows of sales that are now missing or were returned.
    """
    journal, archive = history.journal, history.archive
    settings, now = journal.settings(), present(history)
    credit = Credit(history, settings.credit_hours, clock, reuse=True)
    closing = ended(credit.open_days, CLOSING_DELAY_DAYS, now)
    for day in [*credit.open_days]:
        is_ripe = pl.col("received") < time.time() - CLICK_DELAY_SECONDS
        clicks = credit.clicks(range(day, day + 1), is_ripe)
        if len(clicks) > archive.count("clicks", day):
            archive.write("clicks", day, clicks)
        if day in closing:
            store_clickers(journal, clicks)
            store_totals(credit, day)
            credit.close(day)

    # A click is a view, so neither a click nor its list may outlast the views.
    keep_days = min(settings.keep_days, settings.views_days)
    expired = ended(sorted(credit.closed_days), keep_days, now)
    expired_lists = [day for day in expired if day in credit.list_days]
    ledger = ledger_for_results(credit, source)
    if after_erasure:
        ledger = ledger.without_undone_sales()
    if expired_lists:
        store_searches(credit, expired_lists)
    store_ledger(credit, ledger, kept_from=(max(expired, default=-1) + 1) * DAY)
    store_verdicts(credit, source, ledger, now)
    for day in expired_lists:
        archive_lists(history, day)
        archive.delete("lists", day)
    for day in {*expired}.intersection(archive.days("clicks")):
        archive.delete("clicks", day)
