"""Errors and coverage of raw, smoothed and filled poses, and the time for a long trial."""

import time
from dataclasses import replace

import numpy as np

from osteoshape.geometry.rigid import pose_motion
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.kinematics.smoothing import smooth_fits
from osteoshape.registration.fit import Status
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.tracker import Tracker
from Testing.benchmarks.common import data_folder, row
from Testing.support.tracks import lose, measure, swing, trial_of


def describe(fits, truth, trial):
    centres = {bone.name: bone.mesh.centre for bone in trial.bones}
    errors = np.array([pose_motion(truth[f.frame, f.bone], f.pose, centres[f.bone]) for f in fits])
    bands = 1.96 * np.sqrt([np.diag(fit.covariance) for fit in fits])
    mm, degrees = np.median(np.linalg.norm(errors, axis=2), axis=0)
    return f"{mm:.2f} mm, {degrees:.2f}°, {np.mean(np.abs(errors).reshape(-1, 6) < bands):.0%}"


def report(name, trial, fits, truth):
    ok = ([f for f in each if f.status == Status.OK] for each in (fits, smooth_fits(trial, fits)))
    gaps = ({f.frame for f in fits if f.frame % 9 in (at, at + 1)} for at in (3, 5, 7))
    filled = [fit for gap in gaps for fit in smooth_fits(trial, lose(fits, gap)) if fit.filled]
    row(name, " | ".join(describe(each, truth, trial) for each in (*ok, filled)))


def tracked(name, views):
    folder = data_folder() / "xray" / name
    trial = read_trial(folder / "trial.toml")
    trial = replace(trial, views=[trial.views[view - 1] for view in views])
    fits = [fit for frame in Tracker(trial, TrackingOptions()).track() for fit in frame]
    truth = {(fit.frame, fit.bone): fit.pose for fit in read_poses(folder / "reference.csv")}
    report(f"`{name}`, views {views}", trial, fits, truth)


def main():
    poses = swing(np.arange(100_000) / 40)
    truth = {(frame, "a"): pose for frame, pose in enumerate(poses)}
    report("Synthetic", trial_of("a"), measure(poses[:500]), truth)
    tracked("knee-simulated", [1, 2])
    for views in [1], [2], [1, 2]:
        tracked("implant-biplane", views)
    fits = lose(measure(poses), set(range(7, len(poses), 50)))
    start = time.process_time()
    smooth_fits(trial_of("a"), fits)
    row("100,000 frames", f"{time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main()
