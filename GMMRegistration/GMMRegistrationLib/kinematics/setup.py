"""A trial's list of joints, its lengths, its zero and its bones' cartilage, kept in the scene."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from GMMRegistrationLib.bones.scene_bone import SURFACE, SceneBone
from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import transform_points
from osteoshape.geometry.spaces import between, from_ras
from osteoshape.io.trials.joints import attached_length, surface_distances
from osteoshape.registration.joint_setup import JointSetup, JointSpec, Length
from osteoshape.registration.trial import Bone
from osteoshape.scene.nodes import Node, remove_node
from osteoshape.scene.storage.parameters import get_parameter, set_parameters
from osteoshape.scene.surfaces import NamedMesh, add_model, kept_mesh

_KEY = "joint_setup"
_SWITCHES = "mechanical_axes", "contact", "helical_axes"
_LAYER_COLOR = (0.85, 0.93, 0.97)


@dataclass(frozen=True)
class SceneJointSetup:
    node: Node
    bones: Sequence[SceneBone]

    @property
    def stamp(self) -> object:
        """Differs whenever the set-up does, and is the same in a reopened scene."""
        sizes = [
            (name, mesh.centre.round(3).tolist()) for name, mesh in self.read().surfaces.items()
        ]
        return self.node.GetParameter(_KEY), sizes

    def read(self) -> JointSetup:
        """What names a bone that has been removed is left out."""
        stored, names = get_parameter(self.node, _KEY) or {}, {bone.name for bone in self.bones}
        zero: Any = stored.get("zero")
        joints = [JointSpec(**each) for each in stored.get("joints", [])]
        lengths = [Length(k, (a, b), np.array(ends)) for k, a, b, ends in stored.get("lengths", [])]
        return JointSetup(
            [each for each in joints if names.issuperset(each.bones)],
            [each for each in lengths if names.issuperset(each.bones)],
            {k: np.array(v) for k, v in zero.items()} if isinstance(zero, Mapping) else zero,
            surfaces={
                bone.name: kept_mesh(model, bone.space)
                for bone in self.bones
                if (model := surface_model(bone))
            },
            **{key: stored.get(key, False) for key in _SWITCHES},
        )

    def write(self, setup: JointSetup) -> None:
        setup.require_bones([bone.name for bone in self.bones])
        before = self.read().surfaces
        for bone in self.bones:
            if (mesh := setup.surfaces.get(bone.name)) is before.get(bone.name):
                continue
            remove_node(surface_model(bone))
            if mesh:
                named = NamedMesh(f"{bone.name} articular surface", mesh, bone.space)
                model = add_model(self.node.GetScene(), named)
                model.SetAndObserveTransformNodeID(bone.transform.GetID())
                model.GetDisplayNode().SetColor(_LAYER_COLOR)
                bone.node.SetNodeReferenceID(SURFACE, model.GetID())
        stored = {key: getattr(setup, key) for key in ("zero", *_SWITCHES)}
        stored["joints"] = [asdict(spec) for spec in setup.joints]
        stored["lengths"] = [(each.name, *each.bones, each.points) for each in setup.lengths]
        set_parameters(self.node, **{_KEY: stored})
        self.node.Modified()  # For a change of surface alone.

    def length_through(self, name: str, points: Floats, frame: int) -> Length:
        """Two points in RAS, on the bones as they lie in this frame or in their files."""
        if points.shape != (2, 3) or len(self.bones) < 2:
            raise InputError("a length needs two points, one on each of two bones")
        models = [Bone(bone.name, bone.mesh, space=bone.space) for bone in self.bones]
        lps, tried = transform_points(from_ras(), points), []
        in_files = [between(model.space, "LPS") for model in models]
        for poses in in_files, [bone.results.pose(frame) for bone in self.bones]:
            own = {
                model: transform_points(np.linalg.inv(pose), lps)
                for model, pose in zip(models, poses, strict=True)
                if pose is not None
            }
            gaps = {model: surface_distances(model.mesh, each) for model, each in own.items()}
            tried += [(gaps[a][0] + gaps[b][1], a, b, own) for a in own for b in own if a is not b]
        _, first, second, own = min(tried, key=lambda each: each[0])
        ends = [
            transform_points(between(model.space, "LPS"), own[model][index])
            for index, model in enumerate((first, second))
        ]
        return attached_length(name, (first, second), np.array(ends))


def surface_model(bone: SceneBone) -> Node:
    """Its cartilage or insert, or None."""
    return bone.node.GetNodeReference(SURFACE)
