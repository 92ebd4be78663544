"""A knee replacement's lowest points against a direct calculation, and its depth in one view."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

import osteoshape
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.io.poses import read_poses
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.kinematics.smoothing.centring import centre_on_trays
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Bone
from Testing.benchmarks.common import data_folder, table

# The makers' axes, to the right, forwards and upwards, in the two pairs of files.
JOINTTRACK = make_pose([[0, -1, 0], [0, 0, 1], [-1, 0, 0]], np.zeros(3))


def single_plane(biplane):
    folder, bones, fits = data_folder() / "xray/implant-single-plane", [], []
    for name, short in ("femur", "fem"), ("tibia", "tib"):
        [model] = folder.glob(f"*_{short}.stl")
        numbers = np.loadtxt(folder / f"{short}.jts", delimiter=",", skiprows=2)
        turn = Rotation.from_euler("ZXY", numbers[3:], degrees=True).as_matrix()
        bones.append(Bone(name, read_model(model)))
        fits.append(Fit(0, name, Status.OK, make_pose(turn, numbers[:3])))
    return replace(biplane, bones=bones), fits, JOINTTRACK


def direct(trial, fits, makers):
    """Each half's lowest vertex, (frames, 2, 3), medial first, in the tray's file's own axes."""
    femur, poses = trial.bones[0].mesh.vertices, {(f.frame, f.bone): f.pose for f in fits}
    across, found = femur @ makers[:3, 0], []
    for frame in sorted({fit.frame for fit in fits}):
        still, moving = (poses.get((frame, name)) for name in ("tibia", "femur"))
        if still is not None and moving is not None:
            points = transform_points(np.linalg.solve(still @ makers, moving), femur)
            found.append([k[k[:, 2].argmin()] for k in (points[across < 0], points[across > 0])])
    return np.array(found)


def in_other_files(trial, fits, mirror):
    random, flip = np.random.default_rng(0), np.diag([-1.0 if mirror else 1, 1, 1, 1])
    files = {
        bone.name: make_pose(Rotation.random(rng=random).as_matrix(), random.uniform(-99, 99, 3))
        for bone in trial.bones
    }
    bones = [
        Bone(b.name, Mesh(transform_points(files[b.name] @ flip, b.mesh.vertices), b.mesh.faces))
        for b in trial.bones
    ]
    fits = [
        replace(fit, pose=flip @ fit.pose @ flip @ np.linalg.inv(files[fit.bone]))
        for fit in fits
        if fit.pose is not None
    ]
    return replace(trial, bones=bones), fits


def lowest_points():
    folder = data_folder() / "xray/implant-biplane"
    biplane = osteoshape.read_trial(folder / "trial.toml")
    cases = {
        "implant-single-plane": single_plane(biplane),
        "implant-biplane": (biplane, read_poses(folder / "reference.csv"), np.eye(4)),
    }
    rows = []
    for name, (trial, fits, makers) in cases.items():
        exact, errors = direct(trial, fits, makers), []
        for case in (trial, fits), *(in_other_files(trial, fits, k) for k in (False, True)):
            found = analyse_motion(*case).replacement
            ours = np.stack(list(found.lowest.values()), axis=1)[found.joint.placed]
            lift = np.diff((ours - exact)[..., 2], axis=1)
            errors.append([*np.abs(ours - exact).max(axis=(0, 1))[[1, 0]], np.abs(lift).max()])
        rows.append((f"`{name}`", len(exact), *(f"{k:.2f} mm" for k in np.max(errors, axis=0))))
    table("implant-lowest", ("Recording", "Frames", "Anterior", "Lateral", "Lift-off"), rows)


def one_view():
    folder = data_folder() / "xray/implant-clips/two-views"
    both, truth = osteoshape.read_trial(folder / "trial.toml"), read_poses(folder / "reference.csv")
    starts = {fit.bone: fit.pose for fit in truth if fit.frame == 0}
    exact, rows = analyse_motion(both, truth).joints[0].curves, []
    names = "lateral_mm", "medial_lowest_anterior_mm", "lateral_lowest_anterior_mm"
    for index, view in enumerate(both.views, 1):
        bones = [replace(bone, start=starts[bone.name]) for bone in both.bones]
        trial = replace(both, views=[view], bones=bones)
        fits = osteoshape.track(trial).fits
        for what, poses in ("as tracked", fits), ("centred", centre_on_trays(trial, fits)):
            joint = analyse_motion(trial, poses).joints[0]
            errors = [(joint.curves[k].values - exact[k].values)[joint.placed] for k in names]
            rows.append(
                (f"View {index}, {what}", *(f"{np.mean(k**2) ** 0.5:.1f} mm" for k in errors))
            )
    header = "Poses", "Lateral shift", "Medial lowest point", "Lateral lowest point"
    table("implant-one-view", header, rows)


if __name__ == "__main__":
    lowest_points()
    one_view()
