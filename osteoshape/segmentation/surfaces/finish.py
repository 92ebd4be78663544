"""Finishing rough labels of bones against their CT."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Array, Floats
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.surfaces.bone import SegmentedBone, bones_in
from osteoshape.segmentation.surfaces.joint_spaces import JointSpaces
from osteoshape.segmentation.surfaces.solids import filled, main_pieces
from osteoshape.segmentation.surfaces.surface import Surface, SurfaceLattice

LEAST_PIECE = 0.02
_TWIN = 0.25  # A piece this large may be the same bone of the other side.
_ENCLOSED = 0.75
_DEEPEST_OVERLAP = 8  # In steps.


@dataclass(frozen=True, eq=False)
class FinishedBones:
    """Places are in mm along the array's axes.

    Attributes:
        surfaces: Of each label that is left.
        hidden_joints: For pairs of labels, where the scan is too coarse to show the space between.
    """

    labels: Array
    surfaces: dict[int, Surface]
    hidden_joints: dict[tuple[int, int], Floats]


def finish_bones(
    ct: Picture,
    rough: Array,
    least_piece: float = LEAST_PIECE,
    near: bool = False,
    single: Collection[int] = (),
) -> FinishedBones:
    """Make each label a solid whose surface lies on the cortex's outer edge.

    A surface moves by up to about 5 mm. Where the scan shows no edge it keeps the rough shape.
    A label keeps a second piece only if that is a bone of its own, as among the tarsals.

    Args:
        rough: Whole numbers on the CT's grid, with 0 for background.
        least_piece: Pieces with less than this share of their label's largest are always dropped.
        near: Whether the labels are within 2 mm of the cortex, so that a shorter search will do.
        single: Labels that name one bone. They keep a second piece only if it could be its twin.
    """
    scan, bones = SurfaceLattice.of(ct), bones_in(ct, rough)
    least = {label: _TWIN if label in single else least_piece for label in bones}
    surfaces = {
        label: _whole_bones(surface, bone, scan, least[label])
        for label, bone in bones.items()
        if (surface := bone.settled(least_piece, near))
    }
    surfaces = _parted(surfaces, {label: bones[label].lattice for label in surfaces})
    by_size = sorted(surfaces, key=lambda label: -len(surfaces[label].vertices))
    joints = JointSpaces(ct, bones[by_size[0]].blurs if by_size else scan.step)
    surfaces = joints.fitted(surfaces)
    labels = np.zeros_like(rough)
    for label in by_size:
        surface = surfaces[label]
        box, voxels = scan.part_around(*surface.bounds)
        inside = surface.shares(voxels, 1) > 0.5
        inside = filled(main_pieces(inside & (labels[box] == 0), least[label]), 0)
        labels[box][inside] = label
    return FinishedBones(labels, surfaces, joints.hidden(surfaces))


def _whole_bones(
    surface: Surface, bone: SegmentedBone, scan: SurfaceLattice, least_piece: float
) -> Surface:
    """The large pieces, and the smaller ones that the scan shows a cortex around."""
    if not (pieces := surface.pieces).any():
        return surface
    scanned = Surface(
        surface.vertices.clip(-scan.step / 2, scan.end + scan.step / 2), surface.faces
    )
    volumes = np.bincount(pieces, np.vecdot(scanned.vertices, scanned.areas))
    shares, seen = volumes / volumes.max(), scan.holds(surface.vertices)
    enclosed = np.bincount(pieces, seen * (bone.by_edge(surface) - _ENCLOSED)) > 0
    return surface.only(((shares >= _TWIN) | enclosed & (shares >= least_piece))[pieces])


def _parted(
    surfaces: dict[int, Surface], lattices: dict[int, SurfaceLattice]
) -> dict[int, Surface]:
    """Where the scan does not resolve a joint, two surfaces overlap. Each goes back halfway."""
    shares = {label: surface.shares(lattices[label], 2) for label, surface in surfaces.items()}
    parted = {}
    for label, surface in surfaces.items():
        step, overlap = lattices[label].step[0] / 2, np.zeros(len(surface.vertices))
        depths = step * (0.5 + np.arange(2 * _DEEPEST_OVERLAP))[:, None]
        for other in surfaces.keys() - {label}:
            near = np.flatnonzero(lattices[other].holds(surface.vertices))
            near = near[lattices[other].at(shares[other], surface.vertices[near]) > 0.5]
            places = surface.vertices[near, None] - depths * surface.normals[near, None]
            overlap[near] = step * lattices[other].at(shares[other], places).sum(axis=1)
        parted[label] = surface.moved(-overlap / 2) if overlap.any() else surface
    return parted
