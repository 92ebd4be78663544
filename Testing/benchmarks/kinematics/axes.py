"""Anatomical axes of real bones: how they move with the pose, the mesh and the scan's length."""

import time
from collections import defaultdict

import numpy as np

from osteoshape.geometry.rigid import pose_error
from osteoshape.geometry.simplify import simplify, tidy, vertex_normals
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


def far_joint(bone, kind):
    """The way up the mechanical axis of a whole bone that lies in its anatomical axes."""
    points, heights = bone.vertices, bone.vertices[:, 2]
    if kind == "tibia":
        plafond = (heights < heights.min() + 25) & (vertex_normals(bone)[:, 2] < -0.7)
        return -points[plafond].mean(axis=0)
    top = points[heights > heights.max() - 50]
    medial = np.sign(
        points[np.abs(heights - heights.max() + 120) < 10, 0].mean() - top[:, 0].mean()
    )
    pole = top[(top @ (-medial, 0.15, 1)).argmax()]
    head = points[np.linalg.norm(points - pole, axis=1) < 25]
    return np.linalg.lstsq(np.c_[2 * head, np.ones(len(head))], np.sum(head**2, axis=1))[0][:3]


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
    errors, tilts, seconds = defaultdict(lambda: defaultdict(list)), defaultdict(list), {}
    for mesh, kind, side in real_bones():
        start = time.perf_counter()
        bone = in_frame(mesh, anatomical_frame(mesh, kind, side))
        seconds.setdefault(kind, []).append(time.perf_counter() - start)
        for what, variant, mirror in variants(bone, kind, side, random):
            frame = frame_when_scrambled(variant, kind, side, random, mirror)
            errors[what][kind].append(pose_error(frame, np.eye(4), np.zeros(3)))
        if kind != "patella":
            x, y, z = far_joint(bone, kind)
            tilts[kind].append(np.degrees(np.arctan2([x if side == "left" else -x, y], z)))
    rows = [(what, *(worst(each[kind]) for kind in KINDS)) for what, each in errors.items()]
    rows.append(("Time", *(f"{np.median(seconds[kind]):.1f} s" for kind in KINDS)))
    table("axes", ("Change", *map(str.capitalize, KINDS)), rows)
    rows = [
        (way, *(f"{np.mean(each):.1f}° ± {np.std(each, ddof=1):.1f}°" for each in angles))
        for way, *angles in zip(
            ("Medially", "Forwards"), *map(np.transpose, tilts.values()), strict=True
        )
    ]
    table("axes-lean", ("Its upper end leans", *map(str.capitalize, tilts)), rows)


if __name__ == "__main__":
    main()
