"""CTs of knees, to learn from and to segment."""

from collections.abc import Mapping

import numpy as np

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.volume import Volume
from osteoshape.simulation.phantom import KneePhantom

_VOXEL_MM = np.array([1.1, 1.1, 1.25])


def scan_knee(surfaces: Mapping[str, Mesh], seed: int) -> tuple[Volume, Volume]:
    """A CT of a left knee and its label map. The seed decides the texture and the noise."""
    texture, noise = np.random.default_rng(seed).spawn(2)
    return KneePhantom(surfaces, "left", texture).scan(_VOXEL_MM, noise)
