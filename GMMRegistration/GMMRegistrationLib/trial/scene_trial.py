"""A trial, as nodes hung on one parameter node."""

import operator
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar, get_args

import numpy as np
from slicer.util import NodeModify

from GMMRegistrationLib.bones.playback import changing_poses
from GMMRegistrationLib.bones.scene_bone import SceneBone
from GMMRegistrationLib.kinematics.setup import SceneJointSetup
from GMMRegistrationLib.trial.folders import list_with_trial
from GMMRegistrationLib.trial.scene_view import SceneView
from osteoshape.errors import InputError
from osteoshape.geometry.spaces import Space
from osteoshape.kinematics.study.events import Events
from osteoshape.registration.decisions import Decisions, ViewCorrection
from osteoshape.registration.trial import Bone, Side, Trial, View, check_delay, checked_range
from osteoshape.scene.charts import remove_chart
from osteoshape.scene.nodes import (
    Node,
    Scene,
    add_node,
    describe,
    nodes_of_class,
    referenced_nodes,
    remove_node,
    required_node,
)
from osteoshape.scene.storage.parameters import add_parameter_node, get_parameter, set_parameters
from osteoshape.workflows.record import Record

MODULE_NAME = "GMMRegistration"
FORMAT_VERSION = 1

# Okabe and Ito's colours, which stand out on grey and to colour-blind eyes.
_COLORS = [(0.9, 0.62, 0), (0.34, 0.71, 0.91), (0, 0.62, 0.45), (0.8, 0.47, 0.65), (0.84, 0.37, 0)]

Part = TypeVar("Part", SceneView, SceneBone)


def trial_nodes(scene: Scene) -> list[Node]:
    """The parameter node of each trial, oldest first."""
    nodes = nodes_of_class(scene, "vtkMRMLScriptedModuleNode")
    return [node for node in nodes if node.GetAttribute("ModuleName") == MODULE_NAME]


