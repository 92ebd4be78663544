"""Several bones of each specimen as one shape, with their relative poses set apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from osteoshape.arrays import Floats, Ints
from osteoshape.errors import InputError
from osteoshape.geometry.rigid import transform_points
from osteoshape.shapes.correspondence.same_triangles import require_few_points
from osteoshape.shapes.correspondence.surfaces.sampling import MIRROR
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.names import listed
from osteoshape.shapes.procrustes import (
    align,
    centred,
    generalised_procrustes,
    mean_on_first,
    similarity_onto,
)

_JOINT_SHARE = 0.05  # Of each side's vertices, those nearest the other side.


def names_by_bone(names: Sequence[str], bones: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each bone, the given names by specimen: `s1_Femur_L` is the femur of `s1_L`."""
    found: dict[str, dict[str, str]] = {bone: {} for bone in bones}
    for name in names:
        if held := [bone for bone in bones if bone.casefold() in name.casefold()]:
            bone = max(held, key=len)
            parts = re.split(re.escape(bone), name, flags=re.IGNORECASE)
            specimen = "_".join(filter(None, (part.strip("_-. ") for part in parts)))
            if (other := found[bone].setdefault(specimen, name)) != name:
                raise InputError(f"{other} and {name} would be the same bone; give only one")
    everyone = dict.fromkeys(specimen for each in found.values() for specimen in each)
    for bone, each in found.items():
        if not each:
            raise InputError(f"no mesh has {bone!r} in its name; the names are {listed(names, 5)}")
        if absent := [specimen for specimen in everyone if specimen not in each]:
            raise InputError(
                f"there is no {bone} for {listed(absent)}; give every specimen each bone"
            )
    return {
        bone: {specimen: each[specimen] for specimen in everyone} for bone, each in found.items()
    }


def join_bones(bones: Mapping[str, Ensemble]) -> Ensemble:
    """The first bone stays where it lay, and the others take their mean pose at their joints.

    How each really lay from there becomes six covariates, in the first specimen's axes.
    """
    (title, first), *others = bones.items()
    names = [name for name in first.names if all(name in each.names for _, each in others)]
    if len(names) < 2:
        raise InputError("fewer than two specimens have all their bones fitted")
    require_few_points(len(names), sum(each.points.shape[1] for each in bones.values()))
    points, faces = _of_side(first, first, names, title)
    mean = mean_on_first(points)
    poses = [similarity_onto(each, mean, False) for each in points]
    lying = neutral = np.array(list(map(transform_points, poses, points)))
    columns: dict[str, list[str]] = {}
    for bone, ensemble in others:
        points, own_faces = _of_side(ensemble, first, names, bone)
        points = np.array(list(map(transform_points, poses, points)))
        placed, motions = _in_mean_pose(points, lying, neutral)
        titles = [
            f"{bone}_{kind}_{axis}_{unit}"
            for kind, unit in (("shift", "mm"), ("turn", "deg"))
            for axis in "xyz"
        ]
        columns |= {
            t: [f"{value:.4f}" for value in cells]
            for t, cells in zip(titles, motions.T, strict=True)
        }
        faces = np.vstack([faces, own_faces + neutral.shape[1]])
        lying, neutral = np.hstack([lying, points]), np.hstack([neutral, placed])
    flips = dict(zip(first.names, first.mirrored(), strict=True))
    return replace(
        first,
        names=names,
        points=np.array(list(map(transform_points, np.linalg.inv(poses), neutral))),
        faces=faces,
        covariates=columns,
        notes=[f"{bone}: {note}" for bone, each in bones.items() for note in each.notes],
        fits=[
            replace(fit, bone=bone, mirrored=flips.get(fit.name, False))
            for bone, each in bones.items()
            for fit in each.fits
        ],
    )


def _of_side(bone: Ensemble, first: Ensemble, names: list[str], title: str) -> tuple[Floats, Ints]:
    """The points and faces of these specimens, mirrored as the first bone's were."""
    assert bone.faces is not None
    own, firsts = ([each.names.index(name) for name in names] for each in (bone, first))
    differ = np.array(bone.mirrored())[own] != np.array(first.mirrored())[firsts]
    if differ.all():
        return bone.points[own] * MIRROR, bone.faces[:, ::-1]
    if differ.any():
        raise InputError(
            f"the {title} of {listed(np.array(names)[differ].tolist())} is not of the first bone's "
            "side; correct the files, or do not mirror"
        )
    return bone.points[own], bone.faces


def _in_mean_pose(points: Floats, lying: Floats, neutral: Floats) -> tuple[Floats, Floats]:
    """A bone (n, m, 3), moved to its mean pose; and the shifts and turns (n, 6) that undo that.

    The bones before it are given as they were `lying`, and in their `neutral` poses. It is hung
    from its joint with them, or a large specimen's bones would overlap.
    """
    rough = points.mean(axis=0)
    mean = align(generalised_procrustes(points, False).mean(axis=0), rough, False)
    ours, theirs = _nearest(rough, lying.mean(axis=0)), _nearest(lying.mean(axis=0), rough)
    joints = points[:, ours].mean(axis=1)
    sizes = np.linalg.norm(centred(points), axis=(1, 2))[:, None]
    gap = np.mean(joints - lying[:, theirs].mean(axis=1), axis=0)
    homes = neutral[:, theirs].mean(axis=1) + gap * sizes / sizes.mean()
    turns = np.array([similarity_onto(mean, each, False)[:3, :3] for each in points])
    placed = (points - joints[:, None]) @ turns + homes[:, None]
    return placed, np.hstack([joints - homes, Rotation.from_matrix(turns).as_rotvec(degrees=True)])


def _nearest(points: Floats, others: Floats) -> Ints:
    return np.argsort(KDTree(others).query(points)[0])[: max(1, round(_JOINT_SHARE * len(points)))]
