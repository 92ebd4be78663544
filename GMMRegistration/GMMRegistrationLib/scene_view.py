"""One calibrated view, as nodes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from osteoshape.arrays import Array
from osteoshape.geometry.camera import Camera
from osteoshape.registration.trial import Outline, View
from osteoshape.scene.frames import detector_ijk_to_ras, fill_sequence, read_frames
from osteoshape.scene.nodes import (
    Node,
    Scene,
    add_node,
    modifying,
    remove_node,
    removed_on_failure,
    required_node,
)
from osteoshape.scene.outline_text import EncodedOutlines, decode_outline, encode_outline
from osteoshape.scene.parameters import add_parameter_node, get_parameter, load_fields, store_fields
from osteoshape.scene.sequences import add_sequence

_REMEDY = "remove the view and add it again"
_OUTLINE = "outline"


@dataclass(frozen=True)
class SceneView:
    """A parameter node with the camera and the user's outlines, which refers to the frames."""

    node: Node

    @classmethod
    def create(cls, scene: Scene, view: View, detector_mm: float) -> Self:
        name, frames, camera = view.name, view.frames, view.camera
        sequence = add_sequence(scene, f"{name} frames")
        with removed_on_failure(lambda: remove_node(sequence)):
            fill_sequence(sequence, frames, detector_ijk_to_ras(camera, detector_mm))
        volume = add_node(scene, "vtkMRMLScalarVolumeNode", name)
        volume.CopyContent(sequence.GetNthDataNode(0))
        volume.CreateDefaultSequenceDisplayNodes()
        _set_window(volume.GetDisplayNode(), read_frames(sequence))
        node = add_parameter_node(
            scene, f"{name} view", view=name, times=view.times, clinical=view.clinical
        )
        store_fields(node, camera)
        node.SetNodeReferenceID("sequence", sequence.GetID())
        node.SetNodeReferenceID("volume", volume.GetID())
        return cls(node)

    @property
    def name(self) -> str:
        return str(get_parameter(self.node, "view"))

    @property
    def camera(self) -> Camera:
        return load_fields(self.node, Camera)

    @property
    def sequence(self) -> Node:
        """Every frame, placed on the detector."""
        return required_node(self.node, "sequence", _REMEDY)

    @property
    def volume(self) -> Node:
        """The browser's current frame."""
        return required_node(self.node, "volume", _REMEDY)

    def remove(self) -> None:
        for role in ("sequence", "volume"):
            remove_node(self.node.GetNodeReference(role))
        remove_node(self.node)

    def to_view(self) -> View:
        outlines = {bone: EncodedOutlines(texts) for bone, texts in self._outline_texts().items()}
        times = get_parameter(self.node, "times")
        return View(
            self.camera,
            read_frames(self.sequence),
            outlines,
            self.name,
            times=None if times is None else np.array(times),
            clinical=bool(get_parameter(self.node, "clinical")),
        )

    def outline(self, bone: str, frame: int) -> Outline | None:
        text = self.node.GetParameter(_outline_key(bone, frame))
        return decode_outline(text) if text else None

    def set_outline(self, bone: str, frame: int, outline: Outline) -> None:
        self.node.SetParameter(_outline_key(bone, frame), encode_outline(outline))

    def remove_outline(self, bone: str, frame: int) -> None:
        self.node.UnsetParameter(_outline_key(bone, frame))

    def remove_outlines(self, bone: str) -> None:
        with modifying(self.node):
            for frame in self._outline_texts()[bone]:
                self.remove_outline(bone, frame)

    def _outline_texts(self) -> defaultdict[str, dict[int, str]]:
        texts: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for key in self.node.GetParameterNames():
            if key.startswith(f"{_OUTLINE}/"):
                _, frame, bone = key.split("/", 2)
                texts[bone][int(frame)] = self.node.GetParameter(key)
        return texts


def _set_window(display: Node, frames: Sequence[Array]) -> None:
    """One window for the whole trial, whose first frames may be blank."""
    sample = np.nan_to_num([frame[::3, ::3] for frame in frames[:: max(1, len(frames) // 4)]])
    low, high = sample.min(), sample.max()
    # Saturated air and the collimator's shadow would leave few greys for the bones.
    unclipped = sample[(low < sample) & (sample < high)]
    if unclipped.size and np.ptp(shades := np.percentile(unclipped, [0.5, 90])):
        low, high = shades
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(float(low), float(high))


def _outline_key(bone: str, frame: int) -> str:
    return f"{_OUTLINE}/{frame}/{bone}"
