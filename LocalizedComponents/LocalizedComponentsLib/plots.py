"""The plots of an analysis. They take turns in one chart."""

import numpy as np

from LocalizedComponentsLib.results import Results
from osteoshape.errors import InputError
from osteoshape.scene.charts import draw_chart
from osteoshape.scene.nodes import Node
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.options import METHOD_NAMES

PLOTS = ("scores", "locality", "errors")
ROLE = "Components"
_MOST_POINTS = 2000


def plot(
    owner: Node, kind: str, model: ShapeModel, results: Results, component: int, against: int
) -> Node:
    if kind == "scores":
        return _scores(owner, model, results, component, against)
    if kind == "locality":
        return _locality(owner, model, results, component)
    if kind == "errors":
        return _errors(owner, model, results)
    raise InputError(f"there is no plot {kind!r}, only {', '.join(PLOTS)}")


def _scores(owner: Node, model: ShapeModel, results: Results, x: int, y: int) -> Node:
    groups, count = results.scores_by_group(), len(results.locality)
    if results.projected:
        groups["Projected specimens"] = np.array(results.projected)
    if y == x or not 0 <= y < count:  # A component against itself would show only a line.
        y = int(x == 0 and count > 1)
    curves = {name: (scores[:, x], scores[:, y]) for name, scores in groups.items()}
    across, up = (f"Component {at + 1} ({model.variance_ratio[at]:.1%})" for at in (x, y))
    chart = draw_chart(owner, ROLE, "Scores", (across, up), curves, lines=False)
    if results.projected:  # They must not pass for one more group.
        series = chart.GetNthPlotSeriesNode(len(curves) - 1)
        series.SetColor(0, 0, 0)
        series.SetMarkerStyle(series.MarkerStyleDiamond)
        series.SetMarkerSize(12)
    return chart


def _locality(owner: Node, model: ShapeModel, results: Results, component: int) -> Node:
    lengths = np.linalg.norm(model.components[component], axis=1)
    shown = slice(None, None, -(-len(lengths) // _MOST_POINTS))
    curves = {"Points": (results.distances[component][shown], lengths[shown] / lengths.max())}
    axes = "Distance from its centre (1 is the longest)", "Movement (1 is the largest)"
    return draw_chart(owner, ROLE, f"Component {component + 1}", axes, curves, lines=False)


def _errors(owner: Node, model: ShapeModel, results: Results) -> Node:
    errors, count = results.errors, len(model.components) + 1
    left = {name: errors[each][:count] for each, name in METHOD_NAMES.items() if each in errors}
    curves = {name: (np.arange(len(row)), 100 * np.array(row)) for name, row in left.items()}
    axes = "Components", "Variance left (%)"
    return draw_chart(owner, ROLE, "Reconstruction error", axes, curves)
