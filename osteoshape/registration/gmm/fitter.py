"""One bone's contours in one frame: following it, searching for it, and judging a pose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.frames.edges import rows_where
from osteoshape.registration.frames.evidence import Evidence
from osteoshape.registration.gmm.coarse_to_fine import Candidate, assess, coarse_to_fine
from osteoshape.registration.gmm.ecm import Estimate, imaged_part, mixtures_at, run_ecm
from osteoshape.registration.gmm.material import looks_opaque
from osteoshape.registration.gmm.measure import measured, support_of
from osteoshape.registration.gmm.pyramid import Occluder, ViewPyramid
from osteoshape.registration.gmm.score import EdgeMatch
from osteoshape.registration.hypothesis import Hypothesis
from osteoshape.registration.initialisation.edge_scores import EdgeScores
from osteoshape.registration.initialisation.search import Region, edge_starts
from osteoshape.registration.initialisation.translations import scan
from osteoshape.registration.model.prepared import ContourModel
from osteoshape.registration.model.silhouette import INNER
from osteoshape.registration.quality.limits import is_certain

_RIGID_ROUNDS = 4
_HOPS = 2
_WORTH_A_HOP = 1.03
_SPIN_DEGREES = 15.0
_SPIN_REACH_MM = 15.0
_SPIN_STARTS = 14
_LOCAL_STARTS = 6
_GLOBAL_STARTS = (48, 24)  # In full, and when quick.


@dataclass(frozen=True, eq=False)
class ContourFitter:
    """`occluders` are the other bones, in each view.

    Only the outline of `metal` shows. While that is None, only the outline is fitted, but no more
    is asked of it than of a bone's.
    """

    model: ContourModel
    cameras: Sequence[Camera]
    evidence: Sequence[Evidence]
    metal: bool | None
    occluders: Sequence[Sequence[Occluder]] = ()

    @property
    def opaque(self) -> bool:
        return self.metal is not False

    def pyramids(self, position: Floats) -> list[ViewPyramid]:
        """For a bone that is roughly at the world's point `position`."""
        views = zip(
            self.cameras, self.evidence, self.occluders or [()] * len(self.cameras), strict=True
        )
        return [ViewPyramid(self.model, camera, own, position, rest) for camera, own, rest in views]

    def candidates(
        self,
        regions: Sequence[Region],
        close: Sequence[Floats] = (),
        finest: int = 0,
        quick: bool = False,
    ) -> list[Candidate]:
        """The distinct fits in the regions and from `close` poses, the best first."""
        pyramids = [self.pyramids(region.position) for region in regions]
        is_global = regions[0].is_global
        count = _GLOBAL_STARTS[quick] // len(regions) if is_global else _LOCAL_STARTS
        starts = [
            start
            for own, region in zip(pyramids, regions, strict=True)
            for start in edge_starts(own, region, self.opaque, count)
        ]
        middle = pyramids[len(pyramids) // 2]
        return coarse_to_fine(middle, starts, self.opaque, close, 1 + is_global, finest)

    def search(
        self, regions: Sequence[Region], close: Sequence[Floats] = (), quick: bool = False
    ) -> list[Hypothesis]:
        candidates = self.candidates(regions, close, quick=quick)
        for _ in range(_HOPS if regions[0].is_global and not quick else 0):
            best = candidates[0]
            if is_certain(measured(best, bool(self.metal))):
                break
            candidates = sorted(candidates + self._spun(best), key=lambda each: -each.score)
            if candidates[0].score < _WORTH_A_HOP * best.score:
                break
        return [measured(each, bool(self.metal)) for each in candidates]

    def refine(self, poses: Floats, pivot: Floats) -> Hypothesis:
        """The fit from poses (views, 4, 4) that are within a millimetre or two."""
        return measured(self._refined(poses, pivot), bool(self.metal))

    def refine_rigidly(self, poses: Floats, pivot: Floats) -> Hypothesis:
        """The same, with the views' poses moving as one."""
        pyramids = self.pyramids(transform_points(poses[0], pivot))
        fitted = run_ecm(pyramids, Estimate(poses, rigid=True), 0, self.opaque, _RIGID_ROUNDS)
        return measured(assess(*fitted), bool(self.metal))

    def hold(self, poses: Floats, pivot: Floats) -> Hypothesis:
        pyramids, estimate = self.pyramids(transform_points(poses[0], pivot)), Estimate(poses)
        return measured(
            assess(estimate, mixtures_at(pyramids, estimate, 0, self.opaque)), bool(self.metal)
        )

    def support(self, poses: Floats, pivot: Floats) -> tuple[float, float]:
        """The support and the residual that `hold` would give, without the rest."""
        pyramids = self.pyramids(transform_points(poses[0], pivot))
        mixtures = mixtures_at(pyramids, Estimate(poses), 0, self.opaque)
        for mixture in mixtures:
            mixture.points = rows_where(mixture.points, mixture.points[:, INNER] == 0)
        return support_of([EdgeMatch.of(mixture) for mixture in mixtures])

    def looks_opaque(self, hypothesis: Hypothesis) -> bool:
        fitters = (replace(self, metal=each) for each in (False, None))
        return looks_opaque(
            *(each._refined(hypothesis.poses, hypothesis.pivot) for each in fitters)
        )

    def _spun(self, candidate: Candidate) -> list[Candidate]:
        """The fits from spins about the model's principal axes. A tray or a shaft looks much the
        same from every side, so a coarse search finds its place but not its spin."""
        pivot, _ = imaged_part([match.mixture for match in candidate.matches])
        pose = candidate.poses[0]
        axes = np.linalg.eigh(np.cov(self.model.coarse.vertices.T))[1].T @ pose[:3, :3].T
        spins = np.radians(np.arange(_SPIN_DEGREES, 360, _SPIN_DEGREES))
        rotations = Rotation.from_rotvec(np.kron(axes, spins[:, None])).as_matrix()
        pyramids = self.pyramids(transform_points(pose, pivot))
        views = [EdgeScores(each, pose, self.opaque, _SPIN_REACH_MM) for each in pyramids]
        scores, poses = scan(views, pose, pivot, rotations, _SPIN_REACH_MM)
        starts = list(poses[np.argsort(-scores)[:_SPIN_STARTS]])
        return coarse_to_fine(pyramids, starts, self.opaque, breadth=2)

    def _refined(self, poses: Floats, pivot: Floats) -> Candidate:
        pyramids = self.pyramids(transform_points(poses[0], pivot))
        return coarse_to_fine(pyramids, [], self.opaque, [poses])[0]
