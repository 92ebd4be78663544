"""Sub-pixel edges with direction, found in a binned window of a frame."""

import math
from typing import NamedTuple

import numpy as np

from osteoshape.arrays import Array, Bools, Floats, Ints
from osteoshape.compiled import brief_kernel, kernel
from osteoshape.geometry.camera import Camera

# Columns of an edge: its pixel in the whole frame, the unit normal from dark to light, and how
# clearly it stands out from its surroundings, from 0 to 1.
EU, EV, ENU, ENV, CLARITY = range(5)

_CELL = 4
_BLOCK = 16
_BORDER = 5
_FLANK = 3
_FAINTEST = 0.1
_HALF_CLEAR = 2.0
_NOISE_EDGES_PER_PIXEL = 0.08
_FAR, _NEAR, _MIDDLE = np.array([1, 4, 6], np.float32) / 16


class Window(NamedTuple):
    """Pixels left ≤ u < right and top ≤ v < bottom of a frame, in bins of `factor`²."""

    left: int
    top: int
    right: int
    bottom: int
    factor: int

    @classmethod
    def around(cls, camera: Camera, pixels: Floats, factor: int, margin: float) -> "Window":
        """The part of the frame within `margin` of the box that holds `pixels` (n, 2)."""
        if not len(pixels):
            return cls(0, 0, 0, 0, factor)
        size, pixels = (camera.width, camera.height), np.asfortranarray(pixels, float)
        return cls(*_sides(pixels.T, *size, factor, float(margin)), factor)


@brief_kernel
def _sides(
    pixels: Floats, width: int, height: int, factor: int, margin: float
) -> tuple[int, int, int, int]:
    left = top = np.inf
    right = bottom = -np.inf
    for n in range(pixels.shape[1]):
        left, right = min(left, pixels[0, n]), max(right, pixels[0, n])
        top, bottom = min(top, pixels[1, n]), max(bottom, pixels[1, n])
    return (
        int(min(max(left - margin, 0), width)) // factor * factor,
        int(min(max(top - margin, 0), height)) // factor * factor,
        int(min(max(right + margin, 0), width)) // factor * factor,
        int(min(max(bottom + margin, 0), height)) // factor * factor,
    )


class Edges(NamedTuple):
    """Edges sorted into square cells, row by row.

    Attributes:
        table: (n, 5).
        starts: (rows, columns + 1), where each cell's edges start in `table`.
        grid: The u and v of the first cell's corner, and a cell's side in pixels.
    """

    table: Floats
    starts: Ints
    grid: Floats


def detect_edges(binned: Floats, window: Window, smooth: bool) -> Floats:
    """The edge table of the binned pixels of `window`."""
    table = _gradient_ridges(blur(binned) if smooth else binned)
    return _clear_edges(table, len(binned), binned.shape[1], Window(*map(int, window)))


def thin_edges(table: Floats, window: Window) -> Floats:
    """The clearest edge of each quadrant of directions in each bin of a coarser `window`."""
    table = table[np.argsort(-table[:, CLARITY], kind="stable")]
    x, y = (table[:, :2] // window.factor).astype(np.int64).T
    quadrant = (table[:, ENU] > table[:, ENV]) * 2 + (table[:, ENU] > -table[:, ENV])
    return table[np.unique((y * window.right + x) * 4 + quadrant, return_index=True)[1]]


def index_edges(table: Floats, window: Window) -> Edges:
    cell = _CELL * window.factor
    grid = np.array([window.left, window.top, cell], float)
    rows, columns = (window.bottom - window.top) // cell, (window.right - window.left) // cell
    return Edges(*_sort_into_cells(table, grid, rows + 1, columns + 1), grid)


@brief_kernel
def rows_where(table: Floats, kept: Bools) -> Floats:
    """`table[kept]`, in a fraction of the time."""
    rows, count = np.empty((np.count_nonzero(kept), table.shape[1]), table.dtype), 0
    for n in range(len(table)):
        if kept[n]:
            for column in range(table.shape[1]):
                rows[count, column] = table[n, column]
            count += 1
    return rows


@kernel
def halve(image: Floats) -> Floats:
    half = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.float32)
    for row in range(half.shape[0]):
        upper, lower, out = image[2 * row], image[2 * row + 1], half[row]
        for x in range(half.shape[1]):
            total = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            out[x] = np.float32(0.25) * total
    return half


