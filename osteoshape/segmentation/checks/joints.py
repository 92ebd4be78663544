"""Two bones under one label. Every border lies on an edge, but there is a joint between them."""

from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.geometry.boxes import corner, widened
from osteoshape.segmentation.checks.borders import ON_EDGE, Finding, Slopes, patches, share_across
from osteoshape.segmentation.labels import UNMARKED
from osteoshape.segmentation.strokes.basins import Basins
from osteoshape.segmentation.strokes.merging import merged
from osteoshape.segmentation.surfaces.surface import Surface, SurfaceLattice

_LEAST_BONE, _LEAST_PART = 0.04, 0.01  # Of the label.
_JOINT_STEPS, _CUT_STEPS = 6, 3
_ANY_JOINT = 0.05
_WIDEST_JOINT = 1.4  # Times the smaller bone's volume to the power of 2/3.
_REASON = "runs across a joint"


def facing_pieces(surface: Surface, scan: SurfaceLattice, step: float) -> Finding | None:
    """Separate pieces that lie a joint space apart, where the scan's end does not part them."""
    areas = np.linalg.norm(surface.areas, axis=1)
    margin = _CUT_STEPS * step
    within = scan.holds(surface.vertices - margin) & scan.holds(surface.vertices + margin)
    for pair in combinations(patches(surface, areas > 0, areas, _LEAST_PART * areas.sum()), 2):
        larger, smaller = (surface.vertices[piece[within[piece]]] for piece in pair)
        reach = _JOINT_STEPS * step
        if (near := KDTree(larger).query(smaller, distance_upper_bound=reach)[0] < reach).any():
            return _REASON, smaller[near]
    return None


def inner_joint(slopes: Slopes, inside: Bools) -> Finding | None:
    """A joint within one piece.

    The label is divided at every neck and dark line, and its parts are joined again unless they
    meet along an edge. The scar of a growth plate is an edge too, but far wider than a joint.
    """
    basins = Basins.of(ndimage.gaussian_filter(slopes.units, 0.5), inside)
    groups, _ = merged(basins, np.full(basins.numbers.max() + 1, UNMARKED), _ANY_JOINT)
    sizes = np.bincount(groups[basins.numbers])
    large = sizes > _LEAST_PART * sizes.sum()
    parts = np.zeros(inside.shape, np.uint8)
    parts.flat[basins.sites] = (large * np.cumsum(large))[groups[basins.numbers]]
    if large.sum() < 2:
        return None
    ends, places, areas, shares = _interfaces(slopes, parts)
    volumes = np.append(0, sizes[large]) * slopes.step**3
    least, count = _LEAST_BONE * volumes.sum(), len(volumes)
    while len(ends):
        pairs, which = np.unique(np.sort(ends) @ (count, 1), return_inverse=True)
        smaller = volumes[np.array(np.divmod(pairs, count))].min(axis=0)
        both_sides = np.bincount(which, areas)
        edges = np.bincount(which, areas * shares) / both_sides
        edges[both_sides / 2 > _WIDEST_JOINT * smaller ** (2 / 3)] = 0
        if edges.min() > ON_EDGE:
            return (_REASON, places[which == smaller.argmax()]) if smaller.max() > least else None
        kept, gone = divmod(pairs[edges.argmin()], count)
        volumes[kept], volumes[gone] = volumes[kept] + volumes[gone], 0
        ends[ends == gone] = kept
        apart = ends[:, 0] != ends[:, 1]
        ends, places, areas, shares = (each[apart] for each in (ends, places, areas, shares))
    return None


def _interfaces(slopes: Slopes, parts: Ints) -> tuple[Ints, Floats, Floats, Floats]:
    """For points where two parts meet: which they are, the place, its area and its share across."""
    found = [(np.zeros((0, 2), int), np.zeros((0, 3)), np.zeros(0), np.zeros(0))]
    whole = slopes.lattice
    for part, box in enumerate(ndimage.find_objects(parts), 1):
        box, _ = widened(box, 3)
        shares = ndimage.gaussian_filter(parts[box] == part, 1, output=np.float32)
        if shares.max() > 0.5:
            lattice = SurfaceLattice(
                whole.origin + whole.step * corner(box), whole.step, shares.shape
            )
            surface = Surface.around(shares, lattice)
            beside = whole.at(parts, surface.vertices + 1.5 * slopes.step * surface.normals, 0)
            meets = (beside > 0) & (beside != part)
            ends = np.column_stack([np.full(len(beside), part), beside.astype(int)])
            areas = np.linalg.norm(surface.areas, axis=1)
            across = share_across(surface, slopes.changes(surface), 3)
            found.append((ends[meets], surface.vertices[meets], areas[meets], across[meets]))
    ends, places, areas, across = map(np.concatenate, zip(*found, strict=True))
    return ends, places, areas, across
