"""A coarse search for poses worth refining: each of a set of turns, at its best shift."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.compiled import kernel
from osteoshape.geometry.rigid import make_pose
from osteoshape.registration.edges import CLARITY, ENU, ENV, EU, EV
from osteoshape.registration.refine import imaged_part
from osteoshape.registration.sighting import Sighting
from osteoshape.registration.silhouette import NU, NV, U, V, project

_DIRECTIONS = 12
_TURN_STEP_DEGREES = 11.0
_PEAKS_PER_VIEW = 3
_CHANCE = 0.2


@cache
def turns_within(degrees: float) -> Floats:
    """Rotations (n, 3, 3) that fill a ball evenly, starting with the identity."""
    from scipy.spatial.transform import Rotation

    steps = np.arange(-int(degrees / _TURN_STEP_DEGREES) - 1, int(degrees / _TURN_STEP_DEGREES) + 2)
    cubic = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    # A body-centred lattice leaves the smallest gaps for its number of points.
    vectors = np.concatenate([cubic, cubic + 0.5]) * _TURN_STEP_DEGREES * 2 ** (1 / 3)
    angles = np.linalg.norm(vectors, axis=1)
    order = np.argsort(angles, kind="stable")[: (angles <= degrees).sum()]
    return Rotation.from_rotvec(vectors[order], degrees=True).as_matrix()  # type: ignore[no-any-return]


@cache
def all_turns(step_degrees: float) -> Floats:
    """Rotations (n, 3, 3) about `step_degrees` apart, on a super-Fibonacci spiral."""
    from scipy.spatial.transform import Rotation

    count = round(8 * math.pi**2 / math.radians(step_degrees) ** 3)
    steps = np.arange(count) + 0.5
    near, far = np.sqrt(steps / count), np.sqrt(1 - steps / count)
    a, b = 2 * np.pi * steps / math.sqrt(2), 2 * np.pi * steps / 1.533751168755204
    quaternions = np.column_stack(
        [near * np.sin(a), near * np.cos(a), far * np.sin(b), far * np.cos(b)]
    )
    return Rotation.from_quat(quaternions).as_matrix()  # type: ignore[no-any-return]


class ShiftSearch:
    """Scores every shift of a contour in one view, by correlation with its edges' directions."""

    def __init__(self, sighting: Sighting, contour: Floats, reach_mm: float) -> None:
        self.sighting = sighting
        self.factor = sighting.coarsest_factor
        self.reach = math.ceil(reach_mm * sighting.pixels_per_mm / self.factor) + 1
        edges = sighting.edges(contour, sighting.coarsest, (self.reach + 4) * self.factor)
        self.corner = edges.grid[:2] - 2 * self.reach * self.factor
        rows, columns = (
            int(cells * edges.grid[2]) // self.factor + 4 * self.reach
            for cells in edges.starts.shape
        )
        pixels = np.empty((rows, columns, 2))
        pixels[..., 0] = np.arange(columns) * self.factor + self.corner[0]
        pixels[..., 1] = np.arange(rows)[:, None] * self.factor + self.corner[1]
        covered = sighting.evidence.covers(pixels.reshape(-1, 2), self.factor).reshape(
            rows, columns
        )
        self.maps = _direction_maps(edges.table, self.corner, self.factor, covered)

    def scores(self, pose: Floats, opaque: bool) -> Floats:
        points = self.sighting.silhouette(pose, self.sighting.coarsest, opaque)
        return _correlate(points, self.maps, self.corner, self.factor, self.reach)


def search(
    sightings: Sequence[Sighting], pose: Floats, opaque: bool, reach_mm: float, degrees: float
) -> list[Floats]:
    """A pose for each turn within `degrees` of `pose`, the most promising first."""
    contours = [sighting.silhouette(pose, sighting.coarsest, opaque) for sighting in sightings]
    seen = [s.in_view(points, s.coarsest) for s, points in zip(sightings, contours, strict=True)]
    if not any(map(len, contours)):
        return [pose]
    pivot = imaged_part(seen if any(map(len, seen)) else contours, pose)[0]
    return [
        pose for _, pose in scan(sightings, pose, pivot, opaque, reach_mm, turns_within(degrees))
    ]


def scan(
    sightings: Sequence[Sighting],
    pose: Floats,
    pivot: Floats,
    opaque: bool,
    reach_mm: float,
    turns: Floats,
) -> list[tuple[float, Floats]]:
    """The score and pose of each of the `turns` about `pivot` at its best shift, the best first."""
    views = [ShiftSearch(s, s.silhouette(pose, s.coarsest, opaque), reach_mm) for s in sightings]
    projections = np.stack([sighting.camera.projection for sighting in sightings])
    inverses = np.linalg.inv(projections[:, :, :3])
    factors = np.array([view.factor for view in views])
    reaches = np.array([view.reach for view in views])
    scores = np.empty((len(views), 2 * reaches.max() + 1, 2 * reaches.max() + 1), np.float32)
    depth_reach = reach_mm if len(views) > 1 else 0.0

    found = []
    for rotation in turns:
        turned = make_pose(rotation, pivot - rotation @ pivot) @ pose
        for view, table in zip(views, scores, strict=True):
            table[: 2 * view.reach + 1, : 2 * view.reach + 1] = view.scores(turned, opaque)
        score, shift = _best_shift(
            scores, projections, inverses, factors, reaches, pivot, depth_reach
        )
        turned[:3, 3] += shift
        found.append((score, turned))
    return sorted(found, key=lambda pair: -pair[0])


