"""Each view's delay and error of calibration, from how its poses differ from the first view's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.hypothesis import Hypothesis, moved, offsets_of
from osteoshape.registration.quality.uncertainty import with_scale_error
from osteoshape.registration.rig.fusion import covariance_of, scale_error

# The unknowns of a view are its delay in frames, and how it displaces the world: a translation in
# mm and a rotation in radians about the middle of the field. These are their prior deviations.
_PRIOR_SD = np.array([1.0, 1.0, 1.0, 1.0, *np.radians([0.1, 0.1, 0.1])])
_KNOWN = 1e-4
_CLEAR_SIGMAS = 4.0
_ODDS_OF_A_DELAY = 0.2
# The chances of a delay from which it widens the intervals, and from which it casts doubt.
_OUTSIDE_THE_BAND, _SUSPECT = 0.05, 0.2
_LEAST_DELAY = 0.03
_LEAST_PIXELS = 0.3
_LEAST_FRAMES = 3
_LEAST_NOISE = 0.2
_SHARED = 0.5  # The share of a fit's variance that stays the same from frame to frame.
_ONE_SIDED = 25.0
_PASSED_ON = 0.25  # The share of a pose's variance that a central difference has.


@dataclass(frozen=True, eq=False)
class ViewError:
    """
    Attributes:
        delay: In frames after the first view, with its standard deviation.
        displacement: (4, 4), from where the bones are to where this view's calibration puts them.
        offset_mm: How far apart the view and the first put the middle of the field, across their
            beams. The same error along the beams cannot be seen, so this is also its likely size.
        seems_late: Whether there is a sign of a delay, even one too faint to correct.
    """

    delay: float = 0.0
    delay_sd: float = 0.0
    displacement: Floats | None = None
    offset_mm: float = 0.0
    seems_late: bool = False


@dataclass(frozen=True, eq=False)
class _Terms:
    """One bone's differences between two views, in n frames.

    Attributes:
        rows: [J | r] (n, 6, 8), where r is the difference.
        covariances: (n, 6, 6), as each frame states them.
        bias: The covariance of the error that all these frames share.
    """

    rows: Floats
    covariances: Floats
    bias: Floats

    def system(self, noise: Floats) -> Floats:
        """[JᵀWJ | JᵀWr] with the bias left free, given a factor for each frame's covariance."""
        precisions = np.linalg.inv(self.covariances) / noise[:, None, None]
        coupling = (precisions @ self.rows).sum(axis=0)
        shared = precisions.sum(axis=0) + np.linalg.inv(self.bias)
        whole = (self.rows.transpose(0, 2, 1) @ precisions @ self.rows).sum(axis=0)
        system: Floats = (whole - coupling.T @ np.linalg.solve(shared, coupling))[:7]
        return system

    def noise(self, solution: Floats) -> Floats:
        """Those factors, from the scatter about a solution. A wrong pose gets a large one, and so
        do the frames on either side, whose velocities come from it."""
        residuals = self.rows @ np.append(-solution, 1)
        residuals -= np.median(residuals, axis=0) * (len(residuals) >= _LEAST_FRAMES)
        whitened = np.linalg.solve(self.covariances, residuals[..., None])[..., 0]
        squares = (residuals * whitened).sum(axis=1) / 6
        usual = max(2 * float(np.median(squares)), _LEAST_NOISE, 2 / len(squares))
        beside = _PASSED_ON * np.pad(squares, 1)
        factors: Floats = np.maximum.reduce([squares, beside[:-2], beside[2:]]).clip(usual)
        return factors


