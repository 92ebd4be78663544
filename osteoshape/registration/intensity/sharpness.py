"""Making a projected CT as sharp as the frame.

A CT's slices blur the thin cortex more than X-rays do, and a moving limb blurs it less. Left alone,
that difference turns a small round bone by a degree.
"""

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.compiled import kernel
from osteoshape.registration.intensity.weights import add_products

UNCHANGED: Floats = np.zeros(3)
_SHARPEST, _SOFTEST = -1.0, 0.5


def match_sharpness(predicted: Floats, gain: Floats, weights: Floats, observed: Floats) -> Floats:
    """The `softness` with which `resharpened(predicted)` is most like `observed`."""
    system = _sharpness_equations(predicted, gain, weights, observed)
    scale, *terms = np.linalg.lstsq(system[:, :4], system[:, 4])[0]
    return np.clip(np.divide(terms, scale), _SHARPEST, _SOFTEST) if scale > 0 else UNCHANGED


@kernel
def resharpened(image: Floats, softness: Floats) -> Floats:
    """f + a·f_uu + b·f_vv + c·f_uv, for `softness` (a, b, c)."""
    result = image.copy()
    a, b, c = np.float32(softness[0]), np.float32(softness[1]), np.float32(softness[2])
    for v in range(1, image.shape[0] - 1):
        above, row, below, out = image[v - 1], image[v], image[v + 1], result[v]
        for u in range(len(row) - 2):
            uu, vv, uv = _curvatures(above, row, below, u)
            out[u + 1] += a * uu + b * vv + c * uv
    return result


@kernel
def _sharpness_equations(image: Floats, gain: Floats, weights: Floats, observed: Floats) -> Floats:
    """[XᵀWX | XᵀWy] for y ≈ gain · (f, f_uu, f_vv, f_uv) · x."""
    system, count = np.zeros((4, 5)), max(image.shape[1] - 2, 0)
    terms = np.empty((5, count), np.float32)
    for v in range(1, image.shape[0] - 1):
        above, row, below = image[v - 1], image[v], image[v + 1]
        for u in range(count):
            root = np.sqrt(weights[v, u + 1]) if row[u + 1] != 0 else np.float32(0)
            terms[0, u], terms[4, u] = root * gain[v, u + 1], root * observed[v, u + 1]
        for u in range(count):
            uu, vv, uv = _curvatures(above, row, below, u)
            g = terms[0, u]
            terms[0, u], terms[1, u] = g * row[u + 1], g * uu
            terms[2, u], terms[3, u] = g * vv, g * uv
        add_products(terms, np.uint64(count), system)
    return system


@kernel
def _curvatures(above: Floats, row: Floats, below: Floats, u: int) -> tuple[float, float, float]:
    """f_uu, f_vv and f_uv at the pixel u + 1 of `row`."""
    twice = row[u + 1] + row[u + 1]
    twist = below[u + 2] + above[u] - below[u] - above[u + 2]
    return row[u + 2] + row[u] - twice, below[u + 1] + above[u + 1] - twice, twist / np.float32(4)
