"""Collect all that a model's folder holds about one customer, for a shopper who asks for it."""

from contextlib import closing
from datetime import UTC, datetime
from typing import Any

import polars as pl

from ...core.data.events import Kind
from ...core.data.ids import Ids, as_id, normalised_id
from ...core.errors import RequestError
from ...core.storage.artifact import Folder
from ...ingest.events.lines import LOAN, NAMED, RETURN
from ...live.erasure import live_data_of
from ...live.storage.history import History
from ...live.storage.journal import Journal
from ...recommend.request.options import Id
from ..store.model_store import ModelStore
from ..store.saved_model import SavedModel

_EVENT_NAMES = {int(kind): kind.name.lower() for kind in Kind} | {LOAN: "loan"}


def customer(model: Folder, customer: Id) -> dict[str, Any]:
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
    store = ModelStore.existing(model)
    models = [model for model, _ in store.undamaged(store.lineage())] or [store.model()]
    id_ = _spelt(models[0].graph.customers.customers.ids, as_id(customer))
    attributes, lines = {}, {}
    for saved in reversed(models):
        own_attributes, own_lines = _from_files(saved, id_)
        attributes |= own_attributes
        # A later version repeats the earlier versions' lines.
        lines |= {(repr(row), own_lines[:at].count(row)): row for at, row in enumerate(own_lines)}
    with closing(Journal(store)) as journal:
        events, lists, arms = live_data_of(History(journal), id_)
    weights = models[0].settings.customer_weights.get(id_)
    found = {
        "attributes": attributes,
        "exported_events": [*lines.values()],
        "live_events": _rows(events, "time", "received"),
        "lists": _rows(lists, "time"),
        "experiments": _rows(arms, "time"),
        "weights": weights and weights.model_dump(mode="json", exclude_unset=True),
    }
    if not any(found.values()):
        raise RequestError(
            f"Nothing is stored about a customer {id_!r}. Check the id.", code="no_customer"
        )
    return {"customer_id": id_, **found}


def _spelt(known: Ids, given: str) -> str:
    place = known.index(given)
    return known[place] if place >= 0 else normalised_id(given)


def _from_files(model: SavedModel, id_: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return a customer's attributes and event lines from the files that one version has read."""
    records = model.records()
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
