"""The part of tracking that needs no scene, so that another process can run it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from osteoshape.arrays import Floats
from osteoshape.registration.fit import Fit
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.trial import Trial


@dataclass(frozen=True, eq=False)
class TrackingJob:
    """Plain data, which can be pickled and read back without Slicer.

    Attributes:
        starts: Poses in the first of `frames`, by bone name.
        pinned: Poses to keep, by frame and bone name.
        revision: Names the views and bones that the job was made from.
    """

    trial: Trial
    options: TrackingOptions
    frames: Sequence[int]
    starts: Mapping[str, Floats]
    pinned: Mapping[tuple[int, str], Floats]
    revision: str

    def run(self) -> Iterator[list[Fit]]:
        """Yield the fits of each frame in turn."""
        from osteoshape.registration.tracker import Tracker  # Only this step needs Numba.

        yield from Tracker(self.trial, self.options).track(self.frames, self.starts, self.pinned)
