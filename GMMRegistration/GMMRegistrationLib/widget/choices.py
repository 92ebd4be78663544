"""Combo boxes of the user's own names."""

from collections.abc import Iterable, Mapping

import slicer

from GMMRegistrationLib.widget.section import Watch
from osteoshape.panels.controls import Control, set_choices
from osteoshape.scene.nodes import Node, is_a


def offer(combo: Control, choices: Mapping[str, str], chosen: str | None = None) -> None:
    """List texts by their keys, and keep the user's choice unless `chosen` replaces it."""
    set_choices(combo, choices)
    if chosen in choices:
        combo.currentIndex = list(choices).index(chosen)
    combo.enabled = bool(choices)


def offer_names(combo: Control, names: Iterable[str], chosen: str | None = None) -> None:
    offer(combo, {name: name for name in names}, chosen)


def offer_segments(combo: Control, node: Node) -> None:
    names = {}
    if is_a(node, "vtkMRMLSegmentationNode"):
        segments = node.GetSegmentation()
        names = {key: segments.GetSegment(key).GetName() for key in segments.GetSegmentIDs()}
    offer(combo, names)


def segment_changes(node: Node) -> list[Watch]:
    if not is_a(node, "vtkMRMLSegmentationNode"):
        return []
    events = slicer.vtkSegmentation
    return [
        (node, event)
        for event in (events.SegmentAdded, events.SegmentRemoved, events.SegmentModified)
    ]
