"""One label of a CT, and the surface that is fitted to it."""

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Bools, Floats
from osteoshape.geometry.boxes import Box, corner
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.surfaces.cortex import outer_edges
from osteoshape.segmentation.surfaces.edges import (
    edge_strengths,
    nearest_edges,
    past_canals,
    short_of_joints,
)
from osteoshape.segmentation.surfaces.solids import filled, main_pieces, solid
from osteoshape.segmentation.surfaces.surface import Surface, SurfaceLattice

_LONGEST_STEP_MM = 1.2
_STEPS_ACROSS = 24
_NEAR_REACHES = 2, 1.5
_REACHES = 4, 2.5, 1.5  # In steps, for each round.
_MARGIN = 7
_WIDEST_GAP = 2
_TRESPASS = 1.5
_FITTED_EVERY = 5
_CONTEXT = 3  # Samples further in than the search goes, which show whether a cortex lies there.
_THICK_MM = np.array([3.6, 6.3, 9])
_OWN_MM = 1
_PLAIN_EDGE = 0.3
_WIDEST_CRACK = 8  # In steps.


def bones_in(ct: Picture, labels: Array) -> dict[int, "SegmentedBone"]:
    scan, boxes = SurfaceLattice.of(ct), enumerate(ndimage.find_objects(labels), 1)
    return {
        label: SegmentedBone(ct.pixels, scan, labels, label, box) for label, box in boxes if box
    }


