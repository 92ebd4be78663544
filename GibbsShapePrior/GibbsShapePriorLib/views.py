"""The module's layout: the image's slices, the segments' surfaces and the prior's plot."""

from itertools import product

import numpy as np
import slicer
from slicer.util import NodeModify

from osteoshape.arrays import Floats
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.scene.layouts import ModuleLayout
from osteoshape.scene.nodes import Node
from osteoshape.scene.transforms import ijk_to_world

_COLOURS = {
    "Axial": (0.95, 0.29, 0.2),
    "Coronal": (0.43, 0.69, 0.29),
    "Sagittal": (0.93, 0.84, 0.3),
}
_FRAME = "Frame"
_GROUP = 7290  # Views of one group follow each other's crosshair.
_OVERLAY_OPACITY = 0.8
_FRONT_AND_SIDE = np.array([-0.6, 0.8, 0])


def arrange(layout: ModuleLayout, image: Node, with_plot: bool) -> None:
    """A frame gets one view, and a volume three and the 3-D view, whose place the plot takes."""
    slices = [_slice(layout, name, image) for name in _names(image)]
    if len(slices) > 1:
        last = layout.plot if with_plot else layout.space
        layout.arrange((500, [slices[0], last]), (500, slices[1:]))
    else:
        layout.arrange((1000, slices + [layout.plot] * with_plot))


def fit(layout: ModuleLayout, image: Node) -> None:
    """Show the whole of the image's middle slices."""
    for name in _names(image):
        with NodeModify(node := layout.view("vtkMRMLSliceNode", name)):
            _fit(node, name, image)


def overlay(layout: ModuleLayout, image: Node, volume: Node) -> None:
    """Lay a volume over the image's slices, or with None nothing."""
    for name in _names(image):
        layers = layout.layers(name)
        layers.SetForegroundVolumeID(volume and volume.GetID())
        layers.SetForegroundOpacity(_OVERLAY_OPACITY)


def show_surfaces(layout: ModuleLayout, image: Node, segments: Node, aim: bool) -> None:
    """With `aim`, the slices and the camera go to the segments."""
    if len(_names(image)) == 1:
        return
    segments.CreateClosedSurfaceRepresentation()
    bounds = np.zeros(6)
    segments.GetRASBounds(bounds)
    low, high = bounds.reshape(3, 2).T
    if aim and (low < high).all():
        corners = np.array(list(product(*bounds.reshape(3, 2))))
        layout.look_at(corners, _FRONT_AND_SIDE, np.array([0, 0, 1]))
        for name in _names(image):
            layout.view("vtkMRMLSliceNode", name).JumpSliceByOffsetting(*(low + high) / 2)


def _names(image: Node) -> list[str]:
    if image is None or image.GetImageData() is None:
        return []
    return list(_COLOURS) if min(image.GetImageData().GetDimensions()) > 1 else [_FRAME]


def _slice(layout: ModuleLayout, name: str, image: Node) -> Node:
    layers = layout.layers(name)
    node = layout.view("vtkMRMLSliceNode", name)
    node.SetLayoutLabel(name[0])
    node.SetLayoutColor(_COLOURS.get(name, (0.6, 0.6, 0.6)))
    node.SetViewGroup(_GROUP)
    layers.SetBackgroundVolumeID(image.GetID())
    return node


def _fit(node: Node, name: str, image: Node) -> None:
    placement, size = ijk_to_world(image), np.array(image.GetImageData().GetDimensions())
    if name == _FRAME:
        axes = _frame_axes(placement, size)
    else:
        node.SetOrientation(name)
        node.RotateToVolumePlane(image)
        axes = slicer.util.arrayFromVTKMatrix(node.GetSliceToRAS())[:3, :3]
    middle = transform_points(placement, size // 2)
    node.GetSliceToRAS().DeepCopy(make_pose(axes, middle).ravel())
    node.SetXYZOrigin(0, 0, 0)
    extent = np.abs(axes.T @ placement[:3, :3])[:2] @ size
    pixels = np.maximum(node.GetDimensions()[:2], 1)
    node.SetFieldOfView(*pixels * (extent / pixels).max(), 1)
    node.UpdateMatrices()


def _frame_axes(placement: Floats, size: Floats) -> Floats:
    """A frame is seen as in a picture viewer, with its first row at the top."""
    along, down = np.delete(placement[:3, :3], 2 - size[::-1].argmin(), axis=1).T
    right, back = along, np.cross(along, -down)
    axes = np.column_stack([right, np.cross(back, right), back])
    return np.asarray(axes / np.linalg.norm(axes, axis=0))
