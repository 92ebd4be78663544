"""Each module's own arrangement of views, which stands in for the user's while it is shown."""

from collections.abc import Callable, Sequence
from itertools import count
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from slicer.util import NodeModify

from osteoshape.arrays import Array
from osteoshape.scene.nodes import Node, Scene, is_a, new_node, nodes_of_class, remove_node

_TAG = "OsteoShape"
_NUMBERS = {"Tracking": 7301, "Segments": 7302, "Components": 7303, "Bones": 7304}
# Slicer's Data Probe logs errors if a slice view takes the name of one that was removed.
_SERIALS = count(1)
_MARGIN = 1.1
_NARROWEST = 0.65  # A view's width over its height, beside a plot.
_USERS_LAYOUT = "OsteoShape.UsersLayout"
# Holds the views that were listed on a display node, so that a saved scene can be put right too.
_LISTED = "OsteoShape.ListedViews"
_DISPLAYS = (
    "vtkMRMLModelDisplayNode",
    "vtkMRMLSegmentationDisplayNode",
    "vtkMRMLMarkupsDisplayNode",
    "vtkMRMLVolumeRenderingDisplayNode",
)


class ModuleLayout:
    """One of the layouts named in `_NUMBERS`. No scene saves it or its views.

    Slicer never frees all of a slice view that is removed, so keep one layout for as long as
    possible. Closing the scene resets its views, and they serve again once arranged.

    Attributes:
        node: The scene's layout node. Call `follow` when it is modified.
        space, plot: The nodes of the module's own 3-D view and plot view.
    """

    def __init__(self, scene: Scene, name: str) -> None:
        self._scene, self._prefix, self.number = scene, _TAG + name, _NUMBERS[name]
        self._slice_tags: dict[str, str] = {}
        self.node = singleton(scene, "vtkMRMLLayoutNode", "vtkMRMLLayoutNode")
        self.plot = self.view("vtkMRMLPlotViewNode", "Plot")
        self.plot.SetLayoutLabel("P")
        self.space = self.view("vtkMRMLViewNode", "3D")
        self.space.SetLayoutLabel("3D")

    def view(self, kind: str, name: str) -> Node:
        """One of the layout's view nodes or slice composite nodes, added if it is missing."""
        tag = self._prefix + name
        if kind.startswith("vtkMRMLSlice"):
            if name not in self._slice_tags:
                self._slice_tags[name] = f"{tag}_{next(_SERIALS)}"
            tag = self._slice_tags[name]
        return singleton(self._scene, kind, tag)

    def layers(self, name: str) -> Node:
        """A slice view's composite node, without the volumes that Slicer shows in every view."""
        layers = self.view("vtkMRMLSliceCompositeNode", name)
        if layers.GetDoPropagateVolumeSelection():  # It is new, or has been reset.
            with NodeModify(layers):
                layers.SetDoPropagateVolumeSelection(False)
                layers.SetBackgroundVolumeID(None)
                layers.SetForegroundVolumeID(None)
                layers.SetLabelVolumeID(None)
        return layers

    @property
    def is_shown(self) -> bool:
        return bool(self.node.GetViewArrangement() == self.number)

    def arrange(self, *rows: tuple[int, Sequence[Node]]) -> None:
        """Lay out rows of views, each with its share of 1000, and remove our other slice views."""
        self.plot.SetDoPropagatePlotChartSelection(False)
        self.space.SetBoxVisible(False)
        self.space.SetAxisLabelsVisible(False)
        root = Element("layout", type="vertical", split="true")
        for share, views in rows:
            item = SubElement(root, "item", splitSize=str(share))
            row = SubElement(item, "layout", type="horizontal")
            for view in views:
                names = {"class": view.GetClassName(), "singletontag": view.GetSingletonTag()}
                SubElement(SubElement(row, "item"), "view", names)
        description = tostring(root, encoding="unicode")
        if not self.node.AddLayoutDescription(self.number, description):
            self.node.SetLayoutDescription(self.number, description)
        self._remove_all_but([self.space, self.plot, *(v for _, views in rows for v in views)])

    def enter(self) -> None:
        if not self._any_is_shown:
            self.node.SetAttribute(_USERS_LAYOUT, str(self.node.GetViewArrangement()))
        if not self.is_shown:
            self._switch_to(self.number)

    def leave(self) -> None:
        """Give the user's layout back, unless they or another module have chosen one since."""
        if self.is_shown:
            self._switch_to(users_layout(self._scene))
        self.follow()

    def remove(self) -> None:
        self.leave()
        self._remove_all_but([])

    def follow(self) -> None:
        # A scene saves only the number of its layout, and with ours would open without views.
        self.node.SetSaveWithScene(not self._any_is_shown)
        if not self._any_is_shown:
            for display in nodes_of_class(self._scene, "vtkMRMLDisplayNode"):
                _readmit(display)

    def show_only(self, belongs: Callable[[Node], bool]) -> None:
        """While this layout is shown, keep other nodes out by listing the user's views on them."""
        if not self.is_shown:
            return
        views = nodes_of_class(self._scene, "vtkMRMLAbstractViewNode")
        usual = [v.GetID() for v in views if not str(v.GetSingletonTag()).startswith(_TAG)]
        # An empty list means every view, and a plot view draws none of these nodes.
        listed = usual or [self.plot.GetID()]
        for display in nodes_of_class(self._scene, "vtkMRMLDisplayNode"):
            node = display.GetDisplayableNode() if is_a(display, *_DISPLAYS) else None
            if node is None or node.GetHideFromEditors():
                continue
            if belongs(node):
                _readmit(display)
            elif not display.GetNumberOfViewNodeIDs():
                with NodeModify(display):
                    display.SetViewNodeIDs(listed)
                    display.SetAttribute(_LISTED, " ".join(listed))

    def look_at(self, points: Array, back: Array, up: Array) -> None:
        """Fit these points into the 3-D view, as seen from the direction `back`."""
        camera = singleton(self._scene, "vtkMRMLCameraNode", self.space.GetLayoutName())
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        back = back / np.linalg.norm(back)
        right = np.cross(up, back) / np.linalg.norm(np.cross(up, back))
        across, along, near = np.array([right, np.cross(back, right), back]) @ (points - centre).T
        reach = _MARGIN * np.maximum(np.abs(along), np.abs(across) / _NARROWEST)
        distance = (near + reach / np.tan(np.radians(camera.GetViewAngle() / 2))).max()
        camera.SetFocalPoint(centre)
        camera.SetPosition(centre + distance * back)
        camera.SetViewUp(np.cross(back, right))
        camera.SetParallelScale(reach.max())
        camera.ResetClippingRange()

    def show_chart(self, chart: Node) -> None:
        self.plot.SetPlotChartNodeID(chart.GetID() if chart else None)

    @property
    def _any_is_shown(self) -> bool:
        return is_own_layout(self.node.GetViewArrangement())

    def _switch_to(self, arrangement: int) -> None:
        self.node.RemoveAllMaximizedViewNodes()
        self.node.SetViewArrangement(arrangement)
        self.follow()

    def _remove_all_but(self, views: list[Node]) -> None:
        kept = [view.GetSingletonTag() for view in views]
        self._slice_tags = {name: tag for name, tag in self._slice_tags.items() if tag in kept}
        # The camera stays: Slicer would replace it at once, with one that is saved.
        for kind in "vtkMRMLAbstractViewNode", "vtkMRMLSliceCompositeNode":
            for node in nodes_of_class(self._scene, kind):
                tag = str(node.GetSingletonTag())
                if tag.startswith(self._prefix) and tag not in kept:
                    remove_node(node)


def is_own_layout(number: int) -> bool:
    return number in _NUMBERS.values()


def users_layout(scene: Scene) -> int:
    """The number of the layout that one of ours last stood in for."""
    node = scene.GetFirstNodeByClass("vtkMRMLLayoutNode")
    return int(node.GetAttribute(_USERS_LAYOUT) or node.SlicerLayoutFourUpView)


def singleton(scene: Scene, kind: str, tag: str) -> Node:
    """The node that a layout knows by `tag`, added if it is missing, and never saved."""
    node = scene.GetSingletonNode(tag, kind)
    if node is None:
        node = new_node(scene, kind)
        node.SetSingletonTag(tag)
        node.SetName(tag)
        scene.AddNode(node)
    node.SetSaveWithScene(False)
    return node


def _readmit(display: Node) -> None:
    """Let it into every view again, unless the user has chosen views since."""
    if listed := display.GetAttribute(_LISTED):
        if " ".join(display.GetViewNodeIDs()) == listed:
            display.RemoveAllViewNodeIDs()
        display.RemoveAttribute(_LISTED)
