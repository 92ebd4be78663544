"""Moving a bone with the mouse, in any of the trial's views."""

from dataclasses import dataclass
from functools import partial

import slicer
from slicer.util import arrayFromTransformMatrix

from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.views.detector import DetectorPlane
from GMMRegistrationLib.views.observers import Observers
from GMMRegistrationLib.views.props import add_prop
from GMMRegistrationLib.views.xray.view import XrayView
from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.scene.nodes import Node


@dataclass(frozen=True, eq=False)
class _Drag:
    """Where the user has put the bone, and the frame and recorded pose that this replaces."""

    matrix: Floats
    replaces: object


Grips = dict[Node, DetectorPlane | None]


def add_grips(xrays: list[XrayView], space: Node) -> Grips:
    """A transform node for each view. They outlast a drag, since Slicer is slow to remove nodes."""
    return {_add_grip(space): None} | {_add_grip(view.node): view.detector for view in xrays}


class Handles:
    """Slicer's handles in each view, all tied to the bone's pose.

    A slice view projects handles straight onto its plane. Those of the bone's own transform would
    sit beside its magnified contour, and move it faster than the mouse.
    """

    def __init__(self, bone: SceneBone, browser: Node, grips: Grips) -> None:
        self.bone, self._browser, self._transform = bone, browser, bone.transform
        self._centre = bone.centre_in_ras
        self._drag: _Drag | None = None
        self._grips = grips
        self._follow()
        self._observers = Observers()
        moved = self._transform.TransformModifiedEvent
        for grip in self._grips:
            self._observers.add(grip, moved, partial(self._move, grip))
        self._observers.add(self._transform, moved, self._follow)
        self._observers.add(bone.model, bone.model.DisplayModifiedEvent, self._follow)

    def hide(self) -> None:
        self._observers.clear()
        for display in filter(None, (grip.GetDisplayNode() for grip in self._grips)):
            display.SetEditorVisibility(False)

    def _move(self, grip: Node) -> None:
        held = arrayFromTransformMatrix(grip)
        centre = held[:3, 3]
        if detector := self._grips[grip]:
            depth = detector.depth(transform_points(self._matrix, self._centre))
            centre = detector.along_rays(centre, depth)
        matrix = make_pose(held[:3, :3], centre - held[:3, :3] @ self._centre)
        self._drag = _Drag(matrix, self._recorded())
        self._follow()

    def _follow(self) -> None:
        """The browser puts the recorded pose back whenever any of its sequences changes."""
        if not self.bone.is_whole:
            return
        if self._drag and self._drag.replaces == self._recorded():
            self.bone.preview(self._drag.matrix)
        # Check again, since an observer of the bone may have recorded the preview.
        if self._drag and self._drag.replaces != self._recorded():
            self._drag = None
        self._place_grips()

    def _place_grips(self) -> None:
        matrix = self._matrix
        centre = transform_points(matrix, self._centre)
        shown = self.bone.visible and self.bone.model.GetDisplayVisibility()
        for grip, detector in self._grips.items():
            in_front = detector is None or detector.depth(centre) > 0
            grip.GetDisplayNode().SetEditorVisibility(bool(shown and in_front))
            if in_front:
                held = make_pose(matrix[:3, :3], detector.shadow(centre) if detector else centre)
                grip.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(held))

    def _recorded(self) -> tuple[int, bytes | None]:
        frame = self._browser.GetSelectedItemNumber()
        has_row = 0 <= frame < self.bone.table.GetNumberOfRows()
        pose = self.bone.results.pose(frame) if has_row else None
        return frame, None if pose is None else pose.tobytes()

    @property
    def _matrix(self) -> Floats:
        matrix: Floats = arrayFromTransformMatrix(self._transform)
        return matrix


def _add_grip(view: Node) -> Node:
    display = slicer.vtkMRMLTransformDisplayNode()
    display.SetRotationHandleComponentVisibilitySlice(True, True, True, True)
    return add_prop(slicer.vtkMRMLLinearTransformNode(), display, "Bone handles", [view])
