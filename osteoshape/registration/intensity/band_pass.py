"""The fine detail of a frame's absorption, in the pixels that can be read."""

from typing import NamedTuple

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.compiled import kernel
from osteoshape.registration.frames.edges import Window, blur
from osteoshape.registration.frames.evidence import FrameEvidence

# Shares of the frame's range of greys.
_BLACK = 0.03
_SATURATED = 0.985


class BandPass(NamedTuple):
    """A blur, less that blur after `passes` more. Both leave out the pixels whose `mask` is 0.

    `narrow` and `wide` are the factors that make up for those pixels.
    """

    mask: Floats
    passes: int
    narrow: Floats
    wide: Floats

    @classmethod
    def of(cls, mask: Floats, passes: int) -> "BandPass":
        narrow, wide = 1 / np.maximum(blurs(mask, passes), np.float32(1e-3))
        return cls(mask, passes, narrow, wide)


def absorption_in(frame: FrameEvidence, window: Window) -> tuple[Floats, Floats]:
    """The frame's absorption, up to a slowly varying gain, and the mask of where it can be read."""
    mask, light = frame.field_in(window), frame.pixels(window)
    _rescale(light, *frame.grey_range, mask)
    return -np.log(light), mask


@kernel
def _rescale(pixels: Floats, darkest: float, brightest: float, mask: Floats) -> None:
    """Make the pixels shares of the range, above black, and leave out those near saturation."""
    low, scale = np.float32(darkest), np.float32(1 / (brightest - darkest or 1))
    for v in range(len(pixels)):
        row, saturated = pixels[v], False
        for u in range(len(row)):
            row[u] = max((row[u] - low) * scale, np.float32(0)) + np.float32(_BLACK)
            saturated |= row[u] >= _SATURATED + _BLACK
        for u in range(len(row) if saturated else 0):
            if row[u] >= _SATURATED + _BLACK:
                _clear(mask, u, v, 1)


@kernel
def leave_out(mask: Floats, pixels: Floats, reach: int) -> None:
    """Clear the mask within `reach` of those of the pixels (2, n) that lie on it."""
    done = np.zeros(mask.shape, np.bool_)
    for n in range(pixels.shape[1]):
        x, y = pixels[0, n] + 0.5, pixels[1, n] + 0.5
        if 0 <= x < mask.shape[1] and 0 <= y < mask.shape[0] and not done[int(y), int(x)]:
            done[int(y), int(x)] = True
            _clear(mask, int(x), int(y), reach)


@kernel
def _clear(mask: Floats, u: int, v: int, reach: int) -> None:
    for y in range(max(v - reach, 0), min(v + reach + 1, mask.shape[0])):
        for x in range(max(u - reach, 0), min(u + reach + 1, mask.shape[1])):
            mask[y, x] = 0


@kernel
def blurs(image: Floats, passes: int) -> tuple[Floats, Floats]:
    narrow = wide = blur(image)
    for _ in range(passes):
        wide = blur(wide)
    return narrow, wide


@kernel
def detail_of(image: Floats, band: BandPass, left: int, top: int) -> Floats:
    """That of an image whose first pixel is the mask's (left, top)."""
    detail = np.empty_like(image)
    for v in range(len(image)):
        mask = band.mask[top + v, left:]
        for u in range(image.shape[1]):
            detail[v, u] = image[v, u] * mask[u]
    fine, broad = blurs(detail, band.passes)
    for v in range(len(image)):
        narrow, wide = band.narrow[top + v, left:], band.wide[top + v, left:]
        for u in range(image.shape[1]):
            detail[v, u] = fine[v, u] * narrow[u] - broad[v, u] * wide[u]
    return detail
