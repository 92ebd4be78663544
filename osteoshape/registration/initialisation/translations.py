"""For each of many rotations, the translation that all views together score best."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from osteoshape.arrays import Floats, Ints
from osteoshape.compiled import kernel
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import transform_points
from osteoshape.lanes import LANES, load, plus_product, repeated, store
from osteoshape.registration.model.silhouette import project

_PEAKS_PER_VIEW = 3


class ViewScores(Protocol):
    """Scores a posed model at each step of `factor` pixels, up to `reach` steps each way."""

    camera: Camera
    factor: int
    reach: int

    def score(self, pose: Floats, scores: Floats) -> None: ...


def scan(
    views: Sequence[ViewScores], pose: Floats, pivot: Floats, rotations: Floats, reach_mm: float
) -> tuple[Floats, Floats]:
    """The score (n,) and the pose (n, 4, 4) of each rotation about the model's point `pivot`."""
    projections = np.stack([view.camera.projection for view in views])
    factors, reaches = np.array([(view.factor, view.reach) for view in views]).T.copy()
    side = 2 * reaches.max() + 1
    scores = np.zeros((len(views), side, side + LANES), np.float32)
    rig = projections, np.linalg.inv(projections[:, :, :3]), factors, reaches
    position, depth_reach = transform_points(pose, pivot), reach_mm if len(views) > 1 else 0.0
    poses, best = np.tile(pose, (len(rotations), 1, 1)), np.empty(len(rotations))
    poses[:, :3, :3] = rotations @ pose[:3, :3]
    poses[:, :3, 3] = position - poses[:, :3, :3] @ pivot
    for index, rotated in enumerate(poses):
        for view, own in zip(views, scores, strict=True):
            view.score(rotated, own)
        best[index], translation = _best_translation(scores, *rig, position, float(depth_reach))
        rotated[:3, 3] += translation
    return best, poses


@kernel
def correlate(
    flat: Floats, columns: int, starts: Ints, weights: Floats, side: int, scores: Floats
) -> None:
    """scores[y, x] = Σ weight · flat[start + y·columns + x], in whole vectors of four rows.

    So `flat` and each row of `scores` need a vector to spare.
    """
    sums, width = scores.ravel(), scores.shape[1]
    for top in range(0, side, 4):
        rows = top, min(top + 1, side - 1), min(top + 2, side - 1), min(top + 3, side - 1)
        for x in range(0, side, LANES):
            a = b = c = d = repeated(0.0)
            for n in range(len(starts)):
                weight, at = repeated(weights[n]), np.int64(starts[n]) + x
                a = plus_product(a, weight, load(flat, at + rows[0] * columns))
                b = plus_product(b, weight, load(flat, at + rows[1] * columns))
                c = plus_product(c, weight, load(flat, at + rows[2] * columns))
                d = plus_product(d, weight, load(flat, at + rows[3] * columns))
            for row, total in zip(rows, (a, b, c, d)):  # noqa: B905 Numba has no `strict`.
                store(sums, row * width + x, total)


@kernel
def _peaks(scores: Floats, reach: int) -> Ints:
    """The (x, y) of the highest scores that are not side by side. The middle wins a tie."""
    side = 2 * reach + 1
    left, highest = scores.copy(), np.empty(side, np.int64)  # The x of each row's highest.
    peaks = np.empty((_PEAKS_PER_VIEW, 2), np.int64)
    top, bottom = 0, side
    for peak in peaks:
        for y in range(top, bottom):
            highest[y], best = 0, left[y, 0]
            for x in range(side):
                if left[y, x] > best:
                    highest[y], best = x, left[y, x]
        peak_x = peak_y = reach
        for y in range(side):
            if left[y, highest[y]] > left[peak_y, peak_x]:
                peak_x, peak_y = highest[y], y
        peak[0], peak[1] = peak_x, peak_y
        top, bottom = max(peak_y - 2, 0), min(peak_y + 3, side)
        left[top:bottom, max(peak_x - 2, 0) : peak_x + 3] = -np.inf
    return peaks


@kernel
def _best_translation(
    scores: Floats,
    projections: Floats,
    inverses: Floats,
    factors: Ints,
    reaches: Ints,
    pivot: Floats,
    depth_reach: float,
) -> tuple[float, Floats]:
    """The translation with the best sum over the views, sought on the rays of their peaks."""
    homes = np.empty((len(scores), 3))
    for view in range(len(scores)):
        homes[view, 0], homes[view, 1], homes[view, 2] = project(
            projections[view], pivot[0], pivot[1], pivot[2]
        )
    best, best_translation, place = -np.inf, np.zeros(3), np.empty(3)
    for view in range(len(scores)):
        reach = reaches[view]
        for peak in _peaks(scores[view], reach):
            u = homes[view, 0] + (peak[0] - reach) * factors[view]
            v = homes[view, 1] + (peak[1] - reach) * factors[view]
            steps = 2 * reach if depth_reach > 0 else 0
            for step in range(2 * steps + 1):  # Nearest first, so that a tie moves the least.
                along = -(step + 1) // 2 if step % 2 else step // 2
                depth = homes[view, 2] + depth_reach * along / max(steps, 1)
                for i in range(3):
                    place[i] = inverses[view, i, 0] * (u * depth - projections[view, 0, 3])
                    place[i] += inverses[view, i, 1] * (v * depth - projections[view, 1, 3])
                    place[i] += inverses[view, i, 2] * (depth - projections[view, 2, 3])
                total = 0.0
                for other in range(len(scores)):
                    ou, ov, _ = project(projections[other], place[0], place[1], place[2])
                    ou = (ou - homes[other, 0]) / factors[other] + reaches[other] + 0.5
                    ov = (ov - homes[other, 1]) / factors[other] + reaches[other] + 0.5
                    if min(ou, ov) >= 0 and max(ou, ov) < 2 * reaches[other] + 1:
                        total += scores[other, int(ov), int(ou)]
                if total > best:
                    best = total
                    for i in range(3):
                        best_translation[i] = place[i] - pivot[i]
    return best, best_translation
