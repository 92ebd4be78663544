import csv
import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from osteoshape import read_tracking
from osteoshape.cli.app import app
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, move_pose
from osteoshape.io.calibration import write_camera
from osteoshape.io.meshes.writer import write_ply
from osteoshape.io.poses import read_poses, write_poses
from osteoshape.io.shipped import shipped_knee
from osteoshape.io.trials.axes import read_axes, write_axes
from osteoshape.kinematics.axes import anatomical_frame
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Bone
from osteoshape.simulation.anatomy import knee_bones
from osteoshape.simulation.fluoroscope import biplane_cameras
from osteoshape.simulation.motion import Articulation

FLEXION = 0, 30, 60
BONES = "femur", "tibia", "patella"


@pytest.fixture(scope="module")
def knee():
    bones = knee_bones(shipped_knee())
    return bones, [Articulation(bones, "left").poses(angle) for angle in FLEXION]


def write_case(folder, knee, side="left", mirrored=False, bones=BONES[:2]):
    """A trial and its poses. The knee bends by 60° and its tibia turns inwards by 11°."""
    meshes, postures = knee
    flip = np.diag([-1.0 if mirrored else 1, 1, 1, 1])
    (folder / "frames").mkdir(parents=True)
    write_camera(folder / "camera.txt", biplane_cameras(64, 70)[0])
    for frame in range(3):
        Image.new("L", (64, 64)).save(folder / f"frames/{frame}.png")
    text = f'side = "{side}"\n' if side else ""
    text += '[[view]]\ncalibration = "camera.txt"\nframes = "frames"\n'
    for name in bones:
        mesh = meshes[name]
        write_ply(folder / f"{name}-model.ply", Mesh(mesh.vertices @ flip[:3, :3], mesh.faces))
        text += f'[[bone]]\nname = "{name}"\nmodel = "{name}-model.ply"\n'
    (folder / "trial.toml").write_text(text)
    fits = [
        Fit(n, name, Status.OK, flip @ poses[name] @ flip, covariance=0.01 * np.eye(6))
        for n, poses in enumerate(postures)
        for name in bones
    ]
    write_poses(folder / "poses.csv", fits)
    return folder


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def run(folder, *options):
    """What was printed, and the table's rows by joint."""
    arguments = ["kinematics", folder / "trial.toml", folder / "poses.csv", "-o", folder, *options]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    joints = {}
    for row in csv.DictReader((folder / "kinematics.csv").read_text("utf-8").splitlines()):
        joints.setdefault(row["joint"], []).append(row)
    return result.stdout, joints


def column(rows, name):
    return np.array([row[name] for row in rows], float)


def test_left_and_right_knees_bend_and_turn_inwards_alike(tmp_path, knee):
    _, left = run(write_case(tmp_path / "left", knee, bones=BONES))
    _, right = run(write_case(tmp_path / "right", knee, "right", mirrored=True, bones=BONES))
    rows = left["tibiofemoral"]
    assert np.diff(column(rows, "flexion_deg")) == pytest.approx([30, 30], abs=1.5)
    assert np.diff(column(rows, "internal_rotation_deg")).sum() == pytest.approx(11, abs=3)
    assert np.diff(column(left["patellofemoral"], "flexion_deg")) == pytest.approx([21, 21], abs=2)
    assert (column(rows, "medial_point_lateral_mm") < -10).all()
    assert {row["poses"] for row in rows} == {"as in poses.csv"}
    for joint, rows in left.items():
        for name in (name for name, cell in rows[0].items() if cell and "_" in name):
            assert column(right[joint], name) == pytest.approx(column(rows, name), abs=0.5), name


@pytest.mark.parametrize(("side", "cause"), [(None, "which side"), ("right", "femur: ")])
def test_a_missing_or_wrong_side_gives_a_note_and_the_plain_motion(tmp_path, knee, side, cause):
    printed, joints = run(write_case(tmp_path, knee, side, bones=BONES[::2]))
    assert cause in printed and cause in (tmp_path / "kinematics.html").read_text("utf-8")
    assert list(joints) == ["patella on femur"]
    assert "flexion_deg" not in joints["patella on femur"][0]
    assert column(joints["patella on femur"], "turn_x_deg") == pytest.approx([0, 21, 42])


def test_two_femurs_are_not_paired_by_guessing(tmp_path, knee):
    edit(write_case(tmp_path, knee, bones=BONES) / "poses.csv", "patella", "femur 2")
    edit(tmp_path / "trial.toml", '"patella"', '"femur 2"')
    printed, joints = run(tmp_path)
    assert "more than one femur" in printed and "tibiofemoral" not in joints
    assert list(run(tmp_path, "--reference", "femur", "--moving", "tibia")[1]) == ["tibiofemoral"]


