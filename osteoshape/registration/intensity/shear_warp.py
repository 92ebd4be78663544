"""Fast projections of a CT, by the shear-warp factorisation of Lacroute and Levoy (1994).

Seen from the source, each slice of a volume is only scaled and shifted on a plane parallel to it.
So the slices add up there row by row, and one warp takes their sum to the detector. The result is
that of `geometry.drr`, but for the slight blur of that warp.
"""

from dataclasses import dataclass, field

import numpy as np

from osteoshape.arrays import Floats, Ints
from osteoshape.compiled import brief_kernel, kernel
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import make_pose
from osteoshape.geometry.volume import Volume
from osteoshape.lanes import LANES, load, plus_product, repeated, store

# For slices across each of a volume's axes, the axes of their columns and rows, and that axis.
_AXES = np.array([(1, 2, 0), (0, 2, 1), (0, 1, 2)])

Point = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Sliced(Volume):
    """In single precision, with a border of zeros that spares the kernel every check of indices."""

    _stacks: dict[int, tuple[Floats, Ints]] = field(default_factory=dict)

    def stack(self, axis: int) -> tuple[Floats, Ints]:
        """The slices (slices + 2, rows, columns) across an axis, and the spans of their rows.

        A span (slices, rows − 1, 2) is the range of columns in which a row or the next is not zero.
        The slices at either end are spare, for a vector to reach into.
        """
        if axis not in self._stacks:
            self._stacks[axis] = _stacked(self.voxels.transpose(2 - _AXES[axis][::-1]))
        return self._stacks[axis]


def sliced(volume: Volume) -> Sliced:
    voxels = np.pad(np.asarray(volume.voxels, np.float32), 1)
    return Sliced(voxels, volume.affine @ make_pose(np.eye(3), [-1, -1, -1]))


def _stacked(slices: Floats) -> tuple[Floats, Ints]:
    count, rows, columns = slices.shape
    stack = np.zeros((count + 2, rows, max(columns, LANES)), np.float32)
    stack[1:-1, :, :columns] = slices
    filled = stack[1:-1] != 0
    filled = filled[:, 1:] | filled[:, :-1]
    ends = filled.argmax(axis=2), filled.shape[2] - filled[..., ::-1].argmax(axis=2)
    return stack, (np.stack(ends, axis=2) * filled.any(axis=2, keepdims=True)).astype(np.int32)


def project(
    camera: Camera,
    volume: Sliced,
    pose: Floats,
    depth: float = 0.0,
    box: tuple[slice, slice] | None = None,
) -> Floats:
    """∫f ds and ∫f·(z − depth) ds, as images (2, rows, columns) of the camera's pixels in `box`."""
    rows, columns = box or (slice(0, camera.height), slice(0, camera.width))
    width, height = columns.stop - columns.start, rows.stop - rows.start
    index_to_world = pose @ volume.affine
    index_to_pixel = camera.projection @ index_to_world
    index_to_pixel[0] -= columns.start * index_to_pixel[2]
    index_to_pixel[1] -= rows.start * index_to_pixel[2]
    # A pixel's ray has reached source + z · rays @ (u, v, 1) at the depth z.
    rays = np.linalg.inv(index_to_pixel[:, :3])
    axis, base, source, first, extent = _plane_of_sums(
        index_to_pixel, rays, volume.voxels.shape[::-1], width, height
    )
    if not min(extent):
        return np.zeros((2, height, width), np.float32)
    sums = _added_slices(*volume.stack(axis), source, first, extent, base)
    source = source[0] - first[0], source[1] - first[1], source[2] - base
    world_rays = index_to_world[:3, :3] @ rays
    return _warped(sums, source, rays[_AXES[axis]], world_rays, float(depth), width, height)


