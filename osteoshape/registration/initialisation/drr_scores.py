"""Scores of a CT's coarse projection against a frame's grey values, at every translation.

A faint bone has few edges, but its whole pattern of light and dark still stands out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.compiled import kernel
from osteoshape.geometry.camera import Camera
from osteoshape.lanes import LANES
from osteoshape.registration.frames.edges import Window
from osteoshape.registration.frames.evidence import FrameEvidence
from osteoshape.registration.initialisation.translations import correlate
from osteoshape.registration.intensity.band_pass import BandPass, absorption_in, blurs, detail_of
from osteoshape.registration.intensity.density import VoxelCloud
from osteoshape.registration.intensity.shear_warp import Sliced, project
from osteoshape.registration.intensity.weights import box_mean

# Lengths are in pixels of the search.
_NORMALISING_SPAN = 9
_LEAST_ENERGY = 0.3
_BORDER = 5
_KEPT_ABOVE = 0.6


@dataclass(frozen=True, eq=False)
class SearchImage:
    """What the bones found so far leave of a frame, band-passed, with its contrast evened out."""

    camera: Camera
    factor: int
    pixels: Floats

    @classmethod
    def of(
        cls,
        camera: Camera,
        frame: FrameEvidence,
        factor: int,
        found: Sequence[tuple[Sliced, Floats]],
    ) -> "SearchImage":
        window = Window(
            0, 0, camera.width // factor * factor, camera.height // factor * factor, factor
        )
        absorption, mask = absorption_in(frame, window)
        band, usable = BandPass.of(mask, 1), mask > 0

        def band_pass(image: Floats) -> Floats:
            return mask * detail_of(image, band, 0, 0)

        detail = band_pass(absorption)
        if found:
            binned = camera.window(*window)
            known = band_pass(np.sum([project(binned, *each)[0] for each in found], axis=0))
            both, own = (box_mean(each * known, _NORMALISING_SPAN) for each in (detail, known))
            detail -= known * np.maximum(both, 0) / (own + 1e-3 * own.max() + 1e-20)
        energy = box_mean(detail**2, _NORMALISING_SPAN)
        floor = _LEAST_ENERGY * np.median(energy[usable]) if usable.any() else 0.0
        return cls(camera, factor, (detail / np.sqrt(energy + floor + 1e-12)).astype(np.float32))


class DrrScores:
    """Around the pixel of the world's point `position`, at which the cloud's middle will lie."""

    def __init__(
        self, image: SearchImage, cloud: VoxelCloud, position: Floats, reach_mm: float
    ) -> None:
        self.camera, self.factor, self._cloud = image.camera, image.factor, cloud
        depth = max((self.camera.extrinsic @ [*position, 1])[2], 2 * cloud.extent)
        per_mm = self.camera.K[0, 0] / depth / self.factor
        self.reach = math.ceil(reach_mm * per_mm) + 1
        half = math.ceil(1.3 * cloud.extent * per_mm) + _BORDER
        self._side = 2 * half + 1
        left, top = (
            np.clip(self.camera.project(position) // self.factor, -1e4, 1e4).astype(int) - half
        )
        corner = (np.array([left, top]) + (self.factor - 1) / 2 / self.factor)[:, None]
        self._projection = self.camera.projection.copy()
        self._projection[:2] = self._projection[:2] / self.factor - corner * self._projection[2]
        size = self._side + 2 * self.reach + LANES
        self._pixels = _crop(image.pixels, left - self.reach, top - self.reach, size)

    def score(self, pose: Floats, scores: Floats) -> None:
        cloud, view = self._cloud, (self._projection, self._side, self._pixels, self.reach)
        _score(cloud.points, cloud.weights, pose, *view, scores)


def _crop(image: Floats, left: int, top: int, size: int) -> Floats:
    """A square of the image, with zeros beyond it."""
    square = np.zeros((size, size), np.float32)
    part = image[max(top, 0) : max(top + size, 0), max(left, 0) : max(left + size, 0)]
    square[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return square


@kernel
def _score(
    points: Floats,
    weights: Floats,
    pose: Floats,
    projection: Floats,
    side: int,
    pixels: Floats,
    reach: int,
    scores: Floats,
) -> None:
    matrix = np.zeros((3, 4), np.float32)
    for i in range(3):
        for j in range(4):
            total = 0.0
            for k in range(4):
                total += projection[i, k] * pose[k, j]
            matrix[i, j] = total
    _correlate(_template(points, weights, matrix, side), pixels, 2 * reach + 1, scores)


@kernel
def _template(points: Floats, weights: Floats, m: Floats, side: int) -> Floats:
    """The band-passed projection of voxels, each spread over the four pixels around it."""
    canvas = np.zeros((side, side), np.float32)
    last = np.float32(side - 1.001)
    us, vs = np.empty(len(weights), np.float32), np.empty(len(weights), np.float32)
    for n in range(len(weights)):  # Apart from the spreading, so that it vectorises.
        x, y, z = points[0, n], points[1, n], points[2, n]
        scale = np.float32(1) / (m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3])
        u = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) * scale
        v = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) * scale
        us[n] = min(u, last) if u > 0 else np.float32(0)
        vs[n] = min(v, last) if v > 0 else np.float32(0)
    flat, row, one = canvas.reshape(-1), np.uint32(side), np.uint32(1)
    for n in range(len(weights)):
        left, top = np.int32(us[n]), np.int32(vs[n])
        right, below = us[n] - np.float32(left), weights[n] * (vs[n] - np.float32(top))
        above, at = weights[n] - below, np.uint32(top * side + left)
        flat[at] += above - above * right
        flat[at + one] += above * right
        flat[at + row] += below - below * right
        flat[at + row + one] += below * right
    detail, wide = blurs(canvas, 1)
    fine, broad = detail.ravel(), wide.ravel()
    for n in range(len(fine)):
        fine[n] -= broad[n]
        flat[n] = fine[n] * fine[n]
    # Its contrast is evened out as the frame's is, or a shaft's cortex would outvote the rest.
    energy = blurs(canvas, 1)[1].ravel()
    total = squares = np.float32(0)
    for n in range(len(energy)):
        total += energy[n]
        squares += energy[n] * energy[n]
    floor = np.float32(_LEAST_ENERGY * squares / (total + 1e-20) + 1e-20)
    for n in range(len(fine)):
        fine[n] /= np.sqrt(energy[n] + floor)
    return detail


@kernel
def _correlate(template: Floats, pixels: Floats, side: int, scores: Floats) -> None:
    """Only the template's strong pixels count, and since it is smooth, every other one of those."""
    total = squares = np.float32(0)
    flat = template.ravel()
    for n in range(len(flat)):
        total += abs(flat[n])
        squares += flat[n] * flat[n]
    least = np.float32(_KEPT_ABOVE * squares / (total + 1e-20))
    starts, weights = np.empty(len(flat), np.uint64), np.empty(len(flat), np.float32)
    count, norm = np.uint64(0), 1e-20
    for y in range(len(template)):
        for x in range(y % 2, len(template), 2):  # With no branch, which would be mispredicted.
            starts[count], weights[count] = y * len(pixels) + x, template[y, x]
            count += np.uint64(abs(template[y, x]) > least)
    for n in range(count):
        norm += weights[n] ** 2
    for n in range(count):
        weights[n] /= math.sqrt(norm)
    correlate(pixels.reshape(-1), len(pixels), starts[:count], weights[:count], side, scores)
