"""The charts of a shape analysis. Users' words stay out of them, in the page's own text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from osteoshape.arrays import Floats, Ints
from osteoshape.report.colours import INK
from osteoshape.report.figures import STYLE, svg_uri
from osteoshape.shapes.options import METHOD_NAMES
from osteoshape.shapes.statistics.quality import ModelQuality

_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#b4559b", "#e6b000", "#56b4e9"),
    *("#7a4b21", "#5b3fc4", "#8fb81e", "#e8708a", "#0b5c5c", "#222222"),
)
UNGROUPED_COLOUR = "#aab3bd"
_BINS = 60
_MOST_DRAWN = 60


def group_colour(code: int) -> str:
    return _COLOURS[code] if 0 <= code < len(_COLOURS) else UNGROUPED_COLOUR


@contextmanager
def _panels(count: int, height: float) -> Iterator[tuple[Figure, Any]]:
    with rc_context(STYLE):
        figure = Figure(figsize=(11.5, height))
        figure.subplots_adjust(0.06, 0.5 / height, 0.99, 1 - 0.3 / height, wspace=0.24)
        yield figure, figure.subplots(1, count, squeeze=False)[0]


def _against_count(axes: Any, title: str, top: float) -> None:
    axes.set(title=title, xlabel="Components", ylim=(0, top or 1))
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", color="#e9edf1")


def draw_errors(errors: Mapping[str, Floats], chosen: str) -> str:
    with _panels(1, 3.2) as (figure, [axes]):
        for (method, name), colour in zip(METHOD_NAMES.items(), _COLOURS, strict=False):
            if method in errors:
                width = 2.6 if method == chosen else 1.2
                axes.plot(100 * errors[method], color=colour, linewidth=width, label=name)
        axes.axhline(10, color=INK, linewidth=0.7, linestyle=(0, (4, 4)))
        _against_count(axes, "Variance left (%)", 100)
        axes.set_xlim(0, min(len(errors[chosen]) - 1, _MOST_DRAWN))
        axes.legend(frameon=False)
        return svg_uri(figure)


def draw_quality(quality: ModelQuality) -> str:
    curves = {
        "Compactness (% of variance)": 100 * quality.compactness,
        "Generalisation (RMS distance)": quality.generalisation,
        "Specificity (RMS distance)": quality.specificity,
    }
    with _panels(3, 2.6) as (figure, panels):
        for axes, (title, curve) in zip(panels, curves.items(), strict=True):
            axes.plot(np.arange(len(curve)) + 1, curve, "o-", color=INK)
            _against_count(axes, title, 1.08 * curve.max())
        return svg_uri(figure)


def draw_scores(
    scores: Floats, shares: Floats, codes: Ints, pairs: Sequence[tuple[int, int]]
) -> str:
    """One panel for each pair of components, with a large dot at each group's mean."""
    colours = [group_colour(code) for code in codes]
    size = np.clip(3000 / len(scores), 5, 24)
    with _panels(3, 3.6) as (figure, panels):
        for axes, pair in zip(panels, pairs, strict=False):
            points = scores[:, pair]
            axes.scatter(*points.T, s=size, c=colours, alpha=0.65, linewidths=0)
            for code in np.unique(codes[codes >= 0]):
                middle = points[codes == code].mean(axis=0)
                axes.scatter(*middle, s=110, c=group_colour(code), edgecolors="white", zorder=3)
            x, y = (f"Component {index + 1} ({shares[index]:.1%})" for index in pair)
            axes.set(xlabel=x, ylabel=y)
            axes.locator_params(nbins=5)
        for axes in panels[len(pairs) :]:
            axes.remove()
        return svg_uri(figure)


def locality_polygon(component: Floats, distances: Floats) -> str:
    """The largest movement at each distance from the centre, as SVG points in a unit square."""
    lengths = np.linalg.norm(component, axis=1)
    bins = np.round(distances.clip(0, 1) * _BINS).astype(int)
    tops = np.zeros(_BINS + 1)
    np.maximum.at(tops, bins, lengths / lengths.max())
    filled = np.unique(bins)
    corners = [(0, 1), *((b / _BINS, 1 - tops[b]) for b in filled), (filled[-1] / _BINS, 1)]
    return " ".join(f"{x:.3f},{y:.3f}" for x, y in corners)
