"""From meshes to an ensemble."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from statistics import median
from typing import TypeVar

import numpy as np

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.cores import thread_count
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.simplify import turn_outwards
from osteoshape.shapes.correspondence import same_triangles
from osteoshape.shapes.correspondence.checks import misfits
from osteoshape.shapes.correspondence.checks.fit_quality import measure_fit
from osteoshape.shapes.correspondence.fitting.mean_template import (
    BothWays,
    alike,
    are_symmetric,
    mean_template,
)
from osteoshape.shapes.correspondence.fitting.nonrigid import fit_coarse, fit_fine
from osteoshape.shapes.correspondence.fitting.sides import DECISIVE, choose_sides, common_side
from osteoshape.shapes.correspondence.fitting.template import Template
from osteoshape.shapes.correspondence.surfaces.remeshing import remesh
from osteoshape.shapes.correspondence.surfaces.sampling import (
    MIRROR,
    SampledSurface,
    outer_shell,
    sample_surface,
)
from osteoshape.shapes.correspondence.surfaces.topology import largest_piece
from osteoshape.shapes.ensemble import BY_CHOICE, Ensemble, SpecimenFit
from osteoshape.shapes.names import OTHER_SIDE, Side, listed, named_side
from osteoshape.shapes.options import CorrespondenceOptions
from osteoshape.shapes.procrustes import centroid_sizes

MAX_SPECIMENS = 2000
_TEMPLATE_SPECIMENS = 6
Progress = Callable[[int, int], None]
Result = TypeVar("Result")


def correspond(
    meshes: Mapping[str, Mesh],
    options: CorrespondenceOptions = CorrespondenceOptions(),
    progress: Progress | None = None,
    sides: Mapping[str, Side] | None = None,
) -> Ensemble:
    """Give every specimen the same triangles, with each vertex at the same anatomical place.

    The points stay in each specimen's own coordinates, with x negated where it was mirrored.
    `progress` is told the steps done and their total. No mesh is kept, so `meshes` may read each
    when it is asked for. `sides` are those that are known better than the names say.
    """
    if not 2 <= len(meshes) <= MAX_SPECIMENS:
        raise InputError(f"a model needs 2 to {MAX_SPECIMENS} specimens, not {len(meshes)}")
    if unknown := [name for name in (*options.keep, *options.leave_out) if name not in meshes]:
        raise InputError(
            f"no specimen is named {listed(unknown)}; the names are {listed(list(meshes), 5)}"
        )
    run = _Correspondence(meshes, options, progress, sides or {})
    run.leave_out(dict.fromkeys(options.leave_out, BY_CHOICE))
    points = same_triangles.shared_vertices(meshes)
    return run.fitted() if points is None else run.as_they_are(points)


class _Correspondence:
    """The specimens that are still in, and their fits and the notes so far."""

    def __init__(
        self,
        meshes: Mapping[str, Mesh],
        options: CorrespondenceOptions,
        progress: Progress | None,
        sides: Mapping[str, Side],
    ) -> None:
        self.meshes, self.options, self.progress = meshes, options, progress
        self.names = list(meshes)
        self.stated = {name: sides.get(name) or named_side(name) for name in meshes}
        self.fits = {name: SpecimenFit(name) for name in meshes}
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
        self.flag({name: cause for name, cause in causes.items() if name in self.options.keep})
        causes = {name: cause for name, cause in causes.items() if name not in self.options.keep}
        self.leave_out(causes)
        if causes and not self.options.skip_misfits:
            raise InputError(
                f"{_faults(causes)}. Choose to skip misfits, which also shows each specimen's "
                "fit, or to keep these"
            )

    def leave_out(self, causes: Mapping[str, str]) -> None:
        self.names = [name for name in self.names if name not in causes]
        if len(self.names) < 2:
            raise InputError(f"fewer than two specimens fit together: {_faults(causes)}")
        for name, cause in causes.items():
            self.notes.append(f"Left out: {name} {cause}.")
            self.fits[name] = replace(self.fits[name], status="left out", remark=cause)

    def flag(self, remarks: Mapping[str, str]) -> None:
        for name, remark in remarks.items():
            if self.fits[name].status == "good":
                self.fits[name] = replace(self.fits[name], status="unusual", remark=remark)

    def has_both_sides(self) -> bool:
        return len({self.stated[name] for name in self.names} - {None}) == 2

    def as_they_are(self, points: Floats) -> Ensemble:
        self.notes.append("The meshes share their triangles, so their vertices correspond already.")
        shapes = dict(zip(self.meshes, points, strict=True))
        self.drop(misfits.by_size({n: float(centroid_sizes(shapes[n])) for n in self.names}))
        first = shapes[self.names[0]]
        evidence = {n: same_triangles.mirror_evidence(shapes[n], first) for n in self.names}
        mixed = not common_side(dict.fromkeys(self.names, False), self.stated)
        if mixed and self.has_both_sides() and max(evidence.values()) < -DECISIVE:
            self.notes.append("They all have one side already, so their names' sides are not used.")
            self.stated = dict.fromkeys(self.stated)
        flips = self.sides(evidence) if self.options.mirror else dict.fromkeys(evidence, False)
        for name in filter(flips.get, self.names):
            shapes[name] *= MIRROR
        self.drop(misfits.by_vertices({name: shapes[name] for name in self.names}))
        points = points[np.isin(list(shapes), self.names)]
        return self.finish(points, self.meshes[self.names[0]].faces, flips)

    def fitted(self) -> Ensemble:
        same_triangles.require_few_points(len(self.names), self.options.vertices)
        samples = self.each(self.sample, self.names)
        self.drop(misfits.by_size({name: samples[name][1] for name in self.names}))
        self.drop(misfits.by_pieces({name: samples[name][2] for name in self.names}))
        surfaces = self.with_facets({name: samples[name][0] for name in self.names})
        self.drop(misfits.by_cuts(surfaces))
        return self.fitted_to({name: surfaces[name] for name in self.names})

    def sample(self, name: str) -> tuple[SampledSurface, float, float]:
        """The outer surface, its size, and the share of other pieces outside it."""
        mesh = self.meshes[name]
        try:
            shell = outer_shell(mesh)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        surface = sample_surface(shell)
        return surface, surface.size, misfits.share_outside(mesh, shell)

    def with_facets(self, surfaces: dict[str, SampledSurface]) -> dict[str, SampledSurface]:
        """Caps that are in doubt count as anatomy, in a cohort where no bone is surely cut."""
        if any(cut.sure for surface in surfaces.values() for cut in surface.cuts):
            return surfaces
        usual = median(surface.area for surface in surfaces.values())
        return surfaces | {
            name: sample_surface(outer_shell(self.meshes[name]), facets=True)
            for name, surface in surfaces.items()
            if surface.has_facets(usual)
        }

    def fitted_to(self, surfaces: Mapping[str, SampledSurface]) -> Ensemble:
        template, reference, symmetric = self.template(surfaces)
        mirror, same_pose = self.mirrors(symmetric), self.options.same_pose

        def start_fit(name: str) -> BothWays:
            if mirror:
                return BothWays.fit(template, surfaces[name], same_pose)
            return BothWays(*[fit_coarse(template, surfaces[name], same_pose)] * 2)

        def finish_fit(name: str) -> tuple[Floats, Bools]:
            flip = flips.get(name, both[name].evidence > 0)
            surface, rough = surfaces[name].facing(flip), both[name].facing(flip)
            vertices = fit_fine(template, surface, rough.vertices)
            measured = measure_fit(name, template, surface, vertices, rough.strain)
            before = self.fits[name]
            self.fits[name] = replace(measured, status=before.status, remark=before.remark)
            return vertices, surface.reaches(vertices)

        def is_lost(name: str) -> bool:
            ways = both[name] if mirror else BothWays.fit(template, surfaces[name], same_pose)
            return ways.best.ambiguous or not (symmetric or abs(ways.evidence) > DECISIVE)

        both = self.each(start_fit, surfaces)
        evidence = {name: ways.evidence for name, ways in both.items()}
        flips = choose_sides(evidence, self.stated)[0] if mirror else dict.fromkeys(both, False)
        fits = self.each(finish_fit, surfaces)
        suspects = misfits.suspects({name: ways.best.strain for name, ways in both.items()})
        measured = [self.fits[name] for name in self.names]
        self.drop(misfits.by_shape(measured, {name: is_lost(name) for name in suspects}, reference))
        chosen = {n: both[n].facing(flips[n]) if n in flips else None for n in self.names}
        self.drop(misfits.by_ambiguity(chosen))
        self.drop(misfits.by_coverage({name: fits[name][1] for name in self.names}))
        self.flag(misfits.unusual([self.fits[name] for name in self.names]))
        if mirror:  # Only the specimens that are kept are worth a note.
            self.sides({name: evidence[name] for name in self.names})
        flips = {name: flips.get(name, evidence[name] > 0) for name in self.names}
        points, reached = map(np.array, zip(*(fits[name] for name in self.names), strict=True))
        common = np.asarray(reached.all(axis=0))
        kept, faces = largest_piece(Mesh(template.vertices, template.faces), common)
        if cut := [name for name in self.names if surfaces[name].cuts]:
            shortest = reference if common.all() else self.names[reached.sum(axis=1).argmin()]
            self.notes.append(
                f"Cut flat or open: {listed(cut, 5)}. All were trimmed to the part that they "
                f"share, and the shortest is {shortest}."
            )
        return self.finish(points[:, kept], faces, flips)

    def template(self, surfaces: Mapping[str, SampledSurface]) -> tuple[Template, str, bool]:
        """The template, the specimen whose triangles it has, and whether the bone is symmetric."""
        typical = misfits.most_typical(surfaces)[:_TEMPLATE_SPECIMENS]
        reference, same_pose = typical[0], self.options.same_pose
        shell = outer_shell(self.meshes[reference])
        first = Template(remesh(shell, surfaces[reference], self.options.vertices))
        fits = self.each(lambda name: BothWays.fit(first, surfaces[name], same_pose), typical)
        others = alike(fits)
        symmetric = are_symmetric([fits[name] for name in others])
        flips = {name: self.mirrors(symmetric) and fits[name].evidence > 0 for name in others}
        members = [(surfaces[n].facing(flip), fits[n].facing(flip)) for n, flip in flips.items()]
        if symmetric and self.options.mirror and not self.mirrors(symmetric):
            self.stated = dict.fromkeys(self.stated)  # The L of a vertebra's L1 is no side.
            self.notes.append(
                "The bone is symmetric, so no specimen was mirrored. If these are left and right "
                "bones, put L or R in their names."
            )
        template = mean_template(first, [(surfaces[reference], fits[reference].given), *members])
        return template, reference, symmetric

    def mirrors(self, symmetric: bool) -> bool:
        return self.options.mirror and (self.has_both_sides() or not symmetric)

    def sides(self, evidence: Mapping[str, float]) -> dict[str, bool]:
        flips, notes = choose_sides(evidence, self.stated)
        self.notes += notes
        return flips

    def finish(self, points: Floats, faces: Ints, flips: Mapping[str, bool]) -> Ensemble:
        """Mirror shapes of the template's side to the side that was asked for."""
        names, opposite = self.names, self.options.opposite_side
        reverse = flips.get(names[0], False) != opposite
        if reverse:
            points *= MIRROR
        mirrored = {name: flips.get(name, False) != reverse for name in names}
        side = common_side(mirrored, self.stated)
        if stated := self.options.first_side:
            side = self.stated_side(OTHER_SIDE[stated] if opposite else stated, side)
        relation = "opposite side to" if opposite else "same side as"
        notes = [f"The shapes are of the {relation} {names[0]}{f' ({side})' if side else ''}."]
        if any(mirrored.values()):
            notes.append(f"Mirrored: {', '.join(filter(mirrored.get, names))}.")
        faces = turn_outwards(Mesh(points[0], faces)).faces
        fits = [replace(fit, mirrored=mirrored.get(n, False)) for n, fit in self.fits.items()]
        if odd := [f"{fit.name} {fit.remark}" for fit in fits if fit.status == "unusual"]:
            notes.append(f"Kept, but look at the fit: {listed(odd, 5, '; ')}.")
        notes += self.notes
        return Ensemble(
            names, points, faces=faces, notes=notes, approved=True, side=side, fits=fits
        )

    def stated_side(self, stated: Side, named: Side | None) -> Side:
        first = next(iter(self.meshes))
        if first != self.names[0]:
            raise InputError(f"{first}, whose side was given, is left out: put another first")
        if named not in (None, stated):
            raise InputError(
                f"the side given for {first} is not the one that the names imply; "
                "correct the side or the names"
            )
        return stated


def _faults(causes: Mapping[str, str]) -> str:
    return listed([f"{name} {cause}" for name, cause in causes.items()], 5, "; ")
