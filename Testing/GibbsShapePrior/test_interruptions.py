"""Nothing finished is lost, and nothing half done looks whole."""

import numpy as np
import pytest

pytest.importorskip("slicer")

from GibbsShapePriorLib import GibbsShapePriorLogic

from osteoshape.scene.nodes import nodes_of_class
from osteoshape.scene.sequences import browser_of, sequence_of
from osteoshape.worker import shared_worker
from Testing.GibbsShapePrior.discs import dice, discs, named

FRAMES = 20


@pytest.fixture
def midway(ready, session, desktop, monkeypatch):
    """Some of a sequence's frames are segmented. It takes five jobs, so others are under way."""
    monkeypatch.setattr("GibbsShapePriorLib.logic._JOB_PIXELS", 4 * discs()[0].size)
    browser = session.scene.AddNewNodeByClass("vtkMRMLSequenceBrowserNode")
    frames = session.add_sequence([255 - discs()[0], *[discs(1)[0]] * (FRAMES - 1)])
    browser.SetAndObserveMasterSequenceNodeID(frames.GetID())
    ready.pick(image=browser.GetProxyNode(frames))
    ready.start("segmentFrames")
    desktop.wait(lambda: ready.logic.getTarget().segmentation)
    return ready


def finished(logic):
    return sequence_of(logic.getTarget().segmentation).GetNumberOfDataNodes()


def test_frames_survive_a_killed_worker_and_a_reopened_scene_carries_on(
    midway, session, desktop, tmp_path
):
    def kill():
        if process := shared_worker()._process:
            process._child.kill()
        return not midway.panel.jobs.busy

    desktop.wait(kill)
    done = finished(midway.logic)
    assert "stopped" in desktop.messages.pop() and done < FRAMES
    assert f"{done} of {FRAMES} frames are segmented, 1 of them doubtful" in midway.summary

    logic = GibbsShapePriorLogic(session.reopen(tmp_path).scene)
    logic.segment([FRAMES - 1])
    assert finished(logic) == done + 1
    first = sequence_of(logic.getTarget().segmentation).GetNthDataNode(0)
    assert "Doubtful" in first.GetAttribute("OsteoShape.Remark")


def test_frames_of_two_priors_do_not_pass_for_one_result(midway, desktop, prior_file):
    midway.panel.jobs.cancel()
    midway.press("loadPrior", prior_file)
    browser_of(midway.logic.getNode("image")).SetSelectedItemNumber(FRAMES - 1)
    midway.press("segment")
    assert "different priors" in midway.summary and "Doubtful:" not in midway.summary
    midway.press("segmentFrames")
    assert f"{FRAMES} of {FRAMES}" in midway.summary and "different" not in midway.summary


@pytest.mark.parametrize(
    ("deleted", "cause"), [(browser_of, "no longer"), (lambda n: n, "deleted")]
)
def test_frames_are_not_stored_once_their_image_is_gone(midway, session, desktop, deleted, cause):
    session.scene.RemoveNode(deleted(midway.logic.getNode("image")))
    midway.finish()
    assert cause in desktop.messages.pop()


def test_closing_the_scene_leaves_no_results_in_the_next(midway, session, desktop):
    session.scene.Clear(0)
    desktop.wait(lambda: desktop.messages)
    assert "closed" in desktop.messages.pop() and not midway.panel.jobs.busy
    assert not nodes_of_class(session.scene, "vtkMRMLSegmentationNode")
    assert "Learn or load a prior" in midway.why_not("sample")


def test_cancelled_learning_keeps_the_last_prior_and_its_picture_says_so(
    ready, session, desktop, tmp_path
):
    earlier, (image, mask) = ready.logic.getNode("prior"), discs()
    ready.logic.addExample(session.add_volume(image[None]), named(session, mask, "cell"))
    ready.start("learn")
    desktop.wait(lambda: ready.logic.getNode("sample"))
    ready.panel.jobs.cancel()
    desktop.settle()
    assert ready.logic.getNode("prior") is earlier
    assert "not finished" in ready.ui.sampleCaption.text

    logic = GibbsShapePriorLogic(session.reopen(tmp_path).scene)
    assert np.array_equal(logic.createLearnJob().labels, [mask])
    assert logic.getNode("sample").GetAttribute("OsteoShape.Unfinished")


def test_a_prior_deleted_while_segmenting_still_gives_its_result(ready, session):
    ready.start("segment")
    session.scene.RemoveNode(ready.logic.getNode("prior"))
    ready.finish()
    assert dice(ready.result(), discs(1)[1]) > 0.92
