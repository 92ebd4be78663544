"""New specimens, scored on an existing model."""

from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.procrustes import align


@dataclass(frozen=True, eq=False)
class Projection:
    """
    Attributes:
        scores: (n, k).
        residuals: (n,), the RMS distance of the points from the model's nearest shape.
        mahalanobis: (n,), of the scores from the mean's. About √k for a typical specimen.
    """

    scores: Floats
    residuals: Floats
    mahalanobis: Floats


def project(model: ShapeModel, points: Floats) -> Projection:
    """Align specimens (n, m, d) as the model's own were, and fit the components to them."""
    offsets = (align(points, model.mean, model.size_removed) - model.mean).reshape(len(points), -1)
    basis = model.components.reshape(len(model.components), -1)
    # Least squares, since dot products would count twice where components overlap.
    scores = np.linalg.lstsq(basis.T, offsets.T)[0].T
    residuals = np.linalg.norm(offsets - scores @ basis, axis=1) / np.sqrt(len(model.mean))
    squares = np.sum(scores @ np.linalg.pinv(model.covariance, hermitian=True) * scores, axis=1)
    return Projection(scores, residuals, np.sqrt(squares.clip(min=0)))
