"""Anatomical axes of real bones: how they move with the pose, the mesh and the scan's length."""

from collections import defaultdict

import numpy as np

from osteoshape.geometry.rigid import pose_error
from osteoshape.geometry.simplify import simplify, tidy
from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.kinematics.axes import anatomical_frame, bone_kind
from Testing.benchmarks.common import data_folder, table
from Testing.support.axes import frame_when_scrambled, in_frame, knee_only

KINDS = "femur", "tibia", "patella"


def real_bones():
    """One femur of each person, and every tibia and patella."""
    folder = data_folder() / "bones"
    femurs = {path.name[:4]: path for path in sorted(folder.glob("vsd-femurs/*.ply"))}
    for path in [*femurs.values(), *sorted(folder.glob("vsd-lower-limb/*_[TP]*.ply"))]:
        # The femurs are stored in RAS, which is a rotation of LPS and so keeps their side.
        side = "left" if path.stem.endswith("L") else "right"
        yield tidy(read_model(path)), bone_kind(path.stem), side


def variants(bone, kind, side, random):
    yield "Mirrored, with a third of the triangles", simplify(bone, len(bone.faces) // 3), True
    if kind != "patella":
        yield "Cut at 50 mm", knee_only(bone, kind, 50, random.random() < 0.5), False
        length = random.uniform(60, 120)
        yield "Cut at 60–120 mm", knee_only(bone, kind, length, random.random() < 0.5), False


def worst(errors):
    return "{1:.1f}°, {0:.2f} mm".format(*np.max(errors, axis=0)) if errors else ""


def main():
    random = np.random.default_rng(0)
    errors = defaultdict(lambda: defaultdict(list))
    for mesh, kind, side in real_bones():
        bone = in_frame(mesh, anatomical_frame(mesh, kind, side))
        for what, variant, mirror in variants(bone, kind, side, random):
            frame = frame_when_scrambled(variant, kind, side, random, mirror)
            errors[what][kind].append(pose_error(frame, np.eye(4), np.zeros(3)))
    rows = [(what, *(worst(each[kind]) for kind in KINDS)) for what, each in errors.items()]
    table("axes", ("Change", *map(str.capitalize, KINDS)), rows)


if __name__ == "__main__":
    main()
