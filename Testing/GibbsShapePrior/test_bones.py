import numpy as np
import pytest

pytest.importorskip("slicer")

from osteoshape.scene.images.grids import VoxelBox
from osteoshape.scene.nodes import add_node
from Testing.GibbsShapePrior.discs import dice
from Testing.support.shells import clicks, shells


@pytest.mark.parametrize("button", ["bones", "finish"])
def test_clicks_or_a_threshold_become_named_bones(user, session, button):
    ct, truth = shells()
    volume = session.add_volume(ct.pixels, np.diag([*ct.spacing[::-1], 1]))
    user.pick(image=volume)
    selector = {"bones": "scribbles", "finish": "rough"}[button]
    assert selector in user.why_not(button)
    given = add_node(session.scene, "vtkMRMLSegmentationNode", "given")
    labels = clicks(ct, 1, 2).clip(0) if button == "bones" else truth * (ct.pixels > 250)
    VoxelBox.of(volume).fill_segmentation(given, labels, {1: "talus", 2: "tibia", 3: "unused"})
    user.pick(**{selector: given})
    user.press(button)
    assert dice(user.result("tibia"), truth == 2) > 0.97
    assert user.logic.getTarget().segmentation.GetSegmentation().GetNumberOfSegments() == 2
