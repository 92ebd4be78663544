"""One way in which a bone may lie in one frame, and the evidence for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from osteoshape.arrays import Bools, Floats
from osteoshape.compiled import brief_kernel

# The stiffness that ties the views' poses together, as a share of what a view knows of a position
# across its beam. What a view sees well is left to it, and what it cannot see comes from the rest.
_TIE = (0.01, 0.03)  # For translation and for rotation.
_SLIVER = 0.15
_RIGID = 1e4
# Views that are further apart than this are not at one instant, and are tied more loosely.
_SLACK_MM = 3.0
_MOST_SLACKENING = 4.0


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """Each view has a pose of its own, so that a late or miscalibrated view is fitted too.

    Attributes:
        poses: (views, 4, 4). They become one pose once the rig is known.
        pivot: The middle of the part of the bone that is in view, in the model's coordinates.
        radius: The RMS radius of that part.
        blocks: For each view, [JᵀWJ | JᵀWr] (n, 6, 7) from each block of the bone's shadow, of a
            translation in mm and a rotation in radians about the pivot, along the world's axes.
        score: The evidence, to compare with that of the bone's other poses in the same frame.
        match: For each view, from 0 to 1, how well the pose matches the frame against the best
            that each part of the bone could do nearby. It is NaN where the bone is out of view.
        on_intensity: Whether it was fitted to the grey values of a CT, and not to contours.
        margin_mm: How far outside the model's contours the edges lie.
        contrast: Its score over that of the best other optimum, where it was searched for.
    """

    poses: Floats
    pivot: Floats
    radius: float
    blocks: Sequence[Floats]
    score: float
    match: Floats
    on_intensity: bool
    support: float = math.nan
    residual_mm: float = math.nan
    margin_mm: float = 0.0
    contrast: float = math.nan

    @property
    def pose(self) -> Floats:
        pose: Floats = self.poses[0]
        return pose

    @property
    def mean_match(self) -> float:
        seen = self.match[np.isfinite(self.match)]
        return float(seen.mean()) if len(seen) else 0.0

    @property
    def least_match(self) -> float:
        return float(min(self.match[np.isfinite(self.match)], default=0.0))


def shown_in(counts: ArrayLike) -> Bools:
    """Which views count, given how much of a bone each holds. A sliver can match anything."""
    shown: Bools = np.greater(counts, _SLIVER * np.max(counts))
    return shown


def in_each_view(poses: Floats, views: int) -> Floats:
    """(views, 4, 4), from one pose or from one for each view."""
    return np.array(np.broadcast_to(poses, (views, 4, 4)))


@brief_kernel
def offsets_of(poses: Floats, pivot: Floats) -> Floats:
    """(views, 6): the translation and the rotation in radians from the first pose to each.

    It undoes `moved`, and is for rotations that are not within a hair of half a turn.
    """
    offsets, turn = np.zeros((len(poses), 6)), np.empty((3, 3))
    for n in range(1, len(poses)):
        for i in range(3):
            offsets[n, i] = poses[n, i, 3] - poses[0, i, 3]
            for j in range(3):
                offsets[n, i] += (poses[n, i, j] - poses[0, i, j]) * pivot[j]
                turn[i, j] = 0.0
                for k in range(3):
                    turn[i, j] += poses[n, i, k] * poses[0, j, k]
        axis = turn[2, 1] - turn[1, 2], turn[0, 2] - turn[2, 0], turn[1, 0] - turn[0, 1]
        sine = math.sqrt(axis[0] ** 2 + axis[1] ** 2 + axis[2] ** 2)
        angle = math.atan2(sine, turn[0, 0] + turn[1, 1] + turn[2, 2] - 1)
        for i in range(3):
            offsets[n, 3 + i] = axis[i] * angle / (sine + 1e-300)
    return offsets


@brief_kernel
def moved(poses: Floats, pivot: Floats, steps: Floats) -> Floats:
    """Each pose after its step (6,), which rotates the model about its own `pivot`.

    By Rodrigues' formula, since SciPy's rotations would take a third of a contour fit's time.
    """
    result = poses.copy()
    for n in range(len(poses)):
        x, y, z = steps[n, 3], steps[n, 4], steps[n, 5]
        angle = math.sqrt(x * x + y * y + z * z) + 1e-12
        sine, versine = math.sin(angle) / angle, (1 - math.cos(angle)) / angle**2
        for column in range(3):
            a, b, c = poses[n, 0, column], poses[n, 1, column], poses[n, 2, column]
            cross, along = (y * c - z * b, z * a - x * c, x * b - y * a), x * a + y * b + z * c
            for row in range(3):
                old = poses[n, row, column]
                new = (
                    math.cos(angle) * old + sine * cross[row] + versine * along * steps[n, 3 + row]
                )
                result[n, row, column] = new
                result[n, row, 3] += (old - new) * pivot[column] + steps[n, row] * (row == column)
    return result


@brief_kernel
def tied_system(
    systems: Floats, offsets: Floats, lever: Floats, damping: float, rigid: bool
) -> Floats:
    """The system (6v, 6v + 1) for a step of each view's pose, from their own systems (v, 6, 7).

    `lever` (6,) says how far each part of a step moves the bone's surface, in the unit in which
    `damping` is a precision. The views' `offsets` are drawn towards one another, unless they are
    `rigid`, in which case all views take the same step.
    """
    count = len(systems)
    across = slack = 0.0
    for view in range(count):
        for i in range(3):
            across += systems[view, i, i] / (2 * count * lever[0] ** 2)
            slack += ((offsets[view, i] - offsets[0, i]) / _SLACK_MM) ** 2
    whole = np.zeros((6 * count, 6 * count + 1))
    for view in range(count):
        for i in range(6):
            share = _TIE[1] if i > 2 else _TIE[0] / min(1 + slack, _MOST_SLACKENING)
            stiffness, row = (_RIGID if rigid else share) * across * lever[i] ** 2, 6 * view + i
            for j in range(6):
                whole[row, 6 * view + j] = systems[view, i, j]
            whole[row, row] += damping / count * lever[i] ** 2
            whole[row, -1] = systems[view, i, 6]
            for other in range(count):
                tie = stiffness * ((other == view) - 1 / count)
                whole[row, 6 * other + i] += tie
                whole[row, -1] -= 0.0 if rigid else tie * offsets[other, i]
    return whole
