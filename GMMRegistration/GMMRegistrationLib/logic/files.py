"""The part of the Logic that writes results, and meets other programs."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from GMMRegistrationLib.logic.reviews import ReviewLogic
from GMMRegistrationLib.tracking.jobs import take_poses
from osteoshape.errors import InputError
from osteoshape.io.exchange import Exported
from osteoshape.io.exchange.autoscoper_poses import Angles
from osteoshape.io.files.reading import FilePath
from osteoshape.io.output.kinematics import write_kinematics
from osteoshape.io.poses import write_poses
from osteoshape.registration.fit import Fit
from osteoshape.registration.trial import Bone
from osteoshape.scene.jobs.results import ImportJob, export, save_smoothed
from osteoshape.scene.jobs.tracking import StudyJob
from osteoshape.worker import FunctionJob, run_job
from osteoshape.workflows.study.job import TrialOutcome
from osteoshape.workflows.study.options import SummaryOptions


class FileLogic(ReviewLogic):
    # Export

    def exportPoses(self, path: FilePath, smoothed: bool = False) -> None:
        """Write `poses.csv`, or the smoothed poses."""
        if smoothed:
            list(self.createSmoothingJob(path).run())
        else:  # These can be saved even from a trial that has lost its frames.
            models = [Bone(bone.name, bone.mesh) for bone in self._trial.bones if bone.has_model]
            write_poses(Path(path), self._requiredFits(), models)

    def createSmoothingJob(self, path: FilePath) -> FunctionJob[Path]:
        return FunctionJob(save_smoothed, self._result(), Path(path).absolute())

    def exportKinematics(self, path: FilePath) -> None:
        """Write `kinematics.csv`."""
        write_kinematics(Path(path), self.computeKinematics())

    def createReportJob(self, path: FilePath) -> FunctionJob[Path]:
        options, write = self.getKinematicsOptions(), self.getResult().save_report
        joint = (options.reference, options.moving) if len(self.getBones()) > 1 else ()
        return FunctionJob(write, Path(path).absolute(), *joint)

    def exportReport(self, path: FilePath) -> None:
        list(run_job(self.createReportJob(path)))

    def createVideoJob(
        self, path: FilePath, curve: str | None = None, moving: str | None = None
    ) -> FunctionJob[Path]:
        """`curve` is "CURVE" or "JOINT:CURVE". `moving` chooses a joint of `getJointTable`."""
        options, write = self.getKinematicsOptions(), self.getResult().save_video
        joint = {"reference": options.reference, "moving": options.moving}
        if moving and (table := self.getJointTable()):
            rows = table.joints[moving]
            joint = {"reference": rows.reference, "moving": rows.moving or moving}
        chosen: dict[str, Any] = joint if len(self.getBones()) > 1 else {}
        return FunctionJob(write, Path(path).absolute(), curve, **chosen)

    def exportVideo(self, path: FilePath, curve: str | None = None) -> None:
        """Write the MP4 that `osteoshape video` writes."""
        list(run_job(self.createVideoJob(path, curve)))

    # Other programs

    def importPoses(
        self,
        path: FilePath,
        bone: str | None = None,
        unitMm: float | None = None,
        angles: Angles | None = None,
    ) -> list[Fit]:
        """Take another program's poses, in one step of `undo`, and return them.

        They are ok where the frames confirm them. Pinned poses stay, and so do those in the file's
        gaps.
        """
        job = self.createImportJob(path, bone, unitMm, angles)
        [fits] = run_job(job)
        return self.applyImport(job, fits)

    def createImportJob(
        self,
        path: FilePath,
        bone: str | None = None,
        unitMm: float | None = None,
        angles: Angles | None = None,
    ) -> ImportJob:
        trial, revision = self.getTrial(), self._trial.revision
        return ImportJob(Path(path).absolute(), trial, bone, unitMm, angles, revision)

    def applyImport(self, job: ImportJob, fits: Iterable[Fit]) -> list[Fit]:
        if job.revision != self._trial.revision or len(job.trial.bones) != len(self._trial.bones):
            raise InputError("the trial's views or bones changed meanwhile: import again")
        self.checkpoint()
        return take_poses(self._trial, fits)

    def exportPosesAs(self, folder: FilePath, format: str, **options: Any) -> Exported:
        """Write "tra", "jts", "jtak", "slicer" or "mot" files for another program.

        The options are `rate`, in frames a second, for "mot"; `smoothed`; `doubtful`; and `unitMm`,
        which is 10 for a "tra" in centimetres.
        """
        [exported] = run_job(self.createExportJob(folder, format, **options))
        return exported

    def createExportJob(
        self,
        folder: FilePath,
        format: str,
        rate: float | None = None,
        smoothed: bool = False,
        doubtful: bool = False,
        unitMm: float | None = None,
    ) -> FunctionJob[Exported]:
        """`format` is one of `osteoshape.io.exchange.POSE_FORMATS`."""
        result = replace(self.getResult(), smooth=smoothed)
        options = {"rate": rate, "doubtful": doubtful, "unit_mm": unitMm}
        return FunctionJob(export, result, Path(folder).absolute(), format, **options)

    # Studies

    def trackStudy(
        self,
        trials: Iterable[FilePath],
        folder: FilePath,
        groups: FilePath | None = None,
        cycle: str | None = None,
        against: str | None = None,
    ) -> list[TrialOutcome]:
        """Do what `osteoshape batch` does, with the current options. The scene is not changed."""
        return list(run_job(self.createStudyJob(trials, folder, groups, cycle, against)))

    def createStudyJob(
        self,
        trials: Iterable[FilePath],
        folder: FilePath,
        groups: FilePath | None = None,
        cycle: str | None = None,
        against: str | None = None,
    ) -> StudyJob:
        kinematics = self.getKinematicsOptions()
        return StudyJob(
            [Path(trial).absolute() for trial in trials],
            Path(folder).absolute(),
            self.getOptions(),
            kinematics.smoothed,
            Path(groups).absolute() if groups else None,
            SummaryOptions(cycle, against),
            kinematics.cutoff_hz if kinematics.smoothed else None,
        )
