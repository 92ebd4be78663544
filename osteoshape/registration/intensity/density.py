"""What one bone adds to the absorption of the flesh around it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage

from osteoshape.arrays import Bools, Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.volume import Volume
from osteoshape.geometry.winding import voxels_inside
from osteoshape.registration.intensity.shear_warp import Sliced, sliced

# Of a voxel at each level, finest first. A CT with larger voxels is taken as it is.
VOXEL_MM = (0.5, 1.1, 2.2)
_CUT_DEPTH_MM = 1.5
_CORTEX_PERCENTILE = 95
_SEARCH_PIXELS_PER_RADIUS = 14
_SEARCH_PIXEL_MM = (1.3, 3.0)
_FADE_PIXELS = 4
_FAINTEST = 0.05  # Of the bone's mean density.


@dataclass(frozen=True, eq=False)
class Density:
    """
    Attributes:
        levels: Volumes, finest first.
        outline: Points (n, 3) on the bone's surface.
        cut: Points (n, 3) on its cut ends, beyond which the real bone goes on.
        cuts: The planes (k, 4) of those ends, facing outwards.
    """

    levels: list[Sliced]
    outline: Floats
    cut: Floats
    cuts: Floats
    _clouds: dict[bytes, "VoxelCloud"] = field(default_factory=dict)

    def mirrored(self) -> "Density":
        flip = np.diag([-1.0, 1, 1, 1])
        levels = [replace(each, affine=flip @ each.affine) for each in self.levels]
        return Density(
            levels, self.outline @ flip[:3, :3], self.cut @ flip[:3, :3], self.cuts @ flip
        )

    def cloud(self, middle: Floats, reach: float, fineness: float = 1.0) -> "VoxelCloud":
        """The part within `reach` of a point. It fades out there and at the cut ends, which would
        otherwise cast edges that no frame has."""
        key = np.append(middle, [reach, fineness]).tobytes()
        if key not in self._clouds:
            near = self.outline[np.linalg.norm(self.outline - middle, axis=1) < reach]
            radius = float(np.sqrt(near.var(axis=0).sum()))
            pixel_mm = float(np.clip(radius / _SEARCH_PIXELS_PER_RADIUS, *_SEARCH_PIXEL_MM))
            pixel_mm /= fineness
            volume = _resampled(self.levels[1], pixel_mm)
            k, j, i = np.nonzero(np.abs(volume.voxels) > _FAINTEST)
            points = transform_points(volume.affine, np.column_stack([i, j, k]))
            distances = np.linalg.norm(points - middle, axis=1)
            room = np.min(
                [reach - distances, *-(self.cuts[:, :3] @ points.T + self.cuts[:, 3:])], 0
            )
            fade = (
                np.sin(np.pi / 2 * np.clip(room / (_FADE_PIXELS * pixel_mm * fineness), 0, 1)) ** 2
            )
            weights, kept = (fade * volume.voxels[k, j, i]).astype(np.float32), fade > 0
            extent = float(distances[kept].max(initial=pixel_mm))
            # Neighbours in a row would wait for one another to add to the same pixel.
            order = np.random.default_rng(0).permutation(np.flatnonzero(kept))
            places = np.ascontiguousarray(points[order].T, np.float32)
            self._clouds[key] = VoxelCloud(places, weights[order], pixel_mm, extent)
        return self._clouds[key]


@dataclass(frozen=True, eq=False)
class VoxelCloud:
    """Coarse voxels as points (3, n), for a search in pixels of `pixel_mm` at the bone."""

    points: Floats
    weights: Floats
    pixel_mm: float
    extent: float


def prepare_density(name: str, mesh: Mesh, ct: Volume, cuts: Floats) -> Density:
    ct = ct.around(mesh.vertices)
    inside = voxels_inside(mesh, ct)
    if not inside.any():
        raise InputError(f"the model of {name!r} does not lie inside its CT")
    # A segment's border runs through voxels that are partly bone.
    near = _grown(_grown(_grown(inside, [0]), [1]), [2])
    around = _grown(_grown(near)) & ~near
    values = np.nan_to_num(ct.voxels.astype(np.float32))
    # A mask's spurs reach beyond its smooth surface, so not all around a masked bone is empty.
    if around.any() and np.ptp(values[around]) > 0 and np.median(values[around]) > values.min():
        excess = np.where(near, values - np.median(values[around]), 0)
    else:  # The CT is masked, and marrow is the nearest thing to flesh left in it.
        excess = np.where(inside, values - _marrow(values[inside], values.min()), 0)
    # Fatty marrow is less dense than muscle, so a frail bone may be so on average too.
    if np.percentile(excess[inside], _CORTEX_PERCENTILE) <= 0:
        raise InputError(
            f"{name!r} is no denser than its surroundings in its CT: is it the right scan?"
        )
    excess /= np.abs(excess[inside]).mean()
    on_cut = np.zeros(len(mesh.vertices), bool)
    for plane in cuts:
        on_cut |= mesh.vertices @ plane[:3] + plane[3] > -_CUT_DEPTH_MM
    levels = [sliced(_binned(Volume(excess, ct.affine), size)) for size in VOXEL_MM]
    outline = mesh.vertices[:: len(mesh.vertices) // 2000 + 1].copy()
    return Density(levels, outline, mesh.vertices[on_cut], cuts)


def _grown(mask: Bools, axes: Sequence[int] = (0, 1, 2)) -> Bools:
    """By one voxel along each of `axes`. It is twenty times as fast as SciPy's dilation."""
    grown = mask.copy()
    for axis in axes:
        old, new = mask.swapaxes(0, axis), grown.swapaxes(0, axis)
        new[1:] |= old[:-1]
        new[:-1] |= old[1:]
    return grown


def _marrow(bone: Floats, outside: float) -> float:
    low = float(np.percentile(bone, 3))
    return low if low < bone.mean() - 1e-3 * abs(low) else outside  # A bare mask has no marrow.


def _resampled(volume: Volume, size: float) -> Volume:
    """In cubic voxels of `size` mm."""
    steps = size / np.linalg.norm(volume.affine[:3, :3], axis=0)
    shape = np.ceil(volume.voxels.shape / steps[::-1]).astype(int)
    smooth = ndimage.gaussian_filter(volume.voxels, 0.35 * steps[::-1])
    voxels = ndimage.affine_transform(smooth, np.diag(steps[::-1]), 0, tuple(shape), order=1)
    return Volume(voxels, volume.affine @ np.diag([*steps, 1.0]))


def _binned(volume: Volume, size: float) -> Volume:
    """Means of whole numbers of voxels, which keeps the volume's own grid and sharpness."""
    factors = np.maximum(np.rint(size / np.linalg.norm(volume.affine[:3, :3], axis=0)), 1).astype(
        int
    )
    voxels = volume.voxels
    for axis, factor in enumerate(factors[::-1]):
        if factor > 1:
            layers = voxels.swapaxes(0, axis)
            sums = layers[::factor].copy(order="K")
            for first in range(1, factor):
                sums[: len(layers[first::factor])] += layers[first::factor]
            voxels = sums.swapaxes(0, axis) / int(factor)
    scale = np.diag([*factors, 1.0])
    scale[:3, 3] = (factors - 1) / 2
    return Volume(voxels, volume.affine @ scale)
