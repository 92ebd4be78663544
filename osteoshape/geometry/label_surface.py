"""The smooth surface of a segmented bone."""

import numpy as np
from scipy import ndimage
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.volume import Volume

_BLUR_VOXELS = 1.0
_PADDING = 4


def label_surface(mask: Volume) -> Mesh:
    """The closed surface around the non-zero voxels of `mask`, without their staircase.

    The result does not depend on how much empty space surrounds the voxels.
    """
    inside = mask.voxels.astype(bool, copy=False)
    if not inside.any():
        raise InputError("the segment is empty")
    spans = [np.flatnonzero(inside.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    crop = inside[tuple(slice(span[0], span[-1] + 1) for span in spans)]
    blurred = ndimage.gaussian_filter(np.pad(crop, _PADDING), _BLUR_VOXELS, output=np.float32)
    # Adding back what a second blur removes undoes the first one's shrinking of curved parts.
    field = 2 * blurred - ndimage.gaussian_filter(blurred, _BLUR_VOXELS)

    image = vtkImageData()
    image.SetDimensions(field.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(field.ravel()))
    contour = vtkFlyingEdges3D()
    contour.SetValue(0, 0.5)
    contour.ComputeNormalsOff()
    surface = from_polydata(run_filter(contour, image))

    corner = np.array([span[0] for span in reversed(spans)]) - _PADDING
    mirrors = np.linalg.det(mask.affine) < 0
    return Mesh(
        transform_points(mask.affine, surface.vertices + corner),
        surface.faces[:, ::-1] if mirrors else surface.faces,
    )
