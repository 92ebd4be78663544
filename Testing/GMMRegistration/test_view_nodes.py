"""The views' nodes and layout: what they keep apart, and what they leave in the scene."""

import numpy as np
import pytest

from osteoshape.geometry.mesh import Mesh
from osteoshape.geometry.rigid import make_pose
from Testing.GMMRegistration import small_trial
from Testing.GMMRegistration.small_trial import MESH, pose
from Testing.support.rendering import Screen, render

pytest.importorskip("slicer")

from GMMRegistrationLib import GMMRegistrationLogic
from GMMRegistrationLib.views import TrialViews

from Testing.GMMRegistration.rendered_trial import (
    SIZE,
    coloured,
    contour_error,
    make_camera,
    marked_frames,
    show_trial,
)


def node_ids(scene):
    return {scene.GetNthNode(index).GetID() for index in range(scene.GetNumberOfNodes())}


def layout_node(scene):
    return scene.GetFirstNodeByClass("vtkMRMLLayoutNode")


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
