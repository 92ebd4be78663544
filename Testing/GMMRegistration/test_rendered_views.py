"""What the views draw, measured in their pixels, and what the mouse does in them."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree
from scipy.spatial.transform import Rotation

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose, transform_points
from osteoshape.registration.fit import Fit, Status
from osteoshape.registration.trial import Bone, Trial, View
from Testing.GMMRegistration import small_trial
from Testing.GMMRegistration.small_trial import MESH, fit, pose, record
from Testing.support.rendering import Screen, render

pytest.importorskip("slicer")

from GMMRegistrationLib import GMMRegistrationLogic
from GMMRegistrationLib.views import TrialViews
from GMMRegistrationLib.views.detector import DetectorPlane
from GMMRegistrationLib.views.space.rig import look_at_rig

SIZE = (640, 480)
CAMERAS = {
    "centred": ([[500, 0, 31.5], [0, 500, 31.5]], 64, 64),
    "off centre": ([[500, 0, 22.3], [0, 500, 40.6]], 64, 64),
    "wide image": ([[500, 0, 50.2], [0, 500, 27.1]], 88, 56),
    "tall image": ([[500, 0, 25.2], [0, 500, 41.1]], 52, 72),
    "oblong pixels": ([[650, 0, 47.3], [0, 450, 30.9]], 84, 60),
    "skewed pixels": ([[500, 25, 35.3], [0, 520, 30.9]], 72, 64),
}
CENTRE = (MESH.vertices.min(axis=0) + MESH.vertices.max(axis=0)) / 2


def make_camera(kind="oblong pixels", degrees=0):
    rows, width, height = CAMERAS[kind]
    rotation = Rotation.from_euler("xy", [80, 10 + degrees], degrees=True).as_matrix()
    middle = transform_points(pose(0), CENTRE)
    return Camera([*rows, [0, 0, 1]], rotation, [4, -3, 800] - rotation @ middle, width, height)


def marks(camera):
    """Top left, top right and bottom left."""
    return np.array([[4, 4], [camera.width - 5, 4], [4, camera.height - 5]])


def marked_frames(camera):
    """Black, with a white square on each mark, and a grey patch whose place tells the frame."""
    frames = np.zeros((3, camera.height, camera.width), np.uint16)
    for u, v in marks(camera):
        frames[:, v - 2 : v + 3, u - 2 : u + 3] = 3000
    for index, frame in enumerate(frames):
        frame[-6:-2, -6 - 6 * index : -2 - 6 * index] = 1000
    return frames


def show_trial(logic, *cameras):
    named = zip(cameras, ["front", "side"], strict=False)
    views = [View(camera, marked_frames(camera), name=name) for camera, name in named]
    logic.addTrial(Trial(views, [Bone("femur", MESH, pose(0))]))
    record(logic, fit(0), fit(1), fit(2))
    shown = TrialViews(logic)
    shown.show()
    return shown


@pytest.fixture
def views(logic):
    return show_trial(logic, make_camera(), make_camera(degrees=70))


def coloured(picture):
    return np.ptp(picture, axis=2) > 60


def frame_to_screen(picture, camera):
    """The affine map (3, 2) from a frame's pixels to the picture's, found from the marks."""
    labels, count = ndimage.label(picture.min(axis=2) > 127)
    assert count == 3
    found = np.array(ndimage.center_of_mass(labels > 0, labels, [1, 2, 3]))[:, ::-1]
    upright = found[[found.sum(axis=1).argmin(), found[:, 0].argmax(), found[:, 1].argmax()]]
    return np.linalg.solve(np.c_[marks(camera), np.ones(3)], upright)


def on_screen(picture, camera, points):
    return np.c_[camera.project(points), np.ones(len(points))] @ frame_to_screen(picture, camera)


def contour_error(picture, camera, bone_pose):
    """The Hausdorff distance, in the frame's pixels, from the drawn lines to the true shadow."""
    affine = frame_to_screen(picture, camera)
    drawn = (np.argwhere(coloured(picture))[:, ::-1] - affine[2]) @ np.linalg.inv(affine[:2])
    corners = camera.project(transform_points(bone_pose, MESH.vertices))
    sides = corners[ConvexHull(corners).simplices]
    true = np.linspace(sides[:, 0], sides[:, 1], 1000).reshape(-1, 2)
    return max(KDTree(true).query(drawn)[0].max(), KDTree(drawn).query(true)[0].max())


def node_ids(scene):
    return {scene.GetNthNode(index).GetID() for index in range(scene.GetNumberOfNodes())}


def layout_node(scene):
    return scene.GetFirstNodeByClass("vtkMRMLLayoutNode")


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


def test_other_nodes_keep_out_of_the_views_only_while_the_layout_is_shown(session, logic, views):
    before = [render(session, views.viewNode(name)) for name in ("front", None)]
    on_detector = make_camera().back_project(np.array([40.0, 30]), 1200) * small_trial.FLIP
    model = session.add_model(Mesh((MESH.vertices - 10) * 2 + on_detector, MESH.faces))
    model.GetDisplayNode().SetVisibility2D(True)
    assert (render(session, views.viewNode("front")) != before[0]).any()
    views.show()
    for name, picture in zip(("front", None), before, strict=True):
        np.testing.assert_array_equal(render(session, views.viewNode(name)), picture)
    layout_node(session.scene).SetViewArrangement(layout_node(session.scene).SlicerLayoutNone)
    assert model.GetDisplayNode().GetViewNodeIDs() == ()


