"""The gain and the noise of a frame, which both vary slowly from place to place."""

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.compiled import kernel

NOISE_SPAN = 15
_ROBUST_SIGMAS = 2.0
# Shares of the whole window's values, which steady the local ones.
_GAIN_POOLING = 0.1
_LEAST_GAIN = 0.2
_LEAST_NOISE = 0.1


@kernel
def local_gain(predicted: Floats, observed: Floats, weights: Floats, span: int) -> Floats:
    """The factor that takes `predicted` nearest to `observed`, in a square around each pixel."""
    weighted = product(weights, predicted)
    gain = box_mean(product(weighted, observed), span)
    match, energy = gain.ravel(), box_mean(product(weighted, predicted), span).ravel()
    all_match = all_energy = 0.0
    for n in range(len(match)):
        all_match += match[n]
        all_energy += energy[n]
    usual = np.float32(max(all_match / (all_energy + 1e-20), 0.0))
    pooling = np.float32(_GAIN_POOLING * all_energy / len(energy) + 1e-20)
    least = np.float32(_LEAST_GAIN) * usual
    for n in range(len(match)):
        match[n] = max((match[n] + pooling * usual) / (energy[n] + pooling), least)
    return gain


@kernel
def cauchy_weights(
    predicted: Floats, observed: Floats, gain: Floats, mask: Floats, present: Floats
) -> tuple[Floats, Floats]:
    """The residual, and the weights of a robust fit.

    `present` is the mean of `mask` over NOISE_SPAN² pixels.
    """
    residual, weights = np.empty_like(observed), np.empty_like(observed)
    for v in range(len(mask)):
        for u in range(mask.shape[1]):
            residual[v, u] = observed[v, u] - gain[v, u] * predicted[v, u]
            weights[v, u] = mask[v, u] * residual[v, u] * residual[v, u]
    noise, squares, total = box_mean(weights, NOISE_SPAN).ravel(), weights.ravel(), 0.0
    shares, kept = present.ravel(), mask.ravel()
    for n in range(len(noise)):
        noise[n] = abs(noise[n]) / shares[n]
        total += noise[n]
    least = np.float32(_LEAST_NOISE * total / len(noise) + 1e-12)
    for n in range(len(noise)):
        squares[n] = kept[n] / (noise[n] + least + squares[n] * np.float32(_ROBUST_SIGMAS**-2))
    return residual, weights


@kernel
def product(first: Floats, second: Floats) -> Floats:
    """`first * second`, which in a kernel is slow to compile and does not vectorise."""
    result = np.empty_like(first)
    a, b, c = first.ravel(), second.ravel(), result.ravel()
    for n in range(len(c)):
        c[n] = a[n] * b[n]
    return result


@kernel
def box_mean(image: Floats, span: int) -> Floats:
    """The mean of the `span`² pixels around each, by running sums. The borders are mirrors."""
    rows, columns = image.shape
    half, share = span // 2, 1 / span**2
    means = np.empty((rows, columns), np.float32)
    down, across = np.zeros(columns), np.zeros(columns + span)
    sources = np.empty(columns + span - 1, np.uint64)
    for u in range(len(sources)):
        sources[u] = _mirrored(u - half, columns)
    for v in range(-half - 1, half):
        row = image[_mirrored(v, rows)]
        for u in range(columns):
            down[u] += row[u]
    ahead = across[span:]
    for v in range(rows):
        enters, leaves = image[_mirrored(v + half, rows)], image[_mirrored(v - half - 1, rows)]
        for u in range(columns):
            down[u] += np.float64(enters[u]) - np.float64(leaves[u])
        total = 0.0
        for u in range(len(sources)):
            total += down[sources[u]]
            across[u + 1] = total
        for u in range(columns):
            means[v, u] = share * (ahead[u] - across[u])
    return means


@kernel
def _mirrored(index: int, count: int) -> int:
    while not 0 <= index < count:
        index = -1 - index if index < 0 else 2 * count - 1 - index
    return index


@kernel
def add_products(terms: Floats, count: np.uint64, system: Floats) -> None:
    """Add [XᵀX | Xᵀy] to `system`, where [X | y]ᵀ is the first `count` columns of `terms`."""
    for i in range(len(system)):
        for j in range(i, len(terms)):
            total = np.float32(0)
            for n in range(count):
                total += terms[i, n] * terms[j, n]
            system[i, j] += total
            if j < len(system):
                system[j, i] = system[i, j]
