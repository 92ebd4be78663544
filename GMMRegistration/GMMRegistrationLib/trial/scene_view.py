"""One calibrated view, as nodes."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from slicer.util import NodeModify

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.lazy import LazyMapping
from osteoshape.registration.frames.numbering import Numbering
from osteoshape.registration.trial import Outline, View
from osteoshape.scene.images.frames import detector_ijk_to_ras, fill_sequence, kept_frames
from osteoshape.scene.jobs.tracking import check_size
from osteoshape.scene.nodes import Node, Scene, add_node, remove_node, required_node
from osteoshape.scene.sequences import add_sequence, new_sequence
from osteoshape.scene.steps import Steps
from osteoshape.scene.storage.outline_text import decode_outline, encode_outline
from osteoshape.scene.storage.parameters import (
    add_parameter_node,
    get_parameter,
    load_fields,
    set_parameters,
    store_fields,
)

_REMEDY = "remove the view and add it again"
_OUTLINE, _GREYS = "outline", "greys"
_DARK_SHARE, _DARK_GREY, _LEAST_GAMMA = 15, 0.2, 0.35
# Slicer does not answer while it saves or opens a scene, and gzip takes about a second for 100 MB.
_MOST_COMPRESSED_BYTES = 2**24


@dataclass(frozen=True)
class SceneView:
    """A parameter node with the camera and the user's outlines, which refers to the frames."""

    node: Node

    @classmethod
    def create(cls, scene: Scene, view: View, sequence: Node) -> Self:
        """`sequence` is from `copy_frames`."""
        name = view.name
        add_sequence(scene, f"{name} frames", sequence)
        if len(view.frames) * view.frames[0].nbytes > _MOST_COMPRESSED_BYTES:
            sequence.AddDefaultStorageNode()
            sequence.GetStorageNode().UseCompressionOff()
        volume = add_node(scene, "vtkMRMLScalarVolumeNode", name)
        volume.CopyContent(sequence.GetNthDataNode(0))
        volume.CreateDefaultSequenceDisplayNodes()
        node = add_parameter_node(
            scene, f"{name} view", view=name, times=view.times, clinical=view.clinical
        )
        set_parameters(node, delay=view.delay, clock=view.clock, numbering=asdict(view.numbering))
        store_fields(node, view.camera)
        node.SetNodeReferenceID("sequence", sequence.GetID())
        node.SetNodeReferenceID("volume", volume.GetID())
        created = cls(node)
        created.suit_window(_sample_greys(view.frames))
        with NodeModify(node):
            for bone, outlines in view.outlines.items():
                for frame, outline in outlines.items():
                    created.set_outline(bone, frame, outline)
        return created

    @property
    def name(self) -> str:
        return str(get_parameter(self.node, "view"))

    @property
    def camera(self) -> Camera:
        return load_fields(self.node, Camera)

    @property
    def delay(self) -> float | None:
        """As it was stated, in frames after the first view."""
        delay: float | None = get_parameter(self.node, "delay")
        return delay

    @property
    def numbering(self) -> Numbering:
        return Numbering.from_dict(get_parameter(self.node, "numbering") or {})

    @property
    def sequence(self) -> Node:
        """Every frame, placed on the detector."""
        return required_node(self.node, "sequence", _REMEDY)

    @property
    def volume(self) -> Node:
        """The browser's current frame."""
        return required_node(self.node, "volume", _REMEDY)

    def suit_window(self, greys: Array) -> None:
        """Spread the window over these values, and lift their darkest part into view."""
        if not greys.size:
            return
        low, dark, high = np.percentile(greys.astype(float), [0.2, _DARK_SHARE, 95])
        if low == high:
            low, high = greys.min(), greys.max()
        display = self.volume.GetDisplayNode()
        display.AutoWindowLevelOff()
        display.SetWindowLevelMinMax(float(low), float(high))
        share = (dark - low) / (high - low) if low < dark else 1
        if share < _DARK_GREY or self.node.GetNodeReference(_GREYS):
            gamma = math.log(_DARK_GREY) / math.log(min(share, _DARK_GREY))
            display.SetAndObserveColorNodeID(self._grey_ramp(max(gamma, _LEAST_GAMMA)).GetID())

    def _grey_ramp(self, gamma: float) -> Node:
        if (ramp := self.node.GetNodeReference(_GREYS)) is None:
            ramp = add_node(self.node.GetScene(), "vtkMRMLColorTableNode", f"{self.name} greys")
            ramp.SetTypeToUser()
            ramp.SetNumberOfColors(256)
            self.node.SetNodeReferenceID(_GREYS, ramp.GetID())
        with NodeModify(ramp):
            for index, grey in enumerate(np.linspace(0, 1, 256) ** gamma):
                ramp.SetColor(index, str(index), grey, grey, grey, 1)
        return ramp

    def remove(self) -> None:
        for role in "sequence", "volume", _GREYS:
            remove_node(self.node.GetNodeReference(role))
        remove_node(self.node)

    def to_view(self) -> View:
        texts = self._texts_by_bone()
        outlines = {bone: LazyMapping(decode_outline, texts[bone]) for bone in texts}
        times = get_parameter(self.node, "times")
        return View(
            self.camera,
            kept_frames(self.sequence),
            outlines,
            self.name,
            times=None if times is None else np.array(times),
            clinical=bool(get_parameter(self.node, "clinical")),
            delay=self.delay,
            clock=get_parameter(self.node, "clock"),
            numbering=self.numbering,
        )

    def outline(self, bone: str, frame: int) -> Outline | None:
        text = self.node.GetParameter(_outline_key(bone, frame))
        return decode_outline(text) if text else None

    def set_outline(self, bone: str, frame: int, outline: Outline) -> None:
        self.node.SetParameter(_outline_key(bone, frame), encode_outline(outline))

    def remove_outline(self, bone: str, frame: int) -> None:
        self.node.UnsetParameter(_outline_key(bone, frame))

    def remove_outlines(self, bone: str) -> None:
        with NodeModify(self.node):
            for frame in self._texts_by_bone()[bone]:
                self.remove_outline(bone, frame)

    @property
    def outline_texts(self) -> dict[str, str]:
        """The encoded outlines. They are interned, so checkpoints share unchanged ones."""
        keys = (key for key in self.node.GetParameterNames() if key.startswith(f"{_OUTLINE}/"))
        return {key: sys.intern(self.node.GetParameter(key)) for key in keys}

    def set_outline_texts(self, texts: dict[str, str]) -> None:
        with NodeModify(self.node):
            for key in self.outline_texts.keys() - texts.keys():
                self.node.UnsetParameter(key)
            for key, text in texts.items():
                self.node.SetParameter(key, text)

    def _texts_by_bone(self) -> defaultdict[str, dict[int, str]]:
        texts: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for key, text in self.outline_texts.items():
            _, frame, bone = key.split("/", 2)
            texts[bone][int(frame)] = text
        return texts


def copy_frames(view: View, detector_mm: float) -> Steps[Node]:
    """A sequence of the view's frames, which is in no scene yet."""
    if not 0 < detector_mm < math.inf:
        raise InputError("the detector's distance from the source must be positive")
    check_size(view.frames, view.name)
    sequence = new_sequence()
    yield from fill_sequence(sequence, view.frames, detector_ijk_to_ras(view.camera, detector_mm))
    return sequence


def _sample_greys(frames: Sequence[Array]) -> Array:
    """From across the trial, whose first frames may be blank."""
    chosen = range(0, len(frames), max(1, len(frames) // 4))
    step = max(3, len(frames[0]) // 256)
    sample = np.nan_to_num([frames[frame][::step, ::step] for frame in chosen])
    # Saturated air and the collimator's shadow would leave few greys for the bones.
    unclipped = sample[(sample.min() < sample) & (sample < sample.max())]
    return unclipped if unclipped.size and np.ptp(unclipped.astype(float)) else sample


def _outline_key(bone: str, frame: int) -> str:
    return f"{_OUTLINE}/{frame}/{bone}"