def test_drawings_on_a_frame_stay_in_view_and_a_segmented_ct_does_not(session, views):
    flat = session.add_segmentation(np.ones((1, 5, 5), np.uint8))
    solid = session.add_segmentation(np.ones((5, 5, 5), np.uint8))
    nodes = [session.add_curve([[0, 0, 0], [5, 5, 0]]), flat, solid]
    for node in nodes:
        node.CreateDefaultDisplayNodes()
    views.show()
    view = views.viewNode("front").GetID()
    shown = [node.GetDisplayNode().IsDisplayableInView(view) for node in nodes]
    assert shown == [True, True, False]


def test_the_usual_views_show_no_contour_rig_or_handle(session, logic, views):
    views.setDragging("femur")
    usual = session.scene.AddNewNodeByClass("vtkMRMLSliceNode")
    usual.SetLayoutName("Red")
    usual.GetSliceToRAS().DeepCopy(views.viewNode("front").GetSliceToRAS())
    usual.UpdateMatrices()
    assert not render(session, usual).any()


def test_slicer_finds_every_view_of_the_layout_and_the_chart(session, views):
    import slicer

    layouts = slicer.vtkMRMLLayoutLogic()
    layouts.SetMRMLScene(session.scene)
    front, side, space, plot = layouts.GetViewNodes()
    assert [front, side, space] == [views.viewNode(name) for name in ("front", "side", None)]
    chart = session.scene.AddNewNodeByClass("vtkMRMLPlotChartNode")
    views.showChart(chart)
    assert plot.GetPlotChartNode() is chart


def test_a_saved_scene_plays_alone_and_is_shown_again(session, views, tmp_path):
    other = session.reopen(tmp_path)
    assert layout_node(other.scene) is None
    logic = GMMRegistrationLogic(other.scene)
    assert other.scene.GetNumberOfNodesByClass("vtkMRMLModelNode") == 1
    logic.getBrowserNode().SetSelectedItemNumber(1)
    np.testing.assert_allclose(logic.getBones()["femur"].shown_pose(), pose(1), atol=1e-3)
    reopened = TrialViews(logic)
    reopened.show()
    logic.getBrowserNode().SetSelectedItemNumber(2)
    picture = render(other, reopened.viewNode("front"), SIZE)
    assert contour_error(picture, make_camera(), pose(2)) < 0.5


def test_a_bone_deleted_in_the_data_module_leaves_no_contour_or_handle(session, logic, views):
    views.setDragging("femur")
    with Screen(session, views.viewNode("front")) as screen:
        session.scene.RemoveNode(logic.getBones()["femur"].model)
        assert not coloured(screen.picture()).any()


def test_showing_again_adds_nothing(session, views):
    before = node_ids(session.scene)
    views.show()
    assert node_ids(session.scene) == before


def test_a_removed_view_or_bone_takes_its_nodes_along(session, logic, views):
    count = len(node_ids(session.scene))
    camera = make_camera(degrees=30)
    frames = session.add_sequence(marked_frames(camera))
    logic.addView(frames, camera, "third")
    model = session.add_model(MESH)
    logic.addBone(model, name="tibia", start=make_pose(np.eye(3), [0, 0, 0]))
    views.setDragging("tibia")
    assert views.viewNode("third").GetLayoutLabel() == "third"
    logic.removeBone("tibia")
    logic.removeView("third")
    given = len([frames, model, model.GetDisplayNode()])
    assert len(node_ids(session.scene)) == count + given


@pytest.mark.parametrize("ending", ["trial", "views", "scene", "close"])
def test_the_earlier_layout_comes_back_and_no_node_is_left(session, logic, ending):
    import slicer

    layouts = slicer.vtkMRMLLayoutLogic()
    layouts.SetMRMLScene(session.scene)
    layout = layout_node(session.scene)
    layout.SetViewArrangement(layout.SlicerLayoutOneUp3DView)
    views = show_trial(logic, make_camera())
    views.setDragging("femur")
    assert layout.GetViewArrangement() != layout.SlicerLayoutOneUp3DView
    with Screen(session, views.viewNode("front")), Screen(session, views.viewNode()):
        {
            "trial": logic.removeTrial,
            "views": lambda: logic.removeView("front"),
            "scene": session.scene.Clear,
            "close": views.close,
        }[ending]()
    assert layout.GetViewArrangement() == layout.SlicerLayoutOneUp3DView
    assert layout.GetSaveWithScene()
    nodes = map(session.scene.GetNodeByID, node_ids(session.scene))
    left = [node.GetName() for node in nodes if not node.GetSaveWithScene()]
    assert not [name for name in left if name.startswith(("front", "femur", "Bone"))]
    views.close()  # Until then, the empty views wait for the next trial.
    own = [name for name in node_ids(session.scene) if "OsteoShape" in name]
    assert all(name.startswith("vtkMRMLCameraNode") for name in own)


@pytest.mark.parametrize("with_scene", [False, True])
def test_the_next_trial_takes_over_the_views_of_a_closed_one(session, logic, with_scene):
    import slicer

    views = show_trial(logic, make_camera())
    trial, first = logic.getTrial(), views.viewNode("front")
    plane = slicer.util.arrayFromVTKMatrix(first.GetSliceToRAS())
    if with_scene:
        session.scene.Clear()
        layers = session.scene.GetSingletonNode(first.GetLayoutName(), "vtkMRMLSliceCompositeNode")
        layers.SetLabelVolumeID(session.add_volume(np.ones((2, 2, 2), np.uint8)).GetID())
    else:
        logic.removeTrial()
    logic.addTrial(trial)
    views.show()
    assert views.viewNode("front") is first and not views.viewNode().GetBoxVisible()
    assert np.allclose(slicer.util.arrayFromVTKMatrix(first.GetSliceToRAS()), plane)
    assert not with_scene or not layers.GetLabelVolumeID()
    views.close()
