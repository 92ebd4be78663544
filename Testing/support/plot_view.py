"""A chart node drawn off screen by vtkChartXY, with the settings that qMRMLPlotView gives it."""

import vtk

from Testing.support.rendering import new_window, pixels_of

_LINES = {"none": "NO_PEN", "solid": "SOLID_LINE", "dash": "DASH_LINE"}


class PlotView:
    """Like Slicer's, it keeps the plot of each series that stays, and so its axes' ranges."""

    def __init__(self, size=(480, 360)):
        self.chart, self._plots, self._node = vtk.vtkChartXY(), {}, None
        actor, renderer = vtk.vtkContextActor(), vtk.vtkRenderer(background=(1, 1, 1))
        actor.GetScene().AddItem(self.chart)
        actor.GetScene().SetRenderer(renderer)
        renderer.AddActor(actor)
        self._window = new_window(renderer, size)

    def picture(self, node):
        if node is not self._node:
            self._node = node
            node.AddObserver("ModifiedEvent", self._drop_unlisted)
        for series in self._drop_unlisted(node):
            if series not in self._plots:
                self._plots[series] = self.chart.AddPlot(vtk.vtkChart.LINE)
            _show_series(series, self._plots[series])
        _show_chart(node, self.chart)
        self._window.Render()
        return pixels_of(self._window)

    def _drop_unlisted(self, node, *_event):
        listed = [node.GetNthPlotSeriesNode(n) for n in range(node.GetNumberOfPlotSeriesNodes())]
        listed = [series for series in listed if series and series.GetYColumnName()]
        for series in self._plots.keys() - set(listed):
            self.chart.RemovePlotInstance(self._plots.pop(series))
        return listed


def _show_series(series, plot):
    plot.SetWidth(series.GetLineWidth())
    plot.SetColorF(*series.GetColor())
    plot.GetPen().SetOpacityF(series.GetOpacity())
    style = series.GetLineStyleAsString(series.GetLineStyle())
    plot.GetPen().SetLineType(getattr(vtk.vtkPen, _LINES[style]))
    plot.SetMarkerSize(series.GetMarkerSize())
    marker = series.GetMarkerStyleAsString(series.GetMarkerStyle())
    plot.SetMarkerStyle(getattr(vtk.vtkPlotPoints, marker.upper()))
    table = series.GetTableNode().GetTable()
    plot.SetInputData(table, series.GetXColumnName(), series.GetYColumnName())
    plot.SetLabel(series.GetName())


def _show_chart(node, chart):
    chart.SetTitle(node.GetTitle())
    chart.GetTitleProperties().SetFontSize(node.GetTitleFontSize())
    chart.SetShowLegend(node.GetLegendVisibility())
    chart.GetLegend().GetLabelProperties().SetFontSize(node.GetLegendFontSize())
    for side, name in (vtk.vtkAxis.BOTTOM, "X"), (vtk.vtkAxis.LEFT, "Y"):
        axis, automatic = chart.GetAxis(side), getattr(node, f"Get{name}AxisRangeAuto")()
        axis.SetTitle(getattr(node, f"Get{name}AxisTitle")())
        axis.SetBehavior(axis.AUTO if automatic else axis.FIXED)
        if not automatic:
            axis.SetUnscaledRange(*getattr(node, f"Get{name}AxisRange")())
        axis.SetGridVisible(node.GetGridVisibility())
        axis.GetTitleProperties().SetFontSize(node.GetAxisTitleFontSize())
        axis.GetLabelProperties().SetFontSize(node.GetAxisLabelFontSize())
