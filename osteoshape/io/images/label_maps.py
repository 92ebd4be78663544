"""Label maps, and Slicer's segmentations, whose segments have names and may overlap."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.volume import Volume
from osteoshape.io.images.volumes import read_layers

# Marks our own label maps, whose values mean something. Slicer takes a `.nrrd` for a segmentation
# if "Segmentation_" is in its first 800 characters, and this key sorts before the long record.
KIND_KEY, KIND = "OsteoShape.Kind", "Segmentation_with_fixed_values"
_MAX_LABELS = 4096
_NOT_LABELS = "this holds grey values or colours, not labels; segment the bone first"


@dataclass(frozen=True)
class _StoredSegment:
    name: str
    layer: int
    value: int

    def __str__(self) -> str:
        return f"{self.value} ({self.name!r})" if self.name else str(self.value)


class LabelMap:
    def __init__(self, path: Path) -> None:
        layers, metadata = read_layers(path)
        named = named_segments(metadata)
        if not named and (len(layers) > 1 or not layers[0].voxels.min() >= 0):
            raise InputError(_NOT_LABELS)
        self._layers = [layer.trimmed() for layer in layers]
        self._segments = named or _plain_segments(self._layers[0].voxels, value_names(metadata))
        require_layers(self._segments, len(self._layers))

    def mask(self, label: int | str | None) -> Volume:
        """The voxels of a label value or of a segment's name. None means the only one."""
        matches = [each for each in self._segments if label in (None, each.value, each.name)]
        if len(matches) != 1:
            raise InputError(self._why_not(label, matches))
        layer = self._layers[matches[0].layer]
        return Volume(layer.voxels == matches[0].value, layer.affine)

    def _why_not(self, label: int | str | None, matches: list[_StoredSegment]) -> str:
        if not self._segments:
            return "the label map is empty"
        segments = matches or self._segments
        choices = ", ".join(map(str, segments[:20])) + (", …" if segments[20:] else "")
        if label is None:
            return f"the bone needs a 'label', one of {choices}"
        if matches:
            return f"the label {label!r} could be any of {choices}; give a name that only one has"
        return f"there is no label {label!r}, only {choices}"


def named_segments(metadata: Mapping[str, str]) -> list[_StoredSegment]:
    """Those of Slicer's segmentation. A label map has none, even if its values have names."""
    return [] if KIND_KEY in metadata else _listed_segments(metadata)


def value_names(metadata: Mapping[str, str]) -> dict[int, str]:
    """Those in a label map that `write_labels` wrote."""
    listed = _listed_segments(metadata) if KIND_KEY in metadata else []
    return {each.value: each.name for each in listed if each.name != str(each.value)}


def _listed_segments(metadata: Mapping[str, str]) -> list[_StoredSegment]:
    # Before Slicer 4.11 each segment had a layer of its own, and neither of the last two keys.
    try:
        return [
            _StoredSegment(
                metadata.get(f"Segment{index}_Name", ""),
                int(metadata.get(f"Segment{index}_Layer", index)),
                int(metadata.get(f"Segment{index}_LabelValue", 1)),
            )
            for index in takewhile(lambda index: f"Segment{index}_ID" in metadata, count())
        ]
    except ValueError as error:
        raise InputError(f"the list of segments is damaged ({error})") from error


def require_layers(segments: list[_StoredSegment], layers: int) -> None:
    if not all(0 <= segment.layer < layers for segment in segments):
        raise InputError(
            "the header names a layer that the file lacks; save the segmentation again in Slicer"
        )


def _plain_segments(voxels: Array, names: Mapping[int, str]) -> list[_StoredSegment]:
    values = np.unique(voxels[voxels != 0])
    if len(values) > _MAX_LABELS or (values % 1).any():
        raise InputError(_NOT_LABELS)
    return [_StoredSegment(names.get(int(value), ""), 0, int(value)) for value in values]
