"""Rough poses of a bone within a region, from its contours or from its CT."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.gmm.pyramid import ViewPyramid
from osteoshape.registration.initialisation.drr_scores import DrrScores, SearchImage
from osteoshape.registration.initialisation.edge_scores import EdgeScores
from osteoshape.registration.initialisation.rotations import all_rotations, rotations_within
from osteoshape.registration.initialisation.translations import scan
from osteoshape.registration.intensity.density import VoxelCloud
from osteoshape.tasks import Workers

ANY_ROTATION = 180.0
_GLOBAL_STEP_DEGREES = 17.0
_THOROUGH_STEP_DEGREES = 14.0
_LOCAL_STEP_DEGREES = 11.0
_MOST_TRANSLATIONS = 80  # Each way. It bounds the cost for a small bone in a large field.
_ROTATIONS_PER_TASK = 50
# Pixels this coarse cannot place a bone, but they do rule out most of its rotations.
_SIFTING_FINENESS, _SIFTED_SHARE = 0.55, 0.25
_STARTS_PER_PLACE = 10
_PLACE_MM = 25.0
_SAME_DEGREES = 8.0
_SAME_MM = 4.0

# A bone's voxels at some fineness, with each view's image in pixels that suit them.
DrrInputs = Callable[[float], tuple[VoxelCloud, Sequence[SearchImage]]]


class Region(NamedTuple):
    """The poses within `reach_mm` and `degrees` of `pose`, rotated about the model's `pivot`.

    A `thorough` search of all rotations looks at the edges in finer steps.
    """

    pose: Floats
    pivot: Floats
    reach_mm: float
    degrees: float
    thorough: bool = False

    @property
    def position(self) -> Floats:
        return transform_points(self.pose, self.pivot)

    @property
    def is_global(self) -> bool:
        return self.degrees == ANY_ROTATION


def edge_starts(
    pyramids: Sequence[ViewPyramid], region: Region, opaque: bool, count: int
) -> list[Floats]:
    """The poses whose contours lie best on the edges, the best first."""
    reach_px = region.reach_mm * pyramids[0].pixels_per_mm
    while reach_px > _MOST_TRANSLATIONS * pyramids[0].coarsest_factor:
        pyramids = [each.coarser() for each in pyramids]
    if region.is_global and not region.thorough:
        pyramids = [each.coarser() for each in pyramids]
    step = _THOROUGH_STEP_DEGREES if region.thorough else _GLOBAL_STEP_DEGREES
    views = [EdgeScores(each, region.pose, opaque, region.reach_mm) for each in pyramids]
    scores, poses = scan(
        views, region.pose, region.pivot, _rotations(region, step), region.reach_mm
    )
    return _spread(scores, poses, region.pivot)[:count]


def drr_starts(inputs: DrrInputs, region: Region, count: int, workers: Workers) -> list[Floats]:
    """The poses whose projected CT is most like the frames, the best first.

    Many coarse poses each climb to their best rotation, and the best of those do so in more detail.
    """

    def views(fineness: float, position: Floats, reach_mm: float) -> list[DrrScores]:
        cloud, images = inputs(fineness)
        return [DrrScores(image, cloud, position, reach_mm) for image in images]

    def climb(pose: Floats, fineness: float, degrees: float) -> tuple[float, Floats]:
        near = views(fineness, transform_points(pose, region.pivot), _SAME_MM)
        rotations = rotations_within(1.15 * degrees, degrees)
        scores, poses = scan(near, pose, region.pivot, rotations, _SAME_MM)
        return float(scores.max()), poses[scores.argmax()]

    def everywhere(rotations: Floats, fineness: float) -> tuple[Floats, Floats]:
        whole = views(fineness, region.position, region.reach_mm)
        tasks = np.array_split(rotations, len(rotations) // _ROTATIONS_PER_TASK + 1)
        each = partial(scan, whole, region.pose, region.pivot, reach_mm=region.reach_mm)
        scores, poses = map(np.concatenate, zip(*workers.map(each, tasks), strict=True))
        return scores, poses

    rotations = _rotations(region, _GLOBAL_STEP_DEGREES)
    if region.is_global:
        promising = np.argsort(-everywhere(rotations, _SIFTING_FINENESS)[0], kind="stable")
        rotations = rotations[promising[: int(_SIFTED_SHARE * len(rotations))]]
    poses = _spread(*everywhere(rotations, 1.0), region.pivot)
    if not region.degrees:
        return poses
    for kept, fineness, degrees in (12 * count, 1.0, 8.0), (3 * count, 1.6, 4.5):
        inputs(fineness)  # Once, before the threads ask for it.
        poses = poses[: kept if region.is_global else (kept + 2) // 3 + 1]
        climbed = workers.map(partial(climb, fineness=fineness, degrees=degrees), poses)
        scores, found = map(np.array, zip(*climbed, strict=True))
        poses = _distinct(found[np.argsort(-scores, kind="stable")], region.pivot)
    return poses[:count]


def _rotations(region: Region, global_step: float) -> Floats:
    if region.is_global:
        return all_rotations(global_step)
    return rotations_within(region.degrees, _LOCAL_STEP_DEGREES)


def _spread(scores: Floats, poses: Floats, pivot: Floats) -> list[Floats]:
    """The best first, but only a few at any one place, where clutter may suit many rotations."""
    poses = poses[np.argsort(-scores, kind="stable")]
    places = np.clip((poses[:, :3] @ [*pivot, 1]) // _PLACE_MM, -1e4, 1e4) @ (1, 3e4, 9e8)
    order = np.argsort(places, kind="stable")
    ranks = np.empty(len(poses), int)
    ranks[order] = np.arange(len(poses)) - np.searchsorted(places[order], places[order])
    return list(poses[np.argsort(ranks >= _STARTS_PER_PLACE, kind="stable")])


def _distinct(poses: Floats, pivot: Floats) -> list[Floats]:
    positions = poses[:, :3] @ [*pivot, 1]
    traces = np.einsum("aij,bij->ab", poses[:, :3, :3], poses[:, :3, :3])
    same = traces > 1 + 2 * np.cos(np.radians(_SAME_DEGREES))
    same &= np.linalg.norm(positions - positions[:, None], axis=-1) < _SAME_MM
    return list(poses[~np.tril(same, -1).any(axis=1)])
