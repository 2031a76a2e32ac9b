"""Draw bar charts and line charts with confidence intervals, as SVG. Each panel fits a phone's
width.

Labels stay as text, so the browser draws Chinese with its own fonts.
"""

import io
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from math import ceil
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..significance import Estimate

Estimates = Mapping[str, Estimate]

PANEL_INCHES = 3.3
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
_MARKERS = "os^Dv"
_GREY = "#8a8a8a"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tuijian",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
}


def bars(panels: Mapping[str, Estimates], muted: Collection[str] = ()) -> str:
    """Draw a bar chart with error bars for each panel, and return one SVG image.

    Labels are above the bars, so that long labels fit. The names in `muted` are drawn in grey.
    """
    with _figure(len(panels), 0.7 + 0.42 * max(map(len, panels.values()))) as (figure, row):
        for axes, (title, estimates) in zip(row, panels.items(), strict=True):
            for place, (name, one) in enumerate(estimates.items()):
                margins = [[one.mean - one.low], [one.high - one.mean]]
                colour = _GREY if name in muted else _COLOURS[0]
                axes.barh(place, one.mean, 0.36, xerr=margins, color=colour)
                label = axes.text(0.01, place - 0.27, name, transform=axes.get_yaxis_transform())
                label.set_in_layout(False)
            axes.set(title=title, xlim=(0, None), ylim=(len(estimates) - 0.6, -0.75), yticks=[])
            axes.locator_params(axis="x", nbins=4)
            axes.grid(axis="x")
        return _svg(figure)


def curves(
    panels: Mapping[str, Mapping[str, Estimates]], across: str, muted: Collection[str] = ()
) -> str:
    """Draw a line chart for each panel, and return one SVG image.

    `across` labels the x-axis, and the names in `muted` are drawn in grey. Confidence bands are
    drawn if a panel has at most six lines.
    """
    names = list(next(iter(panels.values())))
    with _figure(len(panels), 2.9 + 0.22 * ceil(len(names) / len(panels))) as (figure, row):
        for axes, (title, lines) in zip(row, panels.items(), strict=True):
            colours, markers, dashes = cycle(_COLOURS), cycle(_MARKERS), cycle(("--", ":"))
            for name, points in lines.items():
                steps, means = list(points), [point.mean for point in points.values()]
                if name in muted:
                    axes.plot(steps, means, ".", ls=next(dashes), color=_GREY, label=name)
                    continue
                colour = next(colours)
                axes.plot(steps, means, marker=next(markers), ms=4, color=colour, label=name)
                if len(lines) <= 6:
                    lows, highs = zip(*((p.low, p.high) for p in points.values()), strict=True)
                    axes.fill_between(steps, lows, highs, color=colour, alpha=0.1, linewidth=0)
            axes.set(title=title, xlabel=across, ylim=(0, None))
            axes.tick_params(axis="x", labelrotation=60 if len(axes.get_xticks()) > 6 else 0)
            axes.grid(axis="y")
        place = {"loc": "outside lower left", "ncols": len(panels)}
        figure.legend(row[0].get_lines(), names, frameon=False, **place)
        return _svg(figure)


@contextmanager
def _figure(n_panels: int, height: float) -> Iterator[tuple[Figure, list[Axes]]]:
    """Create a figure with panels side by side, and apply the report's style while it is in use."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure((PANEL_INCHES * n_panels, height), layout="constrained")
        yield figure, list(figure.subplots(1, n_panels, squeeze=False)[0])


def _svg(figure: Figure) -> str:
    """Return a figure as an `<svg>` element, without metadata that would differ between runs."""
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]
