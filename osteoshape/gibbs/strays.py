"""Patches of one object that took the class of its neighbour, as across a narrow joint."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array

_TOUCHING_SHARE = 0.1
_STRAY_SHARE = 0.15
_NECK_PIXELS = 2


def are_apart(maps: Sequence[Array], count: int) -> bool:
    """Whether there are several classes of object, and each borders mostly on the background."""
    contacts = np.zeros((count, count))
    for classes in maps:
        for axis in range(classes.ndim):
            along = np.moveaxis(classes, axis, 0)
            differ = along[1:] != along[:-1]
            np.add.at(contacts, (along[1:][differ], along[:-1][differ]), 1)
    contacts = (contacts + contacts.T)[1:]
    touching = contacts[:, 1:].sum(axis=1) > _TOUCHING_SHARE * contacts.sum(axis=1)
    return count > 2 and not touching.any()


def without_strays(classes: Array) -> Array:
    """Give a body's main class to its patches that are small beside their own class's body."""
    inside = classes > 0
    bodies, count = ndimage.label(ndimage.binary_erosion(inside, iterations=_NECK_PIXELS))
    cores = bodies > 0
    sizes = np.zeros((count + 1, int(classes.max()) + 1), np.int64)
    np.add.at(sizes, (bodies[cores], classes[cores]), 1)
    stray = sizes < _STRAY_SHARE * np.minimum(sizes.max(axis=0), sizes.max(axis=1, keepdims=True))
    renamed = np.where(stray, sizes.argmax(axis=1, keepdims=True), np.arange(sizes.shape[1]))
    grown = np.zeros_like(classes)
    grown[cores] = renamed[bodies[cores], classes[cores]]
    for _ in range(_NECK_PIXELS + 1):
        grown = np.where(inside & (grown == 0), ndimage.maximum_filter(grown, 3), grown)
    return np.where(grown > 0, grown, classes)
