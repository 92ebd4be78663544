"""The cortex's outer edge, to a fraction of a voxel.

A cortex thinner than the scan's blur looks wider than it is, so its steepest fall lies outside
the bone. As in Treece et al. (2010), each profile is fitted with three blurred layers: cancellous
bone, cortex of about its usual density, and soft tissue.
"""

import numpy as np
from scipy import special

from osteoshape.arrays import Bools, Floats

_CORTEX_HU = 1100
_THINNEST_MM = 0.6
_MISFIT_HU = 25
_ROUNDS = 5
_EDGE, _THICKNESS, _BLUR, _INSIDE, _CORTEX, _OUTSIDE = range(6)


def outer_edges(profiles: Floats, distances: Floats, normals: Floats, blur: float) -> Floats:
    """Where the bone ends on each profile.

    Args:
        profiles: (n, samples) in HU above soft tissue, with the steepest fall near distance 0.
        normals: Their directions, on which the blur depends.
        blur: A guess at its standard deviation.
    """
    used = _own_samples(profiles, distances)
    usual = np.tile([-blur / 2, blur, blur, 200, _CORTEX_HU, 0], (len(profiles), 1))
    usual[:, _CORTEX] = np.maximum(_CORTEX_HU, (profiles * used).max(axis=1))
    leeway = np.array([blur, 2 * blur, blur / 2, 300, 150, 40])
    first = _fitted(profiles, used, distances, usual, usual, leeway, blur)
    # One scan has one blur along each axis, which tells a thick cortex from a blurred one.
    design = np.column_stack([normals**2, np.ones(len(normals))])
    variances = design @ np.linalg.lstsq(design, first[:, _BLUR] ** 2, rcond=1e-3)[0]
    usual[:, _BLUR], leeway[_BLUR] = np.sqrt(variances.clip((blur / 4) ** 2)), blur / 20
    # A fainter cortex than the thinnest dense one is porous rather than thinner still.
    share = np.minimum(first[:, _THICKNESS] / _THINNEST_MM, 1)
    usual[:, _CORTEX] -= (1 - share) * (usual[:, _CORTEX] - first[:, _INSIDE])
    first[:, _CORTEX] -= (1 - share) * (first[:, _CORTEX] - first[:, _INSIDE])
    first[:, _THICKNESS] = first[:, _THICKNESS].clip(_THINNEST_MM)
    return _fitted(profiles, used, distances, first, usual, leeway, blur)[:, _EDGE]


def _own_samples(profiles: Floats, distances: Floats) -> Bools:
    """Those from the trough inside the cortex to that outside it, where another bone may begin."""
    rises = np.diff(profiles, axis=1, append=profiles[:, -1:]) > _MISFIT_HU / 2
    return np.asarray(~np.logical_or.accumulate(rises & (distances > 0), axis=1))


def _fitted(
    profiles: Floats,
    used: Bools,
    distances: Floats,
    start: Floats,
    usual: Floats,
    leeway: Floats,
    scale: float,
) -> Floats:
    """Gauss-Newton steps on each profile's six parameters, held near their usual values."""
    values, weights = start.copy(), used / _MISFIT_HU
    longest = np.array([scale / 2, scale, scale / 4, np.inf, np.inf, np.inf])
    for _ in range(_ROUNDS):
        edge, thickness, blur, inside, cortex, outside = values.T[..., None]
        a, b = (edge - distances) / blur, (edge - thickness - distances) / blur
        bone, core = special.ndtr(a), special.ndtr(b)
        outer = (cortex - outside) * np.exp(-(a**2) / 2) / (np.sqrt(2 * np.pi) * blur)
        inner = (inside - cortex) * np.exp(-(b**2) / 2) / (np.sqrt(2 * np.pi) * blur)
        misfits = profiles - (outside + (cortex - outside) * bone + (inside - cortex) * core)
        slopes = [outer + inner, -inner, -a * outer - b * inner, core, bone - core, 1 - bone]
        jacobian = np.stack(slopes, axis=1) * weights[:, None]
        curvature = jacobian @ jacobian.mT + np.diag(leeway**-2.0)
        pull = jacobian @ (weights * misfits)[..., None] + ((usual - values) / leeway**2)[..., None]
        values += np.linalg.solve(curvature, pull)[..., 0].clip(-longest, longest)
        values[:, _THICKNESS] = values[:, _THICKNESS].clip(0)
        values[:, _BLUR] = values[:, _BLUR].clip(scale / 4)
    return values
