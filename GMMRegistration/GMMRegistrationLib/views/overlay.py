"""One bone's contours in every X-ray view."""

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from GMMRegistrationLib.scene_bone import SceneBone
from GMMRegistrationLib.views.contours import Contours, dashed
from GMMRegistrationLib.views.observers import Observers
from GMMRegistrationLib.views.props import add_unlit_model
from GMMRegistrationLib.views.xray_view import XrayView
from osteoshape.scene.lines import line_polydata
from osteoshape.scene.nodes import Node, remove_node
from osteoshape.scene.surfaces import model_mesh
from osteoshape.scene.transforms import to_world

_LINE_PX = 2
# Keeps the lines in front of the frame in the 3-D view. Slice views project them back onto it.
_LIFT_MM = 1.0


class Overlay:
    """Follows the bone's model: absent where that is hidden, dashed where it is translucent."""

    def __init__(self, bone: SceneBone, xrays: list[XrayView], space: Node) -> None:
        self.model = bone.model
        self._contours = Contours(model_mesh(self.model, "RAS"))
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

    def remove(self) -> None:
        self._observers.clear()
        for lines in self._lines.values():
            remove_node(lines)

    def _reshape(self) -> None:
        if self.model.GetPolyData() is not None:
            self._contours, self._drawn = Contours(model_mesh(self.model, "RAS")), None
            self._draw()

    def _draw(self) -> None:
        look, matrix = self.model.GetDisplayNode(), to_world(self.model)
        if look is None:
            return
        visible, sure = look.GetVisibility() and look.GetVisibility3D(), look.GetOpacity() == 1
        # The browser announces the pose and the look one by one, changed or not.
        state = visible, sure, look.GetColor(), matrix.tobytes()
        if state == self._drawn:
            return
        self._drawn = state
        for view, model in self._lines.items():
            detector = view.detector
            lines = self._contours.on(detector, matrix) if visible else np.empty((0, 2, 3))
            lines = lines if sure else dashed(lines, detector)
            model.GetDisplayNode().SetColor(look.GetColor())
            model.GetPolyData().ShallowCopy(line_polydata(lines + _LIFT_MM * detector.normal))
