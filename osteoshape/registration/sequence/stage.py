"""The cameras and bones of one run, with what the run has learnt of each bone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.registration.frames.exposures import ExposureCache
from osteoshape.registration.frames.field import sample_field
from osteoshape.registration.hypothesis import Hypothesis, moved, offsets_of
from osteoshape.registration.initialisation.search import ANY_ROTATION, Region
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.quality import limits
from osteoshape.registration.sequence.setup import (
    PreparedBone,
    Setup,
    centre_at,
    field_middle,
    field_width,
    pixel_widths,
)
from osteoshape.registration.trial import Trial, View
from osteoshape.tasks import Workers

_DEPTH_SHARES = (0.85, 1.0, 1.17)  # Of the guessed depth, which one view cannot check.
_GREY_PIXEL_MM = 0.55
_NEAR_SCAN = (30.0, 35.0)  # In mm and degrees from where a neighbour's scan puts a bone.
_BESIDE_MM = 25.0


@dataclass(frozen=True)
class ScanJoint:
    """Where two bones of one scan meet, and the gap between them there."""

    centre: Floats
    gap_mm: float


class Stage:
    """
    Attributes:
        bones: The largest first, which is the easiest to find.
        opaque: By bone, whether it is metal; None until a frame has shown it.
        on_intensity: By bone, whether it is fitted to grey values; None until it has been found.
    """

    def __init__(
        self, trial: Trial, setup: Setup, options: TrackingOptions, workers: Workers
    ) -> None:
        self.trial, self.setup, self.options, self.workers = trial, setup, options, workers
        self.cameras = [view.camera for view in trial.views]
        self.exposures = ExposureCache(trial.views, setup.fields, workers)
        self.middle, self._rays_meet = field_middle(trial)
        self.field_mm = field_width(trial)
        prepared = (setup.bones[bone.name] for bone in trial.bones)
        self.bones = {b.name: b for b in sorted(prepared, key=lambda bone: -bone.model.radius)}
        self.opaque: dict[str, bool | None] = {}
        self.on_intensity: dict[str, bool | None] = {}
        for bone in trial.bones:
            self.opaque[bone.name] = None if bone.material == "auto" else bone.material == "metal"
            usable = options.grey_values and bone.ct is not None and bone.material != "metal"
            self.on_intensity[bone.name] = None if usable else False
        self.joints: dict[tuple[str, str], ScanJoint] = {}
        for a, b in combinations(self.bones.values(), 2):
            if (centre := a.solid.joint_with(b.solid)) is not None:
                joint = ScanJoint(centre, a.solid.gap(b.solid, np.eye(4)))
                self.joints[a.name, b.name] = self.joints[b.name, a.name] = joint
        self.pixel_mm = pixel_widths(trial)
        self.finest = [1 << max(round(np.log2(_GREY_PIXEL_MM / mm)), 0) for mm in self.pixel_mm]
        self._parts = {name: self._parts_of(bone) for name, bone in self.bones.items()}

    def of(self, trial: Trial, setup: Setup) -> "Stage":
        """Another trial with the same options and threads."""
        return Stage(trial, setup, self.options, self.workers)

    def with_views(self, views: Sequence[View]) -> "Stage":
        fields = list(map(sample_field, views))
        return self.of(replace(self.trial, views=views), replace(self.setup, fields=fields))

    def _parts_of(self, bone: PreparedBone) -> list[Floats]:
        """A large bone is filmed where it meets its neighbours, or without any, at either end."""
        joints = [joint.centre for (own, _), joint in self.joints.items() if own == bone.name]
        parts: list[Floats] = []
        for part in list(map(bone.solid.part_at, joints)) or bone.solid.ends:
            if all(np.linalg.norm(part - other) > 2 * _BESIDE_MM for other in parts):
                parts.append(part)
        return parts

    def part_near(self, name: str, point: Floats) -> Floats:
        return min(self._parts[name], key=lambda part: float(np.linalg.norm(part - point)))

    def around(self, name: str, pose: Floats, widening: float = 1.0) -> Region:
        """The region of the options' reach about a rough pose."""
        inside = transform_points(np.linalg.inv(pose), self.middle)
        degrees = min(self.options.search_degrees * widening**0.5, 60.0)
        return Region(
            pose, self.part_near(name, inside), self.options.search_mm * widening, degrees
        )

    def anywhere(self, name: str) -> list[list[Region]]:
        """The whole field, as the regions to search together for each part of a bone."""
        middles = [self.middle]
        if not self._rays_meet:
            depth = np.linalg.norm(self.middle - self.cameras[0].source)
            middles = [centre_at(self.cameras[0], share * depth) for share in _DEPTH_SHARES]
        return [
            [_any_rotation(part, middle, self.field_mm / 2) for middle in middles]
            for part in self._parts[name]
        ]

    def beside(self, name: str, others: Mapping[str, Hypothesis]) -> list[list[Region]]:
        """Where a bone may be, given those already found: the likeliest regions first."""
        neighbours = [other for other in others if (name, other) in self.joints]
        if not neighbours:
            found, reach = next(iter(others.values())), self.bones[name].model.radius
            position = transform_points(found.pose, found.pivot)
            reach = min(reach, self.field_mm / 4) + 2 * _BESIDE_MM
            near = [[_any_rotation(part, position, reach, True)] for part in self._parts[name]]
            return near + self.anywhere(name)
        other = min(neighbours, key=lambda other: self.joints[name, other].gap_mm)
        centre, pose = self.joints[name, other].centre, others[other].pose
        part = self.part_near(name, centre)
        postures = [pose]
        # A patella, or a carpal, lies between where two bones of its scan would carry it.
        for second in [k for k in others if (other, k) in self.joints][:1]:
            motion = offsets_of(np.array([pose, others[second].pose]), part)[1]
            if np.degrees(np.linalg.norm(motion[3:])) > _NEAR_SCAN[1] / 2:
                postures += list(moved(np.array([pose, pose]), part, np.outer([0.5, 1], motion)))
        reach = float(np.linalg.norm(part - centre)) + 2 * _BESIDE_MM
        return [
            [Region(each, part, *_NEAR_SCAN) for each in postures],
            [_any_rotation(part, transform_points(pose, centre), reach, True)],
        ]

    def conflict(self, name: str, own: Hypothesis, others: Mapping[str, Hypothesis]) -> str:
        """Why a pose cannot be right if the other bones' are. One view cannot tell."""
        solid, to_own, gaps = self.bones[name].solid, np.linalg.inv(own.pose), []
        for other, theirs in others.items() if len(self.cameras) > 1 else ():
            relative = to_own @ theirs.pose
            if solid.overlap(self.bones[other].solid, relative) > limits.MOST_OVERLAP:
                return f"It would lie inside {other}."
            if joint := self.joints.get((name, other)):
                gaps.append(solid.gap(self.bones[other].solid, relative) - joint.gap_mm)
        if gaps and min(gaps) > limits.MOST_JOINT_OPENING_MM:
            return f"It would lie {min(gaps):.0f} mm further from its neighbours than in the scan."
        return ""

    def separation(self, name: str, first: Hypothesis, second: Hypothesis) -> tuple[float, float]:
        """How far apart two poses look, in mm across the beams and in degrees, over the views."""
        here, there = (each.poses[:, :3] @ [*first.pivot, 1] for each in (first, second))
        rays = here - [camera.source for camera in self.cameras]
        across = np.cross(there - here, rays / np.linalg.norm(rays, axis=1, keepdims=True))
        ours, theirs = first.poses[:, :3, :3], second.poses[:, :3, :3]
        cosines = (np.einsum("vij,vij->v", ours, theirs) - 1) / 2
        if (axis := self.free_axis(name, first)) is not None:
            cosines = np.einsum("vi,vi->v", ours @ axis, theirs @ axis)
        degrees = np.degrees(np.arccos(np.clip(cosines, -1, 1)))
        return float(np.linalg.norm(across, axis=1).mean()), float(degrees.mean())

    def are_same(self, name: str, first: Hypothesis, second: Hypothesis) -> bool:
        mm, degrees = self.separation(name, first, second)
        return mm < limits.SAME_MM and degrees < limits.SAME_DEGREES

    def free_axis(self, name: str, hypothesis: Hypothesis) -> Floats | None:
        """The axis, in the model's coordinates, about which no frame can show a spin."""
        return None if hypothesis.on_intensity else self.bones[name].model.spin_axis


def _any_rotation(
    part: Floats, position: Floats, reach_mm: float, thorough: bool = False
) -> Region:
    return Region(make_pose(np.eye(3), position - part), part, reach_mm, ANY_ROTATION, thorough)
