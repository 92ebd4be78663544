"""The Kinematics section, on two boxes whose poses are given, and on the demo's true poses."""

import numpy as np
import pytest

pytest.importorskip("slicer")

from GMMRegistrationLib import GMMRegistrationLogic
from slicer.util import arrayFromModelPointData, arrayFromModelPoints, arrayFromTableColumn
from vtkmodules.vtkFiltersSources import vtkCubeSource

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.polydata import from_polydata
from osteoshape.geometry.rigid import make_pose, move_pose, transform_points
from osteoshape.io.poses import read_poses, write_poses
from osteoshape.io.trial_writer import REFERENCE_FILE
from osteoshape.registration.fit import Fit, Status
from osteoshape.scene.nodes import nodes_of_class, referenced_nodes
from Testing.GMMRegistration.panel_user import PanelUser
from Testing.GMMRegistration.small_trial import FLIP, camera, frames, record

DEGREES_A_FRAME = 2
SD = 0.1
AXES = np.array([[0, 0, 0], [30, 0, 0], [0, 0, 30]])


def box(low, high):
    source = vtkCubeSource()
    source.SetBounds(-20, 20, -20, 20, low, high)
    source.Update()
    mesh = from_polydata(source.GetOutput())
    return Mesh(mesh.vertices * FLIP, mesh.faces)


def bent(frame):
    """Flexion swings the tibia, which is below the origin, backwards."""
    return move_pose(np.eye(4), np.zeros(3), [0, 0, 0], [-DEGREES_A_FRAME * frame, 0, 0])


def fit(frame, bone, pose, status=Status.OK):
    return Fit(frame, bone, status, pose, covariance=SD**2 * np.eye(6))


def add_points(session, points):
    markups = session.scene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode", "mine")
    for point in points * FLIP:
        markups.AddControlPoint(*point)
    return markups


def plotted(session):
    """The y values of each series in the plot view."""
    [view] = nodes_of_class(session.scene, "vtkMRMLPlotViewNode")
    series = referenced_nodes(view.GetPlotChartNode(), "plotSeries")
    return [arrayFromTableColumn(each.GetTableNode(), "y") for each in series]


@pytest.fixture
def user(session, desktop):
    """A femur 4 mm above a tibia, which bends, and is doubtful in frame 4 and lost in 3."""
    user = PanelUser(desktop)
    for name, degrees in ("front", 0), ("side", 70):
        user.logic.addView(session.add_sequence(frames(), name), camera(degrees))
    user.logic.addBone(session.add_model(box(4, 40)), name="femur")
    user.logic.addBone(session.add_model(box(-40, 0)), name="tibia")
    user.logic.setSide("right")
    record(user.logic, *(fit(frame, "femur", np.eye(4)) for frame in range(6)))
    record(user.logic, *(fit(frame, "tibia", bent(frame)) for frame in range(6)))
    record(
        user.logic, Fit(3, "tibia", Status.LOST, None), fit(4, "tibia", bent(4), Status.DOUBTFUL)
    )
    for bone in "femur", "tibia":
        user.choose("bone", bone)
        user.ui.axesSelector.setCurrentNode(add_points(session, AXES))
        user.press("useAxes")
    user.click(user.ui.smoothedCheck)
    yield user
    assert desktop.messages == []


def test_a_curve_is_plotted_with_its_band_and_listed_for_the_frame(session, user):
    user.press("compute")
    values, upper, lower, doubtful = plotted(session)
    assert values == pytest.approx([0, 2, 4, np.nan, 8, 10], nan_ok=True)
    assert np.unique(doubtful) == pytest.approx([8])
    # The errors of two bones add.
    bands = np.delete([upper - values, values - lower], 3, axis=1).ravel()
    assert bands == pytest.approx([1.96 * SD * 2**0.5] * 10, 1e-3)
    user.go_to(2)
    assert "Flexion (degrees): 4.00 ± 0.28" in user.ui.jointSummary.text
    user.go_to(3)
    assert "has no pose" in user.ui.jointSummary.text
    assert not user.logic.getBones()["tibia"].axes.markups.GetDisplayVisibility()


