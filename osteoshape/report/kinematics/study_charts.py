"""A joint's curves by group, as a figure for a paper."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from osteoshape.arrays import Floats
from osteoshape.kinematics.study.against import PHASES
from osteoshape.kinematics.study.averages import Average
from osteoshape.kinematics.study.groups import Cell, Comparison, GroupCurves
from osteoshape.kinematics.study.permutation import ALPHA, significant_runs
from osteoshape.kinematics.study.sampling import Samples, Series
from osteoshape.report.colours import INK
from osteoshape.report.figures import STYLE, svg_bytes
from osteoshape.report.kinematics.charts import LEAST_SPAN, label

_STYLE: Any = STYLE | {"text.parse_math": False, "axes.edgecolor": INK, "legend.frameon": False}
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#444444"
_BAR = 0.05  # The room for a bar of significance, as a share of the curves' height.
_FAINT = 0.35


def axis_label(samples: Samples) -> str:
    if samples.against:
        return f"{label(samples.against[1])}, {samples.against[0]}"
    if not samples.bounds:
        return "% of the trial"
    return "% from {} to {}".format(*samples.bounds).replace("_", " ")


def draw_groups(
    samples: Samples, groups: GroupCurves, comparisons: Sequence[Comparison]
) -> dict[str, bytes]:
    """An SVG picture for each joint and phase, by its title."""
    cells = sorted({cell for each in groups.values() for cell in each})
    colours = dict(zip(cells, cycle(_COLOURS)))
    with rc_context(_STYLE):
        return {
            title: _draw_joint(samples, own, comparisons, colours)
            for title, own in by_figure(groups).items()
        }


def by_figure(groups: GroupCurves) -> dict[str, GroupCurves]:
    figures: dict[str, dict[Series, Mapping[Cell, Average]]] = {}
    for series, cells in groups.items():
        title = f"{series.joint} {series.phase}" if series.phase in PHASES else series.joint
        figures.setdefault(title, {})[series] = cells
    return dict(figures)


def subject_counts(groups: GroupCurves) -> dict[Cell, int]:
    averages = (pair for cells in groups.values() for pair in cells.items())
    members = {(cell, name) for cell, each in averages for name in each.members}
    return Counter(cell for cell, _ in sorted(members))


def _draw_joint(
    samples: Samples,
    groups: GroupCurves,
    comparisons: Sequence[Comparison],
    colours: Mapping[Cell, str],
) -> bytes:
    order = sorted(groups, key=lambda series: series.curve.endswith("_mm"))  # Angles first.
    rows, x = math.ceil((len(order) + 1) / 3), samples.x
    figure = Figure(figsize=(11.5, 2.3 * rows + 0.4), layout="constrained")
    title = axis_label(samples) + (f", {order[0].phase}" if samples.against else "")
    span = x[0], max(x[-1], x[0] + 0.01)
    *panels, counts = (
        figure.add_subplot(rows, 3, place + 1, xlabel=title, xlim=span)
        for place in range(len(order) + 1)
    )
    is_barred = False
    for series, axes in zip(order, panels, strict=True):
        for cell, average in groups[series].items():
            _draw_average(axes, x, average, colours[cell])
        low, high = axes.get_ylim()
        margin = max(0, LEAST_SPAN - (high - low)) / 2
        axes.set(title=label(series.curve), ylim=(low - margin, high + margin))
        is_barred |= _draw_bars(axes, x, series, comparisons, colours)
    for cell, average in groups[order[0]].items():
        counts.step(x, average.count, where="mid", alpha=0.7, color=colours[cell])
    counts.set(title="Subjects that count", ylim=(0, counts.get_ylim()[1] + 0.3))
    counts.locator_params(axis="y", integer=True)
    keys: list[tuple[str, dict[str, Any]]] = [
        (f"{cell} (n = {size})", {"color": colours[cell]})
        for cell, size in subject_counts(groups).items()
    ]
    if is_barred:
        keys += [(f"p ≤ {ALPHA:g} along the curve", {"lw": 5, "alpha": _FAINT})]
        keys += [("and over all curves", {"lw": 5})]
    handles = [Line2D([], [], **{"color": INK, "lw": 2, **style}) for _, style in keys]
    figure.legend(handles, [text for text, _ in keys], loc="outside upper left", ncols=6)
    return svg_bytes(figure)


def _draw_average(axes: Any, x: Floats, each: Average, colour: str) -> None:
    low, high = each.mean - each.sd, each.mean + each.sd
    axes.fill_between(x, low, high, color=colour, alpha=0.18, lw=0)
    axes.plot(x, np.transpose(list(each.members.values())), alpha=0.4, lw=0.5, color=colour)
    known = np.pad(np.isfinite(each.mean), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]  # A line would not show these.
    axes.plot(x, each.mean, lw=2, marker=".", markevery=alone.tolist(), color=colour)


def _draw_bars(
    axes: Any,
    x: Floats,
    series: Series,
    comparisons: Sequence[Comparison],
    colours: Mapping[Cell, str],
) -> bool:
    """Below the curves, where two groups differ. Returns whether any do."""
    tests = [(each, each.tests[series]) for each in comparisons if series in each.tests]
    found = [(each, test) for each, test in tests if (test.p <= ALPHA).any()]
    low, high = axes.get_ylim()
    height, step = _BAR * (high - low), float(x[1] - x[0]) if len(x) > 1 else 1
    for row, (comparison, test) in enumerate(found):
        bottom = low - (row + 0.8) * height
        # Among several comparisons, a bar has the colours of its two groups.
        pair = [colours[comparison.first], colours[comparison.second]] if comparisons[1:] else [INK]
        for part, colour in enumerate(pair):
            band = bottom + part * 0.7 * height / len(pair), 0.7 * height / len(pair)
            for p, alpha in (test.p, _FAINT), (test.p_all, 1):
                spans = [(x[a] - step / 2, x[b] - x[a] + step) for a, b in significant_runs(p)]
                axes.broken_barh(spans, band, color=colour, alpha=alpha, lw=0)
    axes.set_ylim(low - (len(found) + 0.2) * height, high)
    return bool(found)
