"""Putting a bone roughly into place, and fitting one frame."""

from functools import partial

from slicer.i18n import tr as _

from GMMRegistrationLib.trial.scene_trial import SceneTrial
from GMMRegistrationLib.widget.choices import offer_names
from GMMRegistrationLib.widget.review.dragging import Drag, centre_bone
from GMMRegistrationLib.widget.state import Section, TrackingState
from osteoshape.arrays import Floats
from osteoshape.geometry.spaces import pose_from_ras, pose_to_ras
from osteoshape.panels.controls import enable
from osteoshape.panels.warming import Warmer


class PlaceSection(Section):
    def connect(self) -> None:
        self._drag: Drag | None = None
        self.warmer = Warmer(self.ui.snapButton, self.logic.createWarmUpJob)
        self.panel.onAction(self.ui.dragButton.clicked, self._toggle_drag)
        self.panel.onAction(self.ui.centreButton.clicked, self._centre)
        self.panel.onAction(self.ui.copyPoseButton.clicked, self._copy_pose)
        self.panel.onAction(self.ui.snapButton.clicked, partial(self._fit, False))
        self.panel.onAction(self.ui.findButton.clicked, partial(self._fit, True))
        self.panel.keys.press("D", self.ui.dragButton)
        self.panel.keys.press("S", self.ui.snapButton)
        self.panel.keys.press("F", self.ui.findButton)
        self.panel.refreshOn(self.ui.copyPoseCombo.currentIndexChanged)

    def refresh(self, state: TrackingState) -> None:
        if self._drag is not None:
            transform = self._drag.bone.transform
            self.panel.watch(transform, transform.TransformModifiedEvent)
        missing = state.missing_to_edit()
        self.warmer.warm(None if missing else self._prepared_for(state))
        self.ui.dragButton.checked = self._drag is not None
        for name in "drag", "centre", "snap", "find":
            enable(getattr(self.ui, f"{name}Button"), missing)
        offer_names(self.ui.copyPoseCombo, [bone for bone in state.bones if bone != state.bone])
        if not missing and self._other_pose(state) is None:
            missing = _("Choose another bone that has a pose in this frame.")
        enable(self.ui.copyPoseButton, missing)

    def _prepared_for(self, state: TrackingState) -> object:
        """What the worker's prepared bones depend on. A first pose lets it try a fit too."""
        meshes = [bone.mesh for bone in self.logic.getBones().values()]
        return SceneTrial(self.logic.getParameterNode()).revision, meshes, state.has_results

    def keep_drag(self, state: TrackingState) -> bool:
        """Record where the handles have put the bone, and say whether its pose may have changed."""
        if self._drag is None:
            return False
        if not state.missing_to_edit() and self._drag.is_current(state.bone, state.frame):
            return self._drag.keep()
        self.end_drag()
        return True

    def end_drag(self) -> None:
        if self._drag is not None:
            self._drag.end()
            self._drag = None

    def _toggle_drag(self) -> None:
        if self._drag is None:
            self._drag = Drag(self.logic, self.panel.views, self.panel.state.bone)
        else:
            self.end_drag()

    def _centre(self) -> None:
        self.end_drag()
        self.logic.checkpoint()
        centre_bone(self.logic, self.panel.state.bone, self.panel.state.frame)

    def _copy_pose(self) -> None:
        state = self.panel.state
        if (pose := self._other_pose(state)) is not None:
            self.logic.checkpoint()
            self.logic.setPose(state.bone, state.frame, pose)

    def _other_pose(self, state: TrackingState) -> Floats | None:
        other = self.ui.copyPoseCombo.currentData
        pose = self.logic.getPose(other, state.frame) if other else None
        if pose is None:
            return None
        # One bone's file may be in RAS and the other's in LPS.
        bones = self.logic.getBones()
        return pose_from_ras(pose_to_ras(pose, bones[other].space), bones[state.bone].space)

    def _fit(self, search: bool) -> None:
        state = self.panel.state
        self.end_drag()
        self.panel.tracking.start([self.logic.createCorrectionJob(state.bone, state.frame, search)])