def test_smoothing_fills_a_gap_and_marks_it(session, user, tmp_path):
    record(user.logic, fit(4, "tibia", bent(4)))
    user.click(user.ui.smoothedCheck)
    user.press("compute")
    values, *_, doubtful = plotted(session)
    assert values == pytest.approx([0, 2, 4, 6, 8, 10], abs=0.1)
    assert np.unique(doubtful) == pytest.approx([6], abs=0.1)
    for frame, ending in (2, ", ok"), (3, ", filled from its neighbours"):
        user.go_to(frame)
        assert user.ui.jointSummary.text.splitlines()[0].endswith(ending)
    user.logic.exportPoses(tmp_path / "smoothed.csv", smoothed=True)
    assert [each.frame for each in read_poses(tmp_path / "smoothed.csv") if each.filled] == [3]
    assert user.logic.getPose("tibia", 3) is None


def test_any_bone_can_be_the_reference(session, user):
    user.choose("reference", "tibia")
    user.press("compute")
    assert user.ui.jointCombo.currentText == "femur on tibia"
    assert plotted(session)[0] == pytest.approx([0, 2, 4, np.nan, 8, 10], nan_ok=True)
    assert "no clinical angles" in user.ui.jointSummary.text
    user.logic.removeBone("tibia")
    assert "two bones" in user.why_not("compute")
    assert user.logic.getKinematicsOptions().reference is None


def test_curves_go_when_a_pose_or_an_axis_changes(session, user):
    user.press("compute")
    user.logic.setPose("femur", 5, bent(1))
    user.desktop.settle()
    assert user.ui.jointSummary.text.startswith("No curves")
    user.press("compute")
    forwards = 30 * np.array([0, np.sin(np.radians(5)), np.cos(np.radians(5))])
    user.logic.getBones()["tibia"].axes.markups.SetNthControlPointPosition(2, *forwards * FLIP)
    user.desktop.settle()
    assert user.ui.jointSummary.text.startswith("No curves")
    user.press("compute")
    assert plotted(session)[0][0] == pytest.approx(5)
    assert user.logic.getJointTable().node.GetName() == "Kinematics"


def test_axes_and_curves_are_saved_with_the_scene(session, user, tmp_path):
    tilted = move_pose(np.eye(4), np.zeros(3), [np.pi, 0, -1], [-3, 0, 0])
    user.logic.setAxes("tibia", tilted)
    user.press("compute")
    user.click(user.ui.jointSpaceCheck)
    reopened = GMMRegistrationLogic(session.reopen(tmp_path).scene)
    assert np.allclose(reopened.getBones()["tibia"].axes.own(), tilted)
    assert reopened.getJointTable().curve("tibia", "flexion_deg")[0][:2] == pytest.approx([3, 5])
    reopened.removeTrial()
    for kind in "vtkMRMLTableNode", "vtkMRMLPlotChartNode", "vtkMRMLColorLegendDisplayNode":
        assert nodes_of_class(reopened.scene, kind) == []


@pytest.mark.parametrize(
    ("points", "cause"),
    [(AXES[:2], "three points"), (AXES + 300, "far from"), (AXES[[0, 1, 1]], "one line")],
)
def test_points_that_give_no_axes_are_refused(session, user, points, cause):
    user.ui.axesSelector.setCurrentNode(add_points(session, points))
    user.press("useAxes")
    assert cause in user.desktop.messages.pop()
    assert np.allclose(user.logic.getBones()["tibia"].axes.own(), np.eye(4))


def test_the_painted_joint_space_follows_the_slider(session, user):
    user.click(user.ui.jointSpaceCheck)
    coat = session.scene.GetFirstNode("Joint space (mm)", "vtkMRMLModelNode")
    tibia = user.logic.getBones()["tibia"].to_bone().mesh.vertices
    top = tibia[:, 2] == 0
    for frame in 0, 2:
        user.go_to(frame)
        gaps = 4 - transform_points(bent(frame), tibia[top])[:, 2]
        assert arrayFromModelPointData(coat, "Joint space (mm)")[top] == pytest.approx(gaps, 0.05)
    user.go_to(3)
    assert not coat.GetDisplayVisibility()
    user.click(user.ui.jointSpaceCheck)
    assert coat.GetScene() is None
    assert nodes_of_class(session.scene, "vtkMRMLColorLegendDisplayNode") == []


