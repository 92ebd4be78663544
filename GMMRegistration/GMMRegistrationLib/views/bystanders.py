"""Keeps the scene's other nodes out of the trial's views."""

from GMMRegistrationLib.views.layout import Layout, is_own_view
from osteoshape.scene.nodes import Node, is_a, modifying, nodes_of_class
from osteoshape.scene.segments import LABELMAP

_DISPLAYS = (
    "vtkMRMLModelDisplayNode",
    "vtkMRMLSegmentationDisplayNode",
    "vtkMRMLMarkupsDisplayNode",
    "vtkMRMLVolumeRenderingDisplayNode",
)


class Bystanders:
    """A display node can list the views it is in, but not those it is not in.

    Such a list would keep it out of views made later, so it is only ever set for a while.
    """

    def __init__(self) -> None:
        self._lists: dict[Node, tuple[str, ...]] = {}

    def exclude(self, layout: Layout, bones: list[Node]) -> None:
        scene = layout.node.GetScene()
        views = nodes_of_class(scene, "vtkMRMLAbstractViewNode")
        # An empty list means every view, and the plot view draws none of these nodes.
        elsewhere = [layout.plot, *(view for view in views if not is_own_view(view))]
        for display in nodes_of_class(scene, "vtkMRMLDisplayNode"):
            if not is_a(display, *_DISPLAYS) or display.GetNumberOfViewNodeIDs():
                continue
            node = display.GetDisplayableNode()
            if node and not (node in bones or node.GetHideFromEditors() or _may_be_outline(node)):
                with modifying(display):
                    for view in elsewhere:
                        display.AddViewNodeID(view.GetID())
                self._lists[display] = display.GetViewNodeIDs()

    def readmit(self) -> None:
        """Undo `exclude`, except where the user has chosen views since."""
        for display, listed in self._lists.items():
            scene = display.GetScene()
            if scene and set(display.GetViewNodeIDs()) == set(filter(scene.GetNodeByID, listed)):
                display.RemoveAllViewNodeIDs()
        self._lists.clear()


def _may_be_outline(node: Node) -> bool:
    """Whether it is a curve, or a segmentation no thicker than a frame."""
    if not is_a(node, "vtkMRMLSegmentationNode"):
        return is_a(node, "vtkMRMLMarkupsCurveNode")
    segmentation = node.GetSegmentation()
    images = [
        segmentation.GetSegment(key).GetRepresentation(LABELMAP)
        for key in segmentation.GetSegmentIDs()
    ]
    return segmentation.GetSourceRepresentationName() == LABELMAP and all(
        image is None or min(image.GetDimensions()) <= 1 for image in images
    )
