import numpy as np
import pytest

pytest.importorskip("slicer")

import slicer

from osteoshape.errors import InputError
from osteoshape.registration.fit import Status
from Testing.GMMRegistration.small_trial import MESH, expected_points, fit, pose, record, shown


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


def test_the_chart_plots_the_frames_with_a_pose_and_survives_saving(session, small, tmp_path):
    record(small, fit(0), fit(1, Status.LOST), fit(2))
    small.getChart("femur", "support")
    chart_id = small.getChart("femur", "translation").GetID()
    chart = session.reopen(tmp_path).scene.GetNodeByID(chart_id)
    table = chart.GetNthPlotSeriesNode(0).GetTableNode()
    centre = np.append(MESH.centre * [-1, -1, 1], 1)
    frames, shifts = (slicer.util.arrayFromTableColumn(table, title) for title in "xy")
    assert chart.GetNumberOfPlotSeriesNodes() == 3
    assert list(frames) == [0, 2]
    np.testing.assert_allclose(shifts, [0, ((pose(2) - pose(0)) @ centre)[0]], atol=1e-4)


def test_removing_the_trial_removes_its_chart(session, small):
    small.getChart("femur", "rotation")
    small.removeTrial()
    for kind in "vtkMRMLPlotChartNode", "vtkMRMLPlotSeriesNode", "vtkMRMLTableNode":
        assert session.scene.GetNumberOfNodesByClass(kind) == 0
