"""A results folder, opened again: to be reviewed, or by a run that must keep its review."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from osteoshape.errors import InputError
from osteoshape.io.files.ledger import checksum
from osteoshape.io.files.reading import guards_inputs, not_as_inputs
from osteoshape.io.poses import read_poses
from osteoshape.kinematics.study.events import Events
from osteoshape.registration.trial import Trial
from osteoshape.workflows.tracking.names import POSES, trial_title
from osteoshape.workflows.tracking.reading import opened_trial, read_tracking
from osteoshape.workflows.tracking.result import TrackingResult
from osteoshape.workflows.tracking.review import has_views
from osteoshape.workflows.tracking.saved import recorded_trial_file, standing_marks, stored_record


@guards_inputs
def read_results(folder: str | Path, trial: str | Path | Trial | None = None) -> TrackingResult:
    """Open the results of `track`, or of one trial of a study, to review them and save them back.

    Parameters
    ----------
    folder : str or Path
        It holds `poses.csv`.
    trial : str, Path or Trial, optional
        The trial that was tracked, if the folder does not lead to it. Another one is refused.

    Returns
    -------
    TrackingResult

    Examples
    --------
    >>> known = osteoshape.read_tracking("knee/trial.toml", "knee/reference.csv")
    >>> table = known.save_poses("tracked/poses.csv")
    >>> result = osteoshape.read_results("tracked", "knee/trial.toml")
    >>> result.reviewed("tibia", [1], "rejected").status["tibia"].tolist()
    ['ok', 'lost', 'ok']
    """
    folder = Path(folder)
    if not (folder / POSES).is_file():
        raise InputError(f"{folder} has no {POSES}: choose a folder that tracking has written")
    if not (given := trial or recorded_trial_file(folder)):
        raise InputError(f"{folder} does not lead to its trial file, so give that too")
    stored, (trial, path) = stored_record(folder), opened_trial(given, results=folder)
    described = stored.get("trial", {})
    if "views" in described and not has_views(trial, described["views"]):
        raise InputError(
            f"the poses in {folder} were found in other frames, or with other calibrations, than "
            "the trial has now. Give the trial that was tracked, or track again"
        )
    trial = replace(trial, side=trial.side or described.get("side"))
    with not_as_inputs():
        result = read_tracking(trial, folder / POSES)
    axes = {name: np.array(pose) for name, pose in stored.get("own_axes", {}).items()}
    return replace(
        result,
        title=trial_title(trial, path),
        smooth=bool(stored.get("options", {}).get("smooth", True)),
        cutoff_hz=stored.get("options", {}).get("cutoff_hz"),
        marked_events=standing_marks(trial, folder),
        source="raw",
        axes=axes,
        own_axes=list(axes),
        trial_file=path,
        opened=checksum(folder / POSES),
    )


def earlier_marks(trial: Trial, folder: Path | None) -> Events:
    """The events that were marked in the folder's results, if those are of the same frames."""
    if folder is None or not (marks := standing_marks(trial, folder)):
        return {}
    if has_views(trial, stored_record(folder).get("trial", {}).get("views", "")):
        return marks
    logging.getLogger(__name__).warning(
        "The frames or calibrations have changed, so these marked events are not kept: %s.", marks
    )
    return {}


def earlier_review(trial: Trial, folder: Path | None) -> TrackingResult | None:
    """The folder's results, if they have been reviewed and are known to be of this trial.

    Of their fitted shapes, only those that a reviewed pose belongs to are kept.
    """
    stored = stored_record(folder) if folder else {}
    if folder is None or "views" not in stored.get("trial", {}):
        return None
    try:
        with not_as_inputs():
            if not (stored.get("own_axes") or any(f.review for f in read_poses(folder / POSES))):
                return None
            earlier = read_results(folder, trial)
    except InputError:
        return None  # `spare_decisions` keeps its table.
    reviewed = [fit for fit in earlier.fits if fit.review]
    count = sum(fit.frame in trial.tracked_frames for fit in reviewed)
    logging.getLogger(__name__).warning("Reviewed poses that are kept as they are: %d.", count)
    bones = {fit.bone for fit in reviewed}
    axes = {
        b.name: earlier.axes[b.name]
        for b in trial.bones
        if b.axes is None and b.name in earlier.axes
    }
    fits = [fit for fit in earlier.fits if fit.bone in bones]
    return replace(earlier, fits=fits, axes=axes)
