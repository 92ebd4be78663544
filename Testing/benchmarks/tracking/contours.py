"""The fit on contours: its capture range, and its speed beside the paper's algorithm."""

import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from osteoshape.geometry.rigid import move_pose, pose_error
from osteoshape.geometry.simplify import simplify, tidy
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.warmup import warm_up
from Testing.benchmarks.common import data_folder, table
from Testing.support import paper_ecm

BASELINE_TRIANGLES = 13_000  # As many as the product keeps of this femur.


def load(name):
    folder = data_folder() / "xray" / name
    truth = {(fit.frame, fit.bone): fit.pose for fit in read_poses(folder / "reference.csv")}
    return read_trial(folder / "trial.toml"), truth


def errors_of(fits, truth, bone):
    return np.array(
        [
            (np.inf, np.inf)
            if fit.pose is None
            else pose_error(fit.pose, truth[fit.frame, bone.name], bone.mesh.centre)
            for fit in fits
        ]
    )


def figures(error):
    return "{:.2f} mm, {:.2f}°".format(*error)


def medians(errors):
    return figures(np.median(errors, axis=0))


def start_off(pose, bone, distance, rng):
    """`pose`, moved by `distance` mm and as many degrees, in random directions."""
    shift, turn = (distance * v / np.linalg.norm(v) for v in rng.normal(size=(2, 3)))
    return move_pose(pose, bone.mesh.centre, shift, turn)


def single_pairs(trial, truth, bone, distance, frames):
    """The product's errors and median seconds, on one thread, from decoded frames."""
    rng = np.random.default_rng(distance)
    starts = [start_off(truth[frame, bone.name], bone, distance, rng) for frame in frames]
    tracker = Tracker(replace(trial, bones=[bone]), TrackingOptions(threads=1))
    fits, seconds = [], []
    for frame, start in zip(frames, starts, strict=True):
        began = time.process_time()
        [[fit]] = tracker.track([frame], {bone.name: start})
        seconds.append(time.process_time() - began)
        fits.append(fit)
    return starts, errors_of(fits, truth, bone), np.median(seconds)


def baseline(trial, truth, bone, starts, frames):
    mesh = simplify(tidy(bone.mesh), BASELINE_TRIANGLES)
    cameras = [view.camera for view in trial.views]
    errors, seconds = [], []
    for frame, start in zip(frames, starts, strict=True):
        images = [view.frames[frame] for view in trial.views]
        began = time.process_time()
        pose = paper_ecm.register(mesh.vertices, mesh.faces, cameras, images, start)
        seconds.append(time.process_time() - began)
        errors.append(pose_error(pose, truth[frame, bone.name], bone.mesh.centre))
    return np.array(errors), np.median(seconds)


def summary(errors, seconds):
    succeeded = (errors <= (1.5, 2.0)).all(axis=1).sum()
    return f"{succeeded} of {len(errors)}", medians(errors), f"{seconds * 1e3:.0f} ms"


def capture_and_speed():
    trial, truth = load("implant-biplane")
    trial = replace(trial, views=[replace(view, frames=list(view.frames)) for view in trial.views])
    femur, frames = trial.bones[0], range(trial.frame_count)
    for bone in trial.bones:
        _, *result = single_pairs(trial, truth, bone, 20, frames)
        yield "OsteoShape", bone.name, "20 mm, 20°", *summary(*result), ""
    starts, *ours = single_pairs(trial, truth, femur, 5, frames[::13])
    theirs = baseline(trial, truth, femur, starts, frames[::13])
    yield "OsteoShape", femur.name, "5 mm, 5°", *summary(*ours), "1"
    yield "Baseline", femur.name, "5 mm, 5°", *summary(*theirs), f"{theirs[1] / ours[1]:.0f}"


def main():
    warm_up()
    header = "Method", "Part", "Start", "Within 1.5 mm and 2°", "Median error", "Time", "Ratio"
    with threadpool_limits(1):
        table("tracking-capture", header, capture_and_speed())


if __name__ == "__main__":
    main()
