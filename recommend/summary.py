"""Summarise a model for the `info` command."""

from dataclasses import asdict
from typing import Any, cast

import numpy as np

from .methods.blend.scorer import Blend
from .recommender import Recommender


def summarise(shop: Recommender) -> dict[str, Any]:
    """Return a model's sizes, settings and training results as plain values, for `tuijian info`."""
    graph, blend = shop.model.graph, cast(Blend, shop.scorer("blend"))
    times = graph.events.time[graph.events.dated].astype("datetime64[s]")
    report = blend.training.report if blend.training else None
    ranker = blend.rankers["hybrid"].reindexed(blend.signals)
    fixed = dict(zip(ranker.names, ranker.weights[:, 0, 0].astype(float).round(3), strict=False))
    worth = report.worth if report else fixed
    signals = [
        {"signal": name, "draws_on": signal.link_type, "worth": worth.get(name, 0) or 0.0}
        for name, signal in blend.signals.items()
    ]
    return {
        "version": shop.version,
        "items": graph.n_items,
        "available_items": int(graph.items.available.sum()),
        "items_without_sales": int(np.count_nonzero(graph.sales == 0)),
        "key_phrases": len(graph.products.descriptor_keys),
        "content_links": graph.products.links.n_links,
        "attributes": graph.attribute_names,
        "customers": graph.n_customers,
        "guest_visits": graph.purchases.n_rows - graph.n_customers,
        "events": len(graph.events),
        "goal": graph.goal,
        "first_time": str(times.min()) if len(times) else None,
        "last_time": str(times.max()) if len(times) else None,
        "gifts": [graph.items.title(item) for item in np.flatnonzero(graph.gifts)],
        "language": shop.language,
        "prepared": sorted({"blend", *shop.model.settings.prepare}),
        "damping_of_best_sellers": blend.damping.head,
        "damping_of_authors": blend.damping.authors,
        "learned_from_requests": report.requests if report else 0,
        "signals": sorted(signals, key=lambda signal: -signal["worth"]),
        "hold_out": [asdict(check) for check in report.validation] if report else [],
    }
