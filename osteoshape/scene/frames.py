"""X-ray frames as volumes of one slice, in which voxel (i, j) is pixel (u, v)."""

from collections.abc import Iterable

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import make_pose
from osteoshape.scene.coordinates import to_ras
from osteoshape.scene.nodes import Node, describe, is_a, nodes_of_class


def detector_ijk_to_ras(camera: Camera, distance_mm: float) -> Floats:
    """Puts each pixel on its own ray, in the plane at `distance_mm` from the source."""
    origin, right, down = camera.back_project(np.array([[0.0, 0], [1, 0], [0, 1]]), distance_mm)
    axes = np.column_stack([right - origin, down - origin, camera.R[2]])
    return to_ras() @ make_pose(axes, origin)


def frame_volumes(node: Node) -> list[Node]:
    """The frames of a volume sequence, of the sequence that a proxy shows, or of one volume."""
    if is_a(node, "vtkMRMLScalarVolumeNode") and node.GetScene() is not None:
        browsers = nodes_of_class(node.GetScene(), "vtkMRMLSequenceBrowserNode")
        node = next(filter(None, (browser.GetSequenceNode(node) for browser in browsers)), node)
    volumes = [node]
    if is_a(node, "vtkMRMLSequenceNode"):
        volumes = [node.GetNthDataNode(n) for n in range(node.GetNumberOfDataNodes())]
    if not volumes:
        raise InputError(f"{describe(node)} has no frames")
    for frame, volume in enumerate(volumes):
        if not is_a(volume, "vtkMRMLScalarVolumeNode"):
            raise InputError(f"{describe(node)} is neither a volume nor a sequence of volumes")
        if volume.GetImageData() is None:
            raise InputError(f"frame {frame} of {describe(node)} has no image")
        if (slices := volume.GetImageData().GetDimensions()[2]) != 1:
            raise InputError(
                f"{describe(node)} has {slices} slices, and a frame has one: "
                "give a sequence of one-slice volumes, or the path of the frames"
            )
    return volumes


def image_pixels(image: vtkImageData) -> Array:
    """A read-only view (height, width) or (height, width, channels), which outlives the scene."""
    width, height, _ = image.GetDimensions()
    scalars = vtk_to_numpy(image.GetPointData().GetScalars())
    pixels: Array = scalars.reshape(height, width, *scalars.shape[1:])
    pixels.flags.writeable = False
    return pixels


def pixels_image(pixels: Array) -> vtkImageData:
    """A copy of a grey image (height, width)."""
    image = vtkImageData()
    image.SetDimensions(pixels.shape[1], pixels.shape[0], 1)
    image.GetPointData().SetScalars(numpy_to_vtk(pixels.ravel(), deep=True))
    return image


def fill_sequence(sequence: Node, images: Iterable[vtkImageData], ijk_to_ras: Floats) -> None:
    """Add a volume for each image, indexed by frame number, without copying its pixels."""
    template = slicer.vtkMRMLScalarVolumeNode()
    template.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras))
    for frame, image in enumerate(images):
        shared = vtkImageData()
        shared.ShallowCopy(image)
        # A sequence copies what it is given, so the pixels go in afterwards.
        sequence.SetDataNodeAtValue(template, str(frame)).SetAndObserveImageData(shared)
