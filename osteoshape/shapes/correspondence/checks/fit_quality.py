"""How closely the fitted template lies on a specimen, and how far it was stretched to get there."""

import numpy as np
from scipy.spatial import KDTree

from osteoshape.arrays import Floats
from osteoshape.shapes.correspondence.checks.picture import draw_fit
from osteoshape.shapes.correspondence.fitting.template import Template
from osteoshape.shapes.correspondence.surfaces.sampling import SampledSurface
from osteoshape.shapes.correspondence.surfaces.topology import directed_edges, dots
from osteoshape.shapes.ensemble import SpecimenFit
from osteoshape.shapes.procrustes import best_rotations, centred

# As a share of the size, for the usual 5,000 vertices. A coarser template is allowed more.
_FAR = 0.01


def measure_fit(
    name: str, template: Template, surface: SampledSurface, vertices: Floats, strain: float
) -> SpecimenFit:
    reached, normals = surface.reaches(vertices), template.normals(vertices)
    nearest = KDTree(vertices, balanced_tree=False).query(surface.points, eps=0.5)[1]
    shared = ~template.near_rim[nearest]
    distances = np.abs(dots(surface.points - vertices[nearest], normals[nearest]))
    size = max(surface.size, template.size * _scale(template.vertices, vertices))
    far = size * max(_FAR, 0.5 / np.sqrt(len(vertices)))
    missed = shared & (distances > far)
    tree = KDTree(surface.points, balanced_tree=False, compact_nodes=False)
    afloat = tree.query(vertices[reached], distance_upper_bound=1.5 * far)[0] == np.inf
    edges = directed_edges(template.faces)
    starts, ends = edges[reached[edges].all(axis=1)].T
    before, after = (
        np.linalg.norm(each[starts] - each[ends], axis=1).clip(min=1e-6 * size)
        for each in (template.vertices, vertices)
    )
    places = centred(template.vertices) @ template.axes
    turn = best_rotations(centred(vertices).T @ places)
    return SpecimenFit(
        name,
        distance=float(distances @ shared / max(shared.sum(), 1)),
        missed=float(max(missed.mean(), afloat.sum() / max(reached.sum(), 1))),
        strain=strain,
        stretch=float(np.log(after / before).std()) if len(starts) else np.nan,
        picture=draw_fit(
            surface.points @ turn, surface.normals @ turn, places[nearest] / template.size, missed
        ),
    )


def _scale(source: Floats, target: Floats) -> float:
    return float(np.linalg.norm(centred(target)) / np.linalg.norm(centred(source)))
