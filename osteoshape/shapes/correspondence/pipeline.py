"""From meshes to an ensemble."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.cores import thread_count
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import surface_area, turn_outwards
from osteoshape.shapes.correspondence import misfits
from osteoshape.shapes.correspondence.deform import RoughFit, fit_closely, fit_roughly
from osteoshape.shapes.correspondence.sides import choose_sides, named_side
from osteoshape.shapes.correspondence.surface import MIRROR, Surface, outer_shell, sample_surface
from osteoshape.shapes.correspondence.template import Template, remesh
from osteoshape.shapes.correspondence.topology import largest_piece
from osteoshape.shapes.correspondence_options import CorrespondenceOptions
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.procrustes import align, generalised_procrustes

MAX_SPECIMENS = 2000
_TEMPLATE_SPECIMENS = 6
Progress = Callable[[int, int], None]
Result = TypeVar("Result")


def correspond(
    meshes: Mapping[str, Mesh],
    options: CorrespondenceOptions = CorrespondenceOptions(),  # noqa: B008 (it is frozen)
    progress: Progress | None = None,
) -> Ensemble:
    """Give every specimen the same triangles, with each vertex at the same anatomical place.

    The points stay in each specimen's own coordinates, with x negated where it was mirrored.
    `progress` is told the steps done and their total.
    """
    if not 2 <= len(meshes) <= MAX_SPECIMENS:
        raise InputError(f"a model needs 2 to {MAX_SPECIMENS} specimens, not {len(meshes)}")
    run = _Run(meshes, options, progress)
    run.drop(misfits.by_size({name: surface_area(mesh) for name, mesh in meshes.items()}))
    return run.as_they_are() if _share_triangles(run.meshes.values()) else run.fitted()


def _share_triangles(meshes: Iterable[Mesh]) -> bool:
    first, *others = meshes
    corners = np.sort(first.faces, axis=1)
    # Unwelded meshes number their corners alike whenever they have as many triangles.
    return 2 * len(np.unique(corners)) <= corners.size and all(
        other.vertices.shape == first.vertices.shape
        and np.array_equal(np.sort(other.faces, axis=1), corners)
        for other in others
    )


class _Run:
    """The specimens that are still in, and the notes so far."""

    def __init__(
        self, meshes: Mapping[str, Mesh], options: CorrespondenceOptions, progress: Progress | None
    ) -> None:
        self.meshes, self.options, self.progress = dict(meshes), options, progress
        self.notes: list[str] = []
        self.done, self.total = 0, 3 * len(meshes) + min(len(meshes), _TEMPLATE_SPECIMENS)

    def each(self, work: Callable[[str], Result], names: Iterable[str]) -> dict[str, Result]:
        results = {}
        pool = ThreadPoolExecutor(thread_count(self.options.threads))
        try:
            for name, future in [(name, pool.submit(work, name)) for name in names]:
                results[name] = future.result()
                self.done += 1
                if self.progress:
                    self.progress(self.done, self.total)
        finally:
            pool.shutdown(cancel_futures=True)
        return results

    def drop(self, causes: Mapping[str, str]) -> None:
        listed = "; ".join(f"{name} {cause}" for name, cause in causes.items())
        if len(self.meshes) - len(causes) < 2:
            raise InputError(f"fewer than two specimens fit together: {listed}")
        if causes and not self.options.skip_misfits:
            raise InputError(f"{listed}. Remove these specimens, or choose to skip misfits")
        self.notes += [f"Left out: {name} {cause}." for name, cause in causes.items()]
        self.meshes = {name: mesh for name, mesh in self.meshes.items() if name not in causes}

    def as_they_are(self) -> Ensemble:
        self.notes.append("The meshes share their triangles, so their vertices correspond already.")
        points = np.array([mesh.vertices for mesh in self.meshes.values()])
        given, mirrored = (
            np.linalg.norm(align(each, points[0], False) - points[0], axis=(1, 2)) + 1e-9
            for each in (points, points * MIRROR)
        )
        flips = self.sides(dict(zip(self.meshes, np.log(given / mirrored), strict=True)))
        points[list(flips.values())] *= MIRROR
        self.drop(misfits.by_vertices(dict(zip(self.meshes, points, strict=True))))
        points = points[[name in self.meshes for name in flips]]
        return self.finish(points, next(iter(self.meshes.values())).faces, flips)

    def fitted(self) -> Ensemble:
        surfaces = self.each(self.sample, self.meshes)
        self.drop(misfits.by_pieces({name: share for name, (_, share) in surfaces.items()}))
        self.drop(misfits.by_cuts({name: surfaces[name][0] for name in self.meshes}))
        return self.fitted_to({name: surfaces[name][0] for name in self.meshes})

    def sample(self, name: str) -> tuple[Surface, float]:
        shell = outer_shell(self.meshes[name])
        return sample_surface(shell), misfits.share_outside(self.meshes[name], shell)

    def fitted_to(self, surfaces: Mapping[str, Surface]) -> Ensemble:
        template, reference = self.template(surfaces)
        both = self.each(lambda name: self.both_ways(template, surfaces[name]), surfaces)
        strains = {name: min(fit.strain for fit in fits) for name, fits in both.items()}
        self.drop(misfits.by_shape(strains, reference))
        flips = self.sides(
            {name: np.log(both[name][0].strain / both[name][-1].strain) for name in self.meshes}
        )

        def finish_fit(name: str) -> tuple[Floats, Bools]:
            surface = _facing(surfaces[name], flips[name])
            vertices = fit_closely(template, surface, both[name][flips[name]].vertices)
            return vertices, surface.reaches(vertices)

        fits = self.each(finish_fit, self.meshes)
        self.drop(misfits.by_coverage({name: reached for name, (_, reached) in fits.items()}))
        points, reached = map(np.array, zip(*(fits[name] for name in self.meshes), strict=True))
        common = np.asarray(reached.all(axis=0))
        kept, faces = largest_piece(Mesh(template.vertices, template.faces), common)
        if cut := [name for name in self.meshes if surfaces[name].cuts]:
            shortest = list(self.meshes)[reached.sum(axis=1).argmin()]
            self.notes.append(
                f"{len(cut)} specimens are cut, so all were trimmed to the part that they share. "
                f"The shortest is {shortest if not common.all() else reference}."
            )
        return self.finish(points[:, kept], faces, flips)

    def both_ways(self, template: Template, surface: Surface) -> list[RoughFit]:
        flips = (False, True) if self.options.mirror else (False,)
        return [fit_roughly(template, _facing(surface, flip)) for flip in flips]

    def template(self, surfaces: Mapping[str, Surface]) -> tuple[Template, str]:
        """The mean of a few specimens, on the triangles of the most typical one."""
        typical = misfits.most_typical(surfaces)[:_TEMPLATE_SPECIMENS]
        shell = outer_shell(self.meshes[typical[0]])
        first = Template(remesh(shell, surfaces[typical[0]], self.options.vertices))

        def fit(name: str) -> Floats | None:
            fits = self.both_ways(first, surfaces[name])
            flip = bool(fits[-1].strain < fits[0].strain)
            if fits[flip].strain > misfits.MOST_STRAIN:
                return None
            return fit_closely(first, _facing(surfaces[name], flip), fits[flip].vertices)

        shapes = [each for each in self.each(fit, typical).values() if each is not None]
        mean = generalised_procrustes(np.array(shapes or [first.vertices]), False).mean(axis=0)
        return Template(Mesh(mean, first.faces)), typical[0]

    def sides(self, evidence: Mapping[str, float]) -> dict[str, bool]:
        if not self.options.mirror:
            return dict.fromkeys(evidence, False)
        flips, notes = choose_sides(evidence)
        self.notes += notes
        return flips

    def finish(self, points: Floats, faces: Ints, flips: Mapping[str, bool]) -> Ensemble:
        """Turn shapes of the template's side to the side that was asked for."""
        names = list(self.meshes)
        opposite = self.options.opposite_side
        reverse = bool(flips[names[0]]) != opposite
        if reverse:
            points = points * MIRROR
        side = named_side(names[0])
        self.notes.insert(
            0,
            f"The shapes are of the {'opposite side to' if opposite else 'same side as'} "
            f"{names[0]}{f', which is named as a {side} bone' if side else ''}.",
        )
        if mirrored := [name for name in names if flips[name] != reverse]:
            self.notes.insert(1, f"Mirrored: {', '.join(mirrored)}.")
        faces = turn_outwards(Mesh(points[0], faces)).faces
        return Ensemble(names, points, faces=faces, notes=self.notes)


def _facing(surface: Surface, mirrored: bool) -> Surface:
    return surface.mirrored() if mirrored else surface
