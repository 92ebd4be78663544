"""What the views draw, measured in their pixels."""

import numpy as np
import pytest
from scipy import ndimage

from osteoshape.geometry.rigid import transform_points
from osteoshape.registration.fit import Status
from Testing.GMMRegistration import small_trial
from Testing.GMMRegistration.small_trial import MESH, fit, pose, record
from Testing.support.rendering import Screen, render

pytest.importorskip("slicer")

from GMMRegistrationLib.views import TrialViews
from GMMRegistrationLib.views.detector import DetectorPlane
from GMMRegistrationLib.views.space.rig import look_at_rig

from Testing.GMMRegistration.rendered_trial import (
    CAMERAS,
    SIZE,
    coloured,
    contour_error,
    frame_to_screen,
    make_camera,
    show_trial,
)


@pytest.mark.parametrize("kind", CAMERAS)
def test_the_contour_lands_within_half_a_pixel_of_the_camera_model(session, logic, kind):
    camera = make_camera(kind)
    picture = render(session, show_trial(logic, camera).viewNode("front"), SIZE)
    assert contour_error(picture, camera, pose(0)) < 0.5


@pytest.mark.parametrize("size", [(640, 300), (300, 640)])
def test_the_frame_is_upright_undistorted_and_fills_the_view(session, views, size):
    camera = make_camera()
    affine = frame_to_screen(render(session, views.viewNode("front"), size), camera)
    extent = np.array([84 / 650, 60 / 450])
    scales = (size / extent).min() / np.array([650, 450])
    np.testing.assert_allclose(affine[:2], np.diag(scales), atol=0.03)
    np.testing.assert_allclose([41.5, 29.5, 1] @ affine, np.array(size) / 2, atol=1.5)


def test_saturated_air_and_the_collimator_leave_the_greys_to_the_leg(session, logic):
    frame = np.zeros((60, 84), np.uint16)
    frame[:, 20:] = 4095
    frame[:, 32:52] = np.linspace(400, 600, 20)
    logic.addView(session.add_sequence([frame]), make_camera(), "front")
    views = TrialViews(logic)
    views.show()
    leg = render(session, views.viewNode("front"), (84 * 9, 60 * 13))[400, 33 * 9 : 51 * 9]
    assert np.ptp(leg) > 200


def test_one_slider_moves_the_frame_and_the_contour_in_each_view(session, logic, views):
    for name, camera in ("front", make_camera()), ("side", make_camera(degrees=70)):
        with Screen(session, views.viewNode(name), SIZE) as screen:
            for frame in 2, 1:
                logic.getBrowserNode().SetSelectedItemNumber(frame)
                picture = screen.picture()
                assert contour_error(picture, camera, pose(frame)) < 0.5
                patch = [80 - 6 * frame, 56, 1] @ frame_to_screen(picture, camera)
                assert picture[int(patch[1]), int(patch[0])] == pytest.approx([85] * 3, abs=2)


def test_a_doubtful_contour_is_dashed_and_a_lost_one_absent(session, logic, views):
    with Screen(session, views.viewNode("front"), SIZE) as screen:
        assert ndimage.label(coloured(screen.picture()), np.ones((3, 3)))[1] == 1
        record(logic, fit(0, Status.DOUBTFUL))
        assert ndimage.label(coloured(screen.picture()), np.ones((3, 3)))[1] > 20
        record(logic, fit(0, Status.LOST))
        views.setDragging("femur")
        assert not coloured(screen.picture()).any()


def test_a_hidden_bone_stays_hidden_in_other_frames(session, logic, views):
    views.setBoneVisible("femur", False)
    record(logic, fit(1, Status.DOUBTFUL))
    with Screen(session, views.viewNode("front")) as screen:
        for frame in range(3):
            logic.getBrowserNode().SetSelectedItemNumber(frame)
            assert not coloured(screen.picture()).any()
        views.setBoneVisible("femur", True)
        assert coloured(screen.picture()).any()


def test_scrolling_cannot_leave_the_detector_but_zooming_is_kept(session, views):
    node = views.viewNode("front")
    with Screen(session, node, SIZE) as screen:
        before = screen.picture()
        node.SetSliceOffset(node.GetSliceOffset() + 5)
        np.testing.assert_allclose(screen.picture(), before.astype(int), atol=1)
        node.SetFieldOfView(40, 30, 1)
        views.show()
        assert node.GetFieldOfView()[:2] == (40, 30)


def test_the_3d_view_shows_each_frame_on_its_detector_and_the_bone_between(session, logic, views):
    camera = make_camera()
    logic.removeView("side")
    look_at_rig(views.viewNode(), [DetectorPlane.of(view) for view in logic.getViews().values()])
    with Screen(session, views.viewNode(), (900, 900)) as screen:
        picture = screen.picture()

        def colour_at(point):
            screen.renderer.SetWorldPoint(*point * small_trial.FLIP, 1)
            screen.renderer.WorldToDisplay()
            x, y, _ = screen.renderer.GetDisplayPoint()
            return picture[899 - int(y), int(x)].astype(int)

        top_right, bottom_right = camera.back_project(np.array([[79.0, 4], [79.5, 55.5]]), 1200)
        assert colour_at(top_right).min() > 230
        assert colour_at(bottom_right) == pytest.approx([85] * 3, abs=10)
        red, _, blue = colour_at(transform_points(pose(0), MESH.vertices.mean(axis=0)))
        assert red > 2 * blue
        screen.renderer.ResetCamera()
        picture = screen.picture()
        red, _, blue = colour_at(camera.source)
        assert red > 2 * blue
