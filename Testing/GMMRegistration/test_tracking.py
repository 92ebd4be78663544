import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

pytest.importorskip("slicer")

from GMMRegistrationLib import GMMRegistrationLogic

from osteoshape.cli.app import app
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, move_pose, pose_error, transform_points
from osteoshape.geometry.volume import Volume
from osteoshape.io.images.volumes import read_volume, write_volume
from osteoshape.io.poses import read_poses
from osteoshape.io.trial_file import read_trial
from osteoshape.registration.fit import Status
from Testing.GMMRegistration.small_trial import FLIP, pixel_to_ras
from Testing.support.rigs import read_camera

PARENT = make_pose(Rotation.from_rotvec([0.4, -0.9, 0.2]).as_matrix(), [40, -25, 310])
RAS = np.diag([*FLIP, 1])


def command_line(trial, output):
    result = CliRunner().invoke(app, ["track", str(trial), "-o", str(output)])
    assert result.exit_code == 0, result.output
    return read_poses(output / "poses.csv")


@pytest.fixture(scope="module")
def expected(demo_trial, tmp_path_factory):
    return command_line(demo_trial, tmp_path_factory.mktemp("results"))


def assert_same_poses(logic, expected, mm, degrees):
    centres = {bone.name: bone.mesh.centre for bone in logic.getTrial().bones}
    found = logic.getFits()
    assert [(f.frame, f.bone, f.status) for f in found] == [
        (f.frame, f.bone, f.status) for f in expected
    ]
    errors = [
        pose_error(ours.pose, theirs.pose, centres[ours.bone])
        for ours, theirs in zip(found, expected, strict=True)
        if theirs.pose is not None
    ]
    assert len(errors) > len(expected) / 2
    assert (np.max(errors, axis=0) < (mm, degrees)).all(), np.max(errors, axis=0)


def add_views(session, logic, trial):
    for name in "cam1", "cam2":
        frames = [np.array(Image.open(file)) for file in sorted((trial.parent / name).iterdir())]
        logic.addView(session.add_sequence(frames, name), trial.parent / f"{name}.txt")


def add_segments(logic, segmentation, ct, trial):
    for bone in tomllib.loads(trial.read_text())["bone"]:
        segment, own_ct = f"Segment_{bone['label']}", ct if "ct" in bone else None
        logic.addBone(segmentation, segment, bone["name"], bone.get("start"), ct=own_ct)


def test_a_loaded_trial_gives_the_command_lines_poses(logic, demo_trial, expected):
    logic.loadTrial(demo_trial)
    logic.track()
    assert_same_poses(logic, expected, 1e-4, 1e-4)


def test_model_nodes_give_the_command_lines_poses(session, logic, demo_trial, expected):
    add_views(session, logic, demo_trial)
    scan = read_volume(demo_trial.parent / "ct.nrrd")  # Slicer's reader rounds the last bits.
    ct = session.add_volume(scan.voxels, RAS @ scan.affine)
    for bone in read_trial(demo_trial).bones:
        model = session.add_model(Mesh(bone.mesh.vertices * FLIP, bone.mesh.faces))
        logic.addBone(model, name=bone.name, start=bone.start, ct=ct)
    logic.track()
    assert_same_poses(logic, expected, 1e-4, 1e-4)


@pytest.fixture(scope="module", params=["demo", "knee-simulated"])
def segmented(request, tmp_path_factory):
    """A short trial whose bones are labels of `bones.nrrd`, and the command's poses for it."""
    if request.param == "demo":
        return request.getfixturevalue("demo_trial"), request.getfixturevalue("expected")
    source = request.getfixturevalue("data") / "xray" / request.param
    folder = tmp_path_factory.mktemp("segmented") / "trial"
    shutil.copytree(
        source, folder, ignore=lambda at, names: sorted(names)[3:] if Path(at) != source else []
    )
    return folder / "trial.toml", command_line(folder / "trial.toml", folder.parent / "results")


@pytest.mark.parametrize(
    "parent",
    [None, PARENT],
    ids=["alone", "under a transform"],
)
def test_a_segmented_ct_gives_the_command_lines_poses(session, logic, segmented, tmp_path, parent):
    trial, expected = segmented
    labels = trial.parent / "bones.nrrd"
    unmoved = read_volume(labels)
    if parent is not None:
        # The transform brings the segmentation to where the command line's file has it.
        labels = tmp_path / "displaced.nrrd"
        write_volume(labels, Volume(unmoved.voxels, np.linalg.inv(parent) @ unmoved.affine))
    segmentation = session.load_segmentation(labels)
    if parent is not None:
        session.put_under(segmentation, RAS @ parent @ RAS)
    add_views(session, logic, trial)
    add_segments(logic, segmentation, session.load_volume(trial.parent / "ct.nrrd"), trial)
    logic.track()
    assert_same_poses(logic, expected, 0.01, 0.01)


def test_tracking_goes_on_in_a_reopened_scene(session, logic, demo_trial, expected, tmp_path):
    logic.loadTrial(demo_trial)
    logic.removeBone("patella")
    logic.track(range(2))
    reopened = GMMRegistrationLogic(session.reopen(tmp_path).scene)
    reopened.track(range(2, 4))
    assert_same_poses(reopened, [fit for fit in expected if fit.bone != "patella"], 0.3, 0.7)


def test_a_pinned_pose_stays_and_a_placed_one_snaps(logic, demo_trial, expected):
    logic.loadTrial(demo_trial)
    femur = logic.getTrial().bones[0].mesh.centre
    truth = next(fit.pose for fit in expected if (fit.frame, fit.bone) == (1, "femur"))
    rough = move_pose(truth, femur, [4, -3, 3], [2, 3, 0])
    logic.setPose("femur", 1, rough, pinned=True)
    logic.track([1])
    assert np.allclose(logic.getPose("femur", 1), rough, rtol=0, atol=1e-9)
    assert logic.getFit("femur", 1).status is not Status.OK
    logic.setPinned("femur", 1, False)
    logic.track([1])
    assert max(pose_error(logic.getPose("femur", 1), truth, femur)) < 0.7


def test_the_console_manual_runs(session, demo_trial, expected, monkeypatch):
    monkeypatch.chdir(demo_trial.parents[2])
    session.load_segmentation(demo_trial.parent / "bones.nrrd").SetName("bones")
    session.load_volume(demo_trial.parent / "ct.nrrd")
    femur = read_trial(demo_trial).bones[0].mesh
    truth = next(fit.pose for fit in expected if (fit.frame, fit.bone) == (2, "femur"))
    manual = (Path(__file__).parents[2] / "docs/tasks/scripting.md").read_text(encoding="utf-8")
    console = {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        if "femur outline" in example:
            pixels = read_camera(demo_trial.parent / "cam1.txt").project(
                transform_points(truth, femur.vertices)
            )
            volume = console["logic"].getViews()["cam1"].volume
            session.add_curve(pixel_to_ras(volume, left_edge(pixels))).SetName("femur outline")
        exec(example, console)
    assert len(read_poses(Path("poses.csv"))) == len(expected)
    assert max(pose_error(console["logic"].getPose("femur", 2), truth, femur.centre)) < 2


def left_edge(pixels):
    """The leftmost of the pixels in every few rows."""
    rows = np.round(pixels[:, 1])
    bands = [pixels[rows == row] for row in np.unique(rows)[8:-8:3]]
    return np.array([band[band[:, 0].argmin()] for band in bands])
