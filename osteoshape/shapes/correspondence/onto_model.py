"""New surfaces, given the vertices of an existing model."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.cores import thread_count
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.shapes.correspondence import same_triangles
from osteoshape.shapes.correspondence.checks import misfits
from osteoshape.shapes.correspondence.checks.fit_quality import measure_fit
from osteoshape.shapes.correspondence.fitting.completion import complete
from osteoshape.shapes.correspondence.fitting.mean_template import BothWays
from osteoshape.shapes.correspondence.fitting.nonrigid import fit_coarse, fit_fine
from osteoshape.shapes.correspondence.fitting.sides import DECISIVE
from osteoshape.shapes.correspondence.fitting.template import Template
from osteoshape.shapes.correspondence.surfaces.sampling import MIRROR, outer_shell, sample_surface
from osteoshape.shapes.correspondence.surfaces.topology import largest_piece
from osteoshape.shapes.ensemble import Ensemble, SpecimenFit
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.names import listed, named_side

_SUSPECT_STRAIN = 0.0065  # A model does not keep the strains of its own specimens.
_WHOLE_ABOVE = 0.98  # The specimen that set a trimmed model's rim only just reaches it.
_HANDED_FROM = 0.0045  # The strain of a mean's fit to its own mirror image.
_LEAST_PRESENT = 0.2


def correspond_to_model(
    model: ShapeModel, meshes: Mapping[str, Mesh], same_pose: bool = False
) -> tuple[Ensemble, Floats]:
    """Bones of the other side are mirrored. Meshes with the model's triangles keep their points.

    What a cut bone lacks is predicted. The second result (n, m) is the RMS error to expect of each
    predicted point, and 0 for the others.
    """
    if model.faces is None:
        raise InputError(
            "the model is of landmarks, and these specimens are surfaces; give landmarks"
        )
    same_triangles.require_few_points(len(meshes), len(model.mean))
    mean = Mesh(model.mean, model.faces)
    template = cache(lambda: Template(mean))

    def place(name: str) -> tuple[Floats, SpecimenFit, Floats]:
        if not same_triangles.same_faces(mesh := meshes[name], mean):
            if len(largest_piece(mean)[0]) < len(mean.vertices):
                raise InputError(
                    "the model is of several bones, and a new surface is fitted to one"
                )
            return _fit(template(), model, name, mesh, same_pose)
        flip = same_triangles.mirror_evidence(mesh.vertices, mean.vertices) > 0
        points = mesh.vertices * MIRROR if flip else mesh.vertices
        return points, SpecimenFit(name, mirrored=flip), np.zeros(len(points))

    with ThreadPoolExecutor(thread_count()) as pool:
        points, fits, errors = zip(*pool.map(place, meshes), strict=True)
    mirrored = [fit.name for fit in fits if fit.mirrored]
    notes = [f"Mirrored: {listed(mirrored)}."] if mirrored else []
    if template.cache_info().currsize:
        notes.append(
            "The surfaces were matched to the model's mean. If the model's own specimens were "
            "matched in another way, project them too before comparing scores."
        )
    ensemble = Ensemble(list(meshes), np.array(points), faces=model.faces, notes=notes, fits=fits)
    return ensemble, np.array(errors)


def _is_handed(template: Template) -> bool:
    return fit_coarse(template, template.surface.facing(True)).strain > _HANDED_FROM


def _fit(
    template: Template, model: ShapeModel, name: str, mesh: Mesh, same_pose: bool
) -> tuple[Floats, SpecimenFit, Floats]:
    shell, side = outer_shell(mesh), model.side
    surface = sample_surface(shell)
    if not template.surface.cuts and surface.has_facets(template.surface.area):
        surface = sample_surface(shell, facets=True)
    if causes := misfits.by_cuts({name: surface}):
        raise InputError(f"{name} {causes[name]}")
    ways = BothWays.fit(template, surface, same_pose)
    flip, has_side = ways.evidence > DECISIVE, abs(ways.evidence) > DECISIVE
    # A model without a side may be of a midline bone, which is never mirrored.
    is_lost = side is not None and not has_side
    if is_lost and named_side(name):
        flip = named_side(name) != side
    surface, rough = surface.facing(flip), ways.facing(flip)
    vertices = fit_fine(template, surface, rough.vertices)
    fit = measure_fit(name, template, surface, vertices, rough.strain)
    suspected = {}
    if fit.strain > _SUSPECT_STRAIN:
        suspected[name] = rough.ambiguous or (not has_side and _is_handed(template))
    causes = misfits.by_ambiguity({name: None if is_lost and not named_side(name) else rough})
    if causes := causes | misfits.by_shape([fit], suspected, "the model"):
        raise InputError(f"{name} {causes[name]}")
    fit, present = replace(fit, mirrored=flip), surface.reaches(vertices)
    if present.mean() > _WHOLE_ABOVE:
        return vertices, fit, np.zeros(len(vertices))
    if present.mean() < _LEAST_PRESENT:
        raise InputError(
            f"{name} has only {present.mean():.0%} of the model, which is too little to predict "
            "the rest; leave it out"
        )
    whole, errors = complete(model, template, surface, vertices)
    whole = fit_fine(template, surface, whole)
    return whole, fit, errors * ~surface.reaches(whole)
