"""The part of the Logic that places, tracks and corrects bones."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from numpy.typing import ArrayLike
from slicer.util import NodeModify

from GMMRegistrationLib.logic.trials import TrialLogic
from GMMRegistrationLib.tracking.history import UndoStack
from GMMRegistrationLib.tracking.jobs import apply_fits, make_job, neighbour_runs, without_starts
from GMMRegistrationLib.tracking.plots import plot_bone
from GMMRegistrationLib.trial.inputs import drawn_outline, sequence_outlines
from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import as_pose
from osteoshape.registration.fit import Fit
from osteoshape.registration.trial import Outline
from osteoshape.report.tracking.history import worst_first
from osteoshape.scene.jobs.tracking import TrackingJob, WarmUpJob
from osteoshape.scene.nodes import Node, Scene, removed_on_failure
from osteoshape.worker import run_job
from osteoshape.workflows.tracking.names import trial_title
from osteoshape.workflows.tracking.result import TrackingResult
from osteoshape.workflows.tracking.review import as_decision, to_check


class PoseLogic(TrialLogic):
    def __init__(self, scene: Scene = None) -> None:
        super().__init__(scene)
        self._undo = UndoStack()

    # Poses and outlines

    def getPose(self, bone: str, frame: int) -> Floats | None:
        """The 4×4 pose, or None if the bone is lost or has not been tracked in that frame."""
        return self._trial.bone(bone).results.pose(self._frame(frame))

    def setPose(self, bone: str, frame: int, pose: ArrayLike, pinned: bool = False) -> None:
        """Place a bone. Tracking from that frame refines the pose, unless it is pinned."""
        pose = as_pose(pose, f"the pose of {bone!r}")
        self._trial.bone(bone).place(self._frame(frame), pose, pinned)

    def getPinnedFrames(self, bone: str) -> list[int]:
        return list(self._trial.bone(bone).results.pins())

    def setPinned(self, bone: str, frame: int, pinned: bool) -> None:
        """Hold a pose fixed, so that tracking judges it and never moves it."""
        self._trial.bone(bone).set_pinned(self._frame(frame), pinned)

    def getOutline(self, bone: str, view: str, frame: int) -> Outline | None:
        return self._trial.view(view).outline(self._trial.bone(bone).name, self._frame(frame))

    def setOutline(
        self,
        bone: str,
        view: str,
        frame: int,
        drawing: Node | Sequence[Node],
        segmentId: str | None = None,
        drawnOn: Node = None,
    ) -> None:
        """Use a copy of curves or a segment in place of automatic edges.

        `drawnOn` is the volume under the drawing, if that was not the view's own.
        """
        target = self._trial.view(view)
        volume = target.volume if drawnOn is None else drawnOn
        outline = drawn_outline(drawing, segmentId, volume, target.camera)
        target.set_outline(self._trial.bone(bone).name, self._frame(frame), outline)

    def setOutlines(
        self,
        bone: str,
        view: str,
        segmentation: Node,
        segmentId: str | None = None,
        drawnOn: Node = None,
    ) -> None:
        """Call `setOutline` for each frame in which a segmentation's sequence has the segment."""
        target, name = self._trial.view(view), self._trial.bone(bone).name
        volume = target.volume if drawnOn is None else drawnOn
        outlines = sequence_outlines(segmentation, segmentId, volume, target.camera)
        self._frame(max(outlines))
        with NodeModify(target.node):
            for frame, outline in outlines.items():
                target.set_outline(name, frame, outline)

    def removeOutline(self, bone: str, view: str, frame: int) -> None:
        self._trial.view(view).remove_outline(self._trial.bone(bone).name, self._frame(frame))

    # Tracking

    def track(
        self, frames: Iterable[int] | None = None, bones: Sequence[str] | None = None
    ) -> None:
        """Track `frames` in their order, or the trial's range. An interruption keeps those done."""
        job = self.createJob(frames, bones)
        for fits in run_job(job):
            self.applyFits(job, fits)

    def createJob(
        self, frames: Iterable[int] | None = None, bones: Sequence[str] | None = None
    ) -> TrackingJob:
        """Each bone starts from its pose nearest in time to the first of `frames`.

        If that is in a later one of them, it counts there. A bone that has none is searched
        for. The views have the delays and calibrations that earlier runs found.
        """
        return make_job(self._trial, frames, bones)

    def createSearchJob(self, bone: str, frame: int) -> TrackingJob:
        """A job that looks for a bone all over one frame, whatever poses it has."""
        return without_starts(self.createJob([frame], [bone]))

    def createNeighbourJobs(self, bone: str, frame: int) -> list[TrackingJob]:
        """Jobs that track a bone again outwards from a corrected frame, until it was ok before."""
        runs = neighbour_runs(self._trial, bone, self._frame(frame))
        return [replace(self.createJob(run, [bone]), is_correction=True) for run in runs]

    def createCorrectionJob(self, bone: str, frame: int, search: bool = False) -> TrackingJob:
        """A job that fits one frame anew, even if its pose is pinned, accepted or rejected."""
        job = self.createSearchJob(bone, frame) if search else self.createJob([frame], [bone])
        pinned = {key: pose for key, pose in job.pinned.items() if key != (frame, bone)}
        return replace(job, pinned=pinned, is_correction=True)

    def createWarmUpJob(self) -> WarmUpJob:
        """A job with no results, after which the process that ran it corrects poses quickly."""
        return WarmUpJob(self.createJob([self.getCurrentFrame()]))

    def applyFits(self, job: TrackingJob, fits: Iterable[Fit]) -> None:
        """Put results of `job.run()` into the scene, one frame's or many."""
        apply_fits(self._trial, job, fits)

    def getFit(self, bone: str, frame: int) -> Fit | None:
        """A bone's `pose`, `status`, `reason` and `covariance` in one frame."""
        return self._trial.bone(bone).results.fit(self._frame(frame))

    def getFits(self) -> list[Fit]:
        """Every result, by frame and then by bone."""
        bones = (bone for bone in self._trial.bones if bone.has_table)
        fits = [fit for bone in bones for fit in bone.results.fits()]
        return sorted(fits, key=lambda fit: fit.frame)

    def clearResults(self) -> None:
        """Forget tracked, placed and pinned poses, and go back to the bones' starts."""
        self._trial.clear_results()

    # Review

    def setReview(self, bone: str, frames: Iterable[int], review: str | None) -> None:
        """Mark poses as "accepted" or "rejected", or as neither. Tracking leaves both alone."""
        self._trial.bone(bone).set_review(self._trial.checked_frames(frames), as_decision(review))

    def getFitsToCheck(self) -> list[Fit]:
        """Doubtful poses that have no decision, and the first of each stretch of lost frames."""
        return to_check(self.getFits())

    def getNextToCheck(self, bone: str, frame: int, step: int = 1) -> Fit | None:
        """The next pose to check after this one, or with a `step` of -1 the one before."""
        order = list(self.getBones()).index
        here, fits = (frame, order(self._trial.bone(bone).name)), self.getFitsToCheck()[::step]
        others = (fit for fit in fits if (fit.frame, fit.bone) != (frame, bone))
        ahead = (fit for fit in others if ((fit.frame, order(fit.bone)) > here) == (step > 0))
        return next(ahead, fits[0] if fits else None)

    def getWorstFits(self, count: int = 20) -> list[Fit]:
        return worst_first(self.getFits())[:count]

    def getChart(self, bone: str, quantity: str) -> Node:
        """A chart of a bone's "translation", "rotation", "support" or "residual" by frame."""
        return plot_bone(self._trial, self._trial.bone(bone), quantity)

    def checkpoint(self) -> None:
        """Remember the poses, pins and outlines as they are now, for `undo`."""
        self._undo.push(self._trial)

    @contextmanager
    def undoable(self) -> Iterator[None]:
        """Make a checkpoint, unless what follows refuses its input."""
        self.checkpoint()
        with removed_on_failure(self._undo.drop):
            yield

    def canUndo(self) -> bool:
        return self._undo.can_undo(self._trial)

    def undo(self) -> None:
        self._undo.undo(self._trial)

    def _result(self, smooth: bool = False) -> TrackingResult:
        fits, trial = self._requiredFits(), self.getTrial()
        result = TrackingResult(trial, fits, trial_title(trial), self._trial.record, smooth)
        cutoff_hz = self._kinematics.options.cutoff_hz
        return replace(result, cutoff_hz=cutoff_hz, marked_events=self._trial.marked_events)

    def _requiredFits(self) -> list[Fit]:
        if not (fits := self.getFits()):
            raise InputError("there are no poses yet: track first")
        # As from `track`, a fitted shape goes with its bone's first fit.
        states = {bone.name: bone.shape.state for bone in self._trial.bones if bone.has_model}
        shapes = {name: state.mesh for name, state in states.items() if state}
        return [replace(f, surface=shapes.pop(f.bone)) if f.bone in shapes else f for f in fits]
