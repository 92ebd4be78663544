"""Tracking a whole trial."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_folder
from osteoshape.io.files.reading import guards_inputs, naming
from osteoshape.kinematics.analysis import check_axes
from osteoshape.kinematics.axes import bone_kind
from osteoshape.kinematics.axes.finding import find_axes
from osteoshape.kinematics.smoothing.low_pass import cycles_per_frame
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.fit import Fit, TrackedFrame
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.trial import Trial, check_delay
from osteoshape.workflows.record import Record
from osteoshape.workflows.tracking.names import trial_title
from osteoshape.workflows.tracking.reading import opened_trial
from osteoshape.workflows.tracking.reopening import earlier_marks, earlier_review
from osteoshape.workflows.tracking.result import TrackingResult
from osteoshape.workflows.tracking.review import with_decisions_of
from osteoshape.workflows.tracking.saved import as_fitted, of_this_version
from osteoshape.workflows.tracking.unfinished import Unfinished, keeping_unfinished

Progress = Callable[..., Iterable[TrackedFrame]]


@guards_inputs
def track(
    trial: str | Path | Trial,
    output: str | Path | None = None,
    *,
    frames: Sequence[int] | None = None,
    smooth: bool = True,
    cutoff_hz: float | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> TrackingResult:
    """Find the pose of each bone in each frame of a trial.

    Parameters
    ----------
    trial : str, Path or Trial
        A trial file, in TOML or Autoscoper's `.cfg`, or what `read_trial` returns.
    output : str or Path, optional
        A folder to `save` the result in. It is checked before tracking starts, and a run that is
        stopped leaves its poses in `output/unfinished`. A run of the same inputs and options goes
        on from there. Poses that were reviewed there are kept.
    frames : (first, last), optional
        The frames to track, both included, in place of the trial's own range. They count from 0.
    smooth : bool
        Whether the joints' curves come from the smoothed poses.
    cutoff_hz : float, optional
        Smooth with a low-pass filter of this cut-off, in place of the automatic smoothing.
    progress : callable, optional
        Is called as `progress(frames, total=count)`, and passes the frames on. `tqdm.tqdm` and
        `rich.progress.track` both do so.
    **options
        `search_mm` and `search_degrees` say how far from its expected pose a bone is looked for,
        `grey_values` whether a bone's CT is used, and `threads` how many cores to use.

    Returns
    -------
    TrackingResult
        Its `poses` are (frames, 4, 4) arrays by bone, in millimetres.

    Examples
    --------
    >>> result = osteoshape.track("knee/trial.toml", search_mm=20)
    >>> result.poses["femur"].shape
    (3, 4, 4)
    >>> result.record.decisions.ct_used["femur"]
    True
    >>> result.save("results")
    """
    settings = TrackingOptions(**options)
    folder = Path(output) if output else None
    trial, path = opened_trial(trial, results=of_this_version(folder))
    trial = trial if frames is None else trial.limited_to(frames)
    return track_trial(trial, path, settings, smooth, folder, progress, cutoff_hz)


def track_trial(
    trial: Trial,
    path: Path | None,
    options: TrackingOptions,
    smooth: bool,
    output: Path | None,
    progress: Progress | None = None,
    cutoff_hz: float | None = None,
) -> TrackingResult:
    """`track`, for a trial that has already been read from `path`."""
    _check(trial)
    if cutoff_hz is not None:
        if not smooth:
            raise InputError("a cut-off is a way of smoothing: leave out either it or --no-smooth")
        cycles_per_frame(cutoff_hz, trial.times)
    settings = asdict(options) | ({"frames": [*trial.frame_range]} if trial.frame_range else {})
    earlier = earlier_review(trial, output)
    kept, own_axes = (earlier.fits, earlier.axes) if earlier else ((), {})
    trial = earlier.trial if earlier else trial
    shaped = replace(trial, bones=[as_fitted(bone, kept) for bone in trial.bones])
    with ExitStack() as stack:
        # The idle threads of BLAS would spin on the cores that tracking needs.
        stack.enter_context(threadpool_limits(1))
        run = stack.enter_context(keeping_unfinished(shaped, Record(settings, Decisions()), output))
        if output:
            staging = stack.enter_context(atomic_folder(output, "track", "kinematics"))
        pool = ThreadPoolExecutor(1)
        stack.callback(pool.shutdown, cancel_futures=True)
        with naming(path) if path else nullcontext():
            frames, sought = _start(trial, run, options, pool, kept)
            run.take(progress(frames, total=len(run.frames_left)) if progress else frames)
        wait(sought)
        result = TrackingResult(
            trial,
            with_decisions_of(kept, run.fits),
            trial_title(trial, path),
            run.record,
            smooth,
            axes=own_axes,
            own_axes=list(own_axes),
            trial_file=path,
            cutoff_hz=cutoff_hz,
            marked_events=earlier_marks(trial, output),
        )
        if output:
            result.write_files(staging, output)
    return result


def _check(trial: Trial) -> None:
    check_axes(trial)
    for index, view in enumerate(trial.views):
        check_delay(view.delay, view.name, index == 0)
    for bone in trial.bones:
        if bone.start is not None and bone.start_frame not in (None, *trial.tracked_frames):
            logging.getLogger(__name__).warning(
                "The start of %s is in frame %d, which is not tracked, so it is not used.",
                bone.name,
                bone.start_frame,
            )


def _start(
    trial: Trial, run: Unfinished, options: TrackingOptions, pool: Executor, kept: Sequence[Fit]
) -> tuple[Iterator[TrackedFrame], list[Future[object]]]:
    """The frames to come, and the searches for the knee's axes, which remember what they find.

    The pool uses the core that would be idle while the bones are prepared and found.
    """
    from osteoshape.registration.tracker import Tracker

    if not run.frames_left:
        return iter(()), []
    kinds = [bone_kind(bone.name) for bone in trial.bones]
    axes: list[Future[object]] = [
        pool.submit(find_axes, bone.mesh, kind, trial.side)
        for bone, kind in zip(trial.bones, kinds, strict=True)
        if trial.side and kind and len(kinds) > kinds.count(kind) == 1
        if bone.axes is None and bone.modes is None
    ]
    pinned = {(f.frame, f.bone): f.pose for f in kept if f.review and f.pose is not None}
    return Tracker(run.trial_left(), options).track(starts=run.starts(), pinned=pinned), axes