def test_any_two_bones_can_be_paired_and_their_names_stay_text(tmp_path, knee):
    edit(write_case(tmp_path, knee, bones=BONES) / "trial.toml", '"patella"', '"<b>$cap"')
    edit(tmp_path / "poses.csv", "patella", "<b>$cap")
    _, joints = run(tmp_path, "--reference", "<b>$cap", "--moving", "femur")
    assert column(joints["femur on <b>$cap"], "turn_x_deg") == pytest.approx([0, -21, -42])
    assert "<b>" not in (tmp_path / "kinematics.html").read_text("utf-8")


def test_edited_axes_are_used_and_their_file_is_left_as_it_is(tmp_path, knee):
    before = column(run(write_case(tmp_path, knee))[1]["tibiofemoral"], "flexion_deg")
    path = tmp_path / "femur-axes.mrk.json"
    write_axes(path, read_axes(path) @ move_pose(np.eye(4), np.zeros(3), [0, 0, 0], [7, 0, 0]))
    path.write_text(own := json.dumps(json.loads(path.read_text()), indent=7))
    edit(tmp_path / "trial.toml", 'name = "femur"', f'name = "femur"\naxes = "{path.name}"')
    after = column(run(tmp_path)[1]["tibiofemoral"], "flexion_deg")
    assert after == pytest.approx(before + 7, abs=1e-3)
    assert path.read_text() == own


def test_an_origin_far_down_the_shaft_gives_angles_but_no_closest_points(tmp_path, knee):
    far = anatomical_frame(knee[0]["tibia"], "tibia", "left") @ make_pose(np.eye(3), [0, 0, -500])
    write_axes(write_case(tmp_path, knee) / "far.mrk.json", far)
    edit(tmp_path / "trial.toml", 'name = "tibia"', 'name = "tibia"\naxes = "far.mrk.json"')
    printed, joints = run(tmp_path)
    assert "no closest points" in printed and "medial_gap_mm" not in joints["tibiofemoral"][0]


def test_a_bone_that_was_never_found_gives_lost_rows(tmp_path, knee):
    fits = [Fit(0, "femur", Status.OK, np.eye(4)), Fit(0, "tibia", Status.LOST, None)]
    write_poses(write_case(tmp_path, knee) / "poses.csv", fits)
    for [row] in run(tmp_path)[1].values():
        assert (row["status"], row["flexion_deg"], row["medial_gap_mm"]) == ("lost", "", "")


def test_a_shape_models_poses_need_its_fitted_surface(tmp_path, knee):
    _, expected = run(write_case(tmp_path, knee))
    edit(tmp_path / "trial.toml", "femur-model.ply", "shipped:femur")
    with pytest.raises(InputError, match=r"femur\.ply is missing"):
        run(tmp_path)
    (tmp_path / "femur-model.ply").rename(tmp_path / "femur.ply")
    assert run(tmp_path)[1] == expected


@pytest.mark.parametrize(
    ("fit", "options", "cause"),
    [
        (Fit(0, "radius", Status.OK, np.eye(4)), [], "poses.csv.*no row is of"),
        (Fit(3, "femur", Status.OK, np.eye(4)), [], "poses.csv.*frame 3"),
        (Fit(0, "femur", Status.OK, np.eye(4)), ["--moving", "ulna"], "no bone named 'ulna'"),
        (
            Fit(0, "femur", Status.OK, np.eye(4)),
            ["--reference", "femur", "--moving", "femur"],
            "named twice",
        ),
    ],
)
def test_poses_or_bones_of_another_trial_are_refused(tmp_path, knee, fit, options, cause):
    write_poses(write_case(tmp_path, knee) / "poses.csv", [fit])
    with pytest.raises(InputError, match=cause):
        run(tmp_path, *options)


def test_another_subjects_poses_are_refused_though_the_bones_have_the_same_names(tmp_path, knee):
    table = write_case(tmp_path, knee) / "poses.csv"
    femur = knee[0]["femur"]
    other = Bone("femur", Mesh(femur.vertices + np.array([3, 0, 4]), femur.faces))
    write_poses(table, read_poses(table), [other])
    with pytest.raises(InputError, match=r"poses\.csv.*'femur' are for another model.* 5\.0 mm"):
        run(tmp_path)
    write_poses(table, read_poses(table), [Bone("femur", femur)])
    assert len(read_tracking(tmp_path / "trial.toml", table).fits) == 6
