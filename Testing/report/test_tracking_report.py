import html
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Bone, Trial, View
from osteoshape.report.tracking.history import histories
from osteoshape.report.tracking.page import write_tracking_report

CAMERA = Camera([[900, 0, 32], [0, 900, 24], [0, 0, 1]], np.eye(3), [0, 0, 900], 64, 48)
TRIANGLE = Mesh([[-9, -9, 0], [9, -9, 0], [0, 9, 0]], [[0, 1, 2]])
IMAGE = np.random.default_rng(0).integers(0, 255, (48, 64), np.uint8)
TURNED = make_pose(Rotation.from_euler("z", 2, degrees=True).as_matrix(), [3, 4, 0])


def trial_of(length, views=2, name="femur"):
    return Trial([View(CAMERA, [IMAGE] * length, name=name)] * views, [Bone(name, TRIANGLE)])


def good(length, name="femur"):
    return [Fit(frame, name, Status.OK, np.eye(4), "", 0.9, 0.1) for frame in range(length)]


def contour(name, view, pose):
    corners = CAMERA.project(TRIANGLE.vertices + pose[:3, 3])
    return np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)


@pytest.fixture
def report(tmp_path):
    def write(trial, fits, title="Walk", truth=None):
        tracker = SimpleNamespace(trial=trial, contour=contour)
        write_tracking_report(tmp_path / "report.html", tracker, fits, title, truth)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def test_a_long_trial_shows_a_few_frames_and_the_worst_with_their_reasons(report):
    fits = good(2000)
    fits[777] = Fit(777, "femur", Status.LOST, None, "the frame is blank")
    fits[5] = Fit(5, "femur", Status.DOUBTFUL, np.eye(4), "half is hidden", 0.95, 0.1)
    fits[9] = Fit(9, "femur", Status.OK, np.eye(4), "", 0.7, 0.1)
    page = report(trial_of(2000), fits)
    worst = words(page).split("Worst frames")[1]
    assert page.count("<figure") == 10
    assert re.findall(r"Frame (\d+) Frame", worst)[:3] == ["777", "5", "9"]
    assert "the frame is blank" in worst and "half is hidden" in worst
    assert "1998 1 1 90% 0.10 mm" in words(page)


def test_the_page_is_self_contained_repeatable_and_keeps_names_as_text(report):
    name = '<b>"$x^$" & fémur'
    page = report(trial_of(2, name=name), good(2, name), name)
    assert page == report(trial_of(2, name=name), good(2, name), name)
    assert "<b>" not in page and name in words(page)
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}


@pytest.mark.parametrize("views", [1, 2])
def test_only_a_single_view_is_warned_about_depth(report, views):
    assert ("depth is weakly determined" in report(trial_of(1, views), good(1))) == (views == 1)


def test_errors_against_the_truth_are_tabulated(report):
    truth = {(0, "femur"): np.eye(4), (1, "femur"): TURNED}
    assert "femur 2 2.50 5.00 1.00 2.00" in words(report(trial_of(3), good(3), truth=truth))


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_a_bone_that_was_never_found_still_gets_a_report(report):
    fits = [Fit(frame, "femur", Status.LOST, None, "no edges") for frame in range(3)]
    page = words(report(trial_of(3), fits, truth={(0, "femur"): TURNED}))
    assert "0–2 lost no edges" in page
    assert "–%" not in page
    assert "– mm" not in page
    assert "nan" not in page.split()


def test_motion_is_measured_from_the_first_ok_pose_and_has_gaps_where_lost():
    fits = [
        Fit(0, "femur", Status.DOUBTFUL, TURNED),
        Fit(1, "femur", Status.LOST, None),
        Fit(2, "femur", Status.OK, np.eye(4)),
    ]
    [history] = histories(trial_of(3), fits)
    expected = [[[3, 4, 0], [0, 0, 2]], np.full((2, 3), np.nan), np.zeros((2, 3))]
    np.testing.assert_allclose(history.motion(), expected, atol=1e-9)


def test_bands_come_from_the_diagonal_of_the_covariance_and_are_absent_without_one():
    covariance = np.diag([1.0, 4, 9, 16, 25, 36])
    fits = [*good(1), Fit(1, "femur", Status.OK, np.eye(4), covariance=covariance)]
    without, known = histories(trial_of(2), fits)[0].deviations()
    assert np.isnan(without).all() and known.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_delayed_view_shows_the_bone_at_its_own_instant(report):
    def paths(delay, start):
        trial = trial_of(3)
        trial = replace(trial, views=[trial.views[0], replace(trial.views[1], delay=delay)])
        poses = [make_pose(np.eye(3), [2 * frame + start, 0, 0]) for frame in range(3)]
        page = report(trial, [replace(f, pose=poses[f.frame]) for f in good(3)])
        return re.findall(r'<image href="(.*?)".*? d="(.*?)"', page, re.DOTALL)

    late, prompt = paths(0.5, 0.1), paths(None, 0.1)
    assert late[::2] == prompt[::2] and late[1::2] == paths(None, 1.1)[1::2] != prompt[1::2]


def test_reasons_that_differ_only_in_their_figures_are_counted_together():
    fits = good(5)
    assert not histories(trial_of(5), fits)[0].commonest_trouble()
    for frame, reason in enumerate(["Blank.", "Off by 1.2 mm.", "Off by 10.5 mm."]):
        fits[frame] = Fit(frame, "femur", Status.DOUBTFUL, np.eye(4), reason)
    trouble = histories(trial_of(5), fits)[0].commonest_trouble()
    assert trouble == "in 2 of those not ok, as in frame 1: Off by 1.2 mm."
