"""Tracking real implants with no start: accuracy, and the coverage of the 95% intervals."""

from dataclasses import replace

import numpy as np

from osteoshape.geometry.rigid import pose_motion
from osteoshape.registration.tracker import Tracker
from Testing.benchmarks.common import table
from Testing.benchmarks.tracking.contours import figures, load, medians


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
    frames = list(tracker.track())
    for bone, fits in zip(trial.bones, zip(*frames, strict=True), strict=True):
        ok = [fit for fit in fits if fit.status == "ok"]
        scored = scores(ok, bone, trial.views, truth) if ok else ("", "", "")
        yield title, bone.name, f"{len(ok)} of {len(fits)}", *scored
        title = ""


def implants():
    trial, truth = load("implant-biplane")
    yield from measure("Both", trial, truth)
    for which, view in zip(("First", "Second"), trial.views, strict=True):
        yield from measure(which, replace(trial, views=[view]), truth)


def main():
    header = "Views", "Part", "`ok`", "Median error", "Largest error", "Covered"
    table("unaided-implants", header, implants())


if __name__ == "__main__":
    main()