@dataclass(frozen=True)
class SceneTrial:
    """Holds the options and the side, and refers to the browser, the views and the bones."""

    node: Node

    def __post_init__(self) -> None:
        version = get_parameter(self.node, "format_version")
        if version != FORMAT_VERSION:
            raise InputError(
                f"{describe(self.node)} was saved in format {version}, and this version of "
                f"OsteoShape reads format {FORMAT_VERSION}: update the extension"
            )

    @classmethod
    def create(cls, scene: Scene) -> Self:
        node = add_parameter_node(scene, MODULE_NAME, format_version=FORMAT_VERSION)
        node.SetAttribute("ModuleName", MODULE_NAME)
        return cls(node)

    @property
    def browser(self) -> Node:
        """The browser is made with the first view or bone, so opening the module adds none."""
        if self.node.GetNodeReference("browser") is None and not self.views:
            browser = add_node(self.node.GetScene(), "vtkMRMLSequenceBrowserNode", "Trial")
            self.node.SetNodeReferenceID("browser", browser.GetID())
        return required_node(self.node, "browser", "load the trial again")

    @property
    def views(self) -> list[SceneView]:
        return [SceneView(node) for node in referenced_nodes(self.node, "view")]

    @property
    def bones(self) -> list[SceneBone]:
        return [SceneBone(node) for node in referenced_nodes(self.node, "bone")]

    @property
    def frame_count(self) -> int:
        return int(self.views[0].sequence.GetNumberOfDataNodes()) if self.views else 0

    @property
    def revision(self) -> str:
        """A token that changes with the views and bones, so that an outdated job is refused."""
        return str(get_parameter(self.node, "revision"))

    @property
    def side(self) -> Side | None:
        side: Side | None = get_parameter(self.node, "side")
        return side

    def set_side(self, side: Side | None) -> None:
        if side not in (None, *get_args(Side)):
            raise InputError(f"side must be left or right, not {side!r}")
        if side != self.side:
            for bone in self.bones:
                if bone.axes.own_points is None:
                    bone.axes.remove()
        set_parameters(self.node, side=side)

    @property
    def joint_setup(self) -> SceneJointSetup:
        return SceneJointSetup(self.node, self.bones)

    def set_file(self, path: Path | None) -> None:
        """The trial file that has these views and bones. That of DICOM frames is not named."""
        clinical = any(get_parameter(view.node, "clinical") for view in self.views)
        set_parameters(self.node, trial_file=path and ("" if clinical else str(path)))

    @property
    def hold_rig(self) -> bool:
        return bool(get_parameter(self.node, "hold_rig"))

    def set_hold_rig(self, held: bool) -> None:
        if held != self.hold_rig:
            with NodeModify(self.node):
                set_parameters(self.node, hold_rig=bool(held))
                self._revise_rig()

    def set_delay(self, view: SceneView, delay: float | None) -> None:
        check_delay(delay, repr(view.name), view == self.views[0])
        if delay != view.delay:
            set_parameters(view.node, delay=delay)
            self._revise_rig()

    @property
    def frame_range(self) -> tuple[int, int] | None:
        ends = get_parameter(self.node, "frame_range")
        return (ends[0], ends[1]) if ends else None

    def set_frame_range(self, ends: Sequence[int] | None) -> None:
        checked = None if ends is None else checked_range(ends, self.frame_count)
        set_parameters(self.node, frame_range=checked)

    @property
    def events(self) -> Events:
        """Those that the trial came with. `marked_events` take the place of their namesakes."""
        return get_parameter(self.node, "events") or {}

    @property
    def marked_events(self) -> Events:
        return get_parameter(self.node, "marked_events") or {}

    def set_events(self, given: Events, marked: Events) -> None:
        set_parameters(self.node, events=given, marked_events=marked)

    @property
    def frame_rate(self) -> float | None:
        """What the user gave for frames that have no times."""
        rate: float | None = get_parameter(self.node, "frame_rate")
        return rate

    def set_frame_rate(self, rate: float | None) -> None:
        if rate is not None and not 0 < rate < np.inf:
            raise InputError("the rate must be above 0 frames a second")
        if rate != self.frame_rate:
            with NodeModify(self.node):
                set_parameters(self.node, frame_rate=rate)
                self.set_file(None)
                self._revise()

    @property
    def corrections(self) -> Mapping[int, ViewCorrection]:
        """What earlier runs found of the views, by their index. Later runs start from it."""
        return record.decisions.corrections if (record := self.record) else {}

    @property
    def record(self) -> Record[Decisions] | None:
        """The last run's version and options, and the decisions of every run since a reset."""
        stored = get_parameter(self.node, "run")
        if not stored:
            return None
        return Record(
            stored["options"], Decisions.from_dict(stored["decisions"]), stored["version"]
        )

    def set_record(self, record: Record[Decisions] | None) -> None:
        if record != self.record:
            set_parameters(self.node, run=record and record.as_dict())

    def checked_frames(self, frames: Iterable[int]) -> list[int]:
        numbers, count = list(map(operator.index, frames)), self.frame_count
        for frame in numbers:
            if not 0 <= frame < count:
                raise InputError(f"there is no frame {frame}: the trial has {count}, from 0")
        return numbers

    def view(self, name: str) -> SceneView:
        return _named(self.views, name, "view")

    def bone(self, name: str) -> SceneBone:
        return _named(self.bones, name, "bone")

    def check(self) -> None:
        """Say what to do if a node of the trial was deleted, or its frames were edited."""
        counts = {view.sequence.GetNumberOfDataNodes() for view in self.views if view.volume}
        for bone in self.bones:
            bone.check()
            counts.add(bone.table.GetNumberOfRows())
        if len(counts) > 1:
            raise InputError(
                "frames were added to a view's sequence, or removed from it, and the poses no "
                "longer match them: remove the views and add them again"
            )

    def to_trial(self) -> Trial:
        self.check()
        views = [view.to_view() for view in self.views]
        bones = [bone.to_bone() for bone in self.bones]
        if self.frame_rate and all(view.times is None for view in views):
            times = np.arange(self.frame_count) / self.frame_rate
            views = [replace(view, times=times) for view in views]
        setup = self.side, self.hold_rig, self.frame_range, self.joint_setup.read()
        return Trial(views, bones, *setup, events=self.events)

    def add_view(self, source: View, sequence: Node) -> SceneView:
        """`sequence` is from `copy_frames`."""
        others, name, count = self.views, source.name, len(source.frames)
        _check_name(name, others, "view")
        check_delay(source.delay, repr(name), not others)
        if others and count != self.frame_count:
            raise InputError(
                f"{name!r} has {count} frames, but {others[0].name!r} has {self.frame_count}"
            )
        browser = self.browser
        view = SceneView.create(self.node.GetScene(), source, sequence)
        with NodeModify(self.node), NodeModify(browser):
            browser.AddProxyNode(view.volume, view.sequence, False)
            self.node.AddNodeReferenceID("view", view.node.GetID())
            list_with_trial(browser, "Views", view.volume)
            self.set_file(None)
            if not others:
                browser.SetSelectedItemNumber(0)
                self.clear_results()
            self._revise_rig()
        return view

    def add_bone(self, bone: Bone, space: Space = "LPS") -> SceneBone:
        others, frame_count = self.bones, self.frame_count
        _check_name(bone.name, others, "bone")
        taken = [other.color for other in others if other.is_whole]
        color = min(_COLORS, key=lambda each: sum(np.allclose(each, k, atol=0.01) for k in taken))
        added = SceneBone.create(self.browser, bone, space, color)
        if frame_count:
            added.reset(frame_count)
        with NodeModify(self.node):
            self.node.AddNodeReferenceID("bone", added.node.GetID())
            self.set_file(None)
            self._revise()
        return added

    def remove_view(self, view: SceneView) -> None:
        others = [other for other in self.views if other != view]
        with NodeModify(self.node):
            # The browser counts frames by its master sequence, which must stay a view's.
            if others:
                self.browser.SetAndObserveMasterSequenceNodeID(others[0].sequence.GetID())
                if view == self.views[0]:
                    _count_delays_from_first(others)
            else:
                self.set_frame_range(None)
                self.set_events({}, {})
                for bone in self.bones:
                    bone.reset(0)
                self.browser.RemoveAllSequenceNodes()
            view.remove()
            self.set_file(None)
            self._revise_rig()

    def remove_bone(self, bone: SceneBone) -> None:
        with NodeModify(self.node), NodeModify(self.browser):
            for view in self.views:
                view.remove_outlines(bone.name)
            if run := get_parameter(self.node, "run"):
                for by_bone in "materials", "ct_used":
                    run["decisions"][by_bone].pop(bone.name, None)
                set_parameters(self.node, run=run)
            bone.remove()
            self._revise()

    def remove(self) -> None:
        remove_node(self.node.GetNodeReference("browser"))
        remove_chart(self.node.GetNodeReference("tracking"))
        for view in self.views:
            view.remove()
        for bone in self.bones:
            bone.remove()
        remove_node(self.node)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Have the views and the panel hear of many changes of pose only once, at the end."""
        with changing_poses(self.browser), ExitStack() as tables:
            for bone in self.bones:
                tables.enter_context(NodeModify(bone.table))
            yield

    def clear_results(self) -> None:
        self.set_record(None)
        if self.views:
            for bone in self.bones:
                bone.reset(self.frame_count)

    def _revise_rig(self) -> None:
        """The views have changed, so what was estimated of them no longer holds."""
        with NodeModify(self.node):
            if record := self.record:
                decisions = replace(record.decisions, corrections={})
                self.set_record(replace(record, decisions=decisions))
            self._revise()

    def _revise(self) -> None:
        set_parameters(self.node, revision=uuid.uuid4().hex)


def _count_delays_from_first(views: Sequence[SceneView]) -> None:
    origin = views[0].delay
    set_parameters(views[0].node, delay=None)
    for view in views[1:]:
        delay = None if origin is None or view.delay is None else view.delay - origin
        set_parameters(view.node, delay=delay)


def _named(parts: Sequence[Part], name: str, kind: str) -> Part:
    for part in parts:
        if part.name == name:
            return part
    known = ", ".join(repr(part.name) for part in parts) or "none"
    raise InputError(f"there is no {kind} named {name!r}; the trial has {known}")


def _check_name(name: str, others: Sequence[Part], kind: str) -> None:
    if not name.strip() or not name.isprintable():
        raise InputError(f"{name!r} cannot name a {kind}: give one line of text")
    if any(other.name == name for other in others):
        raise InputError(f"there is a {kind} named {name!r} already: give another name")
