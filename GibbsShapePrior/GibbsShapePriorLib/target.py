"""An image to segment, which refers to its own scribbles and results."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np
import slicer
from vtkmodules.util.numpy_support import vtk_to_numpy

from GibbsShapePriorLib.examples import FOLDER
from osteoshape.arrays import Array, Bools
from osteoshape.errors import InputError
from osteoshape.geometry.boxes import box_of
from osteoshape.scene.folders import put_in_folder
from osteoshape.scene.images.grids import VoxelBox, segments_of
from osteoshape.scene.images.segments import LABELMAP, EmptySegmentError, segment_mask
from osteoshape.scene.jobs.priors import SegmentedFrame
from osteoshape.scene.nodes import Node, Scene, add_node, describe, nodes_of_class
from osteoshape.scene.sequences import browser_of, sequence_of
from osteoshape.scene.storage.sent_bones import SentBones
from osteoshape.segmentation.knee.prior import BONES, choose_side
from osteoshape.segmentation.labels import BACKGROUND_NAME, COLOURS
from osteoshape.segmentation.prior import Segmentation
from osteoshape.shapes.names import Side

_SEGMENTS, _UNCERTAINTY, _SCRIBBLES = "gibbsSegments", "gibbsUncertainty", "gibbsScribbles"
_BACKGROUND_COLOUR = 0.5, 0.3, 0.9  # Slicer takes mid-grey for no colour, and picks a green.
_CHECKSUM, _SIDES = "OsteoShape.Checksum", "OsteoShape.Sides"
REMARK, DOUBTFUL, PRIOR_NAME = "OsteoShape.Remark", "OsteoShape.Doubtful", "OsteoShape.PriorName"


@dataclass(frozen=True, eq=False)
class Source:
    """What a run began with. `frames` is the image's sequence, if it showed one."""

    grid: VoxelBox
    names: Mapping[int, str]
    prior_name: str
    frames: Node

    def fill(self, segments: Node, uncertainty: Node, found: Segmentation) -> None:
        labels, names = (
            _by_knee(found) if len(found.knees) > 1 else (found.labels, dict(self.names))
        )
        self.grid.fill_segmentation(segments, labels, names)
        segments.SetAttribute(_SIDES, " ".join(knee.side for knee in found.knees) or None)
        self.grid.fill_volume(uncertainty, found.uncertainty)
        remark = found.remark
        # A knee that the scan cuts short raises no doubt, but its empty segments need a word.
        if found.knees and (empty := [name for n, name in names.items() if n not in labels]):
            remark += f" Not found: {', '.join(empty)}."
        segments.SetAttribute(REMARK, remark or None)
        segments.SetAttribute(DOUBTFUL, "1" if found.doubts else None)
        segments.SetAttribute(PRIOR_NAME, self.prior_name)


