"""The axes of a knee replacement's parts, from the flat faces that are seated on the bones."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.geometry.simplify import sample_points, surface_area
from osteoshape.kinematics.axes.reference import frame_along, frame_upright
from osteoshape.kinematics.axes.shapes.fitting import commonest_direction, flats, kept_tidy, unit
from osteoshape.registration.joint_setup import Side

_POINTS = 60_000
_FEW = 6000
_WIDTHS_MM = (45, 105)
_SHARPENING = (6, 4, 3, 2, 1, 1, 0.5)  # Cones that close in on a flat face's normal, in degrees.
_LEAST_CUT_MM2 = 100
_NOTCH_SHARE = 0.3  # Of the width. It holds the notch, the box and the cam, but no condyle.
_FLEXION_ARC = np.radians(np.arange(10, 101, 5))
_SURE_FLANGE_MM = 3
_PIXEL_MM = 0.5


@dataclass(frozen=True, eq=False)
class FemoralPart:
    """
    Attributes:
        condyles: The vertices (n, 3) of the left and the right condyle that can be lowest.
        centres: (2, 3), of circles on their flexion surfaces. All are in the model's coordinates.
        side: The knee that it is made for, unless its flange is symmetric.
    """

    frame: Floats
    condyles: tuple[Floats, Floats]
    centres: Floats
    side: Side | None


@dataclass(frozen=True, eq=False)
class Tray:
    """`outline` is a closed line (n, 3) round its plate, in the model's coordinates."""

    frame: Floats
    outline: Floats


def femoral_part(mesh: Mesh) -> FemoralPart | None:
    """z is square to the distal cut, and x lies in the posterior one. The origin is midway
    between the condyles' centres. None for a surface that has no such cuts."""
    mesh = kept_tidy(mesh)
    points, normals = sample_points(mesh, _POINTS)
    frame = _on_cuts(points, normals, surface_area(mesh))
    if frame is None:
        return None
    x, y, z = transform_points(np.linalg.inv(frame), points).T
    if not _WIDTHS_MM[0] < np.ptp(x) < _WIDTHS_MM[1]:
        return None
    # The flange is one piece, and the notch parts the condyles.
    middle, ends = np.abs(x - (x.min() + x.max()) / 2) < 5, (y > y.max() - 12, y < y.min() + 12)
    if middle[ends[0]].mean() < middle[ends[1]].mean():
        frame, x, y = frame @ np.diag([-1.0, -1, 1, 1]), -x, -y
    behind = x[y < 0]
    frame = frame @ make_pose(np.eye(3), [(behind.min() + behind.max()) / 2, 0, 0])
    vertices = transform_points(np.linalg.inv(frame), mesh.vertices)
    halves = [vertices[way * vertices[:, 0] > _NOTCH_SHARE * np.ptp(behind) / 2] for way in (-1, 1)]
    if min(map(len, halves)) < len(_FLEXION_ARC):
        return None
    left, right = (half[ConvexHull(half, qhull_options="QJ").vertices] for half in halves)
    centres = np.array([_flexion_centre(left), _flexion_centre(right)])
    flange = y > y.max() - 15
    lean = x[flange & (z > z[flange].max() - 3)].mean() - (behind.min() + behind.max()) / 2
    return FemoralPart(
        frame @ make_pose(np.eye(3), centres.mean(axis=0) * (0, 1, 1)),
        (transform_points(frame, left), transform_points(frame, right)),
        transform_points(frame, centres),
        None if abs(lean) < _SURE_FLANGE_MM else "right" if lean > 0 else "left",
    )


def _on_cuts(points: Floats, normals: Floats, area: float) -> Floats | None:
    """The distal cut is square to two that face one another, the anterior and the posterior."""
    centre = points.mean(axis=0)
    inner = (unit(centre - points) * normals).sum(axis=1) > 0.2
    few = normals[:_FEW][inner[:_FEW]]
    if not len(few):
        return None
    tried, shares = flats(few, 3)
    areas, cuts = shares * inner.mean() * area, list[tuple[Floats, float, Floats]]()
    while areas.max() > _LEAST_CUT_MM2 and len(cuts) < 10:
        normal = commonest_direction(normals[inner], tried[areas.argmax()], _SHARPENING)
        on = inner & (normals @ normal > np.cos(np.radians(3)))
        cuts.append((normal, areas.max(), points[on].mean(axis=0)))
        areas[tried @ tried[areas.argmax()] > np.cos(np.radians(12))] = 0
    best, frame = 0.0, None
    for distal, distal_area, _ in cuts:
        walls = [cut for cut in cuts if abs(cut[0] @ distal) < np.sin(np.radians(12))]
        for normal, wall_area, middle in walls:
            for other, other_area, other_middle in walls:
                # A box's walls face one another too, but across 15 to 25 mm.
                apart = (other_middle - middle) @ normal
                squarer = abs(normal @ distal) <= abs(other @ distal)
                score = distal_area * min(wall_area, other_area)
                if normal @ other < -0.95 and 28 < apart < 75 and squarer and score > best:
                    best, frame = score, frame_upright(centre, np.cross(normal, distal), distal)
    return frame


