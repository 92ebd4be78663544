"""A trial's poses, and all that is made from them.

Slicer's own Python imports this module, so the reports' libraries are imported where they are used.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.io.exchange import Exported, export_poses
from osteoshape.io.files.atomic import atomic_file, atomic_folder
from osteoshape.io.files.reading import guards_inputs
from osteoshape.io.poses import pose_rows, write_poses
from osteoshape.io.trials.joints import with_joint_keys
from osteoshape.kinematics.analysis import Pair, analyse_motion, default_reference
from osteoshape.kinematics.smoothing import SmoothingOptions, smooth_fits
from osteoshape.kinematics.study.events import Events, event_frames, event_name, with_marks
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Trial
from osteoshape.report.tracking.history import Truth
from osteoshape.workflows.record import Record
from osteoshape.workflows.tracking.joints import KinematicsResult
from osteoshape.workflows.tracking.result.files import write_report, write_results
from osteoshape.workflows.tracking.result.showing import chosen_curve, contour_drawer, methods_of
from osteoshape.workflows.tracking.result.summary import summary_of
from osteoshape.workflows.tracking.review import as_decision


@dataclass(frozen=True, eq=False)
class TrackingResult:
    """The poses of a trial's bones, as `track`, `read_tracking` and `import_tracking` return them.

    A pose is a rigid 4×4 matrix from the model's coordinates to the calibration's world, in mm.

    Attributes
    ----------
    poses : dict of str to (frames, 4, 4) array
        By bone. A pose is NaN where the bone is lost. Frames keep the recording's numbers, and
        those outside the range that was tracked count as lost.
    status : dict of str to (frames,) array of str
        By bone: "ok", "doubtful" or "lost". Check a doubtful pose before using it. One that was
        accepted counts as ok, and one that was rejected as lost.
    table : dict of str to (rows,) array
        The columns of `poses.csv`. `pandas.DataFrame(result.table)` takes it as it is.
    fits : list of Fit
        The same rows as objects, with each pose's `reason` and `covariance`.
    events : dict of str to list of float
        By name, the frames of the trial's events, or those `marked` in their place.
    record : Record or None
        The `version`, the `options` and the automatic `decisions` of the run. It is None for
        poses that were read from a file with no record beside it.

    Examples
    --------
    >>> result = osteoshape.read_tracking("knee/trial.toml", "knee/reference.csv")
    >>> result.poses["tibia"].shape
    (3, 4, 4)
    >>> result.table["bone"][:3].tolist()
    ['femur', 'tibia', 'patella']
    >>> result.export("for-autoscoper", "tra").files
    ['femur.tra', 'patella.tra', 'tibia.tra']
    """

    trial: Trial = field(repr=False)
    fits: Sequence[Fit] = field(repr=False)
    title: str
    record: Record[Decisions] | None = None
    smooth: bool = True  # Whether the joints' curves come from the smoothed poses.
    source: str = "raw"  # What kinematics.csv calls these poses.
    notes: Sequence[str] = ()
    # Anatomical axes that are already known, by bone. They replace the trial's own.
    axes: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    # The result that this one was smoothed from.
    unsmoothed: "TrackingResult | None" = field(default=None, repr=False)
    own_axes: Sequence[str] = ()  # The bones whose `axes` the user gave, in the panel.
    trial_file: Path | None = field(default=None, repr=False)
    opened: str = field(default="", repr=False)  # The checksum of the table that it was read from.
    cutoff_hz: float | None = None  # Of a low-pass filter, in place of the automatic smoothing.
    marked_events: Events = field(default_factory=dict, repr=False)

    @cached_property
    def poses(self) -> dict[str, Floats]:
        poses = {name: np.full((self.trial.frame_count, 4, 4), np.nan) for name in self._names}
        for fit in self.fits:
            if fit.pose is not None:
                poses[fit.bone][fit.frame] = fit.pose
        return poses

    @cached_property
    def status(self) -> dict[str, Array]:
        known = {(fit.bone, fit.frame): fit.status for fit in self.fits}
        frames = range(self.trial.frame_count)
        return {
            name: np.array([str(known.get((name, frame), Status.LOST)) for frame in frames])
            for name in self._names
        }

    @cached_property
    def table(self) -> dict[str, Array]:
        columns = zip(*pose_rows(self.fits, self.trial.bones), strict=True)
        return {str(name): np.array(cells) for name, *cells in columns}

    @cached_property
    def tracked_trial(self) -> Trial:
        """The trial with the run's decisions, and with fitted shapes in place of shape models."""
        trial = self.record.decisions.apply(self.trial) if self.record else self.trial
        fitted = {fit.bone: fit.surface for fit in self.fits if fit.surface}
        bones = [
            replace(bone, mesh=fitted[bone.name], modes=None) if bone.name in fitted else bone
            for bone in trial.bones
        ]
        bones = [replace(bone, axes=self.axes.get(bone.name, bone.axes)) for bone in bones]
        return replace(trial, bones=bones)

    @guards_inputs
    def reviewed(self, bone: str, frames: Iterable[int], decision: str | None) -> "TrackingResult":
        """A copy with a bone's poses "accepted", "rejected" or, for None, neither."""
        raw, review, chosen = self.unsmoothed or self, as_decision(decision), set[int]()
        if bone not in self._names:
            raise InputError(f"there is no bone named {bone!r}, only {', '.join(self._names)}")
        own = {fit.frame: fit.unreviewed for fit in raw.fits if fit.bone == bone}
        for frame in frames:
            if frame not in own:
                raise InputError(f"{bone!r} was not tracked in frame {frame}")
            chosen.add(frame)
        if all(own[frame].pose is None for frame in chosen):
            raise InputError(f"{bone!r} has no pose to decide on in these frames")
        fits = [f.reviewed(review) if f.bone == bone and f.frame in chosen else f for f in raw.fits]
        return replace(raw, fits=fits)

    @property
    def events(self) -> Events:
        return with_marks(self.trial.events, self.marked_events)

    @guards_inputs
    def marked(self, event: str, frames: Iterable[int]) -> "TrackingResult":
        """A copy with an event, such as "heel_strike", in these frames and no others."""
        raw, name = self.unsmoothed or self, event_name(event)
        marks = {name: event_frames(name, frames, self.trial.frame_count)}
        return replace(raw, marked_events={**raw.marked_events, **marks})

    @guards_inputs
    def smoothed(self, cutoff_hz: float | None = None) -> "TrackingResult":
        """The poses of `smoothed.csv`: smoothed over time, with their short gaps filled.

        With `cutoff_hz`, a low-pass filter takes the place of the automatic smoothing.
        """
        if cutoff_hz is not None:
            return replace(self.unsmoothed or self, smooth=True, cutoff_hz=cutoff_hz)._smoothed
        return self if self.unsmoothed else self._smoothed

    @guards_inputs
    def with_joints(self, **keys: Any) -> "TrackingResult":
        """A copy with these keys of a trial file in place of the trial's own.

        The keys are `joint` and `length`, as lists of dicts, and `zero`, `mechanical_axes`,
        `contact` and `helical_axes`.
        """
        if self.unsmoothed:
            return self.unsmoothed.with_joints(**keys).smoothed()
        return replace(self, trial=with_joint_keys(self.trial, keys))

    @guards_inputs
    def kinematics(
        self, reference: str | None = None, moving: str | Sequence[str] | None = None
    ) -> KinematicsResult:
        """Measure the `moving` bones against the `reference`, or else the trial's joints.

        Tracked poses are smoothed first, unless `track` was given `smooth=False`. Poses that were
        read from a file are taken as they are.
        """
        if not reference and not moving:
            return self._default_kinematics
        moving = [moving] if isinstance(moving, str) else moving or []
        others = [name for name in self._names if name not in moving]
        still = reference or default_reference(others or self._names)
        return self._measure(
            [(still, name) for name in moving or others if moving or name != still]
        )

    def summary(self) -> list[str]:
        """Lines that count each bone's statuses, and give its commonest trouble."""
        return summary_of(self)

    def corrections(self) -> list[str]:
        """Sentences about the delays and the errors of calibration that tracking allowed for."""
        return self.record.decisions.rig_sentences() if self.record else []

    @guards_inputs
    def save(self, folder: str | Path, truth: Truth | None = None) -> None:
        """Write what `osteoshape track` writes.

        `truth` holds known poses by (frame, bone name), and adds the errors to the report.
        """
        from threadpoolctl import threadpool_limits

        raw, folder = self.unsmoothed or self, Path(folder)
        with threadpool_limits(1), atomic_folder(folder, "track", "kinematics") as staging:
            raw.write_files(staging, folder, truth)

    def write_files(self, staging: Path, folder: Path, truth: Truth | None = None) -> None:
        """Write the files of `save` into `staging`, from where they will move to `folder`."""
        write_results(self, staging, folder, truth)

    @guards_inputs
    def save_poses(self, path: str | Path) -> Path:
        """Write `table` alone."""
        write_poses(Path(path), self.fits, self.trial.bones)
        return Path(path)

    @guards_inputs
    def save_report(
        self,
        path: str | Path,
        reference: str | None = None,
        moving: str | Sequence[str] | None = None,
        truth: Truth | None = None,
    ) -> Path:
        """Write the report alone. The arguments are those of `kinematics` and `save`."""
        write_report(self, Path(path), reference, moving, truth)
        return Path(path)

    @guards_inputs
    def save_video(
        self,
        path: str | Path,
        curve: str | None = None,
        fps: float | None = None,
        *,
        reference: str | None = None,
        moving: str | Sequence[str] | None = None,
        progress: Callable[..., Iterable[Any]] | None = None,
    ) -> Path:
        """Write what `osteoshape video` writes, of the poses that the curves come from.

        `curve` is "CURVE" or "JOINT:CURVE". `reference` and `moving` are as for `kinematics`, and
        `progress` as for `track`.
        """
        from osteoshape.report.video import playing_rate, write_video

        if Path(path).suffix.lower() != ".mp4":
            raise InputError(f"{path}: the video is an MP4, so end its name in .mp4")
        if fps is not None and not 0.1 <= fps <= 240:
            raise InputError(f"a video plays at 0.1 to 240 frames a second, not {fps:g}")
        shown, fps = self.smoothed() if self.smooth else self, fps or playing_rate(self.trial)
        plotted = chosen_curve(self.kinematics(reference, moving), curve)
        with atomic_file(Path(path)) as staged:
            write_video(
                staged, contour_drawer(self), shown.fits, plotted, self.events, fps, progress
            )
        return Path(path)

    @guards_inputs
    def methods(self) -> str:
        """The report's paragraph for a paper, followed by a line for each of its references."""
        raw = self.unsmoothed or self
        paragraph = methods_of(raw, raw.kinematics())
        return "\n".join([paragraph.text, *paragraph.references])

    @guards_inputs
    def export(self, folder: str | Path, format: str, **options: Any) -> Exported:
        """Write the ok poses for another program, as `osteoshape export` does.

        `format` is "tra", "jts", "jtak", "slicer" or "mot". The options are `rate`, in frames a
        second, for "mot"; `doubtful`, to write doubtful poses too; and `unit_mm`, for "tra".
        """
        return export_poses(Path(folder), self.tracked_trial, self.fits, format, **options)

    @property
    def _names(self) -> list[str]:
        return [bone.name for bone in self.trial.bones]

    @cached_property
    def _smoothed(self) -> "TrackingResult":
        fits = smooth_fits(
            self.tracked_trial, self.fits, SmoothingOptions(cutoff_hz=self.cutoff_hz)
        )
        source = "smoothed"
        if self.cutoff_hz:
            source = f"{self.source}, low-pass at {self.cutoff_hz:g} Hz".removeprefix("raw, ")
        return replace(self, fits=fits, smooth=False, source=source, unsmoothed=self)

    @cached_property
    def _default_kinematics(self) -> KinematicsResult:
        return self._measure([])

    def _measure(self, pairs: Sequence[Pair]) -> KinematicsResult:
        poses = self.smoothed() if self.smooth else self
        motion = analyse_motion(self.tracked_trial, poses.fits, pairs=pairs, source=poses.source)
        return KinematicsResult(**vars(motion), title=self.title)
