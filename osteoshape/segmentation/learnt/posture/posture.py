"""How a joint lies in a scan, against how the examples lay."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Bools
from osteoshape.segmentation.prior import Prior


@dataclass(frozen=True)
class Posture:
    """Left and right exchanged if `mirrored`, and then rotations about the three upright axes."""

    mirrored: bool = False
    degrees: tuple[int, ...] = (0, 0, 0)

    @property
    def other_side(self) -> "Posture":
        return replace(self, mirrored=not self.mirrored)

    def of(self, prior: Prior) -> Prior:
        """The prior with its offsets in this posture. The classifier is isotropic."""
        if self == Posture():
            return prior
        rotation = Rotation.from_euler("xyz", self.degrees, degrees=True).as_matrix()
        cell = np.ones(3) if prior.cell is None else prior.cell
        offsets = prior.field.offsets * [1, 1, -1 if self.mirrored else 1]
        turned = np.rint(offsets * cell @ rotation.T / cell).astype(offsets.dtype)
        # Across thick slices, a short offset may round to none.
        offsets = np.where(turned.any(axis=1, keepdims=True), turned, offsets)
        return replace(prior, field=replace(prior.field, offsets=offsets))


Postures = list[tuple[Bools, Posture]]  # Each with the cells in which it holds.
