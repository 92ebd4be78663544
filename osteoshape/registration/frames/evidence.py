"""Where one view's edges come from: the frame itself, or an outline that the user gave."""

from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Array, Bools, Floats, Ints
from osteoshape.compiled import brief_kernel, kernel
from osteoshape.errors import InputError
from osteoshape.registration.frames.edges import (
    CLARITY,
    ENU,
    ENV,
    Window,
    detect_edges,
    halve,
    rows_where,
)
from osteoshape.registration.frames.field import FIELD_CELL
from osteoshape.registration.trial import Outline

_RIM_MARGIN_PX = 4.0
_CURVE_REACH_PX = 12.0


class FrameEvidence:
    """Automatic edges inside the field."""

    outline_only = False
    partial = False

    def __init__(self, image: Array, clearance: Floats) -> None:
        if image.dtype.kind == "i":
            image = image.astype(np.float32)
        elif image.dtype not in (np.uint8, np.uint16):
            image = np.nan_to_num(image.astype(np.float32), copy=False, posinf=0, neginf=0)
        image = np.ascontiguousarray(image).view()
        image.flags.writeable = False  # So that the kernel is compiled once for each type.
        self._binned = {1: image, 2: halve(image)}
        self._clearance = clearance

    def edges(self, window: Window, smooth: bool) -> Floats:
        table = detect_edges(self.pixels(window), window, smooth)
        return rows_where(table, self.covers(table[:, :2], window.factor))

    def pixels(self, window: Window) -> Floats:
        left, top, right, bottom = (side // window.factor for side in window[:4])
        return self._level(window.factor)[top:bottom, left:right].astype(np.float32)

    @property
    def is_blank(self) -> bool:
        return self.grey_range[0] == self.grey_range[1]

    def blanked(self) -> "FrameEvidence":
        return FrameEvidence(np.zeros_like(self._binned[1]), self._clearance)

    @cached_property
    def grey_range(self) -> tuple[float, float]:
        return float(self._level(8).min()), float(self._level(8).max())

    def covers(self, pixels: Floats, factor: int) -> Bools:
        """Which pixels could show an edge, were there one."""
        return _clear_of_rim(np.ascontiguousarray(pixels, float), self._clearance, _margin(factor))

    def field_in(self, window: Window) -> Floats:
        """1 for each binned pixel that it `covers`, and otherwise 0."""
        rows = np.arange(window.top, window.bottom, window.factor) // FIELD_CELL
        columns = np.arange(window.left, window.right, window.factor) // FIELD_CELL
        return _cells_clear(self._clearance, rows, columns, _margin(window.factor))

    def _level(self, factor: int) -> Array:
        if factor not in self._binned:
            step = 2 if factor % 2 == 0 else factor
            finer = self._level(factor // step)
            self._binned[factor] = halve(finer) if step == 2 else _bin(finer, step)
        return self._binned[factor]


class MaskEvidence(FrameEvidence):
    """The border of a mask, which is a frame without noise."""

    outline_only = True

    def __init__(self, mask: Array, clearance: Floats) -> None:
        super().__init__((mask == 0).view(np.uint8), clearance)

    def edges(self, window: Window, smooth: bool) -> Floats:
        table = super().edges(window, smooth=True)
        table[:, CLARITY] = 1
        return table


class CurveEvidence:
    """Drawn curves. They may follow only part of the outline, and have no light side."""

    outline_only = True
    partial = True

    def __init__(self, curves: list[Floats]) -> None:
        self._curves = curves
        self._tree = KDTree(self._sample(1)[:, :2])

    def edges(self, window: Window, smooth: bool) -> Floats:
        table = self._sample(window.factor)
        flipped = table.copy()
        flipped[:, [ENU, ENV]] *= -1
        return np.concatenate([table, flipped])

    def covers(self, pixels: Floats, factor: int) -> Bools:
        reach = _CURVE_REACH_PX * factor
        distances: Floats = self._tree.query(pixels, distance_upper_bound=reach)[0]
        return distances < np.inf

    def _sample(self, spacing: float) -> Floats:
        tables = []
        for curve in self._curves:
            lengths = np.append(0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum())
            along = np.linspace(0, lengths[-1], int(lengths[-1] / spacing) + 2)
            before, here, after = (
                np.column_stack(
                    [np.interp(along + 2 * spacing * side, lengths, a) for a in curve.T]
                )
                for side in (-1, 0, 1)
            )
            du, dv = (after - before).T
            size = np.hypot(du, dv) + 1e-12
            tables.append(np.column_stack([here, dv / size, -du / size, np.ones(len(here))]))
        return np.concatenate(tables).astype(np.float32)


Evidence = FrameEvidence | CurveEvidence


def outline_evidence(outline: Outline, clearance: Floats, shape: tuple[int, ...]) -> Evidence:
    if outline.mask is not None:
        if outline.mask.shape != shape:
            raise InputError(
                f"the mask has the shape {outline.mask.shape}, not the frame's {shape}"
            )
        return MaskEvidence(outline.mask, clearance)
    curves = [np.asarray(curve, float) for curve in outline.curves]
    if not curves or any(curve.shape[1:] != (2,) or len(curve) < 2 for curve in curves):
        raise InputError("an outline needs a mask, or curves of at least two pixels (u, v)")
    if not all((np.abs(curve) < 2 * max(shape)).all() for curve in curves):
        raise InputError("the outline has points far outside the frame")
    return CurveEvidence(curves)


def _margin(factor: int) -> float:
    return _RIM_MARGIN_PX + 2 * factor


def _bin(image: Array, step: int) -> Floats:
    rows, columns = (side // step * step for side in image.shape)
    down = image[:rows].reshape(-1, step, image.shape[1]).sum(axis=1, dtype=np.float32)
    binned: Floats = np.add.reduce([down[:, first:columns:step] for first in range(step)])
    return binned / step**2


@brief_kernel
def _clear_of_rim(pixels: Floats, clearance: Floats, margin: float) -> Bools:
    clear = np.zeros(len(pixels), np.bool_)
    for index in range(len(pixels)):
        x, y = pixels[index, 0] / FIELD_CELL, pixels[index, 1] / FIELD_CELL
        if 0 <= x < clearance.shape[1] and 0 <= y < clearance.shape[0]:
            clear[index] = clearance[int(y), int(x)] > margin
    return clear


@kernel
def _cells_clear(clearance: Floats, rows: Ints, columns: Ints, margin: float) -> Floats:
    clear = np.zeros((len(rows), len(columns)), np.float32)
    for v in range(len(rows)):
        for u in range(len(columns) if rows[v] < len(clearance) else 0):
            if columns[u] < clearance.shape[1]:
                clear[v, u] = clearance[rows[v], columns[u]] > margin
    return clear
