"""Following every bone of a trial through its frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import as_pose
from osteoshape.registration.fit import TrackedFrame
from osteoshape.registration.model.prepared import check_size
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.sequence.run import Placed, TrackingRun
from osteoshape.registration.sequence.setup import Setup, scaled_pose, scaled_trial
from osteoshape.registration.sequence.stage import Stage
from osteoshape.registration.trial import Trial
from osteoshape.tasks import Workers


class Tracker:
    """Prepares a trial's models and fields once, then tracks any of its frames.

    Tracking changes neither the tracker nor its trial. What a run decides comes with its frames.
    """

    def __init__(self, trial: Trial, options: TrackingOptions | None = None) -> None:
        self.trial = trial
        self.options = options or TrackingOptions()
        for bone in trial.bones:
            check_size(bone)
        with Workers(self.options.threads) as workers:
            self._setup = Setup.of(trial, workers)

    @property
    def scale(self) -> float:
        """How many times a rig for small bones is enlarged, for the method's lengths to suit it."""
        return self._setup.scale

    def track(
        self,
        frames: Sequence[int] | None = None,
        starts: Mapping[str, Floats] | None = None,
        pinned: Placed | None = None,
        bones: Sequence[str] | None = None,
    ) -> Iterator[TrackedFrame]:
        """Yield the fits of each frame in turn, one for each bone.

        Args:
            frames: The frames to track, in order, forwards or backwards. By default the trial's.
            starts: Rough poses in the first of those frames, in place of the bones' own. A bone
                with neither is searched for.
            pinned: Poses by frame and bone that are judged but not moved. Tracking goes on
                from them.
            bones: The names of the bones to track. All by default.
        """
        trial, scale = self.trial, self._setup.scale
        frames = trial.tracked_frames if frames is None else frames
        if not all(0 <= frame < trial.frame_count for frame in frames):
            raise InputError(f"the trial's frames run from 0 to {trial.frame_count - 1}")
        for name in {*(starts or ()), *(bones or ())} - {bone.name for bone in trial.bones}:
            raise InputError(f"the trial has no bone named {name!r}")
        chosen = [bone for bone in trial.bones if bones is None or bone.name in bones]
        if not len(frames) or not chosen:
            return
        rough = {}
        for bone in chosen:
            if starts and bone.name in starts:
                rough[frames[0], bone.name] = as_pose(
                    starts[bone.name], f"the start of {bone.name!r}"
                )
            elif bone.start is not None and bone.start_frame in (None, *frames):
                frame = frames[0] if bone.start_frame is None else bone.start_frame
                rough[frame, bone.name] = bone.start
        fixed = {
            key: as_pose(pose, "a pinned pose")
            for key, pose in (pinned or {}).items()
            if key[0] in frames
        }
        rough, fixed = (
            {k: scaled_pose(v, scale) for k, v in own.items()} for own in (rough, fixed)
        )
        scaled = scaled_trial(replace(trial, bones=chosen), scale)
        with Workers(self.options.threads) as workers:
            stage = Stage(scaled, self._setup, self.options, workers)
            yield from TrackingRun(stage, rough, fixed).track(frames)
