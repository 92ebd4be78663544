"""The inside of a bone: cortex, cancellous bone and marrow."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.simulation.flesh import MUSCLE_HU
from osteoshape.simulation.voxelise import Grid, occupancy

_MARROW_HU = -40
_TEXTURE_CELL_MM = 0.7
_TEXTURE_CELLS = 96
_THINNEST_CORTEX_MM = {"patella": 1.0, "hip": 1.0, "metatarsals": 1.0}
_USUAL_CORTEX_MM = 0.6
_WHOLE_BONE_MM = 300  # From the joint. A shorter one has been cut.
_SHAFT_CORTEX_MM = {"femur": 5.5, "tibia": 4.5, "patella": 1.0, "fibula": 2.4}


@dataclass(frozen=True)
class Makeup:
    """What bones are made of. `cortex_scale` multiplies the cortex's thickness at the joint."""

    cortex_hu: float = 1500
    cancellous_hu: float = 300
    texture_hu: float = 110
    cortex_scale: float = 1


def trabecular_texture(rng: np.random.Generator) -> Floats:
    """A periodic cube of noise of unit variance: fine struts along the leg, in broad patches."""
    noise = rng.standard_normal((_TEXTURE_CELLS,) * 3, np.float32)
    struts, patches = (ndimage.gaussian_filter(noise, s, mode="wrap") for s in ((1.8, 0.7, 0.7), 4))
    texture: Floats = 0.95 * struts / struts.std() + 0.3 * patches / patches.std()
    return texture


class BoneTissue:
    """One bone, in its joint's axes, ready to be sampled on any grid."""

    def __init__(self, name: str, surface: Mesh, texture: Floats, makeup: Makeup) -> None:
        self.surface = surface
        self._texture = texture
        self._makeup = makeup
        self._has_shaft = name in _SHAFT_CORTEX_MM
        x, y, z = surface.vertices.T
        self._far_end = reach if (reach := np.abs(z).max()) > _WHOLE_BONE_MM else np.inf
        thinnest = makeup.cortex_scale * _THINNEST_CORTEX_MM.get(name, _USUAL_CORTEX_MM)
        shaft = _SHAFT_CORTEX_MM.get(name, thinnest)
        ripple = 1 + 0.2 * np.sin(x / 7 + z / 23) * np.cos(y / 9 - z / 31)
        thickness = ripple * (thinnest + (shaft - thinnest) * self._shaft_share(z))
        inner = surface.vertices - thickness[:, None] * _smooth_normals(surface)
        self._inner = Mesh(inner, surface.faces)

    def sample(self, grid: Grid) -> tuple[Floats, Floats]:
        """Each voxel's share of bone, and the Hounsfield units that the bone adds to muscle."""
        whole = occupancy(self.surface, grid)
        core = np.minimum(occupancy(self._inner, grid), whole)
        x, y, z = (grid.coordinates(axis) for axis in range(3))
        filling = self._texture
        for axis, centres in enumerate((z, y, x)):
            cells = np.rint(centres / _TEXTURE_CELL_MM).astype(int)
            filling = filling.take(cells, axis, mode="wrap")
        filling *= self._makeup.texture_hu
        filling += self._makeup.cancellous_hu - _MARROW_HU
        if self._has_shaft:
            filling *= (1 - 0.9 * self._shaft_share(z, 1.25))[:, None, None].astype(np.float32)
        filling += _MARROW_HU - self._makeup.cortex_hu
        return whole, whole * (self._makeup.cortex_hu - MUSCLE_HU) + core * filling

    def _shaft_share(self, z: Floats, pace: float = 1) -> Floats:
        """0 at the joint and at the bone's far end, rising smoothly to 1 in the shaft."""
        near, far = (np.abs(pace * z + 15) - 30) / 115, (self._far_end - np.abs(z) - 30) / 45
        ramp: Floats = np.minimum(near, far).clip(0, 1)
        return ramp**2 * (3 - 2 * ramp)


def _smooth_normals(mesh: Mesh) -> Floats:
    """Outward normals, averaged over a few rings so that an inner wall does not crease."""
    corners = mesh.vertices[mesh.faces]
    face_normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    owners = np.arange(mesh.faces.size) // 3
    touches = sparse.csr_array(
        (np.ones(mesh.faces.size), (mesh.faces.ravel(), owners)),
        shape=(len(mesh.vertices), len(mesh.faces)),
    )
    normals: Floats = touches @ face_normals
    for _ in range(3):
        normals = touches @ (touches.T @ normals)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    return normals
