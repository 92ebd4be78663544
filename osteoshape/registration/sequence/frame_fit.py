"""The bones in one frame, each fitted to what the others leave of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.registration.frames.exposures import Exposure
from osteoshape.registration.gmm.fitter import ContourFitter
from osteoshape.registration.gmm.pyramid import Occluder
from osteoshape.registration.hypothesis import Hypothesis, in_each_view, moved
from osteoshape.registration.initialisation.drr_scores import SearchImage
from osteoshape.registration.initialisation.search import ANY_ROTATION, Region, drr_starts
from osteoshape.registration.intensity.density import VoxelCloud
from osteoshape.registration.intensity.gauss_newton import Descent, IntensityFitter
from osteoshape.registration.model.contours import occluding_edges
from osteoshape.registration.model.joints import PART_RADIUS_MM
from osteoshape.registration.model.symmetry import twin_pose
from osteoshape.registration.quality import limits
from osteoshape.registration.sequence.setup import PreparedBone
from osteoshape.registration.sequence.stage import Stage

_GLOBAL_STARTS, _LOCAL_STARTS = 5, 3
_SURVIVING_SCORE = 0.8
_FINALISTS = 3
_CHALLENGE_DEGREES = 6.0

Found = Mapping[str, Hypothesis]


class FrameFitter:
    """In each method, `others` are the bones already found in this frame."""

    def __init__(self, stage: Stage, exposure: Exposure) -> None:
        self.stage, self.exposure = stage, exposure

    def uses_intensity(self, name: str) -> bool:
        """An outline that the user gave overrules the grey values."""
        return self.stage.on_intensity[name] is not False and not self.exposure.has_outline(name)

    def follow(
        self, expected: Mapping[str, Floats], steady: Sequence[str], others: Found
    ) -> dict[str, Hypothesis]:
        """Fit bones from their expected poses. One not moving steadily is first translated."""
        found: dict[str, Hypothesis] = {}
        on_greys = {name: poses for name, poses in expected.items() if self.uses_intensity(name)}
        for name in (name for name in expected if name not in on_greys):
            contours = self._contours(self.stage.bones[name], {**others, **found}, metal_only=True)
            region = self._translations(name, expected[name])
            found[name] = (
                contours.refine(expected[name], region.pivot)
                if name in steady
                else contours.search([region])[0]
            )
        return found | (self.descent(on_greys, steady, others).finish() if on_greys else {})

    def descent(
        self, expected: Mapping[str, Floats], steady: Sequence[str], others: Found
    ) -> Descent:
        """The start of `follow`'s finest fit, for bones that are fitted to grey values."""
        (fitter, poses_of), starts = self._intensity(others), dict(expected)
        if rough := [name for name in expected if name not in steady]:
            for name in rough:
                region = self._translations(name, expected[name])
                [start] = self._drr_starts(self.stage.bones[name], region, {}, 1)
                starts[name] = start @ np.linalg.inv(expected[name][0]) @ expected[name]
            starts |= {k: fit.poses for k, fit in fitter.fit(poses_of | starts, rough, 1).items()}
        return Descent(fitter, poses_of | starts, list(starts), 0)

    def hold(self, name: str, poses: Floats, others: Found) -> Hypothesis:
        """Judge a pose without moving it."""
        bone, poses = self.stage.bones[name], in_each_view(poses, len(self.stage.cameras))
        if self.uses_intensity(name):
            fitter, poses_of = self._intensity(others)
            return fitter.fit(poses_of | {name: poses}, [name], 0, held=True)[name]
        return self._contours(bone, others, True).hold(
            poses, self.stage.around(name, poses[0]).pivot
        )

    def refine(self, name: str, start: Hypothesis, others: Found) -> Hypothesis:
        """Fit a bone's contours again, once its material is known."""
        refined = self._contours(self.stage.bones[name], others, True).refine(
            start.poses, start.pivot
        )
        return replace(refined, contrast=start.contrast)

    def fit_rigidly(self, name: str, start: Hypothesis, others: Found) -> Hypothesis:
        """Fit all views with one motion, from poses that differ only as the rig makes them."""
        if start.on_intensity:
            fitter, poses_of = self._intensity(others)
            return fitter.fit(poses_of | {name: start.poses}, [name], 0, rigid=True)[name]
        contours = self._contours(self.stage.bones[name], others, True)
        return contours.refine_rigidly(start.poses, start.pivot)

    def contours_at(self, name: str, hypothesis: Hypothesis, reach_mm: float = 0.0) -> Hypothesis:
        """How the contours match at a fit to grey values, or at their best within reach of it."""
        contours = self._bone_contours(name)
        if reach_mm:
            return contours.search([Region(hypothesis.pose, hypothesis.pivot, reach_mm, 0.0)])[0]
        return contours.hold(hypothesis.poses, hypothesis.pivot)

    def with_support(self, name: str, hypothesis: Hypothesis) -> Hypothesis:
        """A fit to grey values, with the figures that are reported of every pose's contours."""
        support, residual = self._bone_contours(name).support(hypothesis.poses, hypothesis.pivot)
        return replace(hypothesis, support=support, residual_mm=residual)

    def search(
        self,
        bone: PreparedBone,
        regions: Sequence[Region],
        others: Found,
        close: Sequence[Floats] = (),
        on_intensity: bool | None = None,
        quick: bool = False,
    ) -> list[Hypothesis]:
        """The distinct optima in the regions and near the `close` poses, the best first.

        A `quick` search starts from a few fits to edges, and may miss a faint or a round bone.
        """
        if self.uses_intensity(bone.name) if on_intensity is None else on_intensity:
            found = self._search_intensity(bone, regions, others, close, quick)
        else:
            found = self._contours(bone, others).search(regions, close, quick)
            found += self.twins(bone, found[0], others)
        if bone is self.stage.bones[bone.name]:
            possible = [each for each in found if not self.stage.conflict(bone.name, each, others)]
            found = possible or [replace(found[0], score=0.0)]
        best, *rest = self.distinct(bone.name, found)
        far = [
            each.score
            for each in rest
            if max(self.stage.separation(bone.name, best, each)) > limits.FAR
        ]
        contrast = best.score / max([*far, 1e-9])
        return [replace(best, contrast=contrast), *rest]

    def twins(self, bone: PreparedBone, hypothesis: Hypothesis, others: Found) -> list[Hypothesis]:
        """In one view, a part that is its own mirror image casts nearly the same shadow twice."""
        if len(self.stage.cameras) > 1 or hypothesis.on_intensity or bone.model.symmetry is None:
            return []
        source = self.stage.cameras[0].source
        start = twin_pose(hypothesis.pose, bone.model.symmetry, hypothesis.pivot, source)
        return [self._contours(bone, others, True).refine(start[None], hypothesis.pivot)]

    def mirror_image(self, name: str, hypothesis: Hypothesis, others: Found) -> Hypothesis:
        """The best fit of the model's mirror image in the same place."""
        bone, flip = self.stage.bones[name].mirror_image, np.diag([-1.0, 1, 1, 1])
        part = self.stage.part_near(name, hypothesis.pivot)
        cameras, pivot = self.stage.cameras, part * (-1, 1, 1)
        close = [twin_pose(hypothesis.pose, flip, part, camera.source) for camera in cameras]
        # In one view, a pose that matches well has its mirror image's twin for a start.
        is_good = hypothesis.least_match > limits.SIDED_MATCH
        if len(cameras) == 1 and not hypothesis.on_intensity and is_good:
            return self._contours(bone, others, True).refine(np.array(close), pivot)
        region = Region(close[0], pivot, self.stage.options.search_mm, ANY_ROTATION)
        return self.search(
            bone, [region], others, (), hypothesis.on_intensity, not hypothesis.on_intensity
        )[0]

    def looks_opaque(self, name: str, hypothesis: Hypothesis, others: Found) -> bool:
        """Whether a part whose outline matches is metal: it shows no inner contours."""
        return self._contours(self.stage.bones[name], others, True).looks_opaque(hypothesis)

    def distinct(self, name: str, hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
        kept: list[Hypothesis] = []
        for each in sorted(hypotheses, key=lambda each: -each.score):
            if not any(self.stage.are_same(name, other, each) for other in kept):
                kept.append(each)
        return kept

    def _translations(self, name: str, poses: Floats) -> Region:
        region = self.stage.around(name, poses[0])
        return region._replace(reach_mm=region.reach_mm / 2, degrees=0.0)

    def _bone_contours(self, name: str) -> ContourFitter:
        return replace(self._contours(self.stage.bones[name], {}, True), metal=False)

    def _search_intensity(
        self,
        bone: PreparedBone,
        regions: Sequence[Region],
        others: Found,
        close: Sequence[Floats],
        quick: bool,
    ) -> list[Hypothesis]:
        fitter, poses_of = self._intensity(others, bone)

        def fits(starts: Sequence[Floats], level: int) -> list[Hypothesis]:
            def fit(poses: Floats) -> Hypothesis:
                own = {bone.name: in_each_view(poses, len(self.stage.cameras))}
                return fitter.fit(poses_of | own, [bone.name], level)[bone.name]

            return self.stage.workers.map(fit, starts)

        is_global = regions[0].is_global
        count = max((_GLOBAL_STARTS if is_global else _LOCAL_STARTS) // len(regions), 2)
        starts = []
        for region in () if quick else regions:
            starts += self._drr_starts(bone, region, others, count)
        rough = self.distinct(bone.name, fits([*close, *starts], 1))
        # Edges find what a strong shadow of flesh hides from the coarse grey values.
        if quick or (is_global and not others and not limits.is_certain(rough[0])):
            contours = replace(self._contours(bone, others), metal=None)
            candidates = contours.candidates(regions, finest=2, quick=True)[: 2 + quick]
            rough = self.distinct(bone.name, rough + fits([each.poses for each in candidates], 1))
        kept = [each for each in rough[1:] if each.score > _SURVIVING_SCORE * rough[0].score]
        found = fits([each.poses for each in [rough[0], *kept][:_FINALISTS]], 0)
        best = max(found, key=lambda each: each.score)
        if limits.is_recognised(best) and not limits.is_certain(best) and not quick:
            found += fits(_challenges(best), 0)
        return found

    def _drr_starts(
        self, bone: PreparedBone, region: Region, others: Found, count: int
    ) -> list[Floats]:
        fitter, poses_of = self._intensity(others, bone)
        reach = PART_RADIUS_MM if bone.solid.is_large else np.inf

        @cache
        def inputs(fineness: float) -> tuple[VoxelCloud, list[SearchImage]]:
            cloud, images = fitter.densities[bone.name].cloud(region.pivot, reach, fineness), []
            for n, camera in enumerate(self.stage.cameras):
                drawn = [(fitter.densities[k].levels[1], poses[n]) for k, poses in poses_of.items()]
                factor = max(round(cloud.pixel_mm / self.stage.pixel_mm[n]), 1)
                images.append(SearchImage.of(camera, self.exposure.frames[n], factor, drawn))
            return cloud, images

        return drr_starts(inputs, region, count, self.stage.workers)

    def _intensity(
        self, others: Found, bone: PreparedBone | None = None
    ) -> tuple[IntensityFitter, dict[str, Floats]]:
        stage = self.stage
        bones = stage.bones | ({bone.name: bone} if bone else {})
        densities = {name: each.density for name, each in bones.items() if each.density}
        fitter = IntensityFitter(
            stage.cameras, self.exposure.frames, densities, stage.workers, stage.finest
        )
        return fitter, {k: each.poses for k, each in others.items() if stage.on_intensity[k]}

    def _contours(
        self, bone: PreparedBone, others: Found, metal_only: bool = False
    ) -> ContourFitter:
        """Until its material is known, a part is fitted by its outline."""
        stage = self.stage
        metal = {
            name: stage.opaque[name] is True
            for name, each in others.items()
            if limits.is_recognised(each) and (stage.opaque[name] or not metal_only)
        }
        occluders = [
            [
                Occluder(
                    occluding_edges(stage.bones[k].model.fine, camera, others[k].poses[n]), opaque
                )
                for k, opaque in metal.items()
            ]
            for n, camera in enumerate(stage.cameras)
        ]
        evidence, material = self.exposure.evidence(bone.name), stage.opaque[bone.name]
        return ContourFitter(bone.model, stage.cameras, evidence, material, occluders)


def _challenges(hypothesis: Hypothesis) -> list[Floats]:
    """Poses on either side of a fit, about the axis that it fixes least."""
    information = np.concatenate(hypothesis.blocks).sum(axis=0)[:, :6]
    covariance = np.linalg.inv(information + np.eye(6))
    variances, axes = np.linalg.eigh(covariance[3:, 3:])
    motion = covariance[:, 3:] @ axes[:, -1] / variances[-1] * np.radians(_CHALLENGE_DEGREES)
    steps = np.tile(motion, (len(hypothesis.poses), 1))
    return [moved(hypothesis.poses, hypothesis.pivot, sign * steps) for sign in (1, -1)]
