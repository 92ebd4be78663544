"""Small shapes and cameras whose projections are known."""

from functools import lru_cache

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation
from vtkmodules.vtkFiltersSources import vtkSphereSource

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata


def ball(radius, centre=(0, 0, 0), resolution=60):
    source = vtkSphereSource(radius=radius, center=centre)
    source.SetThetaResolution(resolution)
    source.SetPhiResolution(resolution)
    source.Update()
    return from_polydata(source.GetOutput())


def joined(*meshes):
    offsets = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes])
    faces = [mesh.faces + offset for mesh, offset in zip(meshes, offsets, strict=False)]
    return Mesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def camera_at(degrees, width=320, height=256):
    """1000 mm from the origin, with an off-centre principal point; a pixel there is 0.4 mm."""
    lens = [[2500, 0, width / 2 + 7.3], [0, 2500, height / 2 - 4.6], [0, 0, 1]]
    rotation = Rotation.from_euler("y", degrees, degrees=True).as_matrix()
    return Camera(lens, rotation, [0, 0, 1000], width, height)


@lru_cache(1)
def _rays(camera):
    pixels = np.indices((camera.width, camera.height), float).T
    rays = camera.back_project(pixels, 1.0) - camera.source
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def shadow_of_balls(camera, centres, radii):
    """The share of each pixel that opaque balls cover, from the distance of its ray to each."""
    offsets = np.subtract(centres, camera.source)
    along = np.tensordot(offsets, _rays(camera), (1, 2))
    misses = np.sqrt(np.maximum((offsets**2).sum(axis=1)[:, None, None] - along**2, 0))
    gaps = misses - np.reshape(radii, (-1, 1, 1))
    return np.clip(0.5 - np.min(gaps, axis=0) / 0.4, 0, 1)


def radiograph(shadow, noise=2.0, seed=0):
    grey = ndimage.gaussian_filter(180 - 130 * shadow, 0.7)
    return np.rint(grey + np.random.default_rng(seed).normal(0, noise, grey.shape)).astype(np.uint8)
