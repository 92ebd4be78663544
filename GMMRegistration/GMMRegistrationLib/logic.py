"""What the panel and the Python console call. `docs/console.md` is its manual."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import slicer
from numpy.typing import ArrayLike

from GMMRegistrationLib.bone_ct import crop_ct
from GMMRegistrationLib.history import UndoStack
from GMMRegistrationLib.inputs import (
    FilePath,
    drawn_outline,
    plain_view,
    sequence_outlines,
    unused_name,
    view_job,
)
from GMMRegistrationLib.kinematics.curves import JointTable
from GMMRegistrationLib.kinematics.results import SceneKinematics
from GMMRegistrationLib.plots import plot_bone
from GMMRegistrationLib.rig import RigLogic
from GMMRegistrationLib.scene_bone import SceneBone
from GMMRegistrationLib.scene_trial import SceneTrial, trial_nodes
from GMMRegistrationLib.scene_view import SceneView
from GMMRegistrationLib.tracking import (
    apply_fits,
    make_job,
    neighbour_runs,
    take_poses,
    without_starts,
)
from GMMRegistrationLib.trial_import import DETECTOR_MM, import_trial
from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import as_pose
from osteoshape.io.autoscoper_poses import Angles
from osteoshape.io.bone_models import shipped_bone
from osteoshape.io.exchange import Exported, import_poses
from osteoshape.io.kinematics import write_kinematics
from osteoshape.io.poses import read_poses, write_poses
from osteoshape.io.reading import naming
from osteoshape.kinematics.agreement import Agreement, compare_tracks
from osteoshape.kinematics.analysis import Motion
from osteoshape.kinematics.smoothing import smooth_fits
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.modelled_bone import modelled_bone
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.trial import Bone, Material, Outline, Side, Trial, View
from osteoshape.report.history import worst_first
from osteoshape.scene.export_job import ExportJob
from osteoshape.scene.motion_job import KinematicsOptions, MotionJob
from osteoshape.scene.nodes import Node, Scene, describe, is_a, modifying, removed_on_failure
from osteoshape.scene.parameters import load_fields, store_fields
from osteoshape.scene.shape_models import read_shape_model
from osteoshape.scene.study_job import StudyJob
from osteoshape.scene.surfaces import read_surface
from osteoshape.scene.tracking_job import ReadTrialJob, ReportJob, TrackingJob
from osteoshape.scene.view_job import ReadViewJob
from osteoshape.scene.worker import run_job
from osteoshape.study.job import Outcome


class GMMRegistrationLogic(RigLogic):
    """Tracks bones through the frames in a scene. All its state is in the scene's nodes.

    Views and bones go by name, and frames by number from 0. Poses are those of `poses.csv`.
    """

    def __init__(self, scene: Scene = None) -> None:
        self.scene = slicer.mrmlScene if scene is None else scene
        self._chosen: Node = None
        self._undo = UndoStack()

    # Trials

    def getParameterNode(self) -> Node:
        """The current trial: the chosen one, else the scene's newest, else a new one."""
        nodes = trial_nodes(self.scene)
        if self._chosen in nodes:
            return self._chosen
        return nodes[-1] if nodes else SceneTrial.create(self.scene).node

    def setParameterNode(self, node: Node) -> None:
        if node not in trial_nodes(self.scene):
            raise InputError(f"{describe(node)} is not the parameter node of a trial in the scene")
        self._chosen = node

    def loadTrial(self, path: FilePath) -> None:
        [trial] = run_job(ReadTrialJob(Path(path).absolute()))
        self.addTrial(trial)

    def addTrial(self, trial: Trial) -> None:
        """Make `trial` the current one, with the same options. An earlier one is kept."""
        previous = self._trial
        added = SceneTrial.create(self.scene)
        with removed_on_failure(added.remove):
            store_fields(added.node, load_fields(previous.node, TrackingOptions))
            import_trial(trial, added)
        if not previous.views and not previous.bones:
            previous.remove()
        self._chosen = added.node

    def removeTrial(self) -> None:
        self._kinematics.remove()
        self._trial.remove()

    def getTrial(self) -> Trial:
        """The trial as plain arrays. Its frames are read-only views of the scene's."""
        return self._trial.to_trial()

    def getBrowserNode(self) -> Node:
        return self._trial.browser

    def getFrameCount(self) -> int:
        return self._trial.frame_count

    def getCurrentFrame(self) -> int:
        return max(int(self.getBrowserNode().GetSelectedItemNumber()), 0)

    def setCurrentFrame(self, frame: int) -> None:
        self.getBrowserNode().SetSelectedItemNumber(self._frame(frame))

    def getOptions(self) -> TrackingOptions:
        return load_fields(self._trial.node, TrackingOptions)

    def setOptions(self, options: TrackingOptions) -> None:
        store_fields(self._trial.node, options)

    def getSide(self) -> Side | None:
        return self._trial.side

    def setSide(self, side: Side | None) -> None:
        self._trial.set_side(side)

    # Views and bones

    def addView(
        self,
        frames: Node | FilePath | Sequence[Array],
        camera: Camera | FilePath,
        name: str | None = None,
        detectorMm: float = DETECTOR_MM,
        **settings: Any,
    ) -> SceneView:
        """Add a copy of a sequence, a volume or frames on disk, `detectorMm` from the source.

        `settings` are the keys of a trial file's view, and go with a calibration's file.
        """
        if not isinstance(camera, Camera):
            [view] = run_job(self.createViewJob(frames, camera, **settings))
        elif settings:
            raise InputError(f"{', '.join(settings)} cannot apply to a Camera: give its file")
        else:
            view = plain_view(frames, camera)
        if name is None and not view.clinical:  # DICOM views have no name of their own.
            name = view.name
        return self.applyView(view, name, detectorMm)

    def createViewJob(
        self, frames: Node | FilePath | Sequence[Array], calibration: FilePath, **settings: Any
    ) -> ReadViewJob:
        return view_job(frames, Path(calibration).absolute(), settings)

    def applyView(
        self, view: View, name: str | None = None, detectorMm: float = DETECTOR_MM
    ) -> SceneView:
        """Without `name` it keeps its own, with a number if that is taken."""
        name = unused_name(view.name, self.getViews()) if name is None else name
        return self._trial.add_view(replace(view, name=name or "view"), detectorMm)

    def addBone(
        self,
        node: Node,
        segmentId: str | None = None,
        name: str | None = None,
        start: ArrayLike | None = None,
        material: Material = Bone.material,
        ct: Node = None,
    ) -> SceneBone:
        """Add a copy of a model, a shape model, or a segment given by its ID or name.

        With the volume `ct`, in which the scene shows it, its fits are finished on grey values.
        """
        surface = read_surface(node, segmentId)
        name = surface.name if name is None else name
        pose = None if start is None else as_pose(start, f"the start of {name!r}")
        if model := read_shape_model(node):
            if ct is not None:
                raise InputError(f"{describe(node)} is a shape model, to which no CT applies")
            return self._trial.add_bone(modelled_bone(name, model, pose))
        scan = None if ct is None else crop_ct(ct, surface)
        bone = Bone(name, surface.mesh, pose, material, ct=scan)
        return self._trial.add_bone(bone, surface.space)

    def addShippedBone(self, name: str, start: ArrayLike | None = None) -> SceneBone:
        """Add the shape model of a "femur", "tibia" or "patella" of the trial's side."""
        pose = None if start is None else as_pose(start, f"the start of {name!r}")
        return self._trial.add_bone(shipped_bone(name, name, self.getSide(), pose))

    def getViews(self) -> dict[str, SceneView]:
        return {view.name: view for view in self._trial.views}

    def getBones(self) -> dict[str, SceneBone]:
        return {bone.name: bone for bone in self._trial.bones}

    def removeView(self, view: str) -> None:
        """The results go with the last view, since their frames do."""
        self._trial.remove_view(self._trial.view(view))
        self._kinematics.remove()

    def removeBone(self, bone: str) -> None:
        self._trial.remove_bone(self._trial.bone(bone))
        self._kinematics.remove()
        options = self.getKinematicsOptions()
        if bone in (options.reference, options.moving):
            self.setKinematicsOptions(replace(options, reference=None, moving=None))

    # Poses and outlines

    def getPose(self, bone: str, frame: int) -> Floats | None:
        """None if the bone is lost, or neither tracked nor placed, in that frame."""
        fit = self.getFit(bone, frame)
        return None if fit is None else fit.pose

    def setPose(self, bone: str, frame: int, pose: ArrayLike, pinned: bool = False) -> None:
        """Place a bone. Tracking from that frame refines the pose, unless it is pinned."""
        pose = as_pose(pose, f"the pose of {bone!r}")
        fit = Fit(self._frame(frame), bone, Status.DOUBTFUL, pose, "placed, and not yet fitted")
        self._trial.bone(bone).record(fit, pinned)

    def getPinnedFrames(self, bone: str) -> list[int]:
        return list(self._trial.bone(bone).results.pins())

    def setPinned(self, bone: str, frame: int, pinned: bool) -> None:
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
        """`setOutline` for each frame in which a segmentation's sequence has the segment."""
        target, name = self._trial.view(view), self._trial.bone(bone).name
        volume = target.volume if drawnOn is None else drawnOn
        outlines = sequence_outlines(segmentation, segmentId, volume, target.camera)
        self._frame(max(outlines))
        with modifying(target.node):
            for frame, outline in outlines.items():
                target.set_outline(name, frame, outline)

    def removeOutline(self, bone: str, view: str, frame: int) -> None:
        self._trial.view(view).remove_outline(self._trial.bone(bone).name, self._frame(frame))

    # Tracking

    def track(
        self, frames: Iterable[int] | None = None, bones: Sequence[str] | None = None
    ) -> None:
        """Track `frames` in the given order, or all. Finished frames survive an interruption."""
        job = self.createJob(frames, bones)
        for fits in run_job(job):
            self.applyFits(job, fits)

    def createJob(
        self, frames: Iterable[int] | None = None, bones: Sequence[str] | None = None
    ) -> TrackingJob:
        """Each bone starts from its pose nearest in time to the first of `frames`.

        A bone that has none is searched for.
        """
        return make_job(self._trial, frames, bones)

    def createSearchJob(self, bone: str, frame: int) -> TrackingJob:
        """A job that looks for a bone all over one frame, whatever poses it has."""
        return without_starts(self.createJob([frame], [bone]))

    def createNeighbourJobs(self, bone: str, frame: int) -> list[TrackingJob]:
        """Jobs that track a bone again outwards from a corrected frame, until it was ok before."""
        runs = neighbour_runs(self._trial, bone, self._frame(frame))
        return [self.createJob(run, [bone]) for run in runs]

    def applyFits(self, job: TrackingJob, fits: Iterable[Fit]) -> None:
        """Put results of `job.run()` into the scene, one frame's or many."""
        apply_fits(self._trial, job, fits)

    def getFit(self, bone: str, frame: int) -> Fit | None:
        return self._trial.bone(bone).results.fit(self._frame(frame))

    def getFits(self) -> list[Fit]:
        """Every result, by frame and then by bone."""
        fits = [fit for bone in self._trial.bones for fit in bone.results.fits()]
        return sorted(fits, key=lambda fit: fit.frame)

    def clearResults(self) -> None:
        """Forget tracked, placed and pinned poses, and go back to the bones' starts."""
        self._trial.clear_results()

    # Review

    def getWorstFits(self, count: int = 20) -> list[Fit]:
        return worst_first(self.getFits())[:count]

    def getChart(self, bone: str, quantity: str) -> Node:
        """The trial's chart node, redrawn to show one of `plots.PLOTTED` by frame."""
        return plot_bone(self._trial, self._trial.bone(bone), quantity)

    def checkpoint(self) -> None:
        """Remember the poses and pins as they are now, for `undo`."""
        self._undo.push(self._trial)

    def canUndo(self) -> bool:
        return self._undo.can_undo(self._trial)

    def undo(self) -> None:
        self._undo.undo(self._trial)

    # Kinematics

    def getKinematicsOptions(self) -> KinematicsOptions:
        return self._kinematics.options

    def setKinematicsOptions(self, options: KinematicsOptions) -> None:
        for bone in filter(None, (options.reference, options.moving)):
            self._trial.bone(bone)
        store_fields(self._trial.node, options)

    def setAxes(self, bone: str, axes: Node | ArrayLike | None) -> None:
        """A copy of three markups points, or a pose from anatomical coordinates to the model's.

        None goes back to automatic axes.
        """
        target = self._trial.bone(bone).axes
        if axes is None:
            target.remove()
        elif is_a(axes, "vtkMRMLNode"):
            target.show(target.read(axes), automatic=False)
        else:
            target.show(as_pose(axes, f"the axes of {bone!r}"), automatic=False)

    def computeKinematics(self) -> Motion:
        """Put the joints' table, the axes and the closest-point paths into the scene."""
        job = self.createMotionJob()
        [motion] = job.run()
        self.applyMotion(job, motion)
        return motion

    def createMotionJob(self) -> MotionJob:
        return self._kinematics.make_job(self._posesToUse(smoothed=False))

    def applyMotion(self, job: MotionJob, motion: Motion) -> None:
        self._kinematics.show(job, motion)

    def getJointTable(self) -> JointTable | None:
        """None unless it is of the present poses, axes and options. An older one is removed."""
        self._kinematics.remove_if_stale()
        return self._kinematics.table

    def getJointChart(self, bone: str, curve: str) -> Node:
        """A chart of a moving bone's curve, such as "flexion_deg", with its 95% band."""
        if (table := self.getJointTable()) is None:
            raise InputError("there are no curves of the present poses: compute the joints")
        return table.plot(self._trial.node, bone, curve)

    def getPathModels(self) -> list[Node]:
        """The medial and lateral closest-point paths, under the tibia's transform."""
        return self._kinematics.paths

    def comparePoses(self, path: FilePath) -> list[Agreement]:
        """These poses, smoothed if the kinematics are, less those of a file."""
        ours = self._posesToUse(self.getKinematicsOptions().smoothed)
        centres = {bone.name: bone.mesh.centre for bone in self.getTrial().bones}
        theirs = read_poses(Path(path))
        with naming(Path(path)):
            return compare_tracks(ours, theirs, centres)

    # Export

    def exportPoses(self, path: FilePath, smoothed: bool = False) -> None:
        write_poses(Path(path), self._posesToUse(smoothed))

    def exportKinematics(self, path: FilePath) -> None:
        write_kinematics(Path(path), self.computeKinematics())

    def createReportJob(self, path: FilePath) -> ReportJob:
        fits, title = self._posesToUse(smoothed=False), ", ".join(self.getBones())
        joints = self.createMotionJob() if len(self.getBones()) > 1 else None
        trial, options = self.getTrial(), self.getOptions()
        return ReportJob(trial, options, fits, Path(path).absolute(), title, joints)

    def exportReport(self, path: FilePath) -> None:
        list(run_job(self.createReportJob(path)))

    # Other programs

    def importPoses(
        self,
        path: FilePath,
        bone: str | None = None,
        unitMm: float = 1.0,
        angles: Angles | None = None,
    ) -> list[Fit]:
        """Take a `.tra`, `.jts` or `.jtak` file's poses, in one step of `undo`, and return them.

        Pinned poses stay, and so do those in the file's gaps.
        """
        read = import_poses(Path(path), self.getTrial(), bone, unit_mm=unitMm, angles=angles)
        self.checkpoint()
        return take_poses(self._trial, read)

    def exportPosesAs(self, folder: FilePath, format: str, **options: Any) -> Exported:
        """Takes the arguments of `createExportJob`."""
        [exported] = run_job(self.createExportJob(folder, format, **options))
        return exported

    def createExportJob(
        self,
        folder: FilePath,
        format: str,
        rate: float | None = None,
        smoothed: bool = False,
        doubtful: bool = False,
        unitMm: float = 1.0,
    ) -> ExportJob:
        """`format` is one of `osteoshape.io.exchange.POSE_FORMATS`."""
        fits, trial, own = self._posesToUse(smoothed), self.getTrial(), self.getBones()
        trial = replace(trial, bones=[replace(b, axes=own[b.name].axes.own()) for b in trial.bones])
        return ExportJob(Path(folder).absolute(), trial, fits, format, rate, doubtful, unitMm)

    # Studies

    def trackStudy(
        self, trials: Iterable[FilePath], folder: FilePath, groups: FilePath | None = None
    ) -> list[Outcome]:
        """What `osteoshape batch` does, with the current options. The scene is not changed."""
        return list(run_job(self.createStudyJob(trials, folder, groups)))

    def createStudyJob(
        self, trials: Iterable[FilePath], folder: FilePath, groups: FilePath | None = None
    ) -> StudyJob:
        return StudyJob(
            [Path(trial).absolute() for trial in trials],
            Path(folder).absolute(),
            self.getOptions(),
            self.getKinematicsOptions().smoothed,
            Path(groups).absolute() if groups else None,
        )

    def _posesToUse(self, smoothed: bool) -> list[Fit]:
        if not (fits := self.getFits()):
            raise InputError("there are no poses yet: track first")
        return smooth_fits(self.getTrial(), fits) if smoothed else fits

    @property
    def _kinematics(self) -> SceneKinematics:
        return SceneKinematics(self._trial)

    @property
    def _trial(self) -> SceneTrial:
        return SceneTrial(self.getParameterNode())

    def _frame(self, frame: int) -> int:
        return self._trial.checked_frames([frame])[0]
