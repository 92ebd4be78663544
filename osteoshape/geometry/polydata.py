"""Meshes to and from VTK."""

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkTriangleFilter

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh


def run_filter(algorithm: Any, data: Any) -> Any:
    algorithm.SetInputData(data)
    algorithm.Update()
    return algorithm.GetOutput()


def to_polydata(mesh: Mesh) -> vtkPolyData:
    points = vtkPoints()
    points.SetData(numpy_to_vtk(mesh.vertices, deep=True))
    cells = vtkCellArray()
    cells.SetData(3, numpy_to_vtkIdTypeArray(mesh.faces.ravel(), deep=True))
    polydata = vtkPolyData()
    polydata.SetPoints(points)
    polydata.SetPolys(cells)
    return polydata


def from_polydata(polydata: vtkPolyData) -> Mesh:
    """The polygons and strips of `polydata` as triangles, on the same points."""
    if polydata.GetNumberOfStrips() or polydata.GetPolys().IsHomogeneous() != 3:
        polydata = run_filter(vtkTriangleFilter(), polydata)
    if not polydata.GetNumberOfPolys() or not polydata.GetNumberOfPoints():
        raise InputError("the mesh has no triangles")
    faces = vtk_to_numpy(polydata.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    return Mesh(np.array(vtk_to_numpy(polydata.GetPoints().GetData())), np.array(faces))
