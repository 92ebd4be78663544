"""The two patient coordinate systems: LPS in files, and RAS in Slicer's scene."""

from typing import Literal

import numpy as np

from osteoshape.arrays import Floats

Space = Literal["LPS", "RAS"]


def to_ras(space: Space = "LPS") -> Floats:
    """The 4×4 matrix from `space` to RAS."""
    return np.diag([-1.0, -1.0, 1.0, 1.0]) if space == "LPS" else np.eye(4)
