"""Joint curves on `knee-simulated` with no starts."""

from dataclasses import replace

import numpy as np

from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.kinematics.smoothing import smooth_fits
from osteoshape.registration.tracker import Tracker
from Testing.benchmarks.common import data_folder, table

KINDS = ("angles", "_deg", "°"), ("translations", "_mm", " mm")


def sizes(errors, unit):
    """Of the worst of several curves."""
    return f"{np.median(errors, axis=1).max():.2f}{unit}", f"{np.max(errors):.2f}{unit}"


def errors_of(found, true):
    for joint, exact in zip(found.joints, true.joints, strict=True):
        for kind, ending, unit in KINDS:
            names = [name for name in joint.curves if name.endswith(ending)]
            errors = np.abs([joint.curves[k].values - exact.curves[k].values for k in names])
            covered = np.mean(errors < [1.96 * joint.curves[k].sd for k in names], axis=1).min()
            yield f"{joint.name.capitalize()} {kind}", *sizes(errors, unit), f"{covered:.0%}"
    pairs = [(v, true.contact.compartments[k]) for k, v in found.contact.compartments.items()]
    yield "Smallest gaps", *sizes([abs(a.gaps - b.gaps) for a, b in pairs], " mm"), ""
    apart = [np.linalg.norm(a.points - b.points, axis=1) for a, b in pairs]
    yield "Closest points", *sizes(apart, " mm"), ""


def main():
    folder = data_folder() / "xray/knee-simulated"
    trial = read_trial(folder / "trial.toml")
    trial = replace(trial, bones=[replace(bone, start=None) for bone in trial.bones])
    fits = smooth_fits(trial, [fit for frame in Tracker(trial).track() for fit in frame])
    found = analyse_motion(trial, fits)
    true = analyse_motion(trial, read_poses(folder / "reference.csv"), found.axes)
    header = "Worst curve of its kind", "Median error", "Largest error", "In the 95% band"
    table("joint-curves", header, errors_of(found, true))


if __name__ == "__main__":
    main()
