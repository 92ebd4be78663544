"""A second view that is late or out of place, on the cluster of balls."""

from dataclasses import replace

import numpy as np
import pytest

from osteoshape.geometry.rigid import move_pose, pose_error
from osteoshape.registration.decisions import Decisions
from osteoshape.registration.tracker import Tracker
from osteoshape.registration.trial import Bone, Trial
from Testing.support.balls import MESH, assert_right, swaying, view_of

FRAMES = range(12)
TRUTH = [swaying(frame) for frame in FRAMES]


def filmed(delay=0.0, raised_mm=0.0):
    """The second view's calibration puts its camera `raised_mm` from where it was."""
    second = view_of([swaying(frame + delay) for frame in FRAMES], 75)
    camera = replace(second.camera, t=second.camera.t + np.array([0, raised_mm, 0]))
    views = [view_of(TRUTH, 0), replace(second, camera=camera)]
    return Trial(views, [Bone("part", MESH, TRUTH[0])])


def track(trial, *arguments):
    frames = list(Tracker(trial).track(*arguments))
    return [fit for [fit] in frames], frames[-1].decisions


def test_a_sound_rig_is_left_as_it_is():
    fits, decisions = track(filmed())
    assert not decisions.corrections
    assert_right(fits, TRUTH)


@pytest.mark.parametrize("delay", [0.5, 1.0, -0.3])
def test_a_delay_is_found_and_the_poses_are_at_the_first_views_instants(delay):
    fits, decisions = track(filmed(delay))
    assert decisions.corrections[1].delay == pytest.approx(delay, abs=0.05)
    assert decisions.corrections[1].extrinsic is None
    assert f"{'after' if delay > 0 else 'before'} the first view" in decisions.sentences()[0]
    assert_right(fits[1:-1], TRUTH, mm=0.15)


def test_a_stated_delay_serves_a_single_frame_too():
    trial = filmed(0.5)
    trial = replace(trial, views=[trial.views[0], replace(trial.views[1], delay=0.5)])
    fits, decisions = track(trial, [5], {"part": TRUTH[5]})
    assert not decisions.corrections
    assert_right(fits, TRUTH)


@pytest.mark.parametrize("fault", [{"delay": 0.5}, {"raised_mm": 1.0}])
def test_a_pinned_pose_is_judged_as_each_view_sees_it_and_leaves_the_others_right(fault):
    pins = {(frame, "part"): TRUTH[frame] for frame in (3, 4, 5, 6)}
    pins[8, "part"] = move_pose(TRUTH[8], MESH.centre, [2, 2, 0], [0, 0, 0])
    fits, _ = track(filmed(**fault), None, None, pins)
    wrong = fits.pop(8)
    np.testing.assert_allclose(wrong.pose, pins[8, "part"], atol=1e-12)
    assert wrong.status == "doubtful"
    assert_right(fits[1:-1], TRUTH, mm=0.2)


def test_a_camera_out_of_place_is_corrected_and_its_error_widens_the_intervals():
    trial = filmed(raised_mm=1.0)
    fits, decisions = track(trial)
    assert decisions.corrections[1].offset_mm == pytest.approx(1.0, abs=0.1)
    assert decisions.corrections[1].delay is None
    assert_right(fits, TRUTH, mm=0.2)
    assert np.sqrt(np.diag(fits[0].covariance)[:3]) == pytest.approx([1.5] * 3, abs=0.2)

    corrected = Decisions.from_dict(decisions.as_dict()).apply(trial)
    true_camera = filmed().views[1].camera
    pixels = [camera.project(np.zeros(3)) for camera in (corrected.views[1].camera, true_camera)]
    np.testing.assert_allclose(*pixels, atol=0.4)


def test_a_rig_that_is_held_is_not_corrected_and_views_that_disagree_are_not_ok():
    fits, decisions = track(replace(filmed(raised_mm=1.5), hold_rig=True))
    assert not decisions.corrections
    for fit in fits:
        assert fit.status != "ok"
        assert "fit one by one" in fit.reason
        assert fit.pose is None or pose_error(fit.pose, TRUTH[fit.frame], MESH.centre)[0] < 2
