"""What the browser shows of a bone in each frame, with stock nodes alone."""

from dataclasses import dataclass

import slicer

from osteoshape.arrays import Floats
from osteoshape.scene.nodes import Node, remove_node
from osteoshape.scene.sequences import remove_item, set_item

_UNSURE_OPACITY = 0.4


@dataclass(frozen=True)
class Playback:
    """A sequence of transforms, and one of display nodes that hides the bone where it has none.

    `looks` has an item only where the look changes, so it stays small and quick to save.
    """

    browser: Node
    poses: Node
    transform: Node
    looks: Node
    display: Node

    def reset(self) -> None:
        """Join the browser, with no pose in any frame."""
        self.poses.RemoveAllDataNodes()
        self.looks.RemoveAllDataNodes()
        self._start_look(0, 0.0)
        self.browser.AddProxyNode(self.display, self.looks, False)
        self.browser.AddProxyNode(self.transform, self.poses, False)
        # By default a frame without a pose would keep the pose of an earlier one.
        self.browser.SetMissingItemMode(self.poses, self.browser.MissingItemSetToDefault)
        self._allow_for_no_poses()

    def show(self, frame: int, matrix: Floats, sure: bool) -> None:
        item = slicer.vtkMRMLLinearTransformNode()
        item.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
        set_item(self.poses, frame, item)
        self._set_opacity(frame, 1.0 if sure else _UNSURE_OPACITY)
        self._allow_for_no_poses()

    def hide(self, frame: int) -> None:
        remove_item(self.poses, frame)
        self._set_opacity(frame, 0.0)
        self._allow_for_no_poses()

    def preview(self, matrix: Floats) -> None:
        """Show the bone translucent at this pose, until the browser next updates."""
        self.transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(matrix))
        self.display.SetOpacity(_UNSURE_OPACITY)

    def set_visible(self, visible: bool) -> None:
        """The browser overwrites the display node, so each stored one must change too."""
        for index in range(self.looks.GetNumberOfDataNodes()):
            self.looks.GetNthDataNode(index).SetVisibility3D(visible)
        self.looks.StorableModified()
        self.display.SetVisibility3D(visible)

    def _allow_for_no_poses(self) -> None:
        """Slicer logs errors when it plays an empty sequence, and cannot read one back."""
        has_poses = self.poses.GetNumberOfDataNodes() > 0
        self.browser.SetPlayback(self.poses, has_poses)
        if not has_poses:
            remove_node(self.poses.GetStorageNode())
            self.transform.CopyContent(slicer.vtkMRMLLinearTransformNode())

    def _set_opacity(self, frame: int, opacity: float) -> None:
        if opacity == self._opacity(frame):
            return
        following = self._opacity(frame + 1)
        self._start_look(frame, opacity)
        self._start_look(frame + 1, following)

    def _opacity(self, frame: int) -> float:
        look = self.looks.GetDataNodeAtValue(str(frame), False)
        return float(look.GetOpacity() if look.GetVisibility() else 0.0)

    def _start_look(self, frame: int, opacity: float) -> None:
        if frame > 0 and opacity == self._opacity(frame - 1):
            remove_item(self.looks, frame)
            return
        look = slicer.vtkMRMLModelDisplayNode()
        look.CopyContent(self.display)
        look.SetVisibility(opacity > 0)
        look.SetOpacity(opacity or _UNSURE_OPACITY)
        set_item(self.looks, frame, look)
