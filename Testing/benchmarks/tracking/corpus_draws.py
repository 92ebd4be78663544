"""Draws of random trials: constants are set on `tuning`, faults are studied on it and on `fresh`,
and `unseen` is only reported on."""

import csv
import json
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import pose_error, transform_points
from osteoshape.io.meshes.reader import read_mesh
from osteoshape.io.shipped import shipped_person
from osteoshape.io.trial_writer import write_simulated_trial
from osteoshape.simulation import skeletons
from osteoshape.simulation.conditions import draw_conditions
from osteoshape.simulation.random_trial import simulate_trial
from Testing.benchmarks.common import data_folder


@dataclass(frozen=True)
class Draw:
    seed: int
    trials: int
    knees: str
    people: range
    foot_and_hip: str
    vertebrae: slice


DRAWS = {
    "tuning": Draw(1000, 28, "z013", range(13), "left", slice(0, 5)),
    "fresh": Draw(3000, 62, "z027", range(13, 26), "right", slice(5, 10)),
    "unseen": Draw(5000, 62, "z027", range(13, 26), "right", slice(5, 10)),
}
JOINTS = "knee", "ankle", "spine", "knee", "hip"
WRONG_INPUTS = "mirrored view", "other side", "swapped calibrations", "other person"
OPPOSITE = {"left": "right", "right": "left"}
# A spine has no other side, and the data hold only one person's feet and hips.
INSTEAD = {
    ("spine", "other side"): "other person",
    ("ankle", "other person"): "other side",
    ("hip", "other person"): "other side",
}


def write_draw(name, folder):
    """Write each trial that `folder` lacks, and return the folders of all of them."""
    folders = [Path(folder) / f"{number:02}" for number in range(DRAWS[name].trials)]
    for number, place in enumerate(folders):
        if not (place / "facts.json").exists():
            write_trial(name, number, place)
    return folders


