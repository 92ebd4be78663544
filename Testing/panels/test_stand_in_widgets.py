"""The stand-ins for CTK's and Slicer's widgets."""

import numpy as np
import pytest


def test_a_node_selector_follows_the_scene(desktop, panel):
    selector, chosen = panel.ui.modelSelector, []
    selector.currentNodeChanged.connect(chosen.append)
    desktop.scene.AddNewNodeByClass("vtkMRMLTextNode")
    first, second = (desktop.scene.AddNewNodeByClass("vtkMRMLModelNode") for _ in range(2))
    selector.setCurrentNode(second)
    desktop.scene.RemoveNode(second)
    desktop.scene.RemoveNode(first)
    assert chosen == [first, second, first, None]


def test_a_segment_selector_lists_the_segments_of_its_node(desktop):
    import slicer

    selector = slicer.qMRMLSegmentSelectorWidget()
    selector.setMRMLScene(desktop.scene)
    node = desktop.session.add_segmentation(np.array([[[1, 2]]], np.uint8))
    first, second = node.GetSegmentation().GetSegmentIDs()
    assert (selector.currentNode(), selector.currentSegmentID()) == (node, first)
    node.RemoveSegment(first)
    assert selector.currentSegmentID() == second


def test_the_ends_of_a_range_never_cross(desktop):
    import ctk

    widget = ctk.ctkRangeWidget()
    widget.setValues(2, 5)
    widget.minimumValue = 8
    assert (widget.minimumValue, widget.maximumValue) == (8, 8)


def test_what_the_headers_hide_from_python_is_out_of_reach(panel):
    selector = panel.ui.modelSelector
    with pytest.raises(AttributeError):
        selector.setNodeTypes(["vtkMRMLModelNode"])
    with pytest.raises(AttributeError):
        selector.noneEnable = True


def test_a_slider_announces_its_clamped_value(desktop):
    import ctk

    slider, values = ctk.ctkSliderWidget(), []
    slider.valueChanged.connect(values.append)
    slider.maximum = 10
    slider.value = 12
    assert values == [10]
