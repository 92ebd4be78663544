"""Errors and coverage of raw, smoothed and filled poses."""

from dataclasses import replace

import numpy as np

from osteoshape.geometry.rigid import pose_motion
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.kinematics.smoothing import smooth_fits
from osteoshape.registration.fit import Status
from osteoshape.registration.tracker import Tracker
from Testing.benchmarks.common import data_folder, table
from Testing.support.tracks import lose, measure, swing, trial_of


def describe(fits, truth, trial):
    centres = {bone.name: bone.mesh.centre for bone in trial.bones}
    errors = np.array([pose_motion(truth[f.frame, f.bone], f.pose, centres[f.bone]) for f in fits])
    bands = 1.96 * np.sqrt([np.diag(fit.covariance) for fit in fits])
    mm, degrees = np.median(np.linalg.norm(errors, axis=2), axis=0)
    return f"{mm:.2f} mm, {degrees:.2f}°, {np.mean(np.abs(errors).reshape(-1, 6) < bands):.0%}"


def compared(trial, fits, truth):
    ok = ([f for f in each if f.status == Status.OK] for each in (fits, smooth_fits(trial, fits)))
    gaps = ({f.frame for f in fits if f.frame % 9 in (at, at + 1)} for at in (3, 5, 7))
    filled = [fit for gap in gaps for fit in smooth_fits(trial, lose(fits, gap)) if fit.filled]
    return [describe(each, truth, trial) for each in (*ok, filled)]


def tracked(name, views):
    folder = data_folder() / "xray" / name
    trial = read_trial(folder / "trial.toml")
    trial = replace(trial, views=[trial.views[view - 1] for view in views])
    fits = [fit for frame in Tracker(trial).track() for fit in frame]
    truth = {(fit.frame, fit.bone): fit.pose for fit in read_poses(folder / "reference.csv")}
    return compared(trial, fits, truth)


def main():
    poses = swing(np.arange(500) / 40)
    truth = {(frame, "a"): pose for frame, pose in enumerate(poses)}
    rows = {
        "Synthetic and dense, with jitter only": compared(trial_of("a"), measure(poses), truth),
        "`knee-simulated`": tracked("knee-simulated", [1, 2]),
        "`implant-biplane`, first view": tracked("implant-biplane", [1]),
        "`implant-biplane`, second view": tracked("implant-biplane", [2]),
        "`implant-biplane`, both views": tracked("implant-biplane", [1, 2]),
    }
    table("smoothing", ("Data", "Raw", "Smoothed", "Filled"), [(k, *v) for k, v in rows.items()])


if __name__ == "__main__":
    main()
