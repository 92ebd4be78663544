"""An image pyramid of one view of one frame, with a bone's contours and the edges at each level."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from osteoshape.arrays import Bools, Floats
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.frames.edges import (
    ENU,
    ENV,
    Edges,
    Window,
    index_edges,
    rows_where,
    thin_edges,
)
from osteoshape.registration.frames.evidence import Evidence
from osteoshape.registration.model.contours import occluding_edges
from osteoshape.registration.model.prepared import ContourModel
from osteoshape.registration.model.silhouette import (
    INNER,
    U,
    V,
    count_layers,
    sample_contours,
)

_FINE_PIXEL_MM = 0.28
_COARSE_PIXEL_MM = 2.4
_COARSE_PIXELS_PER_RADIUS = 16
# Any coarser, and the edges of bone would drown in the slope of the flesh.
_DETECTED_PIXEL_MM = 1.15
POINT_SPACING = 2.0
_OUTLINE_PIXELS = 1.5
_NEEDED_MARGIN = 10
_SPARE_MARGIN = 8


class Occluder(NamedTuple):
    """Another bone in the same view, by its occluding edges."""

    contours: Floats
    opaque: bool

    def explains(self, edges: Floats, factor: int) -> Bools:
        """Which edges are its own outline, or lie on its metal. They explain no other bone."""
        probes = np.zeros((len(edges), INNER))
        step = _OUTLINE_PIXELS * factor * edges[:, ENU : ENV + 1]
        probes[:, U : V + 1] = edges[:, :2] - step
        inside: Bools = count_layers(self.contours, probes) > 0
        if self.opaque:
            return inside
        probes[:, U : V + 1] = edges[:, :2] + step
        return inside & (count_layers(self.contours, probes) <= 0)


class ViewPyramid:
    """Level 0 is the finest, and each further one doubles the pixel, up to `coarsest`."""

    def __init__(
        self,
        model: ContourModel,
        camera: Camera,
        evidence: Evidence,
        position: Floats,
        occluders: Sequence[Occluder] = (),
    ) -> None:
        """`position` is roughly where the bone is; `occluders` are the other bones."""
        self.model, self.camera, self.evidence = model, camera, evidence
        depth = max(float(transform_points(camera.extrinsic, position)[2]), model.radius)
        self.pixels_per_mm = float(np.sqrt(camera.K[0, 0] * camera.K[1, 1])) / depth
        self._finest = 1 << int(np.clip(round(np.log2(_FINE_PIXEL_MM * self.pixels_per_mm)), 0, 4))
        coarse_mm = min(_COARSE_PIXEL_MM, model.radius / _COARSE_PIXELS_PER_RADIUS)
        self.coarsest = int(
            np.clip(round(np.log2(coarse_mm * self.pixels_per_mm / self._finest)), 0, 4)
        )
        octave = round(np.log2(_DETECTED_PIXEL_MM * self.pixels_per_mm))
        self._coarsest_detected = max(1 << max(octave, 0), self._finest)
        self._occluders = occluders
        self._edges: dict[int, tuple[Window, Edges]] = {}

    def coarser(self) -> "ViewPyramid":
        """The same, with one more level."""
        other = copy.copy(self)
        other.coarsest += 1
        return other

    @property
    def coarsest_factor(self) -> int:
        return self.factor(self.coarsest)

    def factor(self, level: int) -> int:
        return self._finest << min(level, self.coarsest)

    def silhouette(self, pose: Floats, level: int, opaque: bool) -> Floats:
        """The model's contour points that could show, in the field or not."""
        surface = self.model.fine if level < 2 else self.model.coarse
        occluding = occluding_edges(surface, self.camera, pose)
        spacing = POINT_SPACING * self.factor(level)
        points = sample_contours(
            occluding, surface.vertices, surface.ends, surface.cut, spacing, opaque
        )
        if opaque or self.evidence.outline_only:
            return rows_where(points, count_layers(occluding, points) <= 0)
        if level == 0:  # Only the final verdict tells inner contours from the outline.
            points[:, INNER] = count_layers(occluding, points) > 0
        return points

    def in_view(self, points: Floats, level: int) -> Floats:
        """The points inside the field and clear of metal."""
        clear = self.evidence.covers(points[:, U : V + 1], self.factor(level))
        for occluder in self._occluders:
            if occluder.opaque:
                clear &= count_layers(occluder.contours, points) <= 0
        return rows_where(points, clear)

    def edges(self, points: Floats, level: int, reach: float = 0.0) -> Edges:
        """The edges around `points` and `reach` pixels beyond, detected only when first needed."""
        level = min(level, self.coarsest)
        factor = self.factor(level)
        needed = Window.around(
            self.camera, points[:, U : V + 1], factor, reach + _NEEDED_MARGIN * factor
        )
        if factor in self._edges:
            known, edges = self._edges[factor]
            if all(known[i] <= needed[i] and needed[i + 2] <= known[i + 2] for i in (0, 1)):
                return edges
        window = Window.around(
            self.camera,
            points[:, U : V + 1],
            factor,
            reach + (_NEEDED_MARGIN + _SPARE_MARGIN) * factor,
        )
        detected = min(factor, self._coarsest_detected)
        smooth = level == 0 or factor < self._coarsest_detected
        table = self.evidence.edges(window._replace(factor=detected), smooth)
        for occluder in self._occluders:
            table = rows_where(table, ~occluder.explains(table, detected))
        if detected < factor:
            table = thin_edges(table, window)
        self._edges[factor] = window, index_edges(table, window)
        return self._edges[factor][1]
