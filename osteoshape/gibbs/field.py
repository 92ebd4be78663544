"""A Gibbs random field of second order on a 2-D or 3-D grid."""

import itertools
from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Array
from osteoshape.errors import InputError

MOST_LABELS = 255  # Labellings are stored one byte a site.


@dataclass(frozen=True, eq=False)
class GibbsField:
    """Equation (1): log p(y) = Σ unary[y(t)] + Σ potentials[a, y(t), y(t + offsets[a])] - log Z.

    `offsets` is (n, d) in array order, `potentials` (n, K, K) and `unary` (K,).
    Edges that leave the grid do not count.
    """

    offsets: Array
    potentials: Array
    unary: Array

    def __post_init__(self) -> None:
        if self.offsets.ndim != 2 or self.offsets.shape[1] not in (2, 3):
            raise InputError("A field's offsets must have two or three coordinates each.")
        if self.offsets.dtype.kind != "i" or not self.offsets.any(axis=1).all():
            raise InputError("A field's offsets must be whole numbers, and none may be zero.")
        if self.unary.ndim != 1 or not 2 <= len(self.unary) <= MOST_LABELS:
            raise InputError(f"A field needs from 2 to {MOST_LABELS} labels.")
        if self.potentials.shape != (len(self.offsets), self.label_count, self.label_count):
            raise InputError("A field needs a potential for each offset and pair of labels.")
        if not (np.isfinite(self.potentials).all() and np.isfinite(self.unary).all()):
            raise InputError("A field's potentials must be finite.")

    @property
    def label_count(self) -> int:
        return len(self.unary)

    @property
    def dimensions(self) -> int:
        return int(self.offsets.shape[1])


def offsets_within(radius: int, dimensions: int) -> Array:
    """One of each pair ±a with every |coordinate| ≤ `radius`, shortest first."""
    box = np.array(list(itertools.product(range(-radius, radius + 1), repeat=dimensions)))
    half = box[len(box) // 2 + 1 :]
    return half[np.argsort((half**2).sum(axis=1), kind="stable")]


def flat_field(offsets: Array, labels: int) -> GibbsField:
    """The field under which all labellings are equally likely."""
    return GibbsField(offsets, np.zeros((len(offsets), labels, labels)), np.zeros(labels))


def potts(labels: int, dimensions: int, strength: float) -> GibbsField:
    """Each pair of equal labels that share a side adds `strength` to the log-probability."""
    potentials = np.tile(strength * np.eye(labels), (dimensions, 1, 1))
    return GibbsField(np.eye(dimensions, dtype=np.int64), potentials, np.zeros(labels))


def in_three_dimensions(labels: Array, offsets: Array) -> tuple[Array, Array]:
    """A view of an image as one slice of a volume, and its offsets likewise."""
    if labels.ndim != offsets.shape[1]:
        raise InputError(f"A {offsets.shape[1]}-D field does not fit a {labels.ndim}-D image.")
    missing = 3 - labels.ndim
    padded = np.zeros((len(offsets), 3), np.int64)
    padded[:, missing:] = offsets
    return labels.reshape((1,) * missing + labels.shape), padded
