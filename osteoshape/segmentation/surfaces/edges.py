"""Finding the cortex along a surface's normals."""

import numpy as np
from scipy import ndimage, special

from osteoshape.arrays import Bools, Floats, Ints
from osteoshape.segmentation.surfaces.surface import Surface

_KNEE_HU = 150  # Above this, brighter bone counts for less and less.
_EDGE_WEIGHT = 8
_DIP_WEIGHT = 1.5
_SHADOW = 0.8
_DISTANCE_WEIGHT = 1.0
_AGREEMENT = 1.5
_ROUNDS = 5
_FAINT = 0.15
# A cortex is a higher ridge than noise, trabeculae and a sharp kernel's ringing make.
_RIDGE_HU, _TRABECULAE, _RINGING = 60, 3, 0.1
_DIP_GAIN = 5  # A narrow joint space is a shallow dip.
_JOINT_EDGE = 0.5
_WALL_HU, _WALL_SHADOW = 300, 0.8


def edge_strengths(profiles: Floats, width: float) -> Floats:
    """How much each sample looks like the fall from bone to soft tissue, going outwards.

    Args:
        profiles: (vertices, samples), in HU above soft tissue.
        width: The number of samples that such a fall takes, to either side.
    """
    boneness = np.log1p(np.maximum(profiles, 0) / _KNEE_HU)
    # In a narrow joint, the grey values only dip between two cortices.
    peaks = np.maximum(profiles.max(axis=1, keepdims=True), 3 * _KNEE_HU)
    boneness += _DIP_WEIGHT * np.maximum(profiles / peaks - 0.5, 0)
    falls = -2 * width * ndimage.gaussian_filter1d(boneness, width / 2, order=1, mode="nearest")
    return np.asarray(np.maximum(falls, 0))


def short_of_joints(
    strengths: Floats, profiles: Floats, start: Ints, thick: Floats, texture: float
) -> Floats:
    """The strengths, with an edge at each joint space and none beyond it.

    The next bone's cortex falls to its marrow more steeply than this one's does to a narrow joint
    space, so the strongest edge would be the wrong one.

    Args:
        start: The first sample of each profile that is looked at.
        thick: From 0 to 1, whether each profile comes out of a thick part of the bone. The two
            walls of a thin part look like a joint too.
        texture: The standard deviation of the cancellous bone's grey values.
    """
    first = np.take_along_axis(profiles, start[:, None], 1)
    lines = np.where(np.arange(profiles.shape[1]) < start[:, None], first, profiles).T.copy()
    # The greatest height that a rise, then a fall, and then a second rise have all reached.
    rises, dips, again = lines - np.minimum.accumulate(lines), *np.zeros((2, *lines.shape), "f")
    for before, after, sign in (rises, dips, -_DIP_GAIN), (dips, again, _DIP_GAIN):
        for turn in range(1, len(lines) - 1):
            reached = np.minimum(before[turn], sign * (lines[turn:] - lines[turn]))
            np.maximum(after[turn:], reached, out=after[turn:])
    least = max(_RIDGE_HU, _TRABECULAE * texture) + _RINGING * lines.max(axis=0)
    odds = (np.maximum.accumulate(again) / least) ** 4
    beyond = (thick * odds / (1 + odds)).T
    strengths = strengths * (1 - beyond)
    strengths[:, :-2] += _JOINT_EDGE * (beyond[:, 2:] - beyond[:, :-2])
    return np.asarray(strengths)


def past_canals(strengths: Floats, profiles: Floats, own: Bools, thick: Floats) -> Floats:
    """In a thin part, the strengths less those of falls with a wall ahead in the `own` samples."""
    walls = np.maximum.accumulate((own * profiles)[:, ::-1], axis=1)[:, ::-1]
    rises = np.pad((walls - profiles).clip(0, _WALL_HU)[:, 2:], [(0, 0), (0, 2)])
    return np.asarray(strengths * (1 - _WALL_SHADOW * (1 - thick[:, None]) * rises / _WALL_HU))


def nearest_edges(surface: Surface, strengths: Floats, distances: Floats, allowed: Bools) -> Floats:
    """How far each vertex is from the edge that it and its neighbours agree on."""
    strengths = strengths * allowed
    # Past a bone's own edge lie those of the next bone.
    passed = np.maximum.accumulate(strengths, axis=1) - strengths
    own = _EDGE_WEIGHT * (strengths - _SHADOW * passed * (strengths > 0))
    own -= (_DISTANCE_WEIGHT * (distances / distances[-1]) ** 2).astype(np.float32)
    near = np.exp(-np.abs(np.subtract.outer(*[np.arange(len(distances), dtype=np.float32)] * 2)))
    beliefs = special.softmax(surface.averaged(own, 2), axis=1)
    for _ in range(_ROUNDS):
        support = np.log(surface.averaged(beliefs, 3) @ near + 1e-3)
        beliefs = special.softmax(own + _AGREEMENT * support, axis=1)
    found = (beliefs * strengths).sum(axis=1)
    weights = found**4 / (found**4 + _FAINT**4)
    moves = beliefs @ distances
    return np.asarray(weights * moves + (1 - weights) * surface.spread(moves, weights, 12))
