"""Report what the lists earned, from the lists and clicks recorded and all the shop's sales."""

from contextlib import closing
from datetime import date

from ...core.arrays import DAY
from ...core.storage.artifact import Folder
from ...live.reporting.figures import Results
from ...live.reporting.results import SALE_COLUMNS, first_time_of_interest, results_of
from ...live.storage.history import History
from ...live.storage.journal import Journal
from ..config import Config, ConfigSource
from ..request_syntax import parse_time
from ..store.model_store import ModelStore
from ..store.saved_model import SavedModel


def results(
    model: Folder, since: date | str | None = None, *, config: ConfigSource = None
) -> Results:
    """Count the lists that were shown, and the clicks, orders and revenue credited to them.

    >>> from tuijian.live import LiveShop
    >>> _ = LiveShop.open("model").recommend("M0042", placement="home")
    >>> [(row["placement"], row["shown"]) for row in results("model")["placements"]]
    [('home', 1)]

    Args:
        model: The folder that `build` wrote.
        since: Count only the lists shown from this date or time on, on the shop's clock.
        config: Settings, as for `build`. Only `credit_hours` under `[live]` applies.

    Returns:
        The figures by `placements`, each with its `shelves`, and by `days`. And the latest
        `experiment`, or None.

    Raises:
        RequestError: If `since` is no date.
    """
    given, store = Config.of(config).live, ModelStore.existing(model)
    saved = store.load_current(SavedModel)[0]
    start = 0.0 if since is None else parse_time("since", since, saved.live.clock)
    with closing(Journal(store)) as journal:
        history = History(journal)
        settings = given if "credit_hours" in given.model_fields_set else journal.settings()
        first = first_time_of_interest(history, start)
        sales = SALE_COLUMNS.to_frame() if first is None else store.sales(saved, first - DAY)
        return results_of(history, sales, start, settings.credit_hours, saved.live.clock)
