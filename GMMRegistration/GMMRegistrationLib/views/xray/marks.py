"""Other lines over the frames: a second track's contours, and the curves that the user drew."""

from collections.abc import Iterator, Mapping

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.views.props import add_unlit_model
from GMMRegistrationLib.views.xray.motions import view_motions
from GMMRegistrationLib.views.xray.overlay import contours_of
from GMMRegistrationLib.views.xray.view import XrayView
from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.spaces import to_ras
from osteoshape.registration.fit import Fit
from osteoshape.scene.nodes import Node, remove_node
from osteoshape.scene.surfaces import line_polydata
from osteoshape.scene.transforms import ijk_to_world


class _Lines:
    """A model in each view, for as long as there is something to draw."""

    name: str
    color: tuple[float, float, float]

    def __init__(self, trial: SceneTrial, xrays: list[XrayView]) -> None:
        self._trial, self._xrays = trial, xrays
        self._models: dict[XrayView, Node] = {}

    def follow(self, frame: int) -> None:
        for index, xray in enumerate(self._xrays):
            lines = np.vstack([np.empty((0, 2, 3)), *self._lines(index, frame)])
            if len(lines) and xray not in self._models:
                model = self._models[xray] = add_unlit_model(self.name, vtkPolyData(), [xray.node])
                display = model.GetDisplayNode()
                display.SetColor(self.color)
                display.SetSliceDisplayModeToProjection()
                display.SetVisibility2D(True)
            if xray in self._models:
                self._models[xray].GetPolyData().ShallowCopy(line_polydata(lines))

    def remove(self) -> None:
        while self._models:
            remove_node(self._models.popitem()[1])

    def _lines(self, view: int, frame: int) -> Iterator[Floats]:
        raise NotImplementedError


class SecondTrack(_Lines):
    name, color = "second track", (1.0, 0.2, 0.9)
    fits: Mapping[str, Mapping[int, Fit]] = {}  # By bone and frame.

    def _lines(self, view: int, frame: int) -> Iterator[Floats]:
        for bone in self._trial.bones if self.fits else ():
            own = self.fits.get(bone.name, {})
            if bone.visible and frame in own and (pose := own[frame].pose) is not None:
                move = view_motions(self._trial, own.get, frame, bone.mesh.centre)[view]
                yield contours_of(bone).on(self._xrays[view].detector, to_ras() @ move @ pose)


class DrawnOutlines(_Lines):
    name, color = "drawn outline", (1.0, 0.3, 0.3)

    def _lines(self, view: int, frame: int) -> Iterator[Floats]:
        own = self._trial.views[view]
        for outline in filter(None, (own.outline(b.name, frame) for b in self._trial.bones)):
            for curve in outline.curves:
                points = transform_points(ijk_to_world(own.volume), np.pad(curve, [(0, 0), (0, 1)]))
                yield np.stack([points[:-1], points[1:]], axis=1)
