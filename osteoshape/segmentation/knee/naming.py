"""Giving each voxel of bone to one of the matched bones, or to none.

The templates only mark the cores that they lie in. The marks then spread through the bone that
the network found, so a result has the scan's shapes and not the templates'.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import ndimage, sparse

from osteoshape.arrays import Array, Bools, Floats, Ints
from osteoshape.geometry.boxes import corner, widened
from osteoshape.geometry.rigid import transform_points
from osteoshape.segmentation.knee.bone_map import BoneMap
from osteoshape.segmentation.knee.far_ends import at_joint
from osteoshape.segmentation.knee.matching import Match
from osteoshape.segmentation.knee.network import CORE_MM

_MARK_DEPTH_MM = 2.0
_LEAST_CORE_VOXELS = 30
_SHARED_CORE = 0.3
_NEAR_MM, _SHAFT_SPREAD = 3, 0.06
_NEAR_SHARE = 0.6
_SLENDER_MM, _LONG_MM = 5.5, 12  # A core's standard deviations across and along it.
_JOINT_VOXELS, _RIM_VOXELS = 3, 3
_SAMPLES = 300
_NEIGHBOUR_MM = 25
_LEEWAY_MM = {"femur": 6, "tibia": 4, "fibula": 4}  # Twice as far as a far end may stand out.
OTHER = 255  # Marks bone that is none of those matched.


def name_bones(
    bones: BoneMap, matches: Sequence[Match], ends: Mapping[int, Match], known: Array | None = None
) -> Array:
    """Labels on the map's grid: 1 for the first match, and so on.

    Args:
        ends: The far ends of those labels that have one in the scan.
        known: Labels that hold, where they are not 0.
    """
    cores, _ = ndimage.label(bones.core > 0)
    marks = _template_marks(bones, cores, [*enumerate(matches, 1), *ends.items()])
    allowed = (bones.bone > 0) | (cores > 0)
    if known is not None:
        marks = np.where(known > 0, known, marks)
        allowed |= (known > 0) & (known != OTHER)
    bodies, _ = ndimage.label(allowed)
    marked_cores, marked_bodies = (set(np.unique(each[marks > 0])) for each in (cores, bodies))
    for core, box in enumerate(ndimage.find_objects(cores), 1):
        inside = cores[box] == core
        if core in marked_cores or np.count_nonzero(inside) < _LEAST_CORE_VOXELS:
            continue
        indices = np.argwhere(inside) + corner(box)
        sample = indices[:: len(indices) // _SAMPLES + 1] @ bones.steps
        _, width, length = np.sqrt(np.linalg.eigvalsh(np.cov(sample.T)).clip(0))
        if width < _SLENDER_MM and length > _LONG_MM:
            marks[box][inside] = _nearest_match(sample, matches, ends, only="fibula")
        # A slender shaft's core comes in pieces, and the marks reach short ones through the bone.
        elif width >= _SLENDER_MM or bodies[tuple(indices[0])] not in marked_bodies:
            marks[box][inside] = _nearest_match(sample, matches, ends)
    for label, end in ends.items():
        _mark_neighbours(marks, bones, cores, label, end, ends.values())
    labels = _flooded(marks, allowed, bones.bone + bones.core)
    labels[labels == OTHER] = 0
    return _parted(labels, cores > 0)


def _template_marks(bones: BoneMap, cores: Ints, matches: Sequence[tuple[int, Match]]) -> Array:
    """Each match's label, just inside it, in the cores that it lies in."""
    marks = np.zeros(cores.shape, np.uint8)
    places = [_marks(bones, cores, found) for _, found in matches]
    votes = np.array([np.bincount(cores[at], minlength=cores.max() + 1) for at in places])
    labels = np.array([label for label, _ in matches])
    for (label, found), at, own in zip(matches, places, votes, strict=True):
        # Two bones share a core only where a good part of each template lies in it.
        shares = (own > _SHARED_CORE * len(found.template.points)) & (found.quality > 0)
        owned = (labels[votes.argmax(axis=0)] == label) & (own > 0.1 * own.sum()) | shares
        owned[0] = False
        marks[tuple(axis[owned[cores[at]]] for axis in at)] = label
    return marks