def _flexion_centre(condyle: Floats) -> Floats:
    """A circle reaches its radius beyond its centre in every direction."""
    ways = np.column_stack([-np.sin(_FLEXION_ARC), -np.cos(_FLEXION_ARC)])
    reaches = condyle[:, 1:] @ ways.T
    y, z, _ = np.linalg.lstsq(np.column_stack([ways, np.ones(len(ways))]), reaches.max(axis=0))[0]
    return np.array([condyle[reaches.argmax(axis=0), 0].mean(), y, z])


def tray(mesh: Mesh) -> Tray | None:
    """z is square to the plate and x along its width. The origin is on the floor that holds the
    insert, in the middle of the outline's box. None for a surface that has no such plate."""
    mesh = kept_tidy(mesh)
    area = surface_area(mesh)
    if not 2000 < area < 40_000:
        return None
    points, normals = sample_points(mesh, 2 * _POINTS)
    tried, shares = flats(normals[:_FEW], 3)
    up = commonest_direction(normals, tried[shares.argmax()], _SHARPENING)
    heights, facing = points @ up, normals @ up
    plate = np.median(heights[np.abs(facing) > 0.99])
    if heights.max() - plate > plate - heights.min():  # The keel reaches further than the rim.
        up, heights, facing, plate = -up, -heights, -facing, -plate
    near = np.abs(heights - plate) < 10
    levels = [heights[near & (way * facing > 0.99)] for way in (1, -1)]
    if not len(levels[1]):
        return None
    underside = _commonest_level(levels[1])
    floor = _commonest_level(levels[0]) if len(levels[0]) > len(levels[1]) / 4 else underside
    frame = frame_upright(floor * up, np.linalg.svd(up[None])[2][1], up)
    places = transform_points(np.linalg.inv(frame), points)[:, :2]
    inside = _filled(places[heights > underside - 1])
    keel = _filled(places[np.abs(heights - underside + 8) < 2])
    widest = np.linalg.eigh(np.cov(inside.T))[1][:, 1]
    turn = np.array([widest, (-widest[1], widest[0])])
    x, y = turn @ (inside - inside.mean(axis=0)).T
    # A plate is wider behind than in front, and any notch is behind.
    turn *= -np.sign((x**2 * y).sum())
    frame = frame @ frame_along(np.zeros(3), np.append(turn[0], 0), np.eye(3)[2])
    rim = transform_points(np.linalg.inv(frame), points[heights > underside - 1])[:, :2]
    width, depth = np.ptp(rim, axis=0)
    seated = len(levels[1]) / len(points) * area / (len(inside) * _PIXEL_MM**2)
    is_plate = seated > 0.4 and len(keel) < len(inside) / 2 and floor >= underside
    if not (is_plate and _WIDTHS_MM[0] < width < _WIDTHS_MM[1] and 1.2 < width / depth < 2):
        return None
    middle = (rim.min(axis=0) + rim.max(axis=0)) / 2
    frame = frame @ make_pose(np.eye(3), [*middle, 0])
    return Tray(frame, transform_points(frame, _outline(rim - middle)))


def _commonest_level(heights: Floats) -> float:
    ordered = np.sort(heights)
    ends = np.searchsorted(ordered, ordered + 0.2)
    first = int((ends - np.arange(len(ordered))).argmax())
    return float(np.median(ordered[first : ends[first]]))


def _filled(places: Floats) -> Floats:
    """A grid of points (n, 2) over the area that these cover or enclose."""
    if not len(places):
        return places
    corner = places.min(axis=0) - 5 * _PIXEL_MM
    cells = ((places - corner) / _PIXEL_MM).astype(int)
    grid = np.zeros(cells.max(axis=0) + 6, bool)
    grid[tuple(cells.T)] = True
    grid = ndimage.binary_fill_holes(ndimage.binary_closing(grid, iterations=2))
    return np.asarray(corner + _PIXEL_MM * (np.argwhere(grid) + 0.5))


def _outline(places: Floats) -> Floats:
    sectors = np.round(np.degrees(np.arctan2(places[:, 1], places[:, 0])) / 2)
    inwards = np.argsort(-np.linalg.norm(places, axis=1))
    outermost = inwards[np.unique(sectors[inwards], return_index=True)[1]]
    return np.pad(places[[*outermost, outermost[0]]], ((0, 0), (0, 1)))