@kernel
def blur(image: Floats) -> Floats:
    """A binomial blur of σ = 1. Two columns at each side are blurred only downwards."""
    rows, columns = image.shape
    down, blurred = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.float32)
    # The rows of a small image are too short to vectorise, so they are taken as one.
    pixels, line, inner = image.ravel(), down.ravel(), max(rows - 4, 0)
    _binomial(pixels, columns, line[2 * columns : (2 + inner) * columns])
    for row in range(rows):
        if not 2 <= row < 2 + inner:
            a, b, c = image[max(row - 2, 0)], image[max(row - 1, 0)], image[row]
            d, e = image[min(row + 1, rows - 1)], image[min(row + 2, rows - 1)]
            for x in range(columns):
                down[row, x] = _FAR * (a[x] + e[x]) + _NEAR * (b[x] + d[x]) + _MIDDLE * c[x]
    _binomial(line, 1, blurred.ravel()[2:-2])
    for row in range(rows):
        for x in range(min(columns, 2)):
            blurred[row, x], blurred[row, -1 - x] = down[row, x], down[row, -1 - x]
    return blurred


@kernel
def _binomial(flat: Floats, step: int, out: Floats) -> None:
    a, b, c, d, e = flat, flat[step:], flat[2 * step :], flat[3 * step :], flat[4 * step :]
    for n in range(len(out)):
        out[n] = _FAR * (a[n] + e[n]) + _NEAR * (b[n] + d[n]) + _MIDDLE * c[n]


