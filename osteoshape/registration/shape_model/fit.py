"""One shape for a whole sequence, for a bone that has a shape model in place of a CT."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from osteoshape.arrays import Bools, Floats
from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.quality import limits
from osteoshape.registration.sequence.stage import Stage
from osteoshape.registration.shape_model.basis import bump_modes
from osteoshape.registration.shape_model.search import (
    JUDGED,
    ROUGH,
    ShapeSearch,
    Sightings,
    best_match,
    iterate,
    mean_shape,
    score,
)
from osteoshape.registration.shape_model.step import DeformedShape, KeyFrame
from osteoshape.registration.trial import Bone

_KEY_FRAMES = 12
_LEAST_KEY_FRAMES = 4
_LEAST_IMAGED = 20
# Simulated femurs needed under 45.
_MOST_BUMP_ENERGY = 75.0
_DETAILED = ((2, 6), (1, 8), (0, 4))  # (level, steps), with the bumps too.

OTHER_SIDE = "The mirror image of the shape model fits better. Is it of the other side?"
_POOR_MATCH = "The shape model matches no frame well. Is it of this bone, and is its start right?"
_OUT_OF_VIEW = "It is out of view."


class ShapeFit(NamedTuple):
    """A rigid bone in the shape model's coordinates, and the frame to track it from."""

    bone: Bone
    frame: int
    sightings: Sightings
    is_certain: bool


def fit_shape(
    stage: Stage,
    bone: Bone,
    frames: Sequence[int],
    start: tuple[int, Floats] | None,
    earlier: Sequence[Sightings],
) -> ShapeFit | None:
    """Fit the modes of `bone` to frames across the views. None if it is not found.

    `start` is a frame and a rough pose there. Without one, the bone is sought in `frames`, among
    the edges that the `earlier` bones leave.
    """
    shape = mean_shape(bone)
    learnt = len(shape.modes)
    search = ShapeSearch(stage, bone.name, earlier)
    shape, first = (
        search.first(shape, start[0], [start[1]]) if start else search.find(shape, frames)
    )
    found = [*search.onwards(shape, first, -1), *search.onwards(shape, first, 1)]
    chosen = np.unique(np.linspace(0, len(found) - 1, min(len(found), _KEY_FRAMES - 1)).astype(int))
    placed = [(first.frame, first.pose), *(found[index] for index in chosen)]
    alone = ShapeSearch(stage, bone.name)
    shape, keys = iterate(shape, [alone.key_frame(shape, *each) for each in placed], ROUGH)
    imaged = _imaged(shape, keys)
    match, doubt = 0.0, _OUT_OF_VIEW
    if imaged.sum() >= _LEAST_IMAGED:
        match, doubt = _judge_learnt_modes(alone, shape, keys)
    if not start and doubt in (_POOR_MATCH, _OUT_OF_VIEW):
        return None
    if doubt != _OUT_OF_VIEW:
        shape, keys = iterate(shape.extended(bump_modes(shape.mesh, imaged)), keys, _DETAILED)
    doubt = _doubt(shape.scores[learnt:], keys, doubt)
    poses = dict(found) | {key.frame: key.pose for key in keys}
    rigid = Bone(bone.name, shape.mesh, bone.start, "bone", doubt=doubt)
    is_certain = match > limits.CERTAIN_MATCH[False] and doubt not in (OTHER_SIDE, _POOR_MATCH)
    return ShapeFit(rigid, first.frame, Sightings(shape.model, poses), is_certain)


def _judge_learnt_modes(
    search: ShapeSearch, shape: DeformedShape, keys: list[KeyFrame]
) -> tuple[float, str]:
    """The match, and any doubt. Bumps could bend a left bone into a right one, or into another."""
    ours = iterate(shape, keys[::3], JUDGED)
    match = best_match(*ours)
    if len(keys[0].pyramids) > 1:
        theirs = search.mirror_image(shape, keys[::3])
        least = max(score(*ours, level=1), 0)
        if score(*theirs, level=1) > least and best_match(*theirs) > limits.SHAPE_MATCH:
            # It may only have found the bone that the model itself has missed.
            again = search.mirror_image(*theirs, is_mirrored=True)
            is_missed = score(*again, level=1) > score(*theirs, level=1)
            return match, _POOR_MATCH if is_missed else OTHER_SIDE
    return match, "" if match > limits.SHAPE_MATCH else _POOR_MATCH


def _doubt(bumps: Floats, keys: Sequence[KeyFrame], earlier: str) -> str:
    """A flexible shape can be made to lie on edges, so support alone would flatter it."""
    if earlier:
        return earlier
    if len(keys[0].pyramids) == 1:
        return "One view cannot tell a shape model's size from its depth."
    if len(keys) < _LEAST_KEY_FRAMES:
        return "The shape was fitted to too few frames to be checked."
    if bumps @ bumps > _MOST_BUMP_ENERGY:
        return "The shape model had to bend far to fit. Is it of another bone?"
    return ""


def _imaged(shape: DeformedShape, keys: Sequence[KeyFrame]) -> Bools:
    """The vertices that lie in the field of every view in some frame."""
    imaged = np.zeros(len(shape.mesh.vertices), bool)
    for key in keys:
        world = transform_points(key.pose, shape.mesh.vertices)
        imaged |= np.all([s.evidence.covers(s.camera.project(world), 1) for s in key.pyramids], 0)
    return imaged