@brief_kernel
def _plane_of_sums(
    index_to_pixel: Floats, rays: Floats, size: tuple[int, ...], width: int, height: int
) -> tuple[int, int, Point, tuple[float, float], tuple[int, int]]:
    """The axis that the slices lie across, the slice that they are added up on, and along their
    own axes the source, and the first point and the extent of the grid that the image covers."""
    source, corners, reach = np.zeros(3), np.empty((3, 4)), index_to_pixel[2, 3]
    axis, steepest = 0, -np.inf
    for i in range(3):
        reach += index_to_pixel[2, i] * size[i] / 2
        for j in range(3):
            source[i] -= rays[i, j] * index_to_pixel[j, 3]
        least, most = np.inf, -np.inf
        for n in range(4):
            corners[i, n] = rays[i, 0] * width * (n % 2) + rays[i, 1] * height * (n // 2)
            corners[i, n] += rays[i, 2]
            least, most = min(least, corners[i, n]), max(most, corners[i, n])
        # The slices are those that every ray crosses most steeply.
        if max(least, -most) > steepest:
            axis, steepest = i, max(least, -most)
    # They are added up on the one that the central ray crosses at the depth of the volume.
    central = (corners[axis, 0] + corners[axis, 3]) / 2
    base = int(min(max(source[axis] + reach * central, 0), size[axis]))
    far, first, extent = 2 * max(size), np.zeros(2), np.zeros(2, np.int64)
    for i in range(2 if steepest > 0 and central * (base - source[axis]) > 0 else 0):
        own, least, most = _AXES[axis, i], np.inf, -np.inf
        for n in range(4):
            crossing = source[own] + (base - source[axis]) * corners[own, n] / corners[axis, n]
            least, most = min(least, crossing), max(most, crossing)
        first[i] = np.floor(max(least, -far)) - 2
        extent[i] = max(min(most, 2 * far) + 4 - first[i], 0)
    along_slices = source[_AXES[axis, 0]], source[_AXES[axis, 1]], source[axis]
    return axis, base, along_slices, (first[0], first[1]), (extent[0], extent[1])


@kernel
def _added_slices(
    stack: Floats,
    spans: Ints,
    source: Point,
    first: tuple[float, float],
    extent: tuple[int, int],
    base: int,
) -> Floats:
    """Σₙ f(xₙ) and Σₙ f(xₙ)·(n − base), with f bilinear within each slice n.

    xₙ lies on the ray through a point of the slice `base`, whose grid starts at `first`.
    """
    vectors, height = extent[0] // LANES + 1, extent[1]
    width, (_, rows, columns) = vectors * LANES, stack.shape
    sums = np.zeros((2, height, width), np.float32)
    totals, moments, voxels = sums[0].ravel(), sums[1].ravel(), stack.ravel()
    starts, places = np.empty(vectors + 1, np.int64), np.empty((width, 2), np.int64)
    weights, zero = np.empty(2 * LANES * width, np.float32), repeated(0.0)
    for n in range(len(spans)):
        scale = (n - source[2]) / (base - source[2])
        if not 1e-3 < scale < 1e3:
            continue
        left = source[0] + (first[0] - source[0]) * scale
        top = source[1] + (first[1] - source[1]) * scale
        _plan_row(left, scale, columns, starts, places, weights)
        lever, inverse = repeated(n - base), 1 / (scale * LANES)
        for j in range(height):
            y = top + j * scale
            if not 0 <= y < spans.shape[1] or spans[n, int(y), 1] == 0:
                continue
            row = int(y)
            start = min(max((spans[n, row, 0] - 1 - left) * inverse, 0), vectors)
            stop = min(max((spans[n, row, 1] - left) * inverse + 1, 0), vectors)
            upper, lower = repeated(1 - (y - row)), repeated(y - row)
            for run in range(starts[int(start)], starts[int(stop)]):
                at = ((n + 1) * rows + row) * columns + places[run, 0]
                to, value = j * width + places[run, 1], zero
                for side in range(2):
                    between = plus_product(zero, upper, load(voxels, at + side))
                    between = plus_product(between, lower, load(voxels, at + side + columns))
                    value = plus_product(value, between, load(weights, (2 * run + side) * LANES))
                store(totals, to, plus_product(load(totals, to), value, repeated(1.0)))
                store(moments, to, plus_product(load(moments, to), value, lever))
    return sums


@kernel
def _plan_row(
    left: float, scale: float, columns: int, starts: Ints, places: Ints, weights: Floats
) -> None:
    """Split each vector of the points left + i · scale into runs at one shift from their voxels.

    The scale is near one, so most vectors are one run. `starts` gets each vector's first run,
    `places` each run's first voxel and first point, and `weights` those of its voxels and of their
    right neighbours, which are zero in the other lanes.
    """
    count = 0
    for vector in range(len(starts) - 1):
        starts[vector], shift = count, -LANES
        for lane in range(LANES):
            x = left + (vector * LANES + lane) * scale
            if 0 <= x < columns - 1:
                if int(x) - lane != shift:
                    shift = int(x) - lane
                    places[count, 0], places[count, 1] = shift, vector * LANES
                    for side in range(2):
                        store(weights, (2 * count + side) * LANES, repeated(0.0))
                    count += 1
                weights[2 * (count - 1) * LANES + lane] = 1 - (x - int(x))
                weights[(2 * count - 1) * LANES + lane] = x - int(x)
    starts[-1] = count


@kernel
def _warped(
    sums: Floats,
    source: Point,
    rays: Floats,
    world_rays: Floats,
    depth: float,
    width: int,
    height: int,
) -> Floats:
    """Δs times the sums where each pixel's ray crosses their plane, for Δs between two slices.

    The first sum is interpolated by Catmull–Rom's cubic, which keeps it sharp. The second only
    serves derivatives, and is bilinear. `source` is relative to the sums' first point.
    """
    images = np.zeros((2, height, width), np.float32)
    totals, moments = sums[0].ravel(), sums[1].ravel()
    one, down = np.uint64(1), np.uint64(sums.shape[2])
    xs, ys = np.empty(width, np.float32), np.empty(width, np.float32)
    steps, spacings = np.empty(width, np.float32), np.empty(width, np.float32)
    to_slices, to_world = _entries(rays), _entries(world_rays)
    source_x, source_y, source_n = source
    last_x, last_y = np.float32(sums.shape[2] - 2), np.float32(sums.shape[1] - 2)
    for v in range(height):
        for u in range(width):  # This loop vectorises, and the next cannot.
            ray_x, ray_y, ray_n = _times(to_slices, u, v)
            a, b, c = _times(to_world, u, v)
            spacing = 1 / ray_n
            xs[u] = source_x - source_n * spacing * ray_x
            ys[u] = source_y - source_n * spacing * ray_y
            steps[u] = np.sqrt(np.float32(a * a + b * b + c * c)) * abs(spacing)
            spacings[u] = spacing
        for u in range(np.uint64(width)):
            x, y = xs[u], ys[u]
            if not (1 <= x < last_x and 1 <= y < last_y):
                continue
            at = np.uint64(int(y) * sums.shape[2] + int(x))
            below = at + down
            if not (totals[at] or totals[at + one] or totals[below] or totals[below + one]):
                continue
            right, lower = x - np.floor(x), y - np.floor(y)
            across, downwards = _cubic_weights(right), _cubic_weights(lower)
            total, start = np.float32(0), at - down - one
            for j in range(4):
                for i in range(4):
                    total += downwards[j] * across[i] * totals[start + np.uint64(i)]
                start += down
            upper = moments[at] + right * (moments[at + one] - moments[at])
            under = moments[below] + right * (moments[below + one] - moments[below])
            moment = upper + lower * (under - upper)
            images[0, v, u] = steps[u] * total
            images[1, v, u] = steps[u] * (spacings[u] * (moment - source_n * total) - depth * total)
    return images


@kernel
def _entries(m: Floats) -> tuple[float, ...]:
    return m[0, 0], m[0, 1], m[0, 2], m[1, 0], m[1, 1], m[1, 2], m[2, 0], m[2, 1], m[2, 2]


@kernel
def _times(m: tuple[float, ...], u: int, v: int) -> tuple[float, float, float]:
    """m · (u, v, 1), for the `_entries` of a matrix."""
    return m[0] * u + m[1] * v + m[2], m[3] * u + m[4] * v + m[5], m[6] * u + m[7] * v + m[8]


@kernel
def _cubic_weights(t: np.float32) -> tuple[np.float32, ...]:
    """Catmull–Rom's weights of the samples at −1, 0, 1 and 2, for the point t."""
    s = np.float32(1) - t
    before, after = np.float32(-0.5) * t * s * s, np.float32(-0.5) * t * t * s
    return before, s - before - before + after, t + before - after - after, after
