"""One slice view that stays on one detector."""

import math

import numpy as np
import slicer
from slicer.util import NodeModify

from GMMRegistrationLib.trial.scene_view import SceneView
from GMMRegistrationLib.views.detector import DetectorPlane
from GMMRegistrationLib.views.observers import Observers
from osteoshape.geometry.rigid import make_pose
from osteoshape.scene.layouts import ModuleLayout
from osteoshape.scene.nodes import Node

# Views of one group follow each other's crosshair and show each other's intersections.
_FIRST_GROUP = 7300


class XrayView:
    """Shows the frame as the source sees it. The user may pan and zoom, but not leave it."""

    def __init__(self, view: SceneView, index: int, layout: ModuleLayout) -> None:
        tag = f"Xray{index + 1}"
        self.name, self.volume, self.detector = view.name, view.volume, DetectorPlane.of(view)
        self._layers = layout.layers(tag)
        self.node = layout.view("vtkMRMLSliceNode", tag)
        self.node.SetLayoutLabel(view.name)
        self.node.SetLayoutColor(0.6, 0.6, 0.6)
        self.node.SetViewGroup(_FIRST_GROUP + index)
        self._fitted_height = self.node.GetFieldOfView()[1]
        self._observers = Observers()
        if self._layers.GetBackgroundVolumeID() != self.volume.GetID():
            self.show_whole()
        self._hold()
        for node in self.node, self._layers:
            self._observers.add(node, "ModifiedEvent", self._hold)

    def set_foreground(self, volume: Node) -> None:
        with NodeModify(self._layers):
            self._layers.SetForegroundVolumeID(volume and volume.GetID())
            self._layers.SetForegroundOpacity(1)

    def show_whole(self) -> None:
        self.node.SetXYZOrigin(0, 0, 0)
        self.node.GetSliceToRAS().DeepCopy(self.detector.plane.ravel())
        self._fit()
        self.node.UpdateMatrices()

    def release(self) -> None:
        self._observers.clear()

    def _hold(self) -> None:
        # Restoring a reference to a node that is being removed would loop for ever.
        if self.volume.GetScene():
            self._layers.SetBackgroundVolumeID(self.volume.GetID())
        with NodeModify(self.node):
            self._return_to_plane()
            # Slicer keeps the height when a view is resized, so another height is the user's zoom.
            if math.isclose(self.node.GetFieldOfView()[1], self._fitted_height):
                self._fit()

    def _return_to_plane(self) -> None:
        detector = self.detector
        shown = slicer.util.arrayFromVTKMatrix(self.node.GetSliceToRAS())
        height = (shown[:3, 3] - detector.middle) @ detector.normal
        wanted = make_pose(detector.plane[:3, :3], shown[:3, 3] - height * detector.normal)
        if not np.allclose(shown, wanted):
            self.node.GetSliceToRAS().DeepCopy(wanted.ravel())
            # UpdateMatrices() does nothing while it is announcing the move that is undone here.
            xy_to_slice = slicer.util.arrayFromVTKMatrix(self.node.GetXYToSlice())
            self.node.GetXYToRAS().DeepCopy((wanted @ xy_to_slice).ravel())
            self.node.Modified()

    def _fit(self) -> None:
        pixels = np.maximum(self.node.GetDimensions()[:2], 1)
        width, self._fitted_height = pixels * (self.detector.size / pixels).max()
        self.node.SetFieldOfView(width, self._fitted_height, self.node.GetFieldOfView()[2])
