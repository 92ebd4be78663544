"""A small picture of a specimen, painted with the places that the template gave it."""

import io

import numpy as np
from PIL import Image

from osteoshape.arrays import Array, Bools, Floats

HEIGHT, WIDTH = 132, 264
_SHADES = 32
_COLOURS = np.array([(236, 230, 216), (120, 160, 205), (240, 200, 110), (215, 40, 50)])
# A pixel is a colour's number times the shades, plus its shade. The last entry is the background.
PALETTE = np.vstack(
    [*(_COLOURS[:, None] * np.linspace(0.35, 1, _SHADES)[:, None]), (255, 255, 255)]
).astype(np.uint8)
_AROUND = np.indices((3, 3)).reshape(2, -1).T - 1
_SQUARES = 7  # Along the root of the area.


def draw_fit(points: Floats, normals: Floats, places: Floats, missed: Bools) -> Array:
    """The front and the back of even samples of a surface, in the template's principal axes.

    `places` are where the samples lie on the template, as shares of its size. They give a pattern
    of squares, which lies alike on all specimens that correspond. What the fit missed is red.
    """
    squares = np.floor(places * _SQUARES + 0.5).astype(int).sum(axis=1) % 2
    colours = np.where(missed, 3, squares * np.where(places[:, 0] > 0, 1, 2))
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    extent = np.ptp(points, axis=0)[:2]
    axis = int(extent[0] < 2 * extent[1])  # Long bones lie one above the other.
    shape = np.array([HEIGHT, WIDTH]) // (2 - axis, 1 + axis)
    zoom = np.min((shape[::-1] - 6) / extent)
    views = []
    for turn in (1, 1, 1), (1, -1, -1):
        seen, light = points * turn * zoom, (normals * turn) @ (-0.25, 0.35, 0.9)
        values = colours * _SHADES + (light.clip(0, 0.999) * _SHADES).astype(int)
        rows, columns = (seen[:, 1::-1] * (-1, 1) + shape / 2).astype(int).T
        # Each sample covers nine pixels, and the nearest to the eye is drawn last.
        pixels = (rows * shape[1] + columns)[:, None] + _AROUND @ (shape[1], 1)
        order = np.argsort(seen[:, 2], kind="stable")
        view = np.full(shape, len(PALETTE) - 1, np.uint8)
        np.put(view, pixels[order], np.repeat(values[order], len(_AROUND)))
        views.append(view)
    return np.concatenate(views, axis)


def as_png(picture: Array) -> bytes:
    image, content = Image.fromarray(picture), io.BytesIO()
    image.putpalette(PALETTE.tobytes())
    image.save(content, "PNG")
    return content.getvalue()
