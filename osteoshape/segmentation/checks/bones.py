"""Judging labelled bones by the CT alone: their borders, their shapes and their joint spaces."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Floats
from osteoshape.segmentation.checks.borders import Border, Slopes
from osteoshape.segmentation.checks.joints import facing_pieces, inner_joint
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.surfaces.bone import bones_in
from osteoshape.segmentation.surfaces.surface import Surface, SurfaceLattice

_DOUBTED_PER_CENT = 50


@dataclass(frozen=True, eq=False)
class Fault:
    """`places` (n, 3) are in mm along the array's axes."""

    label: int
    reason: str
    places: Floats


def bone_doubts(
    ct: Picture, labels: Array, titles: Mapping[int, str], uncertainty: Array, single: bool
) -> tuple[str, ...]:
    return worded(ct, find_faults(ct, labels, single), titles, uncertainty)


def worded(
    ct: Picture, faults: Iterable[Fault], titles: Mapping[int, str], uncertainty: Array
) -> tuple[str, ...]:
    """Each fault as a doubt that names its place, where `uncertainty` is raised too."""
    return tuple(f"{titles[f.label]} {f.reason} {_near(ct, f.places, uncertainty)}" for f in faults)


def hidden_joint_notes(
    ct: Picture,
    joints: Mapping[tuple[int, int], Floats],
    titles: Mapping[int, str],
    uncertainty: Array,
) -> tuple[str, ...]:
    """One sentence on `FinishedBones.hidden_joints`, if there are any. The bones may be good."""
    places = ", or ".join(
        f"between {titles[first]} and {titles[second]} {_near(ct, where, uncertainty)}"
        for (first, second), where in joints.items()
    )
    note = f"The scan cannot show the joint space {places}, so do not rely on its width."
    return (note,) if joints else ()


def _near(ct: Picture, places: Floats, uncertainty: Array) -> str:
    voxels = np.rint(places / ct.spacing).astype(int).clip(0, np.subtract(ct.shape, 1))
    shifts = np.indices((3, 3, 3)).reshape(3, -1).T - 1
    near = (voxels[:, None] + shifts).clip(0, np.subtract(ct.shape, 1))
    uncertainty[tuple(near.T)] = _DOUBTED_PER_CENT
    middle = voxels[np.linalg.norm(places - places.mean(axis=0), axis=1).argmin()]
    return f"near voxel ({', '.join(map(str, middle[::-1]))})"


def find_faults(ct: Picture, labels: Array, single: bool, parted: bool = False) -> Iterator[Fault]:
    """At most one for each label.

    Args:
        single: Whether each label is meant to be one bone, or several that lie far apart.
        parted: Whether shape models have parted the bones, so that no piece can hold a joint.
    """
    scan = SurfaceLattice.of(ct)
    for label, bone in bones_in(ct, labels).items():
        shares = ndimage.gaussian_filter(bone.shares(), 0.6)
        inside = (shares > 0.5) & scan.covers(bone.lattice)
        if not inside.any():
            yield Fault(label, "is too thin for a bone", np.argwhere(labels == label) * ct.spacing)
            continue
        unit = np.count_nonzero(inside) ** (2 / 3) * bone.step**2
        surface, slopes = Surface.around(shares, bone.lattice), Slopes(ct, bone.lattice)
        found = Border(ct, labels, surface, slopes, unit).fault(parted)
        if single and not found:
            found = facing_pieces(surface, scan, bone.step)
        if single and not found and not parted:
            found = inner_joint(slopes, inside)
        if found:
            yield Fault(label, *found)
