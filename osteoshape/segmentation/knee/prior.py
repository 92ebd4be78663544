"""The knee prior as its users see it. Importing this loads none of the method."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import Box
from osteoshape.shapes.names import Side

KNEE_PRIOR = "shipped:knee"
BONES = ("femur", "tibia", "patella", "fibula")


@dataclass(frozen=True)
class KneePrior:
    """The prior that ships. It segments CTs, but has no field to sample, join or re-learn."""

    @property
    def classes(self) -> dict[int, str]:
        """The name of each label value but the background's."""
        return dict(enumerate(BONES, 1))


@dataclass(frozen=True, eq=False)
class FoundKnee:
    """One knee of a result: its own `labels`, in a `box` of the scan.

    `notes` are sentences, each with the names of the bones that it is about.
    """

    side: Side
    box: Box
    labels: Array
    notes: dict[str, list[str]] = field(default_factory=dict)


def label_of(knee: int, bone: str) -> int:
    """Where each of a scan's knees has labels of its own."""
    return knee * len(BONES) + BONES.index(bone) + 1


def bone_names(sides: Sequence[Side]) -> dict[int, str]:
    """The names of those labels. With one knee they need no side."""
    return {
        label_of(knee, bone): f"{side} {bone}" if len(sides) > 1 else bone
        for knee, side in enumerate(sides)
        for bone in BONES
    }


def choose_side(found: Sequence[Side], wanted: Side | None) -> int:
    """Which of a scan's knees to track."""
    chosen = [number for number, side in enumerate(found) if wanted in (None, side)]
    if len(chosen) == 1:
        return chosen[0]
    if not chosen:
        raise InputError(f"the side is given as {wanted}, but the scan shows a {found[0]} knee")
    if wanted is None and len(set(found)) == len(found):
        raise InputError("the scan shows both knees, so give the side: left or right")
    raise InputError(f"the scan shows {len(found)} knees; crop it to the one to track")
