import csv
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from osteoshape import __version__
from osteoshape.cli.app import app
from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.io.calibration import write_camera

CORNERS = np.array([(x, y, z) for x in (-25, 25) for y in (-15, 15) for z in (-20, 20)], float)
FACES = "1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4"
SHIFTS = np.array([[1.0, -1, 0.5], [3, 0, 1]])
NAME = "[b]box"
BONE = f"""[[bone]]
name = "{NAME}"
model = "box.obj"
material = "metal"
start = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
"""


def shadow(camera, shift):
    pixels = camera.project(CORNERS + shift)
    outline = (pixels[ConvexHull(pixels).vertices] + 0.5) * 8
    picture = Image.new("L", (camera.width * 8, camera.height * 8), 200)
    ImageDraw.Draw(picture).polygon(outline.ravel().tolist(), 60)
    noisy = np.random.default_rng(0).normal(picture.reduce(8), 2)
    return Image.fromarray(noisy.astype(np.uint8))


@pytest.fixture
def trial(tmp_path):
    """A moving box in two oblique views."""
    lines = [*(f"v {x} {y} {z}" for x, y, z in CORNERS), *(f"f {face}" for face in FACES), ""]
    (tmp_path / "box.obj").write_text("\n".join(lines))
    text = BONE
    for name, angle in ("a", -35), ("b", 35):
        rotation = Rotation.from_euler("yx", [angle, 25], degrees=True).as_matrix()
        camera = Camera(
            [[2000, 0, 160], [0, 2000, 128], [0, 0, 1]], rotation, [0, 0, 900], 320, 256
        )
        write_camera(tmp_path / f"{name}.txt", camera)
        (tmp_path / name).mkdir()
        for frame, shift in enumerate(SHIFTS):
            shadow(camera, shift).save(tmp_path / name / f"{frame}.png")
        text += f'[[view]]\ncalibration = "{name}.txt"\nframes = "{name}"\n'
    (tmp_path / "trial.toml").write_text(text)
    return tmp_path / "trial.toml"


def run(*arguments):
    command = [sys.executable, "-X", "utf8", "-m", "osteoshape", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def track(*arguments):
    """In this process, which is quicker. It raises what the command would print as an error."""
    return CliRunner().invoke(app, ["track", *map(str, arguments)], catch_exceptions=False)


def the_error(result):
    assert result.returncode == 1 and "Traceback" not in result.stderr
    [message] = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    return message


def test_the_summary_says_why_frames_are_not_ok(trial, tmp_path):
    for view in "ab":
        Image.new("L", (320, 256)).save(tmp_path / view / "1.png")
    summary = track(trial, "-o", tmp_path / "out").stdout
    _, blank = csv.DictReader((tmp_path / "out/poses.csv").read_text().splitlines())
    assert blank["status"] == "lost" and blank["reason"]
    assert f"1 of those not ok: {blank['reason']}" in " ".join(summary.split())


def test_tracking_writes_the_true_poses_a_report_and_a_summary(trial, tmp_path):
    output = tmp_path / "new folder" / "résultats"
    result = run("track", trial, "-o", output)
    assert result.returncode == 0, result.stderr
    assert f"{NAME}: 2 ok, 0 doubtful, 0 lost" in result.stdout
    written = {"poses.csv", "smoothed.csv", "kinematics.csv", "report.html", "run.json"}
    assert {path.name for path in output.glob("[!.]*")} == written
    rows = csv.DictReader((output / "poses.csv").read_text().splitlines())
    shifts = np.array([[row["m03"], row["m13"], row["m23"]] for row in rows], float)
    assert shifts == pytest.approx(SHIFTS, abs=0.2)


def test_a_run_that_fails_midway_keeps_the_earlier_result(trial, tmp_path):
    Image.new("L", (5, 4)).save(tmp_path / "b/1.png")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/poses.csv").write_text("earlier")
    with pytest.raises(InputError, match=r"1\.png: frame 1 has 5 × 4 pixels"):
        track(trial, "-o", tmp_path / "out")
    assert [path.read_text() for path in (tmp_path / "out").glob("*.*")] == ["earlier"]


def test_an_unusable_output_folder_is_refused_before_tracking(trial):
    output = trial.with_name("[x].txt")  # Brackets would be markup to the console.
    output.touch()
    result = run("track", trial, "-o", output)
    assert "a folder is needed" in the_error(result) and output.name in the_error(result)
    assert "Tracking" not in result.stderr


def test_a_missing_trial_is_named_and_nothing_is_created(tmp_path):
    with pytest.raises(InputError, match=r"\[x\]\.toml"):
        track(tmp_path / "[x].toml", "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_option_out_of_range_is_refused(trial, tmp_path):
    with pytest.raises(InputError, match="between 0 and"):
        track(trial, "-o", tmp_path, "--search-mm", "-1")


def test_the_version_option_prints_the_version():
    assert run("--version").stdout == f"osteoshape {__version__}\n"
