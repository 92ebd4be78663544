"""Frames and outlines from whatever the user has.

The readers of pictures are imported when needed: they use libraries that Slicer does not bring.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from vtkmodules.vtkCommonDataModel import vtkImageData

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.registration.trial import Outline
from osteoshape.scene.drawings import curve_pixels, segment_pixels
from osteoshape.scene.frames import frame_volumes, image_pixels, pixels_image
from osteoshape.scene.nodes import Node, describe, is_a

FilePath = str | PathLike[str]

MAX_VIEW_BYTES = 8 * 2**30


def view_images(frames: Node | FilePath, camera: Camera) -> list[vtkImageData]:
    """Grey images of the camera's size, from a path or a node. A grey node's are not copied."""
    if isinstance(frames, str | PathLike):
        from osteoshape.io.frames import open_frames

        return decode_images(open_frames(Path(frames), camera), str(frames))
    images = [volume.GetImageData() for volume in frame_volumes(frames)]
    for frame, image in enumerate(images):
        _check_size(image, camera, f"frame {frame} of {describe(frames)}")
    return [_grey(image) for image in images]


def decode_images(frames: Sequence[Array], what: str) -> list[vtkImageData]:
    size = len(frames) * frames[0].nbytes
    if size > MAX_VIEW_BYTES:
        raise InputError(
            f"{what}: the frames take {size / 2**30:.1f} GB, and a scene holds at most "
            f"{MAX_VIEW_BYTES // 2**30} GB a view; the command line has no such limit"
        )
    return [pixels_image(pixels) for pixels in frames]


def drawn_outline(
    drawing: Node | Sequence[Node], segment_id: str | None, volume: Node, camera: Camera
) -> Outline:
    """A segment, a curve or several curves drawn on `volume`."""
    if not is_a(volume, "vtkMRMLScalarVolumeNode") or volume.GetImageData() is None:
        raise InputError(f"{describe(volume)} is not a volume with an image")
    _check_size(volume.GetImageData(), camera, describe(volume))
    if is_a(drawing, "vtkMRMLSegmentationNode"):
        return Outline(mask=segment_pixels(drawing, segment_id, volume))
    curves = drawing if isinstance(drawing, list | tuple) and drawing else [drawing]
    for curve in curves:
        if not is_a(curve, "vtkMRMLMarkupsCurveNode"):
            raise InputError(f"{describe(curve)} is neither a markups curve nor a segmentation")
    return Outline(curves=[curve_pixels(curve, volume) for curve in curves])


def _check_size(image: vtkImageData, camera: Camera, what: str) -> None:
    width, height, _ = image.GetDimensions()
    if (width, height) != (camera.width, camera.height):
        raise InputError(
            f"{what} has {width} × {height} pixels, but "
            f"the calibration is for {camera.width} × {camera.height}"
        )


def _grey(image: vtkImageData) -> vtkImageData:
    if image.GetNumberOfScalarComponents() == 1:
        return image
    from osteoshape.io.pictures import to_grey

    return pixels_image(to_grey(image_pixels(image)))
