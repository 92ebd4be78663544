"""Where a bone is expected next, from how it has been moving."""

from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.registration.hypothesis import moved, offsets_of

_LONGEST_PREDICTION = 3
_STEADY_MM = 1.0


@dataclass(frozen=True, eq=False)
class Motion:
    """
    Attributes:
        poses: (views, 4, 4), in `frame`.
        velocity: (6,), in mm and radians a frame, about the model's point `pivot`.
        steady: Whether the bone was found where it was expected.
    """

    frame: int
    poses: Floats
    pivot: Floats
    velocity: Floats | None = None
    steady: bool = False

    def expected(self, frame: int) -> Floats:
        if self.velocity is None:
            return self.poses
        steps = min(max(frame - self.frame, -_LONGEST_PREDICTION), _LONGEST_PREDICTION)
        return moved(self.poses, self.pivot, np.array([steps * self.velocity] * len(self.poses)))

    def next(
        self, frame: int, poses: Floats, pivot: Floats, radius: float, trusted: bool
    ) -> "Motion":
        """A velocity from a wrong pose would double its error, so it takes two `trusted` ones."""
        path = np.array([self.poses[0], poses[0], self.expected(frame)[0]])
        _, step, expected = offsets_of(path, pivot)
        surprise = np.linalg.norm((step - expected) * np.repeat([1, radius], 3))
        velocity = step / ((frame - self.frame) or 1) if trusted else self.velocity
        return Motion(frame, poses, pivot, velocity, bool(surprise < _STEADY_MM))
