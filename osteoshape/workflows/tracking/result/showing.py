"""What a result shows and cites: its contours, the curve in its video, and its methods."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from osteoshape.errors import InputError
from osteoshape.io.output.kinematics import joint_columns
from osteoshape.kinematics.analysis import Motion
from osteoshape.kinematics.joints import Curve, Joint
from osteoshape.kinematics.study.sampling import find_curve
from osteoshape.registration.fit import Status
from osteoshape.registration.trial import Trial
from osteoshape.report.methods import tracking as sentences
from osteoshape.report.methods.paragraph import Paragraph
from osteoshape.workflows.tracking.names import SMOOTHED

if TYPE_CHECKING:
    from osteoshape.registration.model.contours import ContourDrawer
    from osteoshape.workflows.tracking.result import TrackingResult


def contour_drawer(result: "TrackingResult") -> "ContourDrawer":
    from osteoshape.registration.model.contours import ContourDrawer

    return ContourDrawer(result.tracked_trial if result.record else _with_materials(result))


def _with_materials(result: "TrackingResult") -> Trial:
    """Metal shows no inner contours. Without a record, one frame must tell it from bone."""
    from osteoshape.registration.tracker import Tracker

    trial = result.tracked_trial
    tracker = Tracker(replace(trial, bones=[replace(bone, ct=None) for bone in trial.bones]))
    firsts = {fit.bone: fit for fit in reversed(result.fits) if fit.status is Status.OK}
    for name, fit in firsts.items():
        assert fit.pose is not None
        [frame] = tracker.track([fit.frame], {name: fit.pose}, bones=[name])
        trial = frame.decisions.apply(trial)
    return trial


def chosen_curve(motion: Motion, text: str | None) -> tuple[Joint, str] | None:
    """By default, the main angle of the first joint that has poses."""
    if not text:
        return next(((j, j.main_angle) for j in motion.joints if j.placed.any()), None)
    joints = [_with_all_columns(motion, joint) for joint in motion.joints]
    curves = {(joint.name, name): joint for joint in joints for name in joint.curves}
    if (found := find_curve(text, list(curves))) not in curves:
        have = "; ".join(f"{joint.name} has {', '.join(joint.curves)}" for joint in joints)
        raise InputError(f"there is no curve {text}: {have or 'a joint needs two bones'}")
    return curves[found], found[1]


def _with_all_columns(motion: Motion, joint: Joint) -> Joint:
    """Those of contact are curves too, though without bands."""
    columns = {k: v for k, v in joint_columns(motion, joint).items() if k.endswith(("_deg", "_mm"))}
    curves = {name: Curve(values, values * np.nan) for name, values in columns.items()}
    return replace(joint, curves={**curves, **joint.curves})


def methods_of(raw: "TrackingResult", motion: Motion) -> Paragraph:
    """Without a record, nothing is said of how the poses were found."""
    trial, record = raw.trial, raw.record
    if not raw.fits:
        return Paragraph()
    tracked = ["They were read from a table that has no record of how they were found."]
    if record:
        tracked = list(sentences.tracking(trial, record.version, record.options, record.decisions))
    if raw.source.startswith(f"as in {SMOOTHED}"):
        cutoff = record and record.options.get("cutoff_hz")
        tracked.append(
            f"They had been smoothed{f' with a cut-off of {cutoff} Hz' if cutoff else ''}."
        )
    own_axes = [*raw.own_axes, *(bone.name for bone in trial.bones if bone.axes is not None)]
    return Paragraph(
        [
            sentences.recording(trial, raw.fits),
            *tracked,
            *sentences.statuses(raw.fits),
            *sentences.smoothing(
                trial, raw.fits, raw.smoothed().fits if raw.smooth else [], raw.cutoff_hz
            ),
            *sentences.joints(trial, motion, own_axes),
        ]
    )
