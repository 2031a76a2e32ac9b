"""From a shop's files to an evaluation."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ...core.data.dataset import Dataset
from ...core.errors import InputError
from ...core.storage.artifact import Folder
from ...evaluate import Evaluation, Experiment, Split, split_by
from ...ingest import IngestReport, Source, read_dataset, read_list, read_rankings
from ..config import Config, ConfigSource
from ..runtime import running
from .build import layer_maker, read_tables
from .report_files import check_report_folder, save_report


def evaluate(
    events: Source | Sequence[Source], *, out: Folder | None = None, **given: Any
) -> Evaluation:
    """Score methods on held-out events, and write a report into `out` if that is given.

    The other keywords are those of `experiment`.
    """
    if out is not None:
        check_report_folder(out)
    with running(given.get("config")):
        evaluation = experiment(events, **given).run()
    if out is not None:
        save_report(evaluation, out)
    return evaluation


def experiment(
    events: Source | Sequence[Source],
    *,
    items: Source | None = None,
    customers: Source | None = None,
    test: Source | None = None,
    sessions: Source | None = None,
    product_layer: Folder | None = None,
    lists: Mapping[str, Source | Mapping[Any, Iterable[Any]]] | None = None,
    allow: Folder | Iterable[Any] | None = None,
    config: ConfigSource = None,
    on_read: Callable[[IngestReport], None] = lambda read: None,
    **given: Any,
) -> Experiment:
    """Read paths or data frames, hold events out unless `test` is given, and fit on the rest.

    `lists` holds other libraries' lists by name, each as a table or as `{id: [item_id, …]}`.
    Further keywords are the fields of `EvaluateSettings`, such as `methods`, `k` and `protocol`.
    """
    config = Config.of(config)
    settings = config.evaluate.overridden(**given)
    ingest = config.ingest
    make_layers = layer_maker(config)
    recommend = config.recommend
    allowed = read_list(allow, ingest) if isinstance(allow, str | os.PathLike) else allow
    request = config.request.overridden(allow=allowed)
    if isinstance(events, Sequence) and not events:
        raise InputError("There are no events to learn from. Give them with --events.")
    if test is None and sessions is not None:
        raise InputError("--sessions holds the first items of the visits in --test. Give both.")
    if test is not None and (given.get("protocol") or given.get("cutoff")):
        raise InputError("--test needs no --protocol or --cutoff. Give one or the other.")

    reading, saved = read_tables(items, events, customers, product_layer, ingest)
    on_read(reading.report)
    dataset = reading.dataset

    def read(source: Source) -> Dataset:
        later = read_dataset(dataset.items, source, None, reading.settings)
        on_read(later.report)
        return later.dataset

    if test is None:
        split = split_by(dataset, settings)
    else:
        split = Split(dataset, read(test), None if sessions is None else read(sessions))
    ready = {
        name: one if isinstance(one, Mapping) else read_rankings(one, dataset.items, ingest)
        for name, one in (lists or {}).items()
    }
    # Made after the split: an item that only held-out events name must not weigh the phrases.
    products, people = make_layers(split.train, saved)
    return Experiment.of(split, products, people, settings, recommend, request, ready)
