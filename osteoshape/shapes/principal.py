"""The principal components of aligned specimens, as a shape model."""

import numpy as np

from osteoshape.arrays import Floats, Ints
from osteoshape.errors import InputError
from osteoshape.shapes.model import ShapeModel

# Variation below this share of the coordinates' size is the rounding of a single-precision file.
_ROUNDING = 1e-6


def principal_model(aligned: Floats, faces: Ints | None = None) -> ShapeModel:
    """Every component along which the specimens (n, m, d) vary, the largest first."""
    mean = aligned.mean(axis=0)
    flat = (aligned - mean).reshape(len(aligned), -1)
    _, lengths, axes = np.linalg.svd(flat, full_matrices=False)
    kept = lengths > _ROUNDING * np.linalg.norm(aligned)
    if not kept.any():
        raise InputError("the specimens all have the same shape, so there is nothing to model")
    axes, variances = axes[kept], lengths[kept] ** 2 / (len(aligned) - 1)
    # A singular vector's sign depends on the library; its largest entry's does not.
    axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
    components = axes.reshape(-1, *mean.shape)
    return ShapeModel(mean, components, variances / variances.sum(), np.diag(variances), faces)
