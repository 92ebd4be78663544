"""The template of a cohort: the mean of a few specimens, on the most typical one's triangles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median, median_low

import numpy as np

from osteoshape.geometry.mesh import Mesh
from osteoshape.shapes.correspondence.fitting.nonrigid import CoarseFit, fit_coarse, fit_fine
from osteoshape.shapes.correspondence.fitting.sides import DECISIVE
from osteoshape.shapes.correspondence.fitting.template import Template
from osteoshape.shapes.correspondence.surfaces.sampling import SampledSurface
from osteoshape.shapes.procrustes import generalised_procrustes

# A specimen joins the mean below this strain, or below this many times the others' median.
_JOINS_BELOW, _JOINS_RATIO = 0.008, 1.5
_SYMMETRIC_BELOW = DECISIVE / 2


@dataclass(frozen=True, eq=False)
class BothWays:
    """The template's fits to a specimen as it is, and to its mirror image."""

    given: CoarseFit
    mirrored: CoarseFit

    @classmethod
    def fit(cls, template: Template, surface: SampledSurface, same_pose: bool) -> "BothWays":
        return cls(*(fit_coarse(template, surface.facing(f), same_pose) for f in (False, True)))

    @property
    def evidence(self) -> float:
        """It is positive where the mirror image fits better."""
        return float(np.log(self.given.strain / self.mirrored.strain))

    @property
    def best(self) -> CoarseFit:
        return self.facing(self.evidence > 0)

    def facing(self, mirrored: bool) -> CoarseFit:
        return self.mirrored if mirrored else self.given


def alike(fits: Mapping[str, BothWays]) -> list[str]:
    """Those of the specimens after the first that surely are the same bone as it."""
    others = list(fits)[1:]
    usual = median_low(fits[name].best.strain for name in others) if len(others) > 1 else 0
    limit = max(_JOINS_BELOW, _JOINS_RATIO * usual)
    return [n for n in others if fits[n].best.strain < limit and not fits[n].best.ambiguous]


def are_symmetric(fits: Sequence[BothWays]) -> bool:
    """Whether specimens fit another one about equally well both ways, as midline bones do."""
    return bool(fits) and median(abs(fit.evidence) for fit in fits) < _SYMMETRIC_BELOW


def mean_template(first: Template, members: Sequence[tuple[SampledSurface, CoarseFit]]) -> Template:
    shapes = np.array([fit_fine(first, surface, fit.vertices) for surface, fit in members])
    return Template(Mesh(generalised_procrustes(shapes, False).mean(axis=0), first.faces))
