"""One view's frame beside the projections of the bones' CTs, both band-passed.

Flesh, scatter and beam hardening change a frame slowly from place to place. So only fine detail is
compared, with a gain and a noise level that vary slowly too, and at the frame's own sharpness.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.compiled import brief_kernel
from osteoshape.geometry.camera import Camera
from osteoshape.registration.frames.edges import Window
from osteoshape.registration.frames.evidence import FrameEvidence
from osteoshape.registration.intensity.band_pass import (
    BandPass,
    absorption_in,
    detail_of,
    leave_out,
)
from osteoshape.registration.intensity.density import Density
from osteoshape.registration.intensity.equations import normal_equations
from osteoshape.registration.intensity.match import PATCH, block_match, local_correlation
from osteoshape.registration.intensity.shadow import Shadow, add_to, compared, shadow_of
from osteoshape.registration.intensity.sharpness import UNCHANGED, match_sharpness, resharpened
from osteoshape.registration.intensity.shear_warp import project
from osteoshape.registration.intensity.weights import (
    NOISE_SPAN,
    box_mean,
    cauchy_weights,
    local_gain,
)

# Lengths are in pixels of the level.
_MARGIN = 12
_WIDE_PASSES = 4
_CUT_MARGIN = 4
# At each level. A gain that varies quickly leaves less bias, but explains a rough pose away.
_GAIN_SPANS = (15, 31, 31)
_BLOCKS_IN_A_SHADOW = 14
_LEAST_DEPTH_MM = 10.0


class DrrComparison:
    """A window around the `moving` bones, in which every bone is drawn at its pose.

    At level 0 the frame's pixels are binned by `finest`, and at each further level by twice that.
    """

    def __init__(
        self,
        camera: Camera,
        frame: FrameEvidence,
        densities: Mapping[str, Density],
        poses: Mapping[str, Floats],
        moving: Sequence[str],
        level: int,
        finest: int,
    ) -> None:
        self._densities, self._level, self._moving = densities, level, moving
        outlines = np.hstack([in_view(camera, poses[k], densities[k].outline) for k in moving])
        self._depth = float(outlines[2].mean()) if outlines.size else 1.0
        factor = finest << level
        window = Window.around(camera, outlines[:2].T, factor, _MARGIN * factor)
        if min(window.right - window.left, window.bottom - window.top) < _MARGIN * factor:
            window = Window.around(camera, np.zeros((1, 2)), factor, _MARGIN * factor)
        self._camera = camera.window(*window)
        self._factor = factor
        absorption, mask = absorption_in(frame, window)
        for name, pose in poses.items():
            leave_out(mask, in_view(self._camera, pose, densities[name].cut), _CUT_MARGIN)
        self._mask, self._band = mask, BandPass.of(mask, _WIDE_PASSES)
        self._present = np.maximum(box_mean(mask, NOISE_SPAN), 0.05)
        self._observed = detail_of(absorption, self._band, 0, 0)
        self._weights = mask
        self._shadows: dict[str, Shadow] = {}
        for name, pose in poses.items():
            self.draw(name, pose)
        self._softness = UNCHANGED
        self._reweigh(self._predicted())

    def draw(self, name: str, pose: Floats) -> None:
        density = self._densities[name]
        self._shadows.pop(name, None)
        outline = in_view(self._camera, pose, density.outline)
        left, top, right, bottom, _ = Window.around(self._camera, outline[:2].T, 1, _MARGIN)
        if min(right - left, bottom - top) < _MARGIN // 2:
            return
        box = slice(top, bottom), slice(left, right)
        images = project(self._camera, density.levels[self._level], pose, self._depth, box)
        self._shadows[name] = shadow_of(images, self._band, left, top, name in self._moving)

    def systems(self, pivots: Mapping[str, Floats]) -> dict[str, Floats]:
        """[JᵀWJ | JᵀWr] for each bone's translation, and rotation in radians about its pivot.

        They are (n, 6, 7): one for each block of the bone's shadow.
        """
        predicted = self._predicted()
        self._softness = match_sharpness(predicted, self._gain, self._weights, self._observed)
        self._reweigh(resharpened(predicted, self._softness))
        return {name: self._blocks(name, pivot) for name, pivot in pivots.items()}

    def measure(self, name: str) -> tuple[float, float]:
        """A bone's score and match in this view, or NaN if too little of it is in view.

        Both compare its projection with what the other bones leave of the frame. The score is the
        mean normalised cross-correlation (NCC) of small patches, times the root of the shadow's
        area, as the significance of a correlation is.
        """
        shadow = self._shadows.get(name)
        if shadow is None or shadow.area < NOISE_SPAN**2 / 4:
            return np.nan, np.nan
        frame = self._mask, self._residual, self._gain
        own, left, covered = compared(shadow, self._softness, *frame, PATCH)
        local_ncc, even = local_correlation(own, left, covered)
        match = block_match(own, even, _block_side(shadow))
        return local_ncc * math.sqrt(shadow.area) * self._factor, match

    def _blocks(self, name: str, pivot: Floats) -> Floats:
        if name not in self._shadows:
            return np.zeros((0, 6, 7))
        shadow, frame = self._shadows[name], (self._gain, self._weights, self._residual)
        place = self._camera, pivot, self._depth
        return normal_equations(shadow, self._softness, frame, *place, _block_side(shadow))

    def _predicted(self) -> Floats:
        total = np.zeros_like(self._mask)
        for shadow in self._shadows.values():
            add_to(total, shadow)
        return total

    def _reweigh(self, predicted: Floats) -> None:
        self._gain = local_gain(predicted, self._observed, self._weights, _GAIN_SPANS[self._level])
        self._residual, self._weights = cauchy_weights(
            predicted, self._observed, self._gain, self._mask, self._present
        )


def in_view(camera: Camera, pose: Floats, points: Floats) -> Floats:
    """The u, v and depth (3, n) of a bone's points, or of none if it reaches the X-ray source."""
    return _in_front(camera.projection @ pose, np.ascontiguousarray(points, float))


@brief_kernel
def _in_front(m: Floats, points: Floats) -> Floats:
    """The homogeneous pixels m · (x, y, z, 1), with the first two divided by the depth."""
    seen = np.empty((3, len(points)))
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        depth = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
        if not depth > _LEAST_DEPTH_MM:
            return np.empty((3, 0))
        seen[0, n] = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / depth
        seen[1, n] = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / depth
        seen[2, n] = depth
    return seen


def _block_side(shadow: Shadow) -> int:
    return int(math.sqrt(shadow.area / _BLOCKS_IN_A_SHADOW + PATCH**2))
