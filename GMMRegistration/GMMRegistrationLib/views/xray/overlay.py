"""One bone's contours in every X-ray view."""

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.views.observers import Observers
from GMMRegistrationLib.views.props import add_unlit_model
from GMMRegistrationLib.views.sketch import sketch_of, smooth_normals
from GMMRegistrationLib.views.xray.contours import Contours, dashed
from GMMRegistrationLib.views.xray.motions import view_motions
from GMMRegistrationLib.views.xray.view import XrayView
from osteoshape.arrays import Floats
from osteoshape.geometry.simplify import area_vectors, tidy
from osteoshape.geometry.spaces import pose_to_ras, to_ras
from osteoshape.scene.nodes import Node, remove_node
from osteoshape.scene.storage.memo import remembered
from osteoshape.scene.surfaces import line_polydata
from osteoshape.scene.transforms import to_world

_LINE_PX = 2
# Keeps the lines in front of the frame in the 3-D view. Slice views project them back onto it.
_LIFT_MM = 1.0


class Overlay:
    """Follows the bone's model: absent where that is hidden, dashed where it is translucent."""

    def __init__(
        self, trial: SceneTrial, bone: SceneBone, xrays: list[XrayView], space: Node
    ) -> None:
        self._trial, self._revision = trial, trial.revision
        self._bone, self.model, self._to_ras = bone, bone.model, to_ras(bone.space)
        self._contours = contours_of(bone)
        self._drawn: object = None
        self._lines = {}
        for view in xrays:
            name = f"{bone.name} contour in {view.name}"
            self._lines[view] = lines = add_unlit_model(name, vtkPolyData(), [view.node, space])
            display = lines.GetDisplayNode()
            display.SetSliceDisplayModeToProjection()
            display.SetSliceIntersectionThickness(_LINE_PX)
            display.SetVisibility2D(True)
        self._draw()
        self._observers = Observers()
        for event in self.model.TransformModifiedEvent, self.model.DisplayModifiedEvent:
            self._observers.add(self.model, event, self._draw)
        self._observers.add(self.model, self.model.MeshModifiedEvent, self._reshape)
        for node in trial.node, bone.table:  # They hold the rig's corrections, and the bone's path.
            self._observers.add(node, "ModifiedEvent", self._draw)

    def show_in(self, xrays: bool, space: bool) -> None:
        for lines in self._lines.values():
            if display := lines.GetDisplayNode():
                display.SetVisibility2D(xrays)
                display.SetVisibility3D(space)

    def remove(self) -> None:
        self._observers.clear()
        for lines in self._lines.values():
            remove_node(lines)

    def _reshape(self) -> None:
        if self._bone.is_whole and self.model.GetPolyData() is not None:
            self._contours, self._drawn = contours_of(self._bone), None
            self._draw()

    def _draw(self) -> None:
        look, matrix = self.model.GetDisplayNode(), to_world(self.model) @ self._to_ras
        if look is None or self._trial.revision != self._revision:
            return
        visible, sure = look.GetVisibility() and look.GetVisibility3D(), look.GetOpacity() == 1
        # The browser announces the pose and the look one by one, changed or not, and a
        # dragged pose comes back from its record with other last digits.
        matrices = self._as_seen() @ matrix
        state = visible, sure, look.GetColor(), matrices.round(9).tobytes()
        if state == self._drawn:
            return
        self._drawn = state
        for (view, model), seen in zip(self._lines.items(), matrices, strict=True):
            detector = view.detector
            lines = self._contours.on(detector, seen) if visible else np.empty((0, 2, 3))
            lines = lines if sure else dashed(lines, detector)
            model.GetDisplayNode().SetColor(look.GetColor())
            model.GetPolyData().ShallowCopy(line_polydata(lines + _LIFT_MM * detector.normal))

    def _as_seen(self) -> Floats:
        """For each view, the motion in RAS to where it sees the bone."""
        trial, bone = self._trial, self._bone
        if len(trial.views) != len(self._lines) or not bone.is_whole:
            return np.tile(np.eye(4), (len(self._lines), 1, 1))
        frame = bone.node.GetNodeReference("browser").GetSelectedItemNumber()
        moves = view_motions(trial, bone.results.fit_if_any, frame, bone.mesh.centre)
        return pose_to_ras(moves, "LPS")


def contours_of(bone: SceneBone) -> Contours:
    def prepare() -> Contours:
        if (sketch := sketch_of(bone)) is not bone.mesh:
            return Contours(sketch, smooth_normals(sketch))
        mesh = tidy(bone.mesh)
        return Contours(mesh, area_vectors(mesh))

    return remembered(bone.model, "contours", bone.mesh, prepare)
