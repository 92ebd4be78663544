from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from osteoshape.errors import InputError
from osteoshape.geometry.camera import Camera
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.io.exchange import export_poses
from osteoshape.io.exchange.importing import read_unchecked
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.frames.numbering import Numbering
from osteoshape.registration.trial import Bone, Trial, View

LENS = [[1000, 0, 500], [0, 1000, 500], [0, 0, 1]]
TURNED = Camera(LENS, [[0, 1, 0], [0, 0, 1], [1, 0, 0]], [5, -7, 900], 1000, 1000)
AT_SOURCE = Camera(LENS, np.diag([1, -1, -1]), [0, 0, 0], 1000, 1000)
CORNERS = np.vstack([np.zeros(3), np.diag([10.0, 20, 30])])
MESH = Mesh(CORNERS, np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]))
STATUSES = [Status.OK, Status.DOUBTFUL, Status.LOST, Status.OK]
# A quarter turn about x, and then one about z.
POSE = np.array([[0, 0, 1, 10], [1, 0, 0, 20], [0, 1, 0, -800], [0, 0, 0, 1.0]])


def read_file(path, trial, bone=None, unit_mm=None, angles=None):
    """These trials have no frames to check poses against."""
    return read_unchecked(path, trial, bone, unit_mm, angles)


def make_trial(names=("a",), frames=4, camera=TURNED):
    return Trial([View(camera, [None] * frames)], [Bone(name, MESH) for name in names])


def make_fits(seed=0, name="a"):
    random = np.random.default_rng(seed)
    turns = Rotation.from_rotvec(random.normal(0, 2, (4, 3))).as_matrix()
    poses = [make_pose(turn, random.normal(0, 40, 3)) for turn in turns]
    poses[2] = None
    return [Fit(n, name, STATUSES[n], pose) for n, pose in enumerate(poses)]


def read_one(folder, name, text, names=("a",), **options):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return read_file(folder / name, make_trial(names, 1, AT_SOURCE), **options)


@pytest.mark.parametrize("form", ["tra", "jts", "jtak"])
@pytest.mark.parametrize("seed", range(5))
def test_ok_poses_come_back_and_the_rest_are_gaps(tmp_path, form, seed):
    trial, fits = make_trial(("a", "b")), make_fits(seed, "b")
    done = export_poses(tmp_path, trial, fits, form)
    assert "b: 2 of 4 frames, 1 doubtful left out" in done.notes
    back = read_file(tmp_path / f"b.{form}", trial)
    assert [(fit.bone, fit.status) for fit in back] == [
        ("b", status) for status in ("ok", "lost", "lost", "ok")
    ]
    assert np.allclose([back[0].pose, back[3].pose], [fits[0].pose, fits[3].pose], atol=1e-5)


@pytest.mark.parametrize("form", ["jts", "jtak"])
def test_jtml_draws_an_exported_bone_where_the_mayacam_camera_sees_it(tmp_path, form):
    fits = make_fits()
    done = export_poses(tmp_path, make_trial(), fits, form)
    *shift, z, x, y = map(float, (tmp_path / f"a.{form}").read_text().splitlines()[2].split(","))
    turns = [Rotation.from_euler(*each, degrees=True) for each in (("z", z), ("x", x), ("y", y))]
    points = (turns[0] * turns[1] * turns[2]).apply(CORNERS) + shift
    assert (points[:, 2] > 0).all() and "MayaCam" in done.notes[-1]
    pixels = 1000 * points[:, :2] / points[:, 2:] + 500
    assert np.allclose(pixels, TURNED.project(transform_points(fits[0].pose, CORNERS)), atol=1e-3)


def test_a_jointtrack_calibration_keeps_its_own_frame(tmp_path):
    export_poses(tmp_path, make_trial("a", 1, AT_SOURCE), [Fit(0, "a", Status.OK, POSE)], "jts")
    line = (tmp_path / "a.jts").read_text().splitlines()[2]
    assert list(map(float, line.split(",")[:3])) == [10, 20, -800]


@pytest.mark.parametrize("line", ["10,-20,800,0,0,0,", "10,20,-800,0,180,0,"])
def test_either_of_jtmls_frames_is_read_and_a_short_file_holds_the_first_frames(tmp_path, line):
    (tmp_path / "a.jtak").write_text(f"JTA_EULER_KINEMATICS\nX_TRAN\t\tY_TRAN\n{line}\n")
    fits = read_file(tmp_path / "a.jtak", make_trial())
    assert np.allclose(TURNED.extrinsic @ fits[0].pose, make_pose(np.eye(3), (10, -20, 800)))
    assert [fit.status for fit in fits[1:]] == ["lost"] * 3