class SegmentedBone:
    """One label, on a lattice of its own whose step suits its size."""

    def __init__(
        self, pixels: Array, scan: SurfaceLattice, rough: Array, label: int, box: Box
    ) -> None:
        self._pixels, self._scan, self._rough, self._label = pixels, scan, rough, label
        mask = rough[box] == label
        self._voxel = float(scan.step.prod() ** (1 / 3))
        size = self._voxel * np.count_nonzero(mask) ** (1 / 3)
        self.step = max(min(_LONGEST_STEP_MM, size / _STEPS_ACROSS), float(scan.step.min()))
        shape = np.ceil(np.array(mask.shape) * scan.step / self.step).astype(int) + 2 * _MARGIN
        origin = corner(box) * scan.step - _MARGIN * self.step
        self.lattice = SurfaceLattice(origin, np.full(3, self.step), tuple(shape))
        # Where the scan cuts a bone, the bone goes on.
        pads = [(int(s.start > 0), int(s.stop < n)) for s, n in zip(box, scan.shape, strict=True)]
        mask = np.pad(mask, pads)
        part = SurfaceLattice(
            (corner(box) - np.array(pads)[:, 0]) * scan.step, scan.step, mask.shape
        )
        self._mask, self._part = mask.view(np.uint8), part
        self.blurs = 0.8 * scan.step  # Along each axis. Settling measures them.

    def shares(self) -> Floats:
        """How much of each of the lattice's cells has the label."""
        return self._part.resampled(self._mask, self.lattice)

    def settled(self, least_piece: float, near: bool = False) -> Surface | None:
        shares, surface = self.shares(), None
        for reach in _NEAR_REACHES if near else _REACHES:
            if surface:
                shares = surface.shares(self.lattice, 2)
            shares = _solid(shares, 0 if surface else _WIDEST_GAP, least_piece)
            if shares.max() <= 0.5:
                return None
            start = Surface.around(shares, self.lattice)
            if not surface and start.pieces.any():
                shares = _solid(self._mended(start, shares), 0, least_piece)
                start = Surface.around(shares, self.lattice)
            surface = self._on_edges(start, shares, reach)
        return surface and self._on_cortex(surface)

    def by_edge(self, surface: Surface, reach: int = 1) -> Bools:
        """Whether the scan shows an edge within `reach` steps of each vertex."""
        distances = np.arange(-2 * reach - 2, 2 * reach + 3) * self.step / 2
        profiles = surface.averaged(self.profiles(surface.along_normals(distances)), 3)
        return np.asarray(self.strengths(profiles)[:, 2:-2].max(axis=1) > _PLAIN_EDGE)

    def profiles(self, places: Floats) -> Floats:
        """The grey values on lines that lead out of the bone, above those of its surroundings."""
        profiles = self._scan.at(self._pixels, places)
        return np.asarray(profiles - np.median(profiles[:, -1]))

    def strengths(self, profiles: Floats) -> Floats:
        """`edge_strengths` for samples that are half a step apart."""
        return edge_strengths(profiles, max(1.5, 2 * self._voxel / self.step))

    def _mended(self, surface: Surface, shares: Floats) -> Floats:
        """Pieces that face each other closely, with no cortex between them, are one bone."""
        blank = ~self.by_edge(surface) & self._scan.holds(surface.vertices)
        lines = surface.along_normals(np.arange(2 * _WIDEST_CRACK + 1) * self.step / 2)[blank]
        breaks = np.zeros_like(shares)
        breaks[self.lattice.cells(lines[:, 0])] = 1
        entered = self.lattice.at(shares * ndimage.maximum_filter(breaks, 3), lines[:, 2:]) > 0.5
        bridges = lines[:, 1:-1][np.logical_or.accumulate(entered[:, ::-1], axis=1)[:, ::-1]]
        shares[self.lattice.cells(bridges)] = 1
        return shares

    def _on_edges(self, surface: Surface, shares: Floats, reach: float) -> Surface:
        count = round(2 * reach) + 1
        behind = count + _CONTEXT
        distances = np.arange(-behind, count + 1) * self.step / 2
        places = surface.along_normals(distances)
        profiles = surface.averaged(self.profiles(places), 1)
        # Inwards the search ends halfway through the bone, and outwards just inside the next one.
        depths = self.lattice.at(ndimage.uniform_filter(shares, 7), places[:, : behind + 1], 0)
        middle = depths.argmax(axis=1)
        allowed = np.arange(len(distances)) >= middle[:, None]
        owners = self._scan.at(self._rough, places[:, behind:], 0)
        foreign = np.cumsum((owners > 0) & (owners != self._label), axis=1)
        allowed[:, behind:] &= foreign <= 2 * _TRESPASS
        within = surface.along_normals(-_THICK_MM)
        thick = surface.averaged(self.lattice.at(shares, within).min(axis=1), 2)
        marrow = surface.averaged(self._scan.at(self._pixels, within[:, 1:]), 1)
        texture = float(np.median(np.abs(np.diff(marrow))))  # About one standard deviation.
        strengths = short_of_joints(self.strengths(profiles), profiles, middle, thick, texture)
        strengths = past_canals(strengths, profiles, allowed & (distances < _OWN_MM), thick)
        near = np.s_[..., _CONTEXT:]
        moves = nearest_edges(surface, strengths[near], distances[near], allowed[near])
        return surface.moved(moves)

    def _on_cortex(self, surface: Surface) -> Surface:
        blur = max(0.8 * self._voxel, self.step / 2)
        distances = np.linspace(-5, 2.5, 16) * blur
        profiles = surface.averaged(self.profiles(surface.along_normals(distances)), 2)
        seen = edge_strengths(profiles, 2)[:, np.abs(distances) < blur].max(axis=1) > 0.2
        chosen = np.flatnonzero(seen)[::_FITTED_EVERY]
        if not len(chosen):
            return surface
        moves, weights = np.zeros((2, len(profiles)))
        normals = surface.normals[chosen]
        moves[chosen], self.blurs = outer_edges(profiles[chosen], distances, normals, blur)
        weights[chosen] = 1
        return surface.moved(surface.spread(moves, weights, 5))


def _solid(shares: Floats, gap: int, least_piece: float) -> Floats:
    """Smooth shares of the main pieces, without cavities."""
    inside = shares > (0.25 if gap else 0.5)
    whole = solid(inside, gap) if gap else filled(inside, 0)
    kept = main_pieces(whole, least_piece)
    shares = np.where(ndimage.minimum_filter(kept, 3) | (kept & ~inside), 1, shares)
    shares[whole & ~kept] = 0
    return np.asarray(
        ndimage.gaussian_filter(shares, 0.8 if gap else 0.5, mode="nearest", truncate=2.5)
    )
