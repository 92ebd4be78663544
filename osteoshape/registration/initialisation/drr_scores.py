"""Scores of a CT's coarse projection against a frame's grey values, at every translation.

A faint bone has few edges, but its whole pattern of light and dark still stands out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Floats
from osteoshape.compiled import kernel
from osteoshape.geometry.camera import Camera
from osteoshape.lanes import LANES
from osteoshape.registration.frames.edges import Window, blur
from osteoshape.registration.frames.evidence import FrameEvidence
from osteoshape.registration.initialisation.translations import correlate
from osteoshape.registration.intensity.band_pass import BandPass, absorption_in, blurs, detail_of
from osteoshape.registration.intensity.density import VoxelCloud
from osteoshape.registration.intensity.shear_warp import Sliced, project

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
            both, own = (_local_mean(each * known) for each in (detail, known))
            detail -= known * np.maximum(both, 0) / (own + 1e-3 * own.max() + 1e-20)
        energy = _local_mean(detail**2)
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
        matrix = self._projection @ pose
        template = _template(self._cloud.points, self._cloud.weights, matrix, self._side)
        _correlate(template, self._pixels, 2 * self.reach + 1, scores)


def _crop(image: Floats, left: int, top: int, size: int) -> Floats:
    """A square of the image, with zeros beyond it."""
    square = np.zeros((size, size), np.float32)
    part = image[max(top, 0) : max(top + size, 0), max(left, 0) : max(left + size, 0)]
    square[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
    return square


def _local_mean(image: Floats) -> Floats:
    mean: Floats = ndimage.uniform_filter(image, _NORMALISING_SPAN)
    return mean


@kernel
def _template(points: Floats, weights: Floats, matrix: Floats, side: int) -> Floats:
    """The band-passed projection of voxels, each spread over the four pixels around it."""
    canvas = np.zeros((side, side), np.float32)
    m, last = matrix.astype(np.float32), np.float32(side - 1.001)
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
    narrow, wide = blurs(canvas, 1)
    detail = narrow - wide
    # Its contrast is evened out as the frame's is, or a shaft's cortex would outvote the rest.
    energy = blur(blur(detail * detail))
    floor = np.float32(_LEAST_ENERGY * (energy * energy).sum() / (energy.sum() + 1e-20) + 1e-20)
    detail /= np.sqrt(energy + floor)
    return detail


@kernel
def _correlate(template: Floats, pixels: Floats, side: int, scores: Floats) -> None:
    """Only the template's strong pixels count, and since it is smooth, every other one of those."""
    total = squares = 0.0
    for value in template.ravel():
        total += abs(float(value))
        squares += float(value * value)
    least = _KEPT_ABOVE * squares / (total + 1e-20)
    starts, weights = np.empty(template.size, np.uint64), np.empty(template.size, np.float32)
    count, norm = 0, 1e-20
    for y in range(len(template)):
        for x in range(y % 2, len(template), 2):
            if abs(template[y, x]) > least:
                starts[count], weights[count] = y * len(pixels) + x, template[y, x]
                norm += template[y, x] ** 2
                count += 1
    for n in range(count):
        weights[n] /= math.sqrt(norm)
    correlate(pixels.reshape(-1), len(pixels), starts[:count], weights[:count], side, scores)
