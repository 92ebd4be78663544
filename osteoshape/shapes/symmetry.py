"""The mirror plane of a mean shape, and the points that it pairs."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Floats, Ints

# How far, in root mean square, mirrored points may fall from their partners, as a share of the
# shape's radius.
_MISMATCH = 0.05
_REFINEMENTS = 8


@dataclass(frozen=True, eq=False)
class Mirror:
    """A plane's unit `normal`, and each point's partner across it (itself, on the midline)."""

    normal: Floats
    partners: Ints

    def asymmetric_share(self, deviations: Floats) -> float:
        """The share of the variance of `deviations` (n, m, d) that differs between the sides."""
        mirrored = _reflect(deviations[:, self.partners], self.normal)
        return float(np.sum((deviations - mirrored) ** 2) / (4 * np.sum(deviations**2)))


def find_mirror(mean: Floats) -> Mirror | None:
    """The plane in which `mean` (m, d) best matches itself, or None if there is none."""
    points = mean - mean.mean(axis=0)
    tree = KDTree(points)
    radius = np.sqrt(np.mean(np.sum(points**2, axis=1)))
    best, least = None, _MISMATCH * radius
    for axis in np.linalg.eigh(points.T @ points)[1].T:
        mirror = _refined(points, tree, axis)
        gaps = _reflect(points, mirror.normal) - points[mirror.partners]
        mismatch = np.sqrt(np.mean(np.sum(gaps**2, axis=1)))
        # A flat shape matches itself in its own plane, which pairs nothing.
        if mismatch < least and np.mean(mirror.partners != np.arange(len(points))) > 0.2:
            best, least = mirror, mismatch
    return best


def _refined(points: Floats, tree: KDTree, normal: Floats) -> Mirror:
    for _ in range(_REFINEMENTS):
        partners = tree.query(_reflect(points, normal))[1]
        products = points.T @ points[partners]
        normal = np.linalg.eigh(products + products.T)[1][:, 0]
    return Mirror(normal, partners)


def _reflect(vectors: Floats, normal: Floats) -> Floats:
    return vectors - 2 * (vectors @ normal)[..., None] * normal
