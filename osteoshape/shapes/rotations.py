"""LoCA's inner loop: pairwise rotations that lower E_var + λ·E_loc.

Alcantara et al., "Localized Components Analysis", section 3. A vector's centre is held during
a line search, so that trying an angle costs one pass over the points, not one for each centre.
"""

from typing import NamedTuple

import numpy as np

from osteoshape.arrays import Floats, Ints
from osteoshape.compiled import kernel

_MOST_SWEEPS = 150
_TOLERANCE = 1e-4
_WIDEST_STEP = np.pi / 8
_FINEST_STEP = 0.01
# After a turn this large, in radians, a vector's centre may well have moved.
_LARGE_TURN = 0.1


class LocalityCost(NamedTuple):
    """E_loc's terms: for centre c, `scales[c]`·Σⱼ |`profiles[c, j]` − ‖eⱼ‖|^κ."""

    profiles: Floats
    scales: Floats
    kappa: float


def rotate(vectors: Floats, variances: Floats, cost: LocalityCost, weight: float) -> Floats:
    """The rotation (k, k) that takes principal axes `vectors` (k, m, d) to LoCA's basis.

    `variances` (k,) are the axes' shares of the total variance, and `weight` is λ.
    """
    count = len(vectors)
    # Single precision doubles the points handled at once; the rotation itself is double.
    columns = np.array(vectors.transpose(0, 2, 1), np.float32, order="C")
    single = LocalityCost(
        np.ascontiguousarray(cost.profiles, np.float32), weight * cost.scales, float(cost.kappa)
    )
    rotation, steps = np.eye(count), np.full((count, count), _WIDEST_STEP)
    variances = np.array(variances, float)
    for _ in range(_MOST_SWEEPS):
        order = np.argsort(-(rotation**2 @ variances), kind="stable")
        gain, energy = _sweep(columns, rotation, variances, order, steps, single)
        if gain < _TOLERANCE * energy:
            break
    return rotation


@kernel
def _sweep(
    vectors: Floats,
    rotation: Floats,
    variances: Floats,
    order: Ints,
    steps: Floats,
    cost: LocalityCost,
) -> tuple[float, float]:
    """Turn every pair once, in place. Returns the fall in energy, and the energy."""
    count = len(vectors)
    products = np.empty((3, vectors.shape[2]), np.float32)
    centres, energies = np.empty(count, np.int64), np.empty(count)
    for i in range(count):
        centres[i], energies[i] = _centre(vectors[i], rotation[i], variances, cost)
    before = energies.sum()
    for place, i in enumerate(order):
        for j in order[place + 1 :]:
            _products(vectors[i], vectors[j], products)
            moments = _moments(rotation[i], rotation[j], variances)
            pair = (products, moments, centres[i], centres[j])
            angle, first, second = _search(pair, cost, steps[i, j], energies[i], energies[j])
            steps[i, j] = steps[j, i] = min(max(2 * abs(angle), _FINEST_STEP), _WIDEST_STEP)
            if angle == 0:
                continue
            _turn(vectors[i].ravel(), vectors[j].ravel(), angle)
            _turn(rotation[i], rotation[j], angle)
            energies[i], energies[j] = first, second
            if abs(angle) > _LARGE_TURN:
                for k in (i, j):
                    centres[k], energies[k] = _centre(vectors[k], rotation[k], variances, cost)
    return before - energies.sum(), energies.sum()


# Two vectors' products at each point, their scores' second moments, and their centres.
_Pair = tuple[Floats, tuple[float, float, float], int, int]


@kernel
def _search(
    pair: _Pair, cost: LocalityCost, step: float, first: float, second: float
) -> tuple[float, float, float]:
    """The best of 0, ±`step` and the low point of their parabola, with the two energies there."""
    left, right = _try(pair, cost, -step), _try(pair, cost, step)
    below, above = left[1] + left[2], right[1] + right[2]
    curvature = max(below + above - 2 * (first + second), 1e-12)
    reach = min(8 * step, np.pi / 4)
    vertex = _try(pair, cost, min(max(step * (below - above) / (2 * curvature), -reach), reach))
    best = (0.0, first, second)
    for tried in (left, right, vertex):
        if tried[1] + tried[2] < best[1] + best[2]:
            best = tried
    return best


@kernel
def _try(pair: _Pair, cost: LocalityCost, angle: float) -> tuple[float, float, float]:
    """`angle`, and each vector's −β·log β + λ·C after turning by it."""
    products, (aa, ab, bb), first, second = pair
    cosine, sine = np.cos(angle), np.sin(angle)
    cc, cs, ss = cosine * cosine, 2 * cosine * sine, sine * sine
    share = cc * aa + cs * ab + ss * bb
    return (
        angle,
        _entropy(share) + _turned_cost(products, cc, cs, ss, first, cost),
        _entropy(aa + bb - share) + _turned_cost(products, ss, -cs, cc, second, cost),
    )


@kernel
def _turned_cost(
    products: Floats, aa: float, ab: float, bb: float, centre: int, cost: LocalityCost
) -> float:
    x, y, z = np.float32(aa), np.float32(ab), np.float32(bb)
    total = np.float32(0)
    for j in range(products.shape[1]):
        length = np.sqrt(abs(x * products[0, j] + y * products[1, j] + z * products[2, j]))
        total += _power(cost.profiles[centre, j] - length, cost.kappa)
    return float(total * cost.scales[centre])


@kernel
def _centre(
    vector: Floats, mixture: Floats, variances: Floats, cost: LocalityCost
) -> tuple[int, float]:
    """The centre that minimises C, and the vector's energy with it."""
    lengths = np.sqrt((vector * vector).sum(axis=0))
    best, least = 0, np.inf
    for centre in range(len(cost.profiles)):
        total = np.float32(0)
        for j in range(len(lengths)):
            total += _power(cost.profiles[centre, j] - lengths[j], cost.kappa)
        if total * cost.scales[centre] < least:
            best, least = centre, total * cost.scales[centre]
    return best, least + _entropy(_moments(mixture, mixture, variances)[0])


@kernel
def _power(difference: np.float32, kappa: float) -> np.float32:
    size = abs(difference)
    # The paper's exponent needs only a square root, which vectorises.
    return np.float32(size * np.sqrt(size) if kappa == 1.5 else size ** np.float32(kappa))


@kernel
def _entropy(share: float) -> float:
    return -share * np.log(share) if share > 0 else 0.0


@kernel
def _products(a: Floats, b: Floats, out: Floats) -> None:
    out[:] = 0
    for axis in range(len(a)):
        for j in range(a.shape[1]):
            out[0, j] += a[axis, j] * a[axis, j]
        for j in range(a.shape[1]):
            out[1, j] += a[axis, j] * b[axis, j]
        for j in range(a.shape[1]):
            out[2, j] += b[axis, j] * b[axis, j]


@kernel
def _moments(a: Floats, b: Floats, variances: Floats) -> tuple[float, float, float]:
    aa = ab = bb = 0.0
    for k in range(len(a)):
        aa += a[k] * a[k] * variances[k]
        ab += a[k] * b[k] * variances[k]
        bb += b[k] * b[k] * variances[k]
    return aa, ab, bb


@kernel
def _turn(a: Floats, b: Floats, angle: float) -> None:
    cosine, sine = np.cos(angle), np.sin(angle)
    for j in range(len(a)):
        a[j], b[j] = cosine * a[j] + sine * b[j], cosine * b[j] - sine * a[j]
