"""New specimens, scored on an existing model."""

from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.problems import listed
from osteoshape.shapes.procrustes import align

_FARTHEST = 4  # Times the RMS distance of the model's own specimens from its mean.


@dataclass(frozen=True, eq=False)
class Projection:
    """
    Attributes:
        scores: (n, k).
        residuals: (n,), the RMS distance of the points from the model's nearest shape.
        mahalanobis: (n,), of the scores from the mean's. About √k for the model's own specimens.
        doubts: For each specimen, why its scores may mean nothing, or "".
    """

    scores: Floats
    residuals: Floats
    mahalanobis: Floats
    doubts: list[str]


def project_ensemble(model: ShapeModel, ensemble: Ensemble) -> Projection:
    """`project`, naming any specimens that lack points."""
    gaps = np.asarray(~np.isfinite(ensemble.points).all(axis=2))
    faults = [
        f"{name} (point {listed([str(at + 1) for at in np.flatnonzero(row)])})"
        for name, row in zip(ensemble.names, gaps, strict=True)
        if row.any()
    ]
    if faults:
        raise InputError(f"specimens with missing points cannot be projected: {listed(faults)}")
    return project(model, ensemble.points)


def project(model: ShapeModel, points: Floats) -> Projection:
    """Align specimens (n, m, d) as the model's own were, and fit the components to them."""
    offsets = _offsets(model, points)
    basis = model.components.reshape(len(model.components), -1)
    # Least squares, since dot products would count twice where components overlap.
    scores = np.linalg.lstsq(basis.T, offsets.T)[0].T
    residuals = np.linalg.norm(offsets - scores @ basis, axis=1) / np.sqrt(len(model.mean))
    squares = np.sum(scores @ np.linalg.pinv(model.covariance, hermitian=True) * scores, axis=1)
    usual = np.sqrt(np.sum(model.covariance * (basis @ basis.T)) / model.variance_ratio.sum())
    mirrored = points.copy()
    mirrored[..., 0] *= -1
    distances = (
        np.linalg.norm(each, axis=1) / usual for each in (offsets, _offsets(model, mirrored))
    )
    return Projection(
        scores, residuals, np.sqrt(squares.clip(min=0)), list(map(_doubt, *distances))
    )


def _offsets(model: ShapeModel, points: Floats) -> Floats:
    return (align(points, model.mean, model.size_removed) - model.mean).reshape(len(points), -1)


def _doubt(distance: float, mirrored_distance: float) -> str:
    if mirrored_distance < distance / 2:
        return "is a mirror image of the model"
    if distance > _FARTHEST:
        return (
            f"is {distance:.0f} times as far from the mean as the model's specimens "
            "(misplaced points, other units or another kind of shape?)"
        )
    return ""
