"""How a trial was tracked, smoothed and measured."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from osteoshape.kinematics.analysis import Motion
from osteoshape.kinematics.joints import Joint
from osteoshape.kinematics.segmented import SegmentedBone
from osteoshape.kinematics.smoothing import SmoothingOptions
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.fit import Fit, Review, Status
from osteoshape.registration.trial import Trial
from osteoshape.report.methods.paragraph import counted, listed

_ISB = "by the recommendations of the International Society of Biomechanics (Wu et al., {})"
_CONVENTIONS = {
    "tibiofemoral": "in the knee's joint coordinate system (Grood and Suntay, 1983)",
    "patellofemoral": "with the knee's sequence of rotations (Grood and Suntay, 1983)",
    **dict.fromkeys(("hip", "ankle", "subtalar", "spine"), _ISB.format(2002)),
    **dict.fromkeys(("shoulder", "scapulothoracic", "elbow", "wrist"), _ISB.format(2005)),
}


def recording(trial: Trial, fits: Sequence[Fit]) -> str:
    sizes = dict.fromkeys(f"{view.camera.width} × {view.camera.height}" for view in trial.views)
    rate, times = "", trial.times
    if times is not None and len(times) > 1:
        rate = f" at {1 / np.median(np.diff(times)):.4g} frames a second"
    return (
        f"{counted(len({fit.frame for fit in fits}), 'frame')} from "
        f"{counted(len(trial.views), 'calibrated X-ray view')} ({listed(sizes)} pixels{rate}) "
        f"gave the poses of {_the([bone.name for bone in trial.bones])}."
    )


def tracking(
    trial: Trial, version: str, options: Mapping[str, object], decisions: Decisions
) -> Iterator[str]:
    """`trial` is as it was given, with its shape models."""
    search = ""
    if {"search_mm", "search_degrees"} <= options.keys():
        reach = f"{options['search_mm']:g} mm and {options['search_degrees']:g}°"
        search = f", searching within {reach} of each expected pose"
    yield f"They were tracked with OsteoShape {version}{search}."
    names = [bone.name for bone in trial.bones]
    if segmented := [bone.name for bone in trial.bones if isinstance(bone, SegmentedBone)]:
        yield f"The CT was segmented automatically for {_the(segmented)}, with the knee prior."
    if by_ct := [name for name in names if decisions.ct_used.get(name)]:
        yield (
            f"For {_the(by_ct)}, radiographs reconstructed from CT were fitted to the frames' "
            "grey values."
        )
    if others := [name for name in names if name not in by_ct]:
        yield (
            f"The contours of the surface models of {_the(others)} were fitted to the frames' "
            "edges as a Gaussian mixture (Valenti et al., 2016)."
        )
    if outlined := [name for name in names if any(view.outlines.get(name) for view in trial.views)]:
        yield f"Given outlines of {_the(outlined)} replaced those edges where there were any."
    for bone in trial.bones:
        if bone.modes is not None:
            modes = counted(len(bone.modes), "mode")
            yield f"The shape of the {bone.name} was fitted too, from a shape model of {modes}."
    for index, found in decisions.corrections.items():
        if found.delay:
            yield f"A delay of {found.delay:.2f} frames in view {index + 1} was allowed for."
        if found.extrinsic:
            yield (
                f"The calibration of view {index + 1} was corrected by {found.offset_mm:.2f} mm, "
                "from the trial itself."
            )
    if len(trial.views) == 1:
        yield "With one view, position along the beam is weakly determined."


def statuses(fits: Sequence[Fit]) -> Iterator[str]:
    found = Counter(fit.status for fit in fits)
    totals = listed(f"{found[status]} {status}" for status in Status)
    reviews = Counter(fit.review for fit in fits)
    if decided := [f"{reviews[review]} {review}" for review in Review if reviews[review]]:
        yield f"After a review ({listed(decided)}), the {len(fits)} poses were rated as {totals}."
    else:
        yield f"The {len(fits)} poses were rated as {totals}, with none changed in a review."


def smoothing(
    trial: Trial, raw: Sequence[Fit], smoothed: Sequence[Fit], cutoff_hz: float | None
) -> Iterator[str]:
    """`smoothed` is empty if the curves come from the poses as they are."""
    pairs = [(old, new) for old, new in zip(raw, smoothed, strict=False) if new is not old]
    if pairs and len(trial.views) == 1:
        yield (
            "Where bones overlapped, or a femoral component lay off its tray's centre, they were "
            "moved along the beam within their uncertainty."
        )
        pairs = [pair for pair in pairs if not _only_shifted(*pair)]
    if not (changed := [new for _, new in pairs]):
        yield "The joints' curves come from these poses, with no further smoothing."
        return
    how = (
        "a quintic smoothing spline that was weighted by each pose's covariance, and whose "
        "strength was chosen for each bone by marginal likelihood"
    )
    if cutoff_hz:
        how = (
            "a second-order Butterworth low-pass filter, run forwards and backwards and corrected "
            f"to be 3 dB down at {cutoff_hz:g} Hz (Winter, 2009)"
        )
    yield f"Positions and rotations of {counted(len(changed), 'pose')} were smoothed by {how}."
    if filled := sum(fit.filled for fit in changed):
        most = SmoothingOptions.longest_gap
        yield f"Of those, {filled} in gaps of up to {most} frames were filled in by a spline."


def _only_shifted(old: Fit, new: Fit) -> bool:
    if old.pose is None or new.pose is None:
        return False
    return np.array_equal(old.pose[:3, :3], new.pose[:3, :3])


def joints(trial: Trial, motion: Motion, own_axes: Sequence[str]) -> Iterator[str]:
    """`own_axes` names the bones whose axes the user gave."""
    setup, kinds = trial.joint_setup, defaultdict(list)
    for joint in motion.joints:
        kinds[_convention(joint, trial)].append(joint.name if joint.type else f"'{joint.name}'")
    for how, names in kinds.items():
        yield f"The motion of {_the(names)} joint{'s' if names[1:] else ''} was expressed {how}."
    framed = [j for j in motion.joints if "turn_x_deg" not in j.curves]
    bones = list(dict.fromkeys(name for j in framed for name in (j.reference, j.moving)))
    if given := [name for name in bones if name in own_axes]:
        yield f"The anatomical axes of {_the(given)} were given by the user."
    if found := [name for name in bones if name not in own_axes]:
        yield f"The axes of {_the(found)} were found automatically from the models' shapes."
    if setup.mechanical_axes and any(joint.type == "tibiofemoral" for joint in motion.joints):
        yield "Where a model held the hip or the ankle, its long axis was the mechanical one."
    yield from _measures(trial, motion)
    if setup.zero is not None and motion.joints:
        posture = "CT" if setup.zero == "ct" else "static trial"
        yield f"Curves are zero in the posture of the {posture}."
    if any(
        np.isfinite(curve.sd).any() for joint in motion.joints for curve in joint.curves.values()
    ):
        yield "The curves' 95% bands were propagated to first order from the poses' covariances."


def _measures(trial: Trial, motion: Motion) -> Iterator[str]:
    if motion.replacement:
        yield "Each condyle of the replacement was followed by its lowest point over the tray."
    if motion.contact or motion.joint_spaces:
        yield "Joint space was the distance between the models' surfaces."
    if lengths := [each.name for each in trial.joint_setup.lengths]:
        yield f"The lengths of {_the(lengths)} were straight lines between points on two bones."
    if names := [each.joint.name for each in motion.helical_axes]:
        yield f"Finite helical axes were computed for {_the(names)}."


def _convention(joint: Joint, trial: Trial) -> str:
    if joint.type:
        return _CONVENTIONS[joint.type]
    for spec in trial.joint_setup.joints:
        if spec.name == joint.name and spec.sequence and "angle1_deg" in joint.curves:
            return f"as rotations about the moving axes, in the order {spec.sequence}"
    return "as a rotation vector and a translation along the reference bone's axes"


def _the(names: Sequence[str]) -> str:
    return f"the {listed(names)}"
