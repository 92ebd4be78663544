"""From a trial's poses to its joints' curves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.spaces import Space
from osteoshape.kinematics.axes import bone_kind
from osteoshape.kinematics.axes.choice import bone_axes, check_own
from osteoshape.kinematics.axes.finding import as_femoral_part, as_tray
from osteoshape.kinematics.axes.shapes.fitting import unit
from osteoshape.kinematics.contact import Compartment, Contact, knee_contact
from osteoshape.kinematics.contact.pair import JointSpace, outer_face, pair_contact
from osteoshape.kinematics.contact.replacement import (
    Replacement,
    condyle_centres,
    measure_replacement,
)
from osteoshape.kinematics.joints import KNEE, Coordinates, Joint, lateral_sign
from osteoshape.kinematics.joints.angles import Angles, joint_angles
from osteoshape.kinematics.joints.helical import LEAST_STEP_DEGREES, HelicalAxes, helical_axes
from osteoshape.kinematics.joints.pairing import (
    Pair,
    default_reference,
    distinctly_named,
    named_joint,
    plain_joint,
    require_order,
    usual_joints,
    with_neighbours,
)
from osteoshape.kinematics.joints.zero import check_zero
from osteoshape.kinematics.segmented import segmentation_notes
from osteoshape.kinematics.skeleton import Skeleton, in_axes
from osteoshape.registration.fit import Fit
from osteoshape.registration.joint_setup import JointSetup, JointSpec, Side
from osteoshape.registration.trial import Trial

__all__ = ["Motion", "Pair", "analyse_motion", "check_axes", "default_reference"]

# Depth is about ten times less certain than the rest, so this share of it outweighs them.
_RESTS_ON_DEPTH = 0.2


@dataclass(frozen=True, eq=False)
class Motion:
    """
    Attributes:
        axes: By bone, the poses from anatomical coordinates to the model's, found or given. A bone
            with other axes at its other end has those too, as in "tibia at ankle".
        contact: Of the first tibiofemoral joint, if there is one.
        notes: For the user: why a joint has no clinical angles, or what its curves rest on.
        source: Which poses it comes from, such as "raw" or "smoothed".
        times: The seconds of all the trial's frames, if its files state them.
        replacement: The lowest points, if that joint is a knee replacement.
        joint_spaces: Of the other joints, where the trial asks for them.
        helical_axes: Of each joint that turns far enough, where the trial asks for them.
        spaces: By the names in `axes`, the space of the model's numbers.
    """

    joints: Sequence[Joint]
    axes: Mapping[str, Floats]
    contact: Contact | None
    notes: Sequence[str]
    source: str
    times: Floats | None = None
    spaces: Mapping[str, Space] = field(default_factory=dict)
    replacement: Replacement | None = None
    joint_spaces: Sequence[JointSpace] = ()
    helical_axes: Sequence[HelicalAxes] = ()


def analyse_motion(
    trial: Trial,
    fits: Sequence[Fit],
    axes: Mapping[str, Floats] | None = None,
    pairs: Sequence[Pair] = (),
    source: str = "as given",
) -> Motion:
    """Clinical angles where the bones and the side are known, and else plain relative motion.

    Args:
        axes: By bone, in place of its own `axes` or the automatic ones.
        pairs: The reference and the moving bone of each joint. By default the joints are those
            that the trial lists, or else the usual ones and those of neighbouring bones.
    """
    skeleton = Skeleton(trial, fits, axes or {})
    analysis = _Analysis(skeleton)
    for spec in _chosen_joints(skeleton, pairs):
        analysis.add(joint_angles(skeleton, spec, not pairs and not skeleton.setup.joints))
    return analysis.motion(source)


def check_axes(trial: Trial) -> None:
    """Refuse own axes and joints, as `analyse_motion` would, before any pose is known."""
    skeleton = Skeleton(trial, [], {})
    for spec in skeleton.setup.joints or usual_joints(skeleton.names):
        require_order(spec)
        check_own(skeleton, spec)
        check_zero(skeleton, spec.bones)


def _chosen_joints(skeleton: Skeleton, pairs: Sequence[Pair]) -> list[JointSpec]:
    setup, names = skeleton.setup, skeleton.names
    if pairs:
        specs = [
            spec
            for pair in dict.fromkeys(pairs)
            for spec in [each for each in setup.joints if each.bones == pair]
            or [named_joint(*pair)]
        ]
        specs = distinctly_named(specs)
        JointSetup(specs).require_bones(names)
        return specs
    specs = list(setup.joints) or with_neighbours(names, usual_joints(names), skeleton.gap)
    for length in setup.lengths:
        if all(set(spec.bones) != set(length.bones) for spec in specs):
            specs.append(plain_joint(*length.bones))
    return specs


class _Analysis:
    """The joints so far, with all that is measured on them and what there is to say about them."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton, self._setup = skeleton, skeleton.setup
        self._joints: list[Joint] = []
        self._axes, self._spaces = dict(skeleton.own), dict(skeleton.spaces)
        self._notes = segmentation_notes(skeleton.trial.bones)
        self._contact: Contact | None = None
        self._replacement: Replacement | None = None
        self._joint_spaces: list[JointSpace] = []
        self._helical: list[HelicalAxes] = []

    def add(self, angles: Angles) -> None:
        joint, side = angles.joint, angles.side
        self._notes += angles.notes
        if angles.has_axes:
            self._keep_axes(joint)
        measures = [angles.coordinates, *self._lengths(joint)]
        for length in measures[1:]:
            joint = replace(joint, curves={**joint.curves, **joint.measure(length)})
        if joint.type == "tibiofemoral" and side and self._contact is None:
            joint = self._with_knee_contact(joint, side, measures)
        elif self._setup.contact or self._setup.surfaces.keys() >= {joint.reference, joint.moving}:
            try:
                self._joint_spaces.append(pair_contact(joint, *self._surfaces(joint)))
            except InputError as error:
                self._notes.append(f"{joint.name} has no joint space: {error}.")
        if self._setup.helical_axes:
            self._add_helical_axes(joint)
        if len(self._skeleton.trial.views) == 1:
            self._note_depth(joint, measures)
        self._joints.append(joint)

    def motion(self, source: str) -> Motion:
        skeleton = self._skeleton
        for name in (name for joint in self._joints for name in (joint.reference, joint.moving)):
            if name in self._axes:
                continue
            if not bone_kind(name):
                self._axes[name] = bone_axes(skeleton, name, skeleton.trial.side).frame
            elif (frame := skeleton.knee_axes(name)) is not None:
                self._axes[name] = frame
        if self._setup.zero is not None:
            posture = "CT" if self._setup.zero == "ct" else "static trial"
            self._notes.append(f"Angles and positions are zero in the posture of the {posture}.")
        return Motion(
            self._joints,
            self._axes,
            self._contact,
            list(dict.fromkeys(self._notes)),
            source,
            skeleton.trial.times,
            self._spaces,
            self._replacement,
            self._joint_spaces,
            self._helical,
        )

    def _keep_axes(self, joint: Joint) -> None:
        """A bone's own name is kept for its axes at the knee, if it has any."""
        for name, frame in zip((joint.reference, joint.moving), joint.axes, strict=True):
            reserved = joint.type not in (None, *KNEE) and self._skeleton.joint_types(name) & {
                *KNEE
            }
            first = self._axes.get(name, None if reserved else frame)
            is_first = first is not None and np.array_equal(first, frame)
            key = name if is_first else f"{name} at {joint.name}"
            self._axes[key], self._spaces[key] = frame, self._spaces[name]

    def _lengths(self, joint: Joint) -> list[Coordinates]:
        pair, lengths = (joint.reference, joint.moving), list[Coordinates]()
        for length in self._setup.lengths:
            if set(length.bones) == set(pair):
                ends = [
                    transform_points(np.linalg.inv(axes), length.points[length.bones.index(name)])
                    for name, axes in zip(pair, joint.axes, strict=True)
                ]
                lengths.append(partial(_distance, length.column, *ends))
        return lengths

    def _surfaces(self, joint: Joint) -> list[Mesh]:
        """Each bone's cartilage or insert, or else the bone, in its axes."""
        meshes, layers = self._skeleton.meshes, self._setup.surfaces
        return [
            in_axes(
                outer_face(layers[name], meshes[name]) if name in layers else meshes[name], axes
            )
            for name, axes in zip((joint.reference, joint.moving), joint.axes, strict=True)
        ]

    def _with_knee_contact(self, joint: Joint, side: Side, measures: list[Coordinates]) -> Joint:
        meshes = self._skeleton.meshes
        part = as_femoral_part(meshes[joint.reference])
        if part and (tray := as_tray(meshes[joint.moving])):
            curves, found = measure_replacement(joint, part, tray, side)
            joint = replace(joint, curves={**joint.curves, **curves})
            self._replacement = replace(found, joint=joint)
            measures.append(condyle_centres(joint, part, side))
            if joint.moving not in self._setup.surfaces:
                # A bare tray's nearest point is on its rim, which nothing touches.
                lowest = [points * (lateral_sign(side), 1, 1) for points in found.lowest.values()]
                medial, lateral = (Compartment(each * (1, 1, 0), each[:, 2]) for each in lowest)
                self._contact = Contact(joint, side, medial, lateral, np.empty((0, 3)), {})
                return joint
        try:
            femur, tibia = self._surfaces(joint)
            self._contact = knee_contact(joint, femur, tibia, side)
        except InputError as error:
            self._notes.append(f"There are no closest points: {error}.")
        return joint

    def _add_helical_axes(self, joint: Joint) -> None:
        meshes = [self._skeleton.meshes[name] for name in (joint.reference, joint.moving)]
        if found := helical_axes(joint, *map(in_axes, meshes, joint.axes)):
            self._helical.append(found)
        else:
            self._notes.append(
                f"{joint.name} has no helical axes: it turns by less than {LEAST_STEP_DEGREES}° "
                "between its ok frames."
            )

    def _note_depth(self, joint: Joint, measures: Sequence[Coordinates]) -> None:
        """Name the curves that change when the moving bone goes along the beam."""
        if not len(rows := joint.best_rows):
            return
        source, beams = (
            self._skeleton.trial.views[0].camera.source,
            np.zeros((len(joint.frames), 6)),
        )
        for row in rows:
            pose = self._skeleton.fits[joint.reference][int(joint.frames[row])].pose
            assert pose is not None
            seen_from = transform_points(np.linalg.inv(pose @ joint.axes[0]), source)
            beams[row, :3] = unit(joint.relative[row, :3, 3] - seen_from)
        moved = replace(joint, covariance=beams[:, :, None] * beams[:, None])
        names = [
            name
            for coordinates in measures
            for name, curve in moved.measure(coordinates).items()
            if np.median(curve.sd[rows]) > _RESTS_ON_DEPTH
        ]
        self._notes.append(
            f"With one view, depth is weakly determined. In {joint.name}, these rest on it: "
            f"{', '.join(names)}, and any gaps and closest points."
        )


def _distance(name: str, still: Floats, moving: Floats, relative: Floats) -> dict[str, Floats]:
    return {name: np.linalg.norm(relative[:, :3] @ np.append(moving, 1) - still, axis=1)}
