from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("slicer")

import slicer

from osteoshape.errors import InputError
from osteoshape.geometry.mesh import Mesh
from osteoshape.io.shipped import shipped_model
from osteoshape.registration.fit import Status
from osteoshape.scene.storage.shape_models import add_shape_model
from Testing.GMMRegistration.panel_user import PanelUser
from Testing.GMMRegistration.small_trial import MESH, expected_points, fit, pose, record, shown
from Testing.support.plot_view import PlotView


def test_undo_brings_back_poses_pins_and_what_is_shown(small):
    small.checkpoint()
    record(small, fit(0), fit(1), fit(2))
    small.setPinned("femur", 1, True)
    small.checkpoint()
    small.setPose("femur", 1, pose(5))
    record(small, fit(2, Status.LOST), fit(3))

    small.undo()
    np.testing.assert_array_equal([f.pose for f in small.getFits()], [pose(n) for n in range(3)])
    assert small.getPinnedFrames("femur") == [1]
    np.testing.assert_allclose(shown(small, 1)[1], expected_points(1), atol=1e-4)
    assert [shown(small, frame)[0] for frame in (2, 3)] == [1, 0]

    small.undo()
    assert small.getFits() == []
    assert shown(small, 0)[0] > 0  # The start.
    with pytest.raises(InputError, match="nothing to undo"):
        small.undo()


def test_tracking_judges_an_accepted_pose_only_if_it_was_never_fitted(small):
    record(small, replace(fit(0), covariance=np.eye(6)))
    small.setPose("femur", 1, pose(1))
    small.setReview("femur", [0, 1], "accepted")
    judged = (
        replace(fit(n, Status.DOUBTFUL), support=0.5, covariance=9 * np.eye(6)) for n in (0, 1)
    )
    record(small, *judged)
    own = [each.unreviewed for each in small.getFits()]
    figures = [(each.status, each.support, each.covariance[0, 0]) for each in own]
    assert figures == [("ok", 0.75, 1), ("doubtful", 0.5, 9)]


def test_the_bold_button_after_a_drag_is_snap(small, desktop):
    def bold():
        desktop.settle()
        names = "track", "snap", "next", "saveResults"
        return [name for name in names if getattr(user.ui, f"{name}Button").font.bold()]

    user = PanelUser(desktop)
    small.setPose("femur", 0, pose(0))
    assert bold() == ["track"]
    record(small, fit(0), fit(1))
    assert bold() == ["saveResults"]
    small.setPose("femur", 0, pose(2))
    assert bold() == ["snap"]
    user.go_to(1)
    assert bold() == ["next"]


def test_tracking_leaves_decisions_alone_and_a_correction_replaces_them(session, small, tmp_path):
    from GMMRegistrationLib import GMMRegistrationLogic

    record(small, fit(0, Status.DOUBTFUL), fit(1), fit(2))
    small.setReview("femur", [0], "accepted")
    small.setReview("femur", [1], "rejected")
    record(small, *(replace(fit(n, Status.DOUBTFUL), pose=pose(9)) for n in range(3)))
    assert [shown(small, frame)[0] for frame in range(2)] == [1, 0]
    again = GMMRegistrationLogic(session.reopen(tmp_path).scene)
    assert [each.status for each in again.getFits()] == ["ok", "lost", "doubtful"]
    np.testing.assert_array_equal(
        [f.unreviewed.pose for f in again.getFits()], [*map(pose, (0, 1, 9))]
    )
    for frame in 0, 1:
        again.applyFits(again.createCorrectionJob("femur", frame), [fit(frame)])
    assert [(each.status, each.review) for each in again.getFits()[:2]] == [("ok", None)] * 2


def test_undo_never_reaches_across_a_change_of_bones(session, small):
    small.checkpoint()
    small.addBone(session.add_model(MESH), name="tibia")
    assert not small.canUndo()


