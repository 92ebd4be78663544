"""One pair of frames, tracked from each way of writing its calibration."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import make_pose, pose_error
from osteoshape.io.calibration import write_camera
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.tracker import Tracker

SIDE = 320
K = [[2400, 0, 159.5], [0, 2400, 159.5], [0, 0, 1]]
CORNERS = np.random.default_rng(3).uniform(-1, 1, (14, 3)) * [25, 40, 30]
TURNS = Rotation.from_euler("yx", [[-35, 25], [35, 20]], degrees=True).as_matrix()
CAMERAS = [Camera(K, turn, [4, -3, 900], SIDE, SIDE) for turn in TURNS]
TO_FIRST_SOURCE = np.diag([1, -1, -1, 1]) @ CAMERAS[0].extrinsic
START = make_pose(Rotation.from_rotvec([0.02, -0.01, 0.02]).as_matrix(), np.array([1, -1, 0.5]))


def shadow(camera, k1):
    ends = CORNERS[ConvexHull(camera.project(CORNERS)).vertices]
    rim = np.linspace(ends, np.roll(ends, -1, axis=0), 20, axis=1).reshape(-1, 3)
    rays = (camera.project(rim) - 159.5) / 2400
    pixels = 159.5 + 2400 * rays * (1 + k1 * (rays**2).sum(axis=1, keepdims=True))
    picture = Image.new("L", (SIDE * 8, SIDE * 8), 200)
    ImageDraw.Draw(picture).polygon(((pixels + 0.5) * 8).ravel().tolist(), 60)
    return np.random.default_rng(0).normal(picture.reduce(8), 1).astype(np.uint8)


def tracked(folder, formats, world=None, unit_mm=1, mirrored=False, k1=0):
    """The pose in the world of `CAMERAS`, from a trial that is written in another."""
    world = np.eye(4) if world is None else world
    hull = ConvexHull(CORNERS)
    faces = [
        face if np.cross(*np.diff(CORNERS[face], axis=0)) @ plane[:3] > 0 else face[::-1]
        for face, plane in zip(hull.simplices, hull.equations, strict=True)
    ]
    lines = [f"v {x} {y} {z}\n" for x, y, z in CORNERS]
    lines += [f"f {a} {b} {c}\n" for a, b, c in np.add(faces, 1)]
    (folder / "part.obj").write_text("".join(lines))
    text = '[[bone]]\nname = "part"\nmodel = "part.obj"\nmaterial = "metal"\n'
    text += f"start = {(world @ START).tolist()}\n"
    for n, (camera, format) in enumerate(zip(CAMERAS, formats, strict=True)):
        Image.fromarray(shadow(camera, k1)[:, :: -1 if mirrored else 1]).save(folder / f"{n}.png")
        extrinsic = camera.extrinsic @ np.linalg.inv(world)
        moved = replace(camera, R=extrinsic[:3, :3], t=extrinsic[:3, 3] / unit_mm)
        write_camera(folder / f"{n}.cal", moved, format, lens=(k1, *[0] * 7), pixel_mm=0.5)
        text += f'[[view]]\ncalibration = "{n}.cal"\nframes = "{n}.png"\n'
        text += mirrored * "mirrored = true\n" + (unit_mm == 10) * 'units = "cm"\n'
    (folder / "trial.toml").write_text(text)
    [[fit]] = Tracker(read_trial(folder / "trial.toml")).track()
    assert fit.status == "ok", fit.reason
    return np.linalg.inv(world) @ fit.pose


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    pose = tracked(tmp_path_factory.mktemp("reference"), ["mayacam2"] * 2)
    assert max(pose_error(pose, np.eye(4), np.zeros(3))) < 0.2
    return pose


@pytest.mark.parametrize(
    ("formats", "options"),
    [
        *(([format] * 2, {}) for format in ("mayacam1", "dlt", "vtk", "krt")),
        (["jointtrack", "mayacam2"], {"world": TO_FIRST_SOURCE}),
        (["dlt", "mayacam1"], {"unit_mm": 10, "mirrored": True}),
        (["mayacam2", "krt"], {"k1": 5}),
    ],
)
def test_each_format_gives_the_same_pose(tmp_path, reference, formats, options):
    pose = tracked(tmp_path, formats, **options)
    millimetres, degrees = pose_error(pose, reference, np.zeros(3))
    assert millimetres < 0.05 and degrees < 0.05
