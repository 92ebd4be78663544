"""The part of the Logic that measures joints."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from GMMRegistrationLib.kinematics.curves import JointTable
from GMMRegistrationLib.logic.measures import MeasureLogic
from GMMRegistrationLib.trial.folders import list_with_trial
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import as_pose
from osteoshape.io.files.reading import FilePath
from osteoshape.kinematics.agreement import Agreement, CurveAgreement
from osteoshape.kinematics.analysis import Motion
from osteoshape.kinematics.study.events import Events, event_frames, event_name, with_marks
from osteoshape.registration.fit import Fit
from osteoshape.scene.jobs.results import compare_with_file
from osteoshape.scene.motion_job import KinematicsOptions, MotionJob
from osteoshape.scene.nodes import Node, is_a
from osteoshape.scene.storage.parameters import get_parameter, store_fields
from osteoshape.worker import FunctionJob, run_job
from osteoshape.workflows.tracking.comparison import AgreementResult
from osteoshape.workflows.tracking.result import TrackingResult


class JointLogic(MeasureLogic):
    def getKinematicsOptions(self) -> KinematicsOptions:
        return self._kinematics.options

    def setKinematicsOptions(self, options: KinematicsOptions) -> None:
        """Choose the reference and moving bones and the smoothing, as `KinematicsOptions`."""
        for bone in filter(None, (options.reference, options.moving)):
            self._trial.bone(bone)
        store_fields(self._trial.node, options)

    def setAxes(self, bone: str, axes: Node | ArrayLike | None) -> None:
        """Give a bone its anatomical coordinate system, or None for the automatic one.

        `axes` is three markups points (origin, right, proximal), which are copied, or a 4×4 pose
        from anatomical coordinates to the model's.
        """
        target = self._trial.bone(bone).axes
        if axes is None:
            target.remove()
        elif is_a(axes, "vtkMRMLNode"):
            target.show(target.read(axes), automatic=False)
        else:
            target.show(as_pose(axes, f"the axes of {bone!r}"), automatic=False)

    def getEvents(self) -> Events:
        """The frames of each event, by its name."""
        return with_marks(self._trial.events, self._trial.marked_events)

    def markEvent(self, name: str, frames: Iterable[int]) -> None:
        """Put an event, such as "heel_strike", in these frames and no others."""
        trial, name = self._trial, event_name(name)
        marks = {name: event_frames(name, frames, trial.frame_count)}
        trial.set_events(trial.events, {**trial.marked_events, **marks})

    def toggleEvent(self, name: str, frame: int) -> None:
        """Add an event to a frame, or take it away. Its other instants stay as they are."""
        trial, name, frame = self._trial, event_name(name), self._frame(frame)
        before = self.getEvents().get(name, ())
        others = [each for each in before if abs(each - frame) > 0.5]
        frames = others if len(others) < len(before) else sorted([*others, frame])
        trial.set_events(trial.events, {**trial.marked_events, name: frames})

    def needsFrameRate(self) -> bool:
        """Whether the frames came without times, which a cut-off needs."""
        return all(get_parameter(view.node, "times") is None for view in self._trial.views)

    def getFrameRate(self) -> float | None:
        return self._trial.frame_rate

    def setFrameRate(self, rate: float | None) -> None:
        """Give the frames a second, for frames that came without times."""
        if rate and not self.needsFrameRate():
            raise InputError("the frames have their own times, so they take no rate")
        self._trial.set_frame_rate(rate)

    def getResult(self) -> TrackingResult:
        """The scene's poses as `osteoshape.track` returns them, with the user's own axes."""
        bones = self._trial.bones
        result = self._result(self.getKinematicsOptions().smoothed)
        axes = {bone.name: own for bone in bones if (own := bone.axes.own()) is not None}
        return replace(result, axes=axes, own_axes=list(axes))

    def computeKinematics(self) -> Motion:
        """Put the joints' table, the axes and the closest-point paths into the scene."""
        job = self.createMotionJob()
        [motion] = job.run()
        self.applyMotion(job, motion)
        return motion

    def createMotionJob(self) -> MotionJob:
        return self._kinematics.make_job(self.getResult())

    def applyMotion(self, job: MotionJob, motion: Motion) -> None:
        self._kinematics.show(job, motion)

    def getJointTable(self) -> JointTable | None:
        """The table for the present poses, axes and options, or None. An old one is removed."""
        self._kinematics.remove_if_stale()
        return self._kinematics.table

    def getJointChart(self, bone: str, curve: str) -> Node:
        """A chart of a moving bone's curve, such as "flexion_deg", with its 95% band."""
        if (table := self.getJointTable()) is None:
            raise InputError("there are no curves of the present poses: compute the joints")
        chart = table.plot(self._trial.node, bone, curve)
        list_with_trial(self._trial.browser, "Results", chart)
        return chart

    def getPathModels(self) -> list[Node]:
        """The closest points' paths and the helical axes, each under its bone's transform."""
        return self._kinematics.paths

    def comparePoses(self, path: FilePath) -> list[Agreement]:
        """Each bone's agreement with a table of poses. Ours are smoothed if the kinematics are."""
        [(agreement, _)] = run_job(self.createCompareJob(path))
        return agreement.bones

    def compareJoints(self, path: FilePath) -> list[CurveAgreement]:
        """Each joint curve's agreement with a table of poses or of joint curves."""
        [(agreement, _)] = run_job(self.createCompareJob(path))
        return agreement.joints

    def createCompareJob(self, path: FilePath) -> FunctionJob[tuple[AgreementResult, list[Fit]]]:
        """Its result has the file's poses too."""
        return FunctionJob(compare_with_file, self.getResult(), Path(path).absolute())
