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
    """Add new or changed items, new events, blocks and pins to a saved model.

    >>> shop = update("model", events="orders.csv", config={"editors": {"block": ["B002"]}})
    >>> "B002" in shop.similar("B001").item_ids
    False

    Args:
        model: The folder that `build` wrote.
        items: New or changed items. A blank cell changes nothing.
        events: One table or several. They may overlap what the model has.
        config: Settings, as for `build`. Only `[ingest]`, `[editors]` and `[run]` apply. Files are
            read as the build's were, except where `[ingest]` says otherwise.
        report: Called once the files are read, with what became of their rows.

    Returns:
        The updated model, ready to answer.

    Raises:
        InputError: If there is nothing to update, or a file or a setting cannot be used.
        ArtifactError: If the model cannot be read or written.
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