@dataclass(frozen=True)
class Target:
    """A volume. If a browser shows a sequence in it, its results are sequences in that browser."""

    image: Node

    @property
    def frames(self) -> list[Node]:
        if (sequence := sequence_of(self.image)) is None:
            return [self.image]
        return [sequence.GetNthDataNode(n) for n in range(sequence.GetNumberOfDataNodes())]

    @property
    def shown(self) -> int:
        if (browser := browser_of(self.image)) is None:
            return 0
        value = browser.GetMasterSequenceNode().GetNthIndexValue(browser.GetSelectedItemNumber())
        return int(sequence_of(self.image).GetItemNumberFromIndexValue(value, False))

    @property
    def segmentation(self) -> Node:
        return self.image.GetNodeReference(_SEGMENTS)

    @property
    def uncertainty(self) -> Node:
        return self.image.GetNodeReference(_UNCERTAINTY)

    @property
    def sides(self) -> list[Side]:
        """Those of the knees in the result, if the knee prior made it."""
        text = self.segmentation and self.segmentation.GetAttribute(_SIDES)
        return cast(list[Side], (text or "").split())

    @property
    def found_any(self) -> bool:
        """Whether there is a result, with a segment that is not empty."""
        node = self.segmentation
        return node is not None and any(_voxels(segment).any() for segment in segments_of(node))

    def bones(self, side: Side | None) -> SentBones:
        """The result's segments that are not empty. Of a knee, the fibula is left out."""
        if (node := self.segmentation) is None or sequence_of(node):
            raise InputError("segment a CT first")
        keys = list(node.GetSegmentation().GetSegmentIDs())
        names = {
            key: segment.GetName() for key, segment in zip(keys, segments_of(node), strict=True)
        }
        if self.sides:
            knee = choose_side(self.sides, side)
            side, first = self.sides[knee], len(BONES) * knee + 1
            tracked = {f"label{value}": name for value, name in enumerate(BONES[:3], first)}
            names = {key: name for key, name in tracked.items() if key in names}
        for key in list(names):
            try:
                segment_mask(node, node.GetSegmentation().GetSegment(key))
            except EmptySegmentError:
                del names[key]
        if not names:
            raise InputError(f"{describe(node)} has no bones to track")
        return SentBones(node, names, side)

    def scribbles(self, frame: int) -> Node:
        return self.image.GetNodeReference(f"{_SCRIBBLES}{frame}")

    def set_scribbles(self, node: Node) -> None:
        self.image.SetNodeReferenceID(f"{_SCRIBBLES}{self.shown}", node and node.GetID())

    def add_scribbles(self, names: Iterable[str]) -> Node:
        frame = f" frame {self.shown}" if browser_of(self.image) else ""
        node = self._add("vtkMRMLSegmentationNode", f"scribbles{frame}")
        node.GetDisplayNode().SetOpacity2DFill(1)  # They lie on a result in the same colours.
        VoxelBox.of(self.image).set_reference(node)
        for number, name in enumerate(names):
            node.GetSegmentation().AddEmptySegment("", name, COLOURS[number % len(COLOURS)] / 255)
        node.GetSegmentation().AddEmptySegment("", BACKGROUND_NAME, _BACKGROUND_COLOUR)
        self.set_scribbles(node)
        return node

    def store(self, found: SegmentedFrame, source: Source) -> None:
        if self.image.GetScene() is None:
            raise InputError(f"{describe(self.image)} was deleted from the scene")
        if sequence_of(self.image) is not source.frames:
            raise InputError(f"{describe(self.image)} no longer shows the frames being segmented")
        if (last := self.segmentation) and last.GetAttribute(_CHECKSUM) not in (None, _sum(last)):
            last.SetDisplayVisibility(False)  # The user has edited it, so it stays.
            self.image.SetNodeReferenceID(_SEGMENTS, None)
        segments = self.segmentation or self._add_result(_SEGMENTS, "segments")
        uncertainty = self.uncertainty or self._add_result(_UNCERTAINTY, "uncertainty")
        segments.SetDisplayVisibility(True)  # The last one may have been hidden to paint on.
        if source.frames is None:
            source.fill(segments, uncertainty, found.segmentation)
            segments.SetAttribute(_CHECKSUM, _sum(segments))
            return
        items = slicer.vtkMRMLSegmentationNode(), slicer.vtkMRMLScalarVolumeNode()
        source.fill(*items, found.segmentation)
        for proxy, item in zip((segments, uncertainty), items, strict=True):
            self._set_frame(proxy, found.frame, item)

    def _set_frame(self, proxy: Node, frame: int, item: Node) -> None:
        browser, frames = browser_of(self.image), sequence_of(self.image)
        sequence = browser.GetSequenceNode(proxy)
        is_new = sequence is None
        if is_new:
            sequence = add_node(
                proxy.GetScene(), "vtkMRMLSequenceNode", f"{proxy.GetName()} frames"
            )
            sequence.CopySequenceIndex(frames)
            sequence.RemoveAllDataNodes()
        sequence.SetDataNodeAtValue(item, frames.GetNthIndexValue(frame))
        if is_new:
            browser.AddProxyNode(proxy, sequence, False)
            # By default a frame without a result would show that of an earlier one.
            browser.SetMissingItemMode(sequence, browser.MissingItemSetToDefault)
        browser.Modified()

    def _add_result(self, role: str, title: str) -> Node:
        kind = "vtkMRMLSegmentationNode" if role == _SEGMENTS else "vtkMRMLScalarVolumeNode"
        node = self._add(kind, title)
        if role == _UNCERTAINTY:
            display = node.GetDisplayNode()
            display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeRed")
            display.AutoWindowLevelOff()
            display.SetWindowLevelMinMax(-50, 50)  # Even a little doubt is bright enough to see.
            display.SetThreshold(5, 100)
            display.ApplyThresholdOn()
        self.image.SetNodeReferenceID(role, node.GetID())
        return node

    def _add(self, kind: str, title: str) -> Node:
        node = add_node(self.image.GetScene(), kind, f"{self.image.GetName()} {title}")
        node.CreateDefaultDisplayNodes()
        put_in_folder((FOLDER, self.image.GetName()), node)
        if kind == "vtkMRMLSegmentationNode":  # Other modules look here for its source volume.
            node.SetNodeReferenceID(
                node.GetReferenceImageGeometryReferenceRole(), self.image.GetID()
            )
        return node


def uncertainty_maps(scene: Scene) -> list[Node]:
    targets = map(Target, nodes_of_class(scene, "vtkMRMLScalarVolumeNode"))
    return [target.uncertainty for target in targets if target.uncertainty]


def _by_knee(found: Segmentation) -> tuple[Array, dict[int, str]]:
    """Labels and names that keep each knee's bones apart."""
    labels, names = np.zeros_like(found.labels), dict[int, str]()
    for knee in found.knees:
        np.copyto(labels[knee.box], knee.labels + len(names), where=knee.labels > 0)
        names |= enumerate((f"{knee.side} {bone}" for bone in BONES), len(names) + 1)
    return labels, names


def _sum(node: Node) -> str:
    """Of the segments' names and voxels, whatever box a saved scene has cropped them to."""
    total = 0
    for segment in segments_of(node):
        total = zlib.crc32(segment.GetName().encode(), total)
        if (inside := _voxels(segment)).size:
            total = zlib.crc32(np.packbits(inside[box_of(inside)]).tobytes(), total)
    return str(total)


def _voxels(segment: Node) -> Bools:
    image = segment.GetRepresentation(LABELMAP)
    if image is None or image.IsEmpty():
        return np.zeros((0, 0, 0), bool)
    labels = vtk_to_numpy(image.GetPointData().GetScalars())
    return np.asarray(labels.reshape(image.GetDimensions()[::-1]) == segment.GetLabelValue())