@kernel
def _gradient_ridges(image: Floats) -> Floats:
    """Local maxima of the gradient's size, refined by a parabola along the nearest axis.

    CLARITY holds the gradient's excess over both flanks, so a ramp of flesh scores nothing, even
    where it ends in saturation.
    """
    rows, columns = image.shape
    du = np.zeros((rows, columns), np.float32)
    dv = np.zeros((rows, columns), np.float32)
    size = np.zeros((rows, columns), np.float32)
    for row in range(1, rows - 1):
        above, here, below = image[row - 1], image[row], image[row + 1]
        du_row, dv_row, size_row = du[row], dv[row], size[row]
        for x in range(columns - 2):
            a, b = here[x + 2] - here[x], below[x + 1] - above[x + 1]
            du_row[x + 1], dv_row[x + 1], size_row[x + 1] = a, b, np.sqrt(a * a + b * b)

    table = np.empty((rows * columns * 3 // 4, 5), np.float32)
    is_peak = np.zeros(columns, np.uint8)
    peaks = np.empty(columns + 1, np.int64)
    count = 0
    for row in range(_BORDER, rows - _BORDER):
        above, here, below = size[row - 1], size[row], size[row + 1]
        du_row, dv_row = du[row], dv[row]
        for x in range(columns - 2):
            across = (here[x + 1] > here[x]) & (here[x + 1] >= here[x + 2])
            down = (here[x + 1] > above[x + 1]) & (here[x + 1] >= below[x + 1])
            upright = abs(du_row[x + 1]) > abs(dv_row[x + 1])
            is_peak[x + 1] = (upright & across) | (~upright & down)
        found = 0
        for x in range(_BORDER, columns - _BORDER):
            peaks[found] = x
            found += is_peak[x]
        for x in peaks[: min(found, len(table) - count)]:
            peak = here[x]
            nu, nv = du_row[x] / peak, dv_row[x] / peak
            su = 1 if abs(du_row[x]) > abs(dv_row[x]) else 0
            sv = 1 - su
            before, after = size[row - sv, x - su], size[row + sv, x + su]
            shift = 0.5 * (before - after) / (before - 2 * peak + after)
            fu, fv = int(_FLANK * nu + 8.5) - 8, int(_FLANK * nv + 8.5) - 8
            light = du[row + fv, x + fu] * nu + dv[row + fv, x + fu] * nv
            dark = du[row - fv, x - fu] * nu + dv[row - fv, x - fu] * nv
            edge = table[count]
            edge[EU], edge[EV], edge[ENU], edge[ENV] = x + shift * su, row + shift * sv, nu, nv
            edge[CLARITY] = peak - max(light, dark, 0.0)
            count += edge[CLARITY] > 0
    return table[:count]


@kernel
def _clear_edges(table: Floats, rows: int, columns: int, window: Window) -> Floats:
    """The edges that stand out from those, mostly noise, around them, in the frame's pixels.

    Their contrast becomes their clarity.
    """
    sums = np.zeros((rows // _BLOCK + 3, columns // _BLOCK + 3, 2))
    overall = 0.0
    for edge in table:
        # Square roots keep a few strong edges from setting the scale.
        root = math.sqrt(edge[CLARITY])
        block = sums[int(edge[EV]) // _BLOCK + 1, int(edge[EU]) // _BLOCK + 1]
        block[0] += root
        block[1] += 1
        overall += root / len(table)
    scales = np.empty((sums.shape[0] - 2, sums.shape[1] - 2))
    for row in range(scales.shape[0]):
        for column in range(scales.shape[1]):
            total, count = _BLOCK * overall, float(_BLOCK)
            for near in range(9):
                total += sums[row + near // 3, column + near % 3, 0]
                count += sums[row + near // 3, column + near % 3, 1]
            # Where there is no noise the few edges are all real, and must not set the scale.
            level = total / max(count, 9 * _BLOCK**2 * _NOISE_EDGES_PER_PIXEL)
            scales[row, column] = (_HALF_CLEAR * level**2) ** 2
    count, middle = 0, (window.factor - 1) / 2
    for n in range(len(table)):
        u, v, energy = table[n, EU], table[n, EV], table[n, CLARITY] ** 2
        table[count, EU] = u * window.factor + middle + window.left
        table[count, EV] = v * window.factor + middle + window.top
        table[count, ENU], table[count, ENV] = table[n, ENU], table[n, ENV]
        table[count, CLARITY] = energy / (energy + scales[int(v) // _BLOCK, int(u) // _BLOCK])
        count += table[count, CLARITY] > _FAINTEST
    return table[:count].copy()


@kernel
def _sort_into_cells(table: Floats, grid: Floats, rows: int, columns: int) -> tuple[Array, Array]:
    cells = np.full(len(table), -1, np.int64)
    starts = np.zeros(rows * (columns + 1) + 1, np.int32)
    for index in range(len(table)):
        x, y = (table[index, EU] - grid[0]) / grid[2], (table[index, EV] - grid[1]) / grid[2]
        if 0 <= x < columns and 0 <= y < rows:
            cells[index] = int(y) * (columns + 1) + int(x)
            starts[cells[index]] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    ordered = np.empty((starts[-1], 5), np.float32)
    for index in range(len(table)):
        if cells[index] >= 0:
            starts[cells[index]] -= 1
            for column in range(5):
                ordered[starts[cells[index]], column] = table[index, column]
    return ordered, starts[:-1].reshape(rows, columns + 1)


@kernel
def cells_near(starts: Ints, grid: Floats, u: float, v: float, reach: float) -> tuple[int, ...]:
    """The first and past-the-last row and column of the cells within `reach` of a pixel."""
    rows, columns = starts.shape[0], starts.shape[1] - 1
    x, y, span = (u - grid[0]) / grid[2], (v - grid[1]) / grid[2], reach / grid[2]
    return (
        int(min(max(y - span, 0.0), rows)),
        int(min(max(y + span + 1, 0.0), rows)),
        int(min(max(x - span, 0.0), columns)),
        int(min(max(x + span + 1, 0.0), columns)),
    )
