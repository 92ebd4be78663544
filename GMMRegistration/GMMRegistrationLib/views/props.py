"""Nodes that only illustrate a trial. They are never saved, so they cannot go stale."""

from collections.abc import Iterable

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from osteoshape.arrays import Floats
from osteoshape.scene.nodes import Node


def add_prop(node: Node, display: Node, name: str, views: Iterable[Node]) -> Node:
    """Add a node to the scene of `views`, to show in those alone and in no list of nodes."""
    for view in views:
        display.AddViewNodeID(view.GetID())
    node.SetName(name)
    for part in display, node:
        part.SetHideFromEditors(True)
        part.SetSaveWithScene(False)
        part.SetSelectable(False)
        view.GetScene().AddNode(part)
    node.SetAndObserveDisplayNodeID(display.GetID())
    return node


def add_unlit_model(name: str, polydata: vtkPolyData, views: Iterable[Node]) -> Node:
    model, display = slicer.vtkMRMLModelNode(), slicer.vtkMRMLModelDisplayNode()
    model.SetAndObservePolyData(polydata)
    display.SetLighting(False)
    display.SetBackfaceColorHSVOffset(0, 0, 0)
    return add_prop(model, display, name, views)


def line_polydata(segments: Floats) -> vtkPolyData:
    """Separate lines, from their ends (n, 2, 3)."""
    points = vtkPoints()
    points.SetData(numpy_to_vtk(segments.reshape(-1, 3), deep=True))
    cells = vtkCellArray()
    cells.SetData(2, numpy_to_vtkIdTypeArray(np.arange(2 * len(segments)), deep=True))
    polydata = vtkPolyData()
    polydata.SetPoints(points)
    polydata.SetLines(cells)
    return polydata
