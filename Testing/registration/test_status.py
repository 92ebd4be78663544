"""Each rule of the status, on evidence that breaks that rule alone, and on evidence just inside."""

from dataclasses import replace

import numpy as np
import pytest

from osteoshape.geometry.rigid import move_pose
from osteoshape.registration.hypothesis import Hypothesis, in_each_view
from osteoshape.registration.options import TrackingOptions
from osteoshape.registration.quality import limits
from osteoshape.registration.quality.status import judge, jumps, wrong_size
from osteoshape.registration.rig.estimate import ViewError
from osteoshape.registration.rig.fusion import FusedPose
from osteoshape.registration.sequence.setup import Setup
from osteoshape.registration.sequence.stage import Stage
from osteoshape.registration.sequence.viterbi import Choice
from osteoshape.registration.trial import Bone, Trial, View
from osteoshape.tasks import Workers
from Testing.support.shapes import ball, camera_at, joined


@pytest.fixture(scope="module")
def stage():
    """Two bones of one scan, 4 mm apart along x, in a field of 256 mm."""
    lump = [ball(20, resolution=20), ball(12, (0, 18, 0), 20), ball(9, (0, 0, 20), 20)]
    bones = [Bone("own", joined(*lump)), Bone("other", ball(20, (44, 0, 0), 20))]
    views = [View(camera_at(n, 640, 640), [np.zeros((640, 640))], name=f"cam{n}") for n in (0, 75)]
    trial = Trial(views, bones)
    with Workers(1) as workers:
        yield Stage(trial, Setup.of(trial, workers), TrackingOptions(), workers)


def hypothesis(match=(0.98, 0.98), translation=(0, 0, 0), rotation=(0, 0, 0), **others):
    pose = move_pose(np.eye(4), np.zeros(3), translation, rotation)
    poses = in_each_view(pose, 2)
    return Hypothesis(poses, np.zeros(3), 20.0, [], 100.0, np.array(match), True, **others)


def fused(mm=0.05, degrees=0.1, growth=(0.0, 0.001), apart=0.45, mistimed_mm=0.0):
    mistiming = np.diag([mistimed_mm**2, 0, 0, 0, 0, 0])
    covariance = np.diag(np.repeat([mm, np.radians(degrees)], 3) ** 2) + mistiming
    seen = in_each_view(np.eye(4), 2)
    return FusedPose(np.eye(4), covariance, mistiming, seen, np.full(2, apart), growth)


SOUND = hypothesis()
SUSPECT = ViewError(delay_sd=0.2, seems_late=True)
NEIGHBOUR = {"other": hypothesis((0.99, 0.99))}


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({}, "ok", ""),
        ({"own": hypothesis((0.87, 0.9))}, "ok", ""),
        ({"own": hypothesis((0.95, np.nan))}, "ok", ""),
        ({"own": hypothesis((0.95, 0.6))}, "doubtful", "60% of it matches the frame of cam75"),
        ({"own": hypothesis((0.97, 0.72)), "fused": fused(apart=0.1)}, "doubtful", "72%"),
        ({"own": hypothesis((0.97, 0.72)), "established": True}, "doubtful", "72%"),
        (
            {"own": hypothesis((0.97, 0.72)), "fused": fused(apart=0.1), "established": True},
            "ok",
            "",
        ),
        ({"own": hypothesis((0.6, 0.5))}, "lost", "does not match"),
        ({"own": hypothesis((0.75, 0.75)), "alone": SOUND}, "doubtful", "but 0.9 mm apart"),
        ({"own": hypothesis((0.5, 0.5)), "alone": SOUND}, "lost", "fit one by one"),
        ({"ambiguity": (0.3, 20.0)}, "doubtful", "20° away fits about as well"),
        ({"fused": fused(mm=0.45, degrees=0.8)}, "ok", ""),
        ({"fused": fused(mm=0.9)}, "doubtful", "uncertain by 0.9 mm"),
        ({"fused": fused(degrees=2.0)}, "doubtful", "and 2.0°"),
        ({"fused": fused(mistimed_mm=2), "view": ViewError(delay_sd=0.1)}, "ok", ""),
        ({"fused": fused(mistimed_mm=0.2), "view": SUSPECT}, "ok", ""),
        ({"fused": fused(mistimed_mm=2), "view": SUSPECT}, "doubtful", "State the delay of cam75"),
        ({"own": hypothesis(translation=(7, 0, 0))}, "ok", ""),
        ({"own": hypothesis(translation=(30, 0, 0))}, "lost", "inside other"),
        ({"own": hypothesis((1.0, 1.0), (30, 0, 0))}, "ok", ""),  # The worse match gives way.
        ({"own": hypothesis(translation=(-12, 0, 0))}, "ok", ""),
        ({"own": hypothesis(translation=(-35, 0, 0))}, "lost", "further from its neighbours"),
    ],
)
def test_a_pose_is_judged_by_its_match_its_views_and_its_neighbours(stage, changes, status, words):
    own = changes.get("own", SOUND)
    choice = Choice(changes.get("alone", own), changes.get("ambiguity"))
    found, reason = judge(
        stage,
        "own",
        choice,
        own,
        changes.get("fused", fused()),
        [ViewError(), changes.get("view", ViewError())],
        NEIGHBOUR,
        changes.get("established", False),
    )
    assert found == status
    assert words in reason if words else not reason


@pytest.mark.parametrize(
    ("growths", "is_wrong"),
    [
        ([(0.03, 0.002)] * 3, True),
        ([(-0.03, 0.002)] * 3, True),
        ([(0.03, 0.02)] * 3, False),
        ([(0.008, 0.001)] * 3, False),
        ([(0.03, 0.002), (0.0, 0.002), (0.001, 0.002)], False),
    ],
)
def test_a_size_is_wrong_if_most_frames_clearly_show_it(growths, is_wrong):
    assert bool(wrong_size([fused(growth=each) for each in growths], ball(25).vertices)) == is_wrong


@pytest.mark.parametrize(("growth", "is_wrong"), [(0.02, False), (0.06, True)])
def test_a_slim_bone_may_seem_a_little_wider(growth, is_wrong):
    shaft = ball(25).vertices * (0.3, 0.3, 2)
    assert bool(wrong_size([fused(growth=(growth, 0.002))], shaft)) == is_wrong


@pytest.mark.parametrize(
    ("degrees", "jumped"),
    [
        ([0, 1, 2, 3, 10, 5, 6, 7, 8, 9], {4}),
        ([0, 1, 2, 3, 4, 14, 24, 34, 44, 54], set()),
        ([0, 6, 0, 7, 1, 6, 0, 7, 1, 6], set()),
    ],
)
def test_a_jump_goes_out_and_back_unlike_the_rest_of_its_track(stage, degrees, jumped):
    track = {frame: hypothesis(rotation=(0, 0, each)) for frame, each in enumerate(degrees)}
    assert jumps(stage, "own", track) == jumped


def test_a_track_starts_only_from_a_pose_that_stands_out_of_its_frame():
    fair = hypothesis((0.86, 0.86), contrast=1.02)
    assert not limits.stands_out(fair, 2)
    assert limits.stands_out(replace(fair, contrast=1.4), 2)
    assert limits.stands_out(replace(SOUND, contrast=1.0), 2)
    assert not limits.stands_out(hypothesis((0.7, 0.9), contrast=2.0), 2)
