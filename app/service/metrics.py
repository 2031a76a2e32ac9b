"""Prometheus metrics, summed over the workers. No label holds anything that a client chose."""

import os
import time
from collections.abc import Iterator
from functools import cache
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...live import LiveShop
from ...live.health import Problem, problems
from ...recommend import Result

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""The environment variable that names the folder in which several workers share their counts."""
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self, live: LiveShop) -> None:
        self._live = live
        own = CollectorRegistry()
        self._counts = MultiProcessCollector(None) if SHARED_FOLDER_VARIABLE in os.environ else own
        seconds = Histogram(
            "tuijian_request_seconds",
            "Time from a request to the end of its answer.",
            ["endpoint", "status"],
            registry=own,
            buckets=_BUCKETS,
        )
        self.seconds = cache(seconds.labels)
        """Returns the histogram of latency for an endpoint and a status code."""
        self._listed = Counter("tuijian_listed_items", "Items in all lists.", registry=own)
        self._fallbacks = Counter(
            "tuijian_fallback_items", "Best sellers that only filled a list.", registry=own
        )

    def count(self, result: Result) -> None:
        self._listed.inc(len(result))
        if fallbacks := sum(hit.fallback for hit in result):
            self._fallbacks.inc(fallbacks)

    def collect(self) -> Iterator[Metric]:
        families = list(self._counts.collect())
        totals = {sample.name: sample.value for family in families for sample in family.samples}
        yield from families
        yield GaugeMetricFamily(
            "tuijian_fallback_share",
            "The share of listed items that were fallbacks, since the service started.",
            totals["tuijian_fallback_items_total"] / max(totals["tuijian_listed_items_total"], 1),
        )
        yield GaugeMetricFamily("tuijian_model_version", "The version in use.", self._live.version)
        found = problems(self._live)
        yield GaugeMetricFamily(
            "tuijian_model_stale", "1 while there is any problem. Alert on this.", bool(found)
        )
        by_kind = GaugeMetricFamily("tuijian_problem", "1 while it lasts.", labels=["problem"])
        for problem in get_args(Problem):
            by_kind.add_metric([problem], problem in found)
        yield by_kind


class Timing:
    """Time every request, by its route and status."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app = app
        self.metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_noted)
        finally:
            if scope["type"] == "http":
                endpoint = getattr(scope.get("route"), "path", "other")
                self.metrics.seconds(endpoint, status).observe(time.perf_counter() - start)
