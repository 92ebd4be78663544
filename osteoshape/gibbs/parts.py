"""From the user's label maps to classes, and from classes to the parts that the field models."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.errors import InputError
from osteoshape.gibbs.options import LabelKind

MOST_CLASSES = 32
_FEW_CLASSES = 12
_LAYER_CELLS = 1.2
_LEAST_SECTION_CELLS = 60


def are_instances(values: Sequence[Ints], kind: LabelKind) -> bool:
    """Whether the positive values found in each map number objects instead of naming classes."""
    if kind != "auto":
        return kind == "instances"
    sets = {tuple(found[found > 0].tolist()) for found in values} - {()}
    many = max(map(len, sets), default=0) > _FEW_CLASSES
    counted = all(found == tuple(range(1, len(found) + 1)) for found in sets)
    if many and len(sets) > 2:
        return True
    if many or (counted and len(sets) > 1):
        raise InputError(
            "the labels' values could be classes (femur, tibia) or could number the objects of "
            "one class (nucleus 1, nucleus 2); set the label kind to classes or instances"
        )
    return False


def layered(classes: Ints, cell: Floats, layers: int) -> Ints:
    """Part 0 is class 0; part 1 + `layers`·(c − 1) + l is layer l of class c, from the rim in."""
    parts = np.zeros_like(classes)
    for label in np.unique(classes[classes > 0]):
        inside = classes == label
        depth = ndimage.distance_transform_edt(inside, cell / cell.min())[inside]
        layer = np.minimum(depth // _LAYER_CELLS, layers - 1)
        parts[inside] = 1 + layers * (label - 1) + layer
    return parts


def merged(probabilities: Floats, part_classes: Array) -> Floats:
    """Probabilities (…, parts), summed to (…, classes)."""
    return np.asarray(probabilities @ np.eye(part_classes.max() + 1)[part_classes], np.float32)


def sectioned(maps: Sequence[Ints], cell: Floats, most: int) -> tuple[list[Ints], Ints]:
    """Cut the classes into about `most` sections of equal size. Returns parts and their classes.

    A section is a cluster of places relative to the centre of their connected object.
    """
    from sklearn.cluster import KMeans  # noqa: PLC0415

    sizes = np.bincount(np.concatenate([classes.ravel() for classes in maps]))
    parts, part_classes = [np.zeros_like(classes) for classes in maps], [0]
    for label in range(1, len(sizes)):
        places = [_from_centre(classes == label) * cell for classes in maps]
        count = max(1, round(most * sizes[label] / sizes[1:].sum()))
        count = min(count, max(1, sizes[label] // _LEAST_SECTION_CELLS))
        clusters = KMeans(count, n_init=1, random_state=0).fit(np.concatenate(places))
        for classes, own, found in zip(maps, places, parts, strict=True):
            if len(own):
                found[classes == label] = len(part_classes) + clusters.predict(own)
        part_classes += [label] * count
    return parts, np.array(part_classes)


def _from_centre(mask: Array) -> Floats:
    objects = ndimage.label(mask, np.ones((3,) * mask.ndim))[0][mask] - 1
    places = np.argwhere(mask)
    sums = np.column_stack([np.bincount(objects, column) for column in places.T])
    return np.asarray(places - (sums / np.bincount(objects)[:, None])[objects])
