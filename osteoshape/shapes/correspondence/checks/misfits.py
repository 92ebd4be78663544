"""Misfits, and unusual specimens. Each check gives the cause for each name."""

from collections.abc import Collection, Mapping
from statistics import median_low

import numpy as np

from osteoshape.arrays import Bools, Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import area_vectors, surface_area
from osteoshape.shapes.correspondence.fitting.nonrigid import CoarseFit
from osteoshape.shapes.correspondence.surfaces.sampling import SampledSurface
from osteoshape.shapes.ensemble import SpecimenFit
from osteoshape.shapes.procrustes import align, centroid_sizes

# Below this strain a specimen is the template's bone, however alike the others are. Above it, the
# cohort decides: sound femurs have 0.002 to 0.004, and sound vertebrae up to 0.008.
_SURELY_SOUND = 0.0052
_SUSPECT_RATIO = 2.5
_MOST_MISSED = 0.06
_MOST_STRETCH = 0.3
# An unusual figure is this many times the median, and this many robust deviations above it.
_UNUSUAL_RATIO, _UNUSUAL_DEVIATIONS = 1.75, 3
_UNUSUAL_FROM = {"strain": 0.004, "stretch": 0.1}
_UNUSUAL_MISSED = 0.01
_SIZE_RATIO = 3
_MOST_OUTSIDE = 0.1
_LEAST_COVERAGE = 0.25
_MOST_COMPARED = 30


def by_size(sizes: Mapping[str, float]) -> dict[str, str]:
    usual = sorted(sizes.values())[len(sizes) // 2]
    ratios = {name: size / usual if usual else 0 for name, size in sizes.items()}
    return {
        name: f"is {ratio:.2g} times the usual size (other units, another bone, or a fragment?)"
        for name, ratio in ratios.items()
        if not 1 / _SIZE_RATIO < ratio < _SIZE_RATIO
    }


def share_outside(mesh: Mesh, shell: Mesh) -> float:
    """The area of the other pieces that reach outside `shell`'s box, as a share of its own."""
    if len(shell.faces) == len(mesh.faces):
        return 0.0
    axes = np.linalg.eigh(np.cov(shell.vertices.T))[1]
    box, middles = shell.vertices @ axes, mesh.vertices[mesh.faces].mean(axis=1) @ axes
    outside = ((middles < box.min(axis=0)) | (middles > box.max(axis=0))).any(axis=1)
    return float(np.linalg.norm(area_vectors(mesh)[outside], axis=1).sum() / surface_area(shell))


def by_pieces(shares: Mapping[str, float]) -> dict[str, str]:
    cause = "has several large pieces (more than one bone, or a fracture?)"
    return {name: cause for name, share in shares.items() if share > _MOST_OUTSIDE}


def by_cuts(surfaces: Mapping[str, SampledSurface]) -> dict[str, str]:
    return {
        name: "is cut at both ends, so nothing says where along the shaft it lies"
        for name, surface in surfaces.items()
        if any(cut.normal @ surface.cuts[0].normal < -0.7 for cut in surface.cuts)
    }


def most_typical(surfaces: Mapping[str, SampledSurface]) -> list[str]:
    """The names, from the specimen whose spreads along its axes are nearest the others'."""
    spreads = np.log([np.linalg.eigvalsh(np.cov(each.points.T)) for each in surfaces.values()])
    distances = np.linalg.norm(spreads[:, None] - spreads, axis=2).sum(axis=1)
    return [list(surfaces)[index] for index in np.argsort(distances, kind="stable")]


def suspects(strains: Mapping[str, float]) -> list[str]:
    """Those whose strain is far above the cohort's. Each is another bone, or a distinct form."""
    limit = max(_SURELY_SOUND, _SUSPECT_RATIO * median_low(strains.values()))
    return [name for name, strain in strains.items() if strain > limit]


def by_shape(
    fits: Collection[SpecimenFit], suspected: Mapping[str, bool], reference: str
) -> dict[str, str]:
    """`suspected` says of each suspect whether it fits as well turned or mirrored.

    A distinct form of the template's bone still has one best way to lie. Another bone has none.
    """
    causes = {}
    for fit in fits:
        if fit.missed > _MOST_MISSED:
            why = f"the fit misses {fit.missed:.0%} of it"
        elif suspected.get(fit.name):
            why = "it fits badly every way round"
        elif fit.name in suspected and fit.stretch > _MOST_STRETCH:
            why = "the fit is badly stretched"
        else:
            continue
        causes[fit.name] = (
            f"is not shaped like {reference}: {why} (another bone, or a damaged one?)"
        )
    return causes


def unusual(fits: Collection[SpecimenFit]) -> dict[str, str]:
    """Specimens that are kept, and worth a look."""
    remarks = {}
    for figure, least in _UNUSUAL_FROM.items():
        logs = np.log([max(getattr(fit, figure), 1e-9) for fit in fits])
        excesses = logs - np.median(logs)
        spread = 1.4826 * np.median(np.abs(excesses))
        limit = max(np.log(_UNUSUAL_RATIO), _UNUSUAL_DEVIATIONS * spread)
        for fit, excess in zip(fits, excesses, strict=True):
            if excess > limit and getattr(fit, figure) > least:
                remarks[fit.name] = f"has {np.exp(excess):.1f} times the usual {figure}"
    missed = [fit for fit in fits if fit.missed > _UNUSUAL_MISSED]
    return remarks | {fit.name: f"is missed over {fit.missed:.0%} of its surface" for fit in missed}


def by_ambiguity(fits: Mapping[str, CoarseFit | None]) -> dict[str, str]:
    """`fits` are None where the side is unknown."""
    side = "fits as well mirrored (put L or R in its name)"
    pose = "fits as well turned another way (same pose settles this, if all lie as scanned)"
    return {
        name: side if fit is None else pose
        for name, fit in fits.items()
        if fit is None or fit.ambiguous
    }


def by_vertices(points: Mapping[str, Floats]) -> dict[str, str]:
    """For meshes with the same triangles, whose vertices ought to correspond."""
    shapes = np.array(list(points.values()))
    shapes = align(shapes, shapes[0], scale=True)
    usual = np.median(shapes[:: len(shapes) // _MOST_COMPARED + 1], axis=0)
    distances = np.array([np.linalg.norm(each - usual) for each in shapes]) / centroid_sizes(usual)
    limit = max(0.15, 5 * float(np.median(distances)))
    cause = "has the others' triangles but a very different shape"
    return {name: cause for name, each in zip(points, distances, strict=True) if each > limit}


def by_coverage(reached: Mapping[str, Bools]) -> dict[str, str]:
    """Specimens that would trim away most of what the others have."""
    table = np.array(list(reached.values()), bool)
    usual = table.mean(axis=0) >= 0.5
    shares = table[:, usual].sum(axis=1) / max(usual.sum(), 1)
    if table.all(axis=0).sum() < _LEAST_COVERAGE / 2 * usual.sum():
        least = max(_LEAST_COVERAGE, float(np.median(shares)))
    else:
        least = _LEAST_COVERAGE
    return {
        name: f"has only {share:.0%} of the part that most specimens have (a fragment?)"
        for name, share in zip(reached, shares, strict=True)
        if share <= least and share < 1
    }
