"""Axes beyond the knee, against the posture of real scans and against shapes of known axes."""

import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import pose_error
from osteoshape.io.meshes.bone_surfaces import read_model
from osteoshape.kinematics.axes.finding import find_axes
from osteoshape.kinematics.axes.own import doubt_about
from osteoshape.kinematics.axes.reference import OtherSideError, sphere_centre
from osteoshape.kinematics.axes.shapes.inertial import inertial_frame
from Testing.support.axes import found_when_scrambled, in_frame
from Testing.support.bones import cut
from Testing.support.joints import ball, box, joined

LPS = np.array([-1, -1, 1])


def foot_or_hip(data, name):
    return read_model(data / f"bones/vsd-foot-and-hip/z013_{name}.ply")


def assert_same_when_scrambled(part, bone, side):
    """`bone` lies in its axes, and is mirrored too."""
    frame = found_when_scrambled(
        lambda mesh, own: find_axes(mesh, part, own).frame,
        bone,
        side,
        np.random.default_rng(1),
        True,
    )
    millimetres, degrees = pose_error(frame, np.eye(4), np.zeros(3))
    assert millimetres < 1 and degrees < 2


def test_a_supine_hip_has_upright_axes_at_its_femoral_head_even_without_its_crest(data):
    hip, femur = foot_or_hip(data, "Hip_L"), read_model(data / "bones/vsd-femurs/z013_Femur_L.ply")
    frame, points = find_axes(hip, "hip", "left").frame, femur.vertices * LPS
    head = points[np.linalg.norm(points - frame[:3, 3], axis=1) < 23]
    assert np.linalg.norm(sphere_centre(head) - frame[:3, 3]) < 2
    assert (frame.diagonal()[:3] * LPS > np.cos(np.radians(25))).all()
    assert_same_when_scrambled("hip", cut(in_frame(hip, frame), 130), "left")


def test_a_talus_and_its_calcaneus_have_axes_alike_and_know_their_side(data):
    frames = []
    for part in "talus", "calcaneus":
        bone = foot_or_hip(data, f"{part.capitalize()}_R")
        frames.append(find_axes(bone, part, "right").frame)
        assert_same_when_scrambled(part, in_frame(bone, frames[-1]), "right")
        with pytest.raises(OtherSideError):
            find_axes(bone, part, "left")
    x, y, z = np.linalg.solve(*frames)[:3, 3]
    assert pose_error(*frames, np.zeros(3))[1] < 25 and x > 0 and y < -5 and z < -15


@pytest.mark.parametrize("capped", [True, False])
def test_a_calcaneus_may_lack_a_little_of_its_heel_and_then_says_so(data, capped):
    bone = foot_or_hip(data, "Calcaneus_R")
    whole = find_axes(bone, "calcaneus", "right")
    bone = in_frame(bone, whole.frame)

    def without(millimetres):
        rest = cut(bone, bone.sides[1] - millimetres, capped, (0, 1, 0))
        return find_axes(rest, "calcaneus", "right")

    found = without(3)
    millimetres, degrees = pose_error(found.frame, np.eye(4), np.zeros(3))
    assert millimetres < 3 and degrees < 5 and "cut" in found.remark and not whole.remark
    with pytest.raises(InputError, match="cut off"):
        without(20)


def test_a_vertebra_is_upright_and_says_when_a_scan_has_cut_its_body(data):
    mesh = read_model(data / "bones/verse-l1/sub-verse016_segment_20.ply")
    whole = find_axes(mesh, "vertebra", None)
    assert (whole.frame.diagonal()[:3] * LPS > 0.95).all() and not whole.remark
    bone = in_frame(mesh, whole.frame)
    halved = find_axes(cut(bone, bone.vertices[:, 2].max() + 3, normal=(0, 0, 1)), "vertebra", None)
    millimetres, degrees = pose_error(halved.frame, np.eye(4), np.zeros(3))
    assert "cut through its body" in halved.remark and millimetres < 3 and degrees < 5
    assert not doubt_about(mesh, whole.frame, "vertebra", None)
    assert "'right'" in doubt_about(mesh, whole.frame @ np.diag([-1, -1, 1, 1]), "vertebra", None)


def test_mechanical_axes_of_a_femur_meet_at_its_real_head(data):
    femur = read_model(data / "bones/vsd-femurs/z001_Femur_L.ply")
    knee, hip = (find_axes(femur, end, "left", True).frame for end in ("femur", "proximal femur"))
    assert np.linalg.solve(knee, hip)[:3, :3] == pytest.approx(np.eye(3))
    assert np.linalg.solve(knee, hip)[:2, 3] == pytest.approx([0, 0], abs=1e-6)
    offsets = np.linalg.norm(femur.vertices - hip[:3, 3], axis=1)
    above = (femur.vertices - hip[:3, 3]) @ hip[:3, 2] > 15
    assert np.ptp(offsets[above & (offsets < 35)]) < 2


@pytest.mark.parametrize("part", ["hip", "talus", "calcaneus", "vertebra"])
def test_a_ball_is_no_bone(part):
    with pytest.raises(InputError, match="by hand"):
        find_axes(ball(22, resolution=20), part, "left")


def test_inertial_axes_keep_their_signs_in_any_pose_and_ignore_a_speck():
    brick = box((-8, -4, -20), (8, 4, 20))
    x, y, z = brick.vertices.T
    tapered = Mesh(np.column_stack([x * (1 - z / 60), y * (1 - x / 30), z]), brick.faces)
    random, frame = np.random.default_rng(0), inertial_frame(tapered)
    assert np.abs(frame[:3, :3]) == pytest.approx(np.eye(3), abs=0.05)
    for mesh in [tapered] * 4 + [joined(tapered, ball(2, (30, 0, 0), 8))]:
        found = found_when_scrambled(lambda moved, _: inertial_frame(moved), mesh, "left", random)
        assert found == pytest.approx(frame, abs=1e-6)