def write_trial(name, number, folder):
    draw, joint = DRAWS[name], JOINTS[number % len(JOINTS)]
    rng = np.random.default_rng([draw.seed, number])
    conditions = draw_conditions(rng, trunk=joint in ("hip", "spine"))
    # Rare cases go by the trial's number, so that a small draw has its share of them.
    wrong = WRONG_INPUTS[number // 7 % 4] if number % 7 == 6 else None
    wrong = INSTEAD.get((joint, wrong), wrong)
    has_ct = bool(wrong) or number % 8 != 3
    if number % 25 in (5, 18):
        conditions = replace(conditions, whole_bones=True, ct_voxel_mm=(1.0, 1.0, 1.25))
    if number % 50 == 8:
        rig = {"size": 512, "field_mm": 220.0, "view_angle": 60.0}
        conditions = replace(
            conditions, frames=64, passage="walks by", other_limb="passes first", **rig
        )

    source, skeleton, scanned = draw_skeletons(draw, joint, wrong, rng)
    trial, truth = simulate_trial(skeleton, conditions, draw.seed + number, scanned)
    mirrored_view = int(rng.integers(2)) if wrong == "mirrored view" else None
    views = [v[..., ::-1] if n == mirrored_view else v for n, v in enumerate(trial.frames)]
    cameras = trial.cameras[::-1] if wrong == "swapped calibrations" else trial.cameras
    path = write_simulated_trial(folder, replace(trial, frames=views, cameras=cameras))
    unwanted = ["#"] + ["ct ="] * (not has_ct) + ["side ="] * (joint == "spine")
    path.write_text(re.sub(rf"(?m)^({'|'.join(unwanted)}).*\n", "", path.read_text()).lstrip())
    if not has_ct:
        (folder / "ct.nrrd").unlink()

    facts = {
        "joint": joint,
        "side": None if joint == "spine" else trial.side,
        "source": source,
        "bones": list(trial.tracked),
        "wrong_input": wrong,
        "mirrored_view": mirrored_view,
        "has_ct": has_ct,
        **asdict(conditions),
        "true_projections": [camera.projection.tolist() for camera in truth.cameras],
        "camera_errors": [
            (np.linalg.inv(true.extrinsic) @ given.extrinsic).round(9).tolist()
            for true, given in zip(truth.cameras, trial.cameras, strict=True)
        ],
        "largest_step": {bone: largest_step(trial, bone) for bone in trial.tracked},
        "in_field": {bone: shares.round(3).tolist() for bone, shares in truth.in_field.items()},
        "burnt_out": burnt_out(trial, truth.cameras),
    }
    (folder / "facts.part").write_text(json.dumps(facts))
    (folder / "facts.part").rename(folder / "facts.json")


def burnt_out(trial, cameras):
    """For each bone, frame and view, the share of the model that lies on white pixels."""
    shares = {}
    for label, bone in enumerate(trial.tracked, 1):
        indices = np.argwhere(trial.labels.voxels == label)[::53, ::-1]
        points = transform_points(trial.labels.affine, indices)
        shares[bone] = []
        for frame, pose in enumerate(trial.poses[bone]):
            pixels = (camera.project(transform_points(pose, points)) for camera in cameras)
            greys = (
                ndimage.map_coordinates(view[frame], place.T[::-1], order=0)
                for view, place in zip(trial.frames, pixels, strict=True)
            )
            shares[bone].append([round(float(np.mean(grey == 255)), 3) for grey in greys])
    return shares


def largest_step(trial, bone):
    """The most that a bone moves between frames, in mm at the CT's centre and in degrees."""
    centre = (trial.ct.affine @ [*np.divide(trial.ct.voxels.shape[::-1], 2), 1])[:3]
    poses = trial.poses[bone]
    steps = [pose_error(*poses[n : n + 2], centre) for n in range(len(poses) - 1)]
    return np.max(steps, axis=0).round(2).tolist()


def draw_skeletons(draw, joint, wrong, rng):
    """Where the bones come from, the skeleton to film, and any other one to scan."""
    stretch = rng.uniform(0.97, 1.1) * rng.uniform(0.97, 1.03, 3)

    def resized(bones):
        return {n: Mesh(mesh.vertices * stretch, mesh.faces) for n, mesh in bones.items()}

    if joint == "spine":
        bones = resized(vertebrae(draw))
        order = rng.permutation(list(bones)).tolist()
        # Each tracked level of the other person has another vertebra.
        other = [bones[name] for name in (order[3], order[4], *order[:3])]
        scanned = skeletons.spine_skeleton(other) if wrong == "other person" else None
        return " ".join(order), skeletons.spine_skeleton([bones[n] for n in order]), scanned
    if joint == "knee":
        side = str(rng.choice(list(OPPOSITE)))
        person, stranger = rng.choice(draw.people, 2, replace=False).tolist()
        person = draw.knees if rng.random() < 0.5 else person
        others = {"other side": (person, OPPOSITE[side]), "other person": (stranger, side)}
        filmed, scanned = (
            who and skeletons.knee_skeleton(resized(knee(*who)), who[1])
            for who in ((person, side), others.get(wrong))
        )
        return person if person == draw.knees else f"llp26 {person}", filmed, scanned
    side = draw.foot_and_hip
    if joint == "ankle":
        names = "tibia", "fibula", "talus", "calcaneus", "tarsals", "metatarsals"
        build, bones = skeletons.ankle_skeleton, {n: vsd("z013", n, side) for n in names}
    else:
        build, bones = skeletons.hip_skeleton, {n: vsd("z013", n, side) for n in ("hip", "femur")}
        bones["other hip"] = vsd("z013", "hip", OPPOSITE[side])
    bones = resized(bones)
    # The true other side belongs to the other draw, so a mirror image stands in for it.
    other = {name: mesh.mirrored() for name, mesh in bones.items()}
    return (
        "z013",
        build(bones, side),
        build(other, OPPOSITE[side]) if wrong == "other side" else None,
    )


def vsd(person, bone, side):
    (path,) = [
        path
        for folder in ("vsd-lower-limb", "vsd-foot-and-hip")
        for path in (data_folder() / "bones" / folder).glob(
            f"{person}_{bone.title()}_{side[0].upper()}.ply"
        )
    ]
    return read_mesh(path)


def knee(person, side):
    if isinstance(person, str):
        return {name: vsd(person, name, side) for name in ("femur", "tibia", "patella", "fibula")}
    bones = shipped_person(person)
    return bones if side == "left" else {name: mesh.mirrored() for name, mesh in bones.items()}


def vertebrae(draw):
    bones, marks = data_folder() / "bones", {}
    with (bones / "tables" / "verse-l1-landmarks.csv").open() as table:
        for name, mark, *place in list(csv.reader(table))[1:]:
            marks.setdefault(name, {})[mark] = np.array(place, float)
    return {
        name.split("_")[0]: skeletons.upright_vertebra(
            read_mesh(bones / "verse-l1" / f"{name}.ply"), *(marks[name][mark] for mark in "ADI")
        )
        for name in sorted(marks)[draw.vertebrae]
    }
