"""X-ray frames as volumes of one slice, in which voxel (i, j) is pixel (u, v)."""

from collections.abc import Iterable

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonExecutionModel import vtkAlgorithm
from vtkmodules.vtkFiltersCore import vtkPassThrough

from osteoshape.arrays import Array, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import make_pose
from osteoshape.geometry.spaces import to_ras
from osteoshape.scene.nodes import Node, describe, is_a
from osteoshape.scene.sequences import sequence_of
from osteoshape.scene.steps import Steps
from osteoshape.scene.storage.memo import remembered

_VOLUME = "vtkMRMLScalarVolumeNode"


def detector_ijk_to_ras(camera: Camera, distance_mm: float) -> Floats:
    """Puts each pixel on its own ray, in the plane at `distance_mm` from the source."""
    origin, right, down = camera.back_project(np.array([[0.0, 0], [1, 0], [0, 1]]), distance_mm)
    axes = np.column_stack([right - origin, down - origin, camera.R[2]])
    return to_ras() @ make_pose(axes, origin)


def read_frames(node: Node) -> list[Array]:
    """The frames of a volume sequence, of the sequence that a proxy shows, or of one volume.

    Each is a read-only view, (height, width) or (height, width, channels), that outlives the scene.
    """
    # VTK's Python layer slows down with every image that it has ever wrapped, so all frames pass
    # through one.
    relay = vtkPassThrough()
    frames = []
    for index, volume in enumerate(_frame_volumes(node)):
        if volume.GetImageDataConnection() is None:
            raise InputError(f"frame {index} of {describe(node)} has no image: load it again")
        relay.SetInputConnection(volume.GetImageDataConnection())
        relay.Update()
        image = relay.GetOutput()
        points = image.GetPointData()
        width, height, slices = image.GetDimensions()
        if slices != 1:
            raise InputError(
                f"{describe(node)} has {slices} slices, and a frame has one: "
                "give a sequence of one-slice volumes, or the path of the frames"
            )
        scalars = vtk_to_numpy(points.GetScalars())
        scalars.flags.writeable = False
        frames.append(scalars.reshape(height, width, *scalars.shape[1:]))
    return frames


def kept_frames(sequence: Node) -> list[Array]:
    """Cache `read_frames`. Editing a frame leaves the sequence's MTime alone, so check each one."""
    volumes = remembered(sequence, "volumes", sequence.GetMTime(), lambda: _frame_volumes(sequence))
    changes = [volume.GetMTime() for volume in volumes]
    sources = remembered(sequence, "sources", changes, lambda: _image_sources(volumes))
    stamp = changes, [source.GetMTime() for source in sources]
    return remembered(sequence, "frames", stamp, lambda: read_frames(sequence))


def _image_sources(volumes: list[Node]) -> list[vtkAlgorithm]:
    ports = (volume.GetImageDataConnection() for volume in volumes)
    return [port.GetProducer() for port in ports if port is not None]


def fill_sequence(sequence: Node, frames: Iterable[Array], ijk_to_ras: Floats) -> Steps[None]:
    """Copy grey images (height, width) into a sequence, by frame number."""
    image = vtkImageData()
    points = image.GetPointData()
    volume = slicer.vtkMRMLScalarVolumeNode()
    volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(ijk_to_ras))
    volume.SetAndObserveImageData(image)
    for frame, pixels in enumerate(frames):
        image.SetDimensions(pixels.shape[1], pixels.shape[0], 1)
        points.SetScalars(numpy_to_vtk(pixels.ravel()))
        sequence.SetDataNodeAtValue(volume, str(frame))  # It takes a copy.
        yield


def _frame_volumes(node: Node) -> list[Node]:
    if is_a(node, _VOLUME) and node.GetScene() is not None:
        node = sequence_of(node) or node
    volumes = [node]
    if is_a(node, "vtkMRMLSequenceNode"):
        volumes = [node.GetNthDataNode(n) for n in range(node.GetNumberOfDataNodes())]
    if not volumes:
        raise InputError(f"{describe(node)} has no frames: choose a sequence that has some")
    if not all(is_a(volume, _VOLUME) for volume in volumes):
        raise InputError(f"{describe(node)} is neither a volume nor a sequence of volumes")
    return volumes
