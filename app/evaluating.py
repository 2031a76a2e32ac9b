"""From a shop's files to an evaluation."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.artifact import Folder
from ..core.dataset import Dataset
from ..core.errors import InputError
from ..evaluate import EvaluateSettings, Evaluation, Split, Trial, split_by
from ..evaluate.trial import ReadyLists
from ..ingest import IngestSettings, Source, read_dataset, read_list
from ..recommend import Options, RecommendSettings
from .building import layer_maker, read_tables
from .settings import Config, section


def evaluate(
    events: Source | Sequence[Source],
    *,
    lists: ReadyLists | None = None,
    **given: Any,
) -> Evaluation:
    """Score methods on held-out events. The keywords are those of `trial`.

    `lists` holds another library's lists: `{"als": {customer_id: [item_id, …]}}`.
    """
    return trial(events, **given).run(lists)


def trial(
    events: Source | Sequence[Source],
    *,
    items: Source | None = None,
    customers: Source | None = None,
    test: Source | None = None,
    sessions: Source | None = None,
    product_layer: Folder | None = None,
    allow: Folder | Iterable[Any] | None = None,
    config: Config = None,
    **given: Any,
) -> Trial:
    """Read paths or data frames, hold events out unless `test` is given, and fit on the rest.

    Further keywords are the fields of `EvaluateSettings`, such as `methods`, `k` and `protocol`.
    """
    settings = section(config, "evaluate", EvaluateSettings, **given)
    ingest = section(config, "ingest", IngestSettings)
    make_layers = layer_maker(config)
    recommend = section(config, "recommend", RecommendSettings)
    allowed = read_list(allow, ingest) if isinstance(allow, str | os.PathLike) else allow
    request = section(config, "request", Options, allow=allowed)
    if test is None and sessions is not None:
        raise InputError("--sessions holds the first items of the visits in --test. Give both.")
    if test is not None and (given.get("protocol") or given.get("cutoff")):
        raise InputError("--test needs no --protocol or --cutoff. Give one or the other.")

    reading, saved = read_tables(items, events, customers, product_layer, ingest)
    dataset = reading.dataset

    def read(source: Source) -> Dataset:
        return read_dataset(dataset.items, source, None, reading.settings).dataset

    if test is None:
        split = split_by(dataset, settings)
    else:
        split = Split(dataset, read(test), None if sessions is None else read(sessions))
    # Made after the split: an item that only held-out events name must not weigh the phrases.
    return Trial.of(split, *make_layers(split.train, saved), settings, recommend, request)
