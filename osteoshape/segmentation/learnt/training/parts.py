"""From the user's label maps to classes, and from classes to the parts that the field models."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Array, Floats, Ints
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import slabs
from osteoshape.gibbs.options import LabelKind
from osteoshape.segmentation.labels import distinct

MOST_CLASSES = 64
_FEW_CLASSES = 12
_LAYER_CELLS = 1.2


def class_maps(labels: Sequence[Array], kind: LabelKind) -> tuple[list[Ints], Ints]:
    """Maps of class indices, -1 where a label is negative, and each class's value."""
    found = [distinct(each) for each in labels]
    values = np.unique(np.concatenate(found))
    if not np.isfinite(values).all() or (values % 1).any():
        raise InputError("labels must be whole numbers")
    values = values[values >= 0].astype(np.int64)
    if _are_instances(found, kind):
        values = np.unique(np.minimum(values, 1))
    if not 2 <= len(values) <= MOST_CLASSES:
        raise InputError(
            f"the labels need from 2 to {MOST_CLASSES} classes, counting the background, "
            f"and have {len(values)}"
        )
    return [class_indices(each, values) for each in labels], values


def class_indices(labels: Array, values: Ints) -> Ints:
    """The index of the last of the sorted `values` that is not above each label, or -1."""
    indices = np.empty(labels.shape, np.int8)
    for rows in slabs(labels.shape):
        # Most pixels have the slab's lowest label.
        piece, lowest = labels[rows], labels[rows].min()
        others = piece != lowest
        indices[rows] = np.searchsorted(values, lowest, "right") - 1
        indices[rows][others] = np.searchsorted(values, piece[others], "right") - 1
    return indices


def _are_instances(values: Sequence[Ints], kind: LabelKind) -> bool:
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
