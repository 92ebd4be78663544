"""Keeping the frames that a run has tracked, so that it can go on if it is stopped."""

import logging
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from osteoshape import __version__
from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import atomic_folder, remove_result, write_text
from osteoshape.io.poses import read_poses
from osteoshape.io.trials.fingerprint import HashedFrames, fingerprint, with_hashed_frames
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.fit import Fit, Status, TrackedFrame
from osteoshape.registration.trial import Trial
from osteoshape.workflows.record import Record
from osteoshape.workflows.tracking.names import POSES
from osteoshape.workflows.tracking.saved import (
    as_fitted,
    read_record,
    with_fitted_shapes,
    write_fits,
    write_record,
)

_FOLDER = "unfinished"
_INPUTS = "inputs.txt"  # A hash of all but the frames, then a line for each frame that was read.
_SECONDS_BETWEEN_SAVES = 30
_RECENT_FRAMES = 3  # An older pose is no better a start than a search.

_log = logging.getLogger(__name__)


class Unfinished:
    """A run's fits and its record so far. Without a folder, nothing is saved."""

    def __init__(self, trial: Trial, record: Record[Decisions], folder: Path | None) -> None:
        self.fits: list[Fit] = []
        self.record = record
        self._trial = with_hashed_frames(trial) if folder else trial
        self._frames = [HashedFrames.of(view.frames) for view in self._trial.views]
        self._options, self._folder = record.options, folder

    @property
    def frames_left(self) -> range:
        frames = self._trial.tracked_frames
        return range(self.fits[-1].frame + 1, frames.stop) if self.fits else frames

    def trial_left(self) -> Trial:
        """The trial of the frames that are left, with what is known by now."""
        if not self.fits:
            return self._trial
        trial = self.record.decisions.apply(self._trial)
        trial = trial.limited_to([self.frames_left[0], self.frames_left[-1]])
        return replace(trial, bones=[as_fitted(bone, self.fits) for bone in trial.bones])

    def starts(self) -> dict[str, Floats]:
        """Each bone's last ok pose, or else its last, if that is recent."""
        recent = self.fits[-_RECENT_FRAMES * len(self._trial.bones) :]
        recent.sort(key=lambda fit: fit.status is Status.OK)
        return {fit.bone: fit.pose for fit in recent if fit.pose is not None}

    def take(self, frames: Iterable[TrackedFrame]) -> None:
        """Keep the frames, and save them now and then, since a kill gives no warning."""
        saved, earlier = time.monotonic(), self.record.decisions
        for frame in frames:
            self.record.decisions = earlier.updated(frame.decisions)
            self.fits += frame
            if self._folder and time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                self.save(self._folder)
                saved = time.monotonic()

    def save(self, folder: Path) -> bool:
        """Return whether it was saved. A disk that is full now may have room when the run ends."""
        lines = [
            f"{view} {frame} {value}"
            for view, frames in enumerate(self._frames)
            for frame, value in sorted(frames.hashes.copy().items())
        ]
        try:
            with atomic_folder(folder, _FOLDER) as staging:
                write_fits(staging, self.fits, self._trial.bones)
                write_record(staging, self.record, [POSES])
                write_text(staging / _INPUTS, "\n".join([self._setup_hash, *lines, ""]))
        except InputError:
            return False
        return True

    def load(self, folder: Path) -> bool:
        """Take over what was saved, if it is whole and of the same inputs. Return whether so."""
        # A file that has been read counts as an input and is never replaced, so a copy is read.
        with suppress(InputError, OSError, ValueError, IndexError), TemporaryDirectory() as scratch:
            copy = shutil.copytree(folder, Path(scratch, _FOLDER))
            if (record := read_record(copy / POSES)) and self._has_inputs(copy / _INPUTS):
                self.fits = with_fitted_shapes(self._trial, read_poses(copy / POSES), copy)
                options = {**self._options, "resumed_after": self.fits[-1].frame}
                self.record = Record(options, record.decisions)
        return bool(self.fits)

    def _has_inputs(self, path: Path) -> bool:
        """Only the frames that the saved run had read can have changed its poses."""
        setup, *lines = path.read_text(encoding="utf-8").splitlines()
        return setup == self._setup_hash and all(
            self._frames[int(view)].hash(int(frame)) == value
            for view, frame, value in map(str.split, lines)
        )

    @cached_property
    def _setup_hash(self) -> str:
        trial = self._trial
        views = [replace(view, frames=[]) for view in trial.views]
        rest: dict[str, object] = {**vars(trial), "views": views, "events": {}, "joint_setup": None}
        return fingerprint(__version__, rest, trial.frame_count, self._options)


@contextmanager
def keeping_unfinished(
    trial: Trial, record: Record[Decisions], output: Path | None
) -> Iterator[Unfinished]:
    """Unless the block ends well, the frames so far stay in a folder inside `output`.

    A later run of the same inputs starts with them.
    """
    if output is None:
        yield Unfinished(trial, record, None)
        return
    folder = output / _FOLDER
    run = Unfinished(trial, record, folder)
    if (folder / POSES).is_file():
        if run.load(folder):
            _log.warning("Resuming after frame %d, where a run was stopped.", run.fits[-1].frame)
        else:
            _log.warning("Starting afresh: the stopped run had other inputs, or its files changed.")
    try:
        yield run
    except BaseException:
        if run.fits and run.save(folder):
            _log.warning(
                "The poses up to frame %d are in %s. Run it again to go on from there.",
                run.fits[-1].frame,
                folder / POSES,
            )
        raise
    remove_result(folder, _FOLDER)
