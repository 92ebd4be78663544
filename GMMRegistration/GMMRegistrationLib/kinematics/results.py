"""A trial's kinematics: the job that computes them, and the nodes that show them."""

import hashlib
from dataclasses import dataclass

import numpy as np
from vtkmodules.vtkFiltersCore import vtkTubeFilter

from GMMRegistrationLib.kinematics.curves import CHART, JointTable
from GMMRegistrationLib.trial.folders import list_with_trial
from GMMRegistrationLib.trial.scene_trial import SceneTrial
from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata, run_filter
from osteoshape.geometry.rigid import transform_points
from osteoshape.kinematics.analysis import Motion
from osteoshape.kinematics.joints import Joint
from osteoshape.kinematics.joints.helical import HelicalAxes
from osteoshape.scene.charts import remove_chart
from osteoshape.scene.motion_job import KinematicsOptions, MotionJob
from osteoshape.scene.nodes import Node, add_node, referenced_nodes, remove_node
from osteoshape.scene.storage.parameters import load_fields
from osteoshape.scene.surfaces import line_polydata, set_model_mesh
from osteoshape.workflows.tracking.result import TrackingResult

Color = tuple[float, float, float]

_TABLE, _PATH = "kinematics", "path"
_COLORS = {"medial": (0.84, 0.1, 0.1), "lateral": (0.1, 0.1, 0.1), "helical": (0.8, 0.2, 0.7)}
_AXIS_REACH = 1.5  # So that an axis shows on both sides of the bone that it runs through.
_PATH_RADIUS_MM = 0.7


@dataclass(frozen=True)
class SceneKinematics:
    trial: SceneTrial

    @property
    def options(self) -> KinematicsOptions:
        return load_fields(self.trial.node, KinematicsOptions)

    @property
    def table(self) -> JointTable | None:
        """The last one computed, which may be out of date."""
        node = self.trial.node.GetNodeReference(_TABLE)
        return None if node is None else JointTable(node)

    @property
    def paths(self) -> list[Node]:
        return referenced_nodes(self.trial.node, _PATH)

    def make_job(self, result: TrackingResult) -> MotionJob:
        if len(result.trial.bones) < 2:
            raise InputError("a joint needs two bones: add another, and track it")
        return MotionJob(result, self.options, self.inputs)

    def show(self, job: MotionJob, motion: Motion) -> None:
        if job.inputs != self.inputs:
            raise InputError("the poses, axes or settings changed meanwhile: compute again")
        self.remove()
        table = JointTable.create(self.trial.node.GetScene(), motion, job.inputs)
        self.trial.node.SetNodeReferenceID(_TABLE, table.node.GetID())
        list_with_trial(self.trial.browser, "Results", table.node)
        for bone in self.trial.bones:
            if bone.name in motion.axes and bone.name not in job.result.axes:
                bone.axes.show(motion.axes[bone.name], automatic=True)
        if contact := motion.contact:
            kind = "closest-point" if len(contact.plateau) else "lowest-point"
            for name, each in contact.compartments.items():
                self._add_path(contact.joint, 1, f"{name} {kind} path", each.points, _COLORS[name])
        for space in motion.joint_spaces:
            name = f"{space.joint.name} closest-point path"
            self._add_path(space.joint, 0, name, space.path.points, _COLORS["medial"])
        for axes in motion.helical_axes:
            self._add_helical_axes(axes)

    def remove_if_stale(self) -> None:
        """Remove curves of earlier poses, which could be mistaken for the present ones."""
        if (table := self.table) and table.inputs != self.inputs:
            self.remove()

    def remove(self) -> None:
        remove_chart(self.trial.node.GetNodeReference(CHART))
        for node in self.trial.node.GetNodeReference(_TABLE), *self.paths:
            remove_node(node)

    @property
    def inputs(self) -> str:
        """A hash of the poses, decisions, axes and settings."""
        settings = self.trial.revision, self.trial.side, self.options, self.trial.joint_setup.stamp
        parts = list(map(repr, settings))
        for bone in self.trial.bones:
            points = bone.axes.own_points
            parts.append(repr(None if points is None else (points.round(4) + 0).tolist()))
            parts.append(bone.results.exact_text())
        return hashlib.sha256(f"[{', '.join(parts)}]".encode()).hexdigest()

    def _add_path(self, joint: Joint, bone: int, name: str, points: Floats, color: Color) -> None:
        points = np.where(joint.ok[:, None], points, np.nan)
        steps = np.stack([points[:-1], points[1:]], axis=1)
        steps = steps[np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-3]  # This drops NaN too.
        if len(steps):
            self._add_model(joint, bone, name, _tubes(steps, _PATH_RADIUS_MM), color)

    def _add_helical_axes(self, axes: HelicalAxes) -> None:
        count, name = len(axes.frames), f"{axes.joint.name} helical axes"
        reach = _AXIS_REACH * axes.reach * axes.directions
        lines = np.stack([axes.points - reach, axes.points + reach], axis=1)
        self._add_model(axes.joint, 0, name, _tubes(lines, _PATH_RADIUS_MM / 2), _COLORS["helical"])
        rings = np.array([axes.envelope(index, _AXIS_REACH) for index in range(count)])
        grid = np.arange(rings.size // 3).reshape(rings.shape[:3])
        a, b, c, d = grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, 1:], grid[:, 1:, :-1]
        sleeves = Mesh(rings.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))
        self._add_model(axes.joint, 0, f"{name} limits", sleeves, _COLORS["helical"], opacity=0.2)

    def _add_model(
        self, joint: Joint, bone: int, name: str, mesh: Mesh, color: Color, opacity: float = 1
    ) -> None:
        """`mesh` is in the axes of the joint's reference (0) or moving bone (1)."""
        rider = self.trial.bone((joint.reference, joint.moving)[bone])
        model = add_node(rider.node.GetScene(), "vtkMRMLModelNode", name)
        points = transform_points(joint.axes[bone], mesh.vertices)
        set_model_mesh(model, Mesh(points, mesh.faces), rider.space)
        model.SetAndObserveTransformNodeID(rider.transform.GetID())
        model.CreateDefaultDisplayNodes()
        model.GetDisplayNode().SetColor(color)
        model.GetDisplayNode().SetOpacity(opacity)
        self.trial.node.AddNodeReferenceID(_PATH, model.GetID())
        list_with_trial(self.trial.browser, "Results", model)


def _tubes(lines: Floats, radius: float) -> Mesh:
    tube = vtkTubeFilter(radius=radius, number_of_sides=8, capping=True)
    return from_polydata(run_filter(tube, line_polydata(lines)))
