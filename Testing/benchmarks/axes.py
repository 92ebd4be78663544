"""Anatomical axes of real bones: how far they move with the pose, the mesh and the scan's length.

Run `python -m Testing.benchmarks.axes` with OSTEOSHAPE_DATA set.
"""

import time
from collections import defaultdict

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.rigid import pose_error
from osteoshape.geometry.simplify import simplify, tidy, vertex_normals
from osteoshape.io.models import read_model
from osteoshape.kinematics.axes import anatomical_frame, bone_kind
from Testing.benchmarks.common import data_folder, row
from Testing.support.axes import frame_when_scrambled, in_frame, knee_only


def real_bones():
    """One femur of each person, and every tibia and patella."""
    folder = data_folder() / "bones"
    femurs = {path.name[:4]: path for path in sorted(folder.glob("vsd-femurs/*.ply"))}
    for path in [*femurs.values(), *sorted(folder.glob("vsd-lower-limb/*_[TP]*.ply"))]:
        # The femurs are stored in RAS, which is a rotation of LPS and so keeps their side.
        side = "left" if path.stem.endswith("L") else "right"
        yield path.stem, tidy(read_model(path)), bone_kind(path.stem), side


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
    yield "moved, mirrored and remeshed", simplify(bone, len(bone.faces) // 3), True
    if kind != "patella":
        yield "cut at 50 mm", knee_only(bone, kind, 50, random.random() < 0.5), False
        length = random.uniform(60, 120)
        yield "cut at 60–120 mm", knee_only(bone, kind, length, random.random() < 0.5), False


def main():
    random, errors, tilts, seconds = np.random.default_rng(0), defaultdict(list), {}, []
    for name, mesh, kind, side in real_bones():
        start = time.process_time()
        bone = in_frame(mesh, anatomical_frame(mesh, kind, side))
        seconds.append(time.process_time() - start)
        for what, variant, mirror in variants(bone, kind, side, random):
            try:
                frame = frame_when_scrambled(variant, kind, side, random, mirror)
                errors[kind, what].append(pose_error(frame, np.eye(4), np.zeros(3)))
            except InputError as error:
                row(f"{name}, {what}", error)
        if kind != "patella":
            x, y, z = far_joint(bone, kind)
            medial = x if side == "left" else -x
            tilts.setdefault(kind, []).append(np.degrees(np.arctan2([medial, y], z)))
    for (kind, what), pairs in errors.items():
        shift, turn = np.max(pairs, axis=0)
        row(f"{kind}, {what}, worst of {len(pairs)}", f"{turn:.2f}°, {shift:.2f} mm")
    for kind, angles in tilts.items():
        mean, deviation = np.mean(angles, axis=0).round(1), np.std(angles, axis=0, ddof=1).round(1)
        row(f"{kind}, mechanical axis from z (medial, anterior)", f"{mean}° ± {deviation}°")
    row("CPU seconds a bone, median and most", f"{np.median(seconds):.2f}, {max(seconds):.2f}")


if __name__ == "__main__":
    main()
