"""New surfaces, given the vertices of an existing model."""

from collections.abc import Mapping

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.shapes.correspondence.deform import fit_closely, fit_roughly
from osteoshape.shapes.correspondence.misfits import MOST_STRAIN
from osteoshape.shapes.correspondence.surface import MIRROR, outer_shell, sample_surface
from osteoshape.shapes.correspondence.template import Template
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.problems import listed
from osteoshape.shapes.procrustes import align

_LEAST_REACHED = 0.98  # The specimen that set a trimmed model's rim only just reaches it.


def correspond_to_model(model: ShapeModel, meshes: Mapping[str, Mesh]) -> Ensemble:
    """Bones of the other side are mirrored. Meshes with the model's triangles keep their points."""
    if model.faces is None:
        raise InputError("the model is of landmarks, and these specimens are surfaces")
    mean = Mesh(model.mean, model.faces)
    others = {name: mesh for name, mesh in meshes.items() if not _same_triangles(mesh, mean)}
    fits = _fit_all(Template(mean), others) if others else {}
    fits |= {name: _own_points(meshes[name], mean) for name in meshes if name not in others}
    mirrored = [name for name in meshes if fits[name][1]]
    notes = [f"Mirrored: {listed(mirrored)}."] if mirrored else []
    if others:
        notes.append(
            "The surfaces were matched to the model's mean. If the model's own specimens were "
            "matched in another way, project them too before comparing scores."
        )
    points = np.array([fits[name][0] for name in meshes])
    return Ensemble(list(meshes), points, faces=model.faces, notes=notes)


def _same_triangles(mesh: Mesh, other: Mesh) -> bool:
    return len(mesh.vertices) == len(other.vertices) and np.array_equal(
        np.sort(mesh.faces), np.sort(other.faces)
    )


def _own_points(mesh: Mesh, mean: Mesh) -> tuple[Floats, bool]:
    sides = np.array([mesh.vertices, mesh.vertices * MIRROR])
    best = np.linalg.norm(align(sides, mean.vertices, True) - mean.vertices, axis=(1, 2)).argmin()
    return sides[best], bool(best)


def _fit_all(template: Template, meshes: Mapping[str, Mesh]) -> dict[str, tuple[Floats, bool]]:
    return {name: _fit(template, name, mesh) for name, mesh in meshes.items()}


def _fit(template: Template, name: str, mesh: Mesh) -> tuple[Floats, bool]:
    surface = sample_surface(outer_shell(mesh))
    sides = surface, surface.mirrored()
    rough = [fit_roughly(template, side) for side in sides]
    mirrored = bool(rough[1].strain < rough[0].strain)
    if rough[mirrored].strain > MOST_STRAIN:
        raise InputError(f"{name} is not shaped like the model (another bone, or a damaged one?)")
    vertices = fit_closely(template, sides[mirrored], rough[mirrored].vertices)
    if (share := sides[mirrored].reaches(vertices).mean()) < _LEAST_REACHED:
        raise InputError(f"{name} is cut shorter than the model, and has only {share:.0%} of it")
    return vertices, mirrored