def _mark_neighbours(
    marks: Array, bones: BoneMap, cores: Ints, label: int, end: Match, ends: Iterable[Match]
) -> None:
    """Mark the foot or the pelvis as other bone, even if its core runs into this bone's."""
    corners = bones.indices(transform_points(end.pose, end.points))
    reach = _NEIGHBOUR_MM / np.linalg.norm(bones.steps, axis=1)
    limits = corners.min(axis=0) - reach, corners.max(axis=0) + reach
    box = tuple(map(slice, *np.clip(limits, 0, cores.shape).astype(int)))
    near, marked = cores[box], marks[box]
    own, taken = np.unique(near[marked == label]), np.unique(cores[(marks > 0) & (marks != label)])
    free = (near > 0) & np.isin(marked, (0, label)) & (np.isin(near, own) | ~np.isin(near, taken))
    places = (np.argwhere(free) + corner(box)) @ bones.steps
    clearance = np.where(at_joint(end, places), np.inf, 0)
    for each in ends:
        distances, heights = each.offsets(places)
        distances[(heights < 0) & (distances < _NEIGHBOUR_MM)] = 0
        clearance = np.minimum(clearance, distances - CORE_MM)
    # A bone's own core may stand a little out from the template, but no other core is its own.
    leeway = np.where(np.isin(near[free], own), _LEEWAY_MM[end.template.name], 0)
    outside, foreign = np.zeros((2, *free.shape), bool)
    outside[free], foreign[free] = clearance > 0, clearance > leeway
    foreign &= ~ndimage.binary_propagation(foreign & (marked == label), mask=outside)  # Scribbled.
    marked[ndimage.binary_propagation(foreign, mask=outside) & (marked == 0)] = OTHER


def _parted(labels: Array, cores: Bools) -> Array:
    """Across a narrow joint, one bone may have flooded the other's cortex.

    So beside another bone, each keeps only what lies around its own core. The smaller bone's tip
    may be too thin for a core, so that bone gives up only what lies around the larger one's.
    """
    parted, sizes = labels.copy(), np.bincount(labels[labels > 0], minlength=1)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if box:
            box, _ = widened(box, _RIM_VOXELS + 1)
            own, larger = labels[box] == label, (sizes > sizes[label])[labels[box]]
            smaller = (labels[box] > 0) & ~own & ~larger
            contested = ndimage.maximum_filter(smaller, 2 * _JOINT_VOXELS + 1)
            contested |= ndimage.binary_dilation(larger & cores[box], iterations=_RIM_VOXELS + 1)
            near = ndimage.binary_dilation(own & cores[box], iterations=_RIM_VOXELS)
            parted[box][own & contested & ~near] = 0
    return parted


def _marks(bones: BoneMap, cores: Ints, found: Match) -> tuple[Ints, ...]:
    """The voxels just inside a matched template."""
    points = found.points - _MARK_DEPTH_MM * found.template.normals
    indices = np.rint(bones.indices(transform_points(found.pose, points))).astype(int)
    return tuple(indices[((indices >= 0) & (indices < cores.shape)).all(axis=1)].T)


def _nearest_match(
    places: Floats, matches: Sequence[Match], ends: Mapping[int, Match], only: str = ""
) -> int:
    """The label for a core that no template marks, such as a shaft's beyond a break."""
    shares = []
    for label, found in enumerate(matches, 1):
        # A shaft's direction is known only roughly from its end.
        along = np.linalg.norm(places - found.centre, axis=1)
        reach = _NEAR_MM + _SHAFT_SPREAD * along
        if only:  # With no other bone to mistake it for, it may lie further off.
            reach *= 3
        share = np.mean(1 - np.minimum(found.distances(places) / reach, 1) ** 2)
        if label in ends:  # A far end has marked what is its own.
            share *= 1 - at_joint(ends[label], places).mean()
        shares.append(share * (only in ("", found.template.name)))
    return int(np.argmax(shares)) + 1 if max(shares) > _NEAR_SHARE else OTHER


def _flooded(marks: Array, allowed: Bools, heights: Floats) -> Array:
    """The watershed of the marks, as a spanning forest (Cousty et al. 2009).

    Its borders lie where `heights` are low. Only the allowed voxels cost time.
    """
    allowed = np.pad(allowed, (0, 1))
    voxels = np.flatnonzero(allowed)
    own, height = marks[allowed[:-1, :-1, :-1]], heights[allowed[:-1, :-1, :-1]]
    root, seeds = len(voxels), np.flatnonzero(own)
    firsts, seconds = [seeds], [np.full(len(seeds), root)]
    for stride in allowed.strides:
        firsts.append(np.flatnonzero(allowed.ravel()[voxels + stride]))
        seconds.append(np.searchsorted(voxels, voxels[firsts[-1]] + stride))
    first, second = np.concatenate(firsts), np.concatenate(seconds)
    costs = np.append(2 + height.max(initial=0) - height, 0)
    costs = np.where(second == root, 1, np.maximum(costs[first], costs[second]))
    graph = sparse.csr_array((costs, (first.astype("i"), second.astype("i"))), (root + 1,) * 2)
    tree = sparse.csgraph.minimum_spanning_tree(graph)[:root, :root]
    count, basins = sparse.csgraph.connected_components(tree, directed=False)
    names, labels = np.zeros(count, np.uint8), np.zeros_like(marks)
    names[basins[seeds]] = own[seeds]
    labels[allowed[:-1, :-1, :-1]] = names[basins]
    return labels
