"""A bone's surface, as it moves through a scan.

Places are in mm along the array's own axes, from the first voxel's centre.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

from osteoshape.arrays import Array, Bools, Floats, Ints
from osteoshape.geometry.boxes import Box
from osteoshape.geometry.label_surface import level_surface
from osteoshape.geometry.winding import winding_numbers
from osteoshape.segmentation.picture import Picture


@dataclass(frozen=True, eq=False)
class SurfaceLattice:
    """Points `step` apart along each axis, from `origin`."""

    origin: Floats
    step: Floats
    shape: tuple[int, ...]

    @classmethod
    def of(cls, scan: Picture) -> "SurfaceLattice":
        return cls(np.zeros(3), np.array(scan.spacing), scan.shape)

    @property
    def end(self) -> Floats:
        return np.asarray(self.origin + self.step * np.subtract(self.shape, 1))

    def part_around(self, low: Floats, high: Floats) -> tuple[Box, "SurfaceLattice"]:
        """Its points between two corners and just beyond, as a box and as a lattice."""
        ends = (low - self.origin) / self.step - 1, (high - self.origin) / self.step + 3
        first, stop = np.clip(ends, 0, self.shape).astype(int)
        part = SurfaceLattice(self.origin + first * self.step, self.step, tuple(stop - first))
        return tuple(map(slice, first, stop)), part

    def cells(self, places: Floats) -> tuple[Ints, ...]:
        """The indices of the points nearest to places (n, 3)."""
        indices = np.rint((places - self.origin) / self.step).astype(int)
        return tuple(indices.clip(0, np.subtract(self.shape, 1)).T)

    def at(self, values: Array, places: Floats, order: int = 1) -> Floats:
        """`values` at places (…, 3). Beyond the lattice, its outermost values go on."""
        indices = np.moveaxis((places - self.origin) / self.step, -1, 0)
        return np.asarray(
            ndimage.map_coordinates(values, indices, np.float32, order, mode="nearest")
        )

    def resampled(self, values: Array, onto: "SurfaceLattice", order: int = 1) -> Floats:
        scale, shift = onto.step / self.step, (onto.origin - self.origin) / self.step
        return np.asarray(
            ndimage.affine_transform(
                values, np.diag(scale), shift, onto.shape, np.float32, order, mode="nearest"
            )
        )

    def covers(self, other: "SurfaceLattice") -> Bools:
        """Which of another lattice's points it holds."""
        axes = [np.arange(n) * step for n, step in zip(other.shape, other.step, strict=True)]
        first = self.origin - other.origin - self.step / 2
        lines = zip(axes, first, first + self.step * self.shape, strict=True)
        a, b, c = ((at >= low) & (at <= high) for at, low, high in lines)
        return np.asarray(a[:, None, None] & b[:, None] & c)

    def holds(self, places: Floats) -> Bools:
        indices = (places - self.origin) / self.step
        return np.asarray(((indices >= 0) & (indices <= np.subtract(self.shape, 1))).all(axis=-1))


@dataclass(frozen=True, eq=False)
class Surface:
    """Closed, with triangles that face outwards. It goes on past the scan's ends."""

    vertices: Floats
    faces: Ints

    @classmethod
    def around(cls, shares: Floats, lattice: SurfaceLattice) -> "Surface":
        """Where `shares` cross a half."""
        mesh = level_surface(np.pad(shares, 1), 0.5)
        places = lattice.origin + lattice.step * (mesh.vertices[:, ::-1] - 1)
        return cls(places, np.ascontiguousarray(mesh.faces[:, ::-1]))

    @cached_property
    def neighbours(self) -> sparse.csr_array:
        """The matrix that averages each vertex with those next to it."""
        count = len(self.vertices)
        ends = self.faces.ravel(), np.roll(self.faces, 1, axis=1).ravel()
        links = sparse.csr_array((np.ones(self.faces.size, np.float32), ends), (count, count))
        links = links + sparse.eye_array(count, dtype=np.float32)
        return sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links)

    @cached_property
    def areas(self) -> Floats:
        """Each vertex's share of the area, as a vector that points outwards."""
        a, b, c = self.vertices[self.faces.T]
        thirds = np.cross(b - a, c - a).T / 6
        return np.column_stack([np.bincount(self.faces.ravel(), each.repeat(3)) for each in thirds])

    @cached_property
    def normals(self) -> Floats:
        return self.smooth_normals(2)

    def smooth_normals(self, rounds: int) -> Floats:
        normals = self.averaged(self.areas, rounds)
        return np.asarray(normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12))

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        return self.vertices.min(axis=0), self.vertices.max(axis=0)

    @cached_property
    def pieces(self) -> Ints:
        """For each vertex, the number of its connected piece."""
        return np.asarray(connected_components(self.neighbours, directed=False)[1])

    def only(self, kept: Bools) -> "Surface":
        """The whole pieces to which these vertices belong."""
        faces = self.faces[kept[self.faces[:, 0]]]
        return Surface(self.vertices[kept], (np.cumsum(kept) - 1).astype(faces.dtype)[faces])

    def averaged(self, values: Floats, rounds: int) -> Floats:
        for _ in range(rounds):
            values = self.neighbours @ values
        return values

    def spread(self, values: Floats, weights: Floats, rounds: int) -> Floats:
        """Local weighted means. They fall to 0 where nothing near has weight."""
        sums = self.averaged(np.column_stack([weights * values, weights]), rounds)
        return sums[:, 0] / (sums[:, 1] + 1e-3)

    def along_normals(self, distances: Floats) -> Floats:
        """The places (vertices, distances, 3), outwards."""
        return self.vertices[:, None] + distances[:, None] * self.normals[:, None]

    def moved(self, distances: Floats) -> "Surface":
        """Moved outwards, and rid of ripples without shrinking."""
        vertices = self.vertices + distances[:, None] * self.normals
        return Surface(self.unrippled(vertices, 2), self.faces)

    def unrippled(self, vertices: Floats, rounds: int) -> Floats:
        smooth = self.averaged(vertices, rounds)
        return smooth + self.averaged(vertices - smooth, rounds)

    def shares(self, lattice: SurfaceLattice, lines: int) -> Floats:
        """How much of each cell is inside, measured along `lines`² lines."""
        indices = ((self.vertices - lattice.origin) / lattice.step)[:, ::-1]
        faces = np.ascontiguousarray(self.faces[:, ::-1])
        numbers = winding_numbers(indices, faces, lattice.shape, lines)
        return np.clip(numbers, 0, 1, out=numbers)
