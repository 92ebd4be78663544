"""Each bone's anatomical axes as three arrows: red to the right, green forwards, blue upwards."""

from contextlib import suppress

import numpy as np
import slicer
from vtkmodules.vtkFiltersSources import vtkArrowSource

from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.views.props import add_prop
from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata
from osteoshape.geometry.rigid import transform_points
from osteoshape.kinematics.axes import frame_points
from osteoshape.scene.nodes import Node, remove_node
from osteoshape.scene.surfaces import set_model_mesh

_COLORS = (0.9, 0.15, 0.15), (0.1, 0.7, 0.2), (0.15, 0.3, 0.95)
_CLEAR_SHARE = 0.2


class AxisArrows:
    """They follow the three points of the axes, and show where those do."""

    def __init__(self, trial: SceneTrial, space: Node) -> None:
        self._trial, self._space = trial, space
        self._models: dict[SceneBone, list[Node]] = {}
        self._drawn: dict[SceneBone, bytes] = {}

    def follow(self, _frame: int) -> None:
        for bone in self._trial.bones:
            markups, axes = bone.axes.markups, None
            if markups and markups.GetDisplayVisibility():
                with suppress(InputError):  # A point is on its way past another.
                    axes = bone.axes.read(markups)
            if axes is not None and axes.tobytes() != self._drawn.get(bone):
                self._drawn[bone] = axes.tobytes()
                self._draw(bone, axes)
            for model in self._models.get(bone, ()):
                model.SetDisplayVisibility(axes is not None)

    def remove(self) -> None:
        while self._models:
            for model in self._models.popitem()[1]:
                remove_node(model)

    def _draw(self, bone: SceneBone, axes: Floats) -> None:
        if bone not in self._models:
            self._models[bone] = [self._add(bone, color) for color in _COLORS]
        # Each arrow stands clear of the bone, and passes the point that the user drags.
        own = transform_points(np.linalg.inv(axes), bone.mesh.vertices)
        clear = _CLEAR_SHARE * np.ptp(own, axis=0).max()
        lengths = np.maximum(own.max(axis=0), frame_points(np.eye(4)).max()) + clear
        for axis, model in enumerate(self._models[bone]):
            arrow = _arrow(lengths[axis], clear)
            points = transform_points(axes, np.roll(arrow.vertices, axis, axis=1))
            set_model_mesh(model, Mesh(points, arrow.faces), bone.space)

    def _add(self, bone: SceneBone, color: tuple[float, float, float]) -> Node:
        display, name = slicer.vtkMRMLModelDisplayNode(), f"{bone.name} axis"
        display.SetColor(color)
        model = add_prop(slicer.vtkMRMLModelNode(), display, name, [self._space])
        model.SetAndObserveTransformNodeID(bone.transform.GetID())
        return model


def _arrow(length: float, clear: float) -> Mesh:
    """Along x, with a tip that takes half of the part which stands clear."""
    tip = clear / length / 2
    source = vtkArrowSource(tip_length=tip, tip_radius=tip / 3, shaft_radius=tip / 9)
    source.SetShaftResolution(12)
    source.SetTipResolution(12)
    source.Update()
    arrow = from_polydata(source.GetOutput())
    return Mesh(length * arrow.vertices, arrow.faces)
