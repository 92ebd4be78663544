"""From aligned specimens to ordered components, their scores and their locality."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from osteoshape.arrays import Floats, Ints
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.shapes.correspondence.surfaces.topology import vertex_areas
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.loca.compatibility import Compatibility, measure_compatibility
from osteoshape.shapes.loca.neighbours import neighbour_graph
from osteoshape.shapes.loca.oblique import oblique
from osteoshape.shapes.loca.optimise import GLOBAL_BELOW, loca
from osteoshape.shapes.loca.patches import patch_components
from osteoshape.shapes.loca.symmetry import find_mirror
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.options import ComponentOptions
from osteoshape.shapes.statistics.baselines import ica, sparse_pca
from osteoshape.shapes.statistics.pca import (
    LEADING_SHARE,
    PrincipalAxes,
    count_reaching,
    principal_axes,
    signed,
    starting_count,
)
from osteoshape.shapes.statistics.reliability import stabilities, surface_shares

# Below this share of variance between the sides, specimens have been made symmetric.
_SYMMETRISED_BELOW = 1e-3


@dataclass(frozen=True, eq=False)
class Decomposition:
    """
    Attributes:
        model: The components, each adding the most variance to those before it.
        scores: (n, k), by least squares.
        locality: (k,), each component's share of squared length within ρ of its centre.
        surface_share: (k,), of the area, or of the landmarks, that holds 90% of that length.
        stability: (k,), the cosine with the best match among those of a resample, or NaN.
        centres: (k,), the points at those centres.
        distances: (k, m), from each centre to each point, where the shape's longest is 1.
        errors: (k + 1,), the share of variance left by the first j components.
        weight: The λ that LoCA used, and 0 for other methods.
        notes: What a reader of the result should know, in words for the report.
    """

    model: ShapeModel
    scores: Floats
    locality: Floats
    surface_share: Floats
    stability: Floats
    centres: Ints
    distances: Floats
    errors: Floats
    weight: float
    notes: Sequence[str] = ()

    def typical(self, figures: Floats) -> float:
        """The median of a figure (k,) over the components that carry 90% of the variance."""
        leading = figures[: count_reaching(self.model.variance_ratio, LEADING_SHARE)]
        return (
            float(np.median(leading[np.isfinite(leading)])) if np.isfinite(leading[0]) else np.nan
        )


def decompose(
    aligned: Ensemble,
    options: ComponentOptions,
    regions: Ints | None = None,
    principal: PrincipalAxes | None = None,
) -> Decomposition:
    """Find the components of Procrustes-aligned specimens.

    `regions` (m,) numbers each point's region. Points are then compatible within a region only.
    `principal` saves time where the specimens' axes are already known.
    """
    # BLAS rounds differently with each number of threads, and the searches would amplify that.
    with threadpool_limits(1):
        return _decompose(aligned, options, regions, principal or principal_axes(aligned.points))


def _decompose(
    aligned: Ensemble, options: ComponentOptions, regions: Ints | None, principal: PrincipalAxes
) -> Decomposition:
    points = np.asarray(aligned.points, float)
    mean = points.mean(axis=0)
    if (options.count or 0) > len(principal.axes) and options.method != "patches":
        raise InputError(
            f"count is {options.count}, but these {len(points)} specimens vary in only "
            f"{len(principal.axes)} independent ways: ask for at most that many components"
        )
    partners, notes = _mirror_partners(mean, principal, options.symmetric)
    graph = neighbour_graph(mean, aligned, options.outline)
    compatibility = measure_compatibility(graph, options.rho, partners, regions)
    areas = np.ones(len(mean)) if aligned.faces is None else vertex_areas(Mesh(mean, aligned.faces))

    def find(axes: PrincipalAxes, chosen: ComponentOptions) -> tuple[Floats, Floats, float]:
        if chosen.method == "patches":
            found, shares = _ordered(
                patch_components(axes, mean, areas, partners, regions), axes, None
            )
            kept = chosen.count or count_reaching(shares, LEADING_SHARE)
            return found[:kept], shares[:kept], 0.0
        count = chosen.count and min(chosen.count, len(axes.axes))
        found, weight = _find(
            axes, starting_count(axes, graph), compatibility, replace(chosen, count=count)
        )
        if chosen.method == "pca":  # These are in order already, and there may be thousands.
            return found, axes.shares[: len(found)], weight
        return *_ordered(found, axes, count), weight

    components, shares, weight = find(principal, options)
    if len(components) < (options.count or 1):
        raise InputError(
            f"this method finds only {len(components)} distinct components: lower count"
        )
    again = replace(options, weight=weight)
    stability = stabilities(
        components,
        points - mean,
        principal,
        lambda axes: find(axes, again)[0],
        options.resamples,
        options.seed,
    )
    flat, deviations = components.reshape(len(components), -1), points - mean
    scores = np.linalg.solve(flat @ flat.T, flat @ deviations.reshape(len(points), -1).T).T
    covariance = scores.T @ scores / (len(points) - 1)
    locality, sites = compatibility.locality(components)
    if weight and aligned.faces is None:
        notes += _global_notes(locality, shares)
    if options.count is None and shares.sum() < LEADING_SHARE:
        notes.append(f"The components carry only {shares.sum():.1%} of the variance.")
    facts = aligned.faces, options.method, options.scale, aligned.side
    naming = aligned.point_names, aligned.excluded_points
    return Decomposition(
        ShapeModel(mean, components, shares, covariance, *facts, *naming),
        scores,
        locality,
        surface_shares(components, areas),
        stability,
        compatibility.sites[sites],
        compatibility.distances[sites],
        np.maximum(1 - np.cumsum(np.r_[0, shares]), 0),
        weight,
        notes,
    )


def _mirror_partners(
    mean: Floats, principal: PrincipalAxes, symmetric: bool
) -> tuple[Ints | None, list[str]]:
    mirror = find_mirror(mean)
    if symmetric:
        if mirror is None:
            raise InputError("the mean shape has no mirror plane; turn the symmetric option off")
        return mirror.partners, []
    if mirror is None or mirror.asymmetric_share(principal.loadings()) > _SYMMETRISED_BELOW:
        return None, []
    return mirror.partners, [
        "The specimens vary symmetrically, so a point and its mirror image count as one place."
    ]


def _find(
    principal: PrincipalAxes, usual: int, compatibility: Compatibility, options: ComponentOptions
) -> tuple[Floats, float]:
    start = principal.first(max(usual, options.count or 0))
    match options.method:
        case "pca":
            return principal.axes[: options.count], 0.0
        case "loca":
            return loca(
                start, compatibility, options.kappa, options.weight, options.energy == "paper"
            )
        case "oblique":
            return oblique(principal, compatibility, options.count), 0.0
        case "ica":
            return ica(start, options.seed), 0.0
        case _:
            return sparse_pca(start, compatibility, options.count or usual, options.seed), 0.0


def _ordered(found: Floats, principal: PrincipalAxes, count: int | None) -> tuple[Floats, Floats]:
    """Unit components, each adding the most variance to those before it, and the shares added."""
    flat = found.reshape(len(found), -1)
    flat = flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-300)
    products = flat @ principal.loadings().reshape(len(principal.axes), -1).T
    gram, shares = flat @ flat.T, []
    order: list[int] = []
    while len(order) < (count or len(flat)) and (independent := gram.diagonal() > 1e-8).any():
        gains = np.sum(products**2, axis=1) / np.maximum(gram.diagonal(), 1e-8)
        best = int(np.where(independent, gains, -1).argmax())
        order.append(best)
        shares.append(gains[best])
        overlaps = gram[:, best, None] / gram[best, best]
        products, gram = products - overlaps * products[best], gram - overlaps * gram[best]
    return signed(flat[order].reshape(-1, *found.shape[1:])), np.array(shares)


def _global_notes(locality: Floats, shares: Floats) -> list[str]:
    leading = locality[: count_reaching(shares, LEADING_SHARE)]
    numbers = ", ".join(str(index + 1) for index in np.flatnonzero(leading < GLOBAL_BELOW))
    if not numbers:
        return []
    return [
        f"These leading components are not local: {numbers}. LoCA can only mix the variation "
        "that the specimens show; the oblique method gives strictly local components."
    ]
