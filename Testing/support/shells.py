"""Small CTs of round bones, whose surfaces are known exactly."""

import numpy as np
from scipy import ndimage

from osteoshape.segmentation.picture import Picture

RADIUS = 10
CENTRES = np.array([[14.2, 15.1, 14.3], [14.2, 15.1, 36.8]])  # The joint space is 2.5 mm.


def shells(
    spacing=(1, 0.8, 0.8), cortex=0.7, marrow=-30, centres=CENTRES, seed=0, socket=None, blur=1.5
):
    """A CT of balls with a thin cortex around fat, and their labels.

    With `socket`, the first ball hollows out the second, and leaves a joint space that wide.
    `cortex` may differ between the two.
    """
    shape = np.rint(np.divide((29, 30, 52), spacing)).astype(int)
    places = np.moveaxis(np.indices(2 * shape), 0, -1) * np.divide(spacing, 2)
    depths = RADIUS - np.linalg.norm(places[..., None, :] - centres, axis=-1)
    if socket is not None:
        depths[..., 1] = np.minimum(depths[..., 1] + 3, -depths[..., 0] - socket)
    bone, core = (np.clip(0.5 + 2 * (depths - d).max(axis=-1), 0, 1) for d in (0, cortex))
    units = ndimage.gaussian_filter(40 + 1400 * bone + (marrow - 1440) * core, blur)[::2, ::2, ::2]
    units += np.random.default_rng(seed).normal(0, 15, shape)
    labels = ((depths.max(axis=-1) > 0) * (1 + depths.argmax(axis=-1)))[::2, ::2, ::2]
    return Picture(units.astype(np.int16), spacing), labels.astype(np.uint8)


def least_dice(found, truth):
    masks = [(found == label, truth == label) for label in np.unique(truth)[1:]]
    return min(2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in masks)


def clicks(ct, *labels):
    """Marks with one voxel in the middle of each ball."""
    marks = np.full(ct.shape, -1)
    marks[tuple(np.rint(CENTRES / ct.spacing).astype(int).T)] = labels
    return marks
