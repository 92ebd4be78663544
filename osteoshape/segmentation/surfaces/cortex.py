"""The cortex's outer edge, to a fraction of a voxel.

A cortex thinner than the scan's blur looks wider than it is, so its steepest fall lies outside
the bone. As in Treece et al. (2010), each profile is fitted with three blurred layers: cancellous
bone, cortex of about its usual density, and soft tissue. Across a joint there are five.
"""

import numpy as np
from scipy import special

from osteoshape.arrays import Bools, Floats

_CORTEX_HU = 1100
_THINNEST_MM = 0.6
_PLATE_MM, _PLATE_HU = 0.7, 1300  # The cortex under a joint's cartilage.
_MISFIT_HU = 25
_ROUNDS = 5
# A profile's parameters. Across a joint, the last four come again for the facing bone.
_BLUR, _OUTSIDE, _EDGE, _THICKNESS, _INSIDE, _CORTEX = range(6)
_WALL = 4


def outer_edges(
    profiles: Floats, distances: Floats, normals: Floats, blur: float
) -> tuple[Floats, Floats]:
    """Where the bone ends on each profile, and the scan's blur along each axis.

    Args:
        profiles: (n, samples) in HU above soft tissue, with the steepest fall near distance 0.
        normals: Their directions, on which the blur depends.
        blur: A guess at its standard deviation.
    """
    used = _own_samples(profiles, distances)
    usual = np.tile([blur, 0, -blur / 2, blur, 200, _CORTEX_HU], (len(profiles), 1))
    usual[:, _CORTEX] = np.maximum(_CORTEX_HU, (profiles * used).max(axis=1))
    leeway = np.array([blur / 2, 40, blur, 2 * blur, 300, 150])
    first, _ = _fitted(profiles, used, distances, usual, usual, leeway, blur)
    # One scan has one blur along each axis, which tells a thick cortex from a blurred one.
    design = np.column_stack([normals**2, np.ones(len(normals))])
    *variances, shared = np.linalg.lstsq(design, first[:, _BLUR] ** 2, rcond=1e-3)[0]
    blurs = np.sqrt(np.add(variances, shared).clip((blur / 4) ** 2))
    usual[:, _BLUR], leeway[_BLUR] = np.linalg.norm(normals * blurs, axis=1), blur / 20
    # A fainter cortex than the thinnest dense one is porous rather than thinner still.
    share = np.minimum(first[:, _THICKNESS] / _THINNEST_MM, 1)
    usual[:, _CORTEX] -= (1 - share) * (usual[:, _CORTEX] - first[:, _INSIDE])
    first[:, _CORTEX] -= (1 - share) * (first[:, _CORTEX] - first[:, _INSIDE])
    first[:, _THICKNESS] = first[:, _THICKNESS].clip(_THINNEST_MM)
    return _fitted(profiles, used, distances, first, usual, leeway, blur)[0][:, _EDGE], blurs


def facing_edges(profiles: Floats, distances: Floats, gaps: Floats, blurs: Floats) -> Floats:
    """Where each of two bones ends (n, 2), on profiles that lead from one into the other.

    Even where the two cortices merge into one band, its width tells how far apart they are, and
    its brightness how thick.

    Args:
        profiles: (n, samples) in HU above cartilage.
        distances: From about the middle of the joint space.
        gaps: A guess at its width on each profile.
        blurs: The scan's blur along each.
    """
    blur, half = float(np.median(blurs)), gaps[:, None] / 2
    used = np.abs(distances) < np.maximum(half, 1) + 1 + 2.5 * blurs[:, None]
    usual = np.tile([0, 0, *[0, _PLATE_MM, 200, _PLATE_HU] * 2], (len(profiles), 1))
    usual[:, _BLUR], usual[:, _EDGE::_WALL] = blurs, -half
    usual[:, _CORTEX::_WALL] = np.maximum(_PLATE_HU, (profiles * used).max(axis=1, keepdims=True))
    leeway = np.array([blur / 20, 20, *[2 * blur, 0.3, 300, 150] * 2])
    # Both surfaces may have come to rest on one side of the band.
    fits = []
    for shift in -blur, 0, blur:
        start = usual.copy()
        start[:, _EDGE::_WALL] = np.minimum(-half, -blur / 2) + np.array([shift, -shift])
        fits.append(_fitted(profiles, used, distances, start, usual, leeway, blur))
    values, costs = map(np.array, zip(*fits, strict=True))
    best = values[costs.argmin(axis=0), np.arange(len(profiles))]
    edges = best[:, _EDGE::_WALL] + (_THINNEST_MM - best[:, _THICKNESS::_WALL]).clip(0) / 2
    overlap = edges.sum(axis=1, keepdims=True).clip(0)
    return np.asarray((edges - overlap / 2) * (1, -1))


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
) -> tuple[Floats, Floats]:
    """Gauss-Newton steps on each profile's parameters, held near their usual values.

    Also returns each fit's cost before the last step.
    """
    values, weights = start.copy(), used / _MISFIT_HU
    wall = [scale / 2, scale, np.inf, np.inf]
    longest = np.array([scale / 4, np.inf, *wall * (len(leeway) // _WALL)])
    for _ in range(_ROUNDS):
        expected, slopes = _layers(values, distances)
        misfits, jacobian = weights * (profiles - expected), slopes * weights[:, None]
        strain = (usual - values) / leeway
        curvature = jacobian @ jacobian.mT + np.diag(leeway**-2.0)
        pull = jacobian @ misfits[..., None] + (strain / leeway)[..., None]
        values += np.linalg.solve(curvature, pull)[..., 0].clip(-longest, longest)
        values[:, _THICKNESS::_WALL] = values[:, _THICKNESS::_WALL].clip(0)
        values[:, _BLUR] = values[:, _BLUR].clip(scale / 4)
    return values, np.vecdot(misfits, misfits) + np.vecdot(strain, strain)


def _layers(values: Floats, distances: Floats) -> tuple[Floats, Floats]:
    """The profiles that parameters give, and their slopes (n, parameters, samples)."""
    blur, outside, *walls = values.T[..., None]
    expected, slopes = outside, [np.zeros(1), np.ones(1)]
    for first, way in zip(range(0, len(walls), _WALL), (1, -1), strict=False):
        edge, thickness, inside, cortex = walls[first : first + _WALL]
        a, b = (edge - way * distances) / blur, (edge - thickness - way * distances) / blur
        bone, core = special.ndtr(a), special.ndtr(b)
        outer = (cortex - outside) * np.exp(-(a**2) / 2) / (np.sqrt(2 * np.pi) * blur)
        inner = (inside - cortex) * np.exp(-(b**2) / 2) / (np.sqrt(2 * np.pi) * blur)
        expected = expected + (cortex - outside) * bone + (inside - cortex) * core
        slopes[:2] = slopes[_BLUR] - a * outer - b * inner, slopes[_OUTSIDE] - bone
        slopes += [outer + inner, -inner, core, bone - core]
    return expected, np.stack(slopes, axis=1)
