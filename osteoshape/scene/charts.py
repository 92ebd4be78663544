"""Slicer plots of curves."""

from collections.abc import Mapping

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk

from osteoshape.arrays import Array
from osteoshape.scene.nodes import (
    Node,
    add_node,
    modifying,
    plain_name,
    referenced_nodes,
    remove_node,
)

_COLORS = [(0, 0.45, 0.7), (0, 0.62, 0.45), (0.8, 0.47, 0.65), (0.9, 0.62, 0), (0.84, 0.37, 0)]
_MARKERS = [f"MarkerStyle{name}" for name in ("Circle", "Cross", "Square", "Plus", "Diamond")]
_SERIES = "plotSeries"

# The x and y values of each curve, by its name.
Curves = Mapping[str, tuple[Array, Array]]


def draw_chart(
    owner: Node, role: str, title: str, axes: tuple[str, str], curves: Curves, lines: bool = True
) -> Node:
    """The chart that `owner` refers to as `role`, made if need be, and filled with `curves`.

    NaNs are left out. Points are marked, so that a line across a gap cannot pass for data.
    """
    chart = owner.GetNodeReference(role)
    if chart is None:
        chart = add_node(owner.GetScene(), "vtkMRMLPlotChartNode", f"{role} plot")
        owner.SetNodeReferenceID(role, chart.GetID())
    with modifying(chart):
        chart.SetTitle(title)
        chart.SetXAxisTitle(axes[0])
        chart.SetYAxisTitle(axes[1])
        chart.SetLegendVisibility(len(curves) > 1)
        for series in referenced_nodes(chart, _SERIES)[len(curves) :]:
            _remove_series(series)
        existing = referenced_nodes(chart, _SERIES)
        for index, (name, curve) in enumerate(curves.items()):
            series = existing[index] if index < len(existing) else _add_series(chart)
            series.SetColor(_COLORS[index % len(_COLORS)])
            series.SetMarkerStyle(getattr(series, _MARKERS[index // len(_COLORS) % len(_MARKERS)]))
            series.SetLineStyle(series.LineStyleSolid if lines else series.LineStyleNone)
            _fill(series, name, *curve)
    return chart


def remove_chart(chart: Node) -> None:
    if chart is not None:
        for series in referenced_nodes(chart, _SERIES):
            _remove_series(series)
        remove_node(chart)


def _add_series(chart: Node) -> Node:
    series = add_node(chart.GetScene(), "vtkMRMLPlotSeriesNode", "curve")
    series.SetPlotType(series.PlotTypeScatter)
    series.SetMarkerSize(4)
    chart.AddAndObservePlotSeriesNodeID(series.GetID())
    return series


def _remove_series(series: Node) -> None:
    remove_node(series.GetTableNode())
    remove_node(series)


def _fill(series: Node, name: str, x: Array, y: Array) -> None:
    table = series.GetTableNode() or add_node(series.GetScene(), "vtkMRMLTableNode", "curve values")
    known = np.isfinite(x) & np.isfinite(y)
    with modifying(table):
        table.RemoveAllColumns()
        for title, values in (("x", x), ("y", y)):
            column = numpy_to_vtk(np.asarray(values, float)[known], deep=True)
            column.SetName(title)
            table.AddColumn(column)
    series.SetName(plain_name(name))  # The legend shows it.
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetXColumnName("x")
    series.SetYColumnName("y")
