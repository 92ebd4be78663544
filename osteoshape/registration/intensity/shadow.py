"""One bone's projection, band-passed, in the part of a comparison's window that it reaches."""

from typing import NamedTuple

import numpy as np

from osteoshape.arrays import Bools, Floats
from osteoshape.compiled import brief_kernel, kernel
from osteoshape.registration.intensity.band_pass import BandPass, detail_of
from osteoshape.registration.intensity.sharpness import resharpened


class Shadow(NamedTuple):
    """Its images start at the window's pixel (left, top). `area` counts the `covered` pixels."""

    left: int
    top: int
    detail: Floats
    moment: Floats
    covered: Bools
    area: int


@kernel
def shadow_of(images: Floats, band: BandPass, left: int, top: int, moves: bool) -> Shadow:
    """From a projection and its moment, which only a bone that `moves` has any use for."""
    image, moment = images[0], images[1]
    covered, area = np.empty(image.shape, np.bool_), 0
    for v in range(len(image)):
        mask = band.mask[top + v, left:]
        for u in range(image.shape[1]):
            covered[v, u] = image[v, u] * mask[u] > 0
            area += covered[v, u]
    if moves:
        moment = detail_of(moment, band, left, top)
    return Shadow(left, top, detail_of(image, band, left, top), moment, covered, area)


@brief_kernel
def add_to(total: Floats, shadow: Shadow) -> None:
    for v, row in enumerate(shadow.detail):
        sums = total[shadow.top + v, shadow.left :]
        for u in range(len(row)):
            sums[u] += row[u]


@kernel
def compared(
    shadow: Shadow, softness: Floats, mask: Floats, residual: Floats, gain: Floats, margin: int
) -> tuple[Floats, Floats, Bools]:
    """The projection, what the other bones leave of the frame, and which pixels are covered, within
    `margin` of those that are."""
    rows, columns = shadow.covered.shape
    left, top, right, bottom = columns, rows, 0, 0
    for v in range(rows):
        for u in range(columns):
            if shadow.covered[v, u]:
                left, top, right, bottom = min(left, u), min(top, v), max(right, u), v
    left, top = max(left - margin, 0), max(top - margin, 0)
    shape = min(bottom + margin, rows) - top, min(right + margin, columns) - left
    own, rest = np.empty(shape, np.float32), np.empty(shape, np.float32)
    detail, covered = resharpened(shadow.detail, softness), np.empty(shape, np.bool_)
    for v in range(shape[0]):
        y, x = shadow.top + top + v, shadow.left + left
        kept, residuals, gains = mask[y, x:], residual[y, x:], gain[y, x:]
        details, flags = detail[top + v, left:], shadow.covered[top + v, left:]
        for u in range(shape[1]):
            own[v, u], covered[v, u] = kept[u] * details[u], flags[u]
            rest[v, u] = kept[u] * residuals[u] + gains[u] * own[v, u]
    return own, rest, covered
