import csv
import re
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from osteoshape.cli.app import app
from osteoshape.errors import InputError
from osteoshape.io.images.volumes import read_volume
from osteoshape.io.shipped import shipped_knee
from osteoshape.io.trial_file import read_trial
from osteoshape.simulation.knee import simulate_knee
from Testing.GibbsShapePrior.discs import dice

SMALL = ["--frames", "3", "--size", "512"]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def poses_of(path, bone):
    rows = [
        row
        for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())
        if row["bone"] == bone
    ]
    return np.array(
        [[[row[f"m{i}{j}"] for j in range(4)] for i in range(3)] for row in rows], float
    )


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = run("demo", "-o", folder, *SMALL)
    assert result.exit_code == 0
    return folder, result.stdout


@pytest.mark.parametrize("name", ["femur", "tibia"])
def test_the_printed_error_is_that_of_the_written_poses_and_is_small(demo, name):
    folder, printed = demo
    found, true = (poses_of(folder / file, name) for file in ("poses.csv", "trial/reference.csv"))
    [bone] = [bone for bone in read_trial(folder / "trial/trial.toml").bones if bone.name == name]
    mm = np.linalg.norm((found - true) @ [*bone.mesh.centre, 1], axis=1)
    degrees = np.degrees(np.arccos(((found * true)[..., :3].sum(axis=(1, 2)) - 1) / 2))
    [line] = re.findall(rf"^{name} .*°$", printed, re.MULTILINE)
    assert list(map(float, re.findall(r"\d+\.\d+", line))) == pytest.approx(
        [np.median(mm), np.median(degrees), mm.max(), degrees.max()], abs=0.006
    )
    assert mm.max() < 1 and degrees.max() < 2


def curve_of(path, name):
    rows = csv.DictReader(path.read_text("utf-8").splitlines())
    return np.array([row[name] for row in rows if row["joint"] == "tibiofemoral"], float)


def test_the_knee_bends_as_simulated_and_the_printed_error_is_the_tables(demo, tmp_path):
    folder, printed = demo
    run("kinematics", folder / "trial/trial.toml", folder / "trial/reference.csv", "-o", tmp_path)
    found, true = (curve_of(each / "kinematics.csv", "flexion_deg") for each in (folder, tmp_path))
    assert found - found[0] == pytest.approx([0, 3, 6], abs=0.6)
    shown = re.findall(r"Flexion \(°\) +([\d.]+) +([\d.]+)", printed)[0]
    errors = abs(found - true)
    assert list(map(float, shown)) == pytest.approx([np.median(errors), errors.max()], abs=0.006)


def test_the_demos_kinematics_are_those_of_its_smoothed_poses(demo, tmp_path):
    folder, _ = demo
    run("kinematics", folder / "trial/trial.toml", folder / "smoothed.csv", "-o", tmp_path)
    for name in "adduction_deg", "anterior_mm_sd", "medial_gap_mm":
        ours, again = (curve_of(each / "kinematics.csv", name) for each in (folder, tmp_path))
        assert again == pytest.approx(ours, abs=2e-4)
    assert ",smoothed," in (folder / "kinematics.csv").read_text("utf-8")


def test_the_printed_dice_is_that_of_the_tracked_labels_and_is_high(demo):
    folder, printed = demo
    truth = simulate_knee(shipped_knee(), frames=1, size=512).labels.voxels
    labels = read_volume(folder / "trial/bones.nrrd").voxels
    for value, name in enumerate(["femur", "tibia", "patella"], 1):
        [shown] = re.findall(rf"Dice.*{name} ([\d.]+)", printed)
        assert float(shown) == pytest.approx(dice(labels == value, truth == value), abs=6e-4)
        assert 0.9 < float(shown) < 1


def test_the_demo_reports_the_femurs_components(demo):
    assert "femur-01" in (demo[0] / "components/scores.csv").read_text("utf-8")
    assert "simulated femurs" in (demo[0] / "components/report.html").read_text("utf-8")


def test_the_demo_says_that_it_is_a_simulation_and_writes_a_report(demo):
    folder, printed = demo
    assert "This is a simulation" in printed
    assert "patella" in (folder / "report.html").read_text("utf-8")


def test_tracking_the_demos_trial_without_its_truth_gives_the_same_poses(demo, tmp_path):
    folder, _ = demo
    shutil.copytree(folder / "trial", tmp_path / "copy", ignore=lambda *_: ["reference.csv"])
    assert run("track", tmp_path / "copy/trial.toml", "-o", tmp_path, "--no-smooth").exit_code == 0
    assert ",raw," in (tmp_path / "kinematics.csv").read_text("utf-8")
    assert (tmp_path / "poses.csv").read_bytes() == (folder / "poses.csv").read_bytes()


def test_the_demo_runs_again_in_its_own_folder(demo, tmp_path):
    shutil.copytree(demo[0], tmp_path, dirs_exist_ok=True)
    assert run("demo", "-o", tmp_path, "--frames", "1", "--size", "512").exit_code == 0
    assert len(poses_of(tmp_path / "poses.csv", "femur")) == 1


@pytest.mark.parametrize(
    "name", ["trial/trial.toml", "poses.csv", "kinematics.csv", "report.html", "prior.npz"]
)
def test_a_users_own_trial_and_results_are_left_alone(tmp_path, name):
    own = tmp_path / name
    own.parent.mkdir(exist_ok=True)
    own.write_text("mine")
    with pytest.raises(InputError, match=own.name):
        run("demo", "-o", tmp_path, *SMALL)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [own]
    assert own.read_text() == "mine"
