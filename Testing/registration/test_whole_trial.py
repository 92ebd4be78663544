"""Trials with no start, in which the part comes and goes, or is not alone."""

from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import move_pose, pose_error, transform_points
from osteoshape.registration.sequence import viterbi
from osteoshape.registration.sequence.settle import NOT_FOUND
from osteoshape.registration.sequence.setup import scaled_pose, scaled_trial
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial, View
from Testing.benchmarks.tracking.contours import load
from Testing.benchmarks.tracking.recordings import unplaced
from Testing.support.balls import MESH, assert_right, shadows, swaying, view_of
from Testing.support.shapes import ball, camera_at, joined, radiograph, shadow_of_balls


def filmed(poses, **bone):
    return Trial([view_of(poses, angle) for angle in (0, 75)], [Bone("part", MESH, **bone)])


def track(trial):
    return [fit for [fit] in Tracker(trial).track()]


def test_a_part_is_found_in_its_few_frames_though_its_mirror_image_comes_first():
    mirror = np.diag([-1.0, 1, 1, 1])
    poses = [swaying(n) @ mirror for n in range(8)] + [None] * 13
    poses += [swaying(n) for n in range(8)] + [None] * 5
    fits = track(filmed(poses))
    assert_right(fits[21:29], poses)
    assert {fit.status for fit in fits[:21] + fits[29:]} == {"lost"}
    assert any("other limb" in fit.reason for fit in fits[:8])


def test_a_part_found_in_each_view_but_never_in_both_as_one_is_lost():
    raised = move_pose(swaying(0), MESH.centre, [0, 2, 0], [0, 0, 0])
    views = [view_of([swaying(0)], 0), view_of([raised], 75)]
    [fit] = track(Trial(views, [Bone("part", MESH)], hold_rig=True))
    assert (fit.status, fit.reason) == ("lost", NOT_FOUND)


def test_the_frames_before_a_late_start_are_tracked_backwards_from_it(monkeypatch):
    monkeypatch.setattr("osteoshape.registration.sequence.seeding.Seeder.fill", lambda *_: None)
    poses = [swaying(n / 3) for n in range(40)]
    fits = track(filmed(poses, start=poses[36], start_frame=36))
    assert [fit.frame for fit in fits] == list(range(40))
    assert_right(fits, poses)


def test_a_track_that_leaps_from_a_lookalike_to_the_part_is_followed_back(monkeypatch):
    monkeypatch.setattr("osteoshape.registration.sequence.seeding.Seeder.fill", lambda *_: None)
    poses = [move_pose(np.eye(4), MESH.centre, [0, y, 0], [0, 0, 0]) for y in range(-20, 21, 8)]
    lookalike = [poses[-1] @ np.diag([0.94, 0.94, 0.94, 1])] * 4 + [None] * 2
    views = []
    for camera in map(camera_at, (0, 75)):
        both = np.add(shadows(camera, poses), shadows(camera, lookalike))
        views.append(View(camera, [radiograph(each, 2, n) for n, each in enumerate(both)]))
    assert_right(track(Trial(views, [Bone("part", MESH, poses[-1])])), poses, 0.3, 1)


def test_a_pose_that_fits_but_jumps_off_its_track_is_doubtful():
    poses = [swaying(n / 4) for n in range(11)]
    poses[5] = move_pose(poses[5], MESH.centre, [0, 0, 0], [0, 8, 0])
    fits = track(filmed(poses, start=poses[0]))
    assert [fit.frame for fit in fits if fit.status != "ok"] == [5]
    assert "jumps away" in fits[5].reason


def test_a_model_that_fits_but_is_a_little_too_large_is_doubtful():
    poses = [swaying(n) for n in range(3)]
    large = Bone("part", Mesh(1.025 * MESH.vertices, MESH.faces), poses[0])
    for fit in track(replace(filmed(poses), bones=[large])):
        assert fit.status == "doubtful"
        assert "differ in size" in fit.reason


def test_the_same_frames_of_a_world_a_fifth_the_size_give_the_same_result():
    trial = filmed([swaying(0), swaying(1), None])
    for usual, small in zip(track(trial), track(scaled_trial(trial, 0.2)), strict=True):
        assert usual.status == small.status == ("lost" if usual.frame == 2 else "ok")
        if usual.pose is not None:
            assert max(pose_error(scaled_pose(small.pose, 5), usual.pose, MESH.centre)) < 0.1


