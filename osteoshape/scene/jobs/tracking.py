"""The parts of tracking that need no scene, so that another process can run them.

Each imports, only when it runs, whatever needs a library that Slicer lacks.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.lazy import LazyMapping
from osteoshape.registration.fit import TrackedFrame
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.trial import Trial, View
from osteoshape.scene.storage.outline_text import decode_outline, encode_outline
from osteoshape.workflows.study.job import TrialOutcome
from osteoshape.workflows.study.options import SummaryOptions

MAX_VIEW_GB = 8


@dataclass(frozen=True, eq=False)
class TrackingJob:
    """Plain data, which can be pickled and read back without Slicer.

    Attributes:
        starts: Poses in the first of `frames`, by bone name.
        pinned: Poses to keep, by frame and bone name.
        revision: Names the views and bones that the job was made from.
        bones: The names of the bones to track. All by default.
        is_correction: Whether its fits replace even reviewed ones, except those in `pinned`.
    """

    trial: Trial
    options: TrackingOptions
    frames: Sequence[int]
    starts: Mapping[str, Floats]
    pinned: Mapping[tuple[int, str], Floats]
    revision: str
    bones: Sequence[str] | None = None
    is_correction: bool = False

    def run(self) -> Iterator[TrackedFrame]:
        """Yield the fits of each frame in turn."""
        from osteoshape.scene.jobs.trackers import kept_tracker

        tracker = kept_tracker(self.trial, self.options, self.revision)
        yield from tracker.track(self.frames, self.starts, self.pinned, bones=self.bones)


@dataclass(frozen=True)
class WarmUpJob:
    """Prepares the bones of `job` and loads its kernels, so that a first Snap is quick."""

    job: TrackingJob

    def run(self) -> Iterator[None]:
        from osteoshape.scene.jobs.trackers import kept_tracker

        job = self.job
        tracker = kept_tracker(job.trial, job.options, job.revision)
        # A search or a shape's fit would keep the user's next job waiting for seconds.
        placed = [b for b in job.trial.bones if b.name in job.starts and b.modes is None]
        if bone := max(placed, key=lambda bone: bone.ct is not None, default=None):
            list(tracker.track(job.frames, job.starts, bones=[bone.name]))
        yield from ()


def load_trial(path: Path) -> Trial:
    """From the worker, the trial's frames arrive decoded."""
    from osteoshape.io.trial_file import read_trial

    return for_the_scene(read_trial(path))


def for_the_scene(trial: Trial) -> Trial:
    for view in trial.views:
        check_size(view.frames, view.name)
    return replace(trial, views=[_with_encoded_outlines(view) for view in trial.views])


def load_plain_view(path: Path, camera: Camera) -> View:
    """The frames of a folder or a file, as stored. From the worker, they arrive as a list."""
    from osteoshape.io.images.frames import open_frames
    from osteoshape.io.trials.views import stored_view

    view = stored_view(path, open_frames(path), camera)
    check_size(view.frames, "the view")
    return view


def load_view(
    calibration: Path, frames: Path | Sequence[Array], name: str, **settings: Any
) -> View:
    """`settings` are those of `ViewSettings`. `name` is for frames that are arrays."""
    from osteoshape.io.trials.views import calibrated_view, read_view

    if not isinstance(frames, Path):
        return calibrated_view(calibration, frames, name, **settings)
    view = read_view(calibration, frames, **settings)
    view = view if view.clinical else replace(view, name=frames.stem)
    check_size(view.frames, view.name)
    return view


def check_size(frames: Sequence[Array], name: str) -> None:
    """Refuse frames that a scene cannot hold, having decoded only the first."""
    if len(frames) and (size := len(frames) * frames[0].nbytes / 2**30) > MAX_VIEW_GB:
        raise InputError(
            f"the frames of {name!r} take {size:.1f} GB, and a scene holds at most "
            f"{MAX_VIEW_GB} GB a view; the command line has no such limit"
        )


def _with_encoded_outlines(view: View) -> View:
    """Read the outlines now, since Slicer's own Python lacks their files' readers."""
    texts = {
        bone: {frame: encode_outline(outline) for frame, outline in outlines.items()}
        for bone, outlines in view.outlines.items()
    }
    lazy = {bone: LazyMapping(decode_outline, each) for bone, each in texts.items()}
    return replace(view, outlines=lazy)


@dataclass(frozen=True)
class StudyJob:
    """`groups` is a table of the trials' names and groups."""

    trials: Sequence[Path]
    folder: Path
    options: TrackingOptions
    smooth: bool
    groups: Path | None
    summary: SummaryOptions
    cutoff_hz: float | None

    def run(self) -> Iterator[TrialOutcome]:
        """Yield each trial's outcome as it comes, then write the cohort's table and report."""
        from osteoshape.workflows.study.batch import StudyRun

        inputs = self.trials, self.folder, self.options, self.smooth, self.groups
        yield from StudyRun(*inputs, summary=self.summary, cutoff_hz=self.cutoff_hz).run()
