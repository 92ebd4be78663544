import numpy as np
import pytest

pytest.importorskip("slicer")

from GibbsShapePriorLib import GibbsShapePriorLogic
from GMMRegistrationLib import GMMRegistrationLogic

from osteoshape.geometry.camera import Camera
from osteoshape.geometry.rigid import pose_error
from osteoshape.io.shipped import shipped_knee
from osteoshape.simulation.knee import simulate_knee
from Testing.GibbsShapePrior.discs import SHAPE, dice, discs, voxels
from Testing.GMMRegistration.panel_user import PanelUser
from Testing.GMMRegistration.small_trial import MESH
from Testing.support.knee_scans import pair, scan


def test_a_ct_is_segmented_and_its_femur_tracked_through_nodes_alone(user, session):
    knee = simulate_knee(shipped_knee(), frames=1, size=384)
    ct = session.add_volume(knee.ct.voxels, np.diag([-1, -1, 1, 1]) @ knee.ct.affine)
    user.press("demo")
    user.press("learn")
    user.pick(image=ct)
    user.press("segment")
    bones = user.logic.getTarget().segmentation
    for value, name in enumerate(["femur", "tibia", "patella"], 1):
        assert dice(voxels(bones, name, ct), knee.labels.voxels == value) > 0.9

    tracking, [truth] = GMMRegistrationLogic(session.scene), knee.poses["femur"]
    for number, (camera, frames) in enumerate(zip(knee.cameras, knee.frames, strict=True)):
        tracking.addView(session.add_sequence(frames, f"view{number}"), camera)
    start = truth.copy()
    start[:3, 3] += (3, -2, 2)
    bone = tracking.addBone(bones, "femur", start=start)
    tracking.track()
    mm, degrees = pose_error(tracking.getPose("femur", 0), truth, bone.to_bone().mesh.centre)
    assert mm < 1 and degrees < 1.5


def test_the_built_in_prior_and_one_button_take_one_of_two_knees_into_tracking(
    user, session, desktop
):
    box = (-60, -60, -60), (60, 51, 36)
    scanned, truth = map(
        pair, scan(shipped_knee(), spacing=(1.5,) * 3, box=box, flexion=0, blur=0.4)
    )
    ct = session.add_volume(scanned.voxels, np.diag([-1, -1, 1, 1]) @ scanned.affine)
    user.pick(image=ct)
    assert "Segment a CT" in user.why_not("track")
    user.press("segment")
    assert "Found a left knee and a right knee" in user.summary
    assert "Not found" not in user.summary
    truth.voxels[..., truth.voxels.shape[2] // 2 :] = 0
    assert dice(user.result("right tibia"), truth.voxels == 2) > 0.9

    user.ui.sideCombo.currentIndex = 1
    user.press("track")
    tracker = PanelUser(desktop)
    tracking = tracker.logic
    bones = {name: bone.to_bone() for name, bone in tracking.getBones().items()}
    assert list(bones) == ["femur", "tibia", "patella"] and tracking.getSide() == "right"
    assert all(bone.ct and bone.mesh.centre[0] < 60 for bone in bones.values())
    assert tracking.addSentBones() == []

    earlier = tracking.getBones()["femur"].model
    user.logic.sendToTracking("left")
    femur, *_ = tracking.addSentBones()
    desktop.settle()
    assert tracking.getSide() == "left" and earlier.GetScene()
    layout = tracker.panel.preview.layout
    nodes = femur.model, earlier, user.logic.getTarget().segmentation
    seen = [node.GetDisplayNode().IsDisplayableInView(layout.space.GetID()) for node in nodes]
    assert layout.is_shown and seen == [True, False, False]
    desktop.select("Data")
    assert not layout.is_shown


def test_a_bone_beyond_the_scan_is_named_and_not_sent(user, session):
    box = (-60, -60, -90), (60, 51, -20)
    scanned, truth = scan(shipped_knee(), spacing=(1.5,) * 3, box=box, flexion=0, blur=0.4)
    assert 3 not in truth.voxels
    user.pick(image=session.add_volume(scanned.voxels, np.diag([-1, -1, 1, 1]) @ scanned.affine))
    user.press("segment")
    assert "Not found: patella." in user.summary
    assert list(user.logic.getTarget().bones(None).names.values()) == ["femur", "tibia"]


@pytest.fixture
def tracking(session):
    """A view of three frames of discs, whose pixels measure 1 mm on the detector."""
    logic = GMMRegistrationLogic(session.scene)
    camera = Camera([[1000, 0, 40], [0, 1000, 30], [0, 0, 1]], np.eye(3), [0, 0, 800], *SHAPE[::-1])
    logic.addView([discs(seed)[0] for seed in range(3)], camera, "front", detectorMm=1000)
    logic.addBone(session.add_model(MESH), name="femur")
    return logic


def test_the_tracking_panel_offers_the_segmented_volume_as_the_ct(ready, desktop):
    ready.press("segment")
    target, tracker = ready.logic.getTarget(), PanelUser(desktop)
    tracker.ui.surfaceSelector.setCurrentNode(target.segmentation)
    desktop.settle()
    assert tracker.ui.ctSelector.currentNode() is target.image


def test_a_views_segmented_frames_become_its_outlines(ready, tracking, desktop):
    ready.pick(image=tracking.getViews()["front"].volume)
    ready.press("segmentFrames")
    assert "3 of 3 frames" in ready.ui.resultSummary.text
    tracker = PanelUser(desktop)
    tracker.ui.drawingSelector.setCurrentNode(ready.logic.getTarget().segmentation)
    tracker.press("useOutline", True)
    for frame in range(3):
        assert dice(tracking.getOutline("femur", "front", frame).mask, discs(frame)[1]) > 0.92


def test_only_segmented_frames_show_a_result_even_after_reopening(
    ready, tracking, session, tmp_path
):
    ready.pick(image=tracking.getViews()["front"].volume)
    tracking.getBrowserNode().SetSelectedItemNumber(1)
    ready.press("segment")
    assert dice(ready.result(), discs(1)[1]) > 0.92

    reopened = session.reopen(tmp_path)
    scene = reopened.scene
    tracking, result = (
        GMMRegistrationLogic(scene),
        GibbsShapePriorLogic(scene).getTarget().segmentation,
    )
    tracking.getBrowserNode().SetSelectedItemNumber(2)
    assert result.GetSegmentation().GetNumberOfSegments() == 0
    tracking.setOutlines("femur", "front", result, "disc")
    first, second, third = (tracking.getOutline("femur", "front", frame) for frame in range(3))
    assert first is third is None and dice(second.mask, discs(1)[1]) > 0.92
