"""A whole bone from a part of it, by Gaussian process regression on a shape model.

Only distances along the normals are observed. Where a point lies along a cut shaft is unknown,
and that is most of what is uncertain about the bone's length.
"""

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import transform_points
from osteoshape.shapes.correspondence.fitting.nonrigid import similarity_fields
from osteoshape.shapes.correspondence.fitting.template import Template
from osteoshape.shapes.correspondence.surfaces.sampling import SampledSurface
from osteoshape.shapes.correspondence.surfaces.topology import dots
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.procrustes import similarity_onto

_OBSERVED = 2000  # On a whole bone.
_ROUNDS = 8
# Of each observation, as a share of the size. It is large since neighbours err alike.
_NOISE = 0.02
# How much of the template's smooth fields a new bone needs, beyond the model's own variation.
_NOVELTY = 0.75


def complete(
    model: ShapeModel, template: Template, part: SampledSurface, fitted: Floats
) -> tuple[Floats, Floats]:
    """The model's likeliest shape (m, 3) on `part`, and the RMS error (m,) to expect of it.

    `template` is the model's mean, and `fitted` are its vertices laid on the part.
    """
    present = part.reaches(fitted)
    pose = similarity_onto(fitted[present], model.mean[present], model.size_removed)
    scale, count = np.cbrt(np.linalg.det(pose)), round(_OBSERVED * present.mean())
    points = transform_points(pose, part.points[:count])
    normals = part.normals[:count] @ pose[:3, :3].T / scale
    free = similarity_fields(model.mean, template.size).swapaxes(0, 1)[: 6 + model.size_removed]
    novel = template.modes.T[:, None, :, None] * np.eye(3)[:, None] * _NOVELTY
    basis = np.concatenate([free, model.independent_modes(), novel.reshape(-1, *fitted.shape)])
    shape, noise = transform_points(pose, fitted), _NOISE * template.size
    for _ in range(_ROUNDS):
        nearest = KDTree(shape).query(points)[1]
        between = (normals + template.normals(shape)[nearest]) / 2
        between *= ~template.near_rim[nearest, None] / noise
        design = dots(basis[:, nearest], between)
        covariance = np.linalg.inv(design @ design.T + np.eye(len(basis)))
        coefficients = covariance @ design @ dots(points - model.mean[nearest], between)
        shape = model.mean + np.tensordot(coefficients, basis, 1)
    spreads = np.tensordot(np.linalg.cholesky(covariance).T, basis, 1)
    errors = np.sqrt(np.einsum("kmd,kmd->m", spreads, spreads)) / scale
    return transform_points(np.linalg.inv(pose), shape), errors
