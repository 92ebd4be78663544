"""Poses that were tracked earlier, here or by another program, checked against their trial."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from osteoshape.errors import InputError
from osteoshape.io.exchange.autoscoper_poses import Angles
from osteoshape.io.exchange.confirming import Progress, confirm_poses
from osteoshape.io.exchange.importing import read_unchecked
from osteoshape.io.files.reading import guards_inputs, naming
from osteoshape.io.poses import read_fingerprints, read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.io.trials.autoscoper import read_autoscoper_trial
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Trial
from osteoshape.workflows.tracking.models import require_models_of
from osteoshape.workflows.tracking.names import trial_title
from osteoshape.workflows.tracking.result import TrackingResult
from osteoshape.workflows.tracking.saved import read_record, with_fitted_shapes


@guards_inputs
def read_tracking(trial: str | Path | Trial, poses: str | Path) -> TrackingResult:
    """Read a table of poses, to measure joints or to export them without tracking again.

    Parameters
    ----------
    trial : str, Path or Trial
        The trial that was tracked. A table of other bones, frames or models is refused.
    poses : str or Path
        Its `poses.csv` or `smoothed.csv`. The poses are taken as they are. The `run.json` that was
        written with them gives the result its `record`.

    Returns
    -------
    TrackingResult

    Examples
    --------
    >>> result = osteoshape.read_tracking("knee/trial.toml", "knee/reference.csv")
    >>> [joint.name for joint in result.kinematics(moving="patella").joints]
    ['patellofemoral']
    """
    poses = Path(poses)
    fits, models = read_poses(poses), read_fingerprints(poses)
    trial, path = opened_trial(trial, starts=False, results=poses.parent)
    with naming(poses):
        fits = _of_trial(trial, fits)
    fits = with_fitted_shapes(trial, fits, poses.parent)
    source = f"as in {poses.name}"
    result = TrackingResult(
        trial, fits, trial_title(trial, path), read_record(poses), smooth=False, source=source
    )
    with naming(poses):
        require_models_of(result.tracked_trial, models)
    return replace(result, trial_file=path)


@guards_inputs
def import_tracking(
    trial: str | Path | Trial,
    files: str | Path | Sequence[str | Path],
    bones: Sequence[str] | None = None,
    *,
    unit_mm: float | None = None,
    angles: Angles | None = None,
    progress: Progress | None = None,
) -> TrackingResult:
    """Read the poses that Autoscoper, JointTrack or XMALab found, and check them.

    A pose is ok only where the frames confirm it, which takes about as long as tracking.

    Parameters
    ----------
    trial : str, Path or Trial
        The trial that was tracked.
    files : path or list of paths
        `.tra`, `.jts` or `.jtak` files, or XMALab's rigid-body transformations as `.csv`.
    bones : list of str, optional
        The bone of each file in turn. By default it is the one that the file's name ends in.
    unit_mm : float, optional
        The length of a `.tra` or `.csv` file's unit: 10 for centimetres. By default it is that of
        an Autoscoper trial, or else 1.
    angles : {"degrees", "radians"}, optional
        The unit of the angles in a `.tra` file of six numbers.
    progress : callable, optional
        As for `track`.

    Returns
    -------
    TrackingResult
        Its `notes` say which file each bone came from.

    Examples
    --------
    >>> ours = osteoshape.read_tracking("knee/trial.toml", "knee/reference.csv")
    >>> exported = ours.export("autoscoper", "tra")
    >>> theirs = osteoshape.import_tracking("knee/trial.toml", "autoscoper/femur.tra")
    >>> theirs.notes
    ['femur: 3 of 3 frames, from femur.tra']
    >>> table = theirs.save_poses("theirs.csv")
    """
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    if not paths:
        raise InputError("give at least one file of poses")
    if bones and len(bones) != len(paths):
        raise InputError("name one bone for each file (with --bone), or none at all")
    trial, trial_path = opened_trial(trial, starts=False)
    fits = []
    sources: dict[str, Path] = {}
    for path, bone in zip_longest(paths, bones or ()):
        found = read_unchecked(path, trial, bone, unit_mm, angles)
        for name in dict.fromkeys(fit.bone for fit in found):
            if name in sources:
                raise InputError(f"{sources[name]} and {path} both hold {name!r}; give only one")
            sources[name] = path
        fits += found
    fits = confirm_poses(trial, sorted(fits, key=lambda fit: fit.frame), sources, progress)
    notes = [_counted(trial, fits, name, path) for name, path in sources.items()]
    title = trial_title(trial, trial_path)
    return TrackingResult(trial, fits, title, smooth=False, source="imported", notes=notes)


def opened_trial(
    trial: str | Path | Trial, starts: bool = True, results: Path | None = None
) -> tuple[Trial, Path | None]:
    """The trial, and its file if it was given by one.

    Without `starts`, Autoscoper's saved poses are no inputs, so an export can replace them.
    """
    if isinstance(trial, Trial):
        return trial, None
    if not starts and Path(trial).suffix.lower() == ".cfg":
        return read_autoscoper_trial(Path(trial), starts=False), Path(trial)
    return read_trial(trial, results), Path(trial)


def _counted(trial: Trial, fits: Sequence[Fit], bone: str, path: Path) -> str:
    placed = [fit for fit in fits if fit.bone == bone and fit.pose is not None]
    line = f"{bone}: {len(placed)} of {trial.frame_count} frames, from {path.name}"
    doubts = sum(fit.status is not Status.OK for fit in placed)
    return f"{line}; {doubts} of them doubtful" if doubts else line


def _of_trial(trial: Trial, fits: list[Fit]) -> list[Fit]:
    """The fits of the trial's bones. Another trial's poses would give plausible curves."""
    names = [bone.name for bone in trial.bones]
    if not any(fit.bone in names for fit in fits):
        own = ", ".join(dict.fromkeys(fit.bone for fit in fits)) or "none"
        raise InputError(f"no row is of the trial's bones ({', '.join(names)}); it has {own}")
    if (last := max(fit.frame for fit in fits)) >= trial.frame_count:
        raise InputError(
            f"it has frame {last}, but the trial's frames run from 0 to {trial.frame_count - 1}. "
            "Give the trial that was tracked"
        )
    return [fit for fit in fits if fit.bone in names]
