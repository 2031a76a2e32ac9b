"""Bring a saved model up to date without a full build."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import replace

import polars as pl

from ...core.data.dataset import Catalogue
from ...core.runtime.progress import step
from ...core.storage.artifact import Folder
from ...ingest import IngestSettings, Source, read_changes
from ...ingest.catalogue.non_products import named
from ...ingest.opening import several
from ...live.health import watched_fold
from ...live.storage.archive import Archive
from ...live.storage.database import DAMAGE_NOTE
from ...live.storage.history import History
from ...live.storage.journal import Journal
from ...live.upkeep import delete_old_views, tidy
from ...recommend import Recommender
from ..config import Config, ConfigSource
from ..runtime import running
from ..store.feed import Feed
from ..store.model_store import ModelStore
from ..store.policies import Policies
from ..store.saved_model import SavedModel
from .build import Report
from .product_feed import feed_news
from .results import store_results

_OF_THE_SHOP = ("guest_ids", "exclude", "keep", "attributes", "kept_columns")
"""The reading options that are lists, and that an update adds to instead of replacing."""


def update(
    model: Folder,
    items: Source | None = None,
    events: Source | Sequence[Source] = (),
    customers: Source | None = None,
    *,
    config: ConfigSource = None,
    report: Report = lambda read: None,
) -> Recommender:
    """Add new or changed items, events, customers or editors' rules to a saved model.

    The rules are blocks (items never to recommend) and pins (items to list first). Live data, the
    events and item changes that were sent to the service, is merged in too. Without files, the
    update also fetches the catalogue that the setting `[live] feed` names.

    New files add a version of the model. Live data alone replaces the current version. If only the
    rules have changed, or nothing has, the version stays the same.

    >>> shop = update("model", events="orders.csv", config={"editors": {"block": ["B002"]}})
    >>> "B002" in shop.similar("B001").item_ids
    False

    Args:
        model: The folder that `build` wrote.
        items: New or changed items. A blank cell changes nothing.
        events: One table or several. They may overlap what the model has.
        customers: New or changed customers. A blank cell changes nothing.
        config: Settings, as for `build`. Only `[ingest]`, `[editors]`, `[placements]`, `[live]`,
            `[search]`, `[run]` and the `goal` under `[recommend]` apply. Files are read as the
            build's were, except where `[ingest]` says otherwise.
        report: Called once the files are read, with what became of their rows.

    Returns:
        The updated model, ready to answer.

    Raises:
        InputError: If a file or a setting cannot be used.
        ArtifactError: If the model cannot be read or written.
    """
    config = Config.of(config)
    store, has_files = ModelStore.existing(model), bool(several(events))
    has_files = has_files or items is not None or customers is not None
    watched = nullcontext() if has_files else watched_fold(store)
    with running(config), store.locked(), watched, closing(Journal(store)) as journal:
        policies, latest, editors = Policies.read(store), store.model(), config.editors
        stored, catalogue = latest.ingest, latest.graph.items
        combined = _combined(stored, config.ingest, catalogue)
        goal = config.recommend.goal or latest.graph.goal
        search = config.search if config.search.model_fields_set else latest.search
        same_settings = goal == latest.graph.goal and search.synonyms == latest.search.synonyms
        for name in (*_OF_THE_SHOP, "utc_offset"):
            same_settings &= getattr(combined, name) == getattr(stored, name)
        is_fold = same_settings and not has_files
        _check_journal(store, latest, journal)
        journal.remember(config.live)
        is_tidy, mark = _tidy(store, journal, latest), journal.mark()
        news = None if has_files else feed_news(store, latest, combined)
        if is_fold and mark == latest.live.mark and not news:
            editors.check(latest.columns())
            editors = (
                policies.write(store, editors) if editors.model_fields_set else policies.editors
            )
            return Recommender(latest, store.current(), editors)
        with step("Reading the files"):
            reading = news or read_changes(
                latest.records(),
                catalogue,
                items,
                events,
                customers,
                settings=combined,
                file_times=policies.catalogue_times,
                earlier_encoding=stored.encoding,
            )
            feed = Feed.read(store, combined, goal)
            read, erased = policies.derive(feed, *reading)
        if not is_fold or reading.report.files:
            report(read.report)
        # A `--map` or `--encoding` that is given to an update applies to that update's files only.
        remembered = stored.with_privacy_of(combined).model_dump(include={"map", "encoding"})
        read = replace(read, settings=read.settings.model_copy(update=remembered))
        settings = policies.erasures.settings_without(latest.settings).overridden(goal=goal)
        with step("Updating the model"):
            latest = replace(latest, settings=settings, search=search).refitted(
                read, feed.state_of(read), erased=erased, new_customers=customers is not None
            )
        # A fold differs from its version only by the journal, so it takes that version's place.
        # So does an update with empty files, or quiet days would use up the rollbacks.
        is_quiet = same_settings and not any(file.read for file in read.report.files)
        earlier = store.lineage()[1:] if is_fold or is_quiet else store.lineage()
        shop = store.publish(latest, policies, editors, earlier)
        if not (is_tidy and is_fold):
            _tidy(store, journal, latest)
        has_deleted_views = journal.mark().deletions != feed.mark.deletions
    return update(model) if has_deleted_views else shop


def _check_journal(store: ModelStore, latest: SavedModel, journal: Journal) -> None:
    """Raise an `ArtifactError` if the database of live events is lost or damaged.

    The files of older live sales are checked in the same way.
    """
    store.journal_mark(latest)
    archive, note = Archive(journal), journal.path.with_name(DAMAGE_NOTE)
    journal.check(with_indexes=note.exists())
    archive.verify("sales", archive.days("sales"))
    if note.exists() and not archive.damaged():
        note.unlink()


def _tidy(store: ModelStore, journal: Journal, model: SavedModel) -> bool:
    """Save the click and sales totals, archive old live events, and delete expired data.

    Archiving moves events from the database `journal` to daily files. Return False, and archive no
    events, if `model` does not yet include all the old events. Otherwise return True.
    """
    if not journal.path.exists():
        return True
    store_results(store)
    history = History(journal)
    is_tidy = tidy(history, model.live.mark)
    if is_tidy:
        delete_old_views(history)
    return is_tidy


def _combined(
    stored: IngestSettings, given: IngestSettings, catalogue: Catalogue
) -> IngestSettings:
    """Merge the model's `stored` options for reading files with the options `given` to an update.

    The stored text encoding is not reused, so that a model built from Big5 files, for example, can
    be updated with UTF-8 files.
    """
    lists = {n: [*dict.fromkeys(getattr(stored, n) + getattr(given, n))] for n in _OF_THE_SHOP}
    if given.exclude:
        # `keep` overrules `exclude`, so a new exclusion must take its item off that list.
        items = pl.DataFrame(
            {"item_id": list(catalogue.ids), "title": list(catalogue.column("title"))}
        )
        excluded = items.filter(named(items, given.exclude))
        lifted = {name for name in stored.keep if named(excluded, (name,)).any()} - {*given.keep}
        lists["keep"] = [name for name in lists["keep"] if name not in lifted]
    # The last entry for a code or a file wins, so a repeated entry moves to the end.
    for name in ("event_codes", "columns"):
        old, new = getattr(stored, name), getattr(given, name)
        lists[name] = [*(entry for entry in old if entry not in new), *new]
    lists["learned"] = [name for name in stored.learned if name not in given.model_fields_set]
    changes = given.model_dump(exclude_unset=True) | lists
    return (
        stored.model_copy(update={"encoding": None}).overridden(**changes).with_privacy_of(stored)
    )
