import re
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("slicer")

import slicer

from osteoshape.io.models.priors import read_prior
from osteoshape.scene.images.drawings import segment_pixels
from Testing.GibbsShapePrior.discs import SHAPE, dice, discs, named, paint, voxels

TRUTH = discs(1)[1]


def test_an_empty_panel_says_what_is_missing(user, desktop):
    assert "Choose an image" in user.why_not("learn")
    assert "Choose an image" in user.why_not("segment")
    assert "Learn or load a prior" in user.why_not("sample")
    assert not desktop.without_tooltip(user.panel.parent)


def test_a_segmented_example_is_enough_to_segment_another_image(user, session):
    user.learn(*discs(), "disc")
    assert "<img" in user.ui.samplePicture.text
    assert "not an exact sample" in user.ui.sampleCaption.text
    placement = np.array([[0, -1.0, 0, 7], [1, 0, 0, -3], [0, 0, 2, 5], [0, 0, 0, 1]])
    image = session.add_volume(discs(1)[0][None], placement)
    session.put_under(image, np.array([[1.0, 0, 0, 40], [0, 0, -1, 0], [0, 1, 0, 9], [0, 0, 0, 1]]))
    user.pick(image=image)
    user.press("segment")
    assert dice(user.result(), TRUTH) > 0.93
    doubt = slicer.util.arrayFromVolume(user.logic.getTarget().uncertainty)[0]
    wrong = user.result() != TRUTH
    assert doubt[wrong].mean() > 3 * doubt[~wrong].mean()


def test_scribbles_are_enough_to_learn_from(user, session, desktop):
    image, mask = discs()
    strokes = np.zeros(SHAPE, np.uint8)
    strokes[::4] = 2 - mask[::4]
    desktop.click(user.ui.scribblesCheck)
    user.learn(image, strokes, "disc", "Background")
    user.pick(image=session.add_volume(discs(1)[0][None]))
    user.press("segment")
    assert dice(user.result(), TRUTH) > 0.85


def test_scribbles_without_background_are_refused(user, desktop):
    desktop.click(user.ui.scribblesCheck)
    user.learn(*discs(), "disc")
    assert "named background" in desktop.messages.pop()


def test_a_region_is_segmented_in_its_place_and_nothing_else(ready, session):
    region = session.scene.AddNewNodeByClass("vtkMRMLMarkupsROINode")
    region.SetCenter(63.5, 47.5, 0)
    region.SetSize(64, 32, 5)
    ready.pick(region=region)
    ready.press("segment")
    found = ready.result()
    assert not found[:32].any() and not found[:, :32].any()
    assert dice(found[32:, 32:], TRUTH[32:, 32:]) > 0.9


def test_added_scribbles_correct_the_result_in_place(ready, session, monkeypatch):
    editor = slicer.vtkMRMLSegmentEditorNode()
    editor.SetSingletonTag("SegmentEditor")
    monkeypatch.setattr(slicer.util, "selectModule", lambda _: session.scene.AddNode(editor))
    ready.press("segment")
    first = ready.logic.getTarget().segmentation
    ready.press("scribble")
    colour = editor.GetSegmentationNode().GetSegmentation().GetNthSegment(1).GetColor()
    assert colour[1] == min(colour)  # Slicer's own choice would be a green, like a class's.
    unwanted = TRUTH.copy()
    unwanted[32:] = unwanted[:, 32:] = 0
    paint(editor.GetSegmentationNode(), "background", editor.GetSourceVolumeNode(), unwanted)
    ready.press("segment")
    assert ready.logic.getTarget().segmentation is first
    assert not ready.result()[unwanted > 0].any()
    assert dice(ready.result(), TRUTH - unwanted) > 0.9


@pytest.mark.parametrize(("relative", "width"), [(None, 4), ("1", 4), ("0", 14)])
def test_the_brush_is_narrowed_unless_the_user_has_sized_it(
    ready, session, monkeypatch, relative, width
):
    editor = slicer.vtkMRMLSegmentEditorNode()
    editor.SetSingletonTag("SegmentEditor")
    editor.SetAttribute("BrushDiameterIsRelative", relative)
    editor.SetAttribute("BrushAbsoluteDiameter", "14")
    monkeypatch.setattr(slicer.util, "selectModule", lambda _: session.scene.AddNode(editor))
    ready.press("scribble")
    assert editor.GetAttribute("BrushDiameterIsRelative") == "0"
    assert float(editor.GetAttribute("BrushAbsoluteDiameter")) == width


