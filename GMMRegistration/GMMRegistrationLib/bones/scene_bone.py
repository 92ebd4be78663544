"""One tracked bone, as nodes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from slicer.util import NodeModify, arrayFromTransformMatrix

from GMMRegistrationLib.bones.bone_ct import BoneCt
from GMMRegistrationLib.bones.fitted_shape import FittedShape, ShapeState
from GMMRegistrationLib.bones.playback import Playback, Shown, changing_poses
from GMMRegistrationLib.bones.pose_table import PoseTable, Row, add_pose_table
from GMMRegistrationLib.kinematics.axes import BoneAxes
from GMMRegistrationLib.trial.folders import list_with_trial
from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.spaces import Space, pose_from_ras, pose_to_ras, to_ras
from osteoshape.geometry.volume import Volume
from osteoshape.registration.fit import Fit, Review, Status
from osteoshape.registration.trial import Bone
from osteoshape.scene.nodes import Node, add_node, remove_node, required_node
from osteoshape.scene.sequences import add_sequence
from osteoshape.scene.storage.parameters import add_parameter_node, get_parameter, set_parameters
from osteoshape.scene.surfaces import NamedMesh, add_model, kept_mesh

Color = tuple[float, float, float]

_REMEDY = "export the poses if you need them, then remove the bone and add it again"
_NO_BROWSER = "export the poses, and load the trial again"
_RESHAPED = "the bone's shape has been fitted anew since: track this frame again"
PLACED = "placed, and not yet fitted"
SURFACE = "surface"  # The role of its cartilage or insert, which it may lack.
_PARTS = ("sequence", "looks", "model", "transform", "table")


def is_placed(fit: Fit) -> bool:
    """Whether the pose was set by hand, and no fit has replaced it."""
    return fit.reason.startswith(PLACED)


@dataclass(frozen=True)
class SceneBone:
    """A parameter node that refers to a copy of the bone's surface, its poses and its table."""

    node: Node

    @classmethod
    def create(cls, browser: Node, bone: Bone, space: Space, color: Color) -> Self:
        scene, name = browser.GetScene(), bone.name
        parts = {
            "browser": browser,
            "model": add_model(scene, NamedMesh(f"{name} tracked", bone.mesh, space)),
            "transform": add_node(scene, "vtkMRMLLinearTransformNode", f"{name} pose"),
            "sequence": add_sequence(scene, f"{name} poses"),
            "looks": add_sequence(scene, f"{name} visibility"),
            "table": add_pose_table(scene, f"{name} results"),
        }
        parts["model"].SetAndObserveTransformNodeID(parts["transform"].GetID())
        parts["model"].GetDisplayNode().SetColor(color)
        # Without a graphics card, this nearly halves the time that the 3-D view takes.
        parts["model"].GetDisplayNode().SetBackfaceCulling(bone.mesh.hides_its_back_faces)
        node = add_parameter_node(
            scene, f"{name} bone", bone=name, start=bone.start, material=bone.material, space=space
        )
        set_parameters(node, mirror_remedy=bone.mirror_remedy, side=bone.side)
        set_parameters(node, start_frame=bone.start_frame or None)
        set_parameters(node, tra_name=bone.tra_name, tra_unit_mm=bone.tra_unit_mm)
        for role, part in parts.items():
            node.SetNodeReferenceID(role, part.GetID())
        list_with_trial(browser, "Bones", parts["model"], parts["transform"])
        list_with_trial(browser, "Results", parts["table"])
        FittedShape(node).create(bone)
        if bone.ct is not None:
            BoneCt(node).create(bone.ct, name, space)
        if bone.axes is not None:
            BoneAxes(node).show(bone.axes, automatic=False)
        return cls(node)

    @property
    def name(self) -> str:
        return str(get_parameter(self.node, "bone"))

    @property
    def start(self) -> Floats | None:
        """The rough pose in frame 0. One in a later frame is kept as a placed pose."""
        start, frame = self._given_start
        return None if frame else start

    @property
    def _given_start(self) -> tuple[Floats | None, int | None]:
        start, frame = (get_parameter(self.node, key) for key in ("start", "start_frame"))
        return (None, None) if start is None else (np.array(start), frame or 0)

    @property
    def space(self) -> Space:
        """The coordinates of the model, LPS or RAS, from which its poses start."""
        space: Space = get_parameter(self.node, "space")
        return space

    @property
    def model(self) -> Node:
        return required_node(self.node, "model", _REMEDY)

    @property
    def mesh(self) -> Mesh:
        return kept_mesh(self.model, self.space)

    @property
    def centre_in_ras(self) -> Floats:
        """The model's centre, before any pose is applied."""
        return transform_points(to_ras(self.space), self.mesh.centre)

    @property
    def transform(self) -> Node:
        """The pose in the browser's current frame."""
        return required_node(self.node, "transform", _REMEDY)

    @property
    def sequence(self) -> Node:
        return required_node(self.node, "sequence", _REMEDY)

    @property
    def table(self) -> Node:
        return required_node(self.node, "table", _REMEDY)

    @property
    def has_table(self) -> bool:
        return self.node.GetNodeReference("table") is not None

    @property
    def results(self) -> PoseTable:
        return PoseTable(self.table, self.name)

    @property
    def shape(self) -> FittedShape:
        return FittedShape(self.node)

    @property
    def ct(self) -> Volume | None:
        return BoneCt(self.node).read(self.space)

    @property
    def axes(self) -> BoneAxes:
        return BoneAxes(self.node)

    @property
    def is_whole(self) -> bool:
        """Whether none of its nodes has been deleted."""
        return all(map(self.node.GetNodeReference, ("browser", *_PARTS)))

    @property
    def has_model(self) -> bool:
        """Whether its model is still there, and has not been hardened or moved."""
        model, transform = map(self.node.GetNodeReference, ("model", "transform"))
        return model is not None and model.GetParentTransformNode() is transform

    def check(self) -> None:
        for role in _PARTS:
            required_node(self.node, role, _REMEDY)
        required_node(self.node, "browser", _NO_BROWSER)

    @property
    def color(self) -> Color:
        color: Color = self.model.GetDisplayNode().GetColor()
        return color

    @property
    def visible(self) -> bool:
        """Whether the user wants to see it where it has a pose."""
        return bool(self.model.GetDisplayNode().GetVisibility3D())

    def set_visible(self, visible: bool) -> None:
        self._playback.set_visible(visible)

    def preview(self, matrix: Floats) -> None:
        """Move `transform`, in RAS, and record nothing."""
        self._playback.preview(matrix)

    def remove(self) -> None:
        self.axes.remove()
        for role in *_PARTS, SURFACE:
            remove_node(self.node.GetNodeReference(role))
        self.shape.remove()
        BoneCt(self.node).remove()
        remove_node(self.node)

    def to_bone(self) -> Bone:
        if self.model.GetParentTransformNode() is not self._playback.transform:
            raise InputError(f"the model of {self.name!r} was hardened or moved: {_REMEDY}")
        material = get_parameter(self.node, "material")
        ct = self.ct
        remedy = get_parameter(self.node, "mirror_remedy") or ""
        side = get_parameter(self.node, "side")
        start, frame = self._given_start
        bone = Bone(self.name, self.mesh, start, material, ct=ct, mirror_remedy=remedy, side=side)
        if name := get_parameter(self.node, "tra_name"):
            bone = replace(bone, tra_name=name, tra_unit_mm=get_parameter(self.node, "tra_unit_mm"))
        return replace(bone, start_frame=frame, space=self.space)

    def reset(self, frame_count: int) -> None:
        """Forget every result, and show the start in its frame."""
        with NodeModify(self._browser):
            self.results.reset(frame_count)
            self.shape.reopen()
            self._playback.reset()
            start, frame = self._given_start
            if start is not None and not frame:
                self._playback.show([Shown(0, pose_to_ras(start, self.space))])
            elif start is not None and frame and frame < frame_count:
                self.place(frame, start)

    def place(self, frame: int, pose: Floats, pinned: bool = False) -> None:
        self.record(Fit(frame, self.name, Status.DOUBTFUL, pose, PLACED), pinned)

    def record(self, fit: Fit, pinned: bool) -> None:
        if fit.surface is not None:
            self._take_shape(fit.surface, settled=fit.status == Status.OK)
        self.set_rows({fit.frame: Row(fit, pinned)})

    def set_rows(self, rows: Mapping[int, Row]) -> None:
        """Keep and show these frames' results. An empty first frame shows the start again."""
        if not rows:
            return
        results, space, shown = self.results, self.space, []
        with changing_poses(self._browser), NodeModify(self.table):
            for frame, (fit, pinned) in rows.items():
                if fit:
                    results.write(fit, pinned)
                else:
                    results.clear(frame)
                pose = fit.pose if fit else None if frame else self.start
                matrix = None if pose is None else pose_to_ras(pose, space)
                shown.append(Shown(frame, matrix, fit is not None and fit.status == Status.OK))
            self._playback.show(shown)

    def restore(self, rows: list[Row], shape: ShapeState | None) -> None:
        if shape is not None and shape != self.shape.state:
            self.shape.show(*shape)
        pairs = enumerate(zip(rows, self.results.rows(), strict=True))
        self.set_rows({frame: row for frame, (row, now) in pairs if row != now})

    def set_pinned(self, frame: int, pinned: bool) -> None:
        fit = self.results.fit(frame)
        if fit is not None and fit.pose is not None:
            self.results.write(fit, pinned)
        elif pinned:
            raise InputError(f"{self.name!r} has no pose to pin in frame {frame}")

    def set_review(self, frames: Iterable[int], review: Review | None) -> None:
        """A decision takes the place of a pin."""
        fits = filter(None, map(self.results.fit, frames))
        self.set_rows({fit.frame: Row(fit.reviewed(review)) for fit in fits})

    def shown_pose(self) -> Floats:
        """The pose of `transform`, which the user may have dragged."""
        return pose_from_ras(arrayFromTransformMatrix(self.transform), self.space)

    def nearest_fit(self, frame: int) -> Fit | None:
        """The nearest in time that has a pose. The start stands in for the first frame's."""
        if (own := self.results.fit_if_any(frame)) and own.pose is not None:
            return own
        fits = [fit for fit in self.results.fits() if fit.pose is not None]
        if self.start is not None:
            fits.append(Fit(0, self.name, Status.DOUBTFUL, self.start, PLACED))
        return min(fits, key=lambda fit: abs(fit.frame - frame), default=None)

    def nearest_pose(self, frame: int) -> Floats | None:
        return fit.pose if (fit := self.nearest_fit(frame)) else None

    def _take_shape(self, surface: Mesh, settled: bool) -> None:
        if not np.array_equal(surface.vertices, self.mesh.vertices):
            for fit, pinned in self.results.rows():
                if fit and fit.status == Status.OK:
                    stale = replace(fit.unreviewed, status=Status.DOUBTFUL, reason=_RESHAPED)
                    self.record(stale, pinned)
        self.shape.show(surface, settled)

    @property
    def _browser(self) -> Node:
        return required_node(self.node, "browser", _NO_BROWSER)

    @property
    def _playback(self) -> Playback:
        looks = required_node(self.node, "looks", _REMEDY)
        display = self.model.GetDisplayNode()
        return Playback(self._browser, self.sequence, self.transform, looks, display)
