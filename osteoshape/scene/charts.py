"""Slicer plots of curves."""

import json
from collections.abc import Mapping

import numpy as np
from slicer.util import NodeModify, updateTableFromArray

from osteoshape.arrays import Array
from osteoshape.scene.nodes import Node, add_node, plain_name, referenced_nodes, remove_node

_COLORS = [(0, 0.45, 0.7), (0, 0.62, 0.45), (0.8, 0.47, 0.65), (0.9, 0.62, 0), (0.84, 0.37, 0)]
_MARKERS = [f"MarkerStyle{name}" for name in ("Circle", "Cross", "Square", "Plus", "Diamond")]
_MOST_IN_LEGEND = 12  # A longer one hides much of the plot.
_FEW_POINTS = 300
_SERIES = "plotSeries"
_BOUNDS = "OsteoShape.Bounds"
_SLACK = 0.03  # As a share of the curves' span.

# The x and y values of each curve, by its name.
Curves = Mapping[str, tuple[Array, Array]]


def draw_chart(
    owner: Node, role: str, title: str, axes: tuple[str, str], curves: Curves, lines: bool = True
) -> Node:
    """The chart that `owner` refers to as `role`, made if need be, and filled with `curves`.

    NaNs are left out, and break a line.
    """
    chart = owner.GetNodeReference(role)
    if chart is None:
        chart = add_node(owner.GetScene(), "vtkMRMLPlotChartNode", f"{role} plot")
        owner.SetNodeReferenceID(role, chart.GetID())
        _style(chart)
    bounds, existing = _bounds(curves), referenced_nodes(chart, _SERIES)
    if not _suits(json.loads(chart.GetAttribute(_BOUNDS) or "[]"), bounds):
        # Slicer's view fits its axes to the curves only when a series joins the chart.
        chart.RemoveAllPlotSeriesNodeIDs()
        chart.SetAttribute(_BOUNDS, json.dumps(bounds))
    drawn = sum(len(x) > 0 for x, _ in curves.values())
    size = 4 if lines or sum(len(x) for x, _ in curves.values()) > _FEW_POINTS else 8
    with NodeModify(chart):
        chart.SetTitle(title)
        chart.SetXAxisTitle(axes[0])
        chart.SetYAxisTitle(axes[1])
        chart.SetLegendVisibility(1 < drawn <= _MOST_IN_LEGEND)
        for series in existing[len(curves) :]:
            _remove_series(series)
        for index, (name, curve) in enumerate(curves.items()):
            series = existing[index] if index < len(existing) else _new_series(chart)
            chart.SetAndObserveNthPlotSeriesNodeID(index, series.GetID())
            series.SetColor(_COLORS[index % len(_COLORS)])
            series.SetMarkerStyle(getattr(series, _MARKERS[index // len(_COLORS) % len(_MARKERS)]))
            series.SetLineStyle(series.LineStyleSolid if lines else series.LineStyleNone)
            series.SetMarkerSize(size)
            _fill(series, name, *curve, lines)
    return chart


def remove_chart(chart: Node) -> None:
    if chart is not None:
        for series in referenced_nodes(chart, _SERIES):
            _remove_series(series)
        remove_node(chart)


def _style(chart: Node) -> None:
    """The legend is small because it lies over the curves."""
    chart.SetTitleFontSize(14)
    chart.SetAxisTitleFontSize(14)
    chart.SetLegendFontSize(11)
    chart.SetEnablePointMoveAlongX(False)
    chart.SetEnablePointMoveAlongY(False)


def _bounds(curves: Curves) -> list[list[float]]:
    """The lowest x and y, and the highest, if there are any."""
    points = np.vstack([np.empty((0, 2)), *map(np.column_stack, curves.values())])
    points = points[np.isfinite(points).all(axis=1)]
    return [points.min(axis=0).tolist(), points.max(axis=0).tolist()] if len(points) else []


def _suits(fitted: list[list[float]], bounds: list[list[float]]) -> bool:
    """Whether axes fitted to other bounds will do. A small change leaves the user's zoom alone."""
    if not fitted or not bounds:
        return fitted == bounds
    return bool((np.abs(np.subtract(fitted, bounds)) <= _SLACK * np.ptp(bounds, axis=0)).all())


def _new_series(chart: Node) -> Node:
    series = add_node(chart.GetScene(), "vtkMRMLPlotSeriesNode", "curve", hidden=True)
    series.SetPlotType(series.PlotTypeScatter)
    return series


def _remove_series(series: Node) -> None:
    remove_node(series.GetTableNode())
    remove_node(series)


def _fill(series: Node, name: str, x: Array, y: Array, lines: bool) -> None:
    scene = series.GetScene()
    table = series.GetTableNode() or add_node(scene, "vtkMRMLTableNode", "curve", hidden=True)
    known = np.isfinite(x) & np.isfinite(y)
    if lines:
        known[np.flatnonzero(known)[:-1] + 1] = True  # VTK breaks a line at a NaN.
    # VTK logs an error whenever it paints fewer than two points.
    rows = np.flatnonzero(known).repeat(2 if known.sum() == 1 else 1)
    with NodeModify(table):
        updateTableFromArray(table, np.column_stack([x, y]).astype(float)[rows], ["x", "y"])
    series.SetName(plain_name(name))  # The legend shows it.
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetXColumnName("x")
    series.SetYColumnName("y" if len(rows) else "")  # Slicer skips a series without a column.
