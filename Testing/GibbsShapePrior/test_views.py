import numpy as np
import pytest

pytest.importorskip("slicer")

import slicer

from osteoshape.scene.layouts import ModuleLayout
from Testing.GibbsShapePrior.discs import discs, named
from Testing.LocalizedComponents.panel_user import ComponentsUser, add_points, rings
from Testing.support.mrml import folders_of


def shown_views(scene):
    logic = slicer.vtkMRMLLayoutLogic()
    logic.SetMRMLScene(scene)
    return list(logic.GetViewNodes())


def seen(node, views):
    return [node.GetDisplayNode().IsDisplayableInView(view.GetID()) for view in views]


def test_each_module_has_its_own_views_and_gives_the_users_back(ready, session, desktop):
    ready.press("segment")
    segments = ready.logic.getTarget().segmentation
    assert folders_of(segments) == ["Gibbs Shape Prior", "volume"]
    ready.click(ready.ui.sampleButton)
    ready.finish()
    desktop.select("Data")
    layouts = slicer.vtkMRMLLayoutLogic()
    layouts.SetMRMLScene(session.scene)
    layout = layouts.GetLayoutNode()
    layout.SetViewArrangement(layout.SlicerLayoutOneUp3DView)
    [usual] = shown_views(session.scene)

    other = ComponentsUser(desktop)
    other.logic.setSpecimens([add_points(session.scene, f"r{n}", p) for n, p in enumerate(rings())])
    other.logic.analyse()
    desktop.settle()
    shape, (space, plot) = other.logic.getShownNode(), shown_views(session.scene)
    assert seen(shape, [space]) == [True] and seen(segments, [space]) == [False]
    assert plot.GetPlotChartNode().GetTitle() == "Scores"
    drawn = add_points(session.scene, "regions", [(0, 0, 0)])
    desktop.settle()
    assert seen(drawn, [space]) == [True] and seen(slicer.util.getNode("r15"), [space]) == [False]

    desktop.select("GibbsShapePrior")
    frame, plot = shown_views(session.scene)
    assert seen(shape, [frame]) == [False] and seen(segments, [frame]) == [True]
    assert plot.GetPlotChartNode().GetTitle() == "Offsets"

    desktop.select("Data")
    assert shown_views(session.scene) == [usual] and layout.GetSaveWithScene()
    assert (
        shape.GetDisplayNode().GetViewNodeIDs() == segments.GetDisplayNode().GetViewNodeIDs() == ()
    )


def test_an_uncertainty_map_is_not_offered_as_an_image(ready):
    ready.press("segment")
    for selector in ready.ui.imageSelector, ready.ui.exampleImageSelector:
        offered = [selector.nodeFromIndex(n) for n in range(selector.nodeCount())]
        assert offered == [ready.logic.getNode("image")]


def test_the_views_serve_again_after_the_scene_is_closed(ready, session, desktop):
    desktop.settle()
    layout = ready.panel.views.layout
    frame = layout.view("vtkMRMLSliceNode", "Frame")
    session.scene.Clear()
    desktop.settle()
    assert not layout.is_shown
    ready.pick(image=(image := session.add_volume(discs(1)[0][None])))
    desktop.settle()
    assert layout.is_shown and layout.view("vtkMRMLSliceNode", "Frame") is frame
    assert layout.layers("Frame").GetBackgroundVolumeID() == image.GetID()


def test_a_volume_is_shown_in_three_planes_through_its_segments_with_their_surfaces(session):
    from GibbsShapePriorLib import views

    labels = np.zeros((20, 20, 20), np.uint8)
    labels[2:7, 4:9, 12:17] = 1
    image, segments = session.add_volume(labels), named(session, labels, "bone")
    segments.RemoveClosedSurfaceRepresentation()
    layout = ModuleLayout(session.scene, "Segments")
    views.arrange(layout, image, with_plot=False)
    layout.enter()
    views.fit(layout, image)
    views.show_surfaces(layout, image, segments, aim=True)
    axial, space, coronal, sagittal = shown_views(session.scene)
    offsets = [abs(view.GetSliceOffset()) for view in (axial, coronal, sagittal)]
    assert offsets == pytest.approx([4, 6, 14], abs=0.1) and space is layout.space
    assert segments.GetSegmentation().ContainsRepresentation("Closed surface")