def rigid_bodies(names, frames, titles=True, suffix=""):
    """As XMALab writes them, in centimetres. The second body is lost."""
    columns = "R11 R12 R13 01 R21 R22 R23 02 R31 R32 R33 03 TX TY TZ 1".split()  # noqa: SIM905
    cells = [*"0 1 0 0 0 0 1 0 1 0 0 0 1 2 -80 1".split(), *["NaN"] * 16][: 16 * len(names)]  # noqa: SIM905
    header = ["Frame"] * any(frames) + [f"{n}_{c}{suffix}" for n in names for c in columns]
    rows = [[str(frame)] * any(frames) + cells for frame in frames]
    return "".join(",".join(row) + "\n" for row in [header] * titles + rows)


@pytest.mark.parametrize(
    ("name", "text", "frames"),
    [
        ("all.csv", rigid_bodies(["Left Tibia", "femur"], [2, 3], suffix="_12.5Hz"), [1, 2]),
        ("all.csv", rigid_bodies(["tibia", "skull"], [0] * 3), [0, 1, 2]),
        ("RigidBody002_Tibia_transformation.csv", rigid_bodies("a", [0] * 3, False), [0, 1, 2]),
        ("RigidBody001_tibia_transformationFiltered_20Hz.csv", rigid_bodies("a", [3], False), [2]),
    ],
)
def test_xmalabs_bodies_go_by_name_and_its_frames_count_from_1(tmp_path, name, text, frames):
    (tmp_path / name).write_text(text)
    fits = read_file(tmp_path / name, make_trial(("femur", "tibia"), 3, AT_SOURCE), unit_mm=10)
    placed = [fit for fit in fits if fit.pose is not None]
    assert [(fit.bone, fit.frame) for fit in placed] == [("tibia", frame) for frame in frames]
    assert np.allclose([fit.pose for fit in placed], POSE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rigid_bodies(["RigidBody001", "RigidBody002"], [1]), "do not each end in the name"),
        (rigid_bodies(["left a", "right a"], [1]), "do not each end in the name"),
        (rigid_bodies("a", [2]), "within 1 to 1"),
        ("about " + rigid_bodies("a", [1, 1], False), "line 1 is neither"),
        ("x,y,z,x,y,z\n1,2,3,4,5,6", "not XMALab's rigid-body"),
    ],
)
def test_xmalabs_file_is_refused_where_it_is_ambiguous(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_one(tmp_path, "bodies.csv", text, "ab")


@pytest.mark.parametrize("form", ["tra", "jts"])
def test_a_dropped_frame_has_no_line_since_other_programs_count_files(tmp_path, form):
    view, fits = View(TURNED, [None] * 4, numbering=Numbering(8, missing=(2,))), make_fits()
    trial = Trial([view], [Bone("a", MESH)])
    path = tmp_path / export_poses(tmp_path, trial, fits, form).files[0]
    assert sum(line[0] in "-N0123456789" for line in path.read_text().splitlines()) == 3
    assert np.allclose(read_file(path, trial)[3].pose, fits[3].pose, atol=1e-5)


def test_doubtful_poses_travel_only_under_a_name_that_says_so(tmp_path):
    done = export_poses(tmp_path, make_trial(), make_fits(), "tra", doubtful=True)
    assert done.files == ["a-with-doubtful.tra"]
    assert read_file(tmp_path / done.files[0], make_trial())[1].status == "doubtful"


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.tra", "0,0,1,10,1,0,0,20,0,1,0,-800,0,0,0,1,\r\n", {}),
        ("a.TRA", "\ufeffTrial 3\n\n0 1 0 0 0 0 1 0 1 0 0 0 10 20 -800 1\n", {}),
        ("a.tra", "10,0;20,0;-800;90;0;90;;\n", {}),
        ("a.tra", "1 2 -80 1.5707963 0 1.5707963", {"unit_mm": 10, "angles": "radians"}),
        ("é.jts", "JT_EULER_312\nx y z\n  10,\t20,\t-800,\t90,\t90,\t0,\n  \n", {}),
    ],
)
def test_each_way_of_saving_gives_the_same_pose(tmp_path, name, text, options):
    [fit] = read_one(tmp_path, name, text, **options)
    assert np.allclose(fit.pose, POSE, atol=1e-6)


