"""Tracking with no start on recordings as labs make them: hard simulated sets, and real clips."""

from dataclasses import replace

import numpy as np

from osteoshape.geometry.rigid import pose_error
from osteoshape.registration.tracker import Tracker
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.tracking.contours import errors_of, figures, load
from Testing.support import real_sets

SETS = "gait/stance", "gait/late-view", "gait/walk-by", "ankle", "spine"
CLIPS = "two-views", "on-the-femur", "twin"
CLIP_LENGTH = 9


def unplaced(trial):
    return replace(trial, bones=[replace(bone, start=None) for bone in trial.bones])


def counts(frames):
    statuses = [fit.status for fits in frames for fit in fits]
    return ", ".join(str(statuses.count(each)) for each in ("ok", "doubtful", "lost"))


def set_row(name):
    """The median error is that of the worst bone."""
    trial, truth = load(name)
    frames = list(Tracker(trial).track())
    errors = [
        errors_of(ok, truth, bone)
        for bone, fits in zip(trial.bones, zip(*frames, strict=True), strict=True)
        if (ok := [fit for fit in fits if fit.status == "ok"])
    ]
    median = np.max([np.median(each, axis=0) for each in errors], axis=0)
    largest = np.vstack(errors).max(axis=0)
    return f"`{name}`", counts(frames), figures(median), figures(largest)


def wrist_row():
    return [counts(Tracker(real_sets.whole_wrist(data_folder())).track())]


def clips(count):
    """Every clip of `count` views that can be cut from the implant's data, in both directions."""
    cut = [(*load(f"implant-clips/{name}"), None) for name in CLIPS]
    whole, truth = load("implant-biplane")
    starts = range(0, whole.frame_count, CLIP_LENGTH)
    cut += [(whole, truth, range(whole.frame_count)[n : n + CLIP_LENGTH]) for n in starts]
    for trial, truth, frames in cut:
        frames = frames or range(trial.frame_count)
        choices = [[view] for view in trial.views] if count == 1 else [trial.views]
        for views in (views for views in choices if len(views) == count):
            for ordered in frames, frames[::-1]:
                yield unplaced(replace(trial, views=views)), truth, ordered


def clip_row(title, count):
    total, right, ok, worst = 0, [], [], 0.0
    for trial, truth, frames in clips(count):
        total += 1
        for fits in Tracker(trial).track(frames):
            degrees = [
                np.inf
                if fit.pose is None
                else pose_error(fit.pose, truth[fit.frame, fit.bone], bone.mesh.centre)[1]
                for fit, bone in zip(fits, trial.bones, strict=True)
            ]
            right.append(max(degrees) < 4)
            ok += [fit.status == "ok" for fit in fits]
            worst = max(
                worst,
                *(
                    d * (f.status == "ok")
                    for f, d in zip(fits, degrees, strict=True)
                    if f.pose is not None
                ),
                0,
            )
    return title, total, f"{np.mean(right):.1%}", f"{np.mean(ok):.1%}", f"{worst:.1f}°"


def main():
    header = "Set", "`ok`, `doubtful`, `lost`", "Median error", "Largest error"
    table("recordings", header, map(set_row, SETS))
    table("wrist", header[1:2], [wrist_row()])
    header = "Views", "Clips", "Frames with both parts within 4°", "`ok` poses", "Worst `ok` pose"
    table("implant-clips", header, [clip_row("Two", 2), clip_row("One", 1)])


if __name__ == "__main__":
    main()
