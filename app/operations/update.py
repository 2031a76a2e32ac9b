"""Bring a saved model up to date without a full build."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import InputError
from ...core.runtime.progress import step
from ...core.storage.artifact import Folder
from ...ingest import IngestSettings, Source, read_changes
from ...recommend import Recommender, refit
from ...similarity import update_product_layer
from ..config import Config, ConfigSource
from ..runtime import running
from ..store.model_store import ModelStore
from ..store.policies import Policies
from .build import Report

_OF_THE_SHOP = ("guest_ids", "exclude", "keep", "attributes")
"""Lists that an update adds to."""
_OF_THE_FILE = ("map", "encoding")
"""Given to an update, these describe its files alone."""


def update(
    model: Folder,
    items: Source | None = None,
    events: Source | Sequence[Source] = (),
    *,
    config: ConfigSource = None,
    report: Report = lambda read: None,
) -> Recommender:
    """Add new or changed items, new events, and the settings' [editors], as a new version.

    The files are read as the build's were, except where [ingest] says otherwise. `report` is
    told what became of their rows.
    """
    config = Config.of(config)
    ingest, editors = config.ingest, config.editors
    no_events = events is None or (isinstance(events, list | tuple) and not events)
    if items is None and no_events and not editors.model_fields_set:
        raise InputError(
            "There is nothing to update. Give --items, --events, or a --config with [editors]."
        )
    store = ModelStore.existing(model)
    with running(config), store.locked():
        policies = Policies.read(store).edited(editors)
        latest = policies.applied_to(store.model())
        if items is None and no_events:
            return store.publish(latest, policies)
        stored = latest.ingest
        with step("Reading the files"):
            reading = read_changes(latest.dataset, items, events, _combined(stored, ingest))
        reading = policies.without_forgotten(reading)
        report(reading.report)
        with step("Updating the model"):
            products = update_product_layer(latest.layer, reading.dataset.items)
            latest = refit(latest, reading.dataset, products, latest.graph.customers)
        remembered = reading.settings.model_copy(update=stored.model_dump(include={*_OF_THE_FILE}))
        return store.publish(replace(latest, ingest=remembered), policies)


def _combined(stored: IngestSettings, given: IngestSettings) -> IngestSettings:
    lists = {n: [*dict.fromkeys(getattr(stored, n) + getattr(given, n))] for n in _OF_THE_SHOP}
    return stored.overridden(**given.model_dump(exclude_unset=True) | lists)
