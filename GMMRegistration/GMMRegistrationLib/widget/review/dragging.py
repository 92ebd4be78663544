"""Bringing a bone into view, and turning a drag of its handles into its pose."""

import numpy as np

from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.logic import GMMRegistrationLogic
from GMMRegistrationLib.views import TrialViews
from GMMRegistrationLib.views.detector import DetectorPlane, middle_of
from osteoshape.geometry.rigid import make_pose
from osteoshape.geometry.spaces import pose_from_ras


class Drag:
    """One bone's handles in one frame. However many moves it has, one Undo takes them back."""

    def __init__(self, logic: GMMRegistrationLogic, views: TrialViews, bone: str) -> None:
        self._logic, self._views = logic, views
        self.bone: SceneBone = logic.getBones()[bone]
        self._frame = logic.getCurrentFrame()
        self._undoable = False
        self._before = self.bone.results.row(self._frame)
        self._provisional = self._record() is None
        if self._provisional:
            self._bring_into_frame()
        views.setBoneVisible(bone, True)
        views.setDragging(bone)
        self._kept, self._recorded = self.bone.shown_pose(), self._record()

    def is_current(self, bone: str, frame: int) -> bool:
        """False once the user has moved on, or anything but the handles has set the pose."""
        return (
            self._logic.getBones()[bone] == self.bone
            and frame == self._frame
            and self._record() == self._recorded
        )

    def keep(self) -> bool:
        """Record the pose that is shown, if the handles have moved."""
        shown = self.bone.shown_pose()
        if np.array_equal(shown, self._kept):
            return False
        self._checkpoint()
        self._provisional = False
        self._logic.setPose(self.bone.name, self._frame, shown)
        self._kept, self._recorded = self.bone.shown_pose(), self._record()
        return True

    def end(self) -> None:
        """A bone that was shown only to be dragged, and was not, goes back to having no pose."""
        self._views.setDragging(None)
        if self._provisional and self._is_untouched():
            self.bone.set_rows({self._frame: self._before})

    def _is_untouched(self) -> bool:
        return (
            self.bone.node.GetScene() is not None
            and self.bone.is_whole
            and self._frame < self.bone.table.GetNumberOfRows()
            and self._record() == self._recorded
            and self.bone.results.pin(self._frame) is None
        )

    def _bring_into_frame(self) -> None:
        self._checkpoint()
        if (nearest := self.bone.nearest_pose(self._frame)) is None:
            centre_bone(self._logic, self.bone.name, self._frame)
        else:
            self._logic.setPose(self.bone.name, self._frame, nearest)

    def _record(self) -> bytes | None:
        pose = self.bone.results.pose(self._frame)
        return None if pose is None else pose.tobytes()

    def _checkpoint(self) -> None:
        if not self._undoable:
            self._logic.checkpoint()
            self._undoable = True


def centre_bone(logic: GMMRegistrationLogic, bone: str, frame: int) -> None:
    """Put a bone in the middle of the views. One from a CT stands upright, facing the first."""
    detectors = [DetectorPlane.of(view) for view in logic.getViews().values()]
    target = logic.getBones()[bone]
    right, up, to_source = detectors[0].plane[:3, :3].T
    rotation = np.column_stack([-right, to_source, up])
    shift = middle_of(detectors) - rotation @ target.centre_in_ras
    logic.setPose(bone, frame, pose_from_ras(make_pose(rotation, shift), target.space))
