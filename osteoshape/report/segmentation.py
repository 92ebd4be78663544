"""One picture of a segmentation on its image."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy import ndimage

from osteoshape.arrays import Array
from osteoshape.geometry.boxes import box_of
from osteoshape.report.colours import INK
from osteoshape.report.figures import STYLE
from osteoshape.segmentation.features.cells import nearest
from osteoshape.segmentation.labels import COLOURS, class_title
from osteoshape.segmentation.picture import Picture
from osteoshape.segmentation.prior import Segmentation

_PLANES = ("Axial", "Coronal", "Sagittal")
_DPI = 110
_INCHES = (11, 8)
_TINT = 0.25
_MARGIN_MM = 25
_DOUBT_INK = "#b3261e"


def draw_segmentation(
    path: Path, name: str, image: Picture, found: Segmentation, classes: dict[int, str]
) -> None:
    """A volume is cropped to its objects, and cut along each axis where it shows most of them."""
    values, upright = list(classes), image.upright()
    labels, colours = image.to_upright(found.labels), np.resize(COLOURS, (len(values), 3)) / 255
    views = _cuts(upright, labels, values) if labels.ndim == 3 else [("", upright, labels)]
    with rc_context({**STYLE, "text.parse_math": False}):
        heights, widths = np.transpose([np.multiply(v.shape, v.spacing) for _, v, _ in views])
        aspects = widths / heights
        height = min(_INCHES[0] / aspects.sum(), _INCHES[1])
        figure = Figure((_INCHES[0], height + 1), layout="constrained")
        row = figure.subplots(1, len(views), squeeze=False, width_ratios=aspects)[0]
        for axes, (title, view, cut), *size in zip(row, views, widths, heights, strict=True):
            axes.imshow(
                _painted(view, cut, values, colours, round(_DPI * height)),
                extent=(0, size[0], size[1], 0),
            )
            axes.set_title(title)
            axes.set_axis_off()
        keys = [Patch(color=colour) for colour in colours]
        titles = [class_title(*each) for each in classes.items()]
        figure.legend(keys, titles, loc="outside lower center", ncols=6)
        heading = "\n".join([name, *textwrap.wrap(found.remark, 120)])
        figure.suptitle(heading, color=_DOUBT_INK if found.doubts else INK)
        figure.savefig(path, format="png", dpi=_DPI, bbox_inches="tight")


def _cuts(image: Picture, labels: Array, values: list[int]) -> list[tuple[str, Picture, Array]]:
    box = box_of(labels, round(_MARGIN_MM / min(image.spacing))) if labels.any() else ()
    pixels, labels, views = image.pixels[box], labels[box], []
    areas = [_areas(labels == value) for value in values]
    for axis, plane in enumerate(_PLANES):
        # The root favours a cut through several objects over one through the middle of one.
        score = sum(np.sqrt(each[axis] / max(each[axis].max(), 1)) for each in areas)
        index = int(np.argmax(score)) if np.any(score) else labels.shape[axis] // 2
        rows = slice(None, None, -1 if axis else 1)  # Superior is up.
        cut, cut_labels = (np.moveaxis(a, axis, 0)[index, rows] for a in (pixels, labels))
        spacing = np.delete(image.spacing, axis).tolist()
        views.append((plane, Picture(cut, spacing, image.is_colour), cut_labels))
    return views


def _areas(mask: Array) -> list[Array]:
    across = mask.sum(axis=0, dtype=np.int32)
    return [np.array([*map(np.count_nonzero, mask)]), across.sum(axis=1), across.sum(axis=0)]


def _painted(image: Picture, labels: Array, values: list[int], colours: Array, rows: int) -> Array:
    """(rows, columns, 3) from 0 to 1, with each class tinted and outlined."""
    height, width = np.multiply(image.shape, image.spacing)
    shape = max(1, rows), max(1, round(rows * width / height))
    pixels, labels = nearest(image.pixels, shape), nearest(labels, shape)
    dark, bright = np.percentile(pixels, (0.5, 99.5))
    shades = np.clip((pixels - dark) / (bright - dark or 1), 0, 1)
    painted = np.ones((*labels.shape, 3)) * np.atleast_3d(shades)
    rim = ndimage.morphological_gradient(labels, 3) > 0
    for value, colour in zip(values, colours, strict=True):
        inside = labels == value
        painted[inside] += np.where(rim[inside], 1, _TINT)[:, None] * (colour - painted[inside])
    return np.asarray(painted.clip(0, 1))
