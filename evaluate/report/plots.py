"""Estimates drawn as SVG, in panels side by side. Names stay text, set in the reader's fonts."""

import io
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..significance import Estimate

Row = Mapping[str, Estimate]

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
_MARKERS = "os^Dv"
_GREY = "#8a8a8a"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tuijian",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
}


def bars(panels: Mapping[str, Row], muted: Collection[str] = ()) -> str:
    """A bar with its interval for each name. Every panel has the same names."""
    names = list(next(iter(panels.values())))
    colours = [_GREY if name in muted else _COLOURS[0] for name in names]
    with _figure(len(panels), 0.8 + 0.26 * len(names)) as (figure, row):
        for axes, (title, estimates) in zip(row, panels.items(), strict=True):
            means = [estimates[name].mean for name in names]
            margins = [
                [estimates[name].mean - estimates[name].low for name in names],
                [estimates[name].high - estimates[name].mean for name in names],
            ]
            axes.barh(range(len(names)), means, 0.62, xerr=margins, color=colours)
            axes.set_yticks(range(len(names)), names if axes is row[0] else [""] * len(names))
            axes.set(title=title, xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
            axes.locator_params(axis="x", nbins=4)
            axes.tick_params(left=False)
            axes.grid(axis="x")
        return _svg(figure)


def curves(
    panels: Mapping[str, Mapping[str, Row]], across: str, muted: Collection[str] = ()
) -> str:
    """A line for each name, through its estimates at each step. A few lines get their intervals."""
    with _figure(len(panels), 3.3) as (figure, row):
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
            axes.grid(axis="y")
        legend = row[0].get_lines(), list(next(iter(panels.values())))
        figure.legend(*legend, loc="outside right upper", frameon=False)
        return _svg(figure)


@contextmanager
def _figure(n_panels: int, height: float) -> Iterator[tuple[Figure, list[Axes]]]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure((9.5, height), layout="constrained")
        yield figure, list(figure.subplots(1, n_panels, squeeze=False)[0])


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]
