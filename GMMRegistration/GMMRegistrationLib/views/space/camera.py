"""The 3-D view's camera, which frames the bones and can ride on one of them."""

import numpy as np

from GMMRegistrationLib.trial.scene_trial import SceneTrial
from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.spaces import to_ras
from osteoshape.scene.layouts import ModuleLayout, singleton
from osteoshape.scene.nodes import Node


class BoneCamera:
    """A bone that is `held` seems to stand still, and no transform in the scene changes."""

    def __init__(self, trial: SceneTrial, layout: ModuleLayout) -> None:
        self.held: str | None = None
        self._trial, self._layout = trial, layout
        self._last: tuple[str, int, Floats] | None = None

    def frame_bones(self, frame: int) -> None:
        """Fill the view with the bones at their poses nearest to `frame`, if they have any."""
        posed = ((bone, bone.nearest_pose(frame)) for bone in self._trial.bones)
        parts = [transform_points(to_ras() @ p, b.mesh.vertices) for b, p in posed if p is not None]
        if parts:
            camera = self._camera.GetCamera()
            back = -np.array(camera.GetDirectionOfProjection())
            self._layout.look_at(np.vstack(parts), back, np.array(camera.GetViewUp()))

    def follow(self, frame: int) -> None:
        bone = next((bone for bone in self._trial.bones if bone.name == self.held), None)
        if bone is None:
            self._last = None
        elif (pose := bone.results.pose(frame)) is not None:
            now = to_ras() @ pose
            # Within one frame the bone is being dragged, and must be seen to move.
            if self._last and self._last[0] == bone.name and self._last[1] != frame:
                self._move(now @ np.linalg.inv(self._last[2]))
            self._last = bone.name, frame, now

    def remove(self) -> None:
        """It has no node of its own."""

    @property
    def _camera(self) -> Node:
        space = self._layout.space
        return singleton(space.GetScene(), "vtkMRMLCameraNode", space.GetLayoutName())

    def _move(self, motion: Floats) -> None:
        camera, up = self._camera, np.array(self._camera.GetViewUp())
        ends = transform_points(motion, np.array([camera.GetPosition(), camera.GetFocalPoint()]))
        camera.SetPosition(*ends[0])
        camera.SetFocalPoint(*ends[1])
        camera.SetViewUp(*motion[:3, :3] @ up)
        camera.ResetClippingRange()
