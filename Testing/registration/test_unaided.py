"""No start and a CT, on a simulated knee; and the real sets that have references."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.geometry.label_surface import label_surface
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, move_pose, pose_error, pose_motion
from osteoshape.geometry.volume import Volume
from osteoshape.io.shipped import shipped_knee
from osteoshape.registration.intensity.density import prepare_density
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.quality.uncertainty import covariance_at
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial, View
from osteoshape.simulation.knee import simulate_knee
from Testing.support import real_sets
from Testing.support.shapes import ball

NAMES = "femur", "tibia", "patella"


@pytest.fixture(scope="module")
def knee():
    return simulate_knee(shipped_knee(), frames=4, flexion=24, size=512, view_angle=80, seed=3)


@pytest.fixture(scope="module")
def trial(knee):
    masks = (Volume(knee.labels.voxels == label, knee.labels.affine) for label in (1, 2, 3))
    bones = [Bone(n, label_surface(m), ct=knee.ct) for n, m in zip(NAMES, masks, strict=True)]
    return Trial([View(*pair) for pair in zip(knee.cameras, knee.frames, strict=True)], bones)


@pytest.fixture(scope="module")
def fits(trial):
    return list(Tracker(trial).track())


def test_every_bone_is_found_and_finished_on_grey_values(knee, trial, fits):
    for index, limits in enumerate([(0.1, 0.15), (0.1, 0.15), (0.3, 1.0)]):
        bone, own = trial.bones[index], [frame[index] for frame in fits]
        errors = [pose_error(f.pose, knee.poses[f.bone][f.frame], bone.mesh.centre) for f in own]
        assert [fit.status for fit in own] == ["ok"] * 4
        assert np.less(np.median(errors, axis=0), limits).all()


def test_the_deviations_are_of_the_size_of_the_errors(knee, trial, fits):
    scores = [
        np.concatenate(pose_motion(fit.pose, knee.poses[fit.bone][fit.frame], bone.mesh.centre))
        / np.sqrt(np.diag(fit.covariance))
        for frame in fits
        for fit, bone in zip(frame, trial.bones, strict=True)
    ]
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 1.5


def test_grey_values_do_not_depend_on_the_thread_count(knee, trial):
    starts = {name: knee.poses[name][0] for name in NAMES}
    one, three = (
        next(Tracker(trial, TrackingOptions(threads=n)).track([0], starts)) for n in (1, 3)
    )
    np.testing.assert_array_equal([fit.pose for fit in one], [fit.pose for fit in three])


def test_a_model_that_is_inside_out_gives_the_same_pose(knee, trial):
    femur = replace(trial.bones[0], start=knee.poses["femur"][0])
    turned = replace(femur, mesh=Mesh(femur.mesh.vertices, femur.mesh.faces[:, ::-1]))
    [right], [wrong] = (
        next(Tracker(replace(trial, bones=[b])).track([0])) for b in (femur, turned)
    )
    np.testing.assert_allclose(wrong.pose, right.pose, atol=1e-6)


def test_a_model_of_the_other_side_is_reported_and_not_fitted(trial):
    femur = trial.bones[0]
    mirror = Bone("femur", Mesh(femur.mesh.vertices * (-1, 1, 1), femur.mesh.faces))
    for [fit] in Tracker(replace(trial, bones=[mirror])).track():
        assert fit.status == "lost"
        assert "other side" in fit.reason


def test_a_bone_is_found_after_blank_frames_with_no_start_or_a_useless_one(knee, trial):
    blank = np.full_like(knee.frames[0][0], 120)
    views = [replace(view, frames=[blank, view.frames[0]] * 2) for view in trial.views]
    femur, truth = trial.bones[0], knee.poses["femur"][0]
    upside_down = move_pose(truth, femur.mesh.centre, [0, 0, 0], [180, 0, 0])
    for start in None, upside_down:
        bone = replace(femur, start=start, ct=None)
        fits = [fit for [fit] in Tracker(Trial(views, [bone])).track()]
        assert [fit.status for fit in fits] == ["lost", "ok", "lost", "ok"]
        assert max(pose_error(fits[3].pose, truth, femur.mesh.centre)) < 1


def test_a_ct_out_of_register_with_its_model_does_not_move_an_ok_pose(knee, trial):
    shifted = Volume(knee.ct.voxels, make_pose(np.eye(3), [4, 0, 3]) @ knee.ct.affine)
    femur = replace(trial.bones[0], ct=shifted, start=knee.poses["femur"][0])
    [[fit]] = Tracker(replace(trial, bones=[femur])).track([0])
    assert fit.status != "ok" or max(pose_error(fit.pose, femur.start, femur.mesh.centre)) < 1


@pytest.mark.parametrize(("cortex_hu", "is_bone"), [(300, True), (-100, False)])
def test_a_thin_cortex_around_fatty_marrow_is_a_bone_but_a_ball_of_fat_is_not(cortex_hu, is_bone):
    radii = np.linalg.norm(np.indices((50, 50, 50)) - 25, axis=0)
    ct = Volume(np.select([radii < 18.5, radii < 20], [-100, cortex_hu], 50), np.eye(4))
    with nullcontext() if is_bone else pytest.raises(InputError, match="no denser"):
        prepare_density("bone", ball(20, (25, 25, 25)), ct, np.empty((0, 4)))


def test_a_ct_that_does_not_hold_the_model_is_refused(knee, trial):
    far = Volume(knee.ct.voxels, make_pose(np.eye(3), [900, 0, 0]) @ knee.ct.affine)
    with pytest.raises(InputError, match="inside its CT"):
        Tracker(replace(trial, bones=[replace(trial.bones[0], ct=far)]))


def test_a_turn_about_a_distant_pivot_is_a_shift_at_the_centre():
    about_z = np.diag([0, 0, 0, 0, 0, 0.01**2])
    moved = covariance_at(about_z, np.zeros(3), np.array([100.0, 0, 0]))
    assert moved[1, 1] == pytest.approx(1)
    assert moved[1, 5] == pytest.approx(np.degrees(0.01))


def test_both_real_parts_are_found_in_a_single_frame_with_depth_in_its_band(data):
    trial, truth = real_sets.single_plane(data)
    for bone, fit in zip(trial.bones, next(Tracker(trial).track()), strict=True):
        shift, turn = pose_motion(fit.pose, truth[0, bone.name], bone.mesh.centre)
        assert np.linalg.norm(shift[:2]) < 0.7
        assert np.linalg.norm(turn) < 1.5
        assert abs(shift[2]) < 1.96 * np.sqrt(fit.covariance[2, 2])


def test_a_real_radius_is_found_and_ends_in_that_place_from_rough_starts(data):
    trial = real_sets.wrist(data)
    tracker, centre = Tracker(trial), trial.bones[0].mesh.centre
    [[found]] = tracker.track([1])
    assert found.status == "ok"
    for shift in 3 * np.eye(3):
        [[fit]] = tracker.track([1], {"radius": move_pose(found.pose, centre, shift, shift[::-1])})
        assert np.less(pose_error(found.pose, fit.pose, centre), (0.3, 0.5)).all()
        assert fit.status == "ok"


def test_the_mirror_image_of_a_real_radius_is_not_ok_where_it_fits_best(data):
    trial, poses = real_sets.mirrored_wrist(data)
    tracker = Tracker(trial)
    for frame, pose in enumerate(poses):
        assert next(tracker.track([frame], {"radius": pose}))[0].status != "ok"
