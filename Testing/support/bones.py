"""Bones as they come from a laboratory, and measures of a fit that share no code with it."""

import numpy as np
from scipy.spatial.transform import Rotation
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDoubleArray
from vtkmodules.vtkCommonDataModel import vtkPlane, vtkPlaneCollection
from vtkmodules.vtkFiltersCore import vtkClipPolyData, vtkFeatureEdges, vtkImplicitPolyDataDistance
from vtkmodules.vtkFiltersGeneral import vtkClipClosedSurface

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter, to_polydata
from osteoshape.io.shipped import shipped_model


def scrambled(mesh, random, mirror=False):
    """In a random pose, with its vertices in a random order. Also gives the way back."""
    matrix = Rotation.random(rng=random).as_matrix() * (-1 if mirror else 1)
    shift, order = random.uniform(-500, 500, 3), random.permutation(len(mesh.vertices))
    moved = Mesh(mesh.vertices[order] @ matrix.T + shift, np.argsort(order)[mesh.faces])
    return moved, lambda points: (points - shift) @ matrix


def cut(mesh, length, capped=True, normal=(0, 0, -1)):
    """The `length` mm of a bone that lie furthest along `normal`."""
    normal = np.array(normal) / np.linalg.norm(normal)
    heights = mesh.vertices @ normal
    plane = vtkPlane(origin=mesh.vertices[heights.argmax()] - length * normal, normal=normal)
    planes = vtkPlaneCollection()
    planes.AddItem(plane)
    clip = (
        vtkClipClosedSurface(clipping_planes=planes)
        if capped
        else vtkClipPolyData(clip_function=plane)
    )
    return from_polydata(run_filter(clip, to_polydata(mesh)))


def distances(points, mesh):
    field, values = vtkImplicitPolyDataDistance(), vtkDoubleArray()
    field.SetInput(to_polydata(mesh))
    field.FunctionValue(numpy_to_vtk(np.ascontiguousarray(points)), values)
    return np.abs(vtk_to_numpy(values))


def folds(mesh):
    """How many edges have triangles that turn back on one another by over 100°."""
    edges = vtkFeatureEdges(feature_angle=100, boundary_edges=False, non_manifold_edges=True)
    return run_filter(edges, to_polydata(mesh)).GetNumberOfLines()


def mirrored_names(ensemble):
    notes = [note for note in ensemble.notes if note.startswith("Mirrored: ")]
    return notes[0].removeprefix("Mirrored: ").removesuffix(".").split(", ") if notes else []


def people(bone, count):
    """Left bones of known correspondence, drawn from a shipped model."""
    model = shipped_model(bone, "left")
    scores = np.random.default_rng(0).normal(size=(count, len(model.covariance)))
    shapes = model.shape(scores * np.sqrt(np.diag(model.covariance)))
    return [Mesh(shape, model.faces) for shape in shapes]
