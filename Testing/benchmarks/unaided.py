"""Tracking with no start: accuracy, the coverage of the 95% intervals, and cost.

Run `python -m Testing.benchmarks.unaided` with OSTEOSHAPE_DATA set.
"""

import time
from dataclasses import replace

import numpy as np

from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.rigid import pose_error, pose_motion
from osteoshape.geometry.volume import Volume
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial, View
from osteoshape.registration.warmup import warm_up
from osteoshape.simulation.knee import simulate_knee
from Testing.benchmarks.common import data_folder, row
from Testing.benchmarks.no_ct import leg
from Testing.benchmarks.tracking import load, medians, start_off
from Testing.support import real_sets


def simulated(person, side, angle):
    knee = simulate_knee(leg(person, side), side=side, frames=16, view_angle=angle, seed=angle)
    bones = [
        Bone(name, label_surface(Volume(knee.labels.voxels == n, knee.labels.affine)), ct=knee.ct)
        for n, name in enumerate(("femur", "tibia", "patella"), start=1)
    ]
    truth = {(n, name): pose for name, poses in knee.poses.items() for n, pose in enumerate(poses)}
    return Trial(
        [View(*pair) for pair in zip(knee.cameras, knee.frames, strict=True)], bones
    ), truth


def measure(title, trial, truth):
    """Print each bone's figures, and return the ok fits' errors and their deviations."""
    tracker = Tracker(replace(trial, bones=[replace(bone, start=None) for bone in trial.bones]))
    frames, times = [], [time.process_time()]
    for fits in tracker.track():
        frames.append(fits)
        times.append(time.process_time())
    scored = []
    for bone, fits in zip(trial.bones, zip(*frames, strict=True), strict=True):
        ok = [fit for fit in fits if fit.status == "ok"]
        gaps = np.array([pose_motion(f.pose, truth[f.frame, f.bone], bone.mesh.centre) for f in ok])
        figures = f"{len(ok)} of {len(fits)} ok"
        if ok and len(trial.views) == 1:
            ray = trial.views[0].camera.R[2]
            depths = gaps[:, 0] @ ray
            sigmas = np.sqrt([ray @ fit.covariance[:3, :3] @ ray for fit in ok])
            gaps[:, 0] -= depths[:, None] * ray
            figures += (
                f"; depth in its band {np.mean(np.abs(depths) < 1.96 * sigmas):.0%}; in plane"
            )
        row(
            f"{title}, {bone.name}",
            f"{figures} {medians(np.linalg.norm(gaps, axis=2)) if ok else ''}",
        )
        scored += [
            (g.ravel(), np.sqrt(np.diag(f.covariance))) for g, f in zip(gaps, ok, strict=True)
        ]
    if len(frames) > 1:
        first, *later = np.diff(times)
        each = np.mean(later)
        row(title, f"{each * 1e3:.0f} ms of CPU a frame; the first costs {first / each:.0f} frames")
    return scored


def wrist():
    trial = real_sets.wrist(data_folder())
    tracker, bone, rng = Tracker(trial), trial.bones[0], np.random.default_rng(0)
    found = {fit.frame: fit.pose for frames in ([1, 0], [1, 2]) for [fit] in tracker.track(frames)}
    for frame, pose in sorted(found.items()):
        starts = [{bone.name: start_off(pose, bone, 3, rng)} for _ in range(20)]
        fits = [next(tracker.track([frame], start))[0] for start in starts]
        gaps = [pose_error(a.pose, b.pose, bone.mesh.centre) for a in fits for b in fits]
        ok = sum(fit.status == "ok" for fit in fits)
        row(
            f"wrist, frame {frame}",
            "{} of 20 ok; {:.2f} mm, {:.2f}° apart".format(ok, *np.max(gaps, 0)),
        )


def main():
    warm_up()
    scored = measure("knee-simulated", *load("knee-simulated"))
    for case in ("z027", "left", 50), ("z027", "right", 100), ("z013", "right", 65):
        scored += measure("{} {}, {}°".format(*case), *simulated(*case))
    errors, sigmas = np.transpose(scored, (1, 0, 2))
    beyond = (np.linalg.norm(errors.reshape(-1, 2, 3), axis=2) > (1, 2)).any(axis=1)
    row("simulated, inside the 95% intervals", f"{np.mean(np.abs(errors) < 1.96 * sigmas):.1%}")
    row("simulated, ok and beyond 1 mm or 2°", f"{beyond.sum()} of {len(beyond)}")
    trial, truth = load("implant-biplane")
    measure("implant-biplane", trial, truth)
    for view in trial.views:
        measure(f"implant-biplane, {view.name}", replace(trial, views=[view]), truth)
    measure("implant-single-plane", *real_sets.single_plane(data_folder()))
    wrist()


if __name__ == "__main__":
    main()
