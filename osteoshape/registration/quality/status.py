"""The status of a chosen pose, with its reason. The limits are in `limits.py`."""

from collections.abc import Mapping, Sequence

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.fit import Status
from osteoshape.registration.hypothesis import Hypothesis, offsets_of
from osteoshape.registration.quality import limits
from osteoshape.registration.quality.uncertainty import along
from osteoshape.registration.rig.estimate import ViewError
from osteoshape.registration.rig.fusion import FusedPose
from osteoshape.registration.sequence.stage import Stage
from osteoshape.registration.sequence.viterbi import Choice

_LEAST_FRAMES_FOR_JUMPS = 7
_UNCERTAIN_DELAY = 0.02  # In frames. If it is known better than this, stating it gains little.


def judge(
    stage: Stage,
    name: str,
    choice: Choice,
    own: Hypothesis,
    fused: FusedPose,
    errors: Sequence[ViewError],
    others: Mapping[str, Hypothesis],
    established: bool,
) -> tuple[Status, str]:
    """`own` is the chosen hypothesis once its views agree. An `established` track is mostly
    confirmed. Lengths in the reasons are the user's.
    """
    scale, views = stage.setup.scale, [view.name for view in stage.trial.views]
    hidden = established and limits.is_partly_hidden(own, float(fused.apart_mm.sum()))
    matches = hidden or limits.is_confirmed(own)
    if not matches:
        status = Status.DOUBTFUL if limits.is_recognised(own) else Status.LOST
        if limits.is_confirmed(choice.hypothesis):
            return status, (
                f"Its views fit one by one, but {fused.apart_mm.sum() / scale:.1f} mm apart. "
                "Check their calibrations and their timing."
            )
        if status is Status.LOST:
            return status, "The model does not match the frames here."
    better = {other: each for other, each in others.items() if each.mean_match > own.mean_match}
    if conflict := stage.conflict(name, own, better):
        return Status.LOST, conflict
    if not matches:
        worst = views[int(np.nanargmin(own.match))]
        return Status.DOUBTFUL, f"Only {own.least_match:.0%} of it matches the frame of {worst}."
    if choice.ambiguity:
        mm, degrees = choice.ambiguity
        return (
            Status.DOUBTFUL,
            f"A pose {mm / scale:.1f} mm and {degrees:.0f}° away fits about as well.",
        )
    return _by_timing(stage, name, own, fused, errors)


def _by_timing(
    stage: Stage, name: str, own: Hypothesis, fused: FusedPose, errors: Sequence[ViewError]
) -> tuple[Status, str]:
    """A delay of which there is no sign widens the intervals, but is no reason for doubt."""
    timely = _by_uncertainty(stage, name, own, fused.covariance - fused.mistiming)
    if not any(error.delay or error.seems_late for error in errors):
        return timely
    status, reason = _by_uncertainty(stage, name, own, fused.covariance)
    if status is not timely[0]:
        for view, error in zip(stage.trial.views, errors, strict=True):
            if error.delay_sd > _UNCERTAIN_DELAY:
                reason += f" State the delay of {view.name}, which is 0 if it is synchronised."
    return status, reason


def _by_uncertainty(
    stage: Stage, name: str, own: Hypothesis, covariance: Floats
) -> tuple[Status, str]:
    """One view is not asked for depth, nor a solid of revolution for its spin."""
    translation, rotation, caveats = covariance[:3, :3], covariance[3:, 3:], []
    scale = stage.setup.scale
    if len(stage.cameras) == 1:
        beam = along(transform_points(own.pose, own.pivot) - stage.cameras[0].source)
        depth_mm = 1.96 * np.sqrt(np.sum(beam * translation)) / scale
        caveats.append(f"With one view, its depth is uncertain by ±{depth_mm:.0f} mm (95%).")
        translation = (np.eye(3) - beam) @ translation @ (np.eye(3) - beam)
    if (axis := stage.free_axis(name, own)) is not None:
        tilt = np.eye(3) - along(own.pose[:3, :3] @ axis)
        rotation = tilt @ rotation @ tilt
        caveats.append("It is symmetric about an axis, so its spin about that is unknown.")
    variances, axes = np.linalg.eigh([translation, rotation])
    mm, radians = np.sqrt(np.abs(variances[:, -1]))
    arms = stage.bones[name].model.coarse.vertices - own.pivot
    levers = np.linalg.norm(np.cross(arms, axes[1, :, -1] @ own.pose[:3, :3]), axis=1)
    most = np.degrees(limits.OK_SD_SURFACE_MM / np.sqrt(np.square(levers).mean()))
    bounds = limits.OK_SD_DEGREES[own.on_intensity], limits.MOST_SD_DEGREES
    most = np.clip(most if len(stage.cameras) > 1 else np.inf, *bounds)
    if mm > max(limits.OK_SD_MM, *stage.pixel_mm) or np.degrees(radians) > most:
        return Status.DOUBTFUL, (
            f"The frames leave it uncertain by {mm / scale:.1f} mm and {np.degrees(radians):.1f}°."
        )
    return Status.OK, " ".join(caveats)


def wrong_size(fused: Sequence[FusedPose], vertices: Floats) -> str:
    """Why a bone's frames together show that its model is of another size, if they do.

    A slim bone's size is told by its width, which blur alone changes by a large share.
    """
    half_width = np.sqrt(np.linalg.eigvalsh(np.cov(vertices.T))[:2].sum())
    growth, sd = np.median([each.growth for each in fused], axis=0) if fused else (0.0, 0.0)
    if abs(growth) < max(limits.OK_GROWTH, limits.OK_SD_SURFACE_MM / half_width, 3 * sd):
        return ""
    return (
        f"Its shadows differ in size from the model's by {growth:+.1%}. "
        "Check the model and the calibration."
    )


def jumps(stage: Stage, name: str, track: Mapping[int, Hypothesis]) -> set[int]:
    """The frames whose rotations lie far off the path through those on either side."""
    roughness = {}
    for frame, own in track.items():
        if frame - 1 in track and frame + 1 in track and stage.free_axis(name, own) is None:
            poses = np.array([track[frame + step].pose for step in (0, -1, 1)])
            _, back, ahead = np.degrees(offsets_of(poses, own.pivot)[:, 3:])
            # Out and back again is a jump. A change of pace is not.
            roughness[frame] = np.linalg.norm(back + ahead) / 2, back @ ahead > 0
    if len(roughness) < _LEAST_FRAMES_FOR_JUMPS:
        return set()
    usual = float(np.median([size for size, _ in roughness.values()]))
    limit = max(limits.JUMP_FACTOR * usual, limits.SAME_DEGREES)
    sizes = {frame: size for frame, (size, returns) in roughness.items() if returns}
    return {
        frame
        for frame, size in sizes.items()
        if size > max(limit, sizes.get(frame - 1, 0), sizes.get(frame + 1, 0))
    }
