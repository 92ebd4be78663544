"""The plots of an analysis. They take turns in one chart."""

import numpy as np

from LocalizedComponentsLib.results import Results
from osteoshape.errors import InputError
from osteoshape.scene.charts import draw_chart
from osteoshape.scene.nodes import Node
from osteoshape.shapes.model import ShapeModel

PLOTS = ("scores", "locality", "errors")
ROLE = "Components"
_MOST_POINTS = 2000


def plot(
    owner: Node, kind: str, model: ShapeModel, results: Results, component: int, against: int
) -> Node:
    if kind == "scores":
        return _scores(owner, results, component, against)
    if kind == "locality":
        return _locality(owner, model, results, component)
    if kind == "errors":
        return _errors(owner, results)
    raise InputError(f"there is no plot {kind!r}, only {', '.join(PLOTS)}")


def _scores(owner: Node, results: Results, x: int, y: int) -> Node:
    groups, count = results.scores_by_group(), len(results.locality)
    if results.projected:
        groups["Projected specimens"] = np.array(results.projected)
    if y == x or not 0 <= y < count:  # A component against itself would show only a line.
        y = int(x == 0 and count > 1)
    curves = {name: (scores[:, x], scores[:, y]) for name, scores in groups.items()}
    axes = f"Component {x + 1}", f"Component {y + 1}"
    return draw_chart(owner, ROLE, "Scores", axes, curves, lines=False)


def _locality(owner: Node, model: ShapeModel, results: Results, component: int) -> Node:
    lengths = np.linalg.norm(model.components[component], axis=1)
    shown = slice(None, None, -(-len(lengths) // _MOST_POINTS))
    curves = {"Points": (results.distances[component][shown], lengths[shown] / lengths.max())}
    axes = "Distance from its centre (1 is the longest)", "Movement (1 is the largest)"
    return draw_chart(owner, ROLE, f"Component {component + 1}", axes, curves, lines=False)


def _errors(owner: Node, results: Results) -> Node:
    curves = {
        method: (np.arange(len(errors)), 100 * np.array(errors))
        for method, errors in results.errors.items()
    }
    axes = "Components", "Variance left (%)"
    return draw_chart(owner, ROLE, "Reconstruction error", axes, curves)
