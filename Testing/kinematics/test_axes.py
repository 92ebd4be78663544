import inspect

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import pose_error
from osteoshape.geometry.simplify import simplify
from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.io.shipped import shipped_knee, shipped_person
from osteoshape.kinematics import axes
from osteoshape.kinematics.axes import anatomical_frame, bone_kind, frame_from_points
from Testing.support.axes import frame_when_scrambled, in_frame, knee_only
from Testing.support.bones import cut

KINDS = ("femur", "tibia", "patella")


@pytest.fixture(scope="module")
def upright():
    person = shipped_person(3)
    return {
        kind: in_frame(person[kind], anatomical_frame(person[kind], kind, "left")) for kind in KINDS
    }


def errors(frame):
    return pose_error(frame, np.eye(4), np.zeros(3))


@pytest.mark.parametrize(("kind", "label"), [("femur", 95), ("tibia", 96), ("patella", 98)])
def test_a_supine_left_knee_has_axes_to_the_right_front_and_head(data, kind, label):
    mesh = read_model(data / "images/knee-atlas-labels/SPLKneeAtlasLabels.nrrd", label)
    found = anatomical_frame(mesh, kind, "left")[:3, :3]
    assert (found.diagonal() * (-1, -1, 1) > np.cos(np.radians(20))).all()


def test_the_long_axes_run_to_the_hip_and_the_ankle(upright):
    for kind, up in (("femur", 1), ("tibia", -1)):
        points = upright[kind].vertices
        x, y, z = points[up * points[:, 2] > (up * points[:, 2]).max() - 15].mean(axis=0)
        assert np.degrees(np.arctan2(np.hypot(x, y), up * z)) < 5


def test_the_femurs_origin_is_a_condyles_radius_from_its_back_and_its_end(upright):
    condyles = upright["femur"].vertices[upright["femur"].vertices[:, 2] < 25]
    assert condyles.min(axis=0)[1:] == pytest.approx([-22, -22], abs=5)
    assert abs(condyles[:, 0].min() + condyles[:, 0].max()) / 2 < 4


@pytest.mark.parametrize("kind", KINDS)
def test_axes_follow_a_bone_that_is_remeshed_moved_and_mirrored(upright, kind):
    coarse = simplify(upright[kind], len(upright[kind].faces) // 3)
    frame = frame_when_scrambled(coarse, kind, "left", np.random.default_rng(0), mirror=True)
    assert max(errors(frame)) < 1


@pytest.mark.parametrize("kind", ["femur", "tibia"])
@pytest.mark.parametrize(("length", "capped"), [(50, True), (120, False)])
def test_a_scan_of_the_knee_gives_the_axes_of_the_whole_bone(upright, kind, length, capped):
    knee = knee_only(upright[kind], kind, length, capped)
    shift, turn = errors(frame_when_scrambled(knee, kind, "left", np.random.default_rng(1)))
    assert shift < 1
    assert turn < 3


@pytest.mark.parametrize("kind", KINDS)
def test_a_bone_of_the_other_side_is_named(upright, kind):
    with pytest.raises(InputError, match=f"looks like a left {kind}"):
        anatomical_frame(upright[kind], kind, "right")


def test_the_same_bone_is_fitted_alike_each_time(upright):
    fits = inspect.unwrap(axes._fits)
    one, again = (fits(upright["patella"], "patella", "left")[0].pose for _ in range(2))
    assert np.array_equal(one, again)


def test_other_bones_and_ends_are_refused():
    leg = shipped_knee()
    for mesh, kind in [(leg["femur"], "tibia"), (cut(leg["tibia"], 100), "tibia")]:
        with pytest.raises(InputError, match="not recognisably"):
            anatomical_frame(mesh, kind, "left")


def test_an_implant_is_refused(data):
    with pytest.raises(InputError, match="not recognisably"):
        anatomical_frame(read_model(data / "xray/implant-biplane/femur0.stl"), "femur", "left")


def test_an_ellipsoid_the_size_of_a_patella_is_refused():
    points = np.random.default_rng(0).normal(size=(1500, 3))
    points *= (21, 10, 20) / np.linalg.norm(points, axis=1, keepdims=True)
    with pytest.raises(InputError, match="not recognisably"):
        anatomical_frame(Mesh(points, ConvexHull(points).simplices), "patella", "left")


def test_too_short_a_scan_is_refused(upright):
    with pytest.raises(InputError, match="only 38 mm"):
        anatomical_frame(knee_only(upright["femur"], "femur", 37.7, True), "femur", "left")


def test_a_bone_in_metres_is_refused(upright):
    femur = upright["femur"]
    with pytest.raises(InputError, match="millimetres"):
        anatomical_frame(Mesh(femur.vertices / 1000, femur.faces), "femur", "left")


def test_bones_are_known_by_their_usual_names():
    names = ["Femur_L", "rightTibia", "PAT", "tib2", "radius", "patient", "femur and tibia"]
    kinds = ["femur", "tibia", "patella", "tibia", None, None, None]
    assert [bone_kind(name) for name in names] == kinds


def test_three_points_give_an_exact_x_and_the_nearest_z():
    frame = frame_from_points((1, 2, 3), (1, 12, 3), (1, 7, 43))
    assert frame[:3] == pytest.approx(np.array([[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3]]))


@pytest.mark.parametrize(
    ("proximal", "cause"),
    [((-30, 1, 0), "one line"), ((0, 0, 0), "from the origin"), ((np.nan,) * 3, "placed")],
)
def test_points_that_fix_no_frame_are_refused(proximal, cause):
    with pytest.raises(InputError, match=cause):
        frame_from_points((0, 0, 0), (10, 0, 0), proximal)
