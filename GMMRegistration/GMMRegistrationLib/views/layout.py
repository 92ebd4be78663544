"""The arrangement of the views: X-rays above, the 3-D view and the plot below."""

from xml.etree.ElementTree import Element, SubElement, tostring

import slicer

from osteoshape.scene.nodes import Node, Scene, nodes_of_class, remove_node

LAYOUT_ID = 7301
_TAG = "OsteoShape"


def xray_tag(index: int) -> str:
    return f"{_TAG}Xray{index + 1}"


def singleton(scene: Scene, kind: str, tag: str) -> Node:
    """The node that a layout knows by `tag`, added if it is missing, and never saved."""
    node = scene.GetSingletonNode(tag, kind)
    if node is None:
        node = getattr(slicer, kind)()
        node.SetSingletonTag(tag)
        node.SetName(tag)
        scene.AddNode(node)
    node.SetSaveWithScene(False)
    return node


class Layout:
    """The layout's own view nodes, and its entry in the scene's layout node."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.node = singleton(scene, "vtkMRMLLayoutNode", "vtkMRMLLayoutNode")
        self.plot = singleton(scene, "vtkMRMLPlotViewNode", f"{_TAG}Plot")
        self.plot.SetLayoutLabel("P")
        self.space = singleton(scene, "vtkMRMLViewNode", f"{_TAG}3D")
        self.space.SetLayoutLabel("3D")
        self.space.SetBoxVisible(False)
        self.space.SetAxisLabelsVisible(False)
        self._usual = self.node.SlicerLayoutFourUpView

    @property
    def is_shown(self) -> bool:
        return bool(self.node.GetViewArrangement() == LAYOUT_ID)

    def arrange(self, xrays: list[Node]) -> None:
        """Make room for these slice nodes, and remove the layout's other ones."""
        root = Element("layout", type="vertical", split="true")
        for share, views in ("600", xrays), ("400", [self.space, self.plot]):
            row = SubElement(SubElement(root, "item", splitSize=share), "layout", type="horizontal")
            for view in views:
                names = {"class": view.GetClassName(), "singletontag": view.GetSingletonTag()}
                SubElement(SubElement(row, "item"), "view", names)
        description = tostring(root, encoding="unicode")
        if not self.node.AddLayoutDescription(LAYOUT_ID, description):
            self.node.SetLayoutDescription(LAYOUT_ID, description)
        self._remove_all_but([*xrays, self.space, self.plot])

    def enter(self) -> None:
        if not self.is_shown:
            self._usual = self.node.GetViewArrangement()
            self._switch_to(LAYOUT_ID)

    def keep_out_of_saved_scenes(self) -> None:
        """A scene saves only the number of its layout, and with ours would open without views."""
        self.node.SetSaveWithScene(not self.is_shown)

    def remove(self) -> None:
        if self.is_shown:
            self._switch_to(self._usual)
        self.keep_out_of_saved_scenes()
        self._remove_all_but([])

    def _switch_to(self, arrangement: int) -> None:
        self.node.RemoveAllMaximizedViewNodes()
        self.node.SetViewArrangement(arrangement)

    def _remove_all_but(self, views: list[Node]) -> None:
        kept = [view.GetSingletonTag() for view in views]
        # The camera stays: Slicer would replace it at once, with one that is saved.
        for kind in "vtkMRMLAbstractViewNode", "vtkMRMLSliceCompositeNode":
            for node in nodes_of_class(self._scene, kind):
                if is_own_view(node) and node.GetSingletonTag() not in kept:
                    remove_node(node)


def is_own_view(node: Node) -> bool:
    return str(node.GetSingletonTag()).startswith(_TAG)
