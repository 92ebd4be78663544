"""What the commands around tracking cost, on a usual input and on one ten times as large."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile

import osteoshape
from osteoshape.geometry.rigid import move_pose
from osteoshape.io.files.tables import write_rows
from osteoshape.io.meshes.reader import read_mesh
from osteoshape.registration.decisions import Decisions
from osteoshape.workflows.record import Record
from osteoshape.workflows.study.names import MEMBERS, TRIALS
from Testing.benchmarks.common import command_cost, table
from Testing.benchmarks.speed import panel_trials, specimen_files
from Testing.support import rigs

SIDE = 768


def raw_frames(folder, times):
    intensifier, beads = rigs.Intensifier(SIDE), rigs.cube()
    grid, cube, raw = (folder / f"{name}.tif" for name in ("grid", "cube", "raw"))
    tifffile.imwrite(grid, image := intensifier.grid(pitch=SIDE / 42))
    tifffile.imwrite(raw, np.broadcast_to(image, (100 * times, SIDE, SIDE)))
    yield "undistort", "100 frames", command_cost("undistort", grid, "--frames", raw, "-o", folder)

    write_rows(folder / "beads.csv", [[name, *at] for name, at in beads.items()])
    pixels, inputs = intensifier.raw_pixels().ravel(), []
    true = intensifier.straighten(pixels)
    for number in range(times):
        camera = rigs.rig_camera(SIDE, 20 + 7 * number)
        inputs += [cube.with_stem(f"cube{number}"), folder / f"seen{number}.csv"]
        image = intensifier.beads(camera, np.array([*beads.values()]), seed=number)
        tifffile.imwrite(inputs[-2], image)
        clicks = rigs.identify(camera, beads, 4).items()
        seen = {name: pixels[np.abs(true - complex(*at)).argmin()] for name, at in clicks}
        write_rows(inputs[-1], [[name, at.real, at.imag] for name, at in seen.items()])
    inputs.insert(1, folder / "beads.csv")
    options = "--undistortion", folder / "undistortion_LUT.csv", "-o", folder
    yield "calibrate", "1 image", command_cost("calibrate", *inputs, *options)


def tracked_knee(folder, frames):
    """A simulated knee that bends to and fro, with results as tracking would leave them."""
    knee = osteoshape.simulate_trial(folder / "knee", frames=12, size=SIDE)
    path = panel_trials.write_trial(knee, folder / "trial", frames, SIDE)
    trial, random = osteoshape.read_trial(path), np.random.default_rng(0)
    centres = {bone.name: bone.mesh.centre for bone in trial.bones}
    fits = [
        replace(fit, pose=move_pose(fit.pose, centres[fit.bone], *random.normal(0, 0.05, (2, 3))))
        for frame in panel_trials.true_fits(knee, frames)
        for fit in frame
    ]
    result = osteoshape.TrackingResult(trial, fits, "", Record({}, Decisions()), trial_file=path)
    result.save(folder / "results")
    return path, folder / "results"


def after_tracking(folder, times):
    trial, results = tracked_knee(folder, 100 * times)
    poses, out = results / "poses.csv", folder / "out"
    commands = {
        "kinematics": (trial, poses, "--contact", "--helical-axes", "-o", out),
        "compare": (poses, results / "smoothed.csv", "--trial", trial, "-o", out),
        "export": (trial, poses, "--to", "tra", "-o", out),
        "import": (trial, out / "femur.tra", out / "tibia.tra", "-o", folder / "imported.csv"),
        "video": (results, "-o", folder / "video.mp4"),
        "review": (results, "--reject", "femur:5-9"),
    }
    for name, arguments in commands.items():
        yield name, "100 pairs", command_cost(name, *arguments)


def study(folder, times):
    """Reviewing one trial summarises the whole study again."""
    names = [f"s{number}" for number in range(30 * times)]
    results = tracked_knee(folder, 100)[1]
    trials = folder / "study" / TRIALS
    for name in names:
        shutil.copytree(results, trials / name)
    members = {n: {"folder": n, "group": "ab"[at % 2], "failure": ""} for at, n in enumerate(names)}
    (trials.parent / MEMBERS).write_text(json.dumps(members))
    options = "--trial", folder / "trial/trial.toml", "--reject", "femur:5-9"
    yield "review", "a study of 30 trials", command_cost("review", trials / "s0", *options)


def shapes(folder, times):
    femurs, placed = folder / "femurs", folder / "s0.particles"
    specimen_files.write_meshes(femurs, specimen_files.femurs(30 * times, 10_000))
    groups = specimen_files.write_groups(folder / "groups.csv", 30 * times)
    np.savetxt(placed, read_mesh(femurs / "s0.ply").vertices[::200])
    tests = "--covariates", groups, "--group", "group", "--test", "size"
    commands = {
        "components": (femurs, "--method", "patches", *tests, "-o", folder / "out"),
        "project": (folder / "out/model.npz", femurs, "-o", folder / "scores.csv"),
        "landmarks": (femurs, "--placed", placed, "-o", folder / "landmarks"),
    }
    for name, arguments in commands.items():
        yield name, "30 femurs", command_cost(name, *arguments)


def costs(measure, times):
    with TemporaryDirectory() as name:
        return list(measure(Path(name), times))


def rows():
    for measure in raw_frames, after_tracking, study, shapes:
        large = costs(measure, 10)  # It also compiles what the usual one needs.
        for (name, given, cost), (*_, more) in zip(costs(measure, 1), large, strict=True):
            seconds = (f"{each.cpu_seconds:.1f}" for each in (cost, more))
            yield f"`{name}`", given, *seconds, f"{more.megabytes:.0f}"


if __name__ == "__main__":
    table("lab-commands", ["Command", "Usual input", "CPU seconds", "Tenfold", "Peak MB"], rows())
