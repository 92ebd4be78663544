"""A bone's mesh, thinned where it is too fine to go through in every frame of a playback."""

import numpy as np
from vtkmodules.vtkFiltersCore import vtkBinnedDecimation

from GMMRegistrationLib.bones.scene_bone import SceneBone
from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata
from osteoshape.geometry.simplify import area_vectors, grid_divisions, vertex_normals
from osteoshape.scene.storage.memo import remembered

_TRIANGLES = 120_000


def sketch_of(bone: SceneBone) -> Mesh:
    """A lighter mesh for drawing. Tracking and kinematics use the bone's own mesh."""
    mesh = bone.mesh
    return remembered(bone.model, "sketch", mesh, lambda: _thinned(mesh))


def _thinned(mesh: Mesh) -> Mesh:
    """Merge the vertices on a grid, which is many times quicker than `simplify`."""
    if len(mesh.faces) < 1.5 * _TRIANGLES:
        return mesh
    bins = vtkBinnedDecimation()
    bins.AutoAdjustNumberOfDivisionsOff()
    bins.SetNumberOfDivisions(*grid_divisions(mesh, _TRIANGLES))
    bins.SetPointGenerationModeToBinAverages()
    thin = from_polydata(run_filter(bins, to_polydata(mesh)))
    overturned = np.einsum("ij,ij->i", area_vectors(thin), smooth_normals(thin)) < 0
    return Mesh(thin.vertices, np.where(overturned[:, None], thin.faces[:, ::-1], thin.faces))


def smooth_normals(mesh: Mesh) -> Floats:
    """Each triangle's normal, averaged with its neighbours', since thinning leaves slivers."""
    return np.asarray(vertex_normals(mesh)[mesh.faces].sum(axis=1))