def test_the_worst_fits_are_the_lost_then_the_doubtful(small):
    record(small, fit(0), fit(1, Status.DOUBTFUL), fit(2), fit(3, Status.LOST))
    assert [each.frame for each in small.getWorstFits(2)] == [3, 1]


def test_neighbours_are_tracked_again_up_to_a_pin_or_an_untracked_frame(small):
    record(small, *(fit(frame, Status.DOUBTFUL) for frame in range(5)))
    small.setPinned("femur", 0, True)
    jobs = small.createNeighbourJobs("femur", 2)
    assert [(job.frames, job.bones) for job in jobs] == [
        ([2, 1], ["femur"]),
        ([2, 3, 4], ["femur"]),
    ]


def test_the_chart_has_a_gap_where_the_bone_is_lost_and_survives_saving(session, small, tmp_path):
    record(small, fit(0), fit(1, Status.LOST), fit(2))
    small.getChart("femur", "support")
    chart_id = small.getChart("femur", "translation").GetID()
    chart = session.reopen(tmp_path).scene.GetNodeByID(chart_id)
    table = chart.GetNthPlotSeriesNode(0).GetTableNode()
    centre = np.append(MESH.centre * [-1, -1, 1], 1)
    frames, shifts = (slicer.util.arrayFromTableColumn(table, title) for title in "xy")
    assert chart.GetNumberOfPlotSeriesNodes() == 4
    assert list(frames) == [0, 1, 2]
    np.testing.assert_allclose(shifts, [0, np.nan, ((pose(2) - pose(0)) @ centre)[0]], atol=1e-4)


def test_removing_the_trial_removes_its_chart(session, small):
    small.getChart("femur", "rotation")
    small.removeTrial()
    for kind in "vtkMRMLPlotChartNode", "vtkMRMLPlotSeriesNode", "vtkMRMLTableNode":
        assert session.scene.GetNumberOfNodesByClass(kind) == 0


def test_the_drawn_axes_follow_the_plotted_quantity(small):
    view = PlotView((200, 150))
    for frame in range(2):  # Neither no point nor a single one may make VTK complain.
        view.picture(small.getChart("femur", "support"))
        record(small, fit(frame))
    for quantity, value in ("support", 75), ("residual", 0.25):
        view.picture(small.getChart("femur", quantity))
        axis = view.chart.GetAxis(0)
        assert value / 2 < axis.GetMinimum() <= value <= axis.GetMaximum() < 2 * value


def reshaped(logic, frame, scale, status):
    record(
        logic, replace(fit(frame, status, "tibia"), surface=Mesh(MESH.vertices * scale, MESH.faces))
    )


def test_a_fitted_shape_and_its_ok_poses_come_and_go_together(small):
    small.setSide("left")
    tibia = small.addShippedBone("tibia")
    reshaped(small, 0, 1, Status.DOUBTFUL)
    record(small, fit(1, bone="tibia"))
    small.checkpoint()
    reshaped(small, 2, 2, Status.OK)
    assert [each.status for each in small.getFits()] == ["doubtful", "doubtful", "ok"]
    small.undo()
    assert [each.status for each in small.getFits()] == ["doubtful", "ok"]
    np.testing.assert_array_equal(tibia.to_bone().mesh.vertices, MESH.vertices)


@pytest.mark.parametrize("shipped", [True, False])
def test_a_shape_model_is_not_tracked_once_the_trial_is_of_the_other_side(small, shipped):
    if shipped:
        small.setSide("left")
        small.addShippedBone("patella")
    else:
        model = replace(shipped_model("patella", "left"), side="left")
        small.addBone(add_shape_model(small.scene, "patella", model))
    small.setSide("right")
    with pytest.raises(InputError, match="'patella' is of a left bone, and the trial's side is r"):
        small.track([0])


def test_a_pose_that_the_caller_changes_stays_as_recorded(small):
    record(small, fit(0))
    small.getPose("femur", 0)[0, 3] += 1
    np.testing.assert_array_equal(small.getPose("femur", 0), pose(0))