def test_a_small_part_in_a_large_field_is_not_taken_for_a_mistake():
    shrink = np.diag([0.16, 0.16, 0.16, 1])
    poses = [swaying(n) for n in range(3)]
    lens = [[9000, 0, 511.5], [0, 9000, 511.5], [0, 0, 1]]
    cameras = [replace(camera_at(angle, 1024, 1024), K=lens) for angle in (0, 75)]
    views = [view_of([pose @ shrink for pose in poses], 0, camera=each) for each in cameras]
    mesh = Mesh(0.16 * MESH.vertices, MESH.faces)
    for fit in track(Trial(views, [Bone("part", mesh, poses[0])])):
        assert fit.status != "lost"
        assert pose_error(fit.pose, poses[fit.frame], mesh.centre)[0] < 0.3


def test_a_spin_that_symmetry_hides_is_named_and_the_rest_of_the_pose_is_ok():
    centres, radii = np.array([[0, -20, 0], [0, 4, 0], [0, 25, 0]], float), [17, 11, 13]
    mesh = joined(*map(ball, radii, centres))
    pose = move_pose(np.eye(4), np.zeros(3), [2, 1, 0], [20, 0, 25])
    views = [
        View(camera, [radiograph(shadow_of_balls(camera, transform_points(pose, centres), radii))])
        for camera in map(camera_at, (0, 75))
    ]
    [fit] = track(Trial(views, [Bone("pin", mesh)]))
    assert fit.status == "ok"
    assert "spin" in fit.reason
    found, true = (transform_points(each, centres) for each in (fit.pose, pose))
    np.testing.assert_allclose(found, true, atol=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_the_chosen_sequence_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    frames = [
        [SimpleNamespace(score=rng.uniform(80, 100), at=rng.uniform(0, 25)) for _ in range(3)]
        for _ in range(5)
    ]

    def total(path):
        steps = np.abs(np.diff([each.at for each in path]))
        return np.log([each.score for each in path]).sum() - viterbi._COST_PER_DEGREE * steps.sum()

    chosen = viterbi.choose(frames, lambda a, b: (0.0, abs(a.at - b.at)))
    assert tuple(each.hypothesis for each in chosen) == max(product(*frames), key=total)


@pytest.mark.parametrize(("frames", "is_clear"), [(1, False), (8, True)])
def test_a_twin_that_scores_a_little_less_is_ruled_out_by_many_frames_only(frames, is_clear):
    pair = [SimpleNamespace(score=100, at=0), SimpleNamespace(score=95, at=30)]
    chosen = viterbi.choose([pair] * frames, lambda a, b: (0.0, abs(a.at - b.at)))
    assert [each.ambiguity is None for each in chosen] == [is_clear] * frames


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("clip", ["two-views", "on-the-femur", "twin"])
def test_both_parts_of_a_real_knee_replacement_are_found(clip):
    trial, truth = load(f"implant-clips/{clip}")
    for fits in Tracker(trial).track():
        for fit, bone in zip(fits, trial.bones, strict=True):
            assert pose_error(fit.pose, truth[fit.frame, fit.bone], bone.mesh.centre)[1] < 4
        assert fits[0].status == "ok"


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize(("name", "view"), [("implant-biplane", 0), ("implant-clips/two-views", 1)])
def test_a_flipped_single_view_is_named_and_nothing_in_it_is_ok(name, view):
    """In the second, the femur settles far from its mirror image's twin."""
    trial = unplaced(load(name)[0])
    own = trial.views[view]
    flipped = replace(own, frames=list(map(np.fliplr, own.frames[:3])))
    for femur, tibia in Tracker(replace(trial, views=[flipped])).track():
        assert (femur.status, tibia.status) == ("lost", "doubtful")
        assert "flipped" in femur.reason


@pytest.mark.usefixtures("data")
def test_faint_vertebrae_are_found_on_their_grey_values():
    trial, truth = load("spine")
    for fit, bone in zip(next(Tracker(trial).track([2])), trial.bones, strict=True):
        assert fit.status == "ok"
        assert np.less(pose_error(fit.pose, truth[2, fit.bone], bone.mesh.centre), (0.6, 1.2)).all()