class RigEstimator:
    """Generalised least squares over all bones and frames, in sums that do not grow with them.

    `errors` has what the evidence so far shows clearly. The rest is taken as given.
    """

    def __init__(
        self, cameras: Sequence[Camera], delays: Sequence[float | None], middle: Floats, held: bool
    ) -> None:
        self._cameras, self._middle, self._held = cameras, middle, held
        self._delays = [delay or 0.0 if held else delay for delay in delays]
        self._systems = np.zeros((len(cameras), 7, 8))
        self._frames = np.zeros(len(cameras), int)
        self.errors = [ViewError(delay or 0.0) for delay in delays]

    def undo(self) -> None:
        """Forget the last `add`."""
        self._systems, self._frames, self.errors = self._before

    def add(self, tracks: Sequence[Mapping[int, Hypothesis]], frames: Sequence[int]) -> None:
        """Take in some frames of the bones' tracks, which are by frame and may go beyond them."""
        self._before = self._systems.copy(), self._frames.copy(), list(self.errors)
        for view in range(1, len(self._cameras)):
            terms = [each for track in tracks if (each := self._terms(track, frames, view))]
            self._frames[view] += max((len(each.rows) for each in terms), default=0)
            system = self._systems[view]
            noise: list[Floats] = [np.ones(len(each.rows)) for each in terms]
            for _ in range(3):
                system = self._systems[view] + sum(map(_Terms.system, terms, noise))
                noise = [each.noise(_solve(system, self._delays[view])[0]) for each in terms]
            self._systems[view] = system
            self.errors[view] = self._error(view)

    def _error(self, view: int) -> ViewError:
        stated, system = self._delays[view], self._systems[view]
        if self._frames[view] < _LEAST_FRAMES:
            return ViewError(stated or 0.0)
        first, own = (self._middle - self._cameras[n].source for n in (0, view))
        across = np.cross(first, own) / (np.linalg.norm(np.cross(first, own)) + 1e-12)

        def offset_in(solution: Floats, covariance: Floats) -> tuple[float, float]:
            variance = across @ covariance[1:4, 1:4] @ across
            return abs(float(across @ solution[1:4])), float(np.sqrt(variance))

        # A steady walk along the beams' plane shows a delay as a displacement, as an error of
        # calibration would. That error is taken to be as large in the plane as it is across it.
        size = float(np.hypot(*offset_in(*_solve(system, stated))))
        spread = np.eye(3) * min(size, 1.0) ** 2 + np.outer(across, across)
        solution, covariance = _solve(system, stated, spread)
        delay, delay_sd = float(solution[0]), float(np.sqrt(covariance[0, 0]))
        chance = _chance_of_a_delay(delay, delay_sd) if stated is None else 0.0
        seems_late = chance > _SUSPECT
        if stated is not None or abs(delay) < max(_CLEAR_SIGMAS * delay_sd, _LEAST_DELAY):
            # The RMS error of taking the views as synchronised.
            delay_sd = float(np.sqrt(chance) * np.hypot(delay, delay_sd))
            delay_sd *= chance > _OUTSIDE_THE_BAND
            delay = stated or 0.0
            solution, covariance = _solve(system, delay, spread)
        offset, sd = offset_in(solution, covariance)
        pixel_mm = np.linalg.norm(own) / self._cameras[view].K[0, 0]
        if self._held or offset < max(_CLEAR_SIGMAS * sd, _LEAST_PIXELS * pixel_mm):
            return ViewError(delay, delay_sd, None, offset, seems_late)
        displacement = moved(np.eye(4)[None], self._middle, solution[None, 1:])[0]
        return ViewError(delay, delay_sd, displacement, offset, seems_late)

    def _terms(
        self, track: Mapping[int, Hypothesis], frames: Sequence[int], view: int
    ) -> _Terms | None:
        rows, covariances, biases = [], [], []
        for frame in frames:
            own = track.get(frame)
            around = [each for each in (frame - 1, frame, frame + 1) if each in track]
            if own is None or len(around) < 2 or np.isnan(own.match[[0, view]]).any():
                continue
            ends = np.stack([track[each].poses[[0, view]] for each in (around[0], around[-1])], 1)
            # The mean of both views' velocities is that of the instant midway between them.
            velocity = np.mean([offsets_of(pair, own.pivot)[1] for pair in ends], axis=0)
            velocity /= around[-1] - around[0]
            jacobian = np.eye(6)
            arm = transform_points(own.pose, own.pivot) - self._middle
            jacobian[:3, 3:] = np.cross(np.eye(3), arm).T
            first, other = own.blocks[0], own.blocks[view]
            difference = offsets_of(own.poses, own.pivot)[view] + _step(other) - _step(first)
            rows.append(np.column_stack([velocity, jacobian, difference]))
            spread = covariance_of(own, first) + covariance_of(own, other)
            # A model of the wrong size looks nearer to both sources, and so displaced between them.
            baseline = self._cameras[0].source - self._cameras[view].source
            biases.append(with_scale_error(_SHARED * spread, baseline, scale_error(own)))
            # A velocity from one side shares this frame's noise, and is of another instant.
            covariances.append(spread * (1 if len(around) == 3 else _ONE_SIDED))
        if not rows:
            return None
        return _Terms(
            np.array(rows), np.array(covariances), np.linalg.inv(np.linalg.inv(biases).mean(axis=0))
        )


def _chance_of_a_delay(delay: float, sd: float) -> float:
    """Given an estimate, and that most rigs are synchronised."""
    odds = _ODDS_OF_A_DELAY * sd / _PRIOR_SD[0] * np.exp(min(0.5 * (delay / sd) ** 2, 20))
    return float(odds / (1 + odds))


def _solve(
    system: Floats, delay: float | None, spread: Floats | None = None
) -> tuple[Floats, Floats]:
    """The unknowns and their covariance. `spread` replaces the translation's prior covariance."""
    prior = np.diag(_PRIOR_SD**2)
    prior[0, 0] *= 1.0 if delay is None else _KNOWN**2
    if spread is not None:
        prior[1:4, 1:4] = spread + _KNOWN * np.eye(3)
    precision = np.linalg.inv(prior)
    covariance = np.linalg.inv(system[:, :7] + precision)
    return covariance @ (system[:, 7] + precision[0] * (delay or 0.0)), covariance


def _step(blocks: Floats) -> Floats:
    """To the pose that one view would choose by itself."""
    system = blocks.sum(axis=0)
    return np.linalg.solve(system[:, :6] + 1e-6 * np.eye(6), system[:, 6])
