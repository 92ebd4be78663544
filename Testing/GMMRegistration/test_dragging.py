"""Moving a bone with the mouse in the rendered views."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.fit import Fit, Status
from Testing.GMMRegistration import small_trial
from Testing.GMMRegistration.small_trial import fit, pose, record
from Testing.support.rendering import Screen

pytest.importorskip("slicer")


from Testing.GMMRegistration.rendered_trial import (
    CENTRE,
    SIZE,
    contour_error,
    make_camera,
    on_screen,
)


@pytest.mark.parametrize(("name", "degrees"), [("front", 0), ("side", 70)])
def test_a_dragged_bone_follows_the_mouse_at_its_depth(session, logic, views, name, degrees):
    camera, start = make_camera(degrees=degrees), transform_points(pose(0), CENTRE[None])
    with Screen(session, views.viewNode(name), SIZE) as screen:
        plain = screen.picture()
        (grip,) = on_screen(plain, camera, start)
        views.setDragging("femur")
        screen.drag(*np.linspace(grip, grip + np.array([40, -24]), 5))
        views.setDragging(None)
        dragged = logic.getBones()["femur"].shown_pose()
        end = transform_points(dragged, CENTRE[None])
        np.testing.assert_allclose(on_screen(plain, camera, end)[0] - grip, [40, -24], atol=0.3)
        assert (end - start)[0] @ camera.R[2] == pytest.approx(0, abs=1e-6)
        np.testing.assert_allclose(dragged[:3, :3], pose(0)[:3, :3], atol=1e-9)
        record(logic, Fit(0, "femur", Status.OK, dragged))
        assert contour_error(screen.picture(), camera, dragged) < 0.5


def test_the_outer_ring_turns_a_bone_about_its_centre(session, logic, views):
    camera, centre = make_camera(), transform_points(pose(0), CENTRE)
    with Screen(session, views.viewNode("front"), SIZE) as screen:
        plain = screen.picture()
        (grip,) = on_screen(plain, camera, centre[None])
        views.setDragging("femur")
        handles = np.argwhere((screen.picture() != plain).any(axis=2))[:, ::-1]
        radius = np.linalg.norm(handles - grip, axis=1).max() - 2
        angles = np.radians([0, 10, 20, 30])
        screen.drag(*grip + radius * np.c_[np.cos(angles), np.sin(angles)])
    dragged = logic.getBones()["femur"].shown_pose()
    np.testing.assert_allclose(transform_points(dragged, CENTRE), centre, atol=1e-6)
    turn = Rotation.from_matrix(dragged[:3, :3] @ pose(0)[:3, :3].T).as_rotvec(degrees=True)
    np.testing.assert_allclose(turn, 30 * camera.R[2], atol=1)


def test_a_bone_can_be_dragged_in_the_3d_view(session, logic, views):
    views.setDragging("femur")
    with Screen(session, views.viewNode(), SIZE) as screen:

        def centre_on_screen():
            centre = transform_points(logic.getBones()["femur"].shown_pose(), CENTRE)
            screen.renderer.SetWorldPoint(*centre * small_trial.FLIP, 1)
            screen.renderer.WorldToDisplay()
            x, y, _ = screen.renderer.GetDisplayPoint()
            return np.array([x, SIZE[1] - 1 - y])

        screen.picture()
        grip = centre_on_screen()
        screen.drag(grip, grip + 5, grip + 10)
        np.testing.assert_allclose(centre_on_screen(), grip + 10, atol=1)


def drag_sideways(session, views):
    with Screen(session, views.viewNode("front"), SIZE) as screen:
        centre = transform_points(pose(0), CENTRE[None])
        (grip,) = on_screen(screen.picture(), make_camera(), centre)
        views.setDragging("femur")
        screen.drag(grip, grip + 30)


def test_a_drag_outlasts_results_for_other_frames_but_not_a_change_of_frame(session, logic, views):
    bone = logic.getBones()["femur"]
    drag_sideways(session, views)
    dragged = bone.shown_pose()
    assert np.abs(dragged - pose(0)).max() > 3
    record(logic, fit(1, Status.DOUBTFUL))
    logic.getBrowserNode().Modified()
    np.testing.assert_allclose(bone.shown_pose(), dragged)
    for frame in 1, 0:
        logic.getBrowserNode().SetSelectedItemNumber(frame)
        np.testing.assert_allclose(bone.shown_pose(), pose(frame), atol=1e-9)


def test_a_drag_that_was_recorded_can_be_undone(session, logic, views):
    drag_sideways(session, views)
    bone = logic.getBones()["femur"]
    logic.setPose("femur", 0, bone.shown_pose())
    logic.setPose("femur", 0, pose(0))
    np.testing.assert_allclose(bone.shown_pose(), pose(0), atol=1e-9)
