"""Tracking with no start: accuracy, the coverage of the 95% intervals, and cost."""

import time
from dataclasses import replace

import numpy as np
from scipy import ndimage

from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.rigid import pose_error, pose_motion
from osteoshape.geometry.volume import Volume
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial, View
from osteoshape.registration.warmup import warm_up
from osteoshape.simulation.knee import simulate_knee
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.tracking.contours import figures, load, medians, start_off
from Testing.benchmarks.tracking.no_ct import leg
from Testing.support import real_sets

HEADER = (
    "Data",
    "Bone",
    "`ok`",
    "Median error",
    "Largest error",
    "In the 95% band",
    "CPU for the trial",
)


def simulated(person, side, angle):
    knee = simulate_knee(leg(person, side), side=side, frames=12, view_angle=angle, seed=angle)
    bones = [
        Bone(name, label_surface(Volume(knee.labels.voxels == n, knee.labels.affine)), ct=knee.ct)
        for n, name in enumerate(("femur", "tibia", "patella"), start=1)
    ]
    truth = {(n, name): pose for name, poses in knee.poses.items() for n, pose in enumerate(poses)}
    views = [View(*pair) for pair in zip(knee.cameras, knee.frames, strict=True)]
    return Trial(views, bones), truth


def with_thick_slices(trial):
    ct = trial.bones[0].ct
    sigmas = np.array([0.9, 0.3, 0.3]) / np.linalg.norm(ct.affine[:3, :3], axis=0)[::-1]
    ct = Volume(ndimage.gaussian_filter(ct.voxels, sigmas), ct.affine)
    return replace(trial, bones=[replace(bone, ct=ct) for bone in trial.bones])


def with_distortion(trial):
    rng, views = np.random.default_rng(0), []
    for view in trial.views:
        shape = view.frames[0].shape
        warp = ndimage.gaussian_filter(rng.normal(size=(2, *shape)), (0, 50, 50), mode="wrap")
        places = np.indices(shape) + 0.3 * warp / warp.std()
        frames = [ndimage.map_coordinates(frame, places, order=1) for frame in view.frames]
        views.append(replace(view, frames=frames))
    return replace(trial, views=views)


def scores(fits, bone, views, truth):
    """With one view, the error is that in its plane, and the band is that of the depth."""
    gaps = np.array([pose_motion(f.pose, truth[f.frame, f.bone], bone.mesh.centre) for f in fits])
    errors, variances = gaps.reshape(-1, 6), [np.diag(fit.covariance) for fit in fits]
    if len(views) == 1:
        ray = views[0].camera.R[2]
        errors, variances = gaps[:, 0] @ ray, [ray @ f.covariance[:3, :3] @ ray for f in fits]
        gaps[:, 0] -= errors[:, None] * ray
    sizes = np.linalg.norm(gaps, axis=2)
    covered = np.mean(np.abs(errors) < 1.96 * np.sqrt(variances))
    return medians(sizes), figures(sizes.max(axis=0)), f"{covered:.0%}"


def measure(title, trial, truth):
    tracker = Tracker(replace(trial, bones=[replace(bone, start=None) for bone in trial.bones]))
    began = time.process_time()
    frames = list(tracker.track())
    cost = f"{time.process_time() - began:.1f} s"
    for bone, fits in zip(trial.bones, zip(*frames, strict=True), strict=True):
        ok = [fit for fit in fits if fit.status == "ok"]
        scored = scores(ok, bone, trial.views, truth) if ok else ("", "", "")
        yield title, bone.name, f"{len(ok)} of {len(fits)}", *scored, cost
        title = cost = ""


def simulations():
    yield from measure("`knee-simulated`", *load("knee-simulated"))
    for case in ("z027", "left", 50), ("z027", "right", 100), ("z013", "right", 65):
        trial, truth = simulated(*case)
        yield from measure("{} {}, {}°".format(*case), trial, truth)
    yield from measure("The last, with thick slices", with_thick_slices(trial), truth)
    yield from measure("The last, with distortion", with_distortion(trial), truth)


def implants():
    trial, truth = load("implant-biplane")
    yield from measure("`implant-biplane`", trial, truth)
    for which, view in zip(("first", "second"), trial.views, strict=True):
        yield from measure(f"Its {which} view", replace(trial, views=[view]), truth)
    yield from measure("One frame", *real_sets.single_plane(data_folder()))


def wrist():
    trial = real_sets.wrist(data_folder())
    tracker, bone, rng = Tracker(trial), trial.bones[0], np.random.default_rng(0)
    found = {fit.frame: fit.pose for frames in ([1, 0], [1, 2]) for [fit] in tracker.track(frames)}
    for frame, pose in sorted(found.items()):
        starts = [{bone.name: start_off(pose, bone, 3, rng)} for _ in range(20)]
        fits = [next(tracker.track([frame], start))[0] for start in starts]
        gaps = [pose_error(a.pose, b.pose, bone.mesh.centre) for a in fits for b in fits]
        ok = sum(fit.status == "ok" for fit in fits)
        yield frame, f"{ok} of {len(fits)}", figures(np.max(gaps, axis=0))


def main():
    warm_up()
    table("unaided-simulated", HEADER, simulations())
    table("unaided-implants", HEADER, implants())
    table("unaided-wrist", ("Pair", "`ok`", "Furthest apart"), wrist())


if __name__ == "__main__":
    main()
