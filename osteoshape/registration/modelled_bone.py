"""A bone whose shape comes from a shape model."""

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.registration.trial import Bone
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.side import OTHER_SIDE, Side


def modelled_bone(
    name: str, model: ShapeModel, start: Floats | None = None, side: Side | None = None
) -> Bone:
    if model.side and side == OTHER_SIDE[model.side]:
        raise InputError(
            f"the shape model of {name!r} is of a {model.side} bone, and the trial's side is "
            f"{side}; build the model again for the opposite side"
        )
    if model.faces is None or model.mean.shape[1] != 3:
        raise InputError(
            f"the shape model of {name!r} is of landmarks, and tracking needs a surface"
        )
    if model.size_removed:
        raise InputError(
            f"the shape model of {name!r} was made with size removed; make it again, keeping size"
        )
    return Bone(name, Mesh(model.mean, model.faces), start, "bone", model.independent_modes())