def test_48_numbers_are_three_matrices_or_eight_sixes(tmp_path):
    for cells, names in (
        (POSE.ravel().tolist() * 3, "abc"),
        ([10, 20, -800, 90, 0, 90] * 8, "stuvwxyz"),
    ):
        fits = read_one(tmp_path, "all.tra", ",".join(map(str, cells)), names)
        assert [fit.bone for fit in fits] == list(names)
        assert np.allclose([fit.pose for fit in fits], POSE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("10,20,-800,1.5,0,1.5", "radians or degrees"),
        ("10,20,-800,90,0,90\n" * 2, "2 lines of poses, but the trial has 1"),
        ("10,20,-800,90,NaN,90", "partly NaN"),
        ("10,20,,-800,90,0,90", "not a number"),
        ("0,0,-1,10,1,0,0,20,0,1,0,-800,0,0,0,1", "mirrors"),
        ("10,20,800,90,0,90", "never put 'a' in sight"),
    ],
)
def test_an_ambiguous_or_wrong_file_says_why(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"a.tra: .*{cause}"):
        read_one(tmp_path, "a.tra", text)


@pytest.mark.parametrize("form", ["tra", "jts"])
def test_a_damaged_file_is_refused_or_unchanged(tmp_path, form):
    trial, fits, random = make_trial(), make_fits(), np.random.default_rng(1)
    path = tmp_path / export_poses(tmp_path, trial, fits, form).files[0]
    whole, refused = path.read_bytes(), 0
    for place in random.integers(len(whole), size=100):
        path.write_bytes(whole[:place] + random.choice([b"x", b"\xff", b"\n"]) + whole[place:])
        try:
            back = read_file(path, trial)
        except InputError:
            refused += 1
        else:
            assert np.allclose(back[3].pose, fits[3].pose, atol=1e-5)
    assert refused > 50


def test_a_bones_name_stays_inside_the_folder(tmp_path):
    export_poses(tmp_path / "out", make_trial(["../a"]), make_fits(name="../a"), "tra")
    assert [file.parent.name for file in tmp_path.rglob("*.tra")] == ["out"]


def test_opensim_gets_seconds_degrees_metres_and_needs_a_rate(tmp_path):
    trial = make_trial(("a", "b"))
    turn = Rotation.from_euler("z", 30, degrees=True).as_matrix()
    moved = make_pose(turn, MESH.centre - turn @ MESH.centre + (20, 0, 0))
    fits = [Fit(n, "a", Status.OK, np.eye(4)) for n in range(4)]
    fits += [Fit(n, "b", STATUSES[n], moved) for n in (0, 1, 3)]
    with pytest.raises(InputError, match="give the frame rate"):
        export_poses(tmp_path, trial, fits, "mot")
    export_poses(tmp_path, trial, fits, "mot", rate=50)
    lines = (tmp_path / "kinematics.mot").read_text().splitlines()
    assert lines[1:6] == ["version=2", "nRows=4", "nColumns=7", "inDegrees=yes", "endheader"]
    table = np.loadtxt(lines[7:])
    assert np.allclose(table[:, 0], [0, 0.02, 0.04, 0.06])
    assert np.isnan(table[1:3, 1:]).all()
    assert np.allclose(table[3, 1:], [0, 0, 30, 0.02, 0, 0])
    views = [replace(view, numbering=Numbering(picked=(2, 12, 52, 57))) for view in trial.views]
    export_poses(tmp_path, replace(trial, views=views), fits, "mot", rate=50)
    assert np.allclose(np.loadtxt(tmp_path / "kinematics.mot", skiprows=7)[:, 0], [0, 0.2, 1, 1.1])


def test_slicer_moves_the_model_as_the_poses_do(tmp_path, session):
    slicer, fits = pytest.importorskip("slicer"), make_fits()
    export_poses(tmp_path, make_trial(), fits, "slicer")
    sequence = session.logics["Sequences"].AddSequence(str(tmp_path / "a.seq.mrb"))
    points = slicer.util.arrayFromModelPoints(session.load_model(tmp_path / "a-model.ply"))
    frames = [float(sequence.GetNthIndexValue(n)) for n in range(sequence.GetNumberOfDataNodes())]
    assert (sequence.GetIndexName(), frames) == ("frame", [0, 3])
    shown = transform_points(
        slicer.util.arrayFromTransformMatrix(sequence.GetNthDataNode(1)), points
    )
    assert np.allclose(shown * (-1, -1, 1), transform_points(fits[3].pose, CORNERS), atol=1e-4)
