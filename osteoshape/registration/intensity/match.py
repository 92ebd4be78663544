"""How well a bone's projection matches what the other bones leave of a frame."""

import numpy as np

from osteoshape.arrays import Bools, Floats
from osteoshape.compiled import kernel
from osteoshape.lanes import LANES, load, plus_product, repeated, store
from osteoshape.registration.intensity.weights import box_mean, product

PATCH = 9
_REACH = 4


@kernel
def local_correlation(own: Floats, left: Floats, covered: Bools) -> tuple[float, Floats]:
    """The mean normalised cross-correlation of the patches around the `covered` pixels, weighted
    by the contrast of `own`; and `left` with its contrast evened out."""
    ours = box_mean(product(own, own), PATCH).ravel()
    theirs = box_mean(product(left, left), PATCH).ravel()
    both, even, counts = box_mean(product(own, left), PATCH).ravel(), left.copy(), covered.ravel()
    pixels, agreement, contrast = even.ravel(), 0.0, 1e-20
    for n in range(len(pixels)):
        scale = np.float32(1) / (np.sqrt(abs(theirs[n])) + np.float32(1e-6))
        pixels[n] *= scale
        agreement += both[n] * scale * np.float32(counts[n])
        contrast += np.sqrt(abs(ours[n])) * np.float32(counts[n])
    return agreement / contrast, even


@kernel
def block_match(projected: Floats, observed: Floats, block: int) -> float:
    """The correlation of two images, over what it would be if each block could move a little."""
    rows, columns = projected.shape
    side = 2 * _REACH + 1
    theirs, totals = np.zeros(observed.size + LANES, np.float32), np.empty(LANES, np.float32)
    for n, value in enumerate(observed.ravel()):
        theirs[n] = value
    here = best = 0.0
    for top in range(_REACH, rows - _REACH, block):
        for left in range(_REACH, columns - _REACH, block):
            highest = 0.0
            # A vector holds the sums at every shift along a row, and three rows go at once.
            for first in range(0, side, 3):
                a = b = c = repeated(0.0)
                for v in range(top, min(top + block, rows - _REACH)):
                    start = (v - _REACH + first) * columns - _REACH
                    for u in range(np.uint64(left), np.uint64(min(left + block, columns - _REACH))):
                        weight, at = repeated(projected[v, u]), start + np.int64(u)
                        a = plus_product(a, weight, load(theirs, at))
                        b = plus_product(b, weight, load(theirs, at + columns))
                        c = plus_product(c, weight, load(theirs, at + 2 * columns))
                for step, sums in enumerate((a, b, c)):
                    store(totals, 0, sums)
                    for shift in range(side):
                        highest = max(highest, totals[shift])
                    here += totals[_REACH] * (first + step == _REACH)
            best += highest
    return max(here, 0.0) / (best + 1e-20)
