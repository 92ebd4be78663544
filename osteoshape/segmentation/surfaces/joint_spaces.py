"""The surfaces that face each other across a joint.

Where blur merges two cortices, a surface on its own finds no edge until it has crossed both. So
the two are fitted together.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Floats, Ints
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.surfaces.cortex import facing_edges
from osteoshape.segmentation.surfaces.surface import Surface, SurfaceLattice

_CARTILAGE_HU = 50
# Widths of a joint space, in standard deviations of the blur.
_HIDDEN, _NARROW, _WIDE = 1.5, 5, 7
_OPPOSED = -0.4  # The cosine between normals that face each other. A rim's are oblique.
_SMOOTHING = 8  # Rounds, which level a bump of a few vertices.
_ROUNDS = 2
_FITTED_EVERY = 2
_SAMPLES = 27


class _Facing(NamedTuple):
    """For each vertex: the label that it faces, how far away that is, and in which direction."""

    labels: Ints
    gaps: Floats
    ways: Floats


class JointSpaces:
    """`blurs` are the scan's standard deviations along its axes, in mm."""

    def __init__(self, ct: Picture, blurs: Floats) -> None:
        self._pixels, self._scan, self._blurs = ct.pixels, SurfaceLattice.of(ct), blurs

    def fitted(self, surfaces: dict[int, Surface]) -> dict[int, Surface]:
        for _ in range(_ROUNDS):
            facing = self._facing(surfaces)
            surfaces = {n: self._on_own_cortex(each, facing[n]) for n, each in surfaces.items()}
        return surfaces

    def hidden(self, surfaces: Mapping[int, Surface]) -> dict[tuple[int, int], Floats]:
        """For pairs of labels, where their joint space is lost in the blur or between voxels."""
        places = {}
        for label, (others, gaps, ways) in self._facing(surfaces).items():
            least = np.maximum(_HIDDEN * self._blurs, self._scan.step)
            narrow = gaps < np.linalg.norm(ways * least, axis=1)
            for other in np.unique(others[narrow & (others > label)]).tolist():
                places[label, other] = surfaces[label].vertices[narrow & (others == other)]
        return places

    def _facing(self, surfaces: Mapping[int, Surface]) -> dict[int, _Facing]:
        normals = {label: each.smooth_normals(_SMOOTHING) for label, each in surfaces.items()}
        reach, facing = _WIDE * self._blurs.max(), {}
        near = {}
        for label, surface in surfaces.items():
            scanned = np.flatnonzero(self._scan.holds(surface.vertices))
            for other in surfaces.keys() - {label}:
                points, box = surface.vertices[scanned], surfaces[other].bounds
                within = (points > box[0] - reach) & (points < box[1] + reach)
                near[label, other] = scanned[within.all(axis=1)]
        for label, surface in surfaces.items():
            count = len(surface.vertices)
            labels, gaps, ways = np.zeros(count, int), np.full(count, np.inf), normals[label].copy()
            for other in surfaces.keys() - {label}:
                rows, theirs = near[label, other], near[other, label]
                tree = KDTree(surfaces[other].vertices[theirs])
                distances, nearest = tree.query(surface.vertices[rows], distance_upper_bound=reach)
                nearer = distances < gaps[rows]
                rows, nearest = rows[nearer], theirs[nearest[nearer]]
                opposed = np.vecdot(normals[label][rows], normals[other][nearest]) < _OPPOSED
                rows, nearest = rows[opposed], nearest[opposed]
                across = normals[label][rows] - normals[other][nearest]
                ways[rows] = across / np.linalg.norm(across, axis=1, keepdims=True)
                apart = surfaces[other].vertices[nearest] - surface.vertices[rows]
                labels[rows], gaps[rows] = other, np.vecdot(apart, ways[rows])
            facing[label] = _Facing(labels, gaps, ways)
        return facing

    def _on_own_cortex(self, surface: Surface, facing: _Facing) -> Surface:
        _, gaps, ways = facing
        blurs = np.linalg.norm(ways * self._blurs, axis=1)
        shares = ((_WIDE - gaps / blurs) / (_WIDE - _NARROW)).clip(0, 1)
        if not len(rows := np.flatnonzero(shares)[::_FITTED_EVERY]):
            return surface
        distances = np.linspace(-1, 1, _SAMPLES) * (1 + (_WIDE / 2 + 2.5) * np.median(blurs[rows]))
        along = (gaps[rows, None] / 2 + distances)[..., None] * ways[rows, None]
        profiles = self._scan.at(self._pixels, surface.vertices[rows, None] + along) - _CARTILAGE_HU
        moves, weights = np.zeros((2, len(gaps)))
        edges = facing_edges(profiles, distances, gaps[rows], blurs[rows])
        moves[rows], weights[rows] = edges[:, 0] + gaps[rows] / 2, 1
        vertices = surface.vertices + (shares * surface.spread(moves, weights, 1))[:, None] * ways
        ripples = vertices - surface.unrippled(vertices, _SMOOTHING)
        return Surface(vertices - surface.averaged(shares, 2)[:, None] * ripples, surface.faces)
