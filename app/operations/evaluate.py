"""Evaluate recommendation methods on a shop's files: read, split, fit, score and report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from ...core.data.dataset import Dataset
from ...core.errors import InputError
from ...core.storage.artifact import Folder
from ...evaluate import Evaluation, Experiment, OwnMethod, Split, split_by
from ...evaluate.settings import Accuracy, Protocol
from ...ingest import Source, derive, read_dataset, read_list, read_rankings
from ...recommend.request.options import Id
from ..config import Config, ConfigSource
from ..runtime import running
from .build import Report, layer_maker, open_layer, read_tables
from .report_files import check_report_folder, save_report

ReadyLists = Mapping[str, Source | Mapping[Any, Iterable[Any]]]


def evaluate(
    events: Source | Sequence[Source],
    *,
    items: Source | None = None,
    customers: Source | None = None,
    test: Source | None = None,
    sessions: Source | None = None,
    product_layer: Folder | None = None,
    methods: Sequence[str] | None = None,
    lists: ReadyLists | None = None,
    own: Mapping[str, OwnMethod] | None = None,
    allow: Folder | Iterable[Id] | None = None,
    fill: bool | None = None,
    k: int | Sequence[int] | None = None,
    metric: Accuracy | None = None,
    protocol: Protocol | None = None,
    held_out: float | None = None,
    cutoff: str | date | None = None,
    longest_head: int | None = None,
    sample: int | None = None,
    seed: int | None = None,
    out: Folder | None = None,
    config: ConfigSource = None,
    on_read: Report = lambda report: None,
) -> Evaluation:
    """Measure how well recommendation methods predict held-out events, compared with best sellers.

    >>> found = evaluate("orders.csv", items="books.csv", methods=["direct"], k=5)
    >>> found["direct"].figures["recall"].mean > found["popular"].figures["recall"].mean
    True

    Args:
        events: The events to learn from: paths or data frames, as for `build`.
        items: The catalogue.
        customers: Customers and their attributes.
        test: Your own test events. If these are given, `events` is not split.
        sessions: For a `test` table of visits, the earlier items of each visit, oldest first.
        product_layer: A saved product layer, which avoids analysing the catalogue's text again.
        methods: The methods to score, each as `METHOD` or `METHOD:APPROACH`. By default `blend`.
        lists: Other libraries' lists by name, each a table or `{id: [item_id, …]}`.
        own: Methods of your own by name, each with `fit(events)` and `recommend(shopper, k)`.
        allow: Offer only these ids, or those in this file.
        fill: Complete short lists with best sellers. By default yes, except under `halves`.
        k: One or more list lengths. The methods are ranked at the first length. By default 20,
            or 50 under `halves`.
        metric: The metric by which the methods are ranked. By default `ndcg`.
        protocol: What to hold out for the test: the latest events (`time`), the later half of each
            customer's items (`halves`), or whole shoppers (`visitors`). By default the first of
            these that suits the events.
        held_out: The share of events or shoppers to hold out. By default 0.1.
        cutoff: Under `time`, the start of the test period.
        longest_head: The most items from the start of a test visit that a method sees. By
            default 10.
        sample: Score at most this many shoppers.
        seed: The seed for every random choice. By default 0.
        out: A folder to write the report and its figures into.
        config: Settings, as for `build`. The keywords above override its `[evaluate]` section.
        on_read: Called with a report of the kept and dropped rows, each time events are read.

    Returns:
        Each method's metrics, significance tests between methods, and a summary sentence.

    Raises:
        InputError: If a file or a setting cannot be used, or nothing can be held out.
    """
    given = {name: value for name, value in locals().items() if name != "out"}
    given["config"] = Config.of(config)
    if out is not None:
        check_report_folder(out)
    with running(given["config"]):
        evaluation = experiment(**given).run()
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
    lists: ReadyLists | None = None,
    own: Mapping[str, OwnMethod] | None = None,
    allow: Folder | Iterable[Any] | None = None,
    fill: bool | None = None,
    config: ConfigSource = None,
    on_read: Report = lambda read: None,
    **given: Any,
) -> Experiment:
    """Read the files, split the events and fit a model, but do not score any method yet.

    This takes the same keywords as `evaluate`, except `out`. Call `run` on the result to score the
    methods.
    """
    config = Config.of(config)
    settings = config.evaluate.overridden(**given)
    ingest = config.ingest
    make_layers = layer_maker(config)
    recommend = config.recommend
    allowed = read_list(allow, ingest) if isinstance(allow, str | os.PathLike) else allow
    request = config.request.overridden(allow=allowed, fill=fill)
    if isinstance(events, Sequence) and not events:
        raise InputError("There are no events to learn from. Give them with --events.")
    if test is None and sessions is not None:
        raise InputError("--sessions holds the first items of the visits in --test. Give both.")
    if test is not None and (given.get("protocol") or given.get("cutoff")):
        raise InputError("--test needs no --protocol or --cutoff. Give one or the other.")

    saved = open_layer(product_layer)
    reading = derive(*read_tables(items, events, customers, saved, ingest))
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
    # Build the layers from the training set only. An item that appears only in the test events must
    # not affect the phrase weights.
    products, people = make_layers(split.train, saved)
    return Experiment.of(
        split, products, people, settings, recommend, request, ready, own, config.editors
    )
