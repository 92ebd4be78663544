"""Line segments as VTK's polydata."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from osteoshape.arrays import Floats


def line_polydata(segments: Floats) -> vtkPolyData:
    """Separate lines, from their ends (n, 2, 3)."""
    points = vtkPoints()
    points.SetData(numpy_to_vtk(segments.reshape(-1, 3), deep=True))
    cells = vtkCellArray()
    cells.SetData(2, numpy_to_vtkIdTypeArray(np.arange(2 * len(segments)), deep=True))
    polydata = vtkPolyData()
    polydata.SetPoints(points)
    polydata.SetLines(cells)
    return polydata
