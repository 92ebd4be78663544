"""The part of the Logic that holds trials, with their views and bones."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import slicer
from numpy.typing import ArrayLike

from GMMRegistrationLib.bones.bone_ct import crop_ct, source_volume
from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.kinematics.results import SceneKinematics
from GMMRegistrationLib.trial.inputs import plain_view, unused_name, view_job
from GMMRegistrationLib.trial.scene_trial import SceneTrial, trial_nodes
from GMMRegistrationLib.trial.scene_view import SceneView, copy_frames
from GMMRegistrationLib.trial.trial_import import DETECTOR_MM, import_trial
from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import as_pose
from osteoshape.io.files.reading import FilePath
from osteoshape.io.shipped import shipped_bone
from osteoshape.io.trials.pairing import paired_with
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.shape_model.modelled_bone import modelled_bone
from osteoshape.registration.trial import Bone, Material, Side, Trial, View
from osteoshape.scene.jobs.tracking import load_trial
from osteoshape.scene.nodes import Node, Scene, describe
from osteoshape.scene.steps import Steps, all_at_once
from osteoshape.scene.storage.parameters import load_fields, store_fields
from osteoshape.scene.storage.sent_bones import take_sent_bones
from osteoshape.scene.storage.shape_models import read_shape_model
from osteoshape.scene.surfaces import read_surface
from osteoshape.segmentation.knee.prior import choose_side
from osteoshape.worker import FunctionJob, run_job


class TrialLogic:
    def __init__(self, scene: Scene = None) -> None:
        self.scene = slicer.mrmlScene if scene is None else scene
        self._chosen: Node = None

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
        """Add a TOML or Autoscoper trial and make it the current one. An earlier one is kept."""
        [trial] = run_job(FunctionJob(load_trial, Path(path).absolute()))
        all_at_once(self.addTrialInSteps(trial, Path(path).absolute()))

    def addTrial(self, trial: Trial) -> None:
        """Make `trial` the current one, with the same options. An earlier one is kept."""
        all_at_once(self.addTrialInSteps(trial))

    def addTrialInSteps(self, trial: Trial, path: Path | None = None) -> Steps[None]:
        """`path` is the file that it was read from."""
        previous = self._trial
        self._replace(previous, (yield from import_trial(trial, self.scene, path)))

    def _replace(self, previous: SceneTrial, added: SceneTrial) -> None:
        store_fields(added.node, load_fields(previous.node, TrackingOptions))
        if not previous.views and not previous.bones:
            previous.remove()
        self._chosen = added.node

    def removeTrial(self, node: Node = None) -> None:
        """Remove the current trial, or that of another parameter node."""
        trial = self._trial if node is None else SceneTrial(node)
        SceneKinematics(trial).remove()
        trial.remove()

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

    def getFrameRange(self) -> tuple[int, int] | None:
        return self._trial.frame_range

    def setFrameRange(self, ends: Sequence[int] | None) -> None:
        """Set the first and the last frame that `track()` takes, or None for all."""
        self._trial.set_frame_range(ends)

    def getHoldRig(self) -> bool:
        return self._trial.hold_rig

    def setHoldRig(self, held: bool) -> None:
        """Take the calibrations and delays as given. A change forgets their earlier estimates."""
        self._trial.set_hold_rig(held)

    def getDelay(self, view: str) -> float | None:
        return self._trial.view(view).delay

    def setDelay(self, view: str, delay: float | None) -> None:
        """Give a view's delay in frames after the first view, or None to have it estimated."""
        self._trial.set_delay(self._trial.view(view), delay)

    def getCorrections(self) -> list[str]:
        """Sentences about the delays and errors of calibration that tracking has found."""
        return record.decisions.rig_sentences() if (record := self._trial.record) else []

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
        return all_at_once(self.addViewInSteps(view, name, detectorMm))

    def createViewJob(
        self, frames: Node | FilePath | Sequence[Array], calibration: FilePath, **settings: Any
    ) -> FunctionJob[View]:
        return view_job(frames, Path(calibration).absolute(), settings)

    def addViewInSteps(
        self, view: View, name: str | None = None, detectorMm: float = DETECTOR_MM
    ) -> Steps[SceneView]:
        """Without `name`, the view keeps its own name, numbered if that is taken."""
        if earlier := self._trial.views:
            view = paired_with(earlier[0].to_view(), view)
        sequence = yield from copy_frames(view, detectorMm)
        name = unused_name(view.name, self.getViews()) if name is None else name
        return self._trial.add_view(replace(view, name=name or "view"), sequence)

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

        `start` is a rough pose in frame 0, without which the bone is searched for. With the volume
        `ct`, in which the scene shows the bone, it is fitted to grey values.
        """
        surface = read_surface(node, segmentId)
        name = surface.name if name is None else name
        pose = None if start is None else as_pose(start, f"the start of {name!r}")
        if model := read_shape_model(node):
            if ct is not None:
                raise InputError(f"{describe(node)} is a shape model, to which no CT applies")
            return self._trial.add_bone(modelled_bone(name, model, pose, self._trial.side))
        scan = None if ct is None else crop_ct(ct, surface)
        bone = Bone(name, surface.mesh, pose, material, ct=scan)
        return self._trial.add_bone(bone, surface.space)

    def addSentBones(self) -> list[SceneBone]:
        """Add the bones that Gibbs Shape Prior has sent, if any, with their CT and their side.

        If the trial has a bone of the same name, they start a new trial. The earlier one is kept.
        """
        if (sent := take_sent_bones(self.scene)) is None:
            return []
        if self.getBones().keys() & sent.names.values():
            previous = self._trial
            self._replace(previous, SceneTrial.create(self.scene))
        if sent.side:
            choose_side([sent.side], self.getSide())
            self.setSide(sent.side)
        node, ct = sent.segmentation, source_volume(sent.segmentation)
        return [self.addBone(node, key, name, ct=ct) for key, name in sent.names.items()]

    def addShippedBone(self, name: str, start: ArrayLike | None = None) -> SceneBone:
        """Add the shape model of a "femur", "tibia" or "patella" of the trial's side."""
        pose = None if start is None else as_pose(start, f"the start of {name!r}")
        return self._trial.add_bone(shipped_bone(name, name, self.getSide(), pose))

    def getViews(self) -> dict[str, SceneView]:
        return {view.name: view for view in self._trial.views}

    def getBones(self) -> dict[str, SceneBone]:
        return {bone.name: bone for bone in self._trial.bones}

    def removeView(self, view: str) -> None:
        """Remove a view. Removing the last one removes the results too."""
        self._trial.remove_view(self._trial.view(view))
        self._kinematics.remove()

    def removeBone(self, bone: str) -> None:
        self._trial.remove_bone(self._trial.bone(bone))
        self._kinematics.remove()
        options = self._kinematics.options
        if bone in (options.reference, options.moving):
            store_fields(self._trial.node, replace(options, reference=None, moving=None))

    @property
    def _kinematics(self) -> SceneKinematics:
        return SceneKinematics(self._trial)

    @property
    def _trial(self) -> SceneTrial:
        return SceneTrial(self.getParameterNode())

    def _frame(self, frame: int) -> int:
        return self._trial.checked_frames([frame])[0]
