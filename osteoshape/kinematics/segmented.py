"""Bones that were segmented as their trial was read, so that nobody has looked at them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from osteoshape.geometry.volume import Volume
from osteoshape.registration.trial import Bone, Side

_DOUBTFUL = "The automatic segmentation of the CT is doubtful"


@dataclass(frozen=True, eq=False)
class SegmentedScan:
    """The knees in a CT. Unlike a bone's `doubt`, its `doubts` change no status.

    Attributes:
        labels: In a box of the CT: 1 to 4 for the first knee's bones, and so on.
        ct_hash: Tells which CT it is of.
        version: Of the program that segmented it.
        sides: Of each knee.
        notes: Sentences, each with the labels that it is about.
    """

    labels: Volume
    ct_hash: str
    version: str
    sides: list[Side]
    doubts: list[str]
    notes: dict[str, list[int]]


@dataclass(frozen=True, eq=False)
class SegmentedBone(Bone):
    scan: SegmentedScan = field(kw_only=True)
    label: int = field(kw_only=True)


def scans_of(bones: Sequence[Bone]) -> dict[SegmentedScan, set[int]]:
    """Each scan that bones were segmented in, with their labels."""
    scans: dict[SegmentedScan, set[int]] = {}
    for bone in bones:
        if isinstance(bone, SegmentedBone):
            scans.setdefault(bone.scan, set()).add(bone.label)
    return scans


def segmentation_notes(bones: Sequence[Bone]) -> list[str]:
    """A warning for each scan whose segmentation is doubtful, and its notes on these bones."""
    notes = []
    for scan, labels in scans_of(bones).items():
        if doubts := "; ".join(scan.doubts):
            notes.append(f"{_DOUBTFUL}: {doubts}. Look at it in the results' folder.")
        notes += [note for note, about in scan.notes.items() if labels.issuperset(about)]
    return notes


def doubted_trials(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """A study's warning, from the notes of each of its trials."""
    names = [name for name, lines in notes.items() if any(n.startswith(_DOUBTFUL) for n in lines)]
    return [f"{_DOUBTFUL} in {', '.join(names)}. Each trial's report says why."] if names else []