def test_an_example_from_a_sequence_stays_hidden_in_a_reopened_scene(session, tmp_path):
    from GibbsShapePriorLib import GibbsShapePriorLogic

    browser = session.scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
    frames = session.add_sequence([discs()[0], discs(1)[0]])
    browser.SetAndObserveMasterSequenceNodeID(frames.GetID())
    GibbsShapePriorLogic().addExample(browser.GetProxyNode(frames), named(session, discs()[1], "a"))
    [(_, labels)] = GibbsShapePriorLogic(session.reopen(tmp_path).scene).getExamples()
    assert not labels.GetDisplayNode().GetVisibility()


def test_selectors_list_no_node_that_only_holds_arrays(desktop, session):
    from osteoshape.scene.charts import draw_chart
    from osteoshape.scene.storage.array_store import store_arrays

    selector = slicer.qMRMLNodeComboBox()
    selector.nodeTypes = ["vtkMRMLModelNode", "vtkMRMLTableNode"]
    selector.setMRMLScene(session.scene)
    owner = session.scene.AddNewNodeByClass("vtkMRMLScriptedModuleNode")
    store_arrays(owner, {"values": np.arange(3)})
    draw_chart(owner, "chart", "", ("x", "y"), {"curve": (np.arange(3), np.arange(3))})
    assert selector.nodeCount() == 0


def test_the_learn_page_shows_the_chosen_example_in_place_of_the_image(ready, session):
    example, labels = session.add_volume(discs()[0][None]), named(session, discs()[1], "disc")
    ready.pick(exampleImage=example, exampleLabels=labels)
    layers = session.scene.GetFirstNodeByClass("vtkMRMLSliceCompositeNode")
    for page, image in ("learn", example), ("segment", ready.logic.getNode("image")):
        ready.ui.pages.setCurrentWidget(getattr(ready.ui, f"{page}Page"))
        ready.desktop.wait(lambda image=image: layers.GetBackgroundVolumeID() == image.GetID(), 5)
        assert seen(labels, shown_views(session.scene)) == [image is example]


def test_slicer_starts_with_the_users_layout_after_closing_in_ours(ready, monkeypatch, tmp_path):
    import qt

    settings = qt.QSettings(str(tmp_path / "Slicer.ini"), qt.QSettings.IniFormat)
    monkeypatch.setitem(vars(qt), "QSettings", lambda: settings)
    ready.desktop.settle()
    layout = ready.panel.views.layout
    settings.setValue("MainWindow/layout", layout.number)
    ready.desktop.close()
    assert settings.value("MainWindow/layout") == layout.node.GetViewArrangement() != layout.number


def test_an_image_far_from_the_origin_is_in_view_though_new_views_return_there(user, session):
    import qt

    def like_a_new_slider(*_event):
        for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
            if view not in known:
                known.append(view)
                qt.QTimer.singleShot(0, lambda view=view: view.SetSliceOffset(0))

    known, image = [], session.add_volume(np.zeros((9, 9, 9), np.uint8))
    image.SetOrigin(500, 600, 700)
    tag = session.scene.AddObserver(session.scene.NodeAddedEvent, like_a_new_slider)
    user.pick(image=image)
    for _ in range(3):
        user.desktop.settle()
    session.scene.RemoveObserver(tag)
    assert [abs(view.GetSliceOffset()) for view in known] == pytest.approx([704, 604, 504])


def test_no_slice_view_takes_the_name_of_a_removed_one(session):
    layout, names = ModuleLayout(session.scene, "Segments"), []
    for name in "Axial", "Axial", "Frame", "Axial":
        view = layout.view("vtkMRMLSliceNode", name)
        layout.arrange((1000, [view]))
        names.append(view.GetLayoutName())
    assert names[0] == names[1] != names[3]


@pytest.mark.parametrize("found", [0, 1])
def test_an_empty_result_gets_no_surfaces_and_leaves_the_slices_alone(user, session, found):
    from osteoshape.scene.images.grids import VoxelBox

    labels = np.zeros((9, 9, 9), np.uint8)
    labels[:3, :3, :3] = found
    image = session.add_volume(labels)
    segments = session.scene.AddNewNodeByClass("vtkMRMLSegmentationNode")
    segments.CreateDefaultDisplayNodes()
    VoxelBox.of(image).fill_segmentation(segments, labels, {1: "bone"})
    image.SetNodeReferenceID("gibbsSegments", segments.GetID())
    user.pick(image=image)
    for _ in range(3):
        user.desktop.settle()
    assert segments.GetSegmentation().ContainsRepresentation("Closed surface") == found
    axial = shown_views(session.scene)[0]
    assert abs(axial.GetSliceOffset()) == pytest.approx(1 if found else 4, abs=0.1)
