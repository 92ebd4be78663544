"""Tracking with no start on a draw of random trials: statuses, errors and intervals.

The trials are simulated into OSTEOSHAPE_CORPUS, or into a temporary folder. Name a draw to use
another than `unseen`.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.rigid import pose_motion
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.kinematics.smoothing import smooth_fits
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.tracker import Tracker
from Testing.benchmarks.common import table
from Testing.benchmarks.tracking.corpus_draws import write_draw

GOOD, FAR = (1.0, 2.0), (4.0, 10.0)
LONG_BONES = "femur", "tibia"


@dataclass
class Pose:
    bone: str
    status: str
    visible: bool
    error: np.ndarray  # In mm and degrees; infinite when lost.
    covered: np.ndarray | None


@dataclass
class Scored:
    facts: dict
    poses: list[Pose] = field(default_factory=list)
    curves_covered: list[bool] = field(default_factory=list)
    delay: float = 0.0
    words: str = ""


def is_visible(facts, bone, frame):
    """Half of the model is in both views, or the end of a whole bone is."""
    shares = np.subtract(facts["in_field"][bone][frame], facts["burnt_out"][bone][frame])
    return shares.min() > (0.12 if facts["whole_bones"] and bone in LONG_BONES else 0.5)


def score(folder):
    facts, trial = (
        json.loads((folder / "facts.json").read_text()),
        read_trial(folder / "trial.toml"),
    )
    try:
        frames = list(Tracker(trial, TrackingOptions(threads=1)).track())
    except InputError as error:
        return Scored(facts, words=str(error))
    fits, reference = (
        [fit for frame in frames for fit in frame],
        read_poses(folder / "reference.csv"),
    )
    delay = frames[-1].decisions.apply(trial).views[1].delay or 0.0
    scored = Scored(facts, delay=delay, words=" ".join({fit.reason for fit in fits}))
    truth = {(fit.frame, fit.bone): fit.pose for fit in reference}
    centres = {bone.name: bone.mesh.centre for bone in trial.bones}
    for fit in fits:
        error, covered = np.full(2, np.inf), None
        if fit.pose is not None:
            gaps = np.array(pose_motion(fit.pose, truth[fit.frame, fit.bone], centres[fit.bone]))
            error = np.linalg.norm(gaps, axis=1)
            covered = np.abs(gaps.ravel()) < 1.96 * np.sqrt(np.diag(fit.covariance))
        visible = is_visible(facts, fit.bone, fit.frame)
        scored.poses.append(Pose(fit.bone, fit.status, visible, error, covered))
    if not facts["wrong_input"]:
        scored.curves_covered = curves_covered(trial, smooth_fits(trial, fits), reference)
    return scored


def curves_covered(trial, fits, reference):
    """A joint whose bones are mostly lost may get other curves than the true one, or none."""
    exact = {
        (joint.name, name): curve.values
        for joint in analyse_motion(trial, reference).joints
        for name, curve in joint.curves.items()
    }
    covered = []
    for joint in analyse_motion(trial, fits).joints:
        ok = np.equal(joint.status, "ok")
        for name, curve in joint.curves.items():
            if (true := exact.get((joint.name, name))) is not None:
                covered += list((np.abs(curve.values - true) < 1.96 * curve.sd)[ok])
    return covered


def share(flags):
    flags = np.ravel(list(flags))
    return f"{flags.mean():.1%}" if len(flags) else ""


def summary(title, trials):
    poses = [pose for trial in trials for pose in trial.poses]
    ok = [pose for pose in poses if pose.status == "ok"]
    long = [pose for pose in poses if pose.visible and pose.bone in LONG_BONES]
    return (
        title,
        f"{len(trials)}; {sum(pose.visible for pose in poses)}",
        share(pose.status == "ok" for pose in poses if (pose.error < GOOD).all()),
        f"{sum((pose.error >= GOOD).any() for pose in ok)} of {len(ok)}",
        sum(pose.status != "lost" and (pose.error > FAR).any() for pose in poses),
        share((pose.error < FAR).all() for pose in long),
        share(pose.covered for pose in ok),
        share(flag for trial in trials for flag in trial.curves_covered),
    )


def sound_rows(trials):
    groups = {
        "All": lambda facts: True,
        "Calibration exact": lambda facts: not facts["calibration_mm"],
        "Calibration off": lambda facts: facts["calibration_mm"],
        "A late view": lambda facts: facts["delay"],
        "No CT": lambda facts: not facts["has_ct"],
    }
    for joint in "knee", "ankle", "hip", "spine":
        groups[f"{joint.title()}s"] = lambda facts, joint=joint: facts["joint"] == joint
    for title, belongs in groups.items():
        yield summary(title, [trial for trial in trials if belongs(trial.facts)])


def wrong_rows(trials):
    named_by = {
        "mirrored view": "mirrored left to right",
        "swapped calibrations": "are swapped",
        "other side": "other side",
    }
    for kind in sorted({trial.facts["wrong_input"] for trial in trials}):
        own = [trial for trial in trials if trial.facts["wrong_input"] == kind]
        statuses = Counter(pose.status for trial in own for pose in trial.poses)
        named = sum(named_by[kind] in trial.words for trial in own) if kind in named_by else ""
        yield kind.capitalize(), len(own), named, statuses["ok"], statuses["doubtful"]


def delay_rows(trials):
    for title, late in ("Late", True), ("On time", False):
        own = [trial for trial in trials if bool(trial.facts["delay"]) == late]
        errors = [abs(trial.delay - trial.facts["delay"]) for trial in own if trial.delay]
        figures = f"{np.median(errors):.3f}; {max(errors):.3f}" if errors else ""
        yield title, len(own), len(errors), figures


def main(draw="unseen"):
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        folders = write_draw(draw, Path(os.environ.get("OSTEOSHAPE_CORPUS", scratch)) / draw)
        trials = list(pool.map(score, folders))
    report(trials)


def report(trials):
    sound = [trial for trial in trials if not trial.facts["wrong_input"]]
    header = (
        "Trials",
        "Trials; visible poses",
        "Good poses that are `ok`",
        "`ok` poses that are not good",
        "Far off, but not `lost`",
        "Visible long bones found",
        "Poses in their bands",
        "Curves in their bands",
    )
    table("corpus", header, sound_rows(sound))
    header = "Second view", "Trials", "A delay was found", "Its error in frames: median; largest"
    table("corpus-delays", header, delay_rows(sound))
    wrong = [trial for trial in trials if trial.facts["wrong_input"]]
    header = "Wrong input", "Trials", "Named", "`ok` poses", "`doubtful` poses"
    table("corpus-mistakes", header, wrong_rows(wrong))


if __name__ == "__main__":
    main(*sys.argv[1:])
