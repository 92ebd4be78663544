"""Joint curves on `knee-simulated` with no starts, and what they cost for 3,000 frames.

python -m Testing.benchmarks.joint_curves
"""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from osteoshape.io.kinematics import write_kinematics
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.kinematics.smoothing import smooth_fits
from osteoshape.registration.tracker import Tracker
from osteoshape.report.kinematics import write_kinematics_report
from Testing.benchmarks.common import data_folder

LONG = 3000


def print_errors(found, true):
    for joint, exact in zip(found.joints, true.joints, strict=True):
        for name, curve in joint.curves.items():
            errors = abs(curve.values - exact.curves[name].values)
            covered = np.mean(errors < 1.96 * curve.sd)
            print(
                f"{joint.name} {name}: {np.median(errors):.2f}, {errors.max():.2f}, {covered:.0%}"
            )
    for name, compartment in found.contact.compartments.items():
        exact = true.contact.compartments[name]
        points = np.linalg.norm(compartment.points - exact.points, axis=1)
        print(
            f"{name}: gap {abs(compartment.gaps - exact.gaps).max():.2f}, point {points.max():.2f}"
        )


def print_cost(trial, fits):
    count = trial.frame_count
    repeated = [replace(f, frame=f.frame + n) for n in range(0, LONG, count) for f in fits]
    start = time.process_time()
    motion = analyse_motion(trial, [fit for fit in repeated if fit.frame < LONG])
    analysed = time.process_time()
    with TemporaryDirectory() as folder:
        write_kinematics(Path(folder, "table.csv"), motion)
        write_kinematics_report(Path(folder, "page.html"), motion, "")
        megabytes = Path(folder, "page.html").stat().st_size / 1e6
    print(f"{LONG} frames: {analysed - start:.1f} CPU s to analyse,", end=" ")
    print(f"{time.process_time() - analysed:.1f} to write; a page of {megabytes:.1f} MB")


def main():
    folder = data_folder() / "xray/knee-simulated"
    trial = read_trial(folder / "trial.toml")
    trial = replace(trial, bones=[replace(bone, start=None) for bone in trial.bones])
    fits = smooth_fits(trial, [fit for frame in Tracker(trial).track() for fit in frame])
    found = analyse_motion(trial, fits)
    print("Median error, largest error, and the share inside the 95% band:")
    print_errors(found, analyse_motion(trial, read_poses(folder / "reference.csv"), found.axes))
    print_cost(trial, fits)


if __name__ == "__main__":
    main()
