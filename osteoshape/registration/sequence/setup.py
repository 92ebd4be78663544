"""A trial prepared for tracking, in a world of the size that the method's lengths are meant for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from osteoshape.arrays import Floats
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rays import meeting_equations
from osteoshape.geometry.volume import Volume
from osteoshape.registration.frames.field import sample_field
from osteoshape.registration.intensity.density import Density, prepare_density
from osteoshape.registration.model.joints import Solid
from osteoshape.registration.model.prepared import ContourModel, mirrored, prepare_model
from osteoshape.registration.trial import Bone, Trial
from osteoshape.tasks import Workers

# Lengths in this package suit a field of about this width at the bones. A rig with a much smaller
# one, as for mice or fingers, is enlarged to it along with its bones.
_USUAL_FIELD_MM = 256.0
_SMALLEST_FIELD_MM = 180.0
# Memory grows with the cube of a bone's size, and a wrong unit can make the field seem tiny.
_WIDEST_BONE_MM = 160.0
_NARROWEST_VIEW_MM = 8.0  # Each view must hold at least one of the search's coarsest pixels.
_FEWEST_PIXELS = 16
# One view gives no depth. That of the calibration's origin is taken if it is plausible, in radii of
# the largest bone, and otherwise the usual distance from a source to a joint.
_PLAUSIBLE_DEPTH_RADII = 4.0
_PLAUSIBLE_DEPTH_MM = 2500.0
_USUAL_DEPTH_MM = 900.0
_PARALLEL = 0.01


@dataclass(frozen=True, eq=False)
class PreparedBone:
    name: str
    model: ContourModel
    density: Density | None

    @classmethod
    def of(cls, bone: Bone) -> "PreparedBone":
        model = prepare_model(bone)
        density = prepare_density(bone.name, bone.mesh, bone.ct, model.cuts) if bone.ct else None
        return cls(bone.name, model, density)

    @cached_property
    def solid(self) -> Solid:
        return Solid(self.model)

    @cached_property
    def mirror_image(self) -> "PreparedBone":
        """Its x coordinates are reversed."""
        density = self.density and self.density.mirrored()
        return PreparedBone(self.name, mirrored(self.model), density)


@dataclass(frozen=True, eq=False)
class Setup:
    """What is slow to prepare. It holds no frames. Its lengths are the trial's times `scale`."""

    scale: float
    bones: dict[str, PreparedBone]
    fields: Sequence[Floats]

    @classmethod
    def of(cls, trial: Trial, workers: Workers) -> "Setup":
        scale = _enlargement(trial)
        _refuse_narrow_views(trial, scale)
        bones = workers.map(PreparedBone.of, scaled_trial(trial, scale).bones)
        fields = workers.map(sample_field, trial.views)
        return cls(scale, {bone.name: bone for bone in bones}, fields)


def _enlargement(trial: Trial) -> float:
    if (field_mm := field_width(trial)) >= _SMALLEST_FIELD_MM:
        return 1.0
    return max(min(_USUAL_FIELD_MM / field_mm, _WIDEST_BONE_MM / _widest_bone(trial)), 1.0)


def _widest_bone(trial: Trial) -> float:
    return max(float(np.median(bone.mesh.sides)) for bone in trial.bones)


def field_middle(trial: Trial) -> tuple[Floats, bool]:
    """Where the views' central rays meet, or else a guess; and whether they do."""
    cameras = [view.camera for view in trial.views]
    rays = ((each.source, centre_at(each, 1.0) - each.source) for each in cameras)
    system, target = meeting_equations(rays)
    if np.linalg.eigvalsh(system)[0] > _PARALLEL:
        return np.linalg.solve(system, target), True
    radius = _widest_bone(trial) / 2
    depth = float(cameras[0].t[2])
    plausible = _PLAUSIBLE_DEPTH_RADII * radius < depth < _PLAUSIBLE_DEPTH_MM
    return centre_at(cameras[0], depth if plausible else _USUAL_DEPTH_MM), False


def field_width(trial: Trial) -> float:
    """That of the widest view, in mm at the middle of the field."""
    middle, _ = field_middle(trial)
    cameras = (view.camera for view in trial.views)
    return max(
        float(np.linalg.norm(middle - each.source) * max(each.width, each.height) / each.K[0, 0])
        for each in cameras
    )


def pixel_widths(trial: Trial) -> list[float]:
    """Each view's, in mm at the middle of the field."""
    middle, _ = field_middle(trial)
    cameras = (view.camera for view in trial.views)
    return [float(np.linalg.norm(middle - each.source) / each.K[0, 0]) for each in cameras]


def _refuse_narrow_views(trial: Trial, scale: float) -> None:
    for view, pixel_mm in zip(trial.views, pixel_widths(trial), strict=True):
        if (side := min(view.camera.width, view.camera.height)) < _FEWEST_PIXELS:
            raise InputError(
                f"the frames of {view.name} are {view.camera.width} × {view.camera.height} pixels, "
                f"and tracking needs at least {_FEWEST_PIXELS} a side"
            )
        side_mm = pixel_mm * side
        if scale * side_mm < _NARROWEST_VIEW_MM:
            raise InputError(
                f"by its calibration, {view.name} shows only {side_mm:.2g} mm at the bones. "
                "Check the 'units' of each view"
            )


def centre_at(camera: Camera, depth: float) -> Floats:
    return camera.back_project(np.array([camera.width - 1, camera.height - 1]) / 2, depth)


def scaled_trial(trial: Trial, scale: float) -> Trial:
    """The same frames, of a world that is `scale` times as large."""
    if scale == 1:
        return trial
    views = [replace(view, camera=scaled_camera(view.camera, scale)) for view in trial.views]
    return replace(trial, views=views, bones=[scaled_bone(bone, scale) for bone in trial.bones])


def scaled_camera(camera: Camera, scale: float) -> Camera:
    return replace(camera, t=scale * camera.t)


def scaled_bone(bone: Bone, scale: float) -> Bone:
    return replace(
        bone,
        mesh=Mesh(scale * bone.mesh.vertices, bone.mesh.faces),
        start=None if bone.start is None else scaled_pose(bone.start, scale),
        modes=None if bone.modes is None else scale * bone.modes,
        ct=bone.ct and Volume(bone.ct.voxels, np.diag([scale, scale, scale, 1]) @ bone.ct.affine),
    )


def scaled_pose(pose: Floats, scale: float) -> Floats:
    result = pose.copy()
    result[:3, 3] *= scale
    return result
