"""Axes beyond the knee: how they move with the pose, mesh and cut, and how raters place them."""

import csv
from collections import defaultdict
from functools import partial

import numpy as np

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import pose_error
from osteoshape.geometry.simplify import simplify, tidy
from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.kinematics.axes.finding import find_axes
from osteoshape.kinematics.axes.reference import frame_upright, sphere_centre
from osteoshape.kinematics.axes.shapes.inertial import inertial_frame
from Testing.benchmarks.common import data_folder, table
from Testing.benchmarks.kinematics.axes import worst
from Testing.support.axes import found_when_scrambled, in_frame
from Testing.support.bones import cut

# Each part's files, and the way in which a scan is cut short, and by how many millimetres.
PARTS = {
    "hip": ("vsd-foot-and-hip/*Hip*", (0, 0, 1), 65),
    "proximal femur": ("vsd-lower-limb/*Femur*", (0, 0, -1), -100),
    "distal tibia": ("vsd-lower-limb/*Tibia*", (0, 0, 1), -55),
    "talus": ("vsd-foot-and-hip/*Talus*", (0, 1, 0), 8),
    "calcaneus": ("vsd-foot-and-hip/*Calcaneus*", (0, -1, 0), 5),
    "vertebra": ("verse-l1/*", (0, -1, 0), 12),
    "inertial": ("vsd-lower-limb/*[ea]_[LR].ply", None, 0),
}


def axes_of(part, mesh, side):
    return inertial_frame(mesh) if part == "inertial" else find_axes(mesh, part, side).frame


def side_of(path):
    return "left" if path.stem.endswith("L") else "right"


def variants(part, bone, random):
    _, way, lost = PARTS[part]
    yield "Posed otherwise", bone, False
    yield "Mirrored, with a third of the triangles", simplify(bone, len(bone.faces) // 3), True
    if way:
        length = -lost if lost < 0 else np.ptp(bone.vertices @ way) - lost
        yield "Cut", cut(bone, length, random.random() < 0.5, np.negative(way)), False


def warped(bone, random):
    """Another person's, as far as a stretch by about 8% and smooth bends can stand for one."""
    size = bone.vertices.std(axis=0).min()
    waves, phases = random.normal(0, 0.5 / size, (3, 6)), random.uniform(0, 7, 6)
    bends = np.sin(bone.vertices @ waves + phases) @ random.normal(0, 0.06 * size, (6, 3))
    return Mesh(bone.vertices * random.normal(1, 0.08, 3) + bends, bone.faces)


def repeatability(random):
    rows = []
    for part, (pattern, _, _) in PARTS.items():
        paths, errors = sorted((data_folder() / "bones").glob(pattern)), defaultdict(list)
        paths = [p for p in paths if part != "inertial" or "Tibia" not in p.stem]
        find, known = partial(axes_of, part), []
        for path in paths:
            mesh, side = tidy(read_model(path)), side_of(path)
            bone = in_frame(mesh, find(mesh, side))
            for what, variant, mirror in variants(part, bone, random):
                try:
                    frame = found_when_scrambled(find, variant, side, random, mirror)
                except InputError:
                    errors[what].append((np.nan, np.nan))
                    continue
                if part == "inertial" and mirror:  # A mirror must reverse one axis, any one.
                    frame[:3, :3] *= np.sign(np.diag(frame)[:3])
                errors[what].append(pose_error(frame, np.eye(4), np.zeros(3)))
            for _ in range(0 if part == "inertial" else max(10 // len(paths), 1)):
                try:
                    frame = found_when_scrambled(find, warped(bone, random), side, random)
                    known.append(pose_error(frame, np.eye(4), np.zeros(3))[1])
                except InputError:
                    known.append(np.nan)
        cells = ["refused" if np.isnan(each).any() else worst(each) for each in errors.values()]
        found = [angle for angle in known if np.isfinite(angle)]
        warps = f"{len(found)} of {len(known)}, within {max(found):.0f}°" if found else ""
        rows.append((f"{part.capitalize()} ({len(paths)})", *[*cells, ""][:3], warps))
    header = "Part", "Posed otherwise", "Mirrored and remeshed", "Cut", "Found when warped"
    table("bone-axes", header, rows)


def against_raters():
    marks = defaultdict(lambda: defaultdict(list))
    with (data_folder() / "bones/tables/vsd-femurs-landmarks.csv").open() as file:
        for row in csv.DictReader(file):
            marks[row["specimen"]][row["landmark"]].append([float(row[k]) for k in "xyz"])
    errors = defaultdict(list)
    for name, placed in marks.items():
        path = data_folder() / f"bones/vsd-femurs/{name}.ply"
        mesh, side = read_model(path), side_of(path)
        at = {key: np.median(points, axis=0) for key, points in placed.items()}
        head = sphere_centre(np.array([at[f"{way}FH"] for way in "SIAPML"]))
        right = (at["LEC"] - at["MEC"]) * (1 if side == "right" else -1)
        theirs = frame_upright(head, right, head - (at["LEC"] + at["MEC"]) / 2)
        for what, part in ("At the hip", "proximal femur"), ("At the knee", "femur"):
            for mechanical in False, True:
                try:
                    ours = np.linalg.solve(theirs, find_axes(mesh, part, side, mechanical).frame)
                except InputError:
                    continue
                tilt = np.degrees(np.arccos(ours[2, 2]))
                turn = np.degrees(np.arctan2(ours[1, 0], ours[0, 0])) * (
                    -1 if side == "left" else 1
                )
                off = np.linalg.norm(ours[:3, 3]) if part != "femur" else np.nan
                errors[f"{what}, {'mechanical' if mechanical else 'estimated'}"] += [
                    (tilt, turn, off)
                ]
    rows = [
        (
            f"{what} ({len(each)})",
            f"{np.median(tilts):.1f}°, at most {tilts.max():.1f}°",
            f"{turns.mean():.1f}° ± {turns.std(ddof=1):.1f}°",
            "" if np.isnan(offs[0]) else f"{np.median(offs):.1f} mm, at most {offs.max():.1f} mm",
        )
        for what, each in errors.items()
        for tilts, turns, offs in [np.transpose(each)]
    ]
    table("femur-raters", ("Axes", "Long axis", "Internal rotation", "Head's centre"), rows)


if __name__ == "__main__":
    repeatability(np.random.default_rng(0))
    against_raters()
