"""A view's frames mirrored or undistorted on demand, and its outlines with them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.io.undistortion import undistorted
from osteoshape.registration.mistakes import MirroredFrames
from osteoshape.registration.trial import Outline, View
from osteoshape.rig.table import resample

_SEEDS_A_SIDE = 64
_STEPS = 8
_SETTLED_PIXELS = 0.01


def mirror_view(view: View) -> View:
    outlines = _moved(view, partial(_mirror_outline, view.camera.width))
    return replace(view, frames=MirroredFrames(view.frames), outlines=outlines)


def undistort_view(view: View, table: Floats) -> View:
    outlines = _moved(view, partial(_undistort_outline, table))
    return replace(view, frames=undistorted(view.frames, table), outlines=outlines)


@dataclass(frozen=True, eq=False)
class _MovedOutlines(Mapping[int, Outline]):
    outlines: Mapping[int, Outline]
    move: Callable[[Outline], Outline]

    def __getitem__(self, frame: int) -> Outline:
        return self.move(self.outlines[frame])

    def __contains__(self, frame: object) -> bool:
        return frame in self.outlines

    def __iter__(self) -> Iterator[int]:
        return iter(self.outlines)

    def __len__(self) -> int:
        return len(self.outlines)


def _moved(view: View, move: Callable[[Outline], Outline]) -> dict[str, _MovedOutlines]:
    return {bone: _MovedOutlines(outlines, move) for bone, outlines in view.outlines.items()}


def _mirror_outline(width: int, outline: Outline) -> Outline:
    if outline.mask is not None:
        return Outline(mask=outline.mask[:, ::-1].copy())
    return Outline(curves=[curve * (-1, 1) + (width - 1, 0) for curve in outline.curves])


def _undistort_outline(table: Floats, outline: Outline) -> Outline:
    """A curve is cut where it leaves the table's field."""
    if outline.mask is not None:
        return Outline(mask=resample(outline.mask.astype(np.float32), table) > 0.5)
    runs = [
        np.array(list(points))
        for curve in outline.curves
        for found, points in groupby(_corrected(table, curve), lambda p: np.isfinite(p).all())
        if found
    ]
    if not (curves := [run for run in runs if len(run) > 1]):
        raise InputError("a contour lies outside the field of the undistortion table")
    return Outline(curves=curves)


def _corrected(table: Floats, raw: Floats) -> Floats:
    """The pixels (n, 2) that the table takes from `raw`, by the chord method; NaN for none."""
    known = np.where((table >= 0).all(axis=0), table, np.nan)

    def look_up(pixels: Floats) -> Floats:
        at = pixels.T[::-1]
        return np.array([ndimage.map_coordinates(m, at, order=1, cval=np.nan) for m in known]).T

    stride = max(1, min(table.shape[1:]) // _SEEDS_A_SIDE)
    seeds = np.argwhere(np.isfinite(known[0, ::stride, ::stride]))[:, ::-1] * float(stride)
    slopes = np.stack([look_up(seeds + step) - look_up(seeds) for step in np.eye(2)], axis=2)
    if not (usable := np.isfinite(slopes).all(axis=(1, 2))).any():
        return np.full(raw.shape, np.nan)
    nearest = KDTree(look_up(seeds[usable])).query(raw)[1]
    pixels, inverse = seeds[usable][nearest], np.linalg.pinv(slopes[usable][nearest])
    for _ in range(_STEPS):
        pixels += np.einsum("nij,nj->ni", inverse, np.nan_to_num(raw - look_up(pixels)))
    settled = np.linalg.norm(raw - look_up(pixels), axis=1) < _SETTLED_PIXELS
    return np.where(settled[:, None], pixels, np.nan)
