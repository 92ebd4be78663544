"""Frames and outlines from whatever the user has."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.files.folders import is_dicom
from osteoshape.io.files.reading import FilePath
from osteoshape.io.images.grey import to_grey
from osteoshape.registration.trial import Outline, View
from osteoshape.scene.images.drawings import curve_pixels, segment_pixels
from osteoshape.scene.images.frames import read_frames
from osteoshape.scene.images.segments import EmptySegmentError
from osteoshape.scene.jobs.tracking import load_plain_view, load_view
from osteoshape.scene.nodes import Node, describe, is_a
from osteoshape.scene.sequences import browser_of, sequence_of
from osteoshape.worker import FunctionJob, run_job
from osteoshape.worker.mailbox import MappedFrames


def view_job(
    source: Node | FilePath | Sequence[Array], calibration: Path, settings: Mapping[str, Any]
) -> FunctionJob[View]:
    if table := settings.get("undistortion"):
        settings = {**settings, "undistortion": Path(table).absolute()}
    if isinstance(source, str | PathLike):
        return FunctionJob(load_view, calibration, Path(source).absolute(), "", **settings)
    frames, name = _grey_frames(source), _view_name(source)
    if len({frame.shape for frame in frames}) != 1:
        raise InputError(f"the frames of {name!r} are not all of one size")
    return FunctionJob(load_view, calibration, MappedFrames(frames), name, **settings)


def plain_view(source: Node | FilePath | Sequence[Array], camera: Camera) -> View:
    """A view of frames that need no correction to match the camera."""
    name = _view_name(source)
    if isinstance(source, str | PathLike):
        [view] = run_job(FunctionJob(load_plain_view, Path(source).absolute(), camera))
    else:
        view = View(camera, _grey_frames(source))
    for index, pixels in enumerate(view.frames):
        _check_size(pixels.shape[1], pixels.shape[0], camera, f"frame {index} of {name!r}")
    return replace(view, name=name)


def unused_name(name: str, taken: Collection[str]) -> str:
    """The name, numbered if it is taken. Both cameras' folders often have the same name."""
    names = [name, *(f"{name} {number}" for number in range(2, len(taken) + 2))]
    return next(each for each in names if each not in taken)


def _view_name(source: Node | FilePath | Sequence[Array]) -> str:
    if isinstance(source, str | PathLike):
        # DICOM files and folders may be named after a patient.
        return "view" if is_dicom(Path(source)) else Path(source).stem
    return str(source.GetName()) if is_a(source, "vtkMRMLNode") else "view"  # type: ignore[union-attr]


def _grey_frames(source: Node | Sequence[Array]) -> list[Array]:
    frames = source if isinstance(source, list | tuple) else read_frames(source)
    return [to_grey(pixels) for pixels in frames]


def drawn_outline(
    drawing: Node | Sequence[Node], segment_id: str | None, volume: Node, camera: Camera
) -> Outline:
    """A segment, a curve or several curves drawn on `volume`."""
    if not is_a(volume, "vtkMRMLScalarVolumeNode") or volume.GetImageData() is None:
        raise InputError(f"{describe(volume)} is not a volume with an image")
    width, height, _ = volume.GetImageData().GetDimensions()
    _check_size(width, height, camera, describe(volume))
    if is_a(drawing, "vtkMRMLSegmentationNode"):
        return Outline(mask=segment_pixels(drawing, segment_id, volume))
    curves = drawing if isinstance(drawing, list | tuple) and drawing else [drawing]
    for curve in curves:
        if not is_a(curve, "vtkMRMLMarkupsCurveNode"):
            raise InputError(f"{describe(curve)} is neither a markups curve nor a segmentation")
    return Outline(curves=[curve_pixels(curve, volume) for curve in curves])


def sequence_outlines(
    segmentation: Node, segment_id: str | None, volume: Node, camera: Camera
) -> dict[int, Outline]:
    """A segment's outlines by frame, from the sequences that the two nodes show."""
    drawings, frames = sequence_of(segmentation), sequence_of(volume)
    if drawings is None or frames is None or browser_of(segmentation) is not browser_of(volume):
        raise InputError(
            f"{describe(segmentation)} and {describe(volume)} must show sequences of one browser"
        )
    outlines = {}
    for item in range(drawings.GetNumberOfDataNodes()):
        frame = frames.GetItemNumberFromIndexValue(drawings.GetNthIndexValue(item), True)
        if frame >= 0:
            with suppress(EmptySegmentError):
                drawing = drawings.GetNthDataNode(item)
                outlines[frame] = drawn_outline(drawing, segment_id, volume, camera)
    if not outlines:
        raise InputError(f"the segment of {describe(segmentation)} is empty in every frame")
    return outlines


def _check_size(width: int, height: int, camera: Camera, what: str) -> None:
    if (width, height) != (camera.width, camera.height):
        raise InputError(
            f"{what} has {width} × {height} pixels, but "
            f"the calibration is for {camera.width} × {camera.height}"
        )
