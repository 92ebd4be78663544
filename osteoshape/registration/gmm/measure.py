"""A finished contour fit as a hypothesis: how well it matches, and what it says of the pose."""

from collections.abc import Sequence

import numpy as np

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.compiled import kernel
from osteoshape.registration.frames.edges import CLARITY, ENU, ENV, EU, EV, cells_near
from osteoshape.registration.gmm import equations
from osteoshape.registration.gmm.coarse_to_fine import Candidate
from osteoshape.registration.gmm.ecm import ViewMixture, imaged_part
from osteoshape.registration.gmm.pyramid import POINT_SPACING
from osteoshape.registration.gmm.score import LEAST_COSINE, SIDEWAYS, EdgeMatch
from osteoshape.registration.hypothesis import Hypothesis, shown_in
from osteoshape.registration.model.silhouette import INNER, NU, NV, U, V, distinct_shares

_ON_EDGE_MM = 0.5
_ON_EDGE_PIXELS = 1.3
_LEAST_POINTS = 25
_SECTORS = 8
_CHANCE = 0.15  # The closeness that clutter gives a contour at the finest level.
_MATCH_REACH = 4
_CLEAR = 0.8
# Errors of the model and of the edges stay alike for about this far along a contour.
_CORRELATION_MM = 10.0
# For bone and for metal. Metal's edge is its outline, and always shows. A bone's may not show, and
# lies inside its outline by an amount that varies with its shape.
_ERROR_MM = (0.45, 0.2)
_EDGE_WIDTH_PIXELS = (4.0, 3.0)
_LEAST_SHOWN = (0.4, 0.7)


def measured(candidate: Candidate, metal: bool) -> Hypothesis:
    mixtures = [match.mixture for match in candidate.matches]
    pivot, radius = imaged_part(mixtures)
    blocks, matches, length_mm, weight, score = [], [], 0.0, 1e-20, 0.0
    for match, mixture in zip(candidate.matches, mixtures, strict=True):
        offsets, tolerance, pixel_mm = _offsets(match)
        outline = mixture.points[:, INNER] == 0
        shares = distinct_shares(mixture.points, POINT_SPACING * mixture.factor)
        gains = mixture.factor * shares * (match.closeness - _CHANCE)
        score += float(gains[outline].sum() + max(gains[~outline].sum(), 0))
        length_mm += (offsets < 2 * tolerance).sum() * POINT_SPACING * pixel_mm
        rows, sectors = mixture.rows(mixture.e_step(), pivot), _sectors(mixture)
        weight += np.square(rows[:, equations.MARGIN]).sum()
        parts = (rows[sectors == sector] for sector in range(_SECTORS))
        blocks.append(np.array([part[:, :6].T @ part[:, :7] for part in parts]))
        matches.append(_match(mixture, outline, sectors, metal))
    support, residual = support_of(candidate.matches)
    information = length_mm / _CORRELATION_MM / np.fmax(residual, _ERROR_MM[metal]) ** 2
    shown = shown_in([len(mixture.points) for mixture in mixtures])
    blocks = [each * (n * information / weight) for each, n in zip(blocks, shown, strict=True)]
    figures = score, np.where(shown, matches, np.nan), False, support, residual
    return Hypothesis(candidate.poses, pivot, radius, blocks, *figures, candidate.estimate.margin)


def support_of(matches: Sequence[EdgeMatch]) -> tuple[float, float]:
    """The share of the outline that lies on an edge, and the RMS distance of that part in mm.

    Inner contours are often too faint to see, so they never count against a pose.
    """
    distances, points = [], 0
    for match in matches:
        (offsets, tolerance, _), outline = _offsets(match), match.mixture.points[:, INNER] == 0
        distances.append(offsets[outline & (offsets < tolerance)])
        points += int(outline.sum())
    on_edge = np.concatenate(distances)
    residual = float(np.sqrt(np.square(on_edge).mean())) if len(on_edge) else np.nan
    return len(on_edge) / points if points else np.nan, residual


def _offsets(match: EdgeMatch) -> tuple[Floats, float, float]:
    """In mm: each point's distance from its edge, the most that counts as on it, and a pixel."""
    pixel_mm = match.mixture.factor / match.mixture.pyramid.pixels_per_mm
    return np.abs(match.offset) * pixel_mm, max(_ON_EDGE_MM, _ON_EDGE_PIXELS * pixel_mm), pixel_mm


def _sectors(mixture: ViewMixture) -> Ints:
    """Equal numbers of points, by their direction from the middle of the shadow."""
    pixels = mixture.points[:, U : V + 1]
    du, dv = (pixels - pixels.sum(axis=0) / max(len(pixels), 1)).T
    return np.argsort(np.argsort(np.arctan2(dv, du))) * _SECTORS // max(len(pixels), 1)


def _match(mixture: ViewMixture, outline: Bools, sectors: Ints, metal: bool) -> float:
    if outline.sum() < _LEAST_POINTS:
        return np.nan
    totals = _sector_scores(
        mixture.points[outline],
        sectors[outline],
        *mixture.edges,
        float(mixture.factor),
        _EDGE_WIDTH_PIXELS[metal],
    )
    expected = _LEAST_SHOWN[metal] * np.bincount(sectors[outline], minlength=_SECTORS)
    best = np.maximum(totals.max(axis=(1, 2)), expected)
    return float(totals[:, _MATCH_REACH, _MATCH_REACH].sum() / best.sum())


@kernel
def _sector_scores(
    points: Floats,
    sectors: Ints,
    edges: Floats,
    starts: Ints,
    grid: Floats,
    factor: float,
    width: float,
) -> Floats:
    """How many of each sector's points would lie on clear edges, at each small translation."""
    side, middle = 2 * _MATCH_REACH + 1, 4 * _MATCH_REACH
    totals = np.zeros((_SECTORS, side, side))
    profile = np.empty(2 * middle + 1)  # Along the normal, in half pixels.
    for m in range(len(points)):
        u, v, nu, nv = points[m, U], points[m, V], points[m, NU], points[m, NV]
        top, bottom, left, right = cells_near(starts, grid, u, v, middle / 2 * factor)
        profile[:] = 0
        for row in range(top, bottom):
            for n in range(starts[row, left], starts[row, right]):
                du, dv = (edges[n, EU] - u) / factor, (edges[n, EV] - v) / factor
                aligned = edges[n, ENU] * nu + edges[n, ENV] * nv > LEAST_COSINE
                if aligned and abs(du * nv - dv * nu) < SIDEWAYS:
                    clear = min(edges[n, CLARITY] / _CLEAR, 1.0)
                    for k in range(len(profile)):
                        gap = ((k - middle) / 2 - du * nu - dv * nv) / width
                        profile[k] = max(profile[k], clear * max(1 - gap * gap, 0) ** 2)
        for y in range(side):
            for x in range(side):
                across = (x - _MATCH_REACH) * nu + (y - _MATCH_REACH) * nv
                totals[sectors[m], y, x] += profile[int(middle + 2 * across + 0.5)]
    return totals
