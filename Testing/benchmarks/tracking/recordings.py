"""Tracking with no start on recordings as labs make them: hard simulated sets, and real clips."""

from dataclasses import replace

import numpy as np

from osteoshape.geometry.rigid import pose_error
from osteoshape.registration.tracker import Tracker
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.tracking.contours import errors_of, figures, load, medians
from Testing.support import real_sets

SETS = "gait/stance", "gait/late-view", "gait/walk-by", "ankle", "spine"
CLIPS = "two-views", "on-the-femur", "twin"
CLIP_LENGTH = 9


def unplaced(trial):
    return replace(trial, bones=[replace(bone, start=None) for bone in trial.bones])


def counts(fits):
    statuses = [fit.status for fit in fits]
    return ", ".join(str(statuses.count(each)) for each in ("ok", "doubtful", "lost"))


def set_rows():
    for name in SETS:
        trial, truth = load(name)
        frames = list(Tracker(trial).track())
        corrections = frames[-1].decisions.corrections.values()
        rig = "; ".join(
            f"delay {each.delay:.3f}" if each.delay else f"{each.offset_mm:.2f} mm"
            for each in corrections
        )
        title = f"`{name}`"
        for bone, fits in zip(trial.bones, zip(*frames, strict=True), strict=True):
            errors = errors_of([fit for fit in fits if fit.status == "ok"], truth, bone)
            scored = (medians(errors), figures(errors.max(axis=0))) if len(errors) else ("", "")
            yield title, bone.name, counts(fits), *scored, rig
            title = rig = ""
    trial = real_sets.whole_wrist(data_folder())
    for bone, fits in zip(trial.bones, zip(*Tracker(trial).track(), strict=True), strict=True):
        yield "`wrist`", bone.name, counts(fits), "", "", ""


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


def flipped_row():
    total = named = ok = 0
    for trial, _, frames in list(clips(1))[::2]:
        [view] = trial.views
        flipped = replace(view, frames=[np.fliplr(frame) for frame in view.frames])
        fits = [
            f for frame in Tracker(replace(trial, views=[flipped])).track(frames) for f in frame
        ]
        total += 1
        named += any("flipped" in fit.reason for fit in fits)
        ok += sum(fit.status == "ok" for fit in fits)
    return total, named, ok


def main():
    header = "Data", "Bone", "`ok`, `doubtful`, `lost`", "Median error", "Largest error", "Rig"
    table("recordings", header, set_rows())
    header = "Views", "Clips", "Frames with both parts within 4°", "`ok` poses", "Worst `ok` pose"
    table("implant-clips", header, [clip_row("Two", 2), clip_row("One", 1)])
    table("implant-flipped", ("Clips", "The flip is named", "`ok` poses"), [flipped_row()])


if __name__ == "__main__":
    main()