def test_another_table_of_poses_gives_its_bias(user, tmp_path):
    shifted = [fit(k, "tibia", make_pose(np.eye(3), [0.5, 0, 0]) @ bent(k)) for k in range(6)]
    write_poses(tmp_path / "other.csv", shifted)
    user.press("compare", tmp_path / "other.csv")
    assert "in 4 frames (2 left out)" in user.ui.compareSummary.text
    assert "shift x (mm): -0.50 (-0.50 to -0.50)" in user.ui.compareSummary.text
    user.logic.setPose("tibia", 0, bent(1))
    user.desktop.settle()
    assert user.ui.compareSummary.text == ""


def test_a_knee_gets_automatic_axes_and_paths_that_ride_on_the_tibia(logic, demo_trial):
    logic.loadTrial(demo_trial)
    logic.removeBone("patella")
    truth = read_poses(demo_trial.parent / REFERENCE_FILE)
    record(logic, *(each for each in truth if each.bone in logic.getBones()))
    logic.computeKinematics()
    tibia = logic.getBones()["tibia"]
    assert tibia.axes.own() is None
    origin, right = (np.array(tibia.axes.markups.GetNthControlPointPosition(k)) for k in (0, 1))
    medial, lateral = (arrayFromModelPoints(path).mean(0) for path in logic.getPathModels())
    # The knee is a left one.
    assert (medial - origin) @ (right - origin) > 0 > (lateral - origin) @ (right - origin)
    surface = arrayFromModelPoints(tibia.model)
    assert all(np.linalg.norm(surface - at, axis=1).min() < 2 for at in (medial, lateral))
    assert all(path.GetParentTransformNode() is tibia.transform for path in logic.getPathModels())
    logic.setSide("right")
    assert tibia.axes.markups is None and logic.getJointTable() is None


def test_a_joint_gets_its_sequence_zero_length_and_axes_from_the_panel(user, session, tmp_path):
    user.choose("moving", "tibia")
    user.choose("reference", "femur")
    user.choose("angles", "Sequence YXZ")
    user.go_to(5)
    ends = np.array([[0, 20, 10], transform_points(bent(5), np.array([0, 20, -10]))])
    user.ui.lengthSelector.setCurrentNode(add_points(session, ends))
    user.press("addLength")
    user.ui.cartilageSelector.setCurrentNode(session.add_model(box(0, 1)))
    user.press("useSurface")
    for check in user.ui.contactCheck, user.ui.helicalCheck:
        user.click(check)
    write_poses(tmp_path / "a.csv", [fit(0, "femur", np.eye(4)), fit(0, "tibia", bent(1))])
    user.logic.setJointKeys(zero=tmp_path / "a.csv")
    user.press("compute")
    table = user.logic.getJointTable()
    assert table.curve("tibia", "angle2_deg")[0][[0, 5]] == pytest.approx([2, -8], abs=0.05)
    lengths = table.curve("tibia", "mine_length_mm")[0][[0, 5]]
    assert lengths == pytest.approx([20, np.linalg.norm(ends[0] - ends[1])], abs=0.05)
    assert table.curve("tibia", "gap_mm")[0][0] == pytest.approx(3, abs=0.05)
    [axes] = (k for k in user.logic.getPathModels() if k.GetName().endswith("helical axes"))
    assert np.abs(arrayFromModelPoints(axes)[:, 1:]).max() < 1
    reopened = GMMRegistrationLogic(session.reopen(tmp_path).scene)
    assert reopened.getJointTable() is not None
    assert reopened.getJointSetup().joints[0].sequence == "YXZ"
    reopened.removeBone("tibia")
    assert not reopened.getJointSetup().lengths and not reopened.getJointSetup().surfaces