def test_a_result_that_the_user_has_edited_is_kept(ready):
    ready.press("segment")
    target = ready.logic.getTarget()
    edited = target.segmentation
    paint(edited, "disc", target.image, np.eye(*SHAPE))
    ready.press("segment")
    assert np.array_equal(voxels(edited, "disc", target.image), np.eye(*SHAPE))
    assert dice(ready.result(), TRUTH) > 0.9


def test_a_scribble_of_an_unknown_class_is_refused(ready, session, desktop):
    ready.pick(scribbles=named(session, TRUTH, "cell"))
    ready.press("segment")
    assert "'cell'" in desktop.messages.pop()


def test_the_table_and_the_plot_show_the_files_offsets_and_potentials(ready, prior_file):
    with np.load(prior_file) as file:
        offsets, potentials = file["offsets"], file["potentials"]
    x, y = map(int, ready.ui.offsetCombo.currentText.strip("()").split(","))
    [u] = potentials[(offsets == (y, x)).all(axis=1)]
    shown = [float(ready.ui.potentialTable.item(*place).text()) for place in np.ndindex(2, 2)]
    assert np.dot(shown, [1, -1, -1, 1]) == pytest.approx(
        u[0, 0] - u[0, 1] - u[1, 0] + u[1, 1], abs=0.02
    )
    chart = ready.logic.getChart()
    tables = [chart.GetNthPlotSeriesNode(n).GetTableNode() for n in range(2)]
    assert sum(table.GetNumberOfRows() for table in tables) == 2 * len(offsets)


def test_joined_priors_are_saved_with_both_classes(ready, tmp_path):
    first = ready.logic.getNode("prior")
    image, mask = discs(2)
    ready.learn(image, mask, "cell")
    ready.pick(other=first)
    ready.press("join")
    ready.press("sample")
    ready.press("savePrior", tmp_path / "both")
    assert {"cell", "disc"} < set(read_prior(tmp_path / "both.npz").names)


def test_a_saved_scene_reopens_whole(ready, session, tmp_path):
    from GibbsShapePriorLib import GibbsShapePriorLogic

    ready.ui.weightSpin.value = 0.5
    ready.press("segment")
    before = ready.result()
    reopened = session.reopen(tmp_path)
    logic = GibbsShapePriorLogic(reopened.scene)
    saved = logic.getTarget().segmentation
    assert logic.segment() is saved
    assert np.array_equal(segment_pixels(saved, "disc", logic.getNode("image")), before)


def test_a_damaged_prior_is_named_in_the_panel(ready, desktop):
    ready.logic.getNode("prior").SetText("edited by hand")
    ready.press("segment")
    assert "is damaged" in desktop.messages.pop() and "is damaged" in ready.ui.priorSummary.text


def test_the_manuals_console_example_runs(session, desktop):
    manual = Path(__file__).parents[2] / "docs/tutorials/segmenting.md"
    [example] = re.findall(r"```python\n(.*?)```", manual.read_text("utf-8"), re.DOTALL)
    for seed, name in enumerate(["example", "new"]):
        session.add_volume(discs(seed)[0][None]).SetName(name)
    named(session, discs()[1], "disc").SetName("example segments")
    exec(example, made := {"slicer": slicer})
    assert dice(voxels(made["segmentation"], "disc", slicer.util.getNode("new")), TRUTH) > 0.93


def test_the_appearance_is_learnt_again_for_an_image_of_other_looks(ready, session):
    first = ready.logic.getNode("prior")
    ready.pick(image=session.add_volume(255 - discs(1)[0][None]))
    ready.press("segment")
    assert "Doubtful" in ready.summary
    ready.press("relearn")
    assert ready.logic.getNode("prior") is not first
    ready.press("segment")
    assert dice(ready.result(), TRUTH) > 0.92 and "Doubtful" not in ready.summary
