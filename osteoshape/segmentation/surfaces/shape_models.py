"""Correcting rough labels of the knee's bones with the shipped shape models.

A model is a millimetre or two from the truth, and knows of no osteophyte. So it only replaces parts
of a label that are far from it, and that the scan does not bear out.
"""

import re
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Bools, Floats
from osteoshape.geometry.boxes import corner
from osteoshape.geometry.rigid import transform_points
from osteoshape.segmentation.knee.matching import CoreDistances, Match
from osteoshape.segmentation.knee.network import CORE_MM
from osteoshape.segmentation.knee.prior import BONES
from osteoshape.segmentation.knee.search import find_knees
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.surfaces.bone import SegmentedBone, bones_in
from osteoshape.segmentation.surfaces.solids import solid
from osteoshape.segmentation.surfaces.surface import Surface, SurfaceLattice

_SIDE = "(?:left|right|lt|rt|l|r)?"
_NAME = re.compile(f"{_SIDE}({'|'.join(BONES)}){_SIDE}")
_STEP_MM = 2.4
_MARGIN = 12  # In steps.
_FAR_MM = 3.5
_RIM = 3  # Steps around what is far, in which the label goes over to the model.
_LEAST_HELD = 0.25
_OWNED_MM = 6  # A model is drawn some way towards a label that lacks a part.
_SAMPLED = 7
_END_MM = 8
_BORNE_OUT = 0.85
_METAL_HU = 2500


def modelled_labels(names: Mapping[int, str]) -> dict[int, str]:
    """The bone of each label with a name such as `femur`, `Tibia_L` or `right patella`."""
    found = {n: _NAME.fullmatch(re.sub("[^a-z]", "", name.lower())) for n, name in names.items()}
    return {label: name[1] for label, name in found.items() if name}


def guided_by_models(ct: Picture, rough: Array, kinds: Mapping[int, str]) -> Array:
    """The labels, with leaks cut off and missing parts added. `kinds` names those with a model."""
    if not kinds:
        return rough
    scan, bones = SurfaceLattice.of(ct), bones_in(ct, rough)
    lattice = _around(scan, [bones[label].lattice for label in kinds])
    coarse = scan.resampled(rough, lattice, 0)
    masks = {label: solid(coarse == label, 1) for label in kinds}
    cores = np.any([ndimage.binary_erosion(mask, border_value=1) for mask in masks.values()], 0)
    if not cores.any() or min(cores.shape) < 2:
        return rough
    guided = rough.copy()
    for knee in find_knees(CoreDistances(cores, np.diag(lattice.step), np.zeros(3))):
        for label, kind in kinds.items():
            for part, depths, region in _wrong_parts(
                ct, bones[label], masks[label], lattice, knee.bones[kind]
            ):
                box, voxels = scan.part_around(part.origin, part.end)
                changed = part.resampled(region.view(np.uint8), voxels) > 0.5
                inside, labels = part.resampled(depths, voxels) > 0, guided[box]
                cut = changed & ~inside & (labels == label)
                places = np.argwhere(cut)[::_SAMPLED] * voxels.step + voxels.origin - lattice.origin
                rivals = {n: knee.bones[name] for n, name in kinds.items() if name != kind}
                labels[cut] = _owner(places, rivals, masks, lattice)
                labels[changed & inside] = label
    return guided


def _around(scan: SurfaceLattice, lattices: list[SurfaceLattice]) -> SurfaceLattice:
    margin = _MARGIN * _STEP_MM
    first = (np.min([each.origin for each in lattices], axis=0) - margin).clip(0)
    last = np.minimum(np.max([each.end for each in lattices], axis=0) + margin, scan.end)
    shape = ((last - first) / _STEP_MM).astype(int) + 1
    return SurfaceLattice(first, np.full(3, _STEP_MM), tuple(shape))


def _owner(
    places: Floats, rivals: Mapping[int, Match], masks: Mapping[int, Bools], lattice: SurfaceLattice
) -> int:
    """The label of the bone that a part cut from another one lies in, or 0."""
    for label, found in rivals.items():
        is_there = len(places) and _is_held(found, masks[label], lattice)
        if is_there and np.median(found.distances(places)) < _OWNED_MM:
            return label
    return 0


def _is_held(found: Match, mask: Bools, lattice: SurfaceLattice) -> bool:
    """Whether a model lies on this label, and not on the other leg or beyond the scan."""
    points = transform_points(found.pose, found.points) + lattice.origin
    held = lattice.at(mask.view(np.uint8), points[lattice.holds(points)])
    return bool(held.sum() > _LEAST_HELD * len(held))


def _wrong_parts(
    ct: Picture, bone: SegmentedBone, mask: Bools, lattice: SurfaceLattice, found: Match
) -> Iterator[tuple[SurfaceLattice, Floats, Bools]]:
    """A lattice, the depth below the model's surface, and each region where the model is right."""
    if not _is_held(found, mask, lattice):
        return
    points = transform_points(found.pose, found.points) + lattice.origin
    margin = _MARGIN * _STEP_MM
    box, part = lattice.part_around(points.min(axis=0) - margin, points.max(axis=0) + margin)
    mask = mask[box]
    places = (np.indices(part.shape).reshape(3, -1).T + corner(box)) * lattice.step
    depths = _depths(found, places, mask.ravel()).reshape(part.shape)
    far = np.where(mask, depths < -_FAR_MM, depths > _FAR_MM)
    regions, count = ndimage.label(ndimage.binary_dilation(far, iterations=_RIM))
    if not count:
        return
    shapes = ndimage.gaussian_filter(mask.astype(np.float32), 0.5), 0.5 + depths / _STEP_MM / 2
    borders = [Surface.around(shares, part) for shares in shapes]
    supports = [_support(bone, border, part, regions) for border in borders]
    metal = (SurfaceLattice.of(ct).resampled(ct.pixels, part, 0) > _METAL_HU) & far
    for number, (own, model) in enumerate(zip(*supports, strict=True)):
        region = regions == number
        if number and own < _BORNE_OUT and own < model and not metal[region].any():
            yield part, depths, region


def _depths(found: Match, places: Floats, labelled: Bools) -> Floats:
    """How far below the model's surface places lie. Along the shaft, the label stands in for it."""
    own = transform_points(np.linalg.inv(found.pose), places)
    points, template = found.points, found.template
    is_long = np.abs(template.whole[:, 2]).max() > np.abs(points[:, 2]).max() + 2 * _END_MM
    known = np.abs(own[:, 2]) < (np.abs(points[:, 2]).max() - _END_MM if is_long else np.inf)
    depths = np.where(labelled, _STEP_MM, -_STEP_MM) / 2
    asked = known & (labelled | ((own > points.min(0) - 6) & (own < points.max(0) + 6)).all(1))
    distances, heights = found.offsets(places[asked])
    depths[asked] = CORE_MM - np.where(
        distances > 2 * _STEP_MM, np.sign(heights) * distances, heights
    )
    return depths


def _support(bone: SegmentedBone, border: Surface, part: SurfaceLattice, regions: Array) -> Floats:
    """For each region, the share of a border in it that has an edge of the scan nearby."""
    numbers = part.at(regions, border.vertices, 0).astype(int) * part.holds(border.vertices)
    count = regions.max() + 1
    borne_out = np.bincount(numbers, bone.by_edge(border, 2), count)
    return np.asarray(borne_out / np.bincount(numbers, minlength=count).clip(1))
