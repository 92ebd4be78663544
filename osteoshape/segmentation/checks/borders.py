"""Whether a bone's border lies on the edges of its CT.

On a cortex the grey values change across the border and hardly along it, whatever the contrast.
Where a border cuts through bone or flesh, they change as much in every direction.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from osteoshape.arrays import Array, Bools, Floats, Ints
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.surfaces.edges import edge_strengths
from osteoshape.segmentation.surfaces.surface import Surface, SurfaceLattice

Finding = tuple[str, Floats]  # A reason, and its places.

ON_EDGE = 0.55  # The least share of the change that is across a border. By chance it is a third.
_REACH = 8  # Samples to either side of the border, half a step apart.
_FAINT = 0.6
_MUSCLE_HU, _RIDGE_HU, _BONE_HU = 40, 150, 60
# Areas, as multiples of the bone's volume to the power of 2/3.
_MOST_BLANK, _WIDEST_CONTACT = 1 / 3, 0.2
_WIDEST_NECKS, _LEAST_NECK, _LARGEST_SURFACE = 0.05, 0.02, 25
_SLACK_VOXELS = 30  # Of area. A scan blurs this much of a joint, however small the bone.
_MOST_TUNNELS = 12  # A vertebra has up to three, and a coarse scan adds a few.
_NECK_STEPS = np.arange(2, 11)
_FREE_SHARE, _SCANNED_SHARE = 0.8, 0.8


class Slopes:
    """The gradient of a CT on a bone's lattice."""

    def __init__(self, ct: Picture, lattice: SurfaceLattice) -> None:
        self.lattice, self.step = lattice, float(lattice.step[0])
        self.voxel = float(np.cbrt(np.prod(ct.spacing))) / self.step
        self.units = SurfaceLattice.of(ct).resampled(ct.pixels, lattice)
        smooth = ndimage.gaussian_filter(self.units, max(0.7, 0.6 * self.voxel), truncate=3)
        self._gradient = np.gradient(smooth)

    def changes(self, surface: Surface) -> Floats:
        """(vertices, 2): the squared slope near each vertex, across the surface and in all."""
        places = surface.along_normals(self.step * np.array([-1.5, -0.5, 0.5, 1.5]))
        slopes = np.stack([self.lattice.at(each, places) for each in self._gradient], axis=-1)
        across = np.vecdot(slopes, surface.normals[:, None]) ** 2
        return np.column_stack([across.mean(axis=1), np.vecdot(slopes, slopes).mean(axis=1)])


def share_across(surface: Surface, changes: Floats, rounds: int) -> Floats:
    across, total = surface.averaged(changes, rounds).T
    return np.asarray(across / (total + 1e-6))


