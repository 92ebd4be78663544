from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from osteoshape.geometry.rigid import make_pose
from osteoshape.kinematics.agreement import compare_tracks
from osteoshape.registration.fit import Fit, Status


def track(shifts, degrees):
    rotations = Rotation.from_rotvec(np.outer(degrees, (0, 0, 1)), degrees=True).as_matrix()
    poses = [make_pose(turn, (x, 0, 0)) for turn, x in zip(rotations, shifts, strict=True)]
    return [Fit(frame, "a", Status.OK, pose) for frame, pose in enumerate(poses)]


def test_limits_are_the_mean_difference_and_1_96_sample_deviations_across_a_half_turn():
    [found] = compare_tracks(track([1, 2, 3], [178, 181, 184]), track([0, 0, 0], [179] * 3))
    summary = found.summary()
    assert summary["shift x (mm)"] == pytest.approx([2, 1, 0.04, 3.96, (14 / 3) ** 0.5])
    assert summary["turn z (deg)"] == pytest.approx([2, 3, -3.88, 7.88, 10**0.5])
    assert found.means[:, 5] == pytest.approx([0, 1.5, 3])


def test_shifts_are_measured_at_the_given_centre():
    tracks = track([0] * 3, [90] * 3), track([0] * 3, [0] * 3)
    [found] = compare_tracks(*tracks, {"a": np.array([10.0, 0, 0])})
    assert found.bias == pytest.approx([-10, 10, 0, 0, 0, 90])


def test_frames_pair_by_number_and_doubtful_ones_count_only_when_asked_for():
    first = track(range(6), [0] * 6)
    second = [replace(first[5], status=Status.DOUBTFUL), *first[4:0:-1]]
    [found] = compare_tracks(first, second)
    assert (found.frames.tolist(), found.left_out) == ([1, 2, 3, 4], 2)
    assert not found.differences.any()
    assert compare_tracks(first, second, doubtful=True)[0].left_out == 1
