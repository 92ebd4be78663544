"""Where on a shape a column has its effect, with p corrected for all the points."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from osteoshape.arrays import Floats, Ints
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import vertex_normals
from osteoshape.shapes.correspondence.surfaces.topology import vertex_areas
from osteoshape.shapes.statistics.group_tests import LEVEL
from osteoshape.shapes.statistics.linear_model import TIE, LinearModel

# A neighbourhood's radius, as a share of the root of the area: 25 mm on a femur.
_RADIUS = 0.1
_LEAST_NEIGHBOURS = 20
_MOST_NEIGHBOURS = 5000  # Of a denser mesh, only so many vertices fix the neighbourhoods.
_BATCH_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class EffectMap:
    """
    Attributes:
        overall: Whether a surface was aligned as a whole, and not around each vertex.
        meaning: What the effect is, in words.
        effect: (m,), in the input's units. On a surface it is positive outwards, and for
            landmarks, or for over two groups, it is a distance.
        f, corrected_p: (m,).
        shift: (m, d), how landmarks move, where the effect has one direction.
    """

    column: str
    overall: bool
    meaning: str
    effect: Floats
    f: Floats
    corrected_p: Floats
    shift: Floats | None

    @property
    def name(self) -> str:
        return self.column + "_overall" * self.overall

    @property
    def peak(self) -> int:
        """The point at which the evidence is strongest."""
        return int(self.f.argmax())

    def summary(self) -> str:
        title = f"{'Overall map' if self.overall else 'Map'} of {self.column}"
        found, least = np.count_nonzero(self.corrected_p <= LEVEL), self.corrected_p.min()
        if not found:
            return f"{title}: no point differs (least corrected p = {least:.2g})."
        return (
            f"{title}: {found:,} of {len(self.f):,} points differ, most surely point "
            f"{self.peak + 1:,}, by {self.effect[self.peak]:.3g} (corrected p = {least:.2g})."
        )


def effect_maps(
    models: list[LinearModel], aligned: Floats, faces: Ints | None, permutations: int, seed: int
) -> list[EffectMap]:
    """For each model, the map of landmarks, or a surface's local map and its overall one."""
    if not models:
        return []
    mean = aligned.mean(axis=0)
    measures = {False: aligned - mean}
    if faces is not None:
        local, overall = _heights(Mesh(mean, faces), measures[False])
        measures = {False: local[..., None], True: overall[..., None]}
    return [
        _effect_map(model, values, overall, permutations, np.random.default_rng(seed))
        for model in models
        for overall, values in measures.items()
    ]


def _heights(mean: Mesh, moves: Floats) -> tuple[Floats, Floats]:
    """Moves (n, m, 3) along the normals: without each neighbourhood's own similarity, and with it.

    A bone's bend and proportions move a place by millimetres, and would hide a bump on it.
    """
    points, normals, areas = mean.vertices, vertex_normals(mean), vertex_areas(mean)
    heights = np.einsum("nmd,md->nm", moves, normals)
    some = np.sort(np.random.default_rng(0).permutation(len(points))[:_MOST_NEIGHBOURS])
    tree, radius = KDTree(points[some]), _RADIUS * np.sqrt(areas.sum())
    radii = np.maximum(radius, tree.query(points, [min(_LEAST_NEIGHBOURS, len(some))])[0][:, 0])
    # Small shifts, turns and a change of scale, as fields (m, 7, 3).
    arms = (points - points.mean(axis=0))[:, None] / radius
    shifts = np.broadcast_to(np.eye(3), (len(points), 3, 3))
    fields = np.concatenate([shifts, np.cross(arms, np.eye(3)), arms], axis=1)
    weighted = fields[some] * (areas[some, None, None] / areas.mean())
    grams = np.einsum("mkd,mld->mkl", weighted, fields[some]).reshape(len(some), -1)
    local, batch = heights.copy(), max(1, _BATCH_VALUES // (7 * _MOST_NEIGHBOURS))
    for start in range(0, len(points), _MOST_NEIGHBOURS):
        part = slice(start, start + _MOST_NEIGHBOURS)
        near = _marks(tree.query_ball_point(points[part], radii[part] * (1 + 1e-9)), len(some))
        along = np.einsum("mkd,md->mk", fields[part], normals[part])[..., None]
        gains = np.linalg.solve((near @ grams).reshape(-1, 7, 7) + 1e-9 * np.eye(7), along)[..., 0]
        for first in range(0, len(moves), batch):
            sums = weighted @ moves[first : first + batch, some].transpose(1, 2, 0)
            sums = (near @ sums.reshape(len(some), -1)).reshape(len(gains), 7, -1)
            local[first : first + batch, part] -= np.einsum("mk,mkn->nm", gains, sums)
    return local, heights


def _marks(rows: list[list[int]], width: int) -> csr_array:
    columns, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns)), columns, starts), (len(rows), width))


def _effect_map(
    model: LinearModel, values: Floats, overall: bool, permutations: int, rng: np.random.Generator
) -> EffectMap:
    batches = model.shares(values, permutations, rng)
    first = next(batches)
    largest = np.sort(np.concatenate([first.max(axis=1), *(each.max(axis=1) for each in batches)]))
    p = (len(largest) - np.searchsorted(largest, first[0] - TIE)) / len(largest)
    effects, term, shift = model.effects(values), model.design.tested, None
    meaning = f"the change for one standard deviation more of {term.column}"
    if len(effects) > 1:
        means = np.concatenate([np.zeros_like(effects[:1]), effects])
        effect = np.max(
            [np.linalg.norm(means - each, axis=2).max(axis=0) for each in means], axis=0
        )
        meaning = "the largest distance between two groups"
    else:
        shift = effects[0] if values.shape[2] > 1 else None
        effect = effects[0, :, 0] if shift is None else np.linalg.norm(shift, axis=1)
        if term.groups:
            meaning = "the change from {} to {}".format(*term.groups.names)
    return EffectMap(term.column, overall, meaning, effect, model.f(first[0]), p, shift)
