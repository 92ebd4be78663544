"""Bones that were segmented as their trial was read, so that nobody has looked at them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from osteoshape.registration.trial import Bone

_DOUBTFUL = "The automatic segmentation of the CT is doubtful"


@dataclass(frozen=True, eq=False)
class SegmentedBone(Bone):
    """`scan_doubts` are of the whole scan. Unlike a bone's `doubt`, they change no status."""

    scan_doubts: tuple[str, ...] = ()


def segmentation_notes(bones: Sequence[Bone]) -> list[str]:
    """A warning for each scan whose segmentation is doubtful."""
    scans = dict.fromkeys(bone.scan_doubts for bone in bones if isinstance(bone, SegmentedBone))
    return [
        f"{_DOUBTFUL}: {'; '.join(doubts)}. Segment the CT on its own, and look at the result."
        for doubts in scans
        if doubts
    ]


def doubted_trials(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """A study's warning, from the notes of each of its trials."""
    names = [name for name, lines in notes.items() if any(n.startswith(_DOUBTFUL) for n in lines)]
    return [f"{_DOUBTFUL} in {', '.join(names)}. Each trial's report says why."] if names else []