class Border:
    """The surface of a labelled bone, whose areas are measured in `unit` mm²."""

    def __init__(
        self, ct: Picture, labels: Array, surface: Surface, slopes: Slopes, unit: float
    ) -> None:
        self._ct, self._labels, self._scan = ct, labels, SurfaceLattice.of(ct)
        self._surface, self._slopes, self._unit = surface, slopes, unit
        self._areas = np.linalg.norm(surface.areas, axis=1) / unit
        self._areas *= self._scan.holds(surface.vertices)
        self._places = surface.along_normals(np.arange(-_REACH, _REACH + 1) * slopes.step / 2)
        self._units = self._scan.at(ct.pixels, self._places)
        self._flesh = float(np.median(self._units[:, -1]))
        self._bone = max(self._flesh, _MUSCLE_HU) + _BONE_HU

    def fault(self, parted: bool) -> Finding | None:
        """If shape models have `parted` the bones, a small contact between two is a joint."""
        vertices = self._surface.vertices
        slack = _SLACK_VOXELS * (self._slopes.voxel * self._slopes.step) ** 2 / self._unit
        patch = self._largest(blank := self._blank())
        # Trabeculae break up a cut through bone, so all the patches count together.
        is_blank = self._areas[blank].sum() > _MOST_BLANK + slack
        if is_blank or self._areas[patch].sum() > _WIDEST_CONTACT + slack:
            outside = self._places[patch, _REACH + 4]
            if np.mean(self._scan.at(self._labels, outside, 0) > 0) > 0.5:
                return "meets another bone with no joint space", vertices[patch]
        if is_blank:
            if np.median(self._units[patch, _REACH + 2 :]) > self._bone:
                return "ends where bone goes on", vertices[patch]
            return "has a border where the scan shows no edge", vertices[patch]
        necks = sorted(self._cut_necks(parted), key=lambda neck: -neck[0])
        if sum(area for area, _ in necks) > _WIDEST_NECKS:
            return "ends where bone goes on", vertices[necks[0][1]]
        if self._areas[patch := self._largest(self._areas > 0)].sum() > _LARGEST_SURFACE:
            return "is too thin or ragged for a bone", vertices[patch]
        euler = len(vertices) - len(self._surface.faces) / 2
        if self._surface.pieces.max() + 1 - euler / 2 > _MOST_TUNNELS:
            shares = share_across(self._surface, self._changes, 3)
            return "is riddled with holes", vertices[shares <= np.quantile(shares, 0.1)]
        return None

    @cached_property
    def _changes(self) -> Floats:
        return self._slopes.changes(self._surface)

    def _blank(self) -> Bools:
        """Where the border follows no edge, and has neither a ridge nor a steep fall."""
        profiles = self._surface.averaged(self._units - self._flesh, 3)
        near = slice(_REACH - 2, _REACH + 3)
        # Where the scan does not resolve a joint space, two cortices make one ridge.
        inner, outer = profiles[:, : near.start + 1], profiles[:, near.stop - 1 :]
        ridges = profiles[:, near].max(axis=1) - np.maximum(inner.min(axis=1), outer.min(axis=1))
        falls = edge_strengths(profiles, max(1.5, 2 * self._slopes.voxel))
        blank = (ridges < _RIDGE_HU) & (falls[:, near.start : near.stop + 1].max(axis=1) < _FAINT)
        return np.asarray(blank & (share_across(self._surface, self._changes, 3) < ON_EDGE))

    def _cut_necks(self, parted: bool) -> Iterator[tuple[float, Ints]]:
        """The area and the vertices of each cut across a neck, such as a pedicle or a thin shaft.

        Such a cut is small, but loses much. Unlike a faint patch of a joint, it has flesh all
        around it, and bone straight ahead. That bone has no label, or else has another from the
        cut on. A chip off a joint's rim has first the one and then the other.
        """
        surface = self._surface
        free = surface.averaged(self._units[:, _REACH + 2 :], 1).min(axis=1) < self._bone
        for patch in self._patches(share_across(surface, self._changes, 2) < 0.5, _LEAST_NECK):
            facing = surface.areas[patch].sum(axis=0)
            if (area := float(np.linalg.norm(facing))) <= _LEAST_NECK * self._unit:
                continue
            steps = np.outer(_NECK_STEPS, facing * self._slopes.step / area)
            ahead = surface.vertices[patch, None] + steps
            labelled = np.mean(self._scan.at(self._labels, ahead, 0) > 0, axis=0) > 0.5
            if (
                self._scan.holds(ahead).mean() > _SCANNED_SHARE
                and np.median(self._scan.at(self._ct.pixels, ahead), axis=0).min() > self._bone
                and (not labelled.any() or (labelled[1:].all() and not parted))
            ):
                near = surface.averaged(np.bincount(patch, minlength=len(free)).astype("f"), 1)
                ring = (surface.averaged(near, 2) > 0) & (near == 0)
                if np.count_nonzero(free[ring]) > _FREE_SHARE * np.count_nonzero(ring):
                    yield area / self._unit, patch

    def _patches(self, chosen: Bools, least_area: float) -> Iterator[Ints]:
        """The connected sets of the chosen vertices, the largest first."""
        return patches(self._surface, chosen & (self._areas > 0), self._areas, least_area)

    def _largest(self, chosen: Bools) -> Ints:
        return next(self._patches(chosen, 0), np.zeros(0, int))


def patches(surface: Surface, chosen: Bools, areas: Floats, least_area: float) -> Iterator[Ints]:
    """The connected sets of the chosen vertices that have some area, the largest first."""
    if not len(rows := np.flatnonzero(chosen)):
        return iter(())
    _, numbers = connected_components(surface.neighbours[rows][:, rows], directed=False)
    sums = np.bincount(numbers, areas[rows])
    return (rows[numbers == n] for n in np.argsort(-sums) if sums[n] > least_area)
