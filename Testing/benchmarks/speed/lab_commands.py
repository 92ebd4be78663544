"""What the commands around tracking cost, from start to exit, on small and large inputs."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile
from scipy.spatial.transform import Rotation

from osteoshape.geometry.rigid import make_pose
from osteoshape.io.calibration.undistortion import read_undistortion
from osteoshape.io.files.tables import write_rows
from osteoshape.io.poses import write_poses
from osteoshape.registration.fit import Fit, Status
from Testing.benchmarks.common import command_cost, python_cost, table
from Testing.support import rigs
from Testing.support.sliding import HEIGHTS, write_trial

_SCIPY = """
import sys, numpy, tifffile
from scipy.ndimage import map_coordinates
table = numpy.load(sys.argv[1])[::-1]
with tifffile.TiffFile(sys.argv[2]) as raw, tifffile.TiffWriter(sys.argv[3]) as corrected:
    for page in raw.pages:
        corrected.write(map_coordinates(page.asarray(), table, order=1))
"""


def line(what, size, cost, baseline="", of=None):
    ratio = f"{cost.seconds / of:.2f} × {baseline}" if of else ""
    return [f"`{what}`", "Command", size, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", ratio]


def raw_frames(folder, side, count):
    intensifier, camera, beads = rigs.Intensifier(side), rigs.rig_camera(side, 20), rigs.cube()
    grid, cube, raw = (folder / f"{name}.tif" for name in ("grid", "cube", "raw"))
    lut, image = folder / "undistortion_LUT.csv", intensifier.grid(pitch=side / 42)
    tifffile.imwrite(grid, image)
    yield line("undistort", f"{side}² grid", command_cost("undistort", grid, "-o", folder))

    tifffile.imwrite(cube, intensifier.beads(camera, np.array(list(beads.values()))))
    write_rows(folder / "beads.csv", [[name, *at] for name, at in beads.items()])
    pixels = intensifier.raw_pixels().ravel()
    true = intensifier.straighten(pixels)
    clicks = rigs.identify(camera, beads, 4).items()
    seen = {name: pixels[np.abs(true - complex(*at)).argmin()] for name, at in clicks}
    write_rows(folder / "seen.csv", [[name, at.real, at.imag] for name, at in seen.items()])
    inputs = cube, folder / "beads.csv", folder / "seen.csv", "--undistortion", lut
    yield line("calibrate", f"{side}², raw", command_cost("calibrate", *inputs, "-o", folder))

    tifffile.imwrite(raw, np.broadcast_to(image, (count, side, side)))
    np.save(folder / "table.npy", read_undistortion(lut))
    plain = python_cost("-c", _SCIPY, folder / "table.npy", raw, folder / "frames_UND.tif")
    (folder / "frames_UND.tif").unlink()
    cost = command_cost("undistort", lut, "--frames", raw, "-o", folder)
    yield line("undistort --frames", f"{count:,} of {side}²", cost, "SciPy's loop", plain.seconds)


def exchange(folder, count):
    trial, poses = write_trial(folder, 2), folder / "poses.csv"
    for view in "ab":
        for frame in range(2, count):
            os.link(folder / view / "0.png", folder / view / f"{frame}.png")
    turns = Rotation.from_rotvec(np.outer(np.linspace(0.2, 1, count), [1, 0.2, 0])).as_matrix()
    write_poses(
        poses,
        [
            Fit(frame, bone, Status.OK, make_pose(turn, [0, height, 0]), covariance=np.eye(6) / 99)
            for frame, turn in enumerate(turns)
            for bone, height in HEIGHTS.items()
        ],
    )
    size = f"{count * len(HEIGHTS):,} poses"
    for to in "tra", "jts", "slicer", "mot":
        cost = command_cost("export", trial, poses, "--to", to, "--rate", 100, "-o", folder / to)
        yield line(f"export --to {to}", size, cost)


def study(folder, count):
    trials = [write_trial(folder / f"s{number}", 1 + number % 3) for number in range(count)]
    converting = "convert-calibration", folder / "s0/a.txt", "--to", "dlt", "-o", folder / "a.csv"
    yield line("convert-calibration", "One camera", command_cost(*converting))
    for _ in "compiled", "timed":
        one = command_cost("track", trials[0], "-o", folder / "one")
    for size in f"{count} trials of 2 pairs", "The same, unchanged":
        cost = command_cost("batch", *trials, "-o", folder / "study")
        yield line("batch", size, cost, "`track` on each in turn", count * one.seconds)


def rows():
    cases = [(raw_frames, 512, 1000), (raw_frames, 2048, 50), (exchange, 30), (exchange, 3000)]
    with TemporaryDirectory() as name:
        for measure, *sizes in *cases, (study, 8):
            (folder := Path(name, "case")).mkdir()
            yield from measure(folder, *sizes)
            shutil.rmtree(folder)


if __name__ == "__main__":
    header = ["What", "Interface", "Input", "Seconds", "Peak MB", "Against"]
    table("lab-commands", header, rows())
