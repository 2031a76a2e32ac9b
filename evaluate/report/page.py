"""Render an evaluation as one self-contained HTML page."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ..metrics import METRIC_LABELS, N_BEST_SELLERS
from ..results import BASELINES, Evaluation, Outcome
from ..significance import LEVEL, Estimate
from ..slices import MEANINGS
from .plots import bars, curves


def report(evaluation: Evaluation) -> str:
    """Return the HTML report of an evaluation, which starts by saying which method won."""
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(template).render(
        evaluation=evaluation,
        plots={name: Markup("".join(svgs)) for name, svgs in _plots(evaluation).items()},
        labels=METRIC_LABELS,
        meanings=MEANINGS,
        baselines=BASELINES,
        level=LEVEL,
        n_best_sellers=N_BEST_SELLERS,
    )


def _plots(evaluation: Evaluation) -> dict[str, list[str]]:
    """Draw the SVG plots for each section of the report.

    Each panel is a separate image, so that a narrow screen can stack the panels.
    """
    ranked, metric, first = evaluation.ranked, evaluation.metric, evaluation.outcomes[0]

    def panel(title: str, estimate_of: Callable[[Outcome], Estimate]) -> str:
        return bars({title: {one.name: estimate_of(one) for one in ranked}}, BASELINES)

    def overall(name: str) -> str:
        return panel(f"{METRIC_LABELS[name]}@{evaluation.k}", lambda one: one.figures[name])

    plots = {
        "deciding": [overall(metric)],
        "spread": [overall("coverage"), overall("concentration")],
        "slices": [panel(name, lambda one, n=name: one.slices[n][metric]) for name in first.slices],
    }
    if len(first.histories) > 1:
        lines = {
            one.name: {band: figures["recall"] for band, figures in one.histories.items()}
            for one in ranked
        }
        panels = {f"recall@{evaluation.k}": lines}
        plots["histories"] = [curves(panels, "items known of the shopper", BASELINES)]
    return plots
