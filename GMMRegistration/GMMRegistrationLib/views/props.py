"""Nodes that only illustrate a trial. They are never saved, so they cannot go stale."""

from collections.abc import Iterable

import slicer
from vtkmodules.vtkCommonDataModel import vtkPolyData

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
