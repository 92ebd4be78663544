"""The shape model behind a bone that has no CT."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from GMMRegistrationLib.trial.folders import list_with_trial
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.registration.shape_model.modelled_bone import modelled_bone, shape_model_of
from osteoshape.registration.trial import Bone
from osteoshape.scene.nodes import Node, remove_node, required_node
from osteoshape.scene.storage.parameters import get_parameter, set_parameters
from osteoshape.scene.storage.shape_models import add_shape_model, read_shape_model
from osteoshape.scene.surfaces import kept_mesh, model_mesh, set_model_mesh

_ROLE = "shapeModel"
_REMEDY = "remove the bone and add it again"


class ShapeState(NamedTuple):
    mesh: Mesh
    settled: bool


@dataclass(frozen=True)
class FittedShape:
    """A bone's hidden copy of its shape model, and the model node that shows the fitted surface.

    The shape is open until a fit comes out ok, so that a bad start cannot fix a bad shape.
    """

    bone: Node

    def create(self, bone: Bone) -> None:
        if bone.modes is None:
            return
        model = shape_model_of(bone)
        node = add_shape_model(self.bone.GetScene(), f"{bone.name} shape model", model)
        node.SetDisplayVisibility(False)
        list_with_trial(self.bone.GetNodeReference("browser"), "Bones", node)
        self.bone.SetNodeReferenceID(_ROLE, node.GetID())
        set_parameters(self.bone, shape="open")

    def unfitted(self, bone: Bone) -> Bone:
        """`bone` as the tracker should get it: with its modes, while its shape is open."""
        if get_parameter(self.bone, "shape") != "open":
            return bone
        model = read_shape_model(required_node(self.bone, _ROLE, _REMEDY))
        if model is None:
            raise InputError(f"the shape model of {bone.name!r} was edited: {_REMEDY}")
        return replace(modelled_bone(bone.name, model), start=bone.start)

    @property
    def state(self) -> ShapeState | None:
        """None for a bone that is not a shape model."""
        if (shape := get_parameter(self.bone, "shape")) is None:
            return None
        mesh = kept_mesh(required_node(self.bone, "model", _REMEDY), "LPS")
        return ShapeState(mesh, shape == "settled")

    def show(self, mesh: Mesh, settled: bool) -> None:
        set_model_mesh(required_node(self.bone, "model", _REMEDY), mesh)
        set_parameters(self.bone, shape="settled" if settled else "open")

    def reopen(self) -> None:
        if node := self.bone.GetNodeReference(_ROLE):
            self.show(model_mesh(node, "LPS"), settled=False)

    def remove(self) -> None:
        remove_node(self.bone.GetNodeReference(_ROLE))