@kernel
def _direction_maps(edges: Floats, corner: Floats, factor: int, covered: Bools) -> Floats:
    """For each direction, what a contour point of that direction would score at each pixel."""
    rows, columns = covered.shape
    maps = np.empty((_DIRECTIONS, rows, columns), np.float32)
    for direction in range(_DIRECTIONS):
        for y in range(rows):
            for x in range(columns):
                maps[direction, y, x] = -_CHANCE * covered[y, x]
    falloff = np.empty((5, 5))
    for edge in edges:
        u, v = (edge[EU] - corner[0]) / factor, (edge[EV] - corner[1]) / factor
        left, top = int(u + 0.5) - 2, int(v + 0.5) - 2
        if not (0 <= left < columns - 5 and 0 <= top < rows - 5):
            continue
        for y in range(5):
            for x in range(5):
                falloff[y, x] = max(1 - ((left + x - u) ** 2 + (top + y - v) ** 2) / 7, 0.0) ** 2
        heading = math.atan2(edge[ENV], edge[ENU]) * _DIRECTIONS / (2 * math.pi) + _DIRECTIONS
        for direction in range(int(heading + 0.5) - 1, int(heading + 0.5) + 2):
            weight = edge[CLARITY] * (1 - ((direction - heading) / 1.5) ** 2)
            plane = direction % _DIRECTIONS
            for y in range(5):
                for x in range(5):
                    value = weight * falloff[y, x] - _CHANCE
                    maps[plane, top + y, left + x] = max(maps[plane, top + y, left + x], value)
    return maps


@kernel
def _correlate(points: Floats, maps: Floats, corner: Floats, factor: int, reach: int) -> Floats:
    side = 2 * reach + 1
    scores = np.zeros((side, side), np.float32)
    for point in points:
        u, v = (point[U] - corner[0]) / factor - reach, (point[V] - corner[1]) / factor - reach
        if not (0 <= u < maps.shape[2] - side and 0 <= v < maps.shape[1] - side):
            continue
        left, top = np.uint64(u + 0.5), int(v + 0.5)
        heading = math.atan2(point[NV], point[NU]) * _DIRECTIONS / (2 * math.pi) + _DIRECTIONS
        direction = int(heading + 0.5) % _DIRECTIONS
        for y in range(side):
            for x in range(np.uint64(side)):  # Unsigned indices let the loop vectorise.
                scores[y, x] += maps[direction, top + y, left + x]
    return scores


@kernel
def _best_shift(
    scores: Floats,
    projections: Floats,
    inverses: Floats,
    factors: Ints,
    reaches: Ints,
    pivot: Floats,
    depth_reach: float,
) -> tuple[float, Floats]:
    """The shift in space with the best sum over the views, sought on the rays of their peaks."""
    homes = np.empty((len(scores), 3))
    for view in range(len(scores)):
        homes[view, 0], homes[view, 1], homes[view, 2] = project(
            projections[view], pivot[0], pivot[1], pivot[2]
        )
    best, best_shift, place = -np.inf, np.zeros(3), np.empty(3)
    for view in range(len(scores)):
        reach = reaches[view]
        left = scores[view].copy()
        for _ in range(_PEAKS_PER_VIEW):
            peak_x = peak_y = reach
            for y in range(2 * reach + 1):
                for x in range(2 * reach + 1):
                    if left[y, x] > left[peak_y, peak_x]:
                        peak_x, peak_y = x, y
            left[max(peak_y - 2, 0) : peak_y + 3, max(peak_x - 2, 0) : peak_x + 3] = -np.inf
            u = homes[view, 0] + (peak_x - reach) * factors[view]
            v = homes[view, 1] + (peak_y - reach) * factors[view]
            steps = 2 * reach if depth_reach > 0 else 0
            for step in range(2 * steps + 1):  # Nearest first, so that a tie moves the least.
                depth = homes[view, 2] + depth_reach * ((step + 1) // 2) * (-1) ** step / max(
                    steps, 1
                )
                for i in range(3):
                    place[i] = inverses[view, i, 0] * (u * depth - projections[view, 0, 3])
                    place[i] += inverses[view, i, 1] * (v * depth - projections[view, 1, 3])
                    place[i] += inverses[view, i, 2] * (depth - projections[view, 2, 3])
                total = 0.0
                for other in range(len(scores)):
                    ou, ov, _ = project(projections[other], place[0], place[1], place[2])
                    ou = (ou - homes[other, 0]) / factors[other] + reaches[other] + 0.5
                    ov = (ov - homes[other, 1]) / factors[other] + reaches[other] + 0.5
                    if min(ou, ov) >= 0 and max(ou, ov) < 2 * reaches[other] + 1:
                        total += scores[other, int(ov), int(ou)]
                if total > best:
                    best = total
                    for i in range(3):
                        best_shift[i] = place[i] - pivot[i]
    return best, best_shift
