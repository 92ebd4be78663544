"""Principal components, from which every other method starts."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from osteoshape.arrays import Floats, Ints
from osteoshape.errors import InputError
from osteoshape.shapes.model import ShapeModel

# A list of components is judged by those that carry this share of the variance.
LEADING_SHARE = 0.9
_START_SHARE = 0.998
_MOST_START_AXES = 60
# An axis is noise if the moves of neighbouring points correlate less than this.
_NOISE_CORRELATION = 0.25


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """Orthonormal `axes` (r, m, d), and their falling `shares` (r,) of the total variance."""

    axes: Floats
    shares: Floats

    def first(self, count: int) -> "PrincipalAxes":
        return PrincipalAxes(self.axes[:count], self.shares[:count])

    def loadings(self) -> Floats:
        """(r, m, d), with the ensemble's covariance at unit total variance: it stands for it."""
        return self.axes * np.sqrt(self.shares)[:, None, None]


def principal_axes(points: Floats) -> PrincipalAxes:
    """Every axis along which `points` (n, m, d) vary by more than rounding."""
    mean = points.mean(axis=0)
    # The tall way round is several times faster when there are many points.
    axes, lengths, _ = np.linalg.svd((points - mean).reshape(len(points), -1).T, False)
    size = np.sqrt(len(points)) * np.linalg.norm(mean - mean.mean(axis=0))
    rounding = max(1e-7 * size, 1e-13 * np.linalg.norm(points))
    if lengths[0] <= rounding:
        raise InputError("the specimens all have the same shape: there is no variation to describe")
    rank = np.count_nonzero(lengths > max(1e-7 * lengths[0], 1e-3 * rounding))
    shares = lengths**2 / np.sum(lengths**2)
    return PrincipalAxes(axes.T[:rank].reshape(rank, *mean.shape), shares[:rank])


def starting_count(principal: PrincipalAxes, graph: csr_array) -> int:
    """How many axes are worth mixing. Axes of noise would take a part of each real component."""
    count = min(count_reaching(principal.shares, _START_SHARE), _MOST_START_AXES)
    # With axes enough to isolate single points, even uncorrelated moves can be made local.
    if principal.axes[0].size < 3 * len(principal.axes):
        return count
    neighbours = (graph > 0).astype(float)
    degrees, least = neighbours.sum(axis=1), count_reaching(principal.shares, LEADING_SHARE)
    while count > least:
        axis = principal.axes[count - 1]
        if np.sum(axis * (neighbours @ axis)) > _NOISE_CORRELATION * np.sum(degrees @ axis**2):
            break
        count -= 1
    return count


def count_reaching(shares: Floats, share: float) -> int:
    """How many of `shares`, in order, add up to `share`; all of them if they never do."""
    return min(int(np.searchsorted(np.cumsum(shares), share)) + 1, len(shares))


def principal_model(aligned: Floats, faces: Ints | None = None) -> ShapeModel:
    """Every component along which the specimens (n, m, d) vary, the largest first."""
    principal = principal_axes(aligned)
    flat = principal.axes.reshape(len(principal.shares), -1)
    # A singular vector's sign depends on the library; its largest entry's does not.
    signs = np.sign(np.take_along_axis(flat, np.abs(flat).argmax(axis=1)[:, None], axis=1))
    covariance = np.diag(principal.shares * aligned.var(axis=0, ddof=1).sum())
    components = principal.axes * signs[:, :, None]
    return ShapeModel(aligned.mean(axis=0), components, principal.shares, covariance, faces)
