"""Where each view saw a bone: at its own instant, and with its corrected camera."""

from collections.abc import Callable

import numpy as np

from GMMRegistrationLib.trial.scene_trial import SceneTrial
from osteoshape.arrays import Floats
from osteoshape.kinematics.instants import pose_after
from osteoshape.registration.fit import Fit

FitIn = Callable[[int], Fit | None]


def view_motions(trial: SceneTrial, fit_in: FitIn, frame: int, centre: Floats) -> Floats:
    """For each view, the motion in LPS from a bone's pose to where the view sees it.

    The frames stay where the given calibration put them.
    """
    views, corrections, fit = trial.views, trial.corrections, fit_in(frame)
    moves = np.tile(np.eye(4), (len(views), 1, 1))
    for index, view in enumerate(views):
        found = corrections.get(index)
        if (delay := (found and found.delay) or view.delay) and fit and fit.pose is not None:
            moves[index] = pose_after(fit, delay, fit_in, centre) @ np.linalg.inv(fit.pose)
        if found and found.extrinsic:
            corrected = np.vstack([found.extrinsic, [0, 0, 0, 1]])
            moves[index] = np.linalg.solve(view.camera.extrinsic, corrected) @ moves[index]
    return moves
