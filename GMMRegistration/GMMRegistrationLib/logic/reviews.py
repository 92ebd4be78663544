"""The part of the Logic that opens results folders, and saves reviews and trials."""

from dataclasses import replace
from pathlib import Path

from GMMRegistrationLib.bones.pose_table import Row
from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.logic.joints import JointLogic
from osteoshape.io.files.reading import FilePath
from osteoshape.registration.fit import Fit, Review
from osteoshape.registration.trial import Trial
from osteoshape.scene.jobs.results import Saved, load_results, save_results, save_trial
from osteoshape.scene.steps import Steps, all_at_once
from osteoshape.scene.storage.parameters import get_parameter, set_parameters
from osteoshape.worker import FunctionJob, run_job
from osteoshape.workflows.study.review import TrialToReview, worst_trials
from osteoshape.workflows.tracking.result import TrackingResult

_FRAMES_PER_STEP = 100


class ReviewLogic(JointLogic):
    def loadResults(self, folder: FilePath, trial: FilePath | None = None) -> None:
        """Add the trial and the poses of a results folder. `trial` is for one that has moved."""
        [result] = run_job(self.createResultsJob(folder, trial))
        all_at_once(self.addResultsInSteps(folder, result))

    def createResultsJob(
        self, folder: FilePath, trial: FilePath | None = None
    ) -> FunctionJob[TrackingResult]:
        path = Path(trial).absolute() if trial else None
        return FunctionJob(load_results, Path(folder).absolute(), path)

    def addResultsInSteps(self, folder: FilePath, result: TrackingResult) -> Steps[None]:
        yield from self.addTrialInSteps(result.trial, result.trial_file)
        trial = self._trial
        trial.set_record(result.record)
        if result.record:
            options = self.getOptions()
            used = {k: v for k, v in result.record.options.items() if k in vars(options)}
            self.setOptions(replace(options, **used))  # type: ignore[arg-type]
        kinematics = replace(self.getKinematicsOptions(), smoothed=result.smooth)
        self.setKinematicsOptions(replace(kinematics, cutoff_hz=result.cutoff_hz))
        trial.set_events(trial.events, result.marked_events)
        with trial.recording():
            for bone in trial.bones:
                yield from _restore_fits(bone, [f for f in result.fits if f.bone == bone.name])
        for bone in trial.bones:
            if bone.name in result.axes:
                bone.axes.show(result.axes[bone.name], automatic=False)
        self._rememberSaved(Path(folder).absolute(), result.opened, self._savable)

    def getResultsFolder(self) -> Path | None:
        """The folder that the poses were opened from, or last saved in."""
        folder = get_parameter(self._trial.node, "results_folder")
        return Path(folder) if folder else None

    def hasUnsavedResults(self) -> bool:
        return bool(get_parameter(self._trial.node, "saved_inputs") != self._savable)

    def saveResults(self, folder: FilePath) -> None:
        """Write what `osteoshape track` writes, with the decisions, and update the folder's study.

        A trial that has no file is saved there too, so that the folder can be opened again.
        """
        [saved] = run_job(self.createSaveJob(folder))
        self.applySaved(saved)

    def createSaveJob(self, folder: FilePath) -> FunctionJob[Saved]:
        node, result = self._trial.node, self.getResult()
        path, opened = (get_parameter(node, key) for key in ("trial_file", "results_checksum"))
        result = replace(result, trial_file=Path(path) if path else None, opened=opened or "")
        copied = self._trialToSave() if path is None else None
        stamp = self._trial.revision, self._savable
        return FunctionJob(save_results, result, Path(folder).absolute(), copied, stamp)

    def applySaved(self, saved: Saved) -> None:
        revision, inputs = saved.stamp
        if revision == self._trial.revision:
            self._rememberSaved(saved.folder, saved.checksum, inputs)
            if saved.trial_file and get_parameter(self._trial.node, "trial_file") is None:
                self.setTrialFile(saved.trial_file)

    def saveTrial(self, folder: FilePath) -> Path:
        """Write `trial.toml` with copies of the frames and models, and return its path."""
        [path] = run_job(self.createTrialJob(folder))
        self.setTrialFile(path)
        return path

    def createTrialJob(self, folder: FilePath) -> FunctionJob[Path]:
        return FunctionJob(save_trial, Path(folder).absolute(), self._trialToSave())

    def setTrialFile(self, path: FilePath) -> None:
        """Say which file holds the current trial. Saved results lead back to it."""
        self._trial.set_file(Path(path).absolute())
        self._trial.set_events(self.getEvents(), {})  # The file has the marked ones too.

    def getStudyTrials(self, study: FilePath) -> list[TrialToReview]:
        """The results folders of a study's trials, worst first."""
        [trials] = run_job(self.createStudyListJob(study))
        return trials

    def createStudyListJob(self, study: FilePath) -> FunctionJob[list[TrialToReview]]:
        return FunctionJob(worst_trials, Path(study).absolute())

    @property
    def _savable(self) -> str:
        """It changes with all that saved results hold."""
        return f"{self._kinematics.inputs}{self.getEvents() or ''}"

    def _trialToSave(self) -> Trial:
        """With the user's axes, and each bone's first pose as its start."""
        trial, bones = self.getTrial(), []
        for node, bone in zip(self._trial.bones, trial.bones, strict=True):
            bone = replace(node.shape.unfitted(bone), axes=node.axes.own())
            if near := node.nearest_fit(trial.tracked_frames[0]):
                bone = replace(bone, start=near.pose, start_frame=near.frame)
            bones.append(bone)
        return replace(trial, bones=bones, events=self.getEvents())

    def _rememberSaved(self, folder: Path, checksum: str, inputs: str) -> None:
        saved = {"results_folder": str(folder), "results_checksum": checksum}
        set_parameters(self._trial.node, saved_inputs=inputs, **saved)


def _restore_fits(bone: SceneBone, fits: list[Fit]) -> Steps[None]:
    for surface in (fit.surface for fit in fits if fit.surface):
        bone.shape.show(surface, settled=True)
    # Saving finds the corrections again, and tracking here may replace them.
    own = [fit.unreviewed if fit.review is Review.CORRECTED else fit for fit in fits]
    for first in range(0, len(own), _FRAMES_PER_STEP):
        bone.set_rows({fit.frame: Row(fit) for fit in own[first : first + _FRAMES_PER_STEP]})
        yield
