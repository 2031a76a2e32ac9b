"""Collect all that a model's folder holds about one customer, for a shopper who asks for it.

Only the needed parts of a model are loaded. `recommend` is imported only if it is needed, because
the import would add half a second to the command.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

import polars as pl

from ...core.data.events import Kind
from ...core.data.ids import Ids, as_id, normalised_id
from ...core.errors import DamageError, RequestError
from ...core.storage.artifact import Artifact, Folder
from ...ingest import Records, SavedRecords
from ...ingest.events.lines import LOAN, NAMED, RETURN
from ...live.erasure import live_data_of
from ...live.storage.history import History
from ...live.storage.journal import Journal

Part = TypeVar("Part")
_EVENT_NAMES = {int(kind): kind.name.lower() for kind in Kind} | {LOAN: "loan"}


def customer(model: Folder, customer: str | int) -> dict[str, Any]:
    """Return all that is stored about one customer, as plain values.

    >>> found = customer("model", "M0042")
    >>> found["attributes"]["city"], found["live_events"]
    ('花蓮', [])

    Args:
        model: The folder that `build` wrote.
        customer: The customer's id.

    Returns:
        The customer's `attributes` and `exported_events` from the shop's files, in every version
        that is kept. Also their `live_events`, the recommendation `lists` that they were shown,
        their groups in A/B tests (`experiments`), and any scoring `weights` set for them.

    Raises:
        RequestError: If nothing is stored under that id.
    """
    store = Artifact(model, "model")
    id_, weights = next(_from_each_version(store, _id_and_weights, as_id(customer)))
    attributes, lines = {}, {}
    for records in reversed([*_from_each_version(store, _records, id_)]):
        own_attributes, own_lines = _from_files(records, id_)
        attributes |= own_attributes
        # A later version repeats the earlier versions' lines.
        lines |= {(repr(row), own_lines[:at].count(row)): row for at, row in enumerate(own_lines)}
    with closing(Journal(store)) as journal:
        events, lists, arms = live_data_of(History(journal), id_)
    found = {
        "attributes": attributes,
        "exported_events": [*lines.values()],
        "live_events": _rows(events, "time", "received"),
        "lists": _rows(lists, "time"),
        "experiments": _rows(arms, "time"),
        "weights": weights,
    }
    if not any(found.values()):
        raise RequestError(
            f"Nothing is stored about a customer {id_!r}. Check the id.", code="no_customer"
        )
    return {"customer_id": id_, **found}


def _from_each_version(
    store: Artifact, read: Callable[[Artifact, int, str], Part], id_: str
) -> Iterator[Part]:
    """Yield the result of `read` for each version that is not damaged, newest first.

    If every version is damaged, raise the current version's error.
    """
    has_read = False
    for version in store.lineage():
        with suppress(DamageError):
            yield read(store, version, id_)
            has_read = True
    if not has_read:
        yield read(store, store.current(), id_)


def _id_and_weights(store: Artifact, version: int, given: str) -> tuple[str, dict[str, Any] | None]:
    """Return a customer's id as a version spells it, and any scoring weights set for that id."""
    known = store.load_part(Ids, "graph", "customers", "customers", "ids", version=version)
    place = known.index(given)
    id_ = known[place] if place >= 0 else normalised_id(given)
    if id_ not in store.load_part(dict, "settings", "customer_weights", version=version):
        return id_, None
    from ...recommend import RecommendSettings

    weights = store.load_part(RecommendSettings, "settings", version=version).customer_weights[id_]
    return id_, weights.model_dump(mode="json", exclude_unset=True)


def _records(store: Artifact, version: int, id_: str) -> Records:
    """Return records that hold at least one customer's rows from the files of a version."""
    if saved := store.load_part(SavedRecords | None, "records", version=version):
        return saved.of_customer(id_)
    from ..store.model_store import ModelStore

    return ModelStore(store.folder).model(version).records()  # Format 1 stored no records.


def _from_files(records: Records, id_: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return a customer's attributes and event lines from the files that one version has read."""
    attributes = records.customers.filter(customer_id=id_).drop("customer_id", "listed")
    lines = records.lines.with_frame(
        records.lines.frame.filter(records.lines["customer"].cells == id_)
    )
    kind = pl.col("kind").replace_strict(_EVENT_NAMES, return_dtype=pl.String)
    rows = lines.frame.select(
        pl.from_epoch("time").dt.strftime("%Y-%m-%dT%H:%M:%S"),
        "quantity",
        "price",
        "seconds",
        pl.col("cancelled") & ~RETURN,
        event=pl.when(RETURN).then(pl.lit("return")).otherwise(kind),
        rating=(5 * pl.col("rating")).round(2),
        **{name: lines[name].cells for name in NAMED if name != "customer"},
    )
    return next(iter(_rows(attributes)), {}), _rows(rows.sort("time"))


def _rows(frame: pl.DataFrame, *utc_times: str) -> list[dict[str, Any]]:
    """Convert a data frame to one dict per row, leaving out null cells.

    `utc_times` names the columns that hold Unix times. These times are converted to ISO 8601 text.
    """
    rows = []
    for row in frame.iter_rows(named=True):
        times = {name: datetime.fromtimestamp(row[name], UTC) for name in utc_times}
        row |= {name: moment.isoformat(timespec="seconds") for name, moment in times.items()}
        rows.append({name: cell for name, cell in row.items() if cell is not None})
    return rows
