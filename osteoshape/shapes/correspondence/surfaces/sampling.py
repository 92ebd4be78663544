"""A specimen's surface as even samples, so that its own triangulation does not matter."""

from dataclasses import dataclass

import numpy as np

from osteoshape.arrays import Bools, Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import sample_points, surface_area, tidy
from osteoshape.shapes.correspondence.surfaces.cuts import Cut, find_cuts
from osteoshape.shapes.correspondence.surfaces.topology import largest_piece

MIRROR = np.array([-1.0, 1.0, 1.0])
_SAMPLES = 30_000
_LEAST_WHOLE = 0.6


@dataclass(frozen=True, eq=False)
class SampledSurface:
    """Points and normals in random order, so that the first few are an even sample too."""

    points: Floats
    normals: Floats
    area: float
    cuts: list[Cut]

    @property
    def size(self) -> float:
        return float(np.sqrt(self.area))

    def reaches(self, points: Floats) -> Bools:
        """Which points are on the bone's side of every cut."""
        reached = np.ones(len(points), bool)
        for cut in self.cuts:
            reached &= cut.beyond(points) < 0
        return reached

    def has_facets(self, whole_area: float) -> bool:
        """Whether it has caps in doubt, and about the area of a bone that is not cut."""
        return not all(cut.sure for cut in self.cuts) and self.area > _LEAST_WHOLE * whole_area

    def facing(self, mirrored: bool) -> "SampledSurface":
        if not mirrored:
            return self
        cuts = [Cut(cut.centre * MIRROR, cut.normal * MIRROR, cut.sure) for cut in self.cuts]
        return SampledSurface(self.points * MIRROR, self.normals * MIRROR, self.area, cuts)


def outer_shell(mesh: Mesh) -> Mesh:
    """The largest piece, welded and facing outwards: no islands and no closed cavities."""
    mesh = tidy(mesh)
    kept, faces = largest_piece(mesh)
    return Mesh(mesh.vertices[kept], faces)


def sample_surface(mesh: Mesh, facets: bool = False) -> SampledSurface:
    """A tidy mesh's surface, without the caps on its cuts. `facets` keeps the caps in doubt."""
    area, (points, normals) = surface_area(mesh), sample_points(mesh, _SAMPLES)
    cuts = find_cuts(mesh, points, normals, np.sqrt(area))
    whole = SampledSurface(points, normals, area, [cut for cut in cuts if cut.sure or not facets])
    kept = whole.reaches(points)
    return SampledSurface(points[kept], normals[kept], area * kept.mean(), whole.cuts)
