"""Where a scan or a saw ended a bone."""

from dataclasses import dataclass, replace

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.geometry.mesh import Mesh
from osteoshape.shapes.correspondence.surfaces.topology import dots, open_edges, pieces, unit

# As shares of the root of the surface's area, which is about 250 mm for a femur.
_FLATNESS = 0.004
_MARGIN = 0.012
_LEAST_WIDTH = 0.05
# A cap fills the section a little way in. A rounded end fills a sixth of it.
_INWARDS = 6
_LEAST_FILL = 0.6
# Half its radius in, the cap of a shaft still fills most of the section, and a facet does not.
_SHAFT_FILL = 0.75
_FACET_FILL = 0.55
_CANDIDATES = 1500
_TRIES = 16


@dataclass(frozen=True, eq=False)
class Cut:
    """A plane just short of the cut. Its `normal` points away from the bone.

    It is not `sure` where the bone widens behind a cap, as it does behind a natural facet.
    """

    centre: Floats
    normal: Floats
    sure: bool = True

    def beyond(self, points: Floats) -> Floats:
        return (points - self.centre) @ self.normal


def find_cuts(mesh: Mesh, points: Floats, normals: Floats, size: float) -> list[Cut]:
    """Open ends and flat caps, from even samples of the surface and the root of its area."""
    cuts: list[Cut] = []
    for cut in (*_open_ends(mesh, points, size), *_caps(points, normals, size)):
        if all(cut.normal @ other.normal < 0.8 for other in cuts):
            cuts.append(replace(cut, centre=cut.centre - _MARGIN * size * cut.normal))
    return cuts


def _open_ends(mesh: Mesh, points: Floats, size: float) -> list[Cut]:
    edges = open_edges(mesh.faces)
    loops = pieces(edges, len(mesh.vertices))[edges[:, 0]]
    ends = []
    for loop in np.flatnonzero(np.bincount(loops) > 3):
        start, end = mesh.vertices[edges[loops == loop].T]
        centre = start.mean(axis=0)
        opening = np.cross(end - centre, start - centre).sum(axis=0) / 2
        if np.linalg.norm(opening) < (_LEAST_WIDTH * size) ** 2:
            continue
        normal = unit(opening)
        heights = (start - centre) @ normal
        # A hole in the bone's side has more bone beyond its plane.
        if ((points - centre) @ normal).max() < heights.max() + _MARGIN * size:
            ends.append(Cut(centre + heights.min() * normal, normal))
    return ends


def _caps(points: Floats, normals: Floats, size: float) -> list[Cut]:
    flat = _FLATNESS * size
    few, their_normals = (each[:: len(points) // _CANDIDATES] for each in (points, normals))
    depths = dots(few, their_normals)[:, None] - their_normals @ few.T
    on_plane = np.sum(np.abs(depths) < flat, axis=1)
    fill = on_plane / np.sum(depths < _INWARDS * flat, axis=1).clip(min=1)
    likely = np.flatnonzero((depths.min(axis=1) > -3 * flat) & (on_plane > 3))
    likely = likely[np.argsort(-fill[likely], kind="stable")]
    caps = []
    for _ in range(_TRIES):
        if not likely.size:
            break
        cap = Cut(few[likely[0]], their_normals[likely[0]])
        likely = likely[their_normals[likely] @ cap.normal < 0.99]
        for reach in (3 * flat, flat):
            near = (cap.beyond(points) > -reach) & (normals @ cap.normal > 0.8)
            if near.any():
                cap = Cut(points[near].mean(axis=0), unit(normals[near].sum(axis=0)))
        if (filled := _cap_fill(cap, points, normals, size)) > _FACET_FILL:
            caps.append(replace(cap, sure=filled > _SHAFT_FILL))
    return caps


def _cap_fill(cap: Cut, points: Floats, normals: Floats, size: float) -> float:
    """The cap's share of the section that lies half its radius in; 0 if it is no flat end."""
    heights, facing = cap.beyond(points) / (_FLATNESS * size), normals @ cap.normal

    def section(depth: float) -> float:
        """Its area is that of the surface beyond it, seen along the normal."""
        return float(np.mean(facing * (heights > -depth)))

    top = section(0.5)
    if heights.max() >= 2 or top <= max(_LEAST_WIDTH**2, _LEAST_FILL * section(_INWARDS)):
        return 0.0
    return top / max(section(np.sqrt(top / np.pi) / 2 / _FLATNESS), top)
