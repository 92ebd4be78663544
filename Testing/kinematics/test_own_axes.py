from dataclasses import replace

import numpy as np
import pytest

from osteoshape import track
from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, move_pose
from osteoshape.io.shipped import shipped_knee
from osteoshape.kinematics.analysis import analyse_motion
from osteoshape.kinematics.axes import anatomical_frame
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Bone, Trial, View
from Testing.GMMRegistration.small_trial import MESH, camera

NAMES = "femur", "tibia"
SAME, RIGHT_ON_LEFT, UPSIDE_DOWN = (0, 0, 0), (0, 0, 180), (180, 0, 0)


def turn(degrees):
    return move_pose(np.eye(4), np.zeros(3), [0, 0, 0], degrees)


@pytest.fixture(scope="module")
def natural():
    knee = shipped_knee()
    return [Bone(k, knee[k], axes=anatomical_frame(knee[k], k, "left")) for k in NAMES]


@pytest.fixture
def implants():
    tray = Mesh(MESH.vertices - (0, 0, 70), MESH.faces)
    return [Bone("femur", MESH, axes=np.eye(4)), Bone("tibia", tray, axes=np.eye(4))]


def case(bones, turns=(SAME, SAME), side="left", flexions=(-10, 30, 90, 150)):
    """A knee that bends about its true axes, and a trial in which those have been turned."""
    femur, tibia = (bone.axes for bone in bones)
    poses = [femur @ turn([-angle, 0, 0]) @ np.linalg.inv(tibia) for angle in flexions]
    fits = [Fit(n, "femur", Status.OK, np.eye(4)) for n in range(len(poses))]
    fits += [Fit(n, "tibia", Status.OK, pose) for n, pose in enumerate(poses)]
    own = [replace(b, axes=b.axes @ turn(each)) for b, each in zip(bones, turns, strict=True)]
    return Trial([View(camera(), [None] * len(poses))], own, side), fits


@pytest.mark.parametrize(
    ("turns", "side", "cause"),
    [
        ((SAME, SAME), "right", "side is right, but for 'femur' .* looks like a left femur"),
        ((RIGHT_ON_LEFT,) * 2, "left", "'femur', the point 'right' .*to the subject's left"),
        ((SAME, UPSIDE_DOWN), "left", "'tibia', the point 'proximal' .*down the leg"),
        (((0, 0, 80), SAME), "left", "'right' lies 80°.*forwards"),
    ],
)
def test_axes_that_the_bone_contradicts_are_refused_before_tracking(natural, turns, side, cause):
    trial, fits = case(natural, turns, side)
    with pytest.raises(InputError, match=cause):
        analyse_motion(trial, fits)
    with pytest.raises(InputError, match=cause):
        track(trial)


def test_axes_on_another_model_are_refused(natural):
    moved = replace(natural[0], axes=natural[0].axes @ make_pose(np.eye(3), [300, 0, 0]))
    with pytest.raises(InputError, match="lie far from it"):
        analyse_motion(*case([moved, natural[1]]))


def test_another_convention_is_accepted(natural):
    motion = analyse_motion(*case(natural, ((15, 12, -20), (-10, 8, 30))))
    [note] = motion.notes
    assert motion.joints[0].name == "tibiofemoral" and note.startswith("With one view")


@pytest.mark.parametrize(
    ("turns", "cause"),
    [
        ((RIGHT_ON_LEFT,) * 2, "the wrong way"),
        ((SAME, RIGHT_ON_LEFT), "opposite sides"),
        ((UPSIDE_DOWN,) * 2, "down the leg"),
        ((UPSIDE_DOWN, SAME), "the wrong way"),
    ],
)
def test_an_implant_gets_no_angles_from_axes_that_no_knee_could_have(implants, turns, cause):
    motion = analyse_motion(*case(implants, turns))
    assert "flexion_deg" not in motion.joints[0].curves and cause in motion.notes[0]


@pytest.mark.parametrize("flexions", [(-25, -20), (150, 160), (0, 60, 120)])
def test_an_implants_sound_axes_give_angles_in_any_posture(implants, flexions):
    motion = analyse_motion(*case(implants, flexions=flexions))
    assert motion.joints[0].curves["flexion_deg"].values == pytest.approx(flexions)
    assert "nothing confirms that this is a left knee" in motion.notes[0]


@pytest.mark.parametrize(("degrees", "clinical"), [((-60, 0, 25), True), ((0, 180, 0), False)])
def test_a_patella_whose_found_axes_lie_upside_down_gets_no_clinical_angles(degrees, clinical):
    knee = shipped_knee()
    bones = [Bone(name, knee[name]) for name in ("femur", "patella")]
    axes = anatomical_frame(knee["patella"], "patella", "left")
    poses = {"femur": np.eye(4), "patella": axes @ turn(degrees) @ np.linalg.inv(axes)}
    fits = [Fit(0, name, Status.OK, pose) for name, pose in poses.items()]
    motion = analyse_motion(Trial([View(camera(), [None])], bones, "left"), fits)
    assert ("flexion_deg" in motion.joints[0].curves) == clinical
    assert any("upside down" in note for note in motion.notes) != clinical
