"""An evaluation as one HTML page that needs nothing else."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ..metrics import LABELS
from ..results import BASELINES, Evaluation
from ..significance import LEVEL
from ..slices import MEANINGS
from .plots import bars, curves


def report(evaluation: Evaluation) -> str:
    """The page. Its first line is the verdict."""
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(template).render(
        evaluation=evaluation,
        plots={name: Markup(svg) for name, svg in _plots(evaluation).items()},
        labels=LABELS,
        meanings=MEANINGS,
        baselines=BASELINES,
        level=LEVEL,
    )


def _plots(evaluation: Evaluation) -> dict[str, str]:
    ranked, metric, first = evaluation.ranked, evaluation.metric, evaluation.outcomes[0]
    overall = {
        f"{LABELS[name]}@{evaluation.k}": {one.name: one.figures[name] for one in ranked}
        for name in (metric, "recall", "ndcg", "coverage")
    }
    plots = {"overall": bars(overall, BASELINES)}
    if first.slices:
        slices = {
            name: {one.name: one.slices[name][metric] for one in ranked} for name in first.slices
        }
        plots["slices"] = bars(slices, BASELINES)
    if len(first.histories) > 1:
        lines = {
            one.name: {band: figures["recall"] for band, figures in one.histories.items()}
            for one in ranked
        }
        panels = {f"recall@{evaluation.k}": lines}
        plots["histories"] = curves(panels, "items known of the shopper", BASELINES)
    return plots
